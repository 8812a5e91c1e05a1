//! Back ends: portable IR to a target's code.

mod cpu;

use anywarp_core::{CompileError, Image, ImageJob, Target};

/// Compiles some of a unit's kernels for one target.
pub fn compile_image(job: &ImageJob) -> Result<Image, CompileError> {
    match job.target {
        Target::Cpu(level) => cpu::compile(job, level),
    }
}
