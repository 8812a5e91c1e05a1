//! An open device, and waiting for it.

use std::sync::Arc;
use std::time::Duration;

use anywarp::{Options, TargetFamily};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::error::OrRaise;
use crate::interrupt;
use crate::output::Output;
use crate::program::Compiler;

#[pyclass(frozen, module = "anywarp._native")]
pub struct Device {
    pub inner: anywarp::Device,
    pub family: TargetFamily,
    /// Its number among its vendor's.
    pub ordinal: i32,
    pub output: Arc<Output>,
    #[pyo3(get)]
    pub is_checked: bool,
}

#[pymethods]
impl Device {
    #[new]
    #[pyo3(signature = (
        name, *, check=None, time_limit=None, threads=None, heap_bytes=None, printf_bytes=None
    ))]
    fn new(
        py: Python<'_>,
        name: &str,
        check: Option<bool>,
        time_limit: Option<f64>,
        threads: Option<usize>,
        heap_bytes: Option<usize>,
        printf_bytes: Option<usize>,
    ) -> PyResult<Self> {
        fn set<T>(options: Options, to: Option<T>, how: fn(Options, T) -> Options) -> Options {
            to.into_iter().fold(options, how)
        }
        let output = Arc::new(Output::default());
        let sink = Arc::clone(&output);
        let options = Options::new().on_print(move |printed| {
            sink.collect(printed);
            Ok(())
        });
        let options = set(options, check, Options::check);
        let options =
            set(options, time_limit.map(seconds).transpose()?, Options::launch_time_limit);
        let options = set(options, threads, Options::threads);
        let options = set(options, heap_bytes, Options::heap_bytes);
        let options = set(options, printf_bytes, Options::printf_bytes);
        let open = || match name {
            "best" => anywarp::Device::best_with(&options),
            name => anywarp::Device::open_with(name, &options),
        };
        let inner = py.detach(open).or_raise(py)?;
        let ordinal = inner.name().split_once(':').and_then(|(_, it)| it.parse().ok());
        let (family, is_checked) = (inner.target().family(), inner.is_checked());
        Ok(Self { family, ordinal: ordinal.unwrap_or(0), inner, output, is_checked })
    }

    #[getter]
    pub fn name(&self) -> &str {
        self.inner.name()
    }

    #[getter]
    fn target(&self) -> String {
        self.inner.target().to_string()
    }

    fn compiler(&self) -> Compiler {
        Compiler(self.inner.compiler().clone())
    }

    fn cancel(&self) {
        self.inner.cancel();
    }
}

impl Device {
    /// Does what may run kernels or wait for them, and then shows what they printed.
    #[inline]
    pub fn wait<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce() -> anywarp::Result<T> + Send,
    ) -> PyResult<T> {
        let result = interrupt::cancelling(py, &self.inner, work)?;
        self.finish(py, result)
    }

    /// Ctrl-C comes before the cancellation that it caused, and the work's failure before one of
    /// showing its output.
    #[inline]
    pub fn finish<T>(&self, py: Python<'_>, result: anywarp::Result<T>) -> PyResult<T> {
        let (signals, shown) = (py.check_signals(), self.output.deliver(py));
        let value = signals.and_then(|()| result.or_raise(py))?;
        shown.map(|()| value)
    }
}

fn seconds(seconds: f64) -> PyResult<Duration> {
    Duration::try_from_secs_f64(seconds).ok().filter(|it| !it.is_zero()).ok_or_else(|| {
        PyValueError::new_err(format!("time_limit is {seconds}, but must be seconds above 0"))
    })
}

#[pyfunction]
pub fn devices(py: Python<'_>) -> PyResult<Vec<(String, bool, String)>> {
    let all = py.detach(|| anywarp::Device::list(&Options::new())).or_raise(py)?;
    Ok(all.into_iter().map(|it| (it.name, it.available, it.description)).collect())
}
