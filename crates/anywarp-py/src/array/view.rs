//! Python's buffer protocol.

use std::ffi::CStr;

use anywarp::Scalar;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use pyo3::{ffi, intern};
use smallvec::SmallVec;

use super::{Array, contiguous_bytes, format};
use crate::error::Fit;

/// An exported buffer. It is boxed because its shape may point into it.
pub struct View(Box<ffi::Py_buffer>);

// SAFETY: the description never changes, and it is released with the GIL.
unsafe impl Send for View {}
// SAFETY: as for `Send`.
unsafe impl Sync for View {}

impl View {
    pub fn of(value: &Bound<'_, PyAny>) -> PyResult<Self> {
        let mut view = Box::new(ffi::Py_buffer::new());
        // SAFETY: the GIL is held, and both pointers are valid.
        match unsafe { ffi::PyObject_GetBuffer(value.as_ptr(), &mut *view, ffi::PyBUF_RECORDS_RO) }
        {
            0 => Ok(Self(view)),
            _ => Err(PyErr::fetch(value.py())),
        }
    }

    /// `None` also if the value has the protocol, but refuses, as an array on a GPU does.
    pub fn try_of(value: &Bound<'_, PyAny>) -> Option<Self> {
        // SAFETY: the GIL is held, and the object is alive.
        let has_protocol = unsafe { ffi::PyObject_CheckBuffer(value.as_ptr()) } != 0;
        has_protocol.then(|| Self::of(value).ok())?
    }

    pub fn array(&self) -> Fit<Array> {
        let view = &*self.0;
        let axes = |numbers: *mut isize| {
            // SAFETY: the shape and the strides are null, or have a number for each dimension.
            let number = |axis| unsafe { *numbers.add(axis) } as i64;
            let all = || SmallVec::<[i64; 8]>::from_iter((0..view.ndim as usize).map(number));
            (!numbers.is_null()).then(all)
        };
        let element = format::element(self.format())?;
        if let Some(shape) = axes(view.shape) {
            contiguous_bytes(view.itemsize as i64, &shape, axes(view.strides).as_deref())?;
        }
        let address = view.buf.expose_provenance() as u64;
        let is_record = element.is_none() && self.format().starts_with(b"T{");
        let record_bytes = is_record.then_some(view.itemsize as u64);
        let (bytes, is_read_only) = (view.len as usize, view.readonly != 0);
        Ok(Array { address, bytes, element, is_read_only, record_bytes })
    }

    /// The scalar types of an item's fields, in order, if all are known.
    pub fn scalars(&self) -> Option<Vec<Scalar>> {
        let mut all = Vec::new();
        format::visit(self.format(), |it| all.push(it)).ok()?;
        all.into_iter().collect()
    }

    /// Whether this is a number, such as a NumPy scalar, and not an array with no dimensions.
    pub fn is_number(&self, value: &Bound<'_, PyAny>) -> PyResult<bool> {
        let is_fixed = self.0.ndim == 0 && self.0.readonly != 0;
        Ok(is_fixed && !value.hasattr(intern!(value.py(), "__len__"))?)
    }

    /// Whether a parameter of unknown type would take this by value.
    pub fn is_value(value: &Bound<'_, PyAny>) -> bool {
        let is_number = |view: Self| view.is_number(value).unwrap_or(false);
        value.is_instance_of::<PyBytes>() || Self::try_of(value).is_some_and(is_number)
    }

    /// The address that a pointer of `ctypes` holds.
    pub fn pointer(&self) -> Option<u64> {
        let is_pointer = || matches!(self.format(), [b'&', ..] | [b'<', b'P' | b'z' | b'Z']);
        (self.0.ndim == 0 && is_pointer()).then(|| self.bytes().map(u64::from_ne_bytes))?
    }

    pub fn pointer_in(value: &Bound<'_, PyAny>) -> Option<u64> {
        Self::try_of(value)?.pointer()
    }

    /// The quick way to the value of a `numpy.float32`.
    pub fn float32(value: &Bound<'_, PyAny>) -> Option<f32> {
        Self::try_of(value).filter(|it| it.format() == b"f")?.bytes().map(f32::from_ne_bytes)
    }

    /// The contents, if they are one item of this size.
    fn bytes<const N: usize>(&self) -> Option<[u8; N]> {
        let fits = self.0.len as usize == N && self.0.itemsize as usize == N;
        // SAFETY: the view keeps these bytes.
        fits.then(|| unsafe { self.0.buf.cast::<[u8; N]>().read() })
    }

    fn format(&self) -> &[u8] {
        if self.0.format.is_null() {
            return b"B";
        }
        // SAFETY: a format is a C string that lives as long as its view.
        unsafe { CStr::from_ptr(self.0.format) }.to_bytes()
    }
}

impl Drop for View {
    fn drop(&mut self) {
        // SAFETY: the GIL is held, and the view was filled and has not been released.
        Python::try_attach(|_| unsafe { ffi::PyBuffer_Release(&mut *self.0) });
    }
}
