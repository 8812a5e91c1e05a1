//! How the `anywarp-compiler` program ends in the middle of a job: at a crash, at a limit, or with
//! its application. Each way leaves the cause on standard error, and no core file.

use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicUsize, Ordering};
use std::{env, io, mem, ptr, thread};

use anywarp_core::limits::{EXCEEDED_STATUS, EXPANDED_TOKENS};
use anywarp_core::protocol::Request;
use anywarp_core::scratch;
use libc::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGKILL, SIGSEGV, SIGTERM, SIGTRAP};

/// `EX_SOFTWARE`.
const CRASH_STATUS: c_int = 70;
/// A fault this near the end of the stack is an overflow.
const STACK_SLACK: usize = 1 << 20;

/// The lowest address of the serving thread's stack, roughly.
static STACK_END: AtomicUsize = AtomicUsize::new(0);
/// Whether a crash is probably the fault of the input.
static READING_IR: AtomicBool = AtomicBool::new(false);

/// Which source is being compiled, in a form that a signal handler can read.
static ACTIVITY: [AtomicU8; ACTIVITY_CAPACITY] = [const { AtomicU8::new(0) }; _];
const ACTIVITY_CAPACITY: usize = 256;
static ACTIVITY_BYTES: AtomicUsize = AtomicUsize::new(0);

/// `Bytes` in shim/shim.h.
#[repr(C)]
struct Bytes {
    start: *const u8,
    length: usize,
}

unsafe extern "C" {
    fn anywarp_limit_preprocessing(tokens: u64, handler: extern "C" fn(Bytes, u32));
}

pub fn record_activity(request: &Request, reads_ir: bool) {
    let text = match request {
        Request::Unit(job) | Request::Library(job) if !job.path.is_empty() => {
            format!(" (compiling {})", job.path.display()).replace('\n', " ")
        }
        Request::Reflect { request, .. } => return record_activity(request, reads_ir),
        _ => String::new(),
    };
    ACTIVITY.iter().zip(text.bytes()).for_each(|(slot, byte)| slot.store(byte, Ordering::Relaxed));
    ACTIVITY_BYTES.store(text.len().min(ACTIVITY.len()), Ordering::Relaxed);
    READING_IR.store(reads_ir, Ordering::Relaxed);
}

/// Comes before the first job.
pub fn limit_preprocessing() {
    extern "C" fn give_up(file: Bytes, line: u32) {
        // SAFETY: the shim lends the bytes for this call.
        let file = unsafe { std::slice::from_raw_parts(file.start, file.length) };
        let (file, millions) = (String::from_utf8_lossy(file), EXPANDED_TOKENS / 1_000_000);
        let message = format!(
            "{}:{line}: macros and includes expand past the limit of {millions} million tokens",
            file.replace('\n', " ")
        );
        end_with(&[b"\n", message.as_bytes()], EXCEEDED_STATUS)
    }
    // SAFETY: no other thread is running clang, and the handler ends the process.
    unsafe { anywarp_limit_preprocessing(EXPANDED_TOKENS, give_up) }
}

/// The application has asked that its end kill this process. This asks for `SIGTERM` instead, and
/// then first removes the temporary files. It comes before any other thread starts.
pub fn tidy_after_application() -> io::Result<()> {
    let Some(prefix) = env::var_os(scratch::VARIABLE) else { return Ok(()) };
    // SAFETY: zeros are a valid set, and the calls touch only that.
    let signals = unsafe {
        let mut signals = mem::zeroed();
        libc::sigaddset(&mut signals, SIGTERM);
        libc::pthread_sigmask(libc::SIG_BLOCK, &signals, ptr::null_mut());
        signals
    };
    // SAFETY: `sigwait` writes only its second argument, and the other calls touch no memory.
    thread::Builder::new().spawn(move || unsafe {
        while libc::sigwait(&signals, &mut 0) != 0 {}
        scratch::remove(&env::temp_dir(), &prefix);
        // The tools are in this process's group, unless a script started it.
        libc::killpg(libc::getpid(), SIGKILL);
        libc::raise(SIGKILL);
    })?;
    // SAFETY: the call touches no memory.
    unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, SIGTERM as libc::c_ulong) };
    Ok(())
}

/// Turns each fatal signal into a line on standard error and an exit. The caller is near the top of
/// a stack of `stack_bytes`.
pub fn report_crashes(stack_bytes: usize) {
    let no_core = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    STACK_END.store((&raw const stack_bytes).addr().saturating_sub(stack_bytes), Ordering::Relaxed);
    // SAFETY: the call only reads the limit.
    unsafe { libc::setrlimit(libc::RLIMIT_CORE, &no_core) };
    for signal in [SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP] {
        // SAFETY: zeros are a valid `sigaction`, and the handler has the type that `SA_SIGINFO`
        // implies. It runs on the alternate stack that Rust gives each thread, so it survives a
        // stack overflow.
        unsafe {
            let mut action: libc::sigaction = mem::zeroed();
            action.sa_sigaction = report as extern "C" fn(_, _, _) as libc::sighandler_t;
            action.sa_flags = libc::SA_ONSTACK | libc::SA_SIGINFO;
            libc::sigaction(signal, &action, ptr::null_mut());
        }
    }
}

extern "C" fn report(signal: c_int, details: *mut libc::siginfo_t, _: *mut c_void) {
    // SAFETY: the system gives valid details, whose code says which of their fields are set. The
    // calls are safe in a signal handler.
    let address = unsafe {
        // What another process sent says nothing of the job, which the application can try again.
        if (*details).si_code == libc::SI_USER && (*details).si_pid() != libc::getpid() {
            libc::raise(SIGKILL);
        }
        (*details).si_addr().addr()
    };
    let activity: [u8; ACTIVITY_CAPACITY] =
        std::array::from_fn(|at| ACTIVITY[at].load(Ordering::Relaxed));
    let activity = &activity[..ACTIVITY_BYTES.load(Ordering::Relaxed)];
    let reads_ir = READING_IR.load(Ordering::Relaxed);
    let is_overflow = address.abs_diff(STACK_END.load(Ordering::Relaxed)) < STACK_SLACK;
    let cause = match signal {
        SIGSEGV if is_overflow && !reads_ir => {
            let message = b"\nthe program nests too deeply for the limit of the compiler's stack";
            end_with(&[message, activity], EXCEEDED_STATUS)
        }
        SIGSEGV | SIGBUS => "invalid memory access or stack overflow",
        SIGABRT => "aborted",
        SIGFPE => "arithmetic fault",
        _ => "illegal instruction",
    };
    let ending =
        if reads_ir { " while reading LLVM IR, which is probably damaged or invalid" } else { "" };
    end_with(&[b"anywarp-compiler: ", cause.as_bytes(), ending.as_bytes(), activity], CRASH_STATUS)
}

/// Safe in a signal handler.
fn end_with(line: &[&[u8]], status: c_int) -> ! {
    for text in line.iter().chain(&[&b"\n"[..]]) {
        // SAFETY: the text outlives the call.
        unsafe { libc::write(libc::STDERR_FILENO, text.as_ptr().cast(), text.len()) };
    }
    // SAFETY: the call touches no memory.
    unsafe { libc::_exit(status) }
}
