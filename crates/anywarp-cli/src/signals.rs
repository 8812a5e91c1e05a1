//! Turns a crash into a message and exit status 1, and leaves no temporary file behind.
//!
//! A kernel on the CPU runs in this process, so its stray pointer is our segmentation fault. A
//! library may not claim signals, which is why this is the command's job.

use std::ffi::{CString, c_int};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::{mem, ptr};

const CRASHES: [c_int; 6] =
    [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGTRAP, libc::SIGABRT];
const INTERRUPTIONS: [c_int; 3] = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP];

/// A list that only grows, so that a handler can walk it without a lock.
struct Temporary {
    path: CString,
    next: OnceLock<Box<Temporary>>,
}

static TEMPORARIES: OnceLock<Box<Temporary>> = OnceLock::new();
static KERNEL_MESSAGE: OnceLock<String> = OnceLock::new();
static CRASHED: AtomicBool = AtomicBool::new(false);
static COMMITTING: AtomicBool = AtomicBool::new(false);

pub fn install() {
    for signal in CRASHES {
        set_handler(signal, on_crash as *const () as libc::sighandler_t);
    }
    for signal in INTERRUPTIONS {
        // A signal that the caller ignores, as nohup does, stays ignored.
        if set_handler(signal, on_interruption as *const () as libc::sighandler_t) == libc::SIG_IGN
        {
            set_handler(signal, libc::SIG_IGN);
        }
    }
    // A write past the file size limit then fails like any other.
    set_handler(libc::SIGXFSZ, libc::SIG_IGN);
}

/// Blames any later crash on this kernel. Memory that it damages may fail long after the launch.
pub fn blame_kernel(name: &str) {
    KERNEL_MESSAGE.get_or_init(|| {
        format!(
            "error: kernel `{name}` crashed, most likely on an invalid memory access such as a \
             null pointer or an index outside its array; no output file was changed\n"
        )
    });
}

/// Removes the file at `path`, if it is still there, when a signal ends the process.
pub fn remove_on_signal(path: &Path) {
    let Ok(path) = CString::new(path.as_os_str().as_bytes()) else { return };
    let mut entry = Box::new(Temporary { path, next: OnceLock::new() });
    let mut slot = &TEMPORARIES;
    while let Err(returned) = slot.set(entry) {
        entry = returned;
        slot = &slot.wait().next;
    }
}

/// Ignores interruptions from here to the exit, so that none falls between two outputs.
pub fn finish_uninterrupted() {
    COMMITTING.store(true, SeqCst);
}

/// Returns the handler that was replaced.
fn set_handler(signal: c_int, handler: libc::sighandler_t) -> libc::sighandler_t {
    // SAFETY: all zeros is a valid `sigaction`, both pointers are to live values, and the handlers
    // of this module make only async-signal-safe calls.
    unsafe {
        let (mut action, mut previous): (libc::sigaction, libc::sigaction) = mem::zeroed();
        action.sa_sigaction = handler;
        // Rust gives each of its threads a signal stack, so this survives a stack overflow.
        action.sa_flags = libc::SA_ONSTACK | libc::SA_RESTART;
        libc::sigaction(signal, &action, ptr::from_mut(&mut previous));
        previous.sa_sigaction
    }
}

fn remove_temporaries() {
    let mut slot = &TEMPORARIES;
    while let Some(temporary) = slot.get() {
        // SAFETY: the path is a C string that is never freed.
        unsafe { libc::unlink(temporary.path.as_ptr()) };
        slot = &temporary.next;
    }
}

extern "C" fn on_crash(_: c_int) {
    // Several workers may fault at once. The first one reports, and ends the others.
    if CRASHED.swap(true, SeqCst) {
        // SAFETY: `sleep` and `_exit` have no preconditions.
        unsafe {
            libc::sleep(5);
            libc::_exit(1)
        }
    }
    let internal = "error: anywarp crashed; it ran out of memory, or this is a bug in it\n";
    let message = KERNEL_MESSAGE.get().map_or(internal, String::as_str);
    // SAFETY: the pointer and length are those of a live string.
    unsafe { libc::write(libc::STDERR_FILENO, message.as_ptr().cast(), message.len()) };
    remove_temporaries();
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(1) }
}

extern "C" fn on_interruption(signal: c_int) {
    if COMMITTING.load(SeqCst) {
        return;
    }
    remove_temporaries();
    // A shell stops its script only if the command died of the user's signal.
    set_handler(signal, libc::SIG_DFL);
    // SAFETY: `raise` has no preconditions.
    unsafe { libc::raise(signal) };
}
