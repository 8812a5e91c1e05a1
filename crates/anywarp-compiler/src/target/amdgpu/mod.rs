//! The AMDGPU back end: takes each kernel from [`gpu`]'s output to LLVM's AMDGPU dialect, and the
//! image through LLVM and lld to an HSA code object. docs/amd.md describes the result.

mod atomics;
mod builtins;
mod entry;
mod layout;
mod math;
mod native;
mod processor;
mod spaces;
mod turns;
mod warps;

use anywarp_core::{
    AmdTarget, CompileError, Diagnostic, Emit, Image, ImageJob, ImageKernel, Signature, gpu_abi,
};
use anywarp_llvm::{CodeForm, Context, Module, TargetMachine, Value};
use anywarp_simt::portable::{overlay_arrays, private_bytes};

use super::gpu::{self, Gpu};
use super::kernels;
use crate::stages::Stages;

pub(super) fn compile(
    job: &ImageJob,
    target: AmdTarget,
    stages: &Stages,
) -> Result<Image, CompileError> {
    let (machine, context) = (processor::machine(target)?, Context::default());
    let unit = stages.run("read", "", || kernels::read(&context, job))?;
    stages.change("math", "", &unit, || math::choose(&unit, job, target))?;
    let image = Module::new(&context, "image");
    machine.adopt(&image);
    let (mut kernels, mut warnings) = (Vec::new(), Vec::new());
    let back_end = BackEnd { job, target, machine: &machine, stages };
    let lower = |module: &Module<'_>, signature: &Signature| back_end.lower(module, signature);
    for (module, (kernel, own_warnings)) in kernels::lower_each(&unit, job, stages, lower)? {
        image.link(module).map_err(CompileError::internal)?;
        kernels.push(kernel);
        warnings.extend(own_warnings);
    }
    stages.change("optimise", "", &image, || processor::optimise(&image, &machine))?;
    gpu::narrow_atomics::hide_addresses(&image, 'v');

    let generate = |form| {
        let code = stages.run("generate", "", || machine.generate(&image, form));
        // Such as a frame or a register count beyond the processor's.
        code.map_err(|error| {
            CompileError::unsupported(None, format!("cannot generate code for {target}: {error}"))
        })
    };
    let code = match job.emit {
        Emit::LlvmIr => image.to_text().into_bytes(),
        Emit::Assembly => generate(CodeForm::Assembly)?,
        Emit::Binary | Emit::Air => {
            let object = generate(CodeForm::Object)?;
            stages.run("link", "", || crate::lld::link_shared(&[&object], &["--no-undefined"]))?
        }
    };
    let (target, facts) = (job.target, job.facts.clone());
    Ok(Image { target, abi_version: gpu_abi::VERSION, facts, code, kernels, warnings })
}

struct BackEnd<'a> {
    job: &'a ImageJob,
    target: AmdTarget,
    machine: &'a TargetMachine,
    stages: &'a Stages,
}

impl BackEnd<'_> {
    fn lower(
        &self,
        module: &Module<'_>,
        signature: &Signature,
    ) -> Result<(ImageKernel, Vec<Diagnostic>), CompileError> {
        let Self { job, target, machine, stages } = *self;
        let gpu = Gpu {
            place: &target.processor(),
            private_bytes: processor::private_bytes(target),
            is_native: &native::is_for_amd,
        };
        let block = job.facts.block.or(signature.required_block);
        let lowered = stages.change("simplify", &signature.name, module, || {
            let kernel = gpu::simplify(module, signature, job)?;
            // Sharing memory keeps arrays out of registers, so it is otherwise left to LLVM.
            if private_bytes(module, &kernel.instructions()) > gpu.private_bytes {
                overlay_arrays(module, kernel);
            }
            let mut refusals = gpu::check(module, kernel, &gpu);
            native::check(module, target, machine, &mut refusals);
            atomics::check(module, target, &mut refusals);
            refusals.into_result()?;
            builtins::lower_barrier_counts(module);
            let mut lowered = gpu::finish(module, kernel)?;
            let wave =
                |builder| turns::Turning { amd: builtins::Intrinsics { module, builder }, target };
            let warnings =
                gpu::turns::run(module, &mut lowered, block, gpu.place, target.wave_lanes(), wave)?;
            lowered.warnings.extend(warnings);
            Ok::<_, CompileError>(lowered)
        })?;
        let static_shared_bytes = builtins::pad_shared(module, lowered.static_shared_bytes);
        if static_shared_bytes > target.shared_bytes() {
            let message = format!(
                "kernel `{}` has {static_shared_bytes} bytes of shared memory; the limit on {} is {}",
                signature.name,
                gpu.place,
                target.shared_bytes()
            );
            return Err(CompileError::limit(signature.location.clone(), message));
        }

        let takes_hidden = stages.change("lower", &signature.name, module, || {
            module.strip_debug_info();
            let with_hidden = gpu::hidden::add_parameter(module, lowered.kernel);
            entry::make_kernel(module, with_hidden.unwrap_or(lowered.kernel), signature, block);
            entry::copy_arguments_in_callees(module);
            builtins::lower(module, target);
            atomics::lower(module);
            layout::fix(module)?;
            machine.adopt(module);
            spaces::lower(module);
            processor::describe(module, target);
            Ok::<_, CompileError>(with_hidden.is_some())
        })?;
        let kernel = ImageKernel {
            signature: signature.clone(),
            entry: signature.symbol.clone(),
            static_shared_bytes,
            arena_bytes: 0,
            takes_hidden,
            fault_sites: lowered.fault_sites,
        };
        Ok((kernel, lowered.warnings))
    }
}

fn all_instructions<'c>(module: &Module<'c>) -> Vec<Value<'c>> {
    module.functions().into_iter().flat_map(Value::instructions).collect()
}
