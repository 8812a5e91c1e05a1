//! The queued work that uses a buffer or a module, for which direct uses of it must wait.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use anywarp_runtime::{Event, Origin};

use crate::{Error, Result, lock};

pub(crate) struct Pending {
    origin: Origin,
    /// Whether `uses` has anything, so that a program with no streams takes no lock.
    any: AtomicBool,
    uses: Mutex<Vec<Use>>,
}

/// The end of one stream's latest use.
#[derive(Clone)]
pub(crate) struct Use {
    pub stream: u64,
    pub end: Arc<dyn Event>,
}

impl Use {
    /// A failure is given only if the application has not heard of it from the stream.
    fn wait(&self) -> Result<()> {
        match self.end.wait() {
            Err(error) if !self.end.failure_was_reported() => Err(Error::from_runtime(error)),
            _ => Ok(()),
        }
    }

    fn is_settled(&self) -> bool {
        matches!(self.end.has_happened(), Ok(true)) && self.wait().is_ok()
    }
}

impl Pending {
    pub fn new() -> Self {
        Self { origin: Origin::here(), any: false.into(), uses: Mutex::default() }
    }

    pub fn add(&self, latest: &Use) {
        let mut uses = lock(&self.uses);
        // A GPU's stream gives one event for a whole run of launches.
        if uses.iter().any(|listed| Arc::ptr_eq(&listed.end, &latest.end)) {
            return;
        }
        uses.retain(|earlier| earlier.stream != latest.stream && !earlier.is_settled());
        uses.push(latest.clone());
        self.any.store(true, Ordering::Release);
    }

    /// Drops the use of a stream whose work is done.
    pub fn forget(&self, stream: u64) {
        if self.origin.check().is_ok() {
            lock(&self.uses).retain(|listed| listed.stream != stream);
        }
    }

    /// Waits for every use so far, and returns the first failure among them, once.
    #[inline]
    pub fn wait(&self) -> Result<()> {
        if !self.any.load(Ordering::Acquire) {
            return Ok(());
        }
        self.wait_for_all().into_iter().next().map_or(Ok(()), Err)
    }

    /// Like [`wait`](Self::wait), with every failure.
    #[cold]
    pub fn wait_for_all(&self) -> Vec<Error> {
        if let Err(error) = self.origin.check() {
            return vec![Error::from_runtime(error)];
        }
        // They stay listed meanwhile, so that another thread waits for them too.
        let awaited = lock(&self.uses).clone();
        let failures = awaited.iter().filter_map(|it| it.wait().err()).collect();
        let mut uses = lock(&self.uses);
        uses.retain(|listed| !awaited.iter().any(|done| Arc::ptr_eq(&done.end, &listed.end)));
        self.any.store(!uses.is_empty(), Ordering::Release);
        failures
    }
}
