//! Source that has been through the front end, and belongs to no device.

use std::fmt;
use std::sync::Arc;

use anywarp_core::{Facts, Image, Unit};

use crate::{Compiler, Diagnostic, Emit, Error, ErrorKind, Global, Result, Signature, Target};

/// A parsed and checked source, from [`Compiler::build`] or
/// [`Module::program`](crate::Module::program). Clones are cheap.
#[derive(Clone)]
pub struct Program(Arc<Shared>);

struct Shared {
    compiler: Compiler,
    unit: Arc<Unit>,
    kernels: Vec<Signature>,
    globals: Vec<Global>,
    warnings: Vec<Diagnostic>,
}

/// The result of [`Program::compile`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Compiled {
    /// In the form that was asked for.
    pub code: Vec<u8>,
    /// The back end's warnings; [`Program::warnings`] has the front end's.
    pub warnings: Vec<Diagnostic>,
}

impl Program {
    pub(crate) fn new(compiler: Compiler, unit: Arc<Unit>) -> Self {
        let globals = unit.state.globals.iter();
        Self(Arc::new(Shared {
            compiler,
            kernels: unit.kernels.iter().map(Signature::new).collect(),
            globals: globals.map(|it| Global { name: it.name.clone(), size: it.size }).collect(),
            warnings: Diagnostic::list(&unit.warnings),
            unit,
        }))
    }

    /// Every kernel that the source defines.
    pub fn kernels(&self) -> &[Signature] {
        &self.0.kernels
    }

    /// The kernel with this source name or symbol. An overloaded kernel needs its symbol.
    pub fn kernel(&self, name: &str) -> Result<&Signature> {
        Ok(&self.0.kernels[find_kernel(&self.0.kernels, name)?])
    }

    /// The global variables.
    pub fn globals(&self) -> &[Global] {
        &self.0.globals
    }

    /// The front end's warnings, which are the same whether or not the cache was hit.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.0.warnings
    }

    /// Compiles the named kernel, or every kernel, to general code that is right for any launch.
    pub fn compile(&self, target: &Target, kernel: Option<&str>, emit: Emit) -> Result<Compiled> {
        let kernels = match kernel {
            Some(name) => vec![find_kernel(&self.0.kernels, name)?],
            None => (0..self.0.kernels.len()).collect(),
        };
        let target = target.resolve(self.0.compiler.host_level())?;
        let image = self.image(&kernels, target, Facts::default(), emit)?;
        Ok(Compiled { code: image.code.clone(), warnings: Diagnostic::list(&image.warnings) })
    }

    pub(crate) fn unit(&self) -> &Unit {
        &self.0.unit
    }

    pub(crate) fn image(
        &self,
        kernels: &[usize],
        target: anywarp_core::Target,
        facts: Facts,
        emit: Emit,
    ) -> Result<Arc<Image>> {
        self.0.compiler.image(anywarp_core::ImageJob {
            unit: self.unit().clone(),
            kernels: kernels.iter().map(|&index| index as u32).collect(),
            target,
            facts,
            emit: emit.resolve(),
            runtime: None,
        })
    }
}

/// A symbol wins over a name, so that an `extern "C"` kernel among overloads can be chosen.
pub(crate) fn find_kernel(kernels: &[Signature], name: &str) -> Result<usize> {
    if let Some(index) = kernels.iter().position(|kernel| kernel.symbol == name) {
        return Ok(index);
    }
    let named: Vec<usize> = (0..kernels.len()).filter(|&at| kernels[at].name == name).collect();
    let message = match named[..] {
        [index] => return Ok(index),
        [] if kernels.is_empty() => format!("no kernel is named `{name}`; the source defines none"),
        [] => {
            let mut names: Vec<_> = kernels.iter().map(|kernel| kernel.name.as_str()).collect();
            names.sort_unstable();
            names.dedup();
            format!("no kernel is named `{name}`; the kernels are: {}", names.join(", "))
        }
        _ => {
            let line =
                |&index: &usize| format!("\n  {}: {}", kernels[index].symbol, kernels[index]);
            let choices: String = named.iter().map(line).collect();
            format!("`{name}` is ambiguous, as it is overloaded; name one by its symbol:{choices}")
        }
    };
    Err(Error::new(ErrorKind::UnknownKernel, message))
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kernels: Vec<_> = self.kernels().iter().map(|kernel| &kernel.name).collect();
        f.debug_struct("Program").field("kernels", &kernels).finish_non_exhaustive()
    }
}
