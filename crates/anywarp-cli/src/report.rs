//! Results to standard output, everything else to standard error. Neither panics when it is closed.

use std::fmt::{self, Display};
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;
use std::sync::OnceLock;

use anyhow::{Context, Error, Result};
use anywarp::{Diagnostic, ErrorKind};

use crate::{colour, progress, supervisor};

const USAGE_STATUS: u8 = 2;

static ADVICE: OnceLock<&str> = OnceLock::new();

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

pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut stdout = BufWriter::new(io::stdout());
    write(&mut stdout).and_then(|()| stdout.flush()).context("cannot write to standard output")
}

/// Writes a line to standard error. If that fails, there is nowhere left to say so.
pub fn note(line: impl Display) {
    let text = colour::for_stderr(format!("{line}\n"));
    let _ = progress::aside(|| io::stderr().write_all(text.as_bytes()));
}

pub fn warnings(diagnostics: &[Diagnostic]) {
    diagnostics.iter().for_each(note);
}

/// From here on, a fault or crash of the user's code is followed by advice to check the kernel.
pub fn suggest_checking(is_on_cpu: bool) {
    let advice = match is_on_cpu {
        true => "note: --check finds the line of a bad memory access, a race or a misused barrier",
        false => "note: --check --device cpu finds the line of a bad memory access or a race",
    };
    supervisor::advise(ADVICE.get_or_init(|| advice));
}

pub fn advise() {
    ADVICE.get().into_iter().for_each(note);
}

/// Shows an error, and returns the exit status for it.
pub fn failure(error: &Error) -> ExitCode {
    if let Some(error) = error.downcast_ref::<clap::Error>() {
        let _ = error.print();
        return USAGE_STATUS.into();
    }
    let from_library = error.downcast_ref::<anywarp::Error>();
    let kind = from_library.map(anywarp::Error::kind);
    // Diagnostics and findings bring their own `file:line:column: error:`.
    let is_located = kind == Some(ErrorKind::Check)
        || from_library.is_some_and(|error| !error.diagnostics().is_empty());
    note(format_args!("{}{error:#}", if is_located { "" } else { "error: " }));
    if matches!(kind, Some(ErrorKind::Fault | ErrorKind::Driver)) {
        advise();
    }
    let is_bad_option = kind == Some(ErrorKind::InvalidOption);
    if is_bad_option || error.is::<Usage>() { USAGE_STATUS.into() } else { ExitCode::FAILURE }
}
