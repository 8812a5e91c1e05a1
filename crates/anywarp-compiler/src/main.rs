//! Serves `anywarp_core::protocol` on standard input and output, until the input ends.

mod endings;

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::fd::AsFd;
use std::process::ExitCode;
use std::thread;

use anywarp_core::protocol::{self, Greeting, Request, Response};
use anywarp_core::{CpuLevel, Language};

/// It serves LLVM's `malloc` too, and faults in far fewer pages than the C library's would.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Reserved and not committed: only deeply nested source touches more than the first megabyte.
const STACK_BYTES: usize = 512 << 20;

/// The memory that reading IR may take: a fixed part, and a multiple of the input's size.
const IR_BASE_BYTES: u64 = 4 << 30;
const IR_BYTES_PER_BYTE: u64 = 256;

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
    endings::tidy_after_application()?;
    endings::limit_preprocessing();
    let server = thread::Builder::new().stack_size(STACK_BYTES).spawn(|| serve(replies))?;
    server.join().unwrap_or_else(|_| Err(io::Error::other("stopped by an internal error")))
}

fn serve(replies: File) -> io::Result<()> {
    let (mut requests, mut replies) = (io::stdin().lock(), BufWriter::new(replies));
    protocol::send(&mut replies, &Greeting::current())?;
    let mut is_first = true;
    loop {
        // The first run of lld installs LLVM's handlers over ours.
        endings::report_crashes(STACK_BYTES);
        let response = match protocol::receive(&mut requests) {
            Ok(request) if std::mem::take(&mut is_first) => answer_while_preparing(&request),
            Ok(request) => answer(&request),
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok(()),
            Err(error) => return Err(error),
        };
        protocol::send(&mut replies, &response)?;
    }
}

/// A job for a back end is about to follow a source, so a spare core gets the CPU's ready meanwhile.
fn answer_while_preparing(request: &Request) -> Response {
    let is_source = matches!(request, Request::Unit(job) if job.language != Language::LlvmIr);
    let has_spare_core = thread::available_parallelism().is_ok_and(|cores| cores.get() > 1);
    thread::scope(|scope| {
        if let Some(level) = CpuLevel::of_host().filter(|_| is_source && has_spare_core) {
            // If either step fails, the next job only takes longer.
            let prepare = move || anywarp_compiler::prepare_cpu_generator(level);
            _ = thread::Builder::new().spawn_scoped(scope, prepare);
        }
        answer(request)
    })
}

/// LLVM's reader trusts its input: one wrong bit can make it crash, or fill the machine's memory.
fn answer(request: &Request) -> Response {
    let (respond, ir_bytes) = (|| anywarp_compiler::respond(request), unchecked_ir_bytes(request));
    endings::record_activity(request, ir_bytes.is_some());
    match ir_bytes {
        Some(bytes) => with_memory_limit(IR_BASE_BYTES + IR_BYTES_PER_BYTE * bytes, respond),
        None => respond(),
    }
}

/// The size of the job's input, if its source is IR that has not been read before.
fn unchecked_ir_bytes(request: &Request) -> Option<u64> {
    match request {
        Request::Unit(job) | Request::Library(job) if job.language == Language::LlvmIr => {
            let libraries = job.links.libraries.iter().map(|library| library.contents.len());
            Some((job.source.len() + libraries.sum::<usize>()) as u64)
        }
        Request::Reflect { request, .. } => unchecked_ir_bytes(request),
        _ => None,
    }
}

fn with_memory_limit<T>(bytes: u64, work: impl FnOnce() -> T) -> T {
    let mut usual = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the call only writes `usual`.
    if unsafe { libc::getrlimit(libc::RLIMIT_DATA, &mut usual) } != 0 {
        return work();
    }
    // SAFETY: the call only reads `limit`.
    let set = |limit| unsafe { libc::setrlimit(libc::RLIMIT_DATA, &limit) };
    set(libc::rlimit { rlim_cur: bytes.min(usual.rlim_cur), ..usual });
    let result = work();
    set(usual);
    result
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
