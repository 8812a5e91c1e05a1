//! Memory that a device of ours allocated.

use std::sync::{Arc, Mutex};

use anywarp::UntypedBuffer;
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;

use crate::array::{Array, View};
use crate::device::Device;
use crate::error::{Misfit, OrRaise};
use crate::lock;

/// `anywarp.Buffer` derives from it. The arrays that it takes are that class's own.
#[pyclass(frozen, subclass, module = "anywarp._native")]
pub struct Buffer {
    /// A launch shares it for as long as its call lasts.
    inner: Mutex<Arc<UntypedBuffer>>,
    #[pyo3(get, name = "_device")]
    pub device: Py<Device>,
}

impl Buffer {
    pub fn share(&self) -> Arc<UntypedBuffer> {
        Arc::clone(&lock(&self.inner))
    }

    /// Gives the address of host memory with this buffer's size.
    fn counterpart(&self, bytes: &Bound<'_, PyAny>) -> PyResult<(View, Array)> {
        let view = View::of(bytes)?;
        let array = view.array().ok().filter(|it| it.bytes == self.share().size());
        Ok((view, array.ok_or_else(|| PyValueError::new_err("the sizes differ"))?))
    }
}

#[pymethods]
impl Buffer {
    /// Zeros, of the same scalars as `sample`.
    #[new]
    fn new(device: Py<Device>, sample: &Bound<'_, PyAny>, bytes: usize) -> PyResult<Self> {
        let py = sample.py();
        let dtype = sample.getattr("dtype")?.to_string();
        let refuse = |it: Misfit| it.into_exception(py, "the buffer's dtype", &dtype);
        let element = Array::on_host(sample).map_err(refuse)?.and_then(|it| it.0.element);
        let owner = &device.get().inner;
        let inner = py.detach(|| owner.zeros_untyped(element, bytes)).or_raise(py)?;
        Ok(Self { inner: Arc::new(inner).into(), device })
    }

    #[getter(_address)]
    fn address(&self) -> u64 {
        self.share().address()
    }

    #[pyo3(name = "_read_into")]
    fn read_into(&self, py: Python<'_>, bytes: &Bound<'_, PyAny>) -> PyResult<()> {
        let ((_view, to), buffer) = (self.counterpart(bytes)?, self.share());
        if to.is_read_only {
            return Err(PyValueError::new_err("the array is read-only"));
        }
        // SAFETY: the view keeps writable memory of the buffer's size.
        let copy = |from: &[u8]| unsafe { to.start().copy_from(from.as_ptr(), from.len()) };
        self.device.get().wait(py, || buffer.read(copy))
    }

    #[pyo3(name = "_write")]
    fn write(&self, py: Python<'_>, bytes: &Bound<'_, PyAny>) -> PyResult<()> {
        let (_view, from) = self.counterpart(bytes)?;
        let written = self.device.get().wait(py, || {
            let mut buffer = lock(&self.inner);
            // SAFETY: the view keeps the memory.
            let write = |it: &mut UntypedBuffer| it.write_bytes(unsafe { from.contents() });
            Arc::get_mut(&mut buffer).map(write).transpose()
        })?;
        written.ok_or_else(|| PyRuntimeError::new_err("another thread is using the buffer"))
    }
}
