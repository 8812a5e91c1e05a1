//! Ctrl-C, while the main thread is outside Python.
//!
//! Python's handler only notes a signal for the main thread to act on later. So a compile runs on
//! another thread while the main one looks for signals. A launch cannot afford that hand-over: it
//! puts a handler in front of Python's, which wakes a thread that cancels it.

use std::cell::Cell;
use std::io::{self, PipeReader, Read};
use std::os::fd::{AsRawFd, IntoRawFd};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicPtr, AtomicU32, AtomicUsize, Ordering};
use std::sync::{Mutex, mpsc};
use std::time::{Duration, Instant};

use anywarp::Device;
use libc::{c_int, c_void, siginfo_t};
use pyo3::exceptions::{PyImportError, PyRuntimeError};
use pyo3::prelude::*;

use crate::imports::{Imports, imports};
use crate::lock;

const LOOK_EVERY: Duration = Duration::from_millis(20);
/// A launch may not have started yet when it is first cancelled.
const CANCEL_EVERY: Duration = Duration::from_millis(5);
/// Setting and resetting a handler would be a fifth of the time of launches that start this soon
/// after each other. So the watcher sets it, if it finds one of them still running.
const RAPID: Duration = Duration::from_micros(20);
/// As much as a main thread has.
const STACK_BYTES: usize = 8 << 20;

type Awaited = Mutex<Waits>;

/// Null until this process has a watcher. Never freed.
static AWAITED: AtomicPtr<Awaited> = AtomicPtr::new(std::ptr::null_mut());
static WATCHER_PIPE: AtomicI32 = AtomicI32::new(-1);
/// Counts the signals of the present wait.
static SIGNALS: AtomicU32 = AtomicU32::new(0);
static NEXT_HANDLER: AtomicUsize = AtomicUsize::new(libc::SIG_DFL);
static NEXT_TAKES_INFO: AtomicBool = AtomicBool::new(false);

thread_local! {
    static IS_MAIN: Cell<Option<bool>> = const { Cell::new(None) };
}

/// Does `work` without the GIL. If a signal's handler raises meanwhile, the work is left to finish
/// by itself.
pub fn abandoning<T: Send + 'static>(
    py: Python<'_>,
    work: impl FnOnce() -> T + Send + 'static,
) -> PyResult<T> {
    if !is_main_thread(py)? {
        return Ok(py.detach(work));
    }
    let (sender, mut receiver) = mpsc::channel();
    let thread = std::thread::Builder::new().name("anywarp-python".into()).stack_size(STACK_BYTES);
    thread.spawn(move || _ = sender.send(work()))?;
    loop {
        let receiver = &mut receiver;
        match py.detach(move || receiver.recv_timeout(LOOK_EVERY)) {
            Ok(result) => return Ok(result),
            Err(mpsc::RecvTimeoutError::Timeout) => py.check_signals()?,
            Err(mpsc::RecvTimeoutError::Disconnected) => {
                return Err(PyRuntimeError::new_err("anywarp has a bug: its work gave no result"));
            }
        }
    }
}

/// Does `work`, which may wait for kernels of `device`, without the GIL. Ctrl-C cancels them. The
/// caller looks for signals afterwards.
pub fn cancelling<T: Send>(
    py: Python<'_>,
    device: &Device,
    work: impl FnOnce() -> T + Send,
) -> PyResult<T> {
    if !is_main_thread(py)? {
        return Ok(py.detach(work));
    }
    let (awaited, patience) = (awaited()?, patience(py)?);
    py.check_signals()?;
    let _watch = patience.map(|patience| Watch::start(awaited, device, patience));
    Ok(py.detach(work))
}

/// The watcher's thread stays behind in the parent, and the forking thread becomes the main one.
#[pyfunction]
pub fn after_fork() {
    AWAITED.store(std::ptr::null_mut(), Ordering::Relaxed);
    WATCHER_PIPE.store(-1, Ordering::Relaxed);
    IS_MAIN.set(Some(true));
}

fn is_main_thread(py: Python<'_>) -> PyResult<bool> {
    if let Some(known) = IS_MAIN.get() {
        return Ok(known);
    }
    let threading = match py.import("threading") {
        // The interpreter is shutting down.
        Err(error) if error.is_instance_of::<PyImportError>(py) => return Ok(false),
        threading => threading?,
    };
    let main = threading.call_method0("main_thread")?.getattr("ident")?;
    let is_main = main.eq(threading.call_method0("get_ident")?)?;
    IS_MAIN.set(Some(is_main));
    Ok(is_main)
}

/// At which signal a launch is cancelled. An application's own handler may want the launch to
/// finish, and cannot be asked before it has, so it gets one signal's grace. `None` if Python
/// handles no signal.
fn patience(py: Python<'_>) -> PyResult<Option<u32>> {
    let Imports { getsignal, default_int_handler: default, .. } = imports(py)?;
    let handler = getsignal.bind(py).call1((libc::SIGINT,))?;
    Ok(if handler.is(default) { Some(1) } else { handler.is_callable().then_some(2) })
}

/// Only the main thread calls this.
fn awaited() -> io::Result<&'static Awaited> {
    // SAFETY: the pointer is null, or was leaked below.
    if let Some(awaited) = unsafe { AWAITED.load(Ordering::Relaxed).as_ref() } {
        return Ok(awaited);
    }
    let (reader, writer) = io::pipe()?;
    let awaited: &'static Awaited = Box::leak(Box::default());
    std::thread::Builder::new().name("anywarp-ctrl-c".into()).spawn(|| watch(reader, awaited))?;
    WATCHER_PIPE.store(writer.into_raw_fd(), Ordering::Relaxed);
    AWAITED.store(std::ptr::from_ref(awaited).cast_mut(), Ordering::Relaxed);
    Ok(awaited)
}

fn watch(mut signals: PipeReader, awaited: &Awaited) {
    // Under the lock, so that no launch after the awaited one is cancelled.
    let cancel = || {
        let waits = lock(awaited);
        let due = waits.present.as_ref().filter(|(_, at)| SIGNALS.load(Ordering::Acquire) >= *at);
        due.map(|(device, _)| device.cancel()).is_some()
    };
    let mut seen = 0;
    loop {
        let timeout = if lock(awaited).is_watched { LOOK_EVERY.as_millis() as c_int } else { -1 };
        let mut pipe = libc::pollfd { fd: signals.as_raw_fd(), events: libc::POLLIN, revents: 0 };
        // SAFETY: the call touches only `pipe`.
        match unsafe { libc::poll(&mut pipe, 1, timeout) } {
            0 => lock(awaited).look(&mut seen),
            1 if signals.read_exact(&mut [0]).is_err() => return,
            _ => {}
        }
        while cancel() {
            std::thread::sleep(CANCEL_EVERY);
        }
    }
}

/// The main thread's waits.
#[derive(Default)]
struct Waits {
    /// The device, and at which signal the wait gives up.
    present: Option<(Device, u32)>,
    count: u64,
    last_start: Option<Instant>,
    /// What our handler stands in for. It does so only during a wait, and so never meets another
    /// library's.
    replaced: Option<libc::sigaction>,
    /// Whether the watcher is looking for a wait that lasts.
    is_watched: bool,
}

impl Waits {
    /// `seen` is the count at the watcher's last look.
    fn look(&mut self, seen: &mut u64) {
        if std::mem::replace(seen, self.count) == self.count {
            self.is_watched = false;
            if self.present.is_some() && self.replaced.is_none() {
                self.replaced = Some(install_handler());
            }
        }
    }
}

/// Lives as long as a wait.
struct Watch(&'static Awaited);

impl Watch {
    fn start(awaited: &'static Awaited, device: &Device, patience: u32) -> Self {
        let (mut waits, now) = (lock(awaited), Instant::now());
        SIGNALS.store(0, Ordering::Release);
        (waits.present, waits.count) = (Some((device.clone(), patience)), waits.count + 1);
        let is_rapid = waits.last_start.replace(now).is_some_and(|last| now - last < RAPID);
        if is_rapid && !std::mem::replace(&mut waits.is_watched, true) {
            // SAFETY: the byte outlives the call.
            unsafe { libc::write(WATCHER_PIPE.load(Ordering::Relaxed), [0u8].as_ptr().cast(), 1) };
        }
        if !is_rapid {
            waits.replaced = Some(install_handler());
        }
        Self(awaited)
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let mut waits = lock(self.0);
        if let Some(before) = waits.replaced.take() {
            // SAFETY: this is the action that the system gave.
            unsafe { libc::sigaction(libc::SIGINT, &before, std::ptr::null_mut()) };
        }
        waits.present = None;
    }
}

/// Gives the action that it replaces.
fn install_handler() -> libc::sigaction {
    // SAFETY: all zeros is a valid `sigaction`, with an empty mask.
    let [mut ours, mut before]: [libc::sigaction; 2] = unsafe { std::mem::zeroed() };
    ours.sa_sigaction = on_signal as *const () as usize;
    ours.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
    let note = |handler: &libc::sigaction| {
        // A child that another thread forked during a wait has ours still.
        if handler.sa_sigaction != ours.sa_sigaction {
            NEXT_TAKES_INFO.store(handler.sa_flags & libc::SA_SIGINFO != 0, Ordering::Relaxed);
            NEXT_HANDLER.store(handler.sa_sigaction, Ordering::Release);
        }
    };
    // SAFETY: the structs are valid, and `on_signal` is async-signal-safe.
    unsafe {
        // Later waits can pass an early signal to the handler that the last one found.
        if NEXT_HANDLER.load(Ordering::Relaxed) == libc::SIG_DFL {
            libc::sigaction(libc::SIGINT, std::ptr::null(), &mut before);
            note(&before);
        }
        libc::sigaction(libc::SIGINT, &ours, &mut before);
    }
    note(&before);
    before
}

extern "C" fn on_signal(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    type Plain = extern "C" fn(c_int);
    type WithInfo = extern "C" fn(c_int, *mut siginfo_t, *mut c_void);
    let next = NEXT_HANDLER.load(Ordering::Acquire);
    // SAFETY: `next` is a handler of the kind that its flags say, and the rest is async-signal-safe.
    // The pipe is emptied as it fills, so `write` succeeds and leaves `errno` alone.
    unsafe {
        // First, so that Python knows of the signal by the time that the launch ends.
        match next {
            libc::SIG_IGN => return,
            libc::SIG_DFL => {
                libc::signal(signal, libc::SIG_DFL);
                libc::raise(signal);
            }
            _ if NEXT_TAKES_INFO.load(Ordering::Relaxed) => {
                std::mem::transmute::<usize, WithInfo>(next)(signal, info, context);
            }
            _ => std::mem::transmute::<usize, Plain>(next)(signal),
        }
        let pipe = WATCHER_PIPE.load(Ordering::Relaxed);
        if SIGNALS.fetch_add(1, Ordering::Release) < 2 && pipe >= 0 {
            libc::write(pipe, [0u8].as_ptr().cast(), 1);
        }
    }
}
