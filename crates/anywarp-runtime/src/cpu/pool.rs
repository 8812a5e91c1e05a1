//! Persistent threads that help the launching thread.
//!
//! Each helper has a seat, a small state machine on cache lines of its own. The caller invites it,
//! works, and then either withdraws an invitation that was not taken up or waits for the helper to
//! finish. So a short launch never waits for a thread to wake.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU32};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crate::Origin;

/// How long a thread polls before it sleeps: a few times the cost of being woken.
const SPIN: Duration = Duration::from_micros(200);
/// After this long it offers its core between polls, in case the awaited thread needs it.
const SPIN_WITHOUT_YIELDING: Duration = Duration::from_micros(20);
const POLLS_PER_CLOCK_READING: u32 = 16;

const IDLE: u32 = 0;
const INVITED: u32 = 1;
const WORKING: u32 = 2;
const DISMISSED: u32 = 3;
/// Added to `IDLE` by the helper, or to `WORKING` by the caller, before it sleeps.
const SLEEPER: u32 = 4;

/// Takes the worker's number, which is 0 for the caller.
type Task<'a> = &'a (dyn Fn(usize) + Sync);

#[derive(Default)]
#[repr(align(128))]
struct Seat {
    state: AtomicU32,
    /// Points at a [`Task`] while the state is `INVITED` or `WORKING`.
    task: AtomicPtr<()>,
    sleep: Mutex<()>,
    changed: Condvar,
}

impl Seat {
    fn set(&self, state: u32) {
        if self.state.swap(state, AcqRel) & SLEEPER != 0 {
            // The sleeper holds the lock from its last look at the state until it waits.
            drop(self.sleep.lock());
            self.changed.notify_all();
        }
    }

    fn change(&self, from: u32, to: u32) -> Result<u32, u32> {
        self.state.compare_exchange(from, to, AcqRel, Acquire)
    }

    fn wait_while(&self, state: u32) {
        if self.spin_while(state) {
            return;
        }
        let sleep = self.sleep.lock().unwrap_or_else(PoisonError::into_inner);
        if self.change(state, state | SLEEPER).is_ok() {
            drop(self.changed.wait_while(sleep, |()| self.state.load(Acquire) == state | SLEEPER));
        }
    }

    /// Returns whether the state changed in time.
    fn spin_while(&self, state: u32) -> bool {
        let mut start = None;
        loop {
            for _ in 0..POLLS_PER_CLOCK_READING {
                if self.state.load(Acquire) != state {
                    return true;
                }
                std::hint::spin_loop();
            }
            let spent = start.get_or_insert_with(Instant::now).elapsed();
            if spent > SPIN {
                return false;
            }
            if spent > SPIN_WITHOUT_YIELDING {
                std::thread::yield_now();
            }
        }
    }

    /// The life of a helper.
    fn serve(&self, worker: usize) {
        loop {
            self.wait_while(IDLE);
            match self.change(INVITED, WORKING) {
                Ok(_) => {
                    // SAFETY: the task was stored before the invitation, and `Pool::run` keeps it
                    // alive until this seat stops working.
                    let task = unsafe { *self.task.load(Relaxed).cast::<Task>() };
                    task(worker);
                    self.set(IDLE);
                }
                Err(DISMISSED) => return,
                Err(_) => {}
            }
        }
    }
}

struct Helper {
    seat: Arc<Seat>,
    thread: JoinHandle<()>,
}

pub(super) struct Pool {
    origin: Origin,
    helpers: Vec<Helper>,
    /// The system has refused a thread, so no more are asked for.
    exhausted: bool,
}

impl Pool {
    pub fn new() -> Self {
        Self { origin: Origin::here(), helpers: Vec::new(), exhausted: false }
    }

    /// Starts threads until there are `workers` with the caller. Returns how many of those exist.
    pub fn grow(&mut self, workers: usize) -> usize {
        while self.helpers.len() + 1 < workers && !self.exhausted {
            let (seat, worker) = (Arc::<Seat>::default(), self.helpers.len() + 1);
            let theirs = Arc::clone(&seat);
            let builder = std::thread::Builder::new().name(format!("anywarp-{worker}"));
            match builder.spawn(move || theirs.serve(worker)) {
                Ok(thread) => self.helpers.push(Helper { seat, thread }),
                Err(error) => {
                    tracing::warn!(%error, threads = worker, "cannot start more threads");
                    self.exhausted = true;
                }
            }
        }
        workers.min(self.helpers.len() + 1)
    }

    /// Calls `task(0)` on this thread. Each other worker below `workers` makes its call too, unless
    /// that one has returned first. Returns when every call that began has ended.
    ///
    /// # Safety
    ///
    /// `task` does not unwind.
    pub unsafe fn run(&mut self, workers: usize, task: Task<'_>) {
        let seats = || self.helpers.iter().take(workers.saturating_sub(1)).map(|it| &it.seat);
        for seat in seats() {
            seat.task.store((&raw const task).cast_mut().cast(), Release);
            seat.set(INVITED);
        }
        task(0);
        for seat in seats() {
            if seat.change(INVITED, IDLE) == Err(WORKING) {
                seat.wait_while(WORKING);
            }
        }
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        let helpers = std::mem::take(&mut self.helpers);
        if self.origin.check().is_err() {
            // The threads stayed behind in the parent process.
            return std::mem::forget(helpers);
        }
        helpers.iter().for_each(|helper| helper.seat.set(DISMISSED));
        helpers.into_iter().for_each(|helper| _ = helper.thread.join());
    }
}
