//! The settings with which a device is opened.

use std::ffi::{c_char, c_void};
use std::io;
use std::time::Duration;

use anywarp::{Options, Printed};

use crate::handles::{self, Builder, Object};
use crate::pointers::{self, giving};
use crate::status::{Failure, Result, anywarp_status, boundary};

/// Settings for anywarp_device_open. One that is not made comes from its environment variable.
pub struct anywarp_options(pub(crate) Builder<Options>);

impl Object for anywarp_options {
    const KIND: &str = "a set of options";
}

/// Receives `size` bytes with no NUL after them: what a launch printed, or a warning with no line
/// ending. It must return normally, and must not use the device.
pub type anywarp_print_callback = Option<
    unsafe extern "C" fn(context: *mut c_void, is_warning: bool, text: *const c_char, size: usize),
>;

pub(crate) fn defaults() -> Options {
    Options::new().on_print(to_c_stdout)
}

/// Through the program's own `FILE`, which keeps the text in order with what the program prints.
fn to_c_stdout(printed: Printed<'_>) -> io::Result<()> {
    unsafe extern "C" {
        #[cfg_attr(target_os = "macos", link_name = "__stdoutp")]
        static mut stdout: *mut libc::FILE;
    }
    let text = match printed {
        Printed::Text(text) => text,
        Printed::Warning(warning) => &format!("[anywarp: {warning}]\n").into_bytes(),
        _ => return Ok(()),
    };
    // SAFETY: the C library keeps `stdout` valid, and the text has that many bytes.
    let is_written = unsafe {
        libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout) == text.len()
            && libc::fflush(stdout) == 0
    };
    if is_written { Ok(()) } else { Err(io::Error::last_os_error()) }
}

fn change(options: *mut anywarp_options, change: impl FnOnce(Options) -> Options) -> Result<()> {
    handles::get(options, "`options`")?.0.change(change)
}

/// Options with no setting made.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anywarp_options_create(
    result: *mut *mut anywarp_options,
) -> anywarp_status {
    // SAFETY: the header's contract.
    unsafe { giving(result, || Ok(handles::add(anywarp_options(Builder::new(defaults()))))) }
}

/// Whether CPU launches are checked for bad memory accesses, races and misused barriers
/// (ANYWARP_CHECK). A launch with findings gives ANYWARP_ERROR_CHECK.
#[unsafe(no_mangle)]
pub extern "C" fn anywarp_options_set_check(
    options: *mut anywarp_options,
    check: bool,
) -> anywarp_status {
    boundary(|| change(options, |it| it.check(check)))
}

/// How long a CPU launch may run before it gives ANYWARP_ERROR_CANCELLED. The default is no limit.
#[unsafe(no_mangle)]
pub extern "C" fn anywarp_options_set_time_limit(
    options: *mut anywarp_options,
    seconds: f64,
) -> anywarp_status {
    boundary(|| {
        let limit = Duration::try_from_secs_f64(seconds).ok().filter(|limit| !limit.is_zero());
        let limit = limit.ok_or_else(|| {
            Failure::invalid(format_args!("a time limit is finite and above 0, not {seconds}"))
        })?;
        change(options, |it| it.launch_time_limit(limit))
    })
}

/// How many threads run blocks on the CPU (ANYWARP_THREADS). The default is one for each core.
#[unsafe(no_mangle)]
pub extern "C" fn anywarp_options_set_threads(
    options: *mut anywarp_options,
    threads: usize,
) -> anywarp_status {
    boundary(|| change(options, |it| it.threads(threads)))
}

/// The size of each module's heap, for malloc and new in kernels. The default is 8 MiB.
#[unsafe(no_mangle)]
pub extern "C" fn anywarp_options_set_heap_size(
    options: *mut anywarp_options,
    size: usize,
) -> anywarp_status {
    boundary(|| change(options, |it| it.heap_bytes(size)))
}

/// Room for one launch's printf calls. The default is 8 MiB.
#[unsafe(no_mangle)]
pub extern "C" fn anywarp_options_set_printf_size(
    options: *mut anywarp_options,
    size: usize,
) -> anywarp_status {
    boundary(|| change(options, |it| it.printf_bytes(size)))
}

/// The path of anywarp-compiler (ANYWARP_COMPILER). The default is to look beside the library or
/// the program, then on PATH.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anywarp_options_set_compiler(
    options: *mut anywarp_options,
    path: *const c_char,
) -> anywarp_status {
    boundary(|| {
        // SAFETY: the header's contract.
        let path = unsafe { pointers::path(path, "path") }?;
        change(options, |it| it.compiler(path))
    })
}

/// Where compiled code is kept (ANYWARP_CACHE_DIR).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anywarp_options_set_cache_directory(
    options: *mut anywarp_options,
    path: *const c_char,
) -> anywarp_status {
    boundary(|| {
        // SAFETY: the header's contract.
        let path = unsafe { pointers::path(path, "path") }?;
        change(options, |it| it.cache_directory(path))
    })
}

/// Sends what kernels print to `callback`, in place of stdout. It gets `context`, which may be null,
/// and is called as a launch, a constructor or a destructor ends, on the thread that caused it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anywarp_options_set_print_callback(
    options: *mut anywarp_options,
    callback: anywarp_print_callback,
    context: *mut c_void,
) -> anywarp_status {
    boundary(|| {
        let callback = callback.ok_or_else(|| pointers::null("callback"))?;
        let context = context.expose_provenance();
        let sink = move |printed: Printed<'_>| {
            let (is_warning, text) = match printed {
                Printed::Text(text) => (false, text),
                Printed::Warning(warning) => (true, warning.as_bytes()),
                _ => return Ok(()),
            };
            let context = std::ptr::with_exposed_provenance_mut(context);
            // SAFETY: the callback has this type, and the text outlives the call.
            unsafe { callback(context, is_warning, text.as_ptr().cast(), text.len()) };
            Ok(())
        };
        change(options, |it| it.on_print(sink))
    })
}
