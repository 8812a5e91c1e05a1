//! What the GPUs' back ends share: from a prepared kernel to one that needs only the target's own
//! built-ins.
//!
//! [`lower`] is [`simplify`], [`check`] and [`finish`] in turn. A back end that has work of its own to
//! do between them calls them itself. The module keeps portable IR's layout and its line tables.
//!
//! Afterwards these built-ins remain, in any function: the thread and block indices and extents,
//! `lane.id`, `shared.dynamic`, `barrier`, `barrier.count`, `space.of`, [`EXIT`] and `warp.*`, though
//! matches and reductions only where the GPU has them. Only the kernel calls
//! those of [`hidden::Field`], which [`hidden::add_parameter`] lowers as `gpu_abi` describes.

mod collectives;
pub(super) mod conversions;
mod faults;
pub(super) mod hidden;
mod meetings;
pub(super) mod narrow_atomics;
pub(super) mod turns;

use anywarp_core::{CompileError, Diagnostic, FaultSite, ImageJob, Signature};
use anywarp_llvm::{AttributePlace, Block, Module, Opcode, Value};
use anywarp_simt::portable::{
    Cfg, Refusals, Rules, inline, is_per_thread, is_plain_access, is_shared_variable, waiting_loops,
};

pub(super) use self::faults::{EXIT, exit_if};
use crate::passes::select_kernel::explain_undefined;
use crate::stages::Stages;

/// Removes dead code, so that it is not refused.
const CLEAN_UP: &str = "function(simplifycfg,sroa<modify-cfg>,early-cse,\
    instcombine<no-verify-fixpoint>,lower-constant-intrinsics,sccp,adce,simplifycfg),globaldce";

pub(super) struct Gpu<'a> {
    /// Completes "is not supported on ...".
    pub place: &'a str,
    /// The most private memory that one function may have.
    pub private_bytes: u64,
    /// Whether a call is of an intrinsic, an assembly text or a declaration that the target knows.
    pub is_native: &'a dyn Fn(Value<'_>) -> bool,
}

pub(super) struct Lowered<'c> {
    pub kernel: Value<'c>,
    pub fault_sites: Vec<FaultSite>,
    /// The variables' sizes, each padded to its alignment.
    pub static_shared_bytes: u64,
    pub warnings: Vec<Diagnostic>,
    /// For each loop that waits for another thread, a block that every pass runs, and where it is.
    pub waits: Vec<(Block<'c>, Diagnostic)>,
}

pub(super) fn lower<'c>(
    module: &Module<'c>,
    signature: &Signature,
    job: &ImageJob,
    gpu: &Gpu<'_>,
    stages: &Stages,
) -> Result<Lowered<'c>, CompileError> {
    stages.change("simplify", &signature.name, module, || {
        let kernel = simplify(module, signature, job)?;
        check(module, kernel, gpu).into_result()?;
        finish(module, kernel)
    })
}

/// Inlines all but recursive, per-thread and very large functions, and returns the kernel. The index
/// built-ins' declarations get `range` attributes, or are folded where the block's shape decides them.
pub(super) fn simplify<'c>(
    module: &Module<'c>,
    signature: &Signature,
    job: &ImageJob,
) -> Result<Value<'c>, CompileError> {
    let kernel = module.function(&signature.symbol);
    let kernel =
        kernel.ok_or_else(|| CompileError::internal("the unit lacks one of its kernels"))?;
    let has = |place, name| kernel.attribute(place, name).is_some();
    let places = (0..kernel.parameters().len() as u32).map(AttributePlace::Parameter);
    let mut restricted: Vec<_> = places.filter(|&place| has(place, "noalias")).collect();
    collectives::expand(module, job.target);
    inline(module, kernel, job.facts.block.or(signature.required_block))?;
    module.run_passes(CLEAN_UP, None).map_err(CompileError::internal)?;

    // Threads that communicate lose `restrict`, but none can do so through memory that none writes.
    restricted.retain(|&place| !has(place, "noalias"));
    if !restricted.is_empty() {
        module.run_passes("cgscc(function-attrs)", None).map_err(CompileError::internal)?;
        for place in restricted.into_iter().filter(|&place| has(place, "readonly")) {
            kernel.add_attribute(place, module.context().attribute("noalias", 0));
        }
    }
    Ok(kernel)
}

/// A back end may add refusals of its own.
pub(super) fn check<'c>(module: &Module<'c>, kernel: Value<'c>, gpu: &Gpu<'_>) -> Refusals<'c> {
    let Gpu { place, private_bytes, is_native, .. } = *gpu;
    Rules { place, private_bytes, is_native, explain: &explain_undefined }.check(module, kernel)
}

/// Lowers faults, and gives the functions that stay calls the hidden values as parameters.
pub(super) fn finish<'c>(
    module: &Module<'c>,
    kernel: Value<'c>,
) -> Result<Lowered<'c>, CompileError> {
    let waits = waits(module)?;
    let locate = |wait: &Wait<'c>| {
        let mut place = Refusals::new(kernel);
        place.add(wait.source, "this loop waits for another thread".into());
        Some((wait.start.block(), place.into_diagnostics().pop()?))
    };
    let located = waits.iter().filter_map(locate).collect();
    let fault_sites = faults::run(module, &waits);
    hidden::pass_down(module, kernel);
    let static_shared_bytes = static_shared_bytes(module);
    Ok(Lowered { kernel, fault_sites, static_shared_bytes, warnings: Vec::new(), waits: located })
}

/// A loop of the user's that waits for another thread.
struct Wait<'c> {
    /// The first instruction of each pass.
    start: Value<'c>,
    source: Value<'c>,
}

fn waits<'c>(module: &Module<'c>) -> Result<Vec<Wait<'c>>, CompileError> {
    let observes = |instruction: Value<'_>| match instruction.opcode() {
        Some(Opcode::LLVMLoad) => !is_plain_access(instruction),
        Some(Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg) => instruction.is_used(),
        opcode => opcode == Some(Opcode::LLVMFence),
    };
    let mut functions = module.functions();
    functions.retain(|&function| !function.is_declaration() && !is_per_thread(function));
    if !functions.iter().flat_map(|function| function.instructions()).any(observes) {
        return Ok(Vec::new());
    }
    let mut waits = Vec::new();
    for function in functions {
        (module.run_function_passes(function, "lower-switch,fix-irreducible", None))
            .map_err(CompileError::internal)?;
        let cfg = Cfg::new(function);
        waits.extend(waiting_loops(&cfg).into_iter().filter_map(|waiting| {
            let start = cfg.blocks[waiting.header].first_ordinary()?;
            Some(Wait { start, source: waiting.source })
        }));
    }
    Ok(waits)
}

fn static_shared_bytes(module: &Module<'_>) -> u64 {
    let layout = module.layout();
    let variables =
        module.globals().into_iter().filter(|&it| is_shared_variable(it) && it.is_used());
    variables.fold(0, |end: u64, variable| {
        let align = variable.alignment().max(layout.align_of(variable.value_type()));
        let start = end.checked_next_multiple_of(align.into()).unwrap_or(u64::MAX);
        start.saturating_add(layout.size_of(variable.value_type()))
    })
}
