//! Turns a crash into a message and exit status 1, and leaves no temporary file behind.
//!
//! A kernel on the CPU runs in the process that launches it, and one that strays may overwrite all
//! that a signal handler would need, the C library's own data included. So the command does its
//! work in a forked child, which tells its parent through a pipe what to say and to remove.
//! For a debugger the two swap roles; see [`in_place`].

mod in_place;
mod notices;

use std::env;
use std::ffi::c_int;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitCode, ExitStatus};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};
use std::time::Duration;

use anyhow::{Context, Result};

pub use self::in_place::supervise_in_place;
use self::notices::{ADVICE, COMMITTING, FINISHED, Notices, SUSPECT, TEMPORARY};

const INTERRUPTIONS: [c_int; 4] = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT];

/// Apple's frameworks, Metal among them, may not be used between `fork` and `exec`.
const CHILD_STARTS_AFRESH: bool = cfg!(target_os = "macos");
/// Tells such a child the descriptor of its pipe.
const PIPE_VARIABLE: &str = "ANYWARP_SUPERVISOR_PIPE";

/// Set in the process that does the work.
static SUPERVISOR: OnceLock<PipeWriter> = OnceLock::new();
/// Set in the parent, while the child is known to be there.
static CHILD: AtomicI32 = AtomicI32::new(0);

/// Calls `work` in a child process. Returns in both processes, with the status to exit with.
///
/// # Safety
///
/// The process must have no other thread.
pub unsafe fn supervise(work: impl FnOnce() -> ExitCode) -> Result<ExitCode> {
    // SAFETY: the caller's promise is passed on.
    if let Some(parent) = unsafe { inherited_pipe() } {
        return Ok(work_as_child(parent, work));
    }
    let (notices, parent) = io::pipe().context("cannot create a pipe")?;
    // A caller that ignores its own children must not make us lose ours.
    set_handler(libc::SIGCHLD, libc::SIG_DFL);
    // SAFETY: with no other thread, the child is a whole copy of this process.
    match unsafe { libc::fork() } {
        -1 => Err(io::Error::last_os_error()).context("cannot start a process"),
        0 => {
            drop(notices);
            if CHILD_STARTS_AFRESH {
                return Err(start_afresh(&parent)).context("cannot start this program again");
            }
            Ok(work_as_child(parent, work))
        }
        child => {
            drop(parent);
            watch(child, notices)
        }
    }
}

fn work_as_child(parent: PipeWriter, work: impl FnOnce() -> ExitCode) -> ExitCode {
    SUPERVISOR.get_or_init(|| parent);
    prepare_worker();
    #[cfg(target_os = "linux")]
    // SAFETY: this only changes a setting of this process.
    unsafe {
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL)
    };
    let status = work();
    // The user's code may call `exit` too, so a status alone proves nothing.
    notify(FINISHED, b"");
    status
}

/// Returns only if it fails.
fn start_afresh(parent: &PipeWriter) -> io::Error {
    // SAFETY: this only lets an open descriptor outlive `exec`.
    unsafe { libc::fcntl(parent.as_raw_fd(), libc::F_SETFD, 0) };
    let (mut arguments, pipe) = (env::args_os(), parent.as_raw_fd().to_string());
    let name = arguments.next().unwrap_or_default();
    let start =
        |program| Command::new(program).arg0(name).args(arguments).env(PIPE_VARIABLE, pipe).exec();
    env::current_exe().map_or_else(|error| error, start)
}

/// # Safety
///
/// The process must have no other thread.
unsafe fn inherited_pipe() -> Option<PipeWriter> {
    let pipe = env::var(PIPE_VARIABLE).ok().filter(|_| CHILD_STARTS_AFRESH)?.parse().ok()?;
    // SAFETY: no other thread reads the environment. Only `start_afresh` sets the variable, to a
    // descriptor that nothing else in this process owns, and `fcntl` shows that it is open.
    unsafe {
        env::remove_var(PIPE_VARIABLE);
        let is_open = libc::fcntl(pipe, libc::F_SETFD, libc::FD_CLOEXEC) == 0;
        is_open.then(|| PipeWriter::from_raw_fd(pipe))
    }
}

/// Blames any later crash on this code of the user's, or on anywarp if there is none. Memory that a
/// kernel damages may fail long after the launch.
pub fn blame(suspect: Option<&str>) {
    notify(SUSPECT, suspect.unwrap_or_default().as_bytes());
}

/// Adds a line to the report of any later crash of the user's code.
pub fn advise(line: &str) {
    notify(ADVICE, line.as_bytes());
}

/// Ends the work unless it is dropped in time. It is for code that cannot be cancelled.
pub struct Deadline(());

impl Deadline {
    pub fn after(time: Duration) -> Self {
        // Zero would mean never, and macOS refuses more than about three years.
        set_alarm(time.clamp(Duration::from_micros(1), Duration::from_secs(100_000_000)));
        Self(())
    }
}

impl Drop for Deadline {
    fn drop(&mut self) {
        set_alarm(Duration::ZERO);
    }
}

fn set_alarm(time: Duration) {
    let it_value =
        libc::timeval { tv_sec: time.as_secs() as _, tv_usec: time.subsec_micros() as _ };
    let timer = libc::itimerval { it_interval: libc::timeval { tv_sec: 0, tv_usec: 0 }, it_value };
    // SAFETY: the first pointer is to a live value, and the second may be null.
    unsafe { libc::setitimer(libc::ITIMER_REAL, &timer, std::ptr::null_mut()) };
}

/// Removes the file at `path`, if it is still there, when the work ends abruptly.
pub fn remove_on_crash(path: &Path) {
    notify(TEMPORARY, path.as_os_str().as_bytes());
}

/// Ignores interruptions from here to the exit, so that none falls between two outputs.
pub fn begin_commit() {
    // Without a parent this is a unit test, whose process is not ours to change.
    if SUPERVISOR.get().is_some() {
        for signal in INTERRUPTIONS {
            set_handler(signal, libc::SIG_IGN);
        }
    }
    notify(COMMITTING, b"");
}

fn notify(kind: u8, text: &[u8]) {
    if let Some(mut parent) = SUPERVISOR.get() {
        // This fails only when there is no parent left to act on it.
        let _ = parent.write_all(&[&[kind], text, b"\0"].concat());
    }
}

fn prepare_worker() {
    // Rust's handler for stack overflows would consult memory that may have been overwritten.
    set_handler(libc::SIGSEGV, libc::SIG_DFL);
    set_handler(libc::SIGBUS, libc::SIG_DFL);
    // The caller may have been ignoring it, and a `Deadline` needs it.
    set_handler(libc::SIGALRM, libc::SIG_DFL);
    // A write past the file size limit then fails like any other.
    set_handler(libc::SIGXFSZ, libc::SIG_IGN);
    // A reported crash needs no core file, which would hold every array.
    // SAFETY: this only changes a setting of this process.
    unsafe { libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 }) };
}

fn watch(child: libc::pid_t, mut pipe: PipeReader) -> Result<ExitCode> {
    CHILD.store(child, SeqCst);
    for signal in INTERRUPTIONS {
        set_handler(signal, forward as *const () as libc::sighandler_t);
    }
    let mut notices = Notices(Vec::new());
    pipe.read_to_end(&mut notices.0).context("cannot follow the child process")?;
    CHILD.store(0, SeqCst);
    let mut status = 0;
    // SAFETY: the pointer is to a live integer.
    if unsafe { libc::waitpid(child, &mut status, 0) } != child {
        return Err(io::Error::last_os_error()).context("cannot wait for the child process");
    }
    let status = ExitStatus::from_raw(status);
    if let (true, Some(code @ 0..=2)) = (notices.has(FINISHED), status.code()) {
        return Ok(ExitCode::from(code as u8));
    }

    notices.remove_temporary_files();
    if let Some(signal) = status.signal().filter(|signal| INTERRUPTIONS.contains(signal)) {
        // A shell stops its script only if the command died of the user's signal.
        set_handler(signal, libc::SIG_DFL);
        // SAFETY: `raise` has no preconditions.
        unsafe { libc::raise(signal) };
    }
    Err(notices.explain(Some(status)))
}

extern "C" fn forward(signal: c_int) {
    let child = CHILD.load(SeqCst);
    if child > 0 {
        // SAFETY: the child has not been waited for, so the process ID is still its own.
        unsafe { libc::kill(child, signal) };
    }
}

fn set_handler(signal: c_int, handler: libc::sighandler_t) {
    // SAFETY: every handler that is passed here is async-signal-safe.
    unsafe { libc::signal(signal, handler) };
}
