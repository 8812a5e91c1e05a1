//! Serves `anywarp_core::protocol` on standard input and output, until the input ends.

use std::ffi::c_int;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::fd::AsFd;
use std::process::ExitCode;
use std::thread;

use anywarp_compiler::{compile_image, compile_unit};
use anywarp_core::protocol::{self, Greeting, Request, Response};

/// Reserved and not committed: only deeply nested source touches more than the first megabyte.
const STACK_BYTES: usize = 512 << 20;

/// `EX_SOFTWARE`.
const CRASH_STATUS: c_int = 70;

const USAGE: &str = "usage: anywarp-compiler [--version]\n\
                     anywarp starts this program itself. To compile a file, use `anywarp compile`.";

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let outcome = match &arguments[..] {
        [] => serve_on_large_stack(),
        [flag] if flag == "--version" => {
            writeln!(io::stdout(), "anywarp-compiler {}", Greeting::current().release)
        }
        [flag] if flag == "--help" => writeln!(io::stdout(), "{USAGE}"),
        _ => return fail(USAGE, 2),
    };
    outcome.map_or_else(|error| fail(&format!("anywarp-compiler: {error}"), 1), |()| 0.into())
}

fn fail(message: &str, status: u8) -> ExitCode {
    // With standard error gone, the status is all that can be reported.
    let _ = writeln!(io::stderr(), "{message}");
    status.into()
}

fn serve_on_large_stack() -> io::Result<()> {
    let replies = take_standard_output()?;
    let server = thread::Builder::new().stack_size(STACK_BYTES).spawn(|| serve(replies))?;
    server.join().unwrap_or_else(|_| Err(io::Error::other("stopped by an internal error")))
}

fn serve(replies: File) -> io::Result<()> {
    let (mut requests, mut replies) = (io::stdin().lock(), BufWriter::new(replies));
    protocol::send(&mut replies, &Greeting::current())?;
    loop {
        // The first run of lld installs LLVM's handlers over ours.
        report_crashes();
        let response = match protocol::receive(&mut requests) {
            Ok(Request::Unit(job)) => compile_unit(&job).map(|(u, m)| Response::Unit(u, m)),
            Ok(Request::Image(job)) => compile_image(&job).map(Response::Image),
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok(()),
            Err(error) => return Err(error),
        };
        protocol::send(&mut replies, &response.unwrap_or_else(Response::Failed))?;
    }
}

/// Moves the pipe to a private descriptor, and points standard output at standard error, so that
/// nothing that LLVM prints can enter the conversation.
fn take_standard_output() -> io::Result<File> {
    let pipe = io::stdout().as_fd().try_clone_to_owned()?;
    // SAFETY: `dup2` touches no memory, and descriptor 1 stays open for its other users.
    match unsafe { libc::dup2(libc::STDERR_FILENO, libc::STDOUT_FILENO) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(pipe.into()),
    }
}

/// Turns each fatal signal into a line on standard error and an exit, which leaves no core file.
fn report_crashes() {
    use libc::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP};

    extern "C" fn report(signal: c_int) {
        let cause = match signal {
            SIGSEGV | SIGBUS => "anywarp-compiler: invalid memory access or stack overflow\n",
            SIGABRT => "anywarp-compiler: aborted\n",
            SIGFPE => "anywarp-compiler: arithmetic fault\n",
            _ => "anywarp-compiler: illegal instruction\n",
        };
        // SAFETY: both calls are safe in a signal handler, and the text is static.
        unsafe {
            libc::write(libc::STDERR_FILENO, cause.as_ptr().cast(), cause.len());
            libc::_exit(CRASH_STATUS);
        }
    }

    let no_core = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the call only reads the limit.
    unsafe { libc::setrlimit(libc::RLIMIT_CORE, &no_core) };
    for signal in [SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP] {
        // SAFETY: zeros are a valid `sigaction`, and the handler has the type that no `SA_SIGINFO`
        // implies. It runs on the alternate stack that Rust gives each thread, so it survives a
        // stack overflow.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = report as extern "C" fn(c_int) as libc::sighandler_t;
            action.sa_flags = libc::SA_ONSTACK;
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
}
