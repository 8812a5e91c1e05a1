//! Tells the checker of memory that a kernel may reach by an address that it finds in another array.

use anywarp::UntypedBuffer;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::array::{Array, Keeper};
use crate::device::Device;
use crate::error::OrRaise;

/// The device knows the memory for as long as this lives.
#[pyclass(frozen, module = "anywarp._native")]
pub struct Exposure {
    _buffer: UntypedBuffer,
    _keeper: Keeper,
}

#[pymethods]
impl Exposure {
    #[new]
    fn new(device: &Device, memory: &Bound<'_, PyAny>) -> PyResult<Self> {
        let found = Array::on_host(memory).ok().flatten().filter(|_| device.is_checked);
        let (array, _keeper) =
            found.ok_or_else(|| PyTypeError::new_err("only the checker takes host memory"))?;
        // SAFETY: only the CPU checks, and the keeper outlives the buffer.
        let buffer = unsafe { device.inner.adopt_untyped_buffer(None, array.address, array.bytes) };
        Ok(Self { _buffer: buffer.or_raise(memory.py())?, _keeper })
    }
}
