//! What this module calls in Python. It is found at import, since destructors also run while the
//! interpreter shuts down, when nothing can be imported.

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

pub struct Imports {
    /// The module of exception classes.
    pub errors: Py<PyModule>,
    pub deliver: Py<PyAny>,
    pub getsignal: Py<PyAny>,
    pub default_int_handler: Py<PyAny>,
}

pub fn imports(py: Python<'_>) -> PyResult<&'static Imports> {
    static FOUND: PyOnceLock<Imports> = PyOnceLock::new();
    FOUND.get_or_try_init(py, || {
        // The wrappers in `signal` cost more than a launch.
        let signal = py.import("_signal")?;
        Ok(Imports {
            errors: py.import("anywarp._errors")?.unbind(),
            deliver: py.import("anywarp._output")?.getattr("deliver")?.unbind(),
            getsignal: signal.getattr("getsignal")?.unbind(),
            default_int_handler: signal.getattr("default_int_handler")?.unbind(),
        })
    })
}
