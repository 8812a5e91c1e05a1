//! Serves `anywarp_core::protocol` on standard input and output, until the input ends.

use std::ffi::c_int;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::fd::AsFd;
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicUsize, Ordering};
use std::thread;

use anywarp_core::protocol::{self, Greeting, Request, Response};
use anywarp_core::{CpuLevel, Language};

/// It serves LLVM's `malloc` too, and faults in far fewer pages than the C library's would.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Reserved and not committed: only deeply nested source touches more than the first megabyte.
const STACK_BYTES: usize = 512 << 20;

/// `EX_SOFTWARE`.
const CRASH_STATUS: c_int = 70;

/// The memory that reading IR may take: a fixed part, and a multiple of the input's size.
const IR_BASE_BYTES: u64 = 4 << 30;
const IR_BYTES_PER_BYTE: u64 = 256;

/// Whether a crash is probably the fault of the input.
static READING_IR: AtomicBool = AtomicBool::new(false);

/// Which source is being compiled, in a form that a signal handler can read.
static ACTIVITY: [AtomicU8; ACTIVITY_CAPACITY] = [const { AtomicU8::new(0) }; _];
const ACTIVITY_CAPACITY: usize = 256;
static ACTIVITY_BYTES: AtomicUsize = AtomicUsize::new(0);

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
    let mut is_first = true;
    loop {
        // The first run of lld installs LLVM's handlers over ours.
        report_crashes();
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
    record_activity(request);
    let respond = || anywarp_compiler::respond(request);
    let Some(ir_bytes) = unchecked_ir_bytes(request) else { return respond() };
    READING_IR.store(true, Ordering::Relaxed);
    let bytes = IR_BASE_BYTES + IR_BYTES_PER_BYTE * ir_bytes;
    let response = with_memory_limit(bytes, respond);
    READING_IR.store(false, Ordering::Relaxed);
    response
}

fn record_activity(request: &Request) {
    let text = match request {
        Request::Unit(job) | Request::Library(job) if !job.path.is_empty() => {
            format!(" (compiling {})", job.path.display())
        }
        Request::Reflect { request, .. } => return record_activity(request),
        _ => String::new(),
    };
    ACTIVITY.iter().zip(text.bytes()).for_each(|(slot, byte)| slot.store(byte, Ordering::Relaxed));
    ACTIVITY_BYTES.store(text.len().min(ACTIVITY.len()), Ordering::Relaxed);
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

/// Turns each fatal signal into a line on standard error and an exit, which leaves no core file.
fn report_crashes() {
    use libc::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP};

    extern "C" fn report(signal: c_int) {
        let cause = match signal {
            SIGSEGV | SIGBUS => "invalid memory access or stack overflow",
            SIGABRT => "aborted",
            SIGFPE => "arithmetic fault",
            _ => "illegal instruction",
        };
        let ending = match READING_IR.load(Ordering::Relaxed) {
            true => " while reading LLVM IR, which is probably damaged or invalid",
            false => "",
        };
        let activity: [u8; ACTIVITY_CAPACITY] =
            std::array::from_fn(|at| ACTIVITY[at].load(Ordering::Relaxed));
        let activity = &activity[..ACTIVITY_BYTES.load(Ordering::Relaxed)];
        for text in [b"anywarp-compiler: ", cause.as_bytes(), ending.as_bytes(), activity, b"\n"] {
            // SAFETY: `write` is safe in a signal handler, and the text outlives the call.
            unsafe { libc::write(libc::STDERR_FILENO, text.as_ptr().cast(), text.len()) };
        }
        // SAFETY: `_exit` is safe in a signal handler.
        unsafe { libc::_exit(CRASH_STATUS) }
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
