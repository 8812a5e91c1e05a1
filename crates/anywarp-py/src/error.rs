//! Failures as Python's exceptions.

use anywarp::{Error, ErrorKind};
use pyo3::exceptions::{
    PyException, PyLookupError, PyMemoryError, PyOSError, PyTypeError, PyValueError,
};
use pyo3::prelude::*;

use crate::imports::imports;

pub fn exception(py: Python<'_>, error: &Error) -> PyErr {
    let message = error.to_string();
    let class = match error.kind() {
        ErrorKind::InvalidArgument | ErrorKind::InvalidLaunch | ErrorKind::InvalidOption => {
            return PyValueError::new_err(message);
        }
        ErrorKind::UnknownKernel | ErrorKind::UnknownSymbol => {
            return PyLookupError::new_err(message);
        }
        ErrorKind::OutOfMemory => return PyMemoryError::new_err(message),
        ErrorKind::Io => return PyOSError::new_err(message),
        ErrorKind::Fault => "KernelFault",
        ErrorKind::Check => "CheckError",
        ErrorKind::Cancelled => "Cancelled",
        ErrorKind::InvalidSource => "CompileError",
        _ if !error.diagnostics().is_empty() => "CompileError",
        _ => "Error",
    };
    let make = || {
        let value = imports(py)?.errors.bind(py).getattr(class)?.call1((message,))?;
        if let Some(fault) = error.fault() {
            value.setattr("block", <(u32, u32, u32)>::from(fault.block))?;
            value.setattr("thread", <(u32, u32, u32)>::from(fault.thread))?;
            value.setattr("location", fault.location.as_ref().map(ToString::to_string))?;
        }
        if error.kind() == ErrorKind::Check {
            let findings = error.findings().iter().map(ToString::to_string);
            value.setattr("findings", Vec::from_iter(findings))?;
        }
        PyResult::Ok(PyErr::from_value(value))
    };
    make().unwrap_or_else(|failure| failure)
}

pub trait OrRaise<T> {
    fn or_raise(self, py: Python<'_>) -> PyResult<T>;
}

impl<T> OrRaise<T> for anywarp::Result<T> {
    fn or_raise(self, py: Python<'_>) -> PyResult<T> {
        self.map_err(|error| exception(py, &error))
    }
}

/// Why a value does not fit. A text completes the sentence "the parameter is `T`, but ...".
pub enum Misfit {
    Type(String),
    Value(String),
    /// The value's own code raised this.
    Raised(PyErr),
}

pub type Fit<T> = Result<T, Misfit>;

impl From<PyErr> for Misfit {
    fn from(error: PyErr) -> Self {
        Self::Raised(error)
    }
}

impl From<Error> for Misfit {
    fn from(error: Error) -> Self {
        Self::Value(error.to_string())
    }
}

impl Misfit {
    pub fn wrong_type(value: &Bound<'_, PyAny>, wanted: &str) -> Self {
        let name = value.get_type().fully_qualified_name();
        name.map_or_else(Self::Raised, |name| Self::Type(format!("got {name}; it takes {wanted}")))
    }

    /// Says which field or element of the value it is about.
    pub fn within(self, part: &str) -> Self {
        match self {
            Self::Type(problem) => Self::Type(format!("in {part}, {problem}")),
            Self::Value(problem) => Self::Value(format!("in {part}, {problem}")),
            raised @ Self::Raised(_) => raised,
        }
    }

    #[cold]
    pub fn into_exception(self, py: Python<'_>, subject: &str, type_name: &str) -> PyErr {
        let sentence = |problem: &str| format!("{subject} is `{type_name}`, but {problem}");
        match self {
            Self::Type(problem) => PyTypeError::new_err(sentence(&problem)),
            Self::Value(problem) => PyValueError::new_err(sentence(&problem)),
            Self::Raised(cause) if cause.is_instance_of::<PyException>(py) => {
                let error = PyValueError::new_err(sentence(&format!("its value raised {cause}")));
                error.set_cause(py, Some(cause));
                error
            }
            Self::Raised(interruption) => interruption,
        }
    }
}
