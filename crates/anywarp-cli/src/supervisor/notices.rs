//! What the working process tells its supervisor, and what that makes of an abrupt end.

use std::ffi::{OsStr, c_int};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use anyhow::{Error, anyhow};

/// A notice is one of these bytes, its text, and a NUL.
pub const SUSPECT: u8 = b'k';
pub const ADVICE: u8 = b'a';
pub const TEMPORARY: u8 = b't';
pub const COMMITTING: u8 = b'c';
pub const FINISHED: u8 = b'f';
/// Its text is one byte: the signal that is about to end a worker that cannot be waited for.
pub const SIGNALLED: u8 = b's';
/// Such a worker has called `exit`.
pub const EXITING: u8 = b'x';

/// All the notices of a worker that has ended.
pub struct Notices(pub Vec<u8>);

impl Notices {
    pub fn has(&self, kind: u8) -> bool {
        self.last(kind).is_some()
    }

    pub fn last(&self, kind: u8) -> Option<&[u8]> {
        self.all(kind).next_back()
    }

    fn all(&self, kind: u8) -> impl DoubleEndedIterator<Item = &[u8]> {
        self.0.split(|&byte| byte == 0).filter_map(move |notice| notice.strip_prefix(&[kind]))
    }

    pub fn remove_temporary_files(&self) {
        self.all(TEMPORARY).for_each(|path| drop(std::fs::remove_file(OsStr::from_bytes(path))));
    }

    /// With no `status`, the worker called `exit` with one that is not known.
    pub fn explain(&self, status: Option<ExitStatus>) -> Error {
        let text = |kind| self.last(kind).filter(|it| !it.is_empty()).map(String::from_utf8_lossy);
        let outputs = match self.has(COMMITTING) {
            true => "some output files may have been replaced",
            false => "no output file was changed",
        };
        let signal = status.and_then(|status| status.signal());
        let status = status.map(|status| format!(" ({status})")).unwrap_or_default();
        match (signal, text(SUSPECT)) {
            (Some(libc::SIGKILL | libc::SIGXCPU), _) => anyhow!(
                "anywarp was killed{status}, perhaps at a limit on memory or time; {outputs}"
            ),
            (Some(libc::SIGALRM), Some(name)) => {
                anyhow!("{name} was stopped at the time limit; {outputs}")
            }
            (None, Some(name)) => {
                anyhow!("{name} called exit instead of returning{status}; {outputs}")
            }
            (Some(signal), Some(name)) => {
                let advice = text(ADVICE).map(|it| format!("\n{it}")).unwrap_or_default();
                anyhow!("{name} crashed{status}{}; {outputs}{advice}", cause(signal))
            }
            (_, None) => {
                anyhow!("anywarp crashed{status}: out of memory, or a bug in it; {outputs}")
            }
        }
    }
}

/// What the user's code most likely did to raise this signal.
fn cause(signal: c_int) -> &'static str {
    match signal {
        libc::SIGSEGV | libc::SIGBUS => {
            ", most likely on an invalid memory access such as a null pointer or an index outside \
             its array"
        }
        libc::SIGABRT => {
            " on abort, which a failed assert, std::terminate and a damaged heap also call"
        }
        libc::SIGFPE => ", most likely on an integer division by zero or one that overflows",
        libc::SIGILL | libc::SIGTRAP => " on a trap or an illegal instruction",
        _ => "",
    }
}
