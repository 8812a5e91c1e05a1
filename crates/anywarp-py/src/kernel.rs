//! Launching a kernel.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Mutex;

use anywarp::{Extent, Launch, Printed, Program};
use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::array::Destination;
use crate::call::{Call, Callee, Writes};
use crate::device::Device;
use crate::error::OrRaise;
use crate::interrupt::abandoning;
use crate::lock;
use crate::program::texts;
use crate::stream::Stream;

/// Past so many kinds of launch, the kernel has its general code and has stopped folding at once.
const KINDS: usize = 64;

#[pyclass(frozen, module = "anywarp._native")]
pub struct Kernel {
    inner: anywarp::Kernel,
    device: Py<Device>,
    /// For each parameter.
    writes: Vec<Writes>,
    /// Whether the back end's warnings become Python's.
    warns: bool,
    /// The hashes of the block shapes and constants that have been launched. A launch of any other
    /// kind may compile, so it is prepared where Ctrl-C can leave it.
    prepared: Mutex<FxHashSet<u64>>,
}

impl Kernel {
    pub fn new(inner: anywarp::Kernel, program: &Program, device: Py<Device>, warns: bool) -> Self {
        let signature = inner.signature();
        let writes = (0..signature.parameters.len())
            .map(|index| Writes::from(program.writes_through(signature, index)));
        Self { writes: writes.collect(), inner, device, warns, prepared: Mutex::default() }
    }

    #[cold]
    fn prepare(&self, py: Python<'_>, launch: Launch, call: Call) -> PyResult<Call> {
        let (kernel, known) = (self.inner.clone(), self.inner.warnings());
        let (prepared, call) = abandoning(py, move || {
            let prepared = kernel.prepare_with(launch, &call.arguments());
            (prepared, call)
        })?;
        prepared.or_raise(py)?;
        let output = &self.device.get().output;
        for warning in self.inner.warnings().iter().filter(|it| self.warns && !known.contains(it)) {
            output.collect(Printed::Warning(&warning.to_string()));
        }
        output.deliver(py).map(|()| call)
    }
}

#[pymethods]
impl Kernel {
    #[getter]
    fn name(&self) -> &str {
        &self.inner.signature().name
    }

    #[getter]
    fn signature(&self) -> String {
        self.inner.signature().to_string()
    }

    #[getter]
    fn warnings(&self) -> Vec<String> {
        texts(&self.inner.warnings())
    }

    fn compile(&self, py: Python<'_>, block: &Bound<'_, PyAny>) -> PyResult<()> {
        let (kernel, launch) = (self.inner.clone(), Launch::new(1, extent("block", block)?));
        abandoning(py, move || kernel.prepare(launch))?.or_raise(py)
    }

    fn launch(
        &self,
        grid: &Bound<'_, PyAny>,
        block: &Bound<'_, PyAny>,
        arguments: &Bound<'_, PyAny>,
        shared_mem: &Bound<'_, PyAny>,
        stream: Option<&Stream>,
        global_offset: Option<Vec<i128>>,
    ) -> PyResult<()> {
        let (py, device, signature) = (grid.py(), self.device.get(), self.inner.signature());
        let (grid, block) = (extent("grid", grid)?, extent("block", block)?);
        let shared_bytes = count("shared_mem", shared_mem)?;
        let offset = global_offset.map_or(Ok([0; 3]), padded)?;
        let launch =
            Launch::new(grid, block).shared_bytes(shared_bytes as usize).global_offset(offset);
        let callee = Callee {
            name: &signature.name,
            parameters: &signature.parameters,
            writes: &self.writes,
        };
        let to = Destination { device, stream: stream.map_or(Some(0), |it| it.handle) };
        let mut call = Call::new(&callee, &to, arguments)?;

        let mut kind = FxBuildHasher.build_hasher();
        (block, offset == [0; 3]).hash(&mut kind);
        call.hash_constants(&mut kind);
        let is_new = |all: &FxHashSet<u64>| all.len() < KINDS && !all.contains(&kind.finish());
        if is_new(&lock(&self.prepared)) {
            call = self.prepare(py, launch, call)?;
            lock(&self.prepared).insert(kind.finish());
        }

        if let Some(stream) = stream {
            return stream.launch(py, &self.inner, launch, call);
        }
        // SAFETY: `call` keeps the arrays' memory. As with any foreign function, the Python program
        // vouches for what the kernel does with them.
        device.wait(py, || unsafe { self.inner.launch(launch, &call.arguments()) })
    }
}

fn extent(what: &str, value: &Bound<'_, PyAny>) -> PyResult<Extent> {
    let from = |tuple: &Bound<'_, PyTuple>| {
        let size = |axis| count(what, &*tuple.get_borrowed_item(axis)?);
        match tuple.len() {
            1 => Ok(size(0)?.into()),
            2 => Ok([size(0)?, size(1)?].into()),
            3 => Ok([size(0)?, size(1)?, size(2)?].into()),
            len => Err(PyValueError::new_err(format!("{what} has 1 to 3 sizes, not {len}"))),
        }
    };
    match (value.cast::<PyTuple>(), value.cast::<PyList>()) {
        (Ok(tuple), _) => from(tuple),
        (_, Ok(list)) => from(&list.to_tuple()),
        _ => count(what, value).map(Extent::from),
    }
}

fn count(what: &str, value: &Bound<'_, PyAny>) -> PyResult<u32> {
    value.extract().map_err(|error: PyErr| {
        if error.is_instance_of::<PyOverflowError>(value.py()) {
            PyValueError::new_err(format!("{what} has the size {value}, which is out of range"))
        } else if error.is_instance_of::<PyTypeError>(value.py()) {
            PyTypeError::new_err(format!("{what} takes integers, not {value:?}"))
        } else {
            error
        }
    })
}

fn padded(offset: Vec<i128>) -> PyResult<[u64; 3]> {
    match offset.into_iter().map(u64::try_from).collect::<Result<Vec<_>, _>>().as_deref() {
        Ok(&[x]) => Ok([x, 0, 0]),
        Ok(&[x, y]) => Ok([x, y, 0]),
        Ok(&[x, y, z]) => Ok([x, y, z]),
        _ => Err(PyValueError::new_err("global_offset has 1 to 3 unsigned integers of 64 bits")),
    }
}
