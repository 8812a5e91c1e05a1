//! What every back end first does to each of a job's kernels.

use anywarp_core::{CompileError, CompileErrorKind, CpuLevel, ImageJob, Signature, Target};
use anywarp_llvm::Module;

use crate::passes::{
    define_arithmetic, fast_math, fold_target, global_offset, multiply_add, select_kernel,
    specialise,
};
use crate::runtime_library::{self, RuntimeLibrary};
use crate::stages::Stages;

/// Gives `lower` a module of portable IR for each of the job's kernels, in which that kernel is the
/// only external definition and the job's facts are folded. Fails with the refusals of them all.
pub(super) fn lower_each<'c, T>(
    unit: &Module<'c>,
    job: &ImageJob,
    stages: &Stages,
    mut lower: impl FnMut(&Module<'c>, &Signature) -> Result<T, CompileError>,
) -> Result<Vec<(Module<'c>, T)>, CompileError> {
    let runtime = RuntimeLibrary::new(job);
    let (mut done, mut failure) = (Vec::new(), None::<CompileError>);
    for &index in &job.kernels {
        let signature =
            job.unit.entry(index).ok_or_else(|| CompileError::internal("no such kernel"))?;
        let module = unit.clone();
        let kernel = prepare(&module, signature, job, &runtime, stages)
            .and_then(|()| specialise::run(&module, job, index))
            .and_then(|()| lower(&module, signature));
        match (kernel, &mut failure) {
            (Ok(kernel), _) => done.push((module, kernel)),
            (Err(error), _) if error.kind == CompileErrorKind::Internal => return Err(error),
            (Err(error), Some(first)) => first.diagnostics.extend(error.diagnostics),
            (Err(error), None) => failure = Some(error),
        }
    }
    failure.map_or(Ok(done), Err)
}

/// Leaves one kernel, for this target, with all that it calls defined and its roundings settled.
fn prepare(
    module: &Module<'_>,
    signature: &Signature,
    job: &ImageJob,
    runtime: &RuntimeLibrary<'_>,
    stages: &Stages,
) -> Result<(), CompileError> {
    stages.change("select", &signature.name, module, || {
        select_kernel::run(module, &signature.symbol)?;
        fold_target::run(module, job.target);
        global_offset::fold_to_zero(module);
        define_arithmetic::run(module);
        Ok::<_, CompileError>(())
    })?;
    let runtime = runtime.needed_by(module, stages)?;
    stages.change("define", &signature.name, module, || {
        runtime.map(|runtime| runtime_library::link(module, runtime)).transpose()?;
        anywarp_library::link_math(module)?;
        multiply_add::run(module, job.target != Target::Cpu(CpuLevel::V2));
        fast_math::run(module, job.target);
        Ok(())
    })
}
