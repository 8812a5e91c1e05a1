//! AMD's own intrinsics and inline assembly, which pass through if the processor has them.

use anywarp_core::AmdTarget;
use anywarp_llvm::{Builder, CodeForm, Module, TargetMachine, Value};
use anywarp_simt::portable::Refusals;
use rustc_hash::FxHashMap;

use super::entry::KERNEL_CONVENTION;
use super::{all_instructions, math, processor};
use crate::shim;

fn intrinsic(call: Value<'_>) -> Option<String> {
    call.callee()?.intrinsic_name().filter(|name| {
        name.starts_with("llvm.amdgcn.") || math::INTRINSICS.contains(&name.as_str())
    })
}

/// Whether [`check`] decides on this call.
pub(super) fn is_for_amd(call: Value<'_>) -> bool {
    intrinsic(call).is_some() || call.called_value().assembly_parts().is_some()
}

pub(super) fn check<'c>(
    module: &Module<'c>,
    target: AmdTarget,
    machine: &TargetMachine,
    refusals: &mut Refusals<'c>,
) {
    let (place, mut known) = (target.processor(), FxHashMap::default());
    let is_call = |it: &Value<'_>| it.is(anywarp_llvm::Opcode::LLVMCall) && is_for_amd(*it);
    for call in all_instructions(module).into_iter().filter(is_call) {
        let problem = known.entry(call.called_value()).or_insert_with(|| match intrinsic(call) {
            Some(name) => intrinsic_problem(&name, call, target)
                .map(|why| format!("the intrinsic `{name}` is not supported on {place}: {why}")),
            None => assembly_problem(module, call, machine)
                .map(|why| format!("this inline assembly is not for {place}: {why}")),
        });
        if let Some(message) = problem {
            refusals.add(call, message.clone());
        }
    }
}

fn intrinsic_problem(name: &str, call: Value<'_>, target: AmdTarget) -> Option<String> {
    let lanes = target.wave_lanes();
    if name == "llvm.amdgcn.ballot" {
        return (call.ty().int_bits() < Some(lanes)).then(|| format!("a wave has {lanes} lanes"));
    }
    if math::INTRINSICS.contains(&name) {
        return None;
    }
    let needed = shim::missing_amd_features(name, &target.processor());
    (!needed.is_empty()).then(|| format!("it needs `{needed}`"))
}

/// Assembles the call alone, since an error in the whole image would not say where it is.
fn assembly_problem<'c>(
    module: &Module<'c>,
    call: Value<'c>,
    machine: &TargetMachine,
) -> Option<String> {
    let (text, constraints) = call.called_value().assembly_parts()?;
    // The fence that keeps an inexact operation from being folded.
    if text.is_empty() && constraints == "=v,0" {
        return None;
    }
    let context = module.context();
    let probe = Module::new(context, "probe");
    machine.adopt(&probe);
    let types = Vec::from_iter(call.arguments().into_iter().map(Value::ty));
    let kernel = probe.add_function("probe", context.void().function(&types));
    kernel.set_calling_convention(KERNEL_CONVENTION);
    let builder = Builder::at_end(context, kernel.append_block());
    let copy = builder.insert(call.clone_instruction());
    copy.remove_metadata("srcloc");
    for (index, argument) in (0..).zip(call.arguments()) {
        if argument.literal_bits().is_none() {
            copy.set_operand(index, kernel.parameter(index));
        }
    }
    if !copy.ty().is_void() {
        builder.store(copy, context.pointer(1).zero()).set_volatile(true);
    }
    builder.ret(None);
    probe.strip_debug_info();
    processor::set_version(&probe);
    let error = machine.generate(&probe, CodeForm::Object).err()?.0;
    let headline = error.lines().next().unwrap_or_default();
    // The assembler's line and column are those of the text, which the user's location replaces.
    let after_place = headline.strip_prefix("<inline asm>:").and_then(|it| it.split_once(' '));
    Some(after_place.map_or(headline, |(_, why)| why).trim_start_matches("error: ").to_owned())
}
