//! Supervision under `-g`: the work stays in the process that gdb or perf started, and the
//! supervisor is its child.
//!
//! A debugger sees a crash before any handler does. Without one, the handler tells the supervisor,
//! waits for its report and exits with status 1. That is a best effort: a kernel that overwrites
//! the handler's few variables ends the process with the signal.

use std::ffi::c_int;
use std::io::{self, PipeReader, Read};
use std::os::fd::AsRawFd;
use std::os::unix::process::ExitStatusExt;
use std::process::{ExitCode, ExitStatus};
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

use anyhow::{Context, Result};

use super::notices::{EXITING, Notices, SIGNALLED};
use super::{CHILD, INTERRUPTIONS, SUPERVISOR, prepare_worker, set_handler};

const CRASHES: [c_int; 7] = [
    libc::SIGSEGV,
    libc::SIGBUS,
    libc::SIGABRT,
    libc::SIGFPE,
    libc::SIGILL,
    libc::SIGTRAP,
    libc::SIGALRM,
];

/// The pipe's descriptor, until the work finishes or a thread takes it to report an end.
static PIPE: AtomicI32 = AtomicI32::new(FINISHED);
const FINISHED: c_int = -1;
const TAKEN: c_int = -2;

/// Calls `work` in this process. Returns in both processes, with the status to exit with.
///
/// # Safety
///
/// The process must have no other thread.
pub unsafe fn supervise_in_place(work: impl FnOnce() -> ExitCode) -> Result<ExitCode> {
    let (notices, supervisor) = io::pipe().context("cannot create a pipe")?;
    set_handler(libc::SIGCHLD, libc::SIG_DFL);
    // SAFETY: with no other thread, the child is a whole copy of this process.
    match unsafe { libc::fork() } {
        -1 => Err(io::Error::last_os_error()).context("cannot start a process"),
        0 => {
            drop(supervisor);
            watch(notices)
        }
        child => {
            drop(notices);
            CHILD.store(child, SeqCst);
            PIPE.store(SUPERVISOR.get_or_init(|| supervisor).as_raw_fd(), SeqCst);
            prepare_worker();
            CRASHES.into_iter().for_each(catch);
            // SAFETY: the function lives as long as the process.
            unsafe { libc::atexit(exiting) };
            let status = work();
            PIPE.store(FINISHED, SeqCst);
            Ok(status)
        }
    }
}

/// Says nothing unless the worker asks, since a debugger's `kill` is no failure to explain.
fn watch(mut pipe: PipeReader) -> Result<ExitCode> {
    for signal in INTERRUPTIONS {
        set_handler(signal, libc::SIG_IGN);
    }
    let mut notices = Notices(Vec::new());
    pipe.read_to_end(&mut notices.0).context("cannot follow the working process")?;
    notices.remove_temporary_files();
    match notices.last(SIGNALLED) {
        Some(&[signal]) => Err(notices.explain(Some(ExitStatus::from_raw(signal.into())))),
        _ if notices.has(EXITING) => Err(notices.explain(None)),
        _ => Ok(ExitCode::SUCCESS),
    }
}

fn catch(signal: c_int) {
    // SAFETY: all zeros is a valid `sigaction`, and the handler is async-signal-safe.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = signalled as *const () as libc::sighandler_t;
        // Rust gives each thread a stack for signals, which still works when its own is used up.
        action.sa_flags = libc::SA_ONSTACK;
        libc::sigfillset(&mut action.sa_mask);
        libc::sigaction(signal, &action, std::ptr::null_mut());
    }
}

extern "C" fn signalled(signal: c_int) {
    end_with(&[SIGNALLED, signal as u8, 0]);
}

extern "C" fn exiting() {
    if PIPE.load(SeqCst) != FINISHED {
        // SAFETY: a null pointer means every open stream.
        unsafe { libc::fflush(std::ptr::null_mut()) };
        end_with(&[EXITING, 0]);
    }
}

fn end_with(notice: &[u8]) -> ! {
    let pipe = PIPE.swap(TAKEN, SeqCst);
    // SAFETY: these calls are async-signal-safe. The swap made the descriptor ours, and the
    // process ends before its owner could close it again.
    unsafe {
        if pipe == TAKEN {
            // Another thread is ending the process.
            loop {
                libc::pause();
            }
        }
        if pipe != FINISHED {
            libc::write(pipe, notice.as_ptr().cast(), notice.len());
            libc::close(pipe);
            libc::waitpid(CHILD.load(SeqCst), std::ptr::null_mut(), 0);
        }
        libc::_exit(1)
    }
}
