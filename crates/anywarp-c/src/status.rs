//! Status codes, their messages, and the boundary at which unwinding stops.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe};
use std::thread::LocalKey;

use anywarp::ErrorKind;

use self::anywarp_status::*;

/// How a call ended. Later releases may add failures.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(clippy::enum_variant_names)]
pub enum anywarp_status {
    ANYWARP_OK = 0,
    /// A handle is null, of another type, or released.
    ANYWARP_ERROR_INVALID_HANDLE = 1,
    /// A pointer is null, a number is out of range, or values do not fit the kernel or variable.
    ANYWARP_ERROR_INVALID_ARGUMENT = 2,
    /// An option, an environment variable or a device's name has a bad value.
    ANYWARP_ERROR_INVALID_OPTION = 3,
    /// The device is known, but cannot be used here.
    ANYWARP_ERROR_DEVICE_UNAVAILABLE = 4,
    /// A file could not be read, or printf's text written.
    ANYWARP_ERROR_IO = 5,
    /// The source is not a valid program. The message holds the diagnostics.
    ANYWARP_ERROR_INVALID_SOURCE = 6,
    /// The request needs something that the target or anywarp lacks.
    ANYWARP_ERROR_UNSUPPORTED = 7,
    /// The input is past a documented limit.
    ANYWARP_ERROR_LIMIT = 8,
    /// anywarp-compiler is missing, is from another release, crashed or hung.
    ANYWARP_ERROR_COMPILER = 9,
    /// No kernel has that name, or several have.
    ANYWARP_ERROR_UNKNOWN_KERNEL = 10,
    /// No global or host function has that name, or several have.
    ANYWARP_ERROR_UNKNOWN_SYMBOL = 11,
    /// The grid, block or shared memory size is impossible for the kernel.
    ANYWARP_ERROR_INVALID_LAUNCH = 12,
    /// The kernel trapped, failed an assert or deadlocked. The device is still usable.
    ANYWARP_ERROR_FAULT = 13,
    /// A checked launch found bugs in the kernel. The message is the report.
    ANYWARP_ERROR_CHECK = 14,
    /// The launch was cancelled, or reached its time limit.
    ANYWARP_ERROR_CANCELLED = 15,
    /// A GPU's driver refused a call, or a kernel crashed in it.
    ANYWARP_ERROR_DRIVER = 16,
    /// The system refused memory or a thread.
    ANYWARP_ERROR_OUT_OF_MEMORY = 17,
    /// The handle was made before this process forked.
    ANYWARP_ERROR_FORKED = 18,
    /// The module has been unloaded, or the device closed.
    ANYWARP_ERROR_CLOSED = 19,
    /// A bug in anywarp or in LLVM.
    ANYWARP_ERROR_INTERNAL = 20,
}

pub(crate) type Result<T, E = Failure> = std::result::Result<T, E>;

#[derive(Debug)]
pub(crate) struct Failure {
    status: anywarp_status,
    message: String,
}

impl Failure {
    pub fn new(status: anywarp_status, message: impl Display) -> Self {
        Self { status, message: message.to_string() }
    }

    pub fn invalid(message: impl Display) -> Self {
        Self::new(ANYWARP_ERROR_INVALID_ARGUMENT, message)
    }
}

impl From<anywarp::Error> for Failure {
    fn from(error: anywarp::Error) -> Self {
        let status = match error.kind() {
            ErrorKind::InvalidArgument => ANYWARP_ERROR_INVALID_ARGUMENT,
            ErrorKind::InvalidOption => ANYWARP_ERROR_INVALID_OPTION,
            ErrorKind::DeviceUnavailable => ANYWARP_ERROR_DEVICE_UNAVAILABLE,
            ErrorKind::Io => ANYWARP_ERROR_IO,
            ErrorKind::InvalidSource => ANYWARP_ERROR_INVALID_SOURCE,
            ErrorKind::Unsupported => ANYWARP_ERROR_UNSUPPORTED,
            ErrorKind::Limit => ANYWARP_ERROR_LIMIT,
            ErrorKind::Compiler => ANYWARP_ERROR_COMPILER,
            ErrorKind::UnknownKernel => ANYWARP_ERROR_UNKNOWN_KERNEL,
            ErrorKind::UnknownSymbol => ANYWARP_ERROR_UNKNOWN_SYMBOL,
            ErrorKind::InvalidLaunch => ANYWARP_ERROR_INVALID_LAUNCH,
            ErrorKind::Fault => ANYWARP_ERROR_FAULT,
            ErrorKind::Check => ANYWARP_ERROR_CHECK,
            ErrorKind::Cancelled => ANYWARP_ERROR_CANCELLED,
            ErrorKind::Driver => ANYWARP_ERROR_DRIVER,
            ErrorKind::OutOfMemory => ANYWARP_ERROR_OUT_OF_MEMORY,
            ErrorKind::Forked => ANYWARP_ERROR_FORKED,
            ErrorKind::Closed => ANYWARP_ERROR_CLOSED,
            _ => ANYWARP_ERROR_INTERNAL,
        };
        Self::new(status, error)
    }
}

pub(crate) type ThreadText = LocalKey<RefCell<CString>>;

thread_local! {
    static MESSAGE: RefCell<CString> = RefCell::default();
}

/// The body of every exported function that can fail.
pub(crate) fn boundary(body: impl FnOnce() -> Result<()>) -> anywarp_status {
    let failure = match panic::catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => return ANYWARP_OK,
        Ok(Err(failure)) => failure,
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or_else(|| panic.downcast_ref::<&str>().copied()).unwrap_or("a panic");
            Failure::new(ANYWARP_ERROR_INTERNAL, format_args!("anywarp has a bug: {text}"))
        }
    };
    keep(&MESSAGE, &failure.message);
    failure.status
}

/// Gives a C string that lasts until this thread next uses `place`.
pub(crate) fn keep(place: &'static ThreadText, text: &str) -> *const c_char {
    _ = place.try_with(|place| place.replace(c_string(text)));
    kept(place)
}

fn kept(place: &'static ThreadText) -> *const c_char {
    // An `atexit` handler runs after its thread's variables are gone.
    let gone = c"anywarp keeps no text for a thread that is ending";
    place.try_with(|place| place.borrow().as_ptr()).unwrap_or(gone.as_ptr())
}

/// A source excerpt may hold a NUL, which must not cut a message short.
pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

/// The UTF-8 message of this thread's latest failure, or "". It lasts until the thread's next one.
#[unsafe(no_mangle)]
pub extern "C" fn anywarp_last_error() -> *const c_char {
    kept(&MESSAGE)
}

#[cfg(test)]
mod tests {
    use std::ffi::CStr;

    use super::*;

    #[test]
    fn a_panic_is_a_status_with_its_whole_text() {
        assert_eq!(boundary(|| panic!("one\0{}", 2)), ANYWARP_ERROR_INTERNAL);
        // SAFETY: the message is a C string, and this thread does not fail again.
        let message = unsafe { CStr::from_ptr(anywarp_last_error()) };
        assert_eq!(message, c"anywarp has a bug: one\\02");
    }
}
