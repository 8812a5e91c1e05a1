//! The SIMT-to-SIMD vectoriser: turns a kernel of portable IR, written for one thread, into a function
//! that runs whole blocks with each warp of 32 lanes in vector registers.
//!
//! 1. `scalar` inlines and optimises the kernel, places its shared and private memory, and cuts it
//!    into regions at its barriers.
//! 2. `analysis` finds how each value differs between lanes, and where lanes part and meet.
//! 3. `widen` writes each region for one warp.
//! 4. `schedule` writes the loops that take a block's warps through the regions.
//!
//! [`stepped`] compiles a kernel for one thread instead, to be checked or debugged.
//!
//! docs/cpu-back-end.md explains the design.

mod analysis;
mod builtin;
mod cancelling;
mod code;
mod environment;
mod intrinsic;
mod ir;
mod lane_masks;
mod remarks;
mod scalar;
mod schedule;
mod slices;
pub mod stepped;
mod unrolling;
mod widen;

use anywarp_core::limits::WARP_LANES as LANES;
use anywarp_core::{CompileError, FaultKind, FaultSite, Signature};
use anywarp_llvm::{Module, Value};

use analysis::shape_rules::Inputs;
use analysis::threads::ThreadLayout;
pub use cancelling::run as allow_cancelling;
pub use lane_masks::widen_masks;
pub use remarks::Remarks;
pub use scalar::validate::ExplainUndefined;
use scalar::validate::{FaultSites, first_location};
pub use slices::run as slice_warps;
pub use unrolling::limit_unrolling;

/// The analyses and passes on portable IR that the GPUs' back ends need too.
pub mod portable {
    pub use crate::analysis::cfg::{Cfg, reverse_post_order};
    pub use crate::builtin::{Builtin, Reduction, Shuffle, WarpOp, space_number};
    pub use crate::intrinsic::is_hint;
    pub use crate::ir::{
        accessed, callees, calls_of, component_address, has_whole_bytes, is_per_thread,
        is_plain_access, is_struct, location, only_user, variable_for,
    };
    pub use crate::scalar::overlay::run as overlay_arrays;
    pub use crate::scalar::shared::is_shared_variable;
    pub use crate::scalar::simplify::{copy_by_value_parameters, inline};
    pub use crate::scalar::validate::{FaultSites, Refusals, Rules, first_location, private_bytes};
    pub use crate::scalar::waiting::waiting_loops;
}

/// What the processor's vector unit can do, where that changes which code is best.
#[derive(Clone, Copy, Debug)]
pub struct Simd {
    pub registers: u32,
    pub register_bits: u32,
    /// The narrowest element that can be loaded and stored under a mask, if any can.
    pub masked_element_bytes: Option<u32>,
    /// Masks have their own registers, and a masked store costs no more than a plain one.
    pub has_mask_registers: bool,
}

pub struct Job<'a> {
    pub signature: &'a Signature,
    /// The name to give the [`anywarp_core::cpu_abi::Entry`].
    pub entry: &'a str,
    /// The block shape, if the code may assume one.
    pub block: Option<[u32; 3]>,
    pub simd: Simd,
    pub explain_undefined: ExplainUndefined<'a>,
    /// Where to note what stays slow. The result then keeps line tables that are not valid.
    pub remarks: Option<&'a Remarks>,
}

pub struct Vectorised {
    pub static_shared_bytes: u64,
    pub arena_bytes: u64,
    pub fault_sites: Vec<FaultSite>,
}

/// Replaces the job's kernel with an entry point, the module's only external symbol.
///
/// `module` is portable IR in which every other definition is internal. The result is for any
/// little-endian 64-bit target, and still needs to be optimised.
pub fn vectorise(module: &Module<'_>, job: &Job<'_>) -> Result<Vectorised, CompileError> {
    let Some(kernel) = module.function(&job.signature.symbol) else {
        return Err(CompileError::internal("the unit lacks one of its kernels"));
    };
    let threads = ThreadLayout { block: job.block };
    let canonicalise = || canonicalise(module);

    simplify_and_validate(module, kernel, threads, job.explain_undefined)?;
    if scalar::checks::run(module, kernel) {
        module
            .run_function_passes(kernel, "simplifycfg,adce", None)
            .map_err(CompileError::internal)?;
        canonicalise()?;
    }
    let mut sites = FaultSites::default();
    sites.number_traps(module);
    let called: Vec<(Value<'_>, u32)> = (module.functions().into_iter())
        .filter(|&function| function != kernel && !function.is_declaration())
        .map(|function| (function, sites.add(FaultKind::StackOverflow, first_location(function))))
        .collect();
    called.iter().for_each(|&(function, _)| scalar::calls::allow_stopping(module, function));
    // Every message has its location by now, and copied code would carry the wrong scopes.
    if job.remarks.is_none() {
        module.strip_debug_info();
    }

    let shared = scalar::shared::run(module, job.signature.location.clone())?;
    scalar::spaces::run(module, shared.padded);
    scalar::calls::run(module, &called);
    scalar::memory_intrinsics::run(module, kernel);
    let private_bytes = scalar::private::run(module, kernel);
    canonicalise()?;
    let inputs =
        Inputs { layout: module.layout(), threads, slots: &[], full: true, is_whole_block: false };
    if scalar::row_walks::run(module, kernel, &inputs)? {
        canonicalise()?;
    }
    scalar::neighbours::run(module, kernel);
    scalar::loop_barriers::run(module, kernel, &inputs);
    scalar::pauses::run(module, kernel, &inputs);
    tracing::trace!("scalar kernel:\n{kernel}");
    let regions = scalar::regions::run(module, kernel)?;

    let plan = schedule::Plan::new(module, &regions, threads)?;
    let memory = schedule::Memory { shared_bytes: shared.padded, private_bytes };
    let arena_bytes = schedule::write_entry(module, job, kernel, &plan, memory, &mut sites)?;
    regions.regions.iter().map(|region| region.function).chain([kernel]).for_each(Value::erase);
    Ok(Vectorised { static_shared_bytes: shared.declared, arena_bytes, fault_sites: sites.0 })
}

fn simplify_and_validate<'c>(
    module: &Module<'c>,
    kernel: Value<'c>,
    threads: ThreadLayout,
    explain: ExplainUndefined<'_>,
) -> Result<(), CompileError> {
    scalar::simplify::run(module, kernel, threads)?;
    scalar::overlay::run(module, kernel);
    canonicalise(module)?;
    scalar::validate::run(module, kernel, explain)
}

fn canonicalise(module: &Module<'_>) -> Result<(), CompileError> {
    let passes = format!("function({})", scalar::regions::CANONICAL_FORM);
    module.run_passes(&passes, None).map_err(CompileError::internal)
}
