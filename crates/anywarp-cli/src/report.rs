//! Results to standard output, everything else to standard error. Neither panics when it is closed.

use std::fmt::{self, Display};
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use anyhow::{Context, Error, Result};
use anywarp::{Diagnostic, ErrorKind};

const USAGE_STATUS: u8 = 2;

/// A mistake that shows in the command line or environment alone.
#[derive(Debug)]
struct Usage(String);

impl Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

/// An error that ends the command with the status for bad usage.
pub fn usage(message: impl Display) -> Error {
    Usage(message.to_string()).into()
}

/// Refuses a part of the command line's contract that a later release will implement.
pub fn not_in_this_release(feature: impl Display) -> Error {
    usage(format_args!("{feature} is not in this release of anywarp"))
}

pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut stdout = BufWriter::new(io::stdout());
    write(&mut stdout).and_then(|()| stdout.flush()).context("cannot write to standard output")
}

/// Writes a line to standard error. If that fails, there is nowhere left to say so.
pub fn note(line: impl Display) {
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

pub fn warnings(diagnostics: &[Diagnostic]) {
    diagnostics.iter().for_each(note);
}

/// Shows an error, and returns the exit status for it.
pub fn failure(error: &Error) -> ExitCode {
    if let Some(error) = error.downcast_ref::<clap::Error>() {
        let _ = error.print();
        return USAGE_STATUS.into();
    }
    let from_library = error.downcast_ref::<anywarp::Error>();
    // Diagnostics bring their own `file:line:column: error:`.
    let is_located = from_library.is_some_and(|error| !error.diagnostics().is_empty());
    note(format_args!("{}{error:#}", if is_located { "" } else { "error: " }));
    let is_bad_option = from_library.is_some_and(|error| error.kind() == ErrorKind::InvalidOption);
    if is_bad_option || error.is::<Usage>() { USAGE_STATUS.into() } else { ExitCode::FAILURE }
}
