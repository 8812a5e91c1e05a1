//! The CPU back end. `anywarp-simt` does the vectorising; this module takes a unit to it,
//! and its output through LLVM and lld.

mod host;
mod machines;
mod processor;
mod short_floats;

use anywarp_core::stepped_abi::Hook;
use anywarp_core::{
    CompileError, CpuLevel, Domain, Emit, Image, ImageJob, ImageKernel, Remark, Signature, cpu_abi,
};
use anywarp_llvm::{CodeForm, Context, Module, TargetMachine, Value};
use anywarp_simt::{Remarks, Vectorised};

pub use self::machines::prepare_cpu_generator;
use super::kernels;
use crate::passes::select_kernel;
use crate::stages::Stages;

/// The runtime's loader binds no symbol that an image defines. It also wants each segment on its own
/// pages in memory, which is lld's default.
const LINKER_FLAGS: &[&str] = &["--gc-sections", "-Bsymbolic", "-z", "norelro"];

pub(super) fn compile(
    job: &ImageJob,
    level: CpuLevel,
    stages: &Stages,
) -> Result<Image, CompileError> {
    machines::with(level, |machine| compile_with(job, level, machine, stages))
}

fn compile_with(
    job: &ImageJob,
    level: CpuLevel,
    machine: &TargetMachine,
    stages: &Stages,
) -> Result<Image, CompileError> {
    let context = Context::default();
    let unit = stages.run("read", "", || kernels::read(&context, job))?;
    let is_host = job.unit.domain == Domain::Host;
    if is_host && level == CpuLevel::Neon {
        let message = "host functions are supported only on x86-64; kernels run on AArch64 too";
        return Err(CompileError::unsupported(None, message));
    }
    let (image, kernels) = if is_host {
        stages.change("optimise", "", &unit, || host::optimise(&unit, machine, level))?;
        (unit, Vec::new())
    } else {
        let image = Module::new(&context, "image");
        machine.adopt(&image);
        let (mut kernels, is_stepped) = (Vec::new(), job.facts.checks || job.unit.has_debug_info);
        let lower = |module: &Module<'_>, signature: &Signature| match is_stepped {
            true => step(module, signature, job, level, stages),
            false => vectorise(module, signature, job, level, None, stages),
        };
        for (module, kernel) in kernels::lower_each(&unit, job, stages, lower)? {
            machine.adopt(&module);
            image.link(module).map_err(CompileError::internal)?;
            kernels.push(kernel);
        }
        stages.change("optimise", "", &image, || match is_stepped {
            true => processor::prepare(&image, level),
            false => processor::optimise(&image, machine, level),
        })?;
        (image, kernels)
    };

    let is_import = |name: String| {
        name.starts_with(cpu_abi::HOST_SYMBOL_PREFIX) || name.starts_with(Hook::PREFIX)
    };
    let has_imports = is_host || image.functions().into_iter().map(Value::name).any(is_import);
    let generate = |form| {
        stages
            .run("generate", "", || machine.generate_tuned(&image, form, processor::tuning(&image)))
            .map_err(|error| generator_error(&error.0, is_host))
    };
    let code = match job.emit {
        Emit::LlvmIr => image.to_text().into_bytes(),
        Emit::Assembly => generate(CodeForm::Assembly)?,
        Emit::Binary | Emit::Air => {
            let object = generate(CodeForm::Object)?;
            // Host code takes these routines from the system's libraries instead.
            let support = (!is_host).then(|| anywarp_library::support(level));
            let inputs: Vec<_> = [&object[..]].into_iter().chain(support).collect();
            let mut flags = LINKER_FLAGS.to_vec();
            flags.extend((!has_imports).then_some("--no-undefined"));
            // The loader moves the debugger's copy of the addresses by them.
            flags.extend(job.unit.has_debug_info.then_some("--emit-relocs"));
            stages.run("link", "", || crate::lld::link_shared(&inputs, &flags))?
        }
    };
    let (target, facts) = (job.target, job.facts.clone());
    Ok(Image { target, abi_version: cpu_abi::VERSION, facts, code, kernels, warnings: Vec::new() })
}

pub(super) fn explain(
    job: &ImageJob,
    level: CpuLevel,
    stages: &Stages,
) -> Result<Vec<Remark>, CompileError> {
    let (context, remarks) = (Context::default(), Remarks::default());
    let unit = kernels::read(&context, job)?;
    kernels::lower_each(&unit, job, stages, |module, signature| {
        vectorise(module, signature, job, level, Some(&remarks), stages)
    })?;
    Ok(remarks.into_list())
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

fn vectorise(
    module: &Module<'_>,
    signature: &Signature,
    job: &ImageJob,
    level: CpuLevel,
    remarks: Option<&Remarks>,
    stages: &Stages,
) -> Result<ImageKernel, CompileError> {
    short_floats::run(module, level);
    let entry = entry_name(signature);
    let simt = anywarp_simt::Job {
        signature,
        entry: &entry,
        block: job.facts.block.or(signature.required_block),
        simd: processor::simd(level),
        explain_undefined: &select_kernel::explain_undefined,
        remarks,
    };
    let result = stages
        .change("vectorise", &signature.name, module, || anywarp_simt::vectorise(module, &simt))?;
    Ok(describe(signature, result))
}

fn step(
    module: &Module<'_>,
    signature: &Signature,
    job: &ImageJob,
    level: CpuLevel,
    stages: &Stages,
) -> Result<ImageKernel, CompileError> {
    short_floats::run(module, level);
    let stepped = anywarp_simt::stepped::Job {
        signature,
        entry: &entry_name(signature),
        globals: &job.unit.state.globals,
        checks: job.facts.checks,
        has_debug_info: job.unit.has_debug_info,
        explain_undefined: &select_kernel::explain_undefined,
        name_of: &crate::import::names::source_name,
    };
    let compile = || anywarp_simt::stepped::compile(module, &stepped);
    Ok(describe(signature, stages.change("step", &signature.name, module, compile)?))
}

/// A kernel may be called anything, `memcpy` included.
fn entry_name(signature: &Signature) -> String {
    format!("anywarp.entry.{}", signature.symbol)
}

fn describe(signature: &Signature, result: Vectorised) -> ImageKernel {
    ImageKernel {
        signature: signature.clone(),
        entry: entry_name(signature),
        static_shared_bytes: result.static_shared_bytes,
        arena_bytes: result.arena_bytes,
        takes_hidden: false,
        fault_sites: result.fault_sites,
    }
}
