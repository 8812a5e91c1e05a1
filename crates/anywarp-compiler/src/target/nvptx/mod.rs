//! The back end for NVIDIA's GPUs; see docs/nvidia.md.
//!
//! Each kernel is lowered to NVVM IR and optimised alone, and LLVM writes PTX for them all.

mod alignment;
mod approximations;
mod arithmetic;
mod assembler;
mod atomics;
mod builtins;
mod check;
mod copies;
mod entry;
mod math;

use anywarp_core::{
    CompileError, Diagnostic, Emit, Image, ImageJob, ImageKernel, NvidiaTarget, Signature, gpu_abi,
};
use anywarp_llvm::{CodeForm, Context, Module, TargetMachine};
use anywarp_simt::portable::{overlay_arrays, private_bytes};

use super::gpu::{self, hidden};
use super::kernels;
use crate::stages::Stages;

const TRIPLE: &str = "nvptx64-nvidia-cuda";

/// A variant is compiled while its program runs, so this has only the passes that change what ptxas
/// makes of a kernel. Inlining and a first clean-up are done.
const PIPELINE: &str = "function(infer-address-spaces,early-cse<memssa>,correlated-propagation,\
    simplifycfg,reassociate,loop-mssa(licm<no-allowspeculation>,loop-rotate,licm,simple-loop-unswitch),\
    simplifycfg,instcombine<no-verify-fixpoint>,loop(indvars,loop-deletion,loop-unroll-full),\
    sroa<modify-cfg>,gvn,sccp,memcpyopt,dse,adce,loop-unroll<O2>,sroa<modify-cfg>,\
    infer-address-spaces,infer-alignment,instcombine<no-verify-fixpoint>,div-rem-pairs,simplifycfg),\
    cgscc(function-attrs),globaldce";

pub(super) fn compile(
    job: &ImageJob,
    target: NvidiaTarget,
    stages: &Stages,
) -> Result<Image, CompileError> {
    let ptxas = matches!(job.emit, Emit::Binary).then(|| assembler::find(job)).transpose()?;
    let machine = TargetMachine::new(TRIPLE, &target.processor(), &format!("+ptx{}", target.ptx));
    let (machine, context) = (machine.map_err(CompileError::internal)?, Context::default());
    let unit = stages.run("read", "", || kernels::read(&context, job))?;
    arithmetic::order_zeros(&unit);
    math::choose(&unit, job);

    let backend = Backend { job, target, machine: &machine, stages };
    let lower = |module: &Module<'_>, signature: &Signature| backend.lower(module, signature);
    let image = Module::new(&context, "image");
    machine.adopt(&image);
    let (mut kernels, mut warnings) = (Vec::new(), Vec::new());
    for (module, (kernel, own_warnings)) in kernels::lower_each(&unit, job, stages, lower)? {
        image.link(backend.optimise(module, &kernel)?).map_err(CompileError::internal)?;
        kernels.push(kernel);
        warnings.extend(own_warnings);
    }

    let mut code = match job.emit {
        Emit::LlvmIr => image.to_text().into_bytes(),
        _ => (stages.run("generate", "", || machine.generate(&image, CodeForm::Assembly)))
            .map_err(|error| CompileError::invalid(None, format!("cannot write PTX: {error}")))?,
    };
    if let Some(ptxas) = ptxas {
        code =
            stages.run("assemble", "", || assembler::run(ptxas, &code, target, &mut warnings))?;
    }
    let (target, facts) = (job.target, job.facts.clone());
    Ok(Image { target, abi_version: gpu_abi::VERSION, facts, code, kernels, warnings })
}

struct Backend<'a> {
    job: &'a ImageJob,
    target: NvidiaTarget,
    machine: &'a TargetMachine,
    stages: &'a Stages,
}

impl Backend<'_> {
    /// From a prepared kernel to NVVM IR.
    fn lower(
        &self,
        module: &Module<'_>,
        signature: &Signature,
    ) -> Result<(ImageKernel, Vec<Diagnostic>), CompileError> {
        let Self { job, target, stages, .. } = *self;
        let lowered = stages.change("simplify", &signature.name, module, || {
            math::link(module, job, target)?;
            let kernel = gpu::simplify(module, signature, job)?;
            // Sharing memory keeps arrays out of registers, so it is otherwise left to LLVM.
            if private_bytes(module, &kernel.instructions()) > check::RULES.private_bytes {
                overlay_arrays(module, kernel);
            }
            check::code(module, kernel, target)?;
            gpu::finish(module, kernel)
        })?;
        let with_hidden = hidden::add_parameter(module, lowered.kernel);
        let kernel = ImageKernel {
            signature: signature.clone(),
            entry: entry::name(&signature.symbol),
            static_shared_bytes: lowered.static_shared_bytes,
            arena_bytes: 0,
            takes_hidden: with_hidden.is_some(),
            fault_sites: lowered.fault_sites,
        };
        check::resources(&kernel, target)?;
        module.strip_debug_info();
        builtins::lower(module);
        entry::describe(module, with_hidden.unwrap_or(lowered.kernel), &kernel, job.facts.block);
        Ok((kernel, lowered.warnings))
    }

    fn optimise<'c>(
        &self,
        module: Module<'c>,
        kernel: &ImageKernel,
    ) -> Result<Module<'c>, CompileError> {
        let module = self.stages.run("optimise", &kernel.signature.name, || {
            let module = entry::move_constants_to_global(module)?;
            self.machine.adopt(&module);
            module.verify().map_err(CompileError::internal)?;
            module.run_passes(PIPELINE, Some(self.machine)).map_err(CompileError::internal)?;
            approximations::keep_on_hardware(&module);
            alignment::pass_on(&module)?;
            copies::widen(&module);
            arithmetic::lower_conversions(&module);
            atomics::lower(&module);
            gpu::narrow_atomics::hide_addresses(&module, 'l');
            Ok::<_, CompileError>(module)
        })?;
        self.stages.gave(&module);
        Ok(module)
    }
}
