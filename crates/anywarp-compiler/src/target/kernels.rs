//! What every back end first does to each of a job's kernels.

use anywarp_core::{CompileError, CompileErrorKind, CpuLevel, Domain, ImageJob, Signature, Target};
use anywarp_llvm::{Context, Module};

use crate::passes::{
    define_arithmetic, fast_math, fold_target, global_offset, multiply_add, select_kernel,
    specialise,
};
use crate::runtime_library::{self, RuntimeLibrary};
use crate::stages::Stages;

/// The part of the unit that the job's kernels reach. The rest is not read, so that a job costs the
/// same however many kernels its file has.
pub(super) fn read<'c>(context: &'c Context, job: &ImageJob) -> Result<Module<'c>, CompileError> {
    let bitcode = &job.unit.bitcode;
    if job.unit.domain == Domain::Host || job.kernels.len() >= job.unit.kernels.len() {
        return Module::parse(context, bitcode, "unit").map_err(CompileError::internal);
    }
    let whole = Module::parse_copy_lazily(context, bitcode).map_err(CompileError::internal)?;
    select_kernel::export_only(&whole, &signatures(job, &job.kernels)?);
    let part = Module::new(context, "unit");
    part.link(whole).map_err(CompileError::internal)?;
    Ok(part)
}

fn signatures<'j>(job: &'j ImageJob, indices: &[u32]) -> Result<Vec<&'j Signature>, CompileError> {
    let found = indices.iter().map(|&index| job.unit.entry(index)).collect::<Option<_>>();
    found.ok_or_else(|| CompileError::internal("no such kernel"))
}

/// Gives a copy of `unit` for each kernel. Halving it keeps the copies' total size near its own.
fn copies<'c>(
    unit: Module<'c>,
    kernels: &[&Signature],
    into: &mut Vec<Module<'c>>,
) -> Result<(), CompileError> {
    if kernels.len() <= 1 {
        into.push(unit);
        return Ok(());
    }
    select_kernel::run(&unit, kernels)?;
    let (first, second) = kernels.split_at(kernels.len() / 2);
    copies(unit.clone(), first, into)?;
    copies(unit, second, into)
}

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
    let (signatures, mut modules) = (signatures(job, &job.kernels)?, Vec::new());
    copies(unit.clone(), &signatures, &mut modules)?;
    for ((&index, signature), module) in job.kernels.iter().zip(signatures).zip(modules) {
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
        select_kernel::run(module, &[signature])?;
        fold_target::run(module, job.target);
        global_offset::fold_to_zero(module);
        if job.facts.checks {
            anywarp_simt::stepped::mark(module, signature, &job.unit.state.globals);
        }
        if job.unit.has_debug_info && !matches!(job.target, Target::Cpu(_)) {
            let passes = module.run_passes("strip-nonlinetable-debuginfo", None);
            passes.map_err(CompileError::internal)?;
        }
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
