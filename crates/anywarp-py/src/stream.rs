//! Streams and events. A stream keeps the arrays of its launches until those are done.

use std::collections::VecDeque;
use std::sync::Mutex;

use anywarp::Launch;
use pyo3::prelude::*;

use crate::call::Call;
use crate::device::Device;
use crate::error::OrRaise;
use crate::lock;

#[pyclass(frozen, module = "anywarp._native")]
pub struct Stream {
    /// Dropping it waits for its work, so it comes before `queued`.
    inner: anywarp::Stream,
    queued: Mutex<VecDeque<(anywarp::Event, Call)>>,
    device: Py<Device>,
    /// The driver's, if the stream is another library's.
    pub handle: Option<usize>,
}

#[pyclass(frozen, module = "anywarp._native")]
pub struct Event {
    inner: anywarp::Event,
    device: Py<Device>,
}

impl Stream {
    pub fn launch(
        &self,
        py: Python<'_>,
        kernel: &anywarp::Kernel,
        launch: Launch,
        call: Call,
    ) -> PyResult<()> {
        let queue = || {
            // SAFETY: as for a direct launch. `call` is kept until the event after it has happened.
            unsafe { self.inner.launch(kernel, launch, &call.arguments()) }?;
            // With no event to keep them by, the arrays must outlast a wait.
            self.inner.record().inspect_err(|_| _ = self.inner.synchronize())
        };
        let queued = py.detach(queue).map(|end| lock(&self.queued).push_back((end, call.queued())));
        self.release_finished();
        self.device.get().finish(py, queued)
    }

    fn release_finished(&self) {
        let mut queued = lock(&self.queued);
        let is_done = |(end, _): &&(anywarp::Event, Call)| end.has_happened().unwrap_or(true);
        let count = queued.iter().take_while(is_done).count();
        let finished: Vec<_> = queued.drain(..count).collect();
        // Releasing an array may run Python code.
        drop(queued);
        drop(finished);
    }
}

#[pymethods]
impl Stream {
    #[new]
    fn new(py: Python<'_>, device: Py<Device>, handle: Option<usize>) -> PyResult<Self> {
        let owner = &device.get().inner;
        let inner = match handle.map(std::ptr::with_exposed_provenance_mut) {
            // SAFETY: the Python program vouches for the handle.
            Some(handle) => unsafe { owner.adopt_stream(handle) },
            None => owner.stream(),
        };
        Ok(Self { inner: inner.or_raise(py)?, queued: Mutex::default(), device, handle })
    }

    fn synchronize(&self, py: Python<'_>) -> PyResult<()> {
        let result = self.device.get().wait(py, || self.inner.synchronize());
        self.release_finished();
        result
    }

    fn record(&self, py: Python<'_>) -> PyResult<Event> {
        let inner = py.detach(|| self.inner.record()).or_raise(py)?;
        Ok(Event { inner, device: self.device.clone_ref(py) })
    }

    fn wait_event(&self, py: Python<'_>, event: &Event) -> PyResult<()> {
        py.detach(|| self.inner.wait_for(&event.inner)).or_raise(py)
    }
}

#[pymethods]
impl Event {
    #[getter]
    fn done(&self, py: Python<'_>) -> PyResult<bool> {
        self.device.get().finish(py, self.inner.has_happened())
    }

    fn synchronize(&self, py: Python<'_>) -> PyResult<()> {
        self.device.get().wait(py, || self.inner.synchronize())
    }

    fn time_since(&self, py: Python<'_>, start: &Self) -> PyResult<f64> {
        let time = self.device.get().wait(py, || self.inner.time_since(&start.inner))?;
        Ok(time.as_secs_f64())
    }
}
