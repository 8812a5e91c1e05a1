//! anywarp's compiler: front ends, portable IR and back ends.
//!
//! LLVM can crash, or end the process, on input that it did not foresee, and clang recurses as
//! deeply as its input nests. The `anywarp` crate therefore calls this one in a child process,
//! `anywarp-compiler`, on a large stack.

mod frontend;
mod import;
mod lld;
mod passes;
mod shim;
mod target;

use anywarp_core::{CompileError, Manifest, Unit, UnitJob};
use anywarp_llvm::Context;

pub use target::compile_image;

/// Compiles source to portable IR, and lists all that the result depends on in the file system.
pub fn compile_unit(job: &UnitJob) -> Result<(Unit, Manifest), CompileError> {
    let context = Context::default();
    let (parsed, manifest) = frontend::parse(&context, job)?;
    Ok((import::import(parsed, job.language)?, manifest))
}
