//! Watching a compilation, stage by stage.

use std::time::Duration;

use anywarp_core::protocol::{self, Request, Response};
use anywarp_core::{Emit, Facts};

use crate::compiler::wrong_answer;
use crate::{Compiler, Error, Result, Source, Target};

/// What [`Compiler::reflect`] saw.
#[derive(Clone, Debug)]
pub struct Reflection {
    target: Target,
    stages: Vec<Stage>,
    assembly: Result<String>,
}

/// One stage of a compilation. The stages and their names may change between releases.
#[derive(Clone, Debug)]
pub struct Stage(protocol::Stage);

impl Compiler {
    /// Compiles the named kernel, or the whole source, to general code, and describes each stage.
    /// Only libraries come from the cache.
    ///
    /// An error in the source is in [`Reflection::assembly`], beside the stages before it.
    pub fn reflect(
        &self,
        source: Source,
        target: &Target,
        kernel: Option<&str>,
    ) -> Result<Reflection> {
        let target = target.resolve(self.host_level())?;
        let source = source.with_default_cuda_arch(crate::origin::cuda_arch(Some(target)));
        let request = Request::Unit(self.unit_job(source)?);
        let mut stages = Vec::new();
        let mut step = |request| {
            let request = Request::Reflect { request: Box::new(request), with_ir: true };
            let Response::Reflected { response, stages: seen } = self.compile(&request)?.value
            else {
                return Err(wrong_answer());
            };
            stages.extend(seen.into_iter().map(Stage));
            match *response {
                Response::Failed(error) => Err(Error::from_compiler(&error)),
                response => Ok(response),
            }
        };
        let assembly = step(request).and_then(|response| {
            let Response::Unit(unit, _) = response else { return Err(wrong_answer()) };
            let kernels = crate::program::entries(&unit, kernel)?;
            let (facts, emit) = (Facts::default(), Emit::Assembly);
            let job = anywarp_core::ImageJob {
                unit,
                kernels,
                target,
                facts,
                emit,
                runtime: None,
                vendor: Default::default(),
            };
            match step(Request::Image(self.with_runtime(self.with_vendor_files(job)?)?))? {
                Response::Image(image) => Ok(String::from_utf8_lossy(&image.code).into_owned()),
                _ => Err(wrong_answer()),
            }
        });
        Ok(Reflection { target: Target::fixed(target), stages, assembly })
    }
}

impl Reflection {
    /// The target, with `cpu` replaced by what it stands for here.
    pub fn target(&self) -> &Target {
        &self.target
    }

    /// In order. If the compilation failed, they end with the stage that did.
    pub fn stages(&self) -> &[Stage] {
        &self.stages
    }

    /// The target's assembly language, or the error that ended the compilation.
    pub fn assembly(&self) -> Result<&str> {
        self.assembly.as_deref().map_err(Error::clone)
    }
}

impl Stage {
    /// One lower-case word.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The library or kernel that it worked on, or `None` if that was the whole source.
    pub fn subject(&self) -> Option<&str> {
        Some(self.0.subject.as_str()).filter(|subject| !subject.is_empty())
    }

    /// How long it took, without printing its IR.
    pub fn time(&self) -> Duration {
        self.0.time
    }

    /// The LLVM IR after it, as text, if it gives IR.
    pub fn ir(&self) -> Option<&str> {
        self.0.ir.as_deref()
    }
}
