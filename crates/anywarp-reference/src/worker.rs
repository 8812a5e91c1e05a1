//! Checks cases in a child process, so that a crash or hang in generated code is just a failure.

use std::io::{self, Read, Write};
use std::process::Command;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

use anywarp_core::protocol::{receive, send};
use serde::{Deserialize, Serialize};

use crate::case::Case;
use crate::differential::{COMPILE_TIME_LIMIT, Failure, Image, Stage, Tester};
use crate::front_end::Peer;

#[derive(Serialize, Deserialize)]
enum Report {
    Entering(Stage),
    Finished(Result<(), Failure>),
}

/// The child's side: answers a [`Worker`] until its input ends.
pub fn serve(
    tester: &mut Tester,
    input: &mut impl Read,
    output: &mut impl Write,
) -> io::Result<()> {
    loop {
        let (case, images): (Case, Vec<Image>) = match receive(input) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok(()),
            request => request?,
        };
        // If the parent has gone, the last report says so too.
        let mut entering = |stage| drop(send(output, &Report::Entering(stage)));
        let result = tester.check(&case, &images, &mut entering);
        send(output, &Report::Finished(result))?;
    }
}

/// The parent's side. It starts a new child whenever the last one has failed.
pub struct Worker {
    command: Command,
    launch_time_limit: Duration,
    running: Option<(Peer, Receiver<Report>)>,
}

impl Worker {
    /// `command` starts a process that calls [`serve`].
    pub fn new(command: Command, launch_time_limit: Duration) -> Self {
        Self { command, launch_time_limit, running: None }
    }

    /// As [`Tester::check`]. The outer error means that no child could be started.
    pub fn check(&mut self, case: &Case, images: &[Image]) -> io::Result<Result<(), Failure>> {
        let (mut peer, reports) = self.running.take().map_or_else(|| self.start(), Ok)?;
        // A child that cannot be written to has ended, which the loop finds out.
        let _ = send(&mut peer.input, &(case, images));
        let mut stage = Stage::FrontEnd;
        let message = loop {
            let limit = match stage {
                Stage::Launch(_) => self.launch_time_limit,
                // Longer than anywarp's own limit, which also ends the compiler.
                _ => 3 * COMPILE_TIME_LIMIT,
            };
            match reports.recv_timeout(limit) {
                Ok(Report::Entering(next)) => stage = next,
                Ok(Report::Finished(result)) => {
                    self.running = Some((peer, reports));
                    return Ok(result);
                }
                Err(RecvTimeoutError::Timeout) => break format!("hung for {limit:?}"),
                Err(RecvTimeoutError::Disconnected) => {
                    break format!("crashed with {}", peer.child.wait()?);
                }
            }
        };
        Ok(Err(Failure { stage, message }))
    }

    /// Ends the child, so that nothing which a failed case did to it can affect the next.
    pub fn retire(&mut self) {
        self.running = None;
    }

    fn start(&mut self) -> io::Result<(Peer, Receiver<Report>)> {
        let (peer, mut output) = Peer::start(&mut self.command)?;
        let (sender, reports) = channel();
        std::thread::Builder::new().spawn(move || {
            while receive(&mut output).is_ok_and(|report| sender.send(report).is_ok()) {}
        })?;
        Ok((peer, reports))
    }
}

#[cfg(test)]
mod tests {
    use anywarp_core::CpuLevel;

    use super::*;
    use crate::generator::generate;

    /// A stand-in child that reports a launch, and then runs `script`.
    fn failure_of(script: &str, limit: Duration) -> Failure {
        let mut report = Vec::new();
        send(&mut report, &Report::Entering(Stage::Launch(Image::Shaped))).unwrap();
        let report: String = report.iter().map(|byte| format!("\\{byte:03o}")).collect();
        let case =
            Case { inputs: Vec::new(), source: String::new(), ..generate(0, CpuLevel::V2).case };
        let mut command = Command::new("sh");
        command.arg("-c").arg(format!("printf '{report}'; {script}"));
        Worker::new(command, limit).check(&case, &[]).unwrap().unwrap_err()
    }

    #[test]
    fn a_crash_or_hang_is_a_failure_of_its_stage() {
        let crash = failure_of("kill -KILL $$", Duration::from_secs(600)).to_string();
        assert!(
            crash.starts_with("launching the block-shape image: crashed with signal: 9"),
            "{crash}"
        );
        let hang = failure_of("exec sleep 600", Duration::from_millis(1)).to_string();
        assert_eq!(hang, "launching the block-shape image: hung for 1ms");
    }
}
