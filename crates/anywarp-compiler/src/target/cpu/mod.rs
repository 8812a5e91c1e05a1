//! The x86-64 back end. `anywarp-simt` does the vectorising; this module takes a unit to it,
//! and its output through LLVM and lld.

mod host;
mod processor;

use anywarp_core::{
    CompileError, CompileErrorKind, CpuLevel, Domain, Emit, Image, ImageJob, ImageKernel,
    Signature, cpu_abi,
};
use anywarp_llvm::{CodeForm, Context, Module};

use crate::passes::{define_arithmetic, fold_target, multiply_add, select_kernel};
use crate::runtime_library::{self, RuntimeLibrary};
use crate::stages::Stages;

/// The runtime's loader binds no symbol that an image defines, and wants each segment on its own
/// pages.
const LINKER_FLAGS: &[&str] =
    &["--gc-sections", "-Bsymbolic", "-z", "norelro", "-z", "separate-loadable-segments"];

pub(super) fn compile(
    job: &ImageJob,
    level: CpuLevel,
    stages: &Stages,
) -> Result<Image, CompileError> {
    let (machine, context) = (processor::machine(level)?, Context::default());
    let unit = stages.run("read", "", || Module::parse(&context, &job.unit.bitcode, "unit"));
    let unit = unit.map_err(CompileError::internal)?;
    let is_host = job.unit.domain == Domain::Host;
    let (image, kernels) = if is_host {
        stages.change("optimise", "", &unit, || host::optimise(&unit, &machine, level))?;
        (unit, Vec::new())
    } else {
        let image = Module::new(&context, "image");
        machine.adopt(&image);
        let mut kernels = Vec::new();
        for (module, kernel) in vectorise_all(&unit, job, level, stages)? {
            machine.adopt(&module);
            image.link(module).map_err(CompileError::internal)?;
            kernels.push(kernel);
        }
        stages.change("optimise", "", &image, || processor::optimise(&image, &machine, level))?;
        (image, kernels)
    };

    let has_imports = is_host
        || image.functions().iter().any(|it| it.name().starts_with(cpu_abi::HOST_SYMBOL_PREFIX));
    let generate = |form| {
        stages
            .run("generate", "", || machine.generate(&image, form))
            .map_err(|error| generator_error(&error.0, is_host))
    };
    let code = match job.emit {
        Emit::LlvmIr => image.to_text().into_bytes(),
        Emit::Assembly => generate(CodeForm::Assembly)?,
        Emit::Binary => {
            let object = generate(CodeForm::Object)?;
            // Host code takes these routines from the system's libraries instead.
            let support = (!is_host).then(anywarp_library::x86_support);
            let inputs: Vec<_> = [&object[..]].into_iter().chain(support).collect();
            let flags =
                [LINKER_FLAGS, if has_imports { &[] } else { &["--no-undefined"] }].concat();
            stages.run("link", "", || crate::lld::link_shared(&inputs, &flags))?
        }
    };
    let (target, facts) = (job.target, job.facts.clone());
    Ok(Image { target, abi_version: cpu_abi::VERSION, facts, code, kernels, warnings: Vec::new() })
}

/// Kernels have been validated, but host code may hold anything, such as wrong assembly.
fn generator_error(message: &str, is_host: bool) -> CompileError {
    if !is_host {
        return CompileError::internal(message);
    }
    let (headline, detail) = message.split_once('\n').unwrap_or((message, ""));
    let mut error = CompileError::invalid(None, format!("cannot generate code: {headline}"));
    error.diagnostics[0].detail = detail.into();
    error
}

/// Fails with the refusals of all the job's kernels.
fn vectorise_all<'c>(
    unit: &Module<'c>,
    job: &ImageJob,
    level: CpuLevel,
    stages: &Stages,
) -> Result<Vec<(Module<'c>, ImageKernel)>, CompileError> {
    let runtime = RuntimeLibrary::new(job);
    let (mut done, mut failure) = (Vec::new(), None::<CompileError>);
    for &index in &job.kernels {
        let signature =
            job.unit.entry(index).ok_or_else(|| CompileError::internal("no such kernel"))?;
        let module = unit.clone();
        let kernel = prepare(&module, signature, job, &runtime, stages)
            .and_then(|()| vectorise(&module, signature, job, level, stages));
        match (kernel, &mut failure) {
            (Ok(kernel), _) => done.push((module, kernel)),
            (Err(error), _) if error.kind == CompileErrorKind::Internal => return Err(error),
            (Err(error), Some(first)) => first.diagnostics.extend(error.diagnostics),
            (Err(error), None) => failure = Some(error),
        }
    }
    failure.map_or(Ok(done), Err)
}

/// Leaves one kernel, for this target, with all that it calls defined.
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
        define_arithmetic::run(module);
        Ok::<_, CompileError>(())
    })?;
    let runtime = runtime.needed_by(module, stages)?;
    stages.change("define", &signature.name, module, || {
        runtime.map(|runtime| runtime_library::link(module, runtime)).transpose()?;
        anywarp_library::link_math(module)
    })
}

fn vectorise(
    module: &Module<'_>,
    signature: &Signature,
    job: &ImageJob,
    level: CpuLevel,
    stages: &Stages,
) -> Result<ImageKernel, CompileError> {
    // A kernel may be called anything, `memcpy` included.
    let entry = format!("anywarp.entry.{}", signature.symbol);
    let simt = anywarp_simt::Job {
        signature,
        entry: &entry,
        block: job.facts.block.or(signature.required_block),
        simd: processor::simd(level),
        explain_undefined: &select_kernel::explain_undefined,
    };
    let result = stages.change("vectorise", &signature.name, module, || {
        multiply_add::run(module, level >= CpuLevel::V3);
        anywarp_simt::vectorise(module, &simt)
    })?;
    Ok(ImageKernel {
        signature: signature.clone(),
        entry,
        static_shared_bytes: result.static_shared_bytes,
        arena_bytes: result.arena_bytes,
        fault_sites: result.fault_sites,
    })
}
