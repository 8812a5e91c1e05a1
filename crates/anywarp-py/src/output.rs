//! Taking what kernels print to `sys.stdout`, and warnings to `warnings`.
//!
//! The sink runs without the GIL, perhaps on a stream's thread, so it only collects.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use anywarp::Printed;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::imports::imports;
use crate::lock;

#[derive(Default)]
pub struct Output {
    /// Spares a silent launch the lock.
    any: AtomicBool,
    collected: Mutex<Collected>,
}

#[derive(Default)]
struct Collected {
    text: Vec<u8>,
    warnings: Vec<String>,
}

impl Output {
    pub fn collect(&self, printed: Printed<'_>) {
        let mut collected = lock(&self.collected);
        match printed {
            Printed::Text(text) => collected.text.extend_from_slice(text),
            Printed::Warning(warning) => collected.warnings.push(warning.into()),
            _ => {}
        }
        self.any.store(true, Ordering::Release);
    }

    #[inline]
    pub fn deliver(&self, py: Python<'_>) -> PyResult<()> {
        if !self.any.load(Ordering::Acquire) {
            return Ok(());
        }
        self.any.store(false, Ordering::Release);
        let Collected { text, warnings } = std::mem::take(&mut *lock(&self.collected));
        let arguments = (PyBytes::new(py, &text), warnings);
        imports(py)?.deliver.call1(py, arguments).map(drop)
    }
}
