//! Points in a GPU's streams.

use std::any::Any;
use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use super::binding::{Handle, NOT_READY, code_of, output};
use super::context::Context;
use super::driver::EVENT_DISABLE_TIMING;
use super::queue::Queue;
use crate::stream::Failure;
use crate::{Error, Event};

pub(super) struct DriverEvent {
    context: Arc<Context>,
    pub handle: Handle,
}

impl DriverEvent {
    pub fn new(context: &Arc<Context>, is_timed: bool) -> Result<Self, Error> {
        let (gpu, flags) = (context.enter()?, if is_timed { 0 } else { EVENT_DISABLE_TIMING });
        // SAFETY: the context is current.
        let handle = output(|it| unsafe { gpu.create_event(it, flags) })?;
        Ok(Self { context: Arc::clone(context), handle })
    }

    /// # Safety
    ///
    /// The stream is the context's.
    pub unsafe fn record(&self, stream: Handle) -> Result<(), Error> {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.context.enter()?.record_event(self.handle, stream) }
    }

    /// Both have happened, and are timed. `None` if `start` happened later.
    pub fn time_since(&self, start: &Self) -> Result<Option<Duration>, Error> {
        let gpu = self.context.enter()?;
        // SAFETY: both events are live.
        let milliseconds = output(|it| unsafe { gpu.elapsed_time(it, start.handle, self.handle) })?;
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).ok())
    }
}

impl Drop for DriverEvent {
    fn drop(&mut self) {
        // SAFETY: the event is ours. The driver keeps one that has yet to happen until it has.
        self.context.dispose(|gpu| unsafe { gpu.destroy_event(self.handle) });
    }
}

/// An event, which gets its place in the driver's stream when the work before it has.
pub(super) struct Point {
    context: Arc<Context>,
    queue: Weak<Queue>,
    place: OnceLock<Place>,
}

pub(super) struct Place {
    /// With none, the work before the point is over.
    pub event: Option<DriverEvent>,
    pub failure: Option<Arc<Failure>>,
}

impl Point {
    pub fn new(queue: &Arc<Queue>) -> Arc<Self> {
        let context = Arc::clone(&queue.context);
        Arc::new(Self { context, queue: Arc::downgrade(queue), place: OnceLock::new() })
    }

    pub fn of(event: &dyn Event) -> Result<&Self, Error> {
        let point = (event as &dyn Any).downcast_ref();
        point.ok_or(Error::Internal("an event belongs to another kind of device"))
    }

    pub fn is_placed(&self) -> bool {
        self.place.get().is_some()
    }

    pub fn set(&self, place: Place) {
        _ = self.place.set(place);
    }

    /// Waits until the point has its place, which does not mean that it has happened.
    pub fn place(&self) -> Result<&Place, Error> {
        if !self.is_placed() {
            self.context.driver.check()?;
            self.queue.upgrade().iter().for_each(|queue| queue.close_mark(self));
        }
        Ok(self.place.wait())
    }

    fn finished(&self) -> Result<&Place, Error> {
        let place = self.place()?;
        if let Some(event) = &place.event {
            // SAFETY: the event is live, and has been recorded.
            unsafe { self.context.enter()?.synchronize_event(event.handle) }?;
        }
        place.failure.as_ref().map_or(Ok(place), |failure| Err(failure.error.clone()))
    }
}

impl Event for Point {
    fn has_happened(&self) -> Result<bool, Error> {
        let Some(place) = self.place.get() else {
            return self.context.driver.check().map(|()| false);
        };
        let Some(event) = &place.event else { return Ok(true) };
        // SAFETY: the event is live, and has been recorded.
        match unsafe { self.context.enter()?.query_event(event.handle) } {
            Err(error) if code_of(&error) == Some(NOT_READY) => Ok(false),
            result => result.map(|()| true),
        }
    }

    fn wait(&self) -> Result<(), Error> {
        self.finished().map(drop)
    }

    fn failure_was_reported(&self) -> bool {
        let failure = self.place.get().and_then(|place| place.failure.as_ref());
        failure.is_some_and(|failure| failure.reported.load(Ordering::Relaxed))
    }

    fn time_since(&self, start: &dyn Event) -> Result<Option<Duration>, Error> {
        match (&Self::of(start)?.finished()?.event, &self.finished()?.event) {
            (Some(start), Some(end)) => end.time_since(start),
            _ => Err(Error::Internal("an event has no time")),
        }
    }
}
