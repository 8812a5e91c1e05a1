//! Why a kernel is slow on the CPU.

use std::fmt;

use anywarp_core::protocol::{Request, Response};
use anywarp_core::{Emit, Facts};

use crate::compiler::wrong_answer;
use crate::{Error, ErrorKind, Extent, Launch, Location, Program, Result, Target};

/// A part of a kernel that does not run a warp at a time on the CPU. It displays as
/// `file:line:column: message`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark(anywarp_core::Remark);

impl Program {
    /// Lists what stays slow in a kernel's code for this machine's CPU, in the order of the source.
    /// Without `block`, that is the general code, in which warps are taken to lie within one row.
    pub fn explain(&self, kernel: &str, block: Option<Extent>) -> Result<Vec<Remark>> {
        if !self.can_compile() {
            let message = format!("{} holds no IR that can be compiled here", self.name());
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        let target = "cpu".parse::<Target>()?.resolve(self.compiler().host_level())?;
        let program = self.for_target(Some(target))?;
        let index = program.kernel_index(kernel)?;
        let shape = |block| Launch::new(1, block).shape(&program.kernels()[index]);
        let facts = Facts::of_block(block.map(shape).transpose()?.map(|shape| shape.block));
        let job = program.image_job(&[index as u32], target, facts, Emit::LlvmIr);
        let request = Request::Explain(self.compiler().with_runtime(job)?);
        match self.compiler().compile(&request)?.value {
            Response::Explained(remarks) => Ok(remarks.into_iter().map(Remark).collect()),
            Response::Failed(error) => Err(Error::from_compiler(&error)),
            _ => Err(wrong_answer()),
        }
    }
}

impl Remark {
    /// One lower-case word, such as `gather`, `scatter` or `call`. Later releases may add more.
    pub fn kind(&self) -> &str {
        &self.0.kind
    }

    /// The place in the user's own source, if that has line tables.
    pub fn location(&self) -> Option<Location> {
        self.0.location.as_ref().map(Location::new)
    }

    /// One line, without the location.
    pub fn message(&self) -> &str {
        &self.0.message
    }
}

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0.location {
            Some(location) => write!(f, "{location}: {}", self.message()),
            None => f.write_str(self.message()),
        }
    }
}
