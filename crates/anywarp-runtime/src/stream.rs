//! Work that a device does in order, while the host goes on.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::{Call, Error, Function, Memory, Shape, State};

/// A queue of work. Each piece owns what it uses, so nothing is freed before it is done.
///
/// After a piece fails, the stream skips launches and copies until the next
/// [`synchronize`](Self::synchronize). Dropping a stream waits for its work.
pub trait Stream: Send + Sync {
    /// # Safety
    ///
    /// A launch is as [`Function::launch`] demands when its turn comes.
    unsafe fn submit(&self, work: Work) -> Result<(), Error>;

    /// Submits a launch. `own` gives the same call with all that it uses, for a stream that cannot
    /// hand it to its device at once.
    ///
    /// # Safety
    ///
    /// As for [`submit`](Self::submit).
    unsafe fn launch(
        &self,
        _function: &dyn Function,
        _call: &Call<'_>,
        own: &dyn Fn() -> QueuedCall,
    ) -> Result<(), Error> {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.submit(Work::Launch(own())) }
    }

    /// Like [`record`](Self::record), and cheaper: the event has no time, and may also stand for
    /// later work, up to the first wait for it.
    fn mark(&self) -> Result<Arc<dyn Event>, Error> {
        self.record()
    }

    /// An event that happens when all the work submitted so far is done or skipped.
    fn record(&self) -> Result<Arc<dyn Event>, Error>;

    /// Waits for the work submitted so far. Returns its failure, and lets later work run again.
    fn synchronize(&self) -> Result<(), Error>;
}

pub type HostBytes = Box<dyn AsRef<[u8]> + Send>;
pub type Delivery = Box<dyn FnOnce(&[u8]) + Send>;

/// Memories and events are the stream's device's, and the two sides of a copy have one size.
pub enum Work {
    Launch(QueuedCall),
    Upload {
        from: HostBytes,
        to: Arc<dyn Memory>,
    },
    /// `to` is called on any thread, before a later event happens, and not after a failure.
    Download {
        from: Arc<dyn Memory>,
        to: Delivery,
    },
    /// Between two different memories.
    Copy {
        from: Arc<dyn Memory>,
        to: Arc<dyn Memory>,
    },
    /// Holds back later work, and fails if the work before the event did.
    Wait(Arc<dyn Event>),
}

/// A [`crate::Call`] that owns its parts.
pub struct QueuedCall {
    pub function: Arc<dyn Function>,
    pub shape: Shape,
    pub dynamic_shared_bytes: u32,
    pub arguments: Vec<u8>,
    pub state: Option<Arc<State>>,
    pub uses_runtime: bool,
    /// What the arguments point into.
    pub buffers: Vec<Arc<dyn Memory>>,
}

impl QueuedCall {
    pub(crate) fn call(&self) -> Call<'_> {
        Call {
            shape: self.shape,
            dynamic_shared_bytes: self.dynamic_shared_bytes,
            arguments: &self.arguments,
            state: self.state.as_deref(),
            uses_runtime: self.uses_runtime,
        }
    }
}

/// What has stopped a stream.
pub(crate) struct Failure {
    pub error: Error,
    /// Whether the stream's `synchronize` has returned it.
    pub reported: AtomicBool,
}

impl Failure {
    pub fn new(error: Error) -> Arc<Self> {
        Arc::new(Self { error, reported: false.into() })
    }

    /// Does a piece of work. The application's sink for `printf` runs in it, and if its panic ended
    /// a stream's thread, whoever waits for an event would wait for ever.
    pub fn of(work: impl FnOnce() -> Result<(), Error>) -> Option<Arc<Self>> {
        let result = panic::catch_unwind(AssertUnwindSafe(work));
        result.unwrap_or(Err(Error::Internal("a stream's work panicked"))).err().map(Self::new)
    }

    /// Takes a stream's failure, for its `synchronize` to return.
    pub fn report(stopped: &mut Option<Arc<Self>>) -> Option<Arc<Self>> {
        stopped.take().inspect(|failure| failure.reported.store(true, Ordering::Relaxed))
    }
}

/// A point in a stream.
pub trait Event: Any + Send + Sync {
    fn has_happened(&self) -> Result<bool, Error>;

    /// Waits for the event, and returns the failure that had stopped its stream by then.
    fn wait(&self) -> Result<(), Error>;

    /// Whether the stream's `synchronize` has returned the failure that `wait` returns.
    fn failure_was_reported(&self) -> bool;

    /// Waits for both events, which are one device's. `None` if `start` happened later.
    fn time_since(&self, start: &dyn Event) -> Result<Option<Duration>, Error>;
}
