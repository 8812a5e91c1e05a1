//! Where the text that the user's code prints goes: standard output, or standard error under
//! `--json`.

use std::io::{self, Write};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};

use anyhow::{Context, Result};
use anywarp::Printed;

use crate::{progress, report};

/// For a device's `printf`.
pub fn sink(to_stderr: bool) -> impl Fn(Printed<'_>) -> io::Result<()> {
    move |printed| match printed {
        Printed::Text(text) => progress::aside(|| match to_stderr {
            true => io::stderr().write_all(text),
            false => io::stdout().write_all(text).and_then(|()| io::stdout().flush()),
        }),
        Printed::Warning(warning) => {
            report::note(format_args!("warning: {warning}"));
            Ok(())
        }
        _ => Ok(()),
    }
}

/// Host code prints through the C library, which buffers on its own.
pub fn flush_c_streams() -> Result<()> {
    // SAFETY: a null pointer means every open stream.
    match unsafe { libc::fflush(std::ptr::null_mut()) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()).context("cannot write what the function printed"),
    }
}

/// While this lives, whatever host code writes to standard output goes to standard error.
pub struct Diversion {
    stdout: OwnedFd,
}

impl Diversion {
    pub fn begin() -> Result<Self> {
        let begin = || {
            let stdout = io::stdout().as_fd().try_clone_to_owned()?;
            replace_stdout(&io::stderr()).map(|()| Self { stdout })
        };
        begin().context("cannot move standard output to standard error")
    }
}

impl Drop for Diversion {
    fn drop(&mut self) {
        // Neither can fail in a way that the next write would not report.
        let _ = flush_c_streams();
        let _ = replace_stdout(&self.stdout);
    }
}

fn replace_stdout(with: &impl AsRawFd) -> io::Result<()> {
    // SAFETY: the descriptor is open, and standard output stays open throughout.
    match unsafe { libc::dup2(with.as_raw_fd(), libc::STDOUT_FILENO) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}
