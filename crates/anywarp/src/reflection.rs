//! Watching a compilation, stage by stage.

use std::time::Duration;

use anywarp_core::protocol::{self, Request, Response};
use anywarp_core::{Emit, Facts};

use crate::compiler::wrong_answer;
use crate::{Compiler, Error, Result, Source, Target};

/// What [`Compiler::reflect`] saw.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reflection {
    /// The target, with `cpu` replaced by what it stands for here.
    pub target: Target,
    /// In order. If the compilation failed, they end with the stage that did.
    pub stages: Vec<Stage>,
    /// The target's assembly language, or why there is none.
    pub assembly: Result<String>,
}

/// One stage of a compilation. The stages and their names may change between releases.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stage {
    /// One lower-case word.
    pub name: String,
    /// The library or kernel that it worked on, or empty if that was the whole source.
    pub subject: String,
    /// How long it took, without printing its IR.
    pub time: Duration,
    /// The LLVM IR after it, as text, if it gives IR.
    pub ir: Option<String>,
}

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
        let request = Request::Unit(self.unit_job(source)?);
        let mut stages = Vec::new();
        let mut step = |request| {
            let request = Request::Reflect { request: Box::new(request), with_ir: true };
            let Response::Reflected { response, stages: seen } = self.compile(&request)?.value
            else {
                return Err(wrong_answer());
            };
            stages.extend(seen.into_iter().map(Stage::new));
            match *response {
                Response::Failed(error) => Err(Error::from_compiler(&error)),
                response => Ok(response),
            }
        };
        let assembly = step(request).and_then(|response| {
            let Response::Unit(unit, _) = response else { return Err(wrong_answer()) };
            let kernels = crate::program::entries(&unit, kernel)?;
            let (facts, emit) = (Facts::default(), Emit::Assembly);
            let job = anywarp_core::ImageJob { unit, kernels, target, facts, emit, runtime: None };
            match step(Request::Image(self.with_runtime(job)?))? {
                Response::Image(image) => Ok(String::from_utf8_lossy(&image.code).into_owned()),
                _ => Err(wrong_answer()),
            }
        });
        Ok(Reflection { target: Target::fixed(target), stages, assembly })
    }
}

impl Stage {
    fn new(protocol::Stage { name, subject, time, ir }: protocol::Stage) -> Self {
        Self { name, subject, time, ir }
    }
}
