//! Units from the `anywarp-compiler` program. This crate links no part of the compiler, so the
//! reference cannot share code with a back end.

use std::io;
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use anywarp_core::protocol::{self, Greeting, Request, Response};
use anywarp_core::{SourceOptions, Unit, UnitJob};

use crate::case::Case;

/// A child process that takes messages on its standard input. It is killed when dropped.
pub struct Peer {
    pub child: Child,
    pub input: ChildStdin,
}

impl Peer {
    /// Also gives the child's standard output.
    pub fn start(command: &mut Command) -> io::Result<(Self, ChildStdout)> {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let pipes = child.stdin.take().zip(child.stdout.take());
        let (input, output) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        Ok((Self { child, input }, output))
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        // It may have ended already, and nothing more can be done if it cannot be ended.
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

pub struct FrontEnd {
    peer: Peer,
    output: ChildStdout,
}

impl FrontEnd {
    pub fn start(compiler: &Path) -> io::Result<Self> {
        let (peer, mut output) = Peer::start(&mut Command::new(compiler))?;
        if protocol::receive::<Greeting>(&mut output)? != Greeting::current() {
            return Err(io::Error::other("it is from another release"));
        }
        Ok(Self { peer, output })
    }

    /// The inner error holds the diagnostics. After an outer one, this front end is of no more use.
    pub fn compile(&mut self, case: &Case) -> io::Result<Result<Unit, String>> {
        let job = UnitJob {
            language: case.language,
            path: format!("random.{}", case.file_extension()).into(),
            working_directory: std::env::current_dir()?.into(),
            source: case.source.clone().into(),
            options: SourceOptions::default(),
            domain: Default::default(),
            links: Default::default(),
        };
        protocol::send(&mut self.peer.input, &Request::Unit(job))?;
        match protocol::receive(&mut self.output)? {
            Response::Unit(unit, _) => Ok(Ok(unit)),
            Response::Failed(error) => Ok(Err(error.to_string())),
            _ => Err(io::Error::other("it sent something else in place of a unit")),
        }
    }
}
