//! What `anywarp run` runs: a kernel with its launch's shape, or a host function.

use std::fmt;

use anyhow::{Context, Result};
use anywarp::{Argument, Kernel, Launch, Module, Parameter, Returned, UntypedFunction, ValueType};

use crate::{constants, number, printing, report};

pub enum Callee {
    Kernel(Kernel, Launch),
    Function(UntypedFunction),
}

impl Callee {
    /// With no `launch` it is a host function.
    pub fn find(module: &Module, name: &str, launch: Option<Launch>) -> Result<Self> {
        let Some(launch) = launch else {
            return Ok(Self::Function(module.untyped_function(name)?));
        };
        Ok(Self::Kernel(module.kernel(name)?, launch))
    }

    /// The indices of the parameters that `--const` names.
    pub fn constants(&self, names: &[String]) -> Result<Vec<usize>> {
        let index = |name: &String| match self {
            Self::Kernel(kernel, _) => constants::index(kernel.signature(), name),
            Self::Function(_) => Err(report::usage("only a kernel takes --const")),
        };
        names.iter().map(index).collect()
    }

    /// Compiles a kernel for its launch's shape, and for the constants among `list`.
    pub fn prepare(&self, list: Option<&[Argument<'_>]>) -> Result<()> {
        let Self::Kernel(kernel, launch) = self else { return Ok(()) };
        match list {
            Some(list) => kernel.prepare_with(*launch, list)?,
            None => kernel.prepare(*launch)?,
        }
        Ok(())
    }

    pub fn report_warnings(&self) {
        if let Self::Kernel(kernel, _) = self {
            report::warnings(&kernel.warnings());
        }
    }

    /// Such as "kernel `saxpy`".
    pub fn subject(&self) -> String {
        match self {
            Self::Kernel(kernel, _) => format!("kernel `{}`", kernel.signature().name),
            Self::Function(function) => format!("function `{}`", function.signature().name),
        }
    }

    pub fn parameters(&self) -> Result<&[Parameter]> {
        match self {
            Self::Kernel(kernel, _) => Ok(&kernel.signature().parameters),
            Self::Function(function) => {
                function.signature().parameters.as_deref().with_context(|| {
                    format!("cannot call `{self}`: only numbers and pointers can be passed")
                })
            }
        }
    }

    /// A kernel returns `None`.
    pub fn call(&self, list: &[Argument<'_>]) -> Result<Option<Returned>> {
        // SAFETY: nothing here reads a buffer during a call. Staying inside the buffers is up to
        // the user's code, as in any program that they run; `supervisor` reports a crash.
        Ok(unsafe {
            match self {
                Self::Kernel(kernel, launch) => kernel.launch(*launch, list).map(|()| None)?,
                Self::Function(function) => Some(function.call(list)?),
            }
        })
    }

    /// Puts out what the first call printed, and gives the line that shows its result, if any.
    pub fn finish_call(returned: Option<Returned>) -> Result<Option<String>> {
        let Some(returned) = returned else { return Ok(None) };
        printing::flush_c_streams()?;
        Ok(match returned.ty() {
            Some(ValueType::Scalar(scalar)) => {
                Some(format!("result = {}", number::format(returned.bytes(), scalar)))
            }
            _ => returned.get::<u64>().map(|address| format!("result = {address:#x}")),
        })
    }
}

impl fmt::Display for Callee {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Kernel(kernel, _) => kernel.signature().fmt(f),
            Self::Function(function) => function.signature().fmt(f),
        }
    }
}
