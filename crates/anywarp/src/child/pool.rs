//! Compiler processes that take jobs side by side. Each starts when a job finds none idle.

use std::num::NonZeroUsize;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anywarp_cache::{Built, Cache};
use anywarp_core::protocol::{Request, Response};

use super::process::{Outcome, Priority, Process, Stopper};
use super::{Installation, Limits};
use crate::options::or_available;
use crate::{Error, ErrorKind, Result, lock};

/// A job whose process is killed is tried at least this often, and then for as long as [`PATIENCE`]
/// lasts. The killer may be the system, which lacks the memory for it however often it is tried.
const LEAST_TRIES: u32 = 3;
const MOST_TRIES: u32 = 128;
const PATIENCE: Duration = Duration::from_secs(30);

pub(crate) struct Pool {
    most: Option<NonZeroUsize>,
    priority: Priority,
    limits: Limits,
    state: Mutex<State>,
    freed: Condvar,
}

#[derive(Default)]
struct State {
    idle: Vec<Process>,
    started: Vec<Stopper>,
    running: usize,
    waiting: usize,
    is_closed: bool,
}

/// One of the pool's places, with the process that is to go back.
struct Place<'a> {
    pool: &'a Pool,
    process: Option<Process>,
}

impl Pool {
    pub fn new(most: Option<NonZeroUsize>, priority: Priority, limits: Limits) -> Self {
        Self { most, priority, limits, state: Mutex::default(), freed: Condvar::new() }
    }

    /// The time limit starts when the job has a process. If that is killed, another takes over.
    pub fn ask(
        &self,
        installation: &Installation,
        cache: &Cache,
        request: &Request,
    ) -> Result<Built<Response>> {
        let mut place = self.take_place()?;
        let (start, mut tries) = (Instant::now(), 0);
        loop {
            let idle = place.process.take().and_then(Process::if_running);
            let process = idle.map_or_else(|| self.start(installation, cache), Ok);
            tries += 1;
            let may_go_on =
                || tries < LEAST_TRIES || tries < MOST_TRIES && start.elapsed() < PATIENCE;
            match process.and_then(|mut process| Ok((process.ask(request)?, process))) {
                Ok((value, process)) => {
                    let keep = process.matches_identity();
                    // It goes back only after an answer, so the job after a failure gets a new one.
                    place.process = Some(process);
                    return Ok(Built { value, keep });
                }
                Err(failure) if failure.was_killed && may_go_on() => {
                    drop(while_open(lock(&self.state))?);
                    tracing::info!("trying again, because {}", failure.error);
                }
                Err(failure) => return Err(failure.error),
            }
        }
    }

    /// Ends every process, busy or not. Their jobs fail, and so do all later ones.
    pub fn close(&self) {
        let mut state = lock(&self.state);
        state.is_closed = true;
        state.idle.clear();
        state.started.drain(..).for_each(|process| process.stop());
    }

    fn take_place(&self) -> Result<Place<'_>> {
        let most = or_available(self.most).get();
        let mut state = lock(&self.state);
        state.waiting += 1;
        let waited = self.freed.wait_while(state, |state| state.running >= most);
        let mut state = waited.unwrap_or_else(PoisonError::into_inner);
        state.waiting -= 1;
        state.running += 1;
        let place = Place { pool: self, process: state.idle.pop() };
        while_open(state).map(|_| place)
    }

    fn start(&self, installation: &Installation, cache: &Cache) -> Outcome<Process> {
        let process = Process::start(&installation.path, self.priority, self.limits)?;
        let mut state = while_open(lock(&self.state))?;
        state.started.retain(Stopper::has_process);
        state.started.push(process.stopper());
        drop(state);
        process.greet(installation, cache)
    }
}

fn while_open(state: MutexGuard<'_, State>) -> Result<MutexGuard<'_, State>> {
    match state.is_closed {
        true => Err(Error::new(ErrorKind::Closed, "the compiler has been dropped")),
        false => Ok(state),
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        let mut state = lock(&self.pool.state);
        state.running -= 1;
        state.idle.extend(self.process.take());
        // Each holds a copy of LLVM, so only one outlasts a burst of jobs.
        let is_quiet = state.running + state.waiting == 0;
        let kept = if is_quiet { state.idle.len().min(1) } else { state.idle.len() };
        let spare = state.idle.split_off(kept);
        drop(state);
        self.pool.freed.notify_one();
        drop(spare);
    }
}
