//! Compiler processes that take jobs side by side. Each starts when a job finds none idle.

use std::num::NonZeroUsize;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anywarp_cache::{Built, Cache};
use anywarp_core::protocol::{Request, Response};

use super::Installation;
use super::process::{Priority, Process, Stopper};
use crate::options::or_available;
use crate::{Error, ErrorKind, Result, lock};

pub(crate) struct Pool {
    most: Option<NonZeroUsize>,
    priority: Priority,
    time_limit: Duration,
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
    pub fn new(most: Option<NonZeroUsize>, priority: Priority, time_limit: Duration) -> Self {
        Self { most, priority, time_limit, state: Mutex::default(), freed: Condvar::new() }
    }

    /// The time limit starts when the job has a process.
    pub fn ask(
        &self,
        installation: &Installation,
        cache: &Cache,
        request: &Request,
    ) -> Result<Built<Response>> {
        let mut place = self.take_place()?;
        let mut process = match place.process.take().and_then(Process::if_running) {
            Some(process) => process,
            None => self.start(installation, cache)?,
        };
        let value = process.ask(request)?;
        let keep = process.matches_identity();
        // It goes back only after an answer, so the job after a failure gets a new one.
        place.process = Some(process);
        Ok(Built { value, keep })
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

    fn start(&self, installation: &Installation, cache: &Cache) -> Result<Process> {
        let process = Process::start(&installation.path, self.priority, self.time_limit)?;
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
