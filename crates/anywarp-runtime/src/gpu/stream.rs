//! A GPU's streams, our own or another library's.

use std::sync::{Arc, OnceLock};

use super::binding::{Handle, output};
use super::context::Context;
use super::driver::{DEFAULT_STREAM, LEGACY_STREAM, PER_THREAD_STREAM, STREAM_NON_BLOCKING};
use super::event::{Place, Point};
use super::queue::{Queue, Step, function_of};
use crate::stream::Failure;
use crate::{Call, Error, Event, Function, QueuedCall, Stream, Work};

pub(super) struct GpuStream(Arc<Queue>);

impl GpuStream {
    pub fn new(context: &Arc<Context>) -> Result<Self, Error> {
        let gpu = context.enter()?;
        // SAFETY: the context is current.
        let handle = output(|it| unsafe { gpu.create_stream(it, STREAM_NON_BLOCKING) })?;
        Ok(Self(Queue::new(Arc::clone(context), handle, false)))
    }

    /// # Safety
    ///
    /// As for [`crate::Device::adopt_stream`].
    pub unsafe fn adopt(context: &Arc<Context>, handle: Handle) -> Result<Self, Error> {
        if handle == PER_THREAD_STREAM {
            let problem = "the per-thread default stream cannot be adopted: it differs by thread";
            return Err(Error::InvalidArgument(problem.into()));
        }
        let handle = if handle == LEGACY_STREAM { DEFAULT_STREAM } else { handle };
        // SAFETY: the caller's promise is passed on.
        let owner = || unsafe { context.enter()?.vendor().context_of(handle) };
        if handle != DEFAULT_STREAM && owner()? != context.handle {
            let problem = format!("the stream is not one of {}'s primary context", context.name);
            return Err(Error::InvalidArgument(problem));
        }
        Ok(Self(Queue::new(Arc::clone(context), handle, true)))
    }
}

impl Stream for GpuStream {
    unsafe fn submit(&self, work: Work) -> Result<(), Error> {
        if let Work::Launch(queued) = &work {
            queued.function.check(&queued.shape, queued.dynamic_shared_bytes)?;
        }
        // SAFETY: the caller's promise is passed on.
        unsafe { self.0.submit(&mut *self.0.order()?, work) }
    }

    unsafe fn launch(
        &self,
        function: &dyn Function,
        call: &Call<'_>,
        own: &dyn Fn() -> QueuedCall,
    ) -> Result<(), Error> {
        let function = function_of(function)?;
        function.check(&call.shape, call.dynamic_shared_bytes)?;
        let mut order = self.0.order()?;
        // SAFETY: the stream is live, and the caller's promise is passed on.
        unsafe {
            if order.is_behind || order.failure.is_some() || function.reports(call) {
                return self.0.submit(&mut order, Work::Launch(own()));
            }
            function.start(call, self.0.handle)
        }
    }

    fn mark(&self) -> Result<Arc<dyn Event>, Error> {
        Ok(self.0.order()?.mark.get_or_insert_with(|| Point::new(&self.0)).clone())
    }

    fn record(&self) -> Result<Arc<dyn Event>, Error> {
        let mut order = self.0.order()?;
        let point = order.mark.take().unwrap_or_else(|| Point::new(&self.0));
        self.0.push(&mut order, Step::Record { point: Arc::clone(&point), is_timed: true });
        Ok(point)
    }

    fn synchronize(&self) -> Result<(), Error> {
        let mut order = self.0.order()?;
        let mark = order.mark.take();
        let earlier = if order.is_behind {
            let answer = Arc::new(OnceLock::new());
            self.0.push(&mut order, Step::Resume(Arc::clone(&answer)));
            drop(order);
            answer.wait().clone()
        } else {
            let failure = Failure::report(&mut order.failure);
            drop(order);
            failure
        };
        let waited = self.0.wait_for_driver();
        let failure = earlier.or_else(|| Failure::report(&mut waited.err().map(Failure::new)));
        mark.iter().for_each(|mark| mark.set(Place { event: None, failure: failure.clone() }));
        failure.map_or(Ok(()), |failure| Err(failure.error.clone()))
    }
}

impl Drop for GpuStream {
    fn drop(&mut self) {
        if self.0.context.driver.check().is_err() {
            // Its thread stayed behind in the parent process, or is about to be ended.
            return std::mem::forget(Arc::clone(&self.0));
        }
        self.0.finish();
        if !self.0.is_adopted {
            // SAFETY: the stream is ours, and nothing uses it after `finish`.
            self.0.context.dispose(|gpu| unsafe { gpu.destroy_stream(self.0.handle) });
        }
    }
}
