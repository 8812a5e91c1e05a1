//! Back ends: a unit to a target's code.

mod amdgpu;
mod cpu;
#[allow(dead_code, unused_imports)]
mod gpu;
mod kernels;
mod metal;
mod nvptx;
mod vendor_math;

use anywarp_core::{CompileError, Emit, Image, ImageJob, Remark, Target};

pub use self::cpu::prepare_cpu_generator;
use crate::passes::global_offset;
use crate::stages::Stages;

pub(crate) fn compile(job: &ImageJob, stages: &Stages) -> Result<Image, CompileError> {
    if job.emit == Emit::Air && !matches!(job.target, Target::Metal(_)) {
        let message = format!("only Metal's code can be AIR, and the target is `{}`", job.target);
        return Err(CompileError::unsupported(None, message));
    }
    let with_offset = job.facts.takes_offset.then(|| global_offset::add_parameters(job));
    let with_offset = with_offset.transpose()?;
    let job = with_offset.as_ref().unwrap_or(job);
    match job.target {
        Target::Cpu(level) => cpu::compile(job, level, stages),
        Target::Nvidia(target) => nvptx::compile(job, target, stages),
        Target::Amd(target) => amdgpu::compile(job, target, stages),
        Target::Metal(target) => metal::compile(job, target, stages),
    }
}

pub(crate) fn explain(job: &ImageJob, stages: &Stages) -> Result<Vec<Remark>, CompileError> {
    match job.target {
        Target::Cpu(level) => cpu::explain(job, level, stages),
        _ => Err(CompileError::unsupported(None, "only the CPU's code can be explained")),
    }
}
