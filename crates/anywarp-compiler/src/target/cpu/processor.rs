//! What the vectoriser and LLVM are told about each CPU level, and how its code is optimised.

use anywarp_core::cpu_abi::HOST_SYMBOL_PREFIX;
use anywarp_core::{CompileError, CpuLevel};
use anywarp_llvm::{AttributePlace, Module, TargetMachine, Tuning, Value};
use anywarp_simt::Simd;

/// The vectoriser's output is already what should run. This turns its variables into SSA values,
/// removes the forms of each value that nothing uses, and tidies the loops.
const TIDYING: &str = "function(sroa<modify-cfg>,early-cse,adce,simplifycfg)";
const LOOPS: &str = "function(instcombine<no-verify-fixpoint>,jump-threading,simplifycfg,\
    loop-mssa(licm),loop(indvars,loop-deletion),early-cse<memssa>)";
const UNROLLING: &str = "function(loop-unroll<O2>,sroa<modify-cfg>,\
    early-cse,sink,simplifycfg),globaldce";
/// Stands for the last two in a huge function, whose scalar form has had its loops optimised.
const FRUGAL: &str = "function(instsimplify,simplifycfg,early-cse<memssa>,adce),globaldce";

/// A function with more blocks is huge. The time of LLVM's optimiser and of its register allocator
/// grows with the square of this number, and the largest usual kernels have a quarter as many.
const MOST_BLOCKS: usize = 1000;
const MOST_BLOCK_INSTRUCTIONS: usize = 3000;

pub(super) fn simd(level: CpuLevel) -> Simd {
    let (register_bits, masked_element_bytes) = match level {
        CpuLevel::V2 | CpuLevel::Neon => (128, None),
        CpuLevel::V3 => (256, Some(4)),
        CpuLevel::V4 => (512, Some(1)),
    };
    let registers = if matches!(level, CpuLevel::V4 | CpuLevel::Neon) { 32 } else { 16 };
    Simd {
        registers,
        register_bits,
        masked_element_bytes,
        has_mask_registers: level >= CpuLevel::V4,
    }
}

pub(super) fn machine(level: CpuLevel) -> Result<TargetMachine, CompileError> {
    match level {
        CpuLevel::Neon => {
            TargetMachine::new("aarch64-unknown-linux-gnu", "generic", "+neon,+reserve-x18")
        }
        _ => TargetMachine::new(crate::host::TRIPLE, level.name(), ""),
    }
    .map_err(CompileError::internal)
}

/// Prepares the vectoriser's output for the code generator.
pub(super) fn optimise(
    module: &Module<'_>,
    machine: &TargetMachine,
    level: CpuLevel,
) -> Result<(), CompileError> {
    prepare(module, level)?;
    let passes = |names| module.run_passes(names, Some(machine)).map_err(CompileError::internal);
    passes(TIDYING)?;
    if has_huge_function(module) {
        passes(FRUGAL)?;
    } else {
        passes(LOOPS)?;
        anywarp_simt::limit_unrolling(module);
        passes(UNROLLING)?;
    }
    anywarp_simt::slice_warps(module, simd(level))?;
    if !simd(level).has_mask_registers {
        anywarp_simt::widen_masks(module, simd(level))?;
    }
    anywarp_simt::allow_cancelling(module);
    Ok(())
}

/// All that code needs which is not to be optimised.
pub(super) fn prepare(module: &Module<'_>, level: CpuLevel) -> Result<(), CompileError> {
    describe_processor(module, level);
    if level == CpuLevel::Neon {
        check_host_calls(module)?;
    }
    module.verify().map_err(CompileError::internal)
}

pub(super) fn tuning(module: &Module<'_>) -> Tuning {
    let mut blocks = module.functions().into_iter().flat_map(Value::blocks);
    Tuning {
        interleaves: has_long_chains(module),
        has_many_blocks: has_huge_function(module),
        has_long_block: blocks.any(|block| block.instructions().len() > MOST_BLOCK_INSTRUCTIONS),
    }
}

fn has_huge_function(module: &Module<'_>) -> bool {
    module.functions().into_iter().any(|function| function.blocks().len() > MOST_BLOCKS)
}

/// Whether much of the code evaluates polynomials. Each step of one waits for the last, so a warp's
/// registers must take turns. To save registers, LLVM would finish one before it starts the next.
fn has_long_chains(module: &Module<'_>) -> bool {
    const LEAST_STEPS: usize = 16;
    const MOST_INSTRUCTIONS_PER_STEP: usize = 8;
    let is_step = |it: &&Value<'_>| {
        it.callee().and_then(Value::intrinsic_name).is_some_and(|name| name == "llvm.fma")
            && it.operand(2).is_constant()
    };
    module.functions().into_iter().flat_map(Value::blocks).any(|block| {
        let mut instructions = block.instructions();
        instructions.retain(|it| it.ty().is_vector());
        let steps = instructions.iter().filter(is_step).count();
        steps >= LEAST_STEPS && instructions.len() <= steps * MOST_INSTRUCTIONS_PER_STEP
    })
}

pub(super) fn describe_processor(module: &Module<'_>, level: CpuLevel) {
    let context = module.context();
    let width = simd(level).register_bits.to_string();
    for function in module.functions().into_iter().filter(|function| !function.is_declaration()) {
        let attributes = [
            context.string_attribute("prefer-vector-width", &width),
            context.string_attribute("min-legal-vector-width", &width),
            // No C library is there for LLVM to call.
            context.string_attribute("no-builtins", ""),
            context.attribute("nounwind", 0),
        ];
        // On macOS, x29 must always point to a frame record.
        let frames = (level == CpuLevel::Neon)
            .then(|| context.string_attribute("frame-pointer", "non-leaf"));
        for attribute in attributes.into_iter().chain(frames) {
            function.add_attribute(AttributePlace::Function, attribute);
        }
    }
}

/// macOS and Linux lay out the arguments that lie on AArch64's stack differently, so one image can
/// serve both only if there are none.
fn check_host_calls(module: &Module<'_>) -> Result<(), CompileError> {
    const REGISTERS: usize = 8;
    for function in module.functions() {
        let symbol = function.name();
        let Some(name) = symbol.strip_prefix(HOST_SYMBOL_PREFIX) else { continue };
        let types = function.value_type().parameter_types();
        let floats = types.iter().filter(|ty| ty.is_float()).count();
        let has_pair = types.iter().any(|ty| ty.int_bits() > Some(64));
        if floats > REGISTERS || types.len() - floats > REGISTERS || has_pair {
            let message = format!(
                "on AArch64, the host symbol `{name}` may take at most {REGISTERS} floats and \
                 {REGISTERS} other arguments, and no 128-bit integer"
            );
            return Err(CompileError::unsupported(None, message));
        }
    }
    Ok(())
}
