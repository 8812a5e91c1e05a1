//! `anywarp._native`: arguments, launches and waiting, on the `anywarp` crate.
//!
//! None of this is public. The classes that users see are in `python/anywarp`, and
//! `_native.pyi` there declares what this module gives them.

mod aggregate;
mod array;
mod buffer;
mod call;
mod device;
mod error;
mod exposure;
mod function;
mod imports;
mod interrupt;
mod kernel;
mod module;
mod number;
mod output;
mod program;
mod source;
mod stream;

use std::sync::{Mutex, MutexGuard, PoisonError};

#[pyo3::pymodule(name = "_native")]
mod native {
    #[pymodule_export]
    use crate::{
        buffer::Buffer,
        call::{Constant, Local},
        device::{Device, devices},
        exposure::Exposure,
        function::Function,
        interrupt::after_fork,
        kernel::Kernel,
        module::Module,
        program::{Compiler, Program, targets},
        source::Source,
        stream::{Event, Stream},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn init(py: pyo3::Python<'_>) -> pyo3::PyResult<()> {
        crate::imports::imports(py).map(drop)
    }
}

/// Every value that this crate guards is whole between statements, so poison means nothing.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
