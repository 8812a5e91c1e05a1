//! Back ends: a unit to a target's code.

mod cpu;

use anywarp_core::{CompileError, Image, ImageJob, Target};

use crate::stages::Stages;

pub(crate) fn compile(job: &ImageJob, stages: &Stages) -> Result<Image, CompileError> {
    match job.target {
        Target::Cpu(level) => cpu::compile(job, level, stages),
    }
}
