//! Running a command that may hang.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

/// How long a command gets to end after each signal.
const GRACE: Duration = Duration::from_secs(5);

/// How a command ended, and what it wrote.
#[derive(Debug)]
pub struct Outcome {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    /// Runs the command. One that outlasts the limit is stopped, and gives
    /// [`io::ErrorKind::TimedOut`].
    pub fn within(limit: Duration, command: &mut Command) -> io::Result<Self> {
        // Unlike pipes, files need no reader, and no process that lingers can hold them up.
        let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
        command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
        let mut child = command.spawn()?;
        if let Some(status) = wait(&mut child, limit)? {
            return Ok(Self { status, stdout: text_of(stdout)?, stderr: text_of(stderr)? });
        }
        // `anywarp` passes the first on to the process that does its work. A process that is stuck
        // inside a driver may outlive both.
        for signal in [libc::SIGTERM, libc::SIGKILL] {
            // SAFETY: the child has not been waited for, so the process ID is still its own.
            unsafe { libc::kill(child.id() as libc::pid_t, signal) };
            if wait(&mut child, GRACE)?.is_some() {
                break;
            }
        }
        let message = format!("stopped as hung after {} s", limit.as_secs());
        Err(io::Error::new(io::ErrorKind::TimedOut, message))
    }
}

fn wait(child: &mut Child, limit: Duration) -> io::Result<Option<ExitStatus>> {
    let started = Instant::now();
    loop {
        let status = child.try_wait()?;
        if status.is_some() || started.elapsed() > limit {
            return Ok(status);
        }
        thread::sleep(Duration::from_millis(3));
    }
}

fn text_of(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
