//! A loaded program, and its variables.

use std::ops::Range;

use anywarp::{TargetFamily, Type};
use pyo3::prelude::*;

use crate::aggregate::{self, Packer};
use crate::device::Device;
use crate::error::OrRaise;
use crate::function::Function;
use crate::interrupt::abandoning;
use crate::kernel::Kernel;
use crate::program::{Program, texts};

#[pyclass(frozen, module = "anywarp._native")]
pub struct Module {
    inner: anywarp::Module,
    device: Py<Device>,
}

#[pymethods]
impl Module {
    #[new]
    fn new(py: Python<'_>, device: Py<Device>, program: &Program) -> PyResult<Self> {
        let (loader, program) = (device.get().inner.clone(), program.0.clone());
        let loaded = abandoning(py, move || loader.load_program(&program));
        // It may be a constructor that never ends.
        let loaded = loaded.inspect_err(|_| device.get().inner.cancel())?;
        Ok(Self { inner: device.get().finish(py, loaded)?, device })
    }

    #[getter]
    fn warnings(&self) -> Vec<String> {
        texts(self.inner.warnings())
    }

    fn kernel(&self, py: Python<'_>, name: &str, warns: bool) -> PyResult<Kernel> {
        let kernel = self.inner.kernel(name).or_raise(py)?;
        Ok(Kernel::new(kernel, self.inner.program(), self.device.clone_ref(py), warns))
    }

    fn function(&self, py: Python<'_>, name: &str) -> PyResult<Function> {
        let function = self.inner.untyped_function(name).or_raise(py)?;
        Ok(Function::new(function, self.device.clone_ref(py)))
    }

    /// Gives what `numpy.dtype` takes, whether the variable is `const`, and whether it has pointers.
    fn global_type<'py>(
        &self,
        py: Python<'py>,
        name: &str,
    ) -> PyResult<(Bound<'py, PyAny>, bool, bool)> {
        let global = self.inner.program().global(name).or_raise(py)?;
        Ok((aggregate::dtype(py, &global.ty)?, global.read_only, has_pointers(&global.ty)))
    }

    /// Unlike names, these tell all variables apart.
    #[getter]
    fn global_symbols(&self) -> Vec<&str> {
        self.inner.program().globals().iter().map(|it| &*it.symbol).collect()
    }

    fn global_address(&self, py: Python<'_>, name: &str) -> PyResult<u64> {
        self.inner.global_address(name).or_raise(py)
    }

    fn read_global(&self, py: Python<'_>, name: &str) -> PyResult<Vec<u8>> {
        self.device.get().wait(py, || self.inner.read_global(name))
    }

    fn write_global(&self, py: Python<'_>, name: &str, value: &Bound<'_, PyAny>) -> PyResult<()> {
        let global = self.inner.program().global(name).or_raise(py)?;
        let bytes = Packer::lasting()
            .pack(&global.ty, value)
            .map_err(|it| it.into_exception(py, &format!("`{name}`"), &global.type_name))?;
        self.device.get().wait(py, || self.inner.write_global(name, &bytes))
    }

    fn unload(&self, py: Python<'_>) -> PyResult<()> {
        self.device.get().wait(py, || self.inner.clone().unload())
    }

    /// In a forked child, gives this new module the variables and the heap that `parent` had, which
    /// nothing uses any more. False unless both are on the CPU, with the same declarations.
    fn inherit(&self, parent: &Self) -> bool {
        let (ours, theirs) = (self.inner.program(), parent.inner.program());
        let (to, from) = (self.inner.state_addresses(), parent.inner.state_addresses());
        let is_twin = [self, parent].iter().all(|it| it.device.get().family == TargetFamily::Cpu)
            && (ours.kernels(), ours.globals()) == (theirs.kernels(), theirs.globals())
            && to.end - to.start == from.end - from.start;
        if is_twin && !from.is_empty() && to != from {
            // SAFETY: both are the states of loaded modules on the CPU, and no kernel has run in
            // this process with the one, or is running with the other.
            unsafe { move_state(from, to.start) };
        }
        is_twin
    }
}

/// Copies a state, and moves the addresses in it that point into it.
///
/// # Safety
///
/// Both are host memory of this size, aligned to 8 bytes, that nothing else is using.
unsafe fn move_state(from: Range<u64>, to: u64) {
    let len = (from.end - from.start) as usize;
    let at = |address: u64| std::ptr::with_exposed_provenance_mut::<u8>(address as usize);
    // SAFETY: the caller's promise.
    let (old, new) = unsafe {
        (
            std::slice::from_raw_parts(at(from.start), len),
            std::slice::from_raw_parts_mut(at(to), len),
        )
    };
    // Most of a heap is zeros, which need not be touched.
    for (old, new) in old.chunks(4096).zip(new.chunks_mut(4096)).filter(|(old, new)| old != new) {
        new.copy_from_slice(old);
        for word in new.as_chunks_mut().0 {
            let value = u64::from_ne_bytes(*word);
            if (from.start..=from.end).contains(&value) {
                *word = (value - from.start + to).to_ne_bytes();
            }
        }
    }
}

fn has_pointers(ty: &Type) -> bool {
    match ty {
        Type::Pointer { .. } => true,
        Type::Array { element, .. } => has_pointers(element),
        Type::Struct { fields, .. } => fields.iter().flatten().any(|it| has_pointers(&it.ty)),
        _ => false,
    }
}
