//! What LLVM is told about each processor, and how its code is optimised.

use anywarp_core::{AmdTarget, CompileError};
use anywarp_llvm::{AttributePlace, Module, TargetMachine};
use anywarp_simt::portable::{calls_of, is_per_thread};

use super::entry::KERNEL_CONVENTION;
use crate::shim;
use crate::target::gpu::conversions;

const TRIPLE: &str = "amdgcn-amd-amdhsa";

/// The newest that every HIP 6 runtime loads.
const CODE_OBJECT_VERSION: u32 = 500;

/// With a target machine, `default` includes AMDGPU's own passes. The vectoriser finds the packed
/// instructions.
const PIPELINE: &str = "default<O3>,function(slp-vectorizer,instcombine<no-verify-fixpoint>)";

pub(super) fn machine(target: AmdTarget) -> Result<TargetMachine, CompileError> {
    let spell = |(name, is_on)| format!("{}{name}", if is_on { '+' } else { '-' });
    // With halves of registers, LLVM 22 can overwrite one that a loop still needs; the kernel test
    // `half_types.cu` shows it.
    let whole_registers = "-real-true16".to_owned();
    let features = Vec::from_iter(target.features().map(spell).chain([whole_registers])).join(",");
    TargetMachine::new(TRIPLE, &target.processor(), &features).map_err(CompileError::internal)
}

/// A lane's share of the largest scratch area that a wave can be given.
pub(super) fn private_bytes(target: AmdTarget) -> u64 {
    let wave_bytes = match target.gfx {
        ..0x1100 => 1024 * ((1 << 13) - 1),
        0x1100..0x1200 => 256 * ((1 << 15) - 1),
        _ => 256 * ((1 << 18) - 1),
    };
    (wave_bytes / u64::from(target.wave_lanes())).min(anywarp_core::limits::PRIVATE_BYTES)
}

pub(super) fn describe(module: &Module<'_>, target: AmdTarget) {
    let context = module.context();
    let attributes = [
        context.string_attribute("target-cpu", &target.processor()),
        // No C library is there for LLVM to call.
        context.string_attribute("no-builtins", ""),
        // A grid holds only whole blocks.
        context.string_attribute("uniform-work-group-size", "true"),
        context.attribute("nounwind", 0),
        // The optimiser removes it from the functions that do not need it.
        context.attribute("convergent", 0),
    ];
    for function in module.functions().into_iter().filter(|function| !function.is_declaration()) {
        attributes.into_iter().for_each(|a| function.add_attribute(AttributePlace::Function, a));
        // LLVM assumes that a function which could be replaced needs every hidden argument.
        if function.calling_convention() != KERNEL_CONVENTION {
            function.clear_object_file_properties();
            function.internalise();
        }
        // On these, LLVM lets a busy callee take the scalar registers that its kernel reserves.
        if matches!(target.gfx, ..0x800 | 0x802 | 0x805) && is_per_thread(function) {
            for holder in calls_of(function).into_iter().chain([function]) {
                holder.remove_attribute(AttributePlace::Function, "noinline");
            }
            function.add_attribute(AttributePlace::Function, context.attribute("alwaysinline", 0));
        }
    }
    set_version(module);
}

/// Input IR may have named another.
pub(super) fn set_version(module: &Module<'_>) {
    shim::set_module_flag(module, "amdhsa_code_object_version", CODE_OBJECT_VERSION);
}

pub(super) fn optimise(module: &Module<'_>, machine: &TargetMachine) -> Result<(), CompileError> {
    set_version(module);
    module.verify().map_err(CompileError::internal)?;
    module.run_passes(PIPELINE, Some(machine)).map_err(CompileError::internal)?;
    // The optimiser could form them again.
    conversions::lower(module, None);
    Ok(())
}
