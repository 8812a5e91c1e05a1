//! Calling a host function.

use anywarp::{UntypedFunction, ValueType};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::array::Destination;
use crate::call::{Call, Callee};
use crate::device::Device;
use crate::error::OrRaise;
use crate::number;

#[pyclass(frozen, module = "anywarp._native")]
pub struct Function {
    inner: UntypedFunction,
    device: Py<Device>,
}

impl Function {
    pub fn new(inner: UntypedFunction, device: Py<Device>) -> Self {
        Self { inner, device }
    }
}

#[pymethods]
impl Function {
    #[getter]
    fn name(&self) -> &str {
        &self.inner.signature().name
    }

    #[getter]
    fn signature(&self) -> String {
        self.inner.signature().to_string()
    }

    #[getter]
    fn address(&self, py: Python<'_>) -> PyResult<usize> {
        self.inner.address().map(|it| it.expose_provenance()).or_raise(py)
    }

    fn call<'py>(&self, arguments: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let (py, signature) = (arguments.py(), self.inner.signature());
        let Some(parameters) = &signature.parameters else {
            return Err(PyTypeError::new_err(format!(
                "`{}` is `{}`, but a call passes only a fixed list of numbers and pointers; give \
                 its `address` to ctypes",
                signature.name, signature.type_name
            )));
        };
        let callee = Callee { name: &signature.name, parameters, writes: &[] };
        let to = Destination { device: self.device.get(), stream: Some(0) };
        let call = Call::new(&callee, &to, arguments)?;
        // SAFETY: as for a kernel's launch.
        let returned = py.detach(|| unsafe { self.inner.call(&call.arguments()) }).or_raise(py)?;
        match returned.ty() {
            None => Ok(py.None().into_bound(py)),
            Some(ValueType::Scalar(scalar)) => number::to_python(py, scalar, returned.bytes()),
            Some(_) => py.import("ctypes")?.call_method1("c_void_p", (returned.get::<u64>(),)),
        }
    }
}
