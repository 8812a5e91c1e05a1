//! Keeps ptxas from computing an approximate instruction itself.
//!
//! For a constant operand it works out a more exact value than the hardware's, so a variant would
//! disagree with the general image. Such an operand is mixed with a zero that ptxas cannot know.

use anywarp_llvm::{Builder, Module, Opcode, Value};
use rustc_hash::FxHashSet;

use crate::passes::fast_math::is_inexact;

/// No launch has 2 GiB of shared memory.
const UNKNOWN_ZERO: &str = "mov.u32 $0, %dynamic_smem_size; shr.u32 $0, $0, 31;";

/// The module is optimised.
pub(super) fn keep_on_hardware(module: &Module<'_>) {
    let context = module.context();
    for function in module.functions() {
        let instructions = function.instructions();
        let inexact: Vec<_> = instructions.iter().copied().filter(|&it| is_inexact(it)).collect();
        let Some(start) = function.entry_block().filter(|_| !inexact.is_empty()) else { continue };
        let (known, mut zero) = (maybe_known(&instructions), None);
        for instruction in inexact {
            // A quotient is approximate only in its divisor's reciprocal.
            let Some((index, operand)) = (0..).zip(inputs(instruction)).last() else { continue };
            let (ty, Some(first)) = (operand.ty(), start.first_ordinary()) else { continue };
            if !operand.is_constant() && !known.contains(&operand) {
                continue;
            }
            let zero = *zero.get_or_insert_with(|| {
                let ty = context.int(32).function(&[]);
                Builder::before(context, first).call_address(
                    ty,
                    ty.assembly(UNKNOWN_ZERO, "=r"),
                    &[],
                )
            });
            let builder = Builder::before(context, instruction);
            let bits = context.int(module.layout().bits_of(ty) as u32);
            let (value, zero) = (builder.bitcast(operand, bits), builder.resize(zero, bits));
            let mixed = builder.binary(Opcode::LLVMXor, value, zero);
            instruction.set_operand(index, builder.bitcast(mixed, ty));
        }
    }
}

fn inputs(instruction: Value<'_>) -> Vec<Value<'_>> {
    if instruction.is(Opcode::LLVMCall) { instruction.arguments() } else { instruction.operands() }
}

/// The instructions that are constants on some path, as in the first pass of an unrolled loop.
fn maybe_known<'c>(instructions: &[Value<'c>]) -> FxHashSet<Value<'c>> {
    let (mut known, mut pending) = (FxHashSet::default(), instructions.to_vec());
    while let Some(instruction) = pending.pop() {
        let is_known = |it: &Value<'c>| it.is_constant() || known.contains(it);
        let inputs = inputs(instruction);
        let follows = match instruction.opcode() {
            Some(Opcode::LLVMPHI) => inputs.iter().any(is_known),
            Some(Opcode::LLVMSelect) => inputs.iter().filter(|it| is_known(it)).count() >= 2,
            Some(Opcode::LLVMLoad | Opcode::LLVMAlloca) => false,
            _ => !inputs.is_empty() && inputs.iter().all(is_known),
        };
        if follows && !is_inexact(instruction) && known.insert(instruction) {
            pending.extend(instruction.users());
        }
    }
    known
}
