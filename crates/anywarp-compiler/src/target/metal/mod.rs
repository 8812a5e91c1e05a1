//! The Metal back end: portable IR to AIR, which is LLVM IR that Apple's driver compiles.
//!
//! LLVM has no code generator for it, so what one would legalise is rewritten here. A lowered
//! kernel is one function with scalar arithmetic, no generic pointer, and no call but of `air.*`.

mod air;
mod builtins;
mod code;
mod entry;
mod flow;
mod memory;
mod numbers;
mod output;
mod pointers;
mod refusals;

use anywarp_core::limits::{PRIVATE_BYTES, WARP_LANES};
use anywarp_core::{
    CompileError, Diagnostic, Emit, Image, ImageJob, ImageKernel, MetalTarget, Signature, gpu_abi,
};
use anywarp_llvm::{AttributePlace, Context, Module, Value};
use anywarp_simt::portable::{calls_of, copy_by_value_parameters, overlay_arrays, private_bytes};
use rustc_hash::FxHashSet;

use self::code::Code;
use self::entry::Entry;
use super::gpu::{self, Gpu};
use super::kernels;
use crate::stages::Stages;

/// With no native 64-bit integers, LLVM does not widen 32-bit arithmetic.
const LAYOUT: &str = "e-i64:64-i128:128-v16:16-v32:32-n8:16:32";

/// Apple's compiler optimises again, so this is what lowering gains by: it frees private arrays and
/// pointers from memory. No pass copies code across branches, which would part a SIMD-group.
const PIPELINE: &str = "sroa<modify-cfg>,early-cse<memssa>,simplifycfg,\
    loop-mssa(loop-instsimplify,loop-simplifycfg,licm<no-allowspeculation>,loop-rotate,licm),\
    simplifycfg,instcombine<no-verify-fixpoint>,loop(loop-deletion,loop-unroll-full),\
    sroa<modify-cfg>,gvn<no-pre;no-load-pre>,instcombine<no-verify-fixpoint>,dse,adce,simplifycfg";

/// None of these makes an intrinsic or a new type.
const TIDYING: &str = "instsimplify,early-cse,adce";

struct Lowered<'c> {
    entry: Entry<'c>,
    kernel: ImageKernel,
    warnings: Vec<Diagnostic>,
}

pub(super) fn compile(
    job: &ImageJob,
    target: MetalTarget,
    stages: &Stages,
) -> Result<Image, CompileError> {
    let context = Context::default();
    let unit = stages.run("read", "", || kernels::read(&context, job))?;
    air::use_fast_functions(&unit);
    let mut names = FxHashSet::default();
    let lowered = kernels::lower_each(&unit, job, stages, |module, signature| {
        lower(module, signature, entry_name(signature, &mut names), job, target, stages)
    })?;

    let module_of = |kernels: &[_]| {
        let module = output::new_module(&context, target);
        for (source, Lowered { entry, kernel, .. }) in kernels {
            output::add_kernel(&module, source, entry, &kernel.entry);
        }
        module.verify().map(|()| module).map_err(CompileError::internal)
    };
    let bitcode_of = |kernels: &[_]| {
        anywarp_metallib::bitcode(&module_of(kernels)?).map_err(CompileError::internal)
    };
    let code = stages.run("write", "", || match job.emit {
        Emit::LlvmIr | Emit::Assembly => Ok(module_of(&lowered)?.to_text().into_bytes()),
        Emit::Air => bitcode_of(&lowered),
        Emit::Binary => {
            let modules = lowered.chunks(1).map(bitcode_of).collect::<Result<Vec<_>, _>>()?;
            library(lowered.iter().map(|(_, it)| it.kernel.entry.as_str()).zip(&modules), target)
        }
    })?;

    let (kernels, warnings): (_, Vec<_>) =
        lowered.into_iter().map(|(_, it)| (it.kernel, it.warnings)).unzip();
    let (facts, warnings) = (job.facts.clone(), warnings.concat());
    Ok(Image { target: job.target, abi_version: gpu_abi::VERSION, facts, code, kernels, warnings })
}

fn lower<'c>(
    module: &Module<'c>,
    signature: &Signature,
    entry_name: String,
    job: &ImageJob,
    target: MetalTarget,
    stages: &Stages,
) -> Result<Lowered<'c>, CompileError> {
    let rules = Gpu { place: "Metal", private_bytes: PRIVATE_BYTES, is_native: &air::is_native };
    let name = &signature.name;
    let gpu::Lowered { kernel, fault_sites, warnings, .. } =
        stages.change("simplify", name, module, || {
            module.set_layout(LAYOUT);
            numbers::narrow_wide_products(module);
            module.function(&signature.symbol).inspect(|&it| copy_by_value_parameters(module, it));
            let kernel = gpu::simplify(module, signature, job)?;
            // Sharing memory keeps arrays out of registers, so it is otherwise left until later.
            if private_bytes(module, &kernel.instructions()) > PRIVATE_BYTES {
                overlay_arrays(module, kernel);
            }
            refusals::check(module, kernel, signature, gpu::check(module, kernel, &rules))?;
            builtins::lower_barrier_counts(module);
            let mut lowered = gpu::finish(module, kernel)?;
            let block = job.facts.block.or(signature.required_block);
            let wave = |builder| Code { module, builder };
            lowered.warnings =
                gpu::turns::run(module, &mut lowered, block, rules.place, WARP_LANES, wave)?;
            lowered.warnings.extend(memory::fence_warning(module, kernel, target));
            Ok::<_, CompileError>(lowered)
        })?;
    stages.change("optimise", name, module, || {
        module.strip_debug_info();
        inline_all(module, kernel)?;
        builtins::run(module, kernel);
        optimise(module, PIPELINE)
    })?;
    stages.change("lower", name, module, || {
        let entry = entry::build(module, kernel, signature, job.facts.block);
        let static_shared_bytes = legalise(module, entry.function, target)?;
        let kernel = ImageKernel {
            signature: signature.clone(),
            entry: entry_name,
            static_shared_bytes,
            arena_bytes: 0,
            takes_hidden: entry.takes_hidden,
            fault_sites,
        };
        Ok(Lowered { entry, kernel, warnings })
    })
}

/// Only the runtime library's functions are left by now.
fn inline_all<'c>(module: &Module<'c>, kernel: Value<'c>) -> Result<(), CompileError> {
    let mut functions = module.functions();
    functions.retain(|&function| function != kernel && !function.is_declaration());
    if functions.is_empty() {
        return Ok(());
    }
    for function in functions {
        for holder in calls_of(function).into_iter().chain([function]) {
            holder.remove_attribute(AttributePlace::Function, "noinline");
        }
        let always = module.context().attribute("alwaysinline", 0);
        function.add_attribute(AttributePlace::Function, always);
    }
    module.run_passes("always-inline,globaldce", None).map_err(CompileError::internal)
}

/// Each step may use what the later ones remove. Gives the size of static shared memory.
fn legalise<'c>(
    module: &Module<'c>,
    function: Value<'c>,
    target: MetalTarget,
) -> Result<u64, CompileError> {
    overlay_arrays(module, function);
    flow::make_reducible(module, function)?;
    flow::remove_unreachable(module, function);
    memory::expand_copies(module, function);
    memory::split_aggregates(module, function);
    numbers::scalarise(module, function)?;
    memory::unfold_addresses(module, function);
    memory::narrow_atomics(module, function, target);
    let static_shared_bytes = pointers::resolve(module, function)?;
    memory::call_atomics(module, function);
    numbers::run(module, function);
    optimise(module, TIDYING)?;
    output::audit(function).map(|()| static_shared_bytes)
}

/// Runs function passes on the one function that is left, and drops what it no longer uses.
fn optimise(module: &Module<'_>, passes: &str) -> Result<(), CompileError> {
    module
        .run_passes(&format!("function({passes}),globaldce"), None)
        .map_err(CompileError::internal)
}

/// An identifier, as Metal's own functions have, that no other kernel of the job has.
fn entry_name(signature: &Signature, taken: &mut FxHashSet<String>) -> String {
    let mut name = signature.symbol.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    while name.is_empty() || !taken.insert(name.clone()) {
        name.push('_');
    }
    name
}

fn library<'a>(
    kernels: impl Iterator<Item = (&'a str, &'a Vec<u8>)>,
    target: MetalTarget,
) -> Result<Vec<u8>, CompileError> {
    let functions: Vec<_> =
        kernels.map(|(name, bitcode)| anywarp_metallib::Function { name, bitcode }).collect();
    let anywarp_core::MetalVersions { container, air, language } = target.versions();
    let versions =
        anywarp_metallib::Versions { macos: [target.macos as u16, 0], container, air, language };
    anywarp_metallib::library(&functions, versions).map_err(CompileError::internal)
}
