//! Asynchronous launches and copies.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anywarp_runtime::{Call, QueuedCall, Work};

use crate::buffer::check_lengths;
use crate::pending::{Pending, Use};
use crate::{
    Argument, Arguments, Buffer, Device, Element, Error, ErrorKind, Kernel, Launch, Result,
    UntypedBuffer, lock,
};

/// A queue of launches and copies, which the device does in order while the caller goes on.
///
/// A call checks its work and returns. The work keeps its buffers alive, and reading, changing or
/// directly launching with one of them waits for it. After a launch fails, the stream skips its
/// work until [`synchronize`](Self::synchronize) has returned the error.
///
/// Dropping a stream waits for its work, and leaves a failure for [`Device::close`] to report.
pub struct Stream {
    id: u64,
    queue: Box<dyn anywarp_runtime::Stream>,
    /// Held from submitting work until it is listed, so that the last use listed is the latest.
    submitting: Mutex<()>,
    device: Device,
}

/// A point in a [`Stream`], from [`Stream::record`]. Clones are the same event.
#[derive(Clone)]
pub struct Event {
    point: Arc<dyn anywarp_runtime::Event>,
    device: Device,
}

/// A copy that is on its way to the host, from [`Stream::download`].
#[must_use]
pub struct Download<T> {
    end: Event,
    elements: Arc<Mutex<Vec<T>>>,
}

impl Stream {
    pub(crate) fn new(device: Device, queue: Box<dyn anywarp_runtime::Stream>) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        Self { id, queue, submitting: Mutex::default(), device }
    }

    /// Queues a launch. It is checked as [`Kernel::launch`] checks it, and compiled if it must be,
    /// before this returns.
    ///
    /// # Safety
    ///
    /// As for [`Kernel::launch`], until the launch is done. Work on another stream that uses the
    /// same memory, where one of the two writes it, must be ordered with an [`Event`]. A buffer
    /// that the kernel reaches by its address, and not as an argument, must be kept and left alone.
    pub unsafe fn launch<'a>(
        &self,
        kernel: &Kernel,
        launch: Launch,
        arguments: impl Arguments<'a>,
    ) -> Result<()> {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.launch_list(kernel, launch, arguments.into_list().as_ref()) }
    }

    /// # Safety
    ///
    /// As for [`launch`](Self::launch).
    unsafe fn launch_list(&self, kernel: &Kernel, launch: Launch, list: &[Argument]) -> Result<()> {
        let module = kernel.module();
        self.check_owner(&module.device, "kernel")?;
        kernel.with_call(launch, list, |function, call, probe| {
            // This keeps the module loaded until it knows of the launch.
            let state = module.state()?;
            let buffers = || list.iter().filter_map(Argument::buffer);
            let call = Call { state: state.get().map(|state| &**state), ..call };
            let own = || QueuedCall {
                function: Arc::clone(function),
                shape: call.shape,
                dynamic_shared_bytes: call.dynamic_shared_bytes,
                arguments: call.arguments.into(),
                state: state.get().cloned(),
                uses_runtime: call.uses_runtime,
                buffers: buffers().map(UntypedBuffer::memory).collect(),
            };
            let used = buffers().map(UntypedBuffer::pending).chain(module.pending_on_state());
            let probe = probe.and_then(|probe| Some((probe, self.queue.record().ok()?)));
            // SAFETY: `with_call` checked the call, the state is the kernel's module's, and the
            // caller vouches for the kernel itself.
            let launch = || unsafe { self.queue.launch(&**function, &call, &own) };
            let end = self.submit(launch, probe.is_some(), used)?;
            if let Some((probe, start)) = probe {
                probe.queued(start, end);
            }
            Ok(())
        })
    }

    /// Queues a copy of `elements` into a buffer of the same length.
    pub fn upload<T: Element + Send>(&self, elements: Vec<T>, to: &mut Buffer<T>) -> Result<()> {
        check_lengths(elements.len(), to.len())?;
        let from = Box::new(Bytes(elements));
        self.submit_copy(Work::Upload { from, to: to.untyped().memory() }, &[to]).map(drop)
    }

    /// Queues a copy of a buffer to the host.
    pub fn download<T: Element + Send>(&self, from: &Buffer<T>) -> Result<Download<T>> {
        let mut room = Vec::new();
        room.try_reserve_exact(from.len()).map_err(|error| {
            let message = format!("cannot download {} elements: {error}", from.len());
            Error::new(ErrorKind::OutOfMemory, message)
        })?;
        let elements = Arc::new(Mutex::new(room));
        let destination = Arc::clone(&elements);
        let to = Box::new(move |bytes: &[u8]| {
            lock(&destination).extend_from_slice(bytemuck::cast_slice(bytes));
        });
        let end =
            self.submit_copy(Work::Download { from: from.untyped().memory(), to }, &[from])?;
        Ok(Download { end, elements })
    }

    /// Queues a copy between two buffers of the same length.
    pub fn copy<T: Element>(&self, from: &Buffer<T>, to: &mut Buffer<T>) -> Result<()> {
        check_lengths(from.len(), to.len())?;
        let work = Work::Copy { from: from.untyped().memory(), to: to.untyped().memory() };
        self.submit_copy(work, &[from, to]).map(drop)
    }

    /// An event that happens when the work queued so far is done.
    pub fn record(&self) -> Result<Event> {
        let point = self.queue.record().map_err(Error::from_runtime)?;
        Ok(Event { point, device: self.device.clone() })
    }

    /// Holds back this stream's later work until an event of another stream has happened. If the
    /// work before that event failed, this stream fails with the same error.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        self.check_owner(&event.device, "event")?;
        let work = Work::Wait(Arc::clone(&event.point));
        // SAFETY: only a launch has conditions.
        self.submit(|| unsafe { self.queue.submit(work) }, false, []).map(drop)
    }

    /// Waits for the work queued so far, and returns its failure. Later work then runs again.
    pub fn synchronize(&self) -> Result<()> {
        self.queue.synchronize().map_err(Error::from_runtime)
    }

    fn submit_copy<T: Element>(&self, work: Work, buffers: &[&Buffer<T>]) -> Result<Event> {
        let buffers = || buffers.iter().map(|buffer| buffer.untyped());
        buffers().try_for_each(|buffer| self.check_owner(buffer.device(), "buffer"))?;
        let is_awaited = matches!(work, Work::Download { .. });
        // SAFETY: only a launch has conditions.
        let queue = || unsafe { self.queue.submit(work) };
        let point = self.submit(queue, is_awaited, buffers().map(UntypedBuffer::pending))?;
        Ok(Event { point, device: self.device.clone() })
    }

    /// Queues work, and lists it with what it uses. Unless the end `is_exact`, it may stand for later
    /// work too, which saves a GPU an event.
    #[inline]
    fn submit<'a>(
        &'a self,
        queue: impl FnOnce() -> Result<(), anywarp_runtime::Error>,
        is_exact: bool,
        used: impl IntoIterator<Item = &'a Pending>,
    ) -> Result<Arc<dyn anywarp_runtime::Event>> {
        self.device.check_open()?;
        let _submitting = lock(&self.submitting);
        let end =
            queue().and_then(|()| if is_exact { self.queue.record() } else { self.queue.mark() });
        let latest = Use { stream: self.id, end: end.map_err(Error::from_runtime)? };
        used.into_iter().chain([self.device.pending()]).for_each(|it| it.add(&latest));
        Ok(latest.end)
    }

    fn check_owner(&self, owner: &Device, what: &str) -> Result<()> {
        if owner.is(&self.device) {
            return Ok(());
        }
        let message = format!("the {what} and the stream belong to different devices");
        Err(Error::new(ErrorKind::InvalidArgument, message))
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // Not `synchronize`, after which the buffers would keep the failure to themselves.
        let result = self.record().and_then(|end| end.synchronize());
        if let Some(error) = result.err().filter(|error| error.kind() != ErrorKind::Forked) {
            self.device.report_later(error);
        }
        self.device.pending().forget(self.id);
    }
}

impl Event {
    /// Whether the work before the event is done, or has failed. This does not wait.
    pub fn has_happened(&self) -> Result<bool> {
        self.point.has_happened().map_err(Error::from_runtime)
    }

    /// Waits for the event. If a failure had stopped its stream by then, that is the error.
    pub fn synchronize(&self) -> Result<()> {
        self.point.wait().map_err(Error::from_runtime)
    }

    /// Waits for both events, and gives the device's time from `start` to this one.
    pub fn time_since(&self, start: &Event) -> Result<Duration> {
        let refuse = |problem| Error::new(ErrorKind::InvalidArgument, problem);
        if !start.device.is(&self.device) {
            return Err(refuse("the two events belong to different devices"));
        }
        let time = self.point.time_since(&*start.point).map_err(Error::from_runtime)?;
        time.ok_or_else(|| refuse("the event given as the start happened later"))
    }
}

impl<T> Download<T> {
    /// Waits for the copy. If a failure had stopped its stream, that is the error.
    pub fn wait(self) -> Result<Vec<T>> {
        self.end.synchronize()?;
        Ok(std::mem::take(&mut lock(&self.elements)))
    }
}

struct Bytes<T>(Vec<T>);

impl<T: Element> AsRef<[u8]> for Bytes<T> {
    fn as_ref(&self) -> &[u8] {
        bytemuck::cast_slice(&self.0)
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stream").field("device", &self.device).finish_non_exhaustive()
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Event").field("device", &self.device).finish_non_exhaustive()
    }
}

impl<T> fmt::Debug for Download<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Download").finish_non_exhaustive()
    }
}
