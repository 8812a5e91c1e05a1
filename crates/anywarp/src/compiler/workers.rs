//! Threads that take work from a queue, and exist only while there is some.

use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Mutex};

use crate::options::or_available;
use crate::{Error, ErrorKind, Result, lock};

type Work = Box<dyn FnOnce() + Send>;

/// Nothing ever waits for the threads, so they do not delay the application's exit.
pub(super) struct Workers {
    name: &'static str,
    most: Option<NonZeroUsize>,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    queue: VecDeque<Work>,
    threads: usize,
}

impl Workers {
    pub fn new(name: &'static str, most: Option<NonZeroUsize>) -> Self {
        Self { name, most, state: Arc::default() }
    }

    /// After an error the work has been dropped.
    pub fn add(&self, work: impl FnOnce() + Send + 'static) -> Result<()> {
        let mut state = lock(&self.state);
        if state.threads < or_available(self.most).get() {
            let theirs = Arc::clone(&self.state);
            match std::thread::Builder::new().name(self.name.into()).spawn(move || serve(&theirs)) {
                Ok(_) => state.threads += 1,
                Err(_) if state.threads > 0 => {}
                Err(error) => {
                    let message = format!("cannot start a thread to compile on: {error}");
                    return Err(Error::new(ErrorKind::Compiler, message));
                }
            }
        }
        state.queue.push_back(Box::new(work));
        Ok(())
    }

    /// Drops the work that has not started.
    pub fn cancel(&self) {
        let queue = std::mem::take(&mut lock(&self.state).queue);
        drop(queue);
    }
}

fn serve(state: &Mutex<State>) {
    let next = || {
        let mut state = lock(state);
        let work = state.queue.pop_front();
        state.threads -= usize::from(work.is_none());
        work
    };
    while let Some(work) = next() {
        // Whoever waits for the work learns from its being dropped.
        _ = panic::catch_unwind(AssertUnwindSafe(work));
    }
}
