//! Building and compiling, which need no device.

use anywarp::{BundleOptions, Compiled, Diagnostic, Emit, Options, Target};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::error::OrRaise;
use crate::interrupt::abandoning;
use crate::source::Source;

#[pyclass(frozen, module = "anywarp._native")]
pub struct Compiler(pub anywarp::Compiler);

#[pyclass(frozen, module = "anywarp._native")]
pub struct Program(pub anywarp::Program);

#[pymethods]
impl Compiler {
    #[new]
    fn new(py: Python<'_>) -> PyResult<Self> {
        anywarp::Compiler::new(&Options::new()).map(Self).or_raise(py)
    }

    fn build(&self, py: Python<'_>, source: &Source, target: Option<&str>) -> PyResult<Program> {
        let target: Option<Target> = target.map(str::parse).transpose().or_raise(py)?;
        let (compiler, source) = (self.0.clone(), source.0.clone());
        let build = move || match target {
            Some(target) => compiler.build_for(source, &target),
            None => compiler.build(source),
        };
        abandoning(py, build)?.map(Program).or_raise(py)
    }

    /// Gives the code and the warnings.
    fn compile(
        &self,
        py: Python<'_>,
        source: &Source,
        targets: Vec<String>,
        kernel: Option<String>,
        emit: &str,
    ) -> PyResult<(Vec<u8>, Vec<String>)> {
        let targets: anywarp::Result<Vec<Target>> = targets.iter().map(|it| it.parse()).collect();
        let (compiler, source, targets) = (self.0.clone(), source.0.clone(), targets.or_raise(py)?);
        let compiled = match (form(emit)?, &targets[..]) {
            (None, [_, ..]) => {
                let options = BundleOptions::new(targets);
                let options = kernel.into_iter().fold(options, BundleOptions::kernel);
                abandoning(py, move || compiler.bundle(source, &options))?
            }
            (Some(emit), [target]) => {
                let target = target.clone();
                abandoning(py, move || {
                    let program = compiler.build_for(source, &target)?;
                    let mut compiled = program.compile(&target, kernel.as_deref(), emit)?;
                    compiled.warnings.splice(..0, program.warnings().iter().cloned());
                    Ok(compiled)
                })?
            }
            _ => {
                let message = "give one target, or several with emit=\"bundle\"";
                return Err(PyValueError::new_err(message));
            }
        };
        let Compiled { code, warnings, .. } = compiled.or_raise(py)?;
        Ok((code, texts(&warnings)))
    }
}

#[pymethods]
impl Program {
    #[getter]
    fn kernels(&self) -> Vec<&str> {
        self.0.kernels().iter().map(|it| &*it.name).collect()
    }

    #[getter]
    fn functions(&self) -> Vec<&str> {
        self.0.functions().iter().map(|it| &*it.name).collect()
    }

    #[getter]
    fn globals(&self) -> Vec<&str> {
        self.0.globals().iter().map(|it| &*it.name).collect()
    }

    #[getter]
    fn warnings(&self) -> Vec<String> {
        texts(self.0.warnings())
    }

    fn max_block_threads(&self, py: Python<'_>, kernel: &str) -> PyResult<Option<u32>> {
        Ok(self.0.kernel(kernel).or_raise(py)?.max_block_threads)
    }
}

/// `None` is a bundle.
fn form(emit: &str) -> PyResult<Option<Emit>> {
    Ok(Some(match emit {
        "bundle" => return Ok(None),
        "llvm-ir" => Emit::LlvmIr,
        "asm" => Emit::Assembly,
        "binary" => Emit::Binary,
        "air" => Emit::Air,
        _ => {
            let message =
                format!("emit is `{emit}`, but must be bundle, llvm-ir, asm, binary or air");
            return Err(PyValueError::new_err(message));
        }
    }))
}

pub fn texts(diagnostics: &[Diagnostic]) -> Vec<String> {
    diagnostics.iter().map(ToString::to_string).collect()
}

#[pyfunction]
pub fn targets() -> Vec<String> {
    Target::all().iter().map(ToString::to_string).collect()
}
