//! Decides once which multiply-adds are fused. Left to LLVM, a folded constant, a scalar and a
//! vector could each round differently, and variants of a kernel would disagree.

use anywarp_llvm::{Builder, Module, Opcode, Value};

pub(crate) fn run(module: &Module<'_>, fuse: bool) {
    let instructions = module.functions().into_iter().flat_map(Value::instructions);
    // Backwards, so that a sum still sees its product's flag.
    for instruction in instructions.rev().filter(|instruction| instruction.may_contract()) {
        settle_contraction(module, instruction);
    }
    let declarations = module.functions().into_iter();
    for function in declarations.filter(|f| f.intrinsic_name().as_deref() == Some("llvm.fmuladd")) {
        for call in function.users() {
            let builder = Builder::before(module.context(), call);
            let [a, b, c] = [0, 1, 2].map(|index| call.operand(index));
            let result = match fuse {
                true => builder.call(module.intrinsic("llvm.fma", &[call.ty()]), &[a, b, c]),
                false => builder.fadd(builder.fmul(a, b), c),
            };
            result.copy_fast_math_from(call);
            call.replace_with(result);
        }
    }
}

/// Replaces an operation that has the `contract` flag with one that has not: `llvm.fmuladd` if it adds
/// a product that has the flag too.
fn settle_contraction<'c>(module: &Module<'c>, instruction: Value<'c>) {
    use Opcode::*;
    let Some(opcode @ (LLVMFAdd | LLVMFSub | LLVMFMul)) = instruction.opcode() else { return };
    let builder = Builder::before(module.context(), instruction);
    let (left, right) = (instruction.operand(0), instruction.operand(1));
    let is_product =
        |value: Value<'c>| opcode != LLVMFMul && value.is(LLVMFMul) && value.may_contract();
    let signed = |value| if opcode == LLVMFSub { builder.fneg(value) } else { value };
    let fused = |terms: [Value<'c>; 3]| {
        builder.call(module.intrinsic("llvm.fmuladd", &[left.ty()]), &terms)
    };
    let settled = if is_product(left) {
        fused([left.operand(0), left.operand(1), signed(right)])
    } else if is_product(right) {
        fused([signed(right.operand(0)), right.operand(1), left])
    } else {
        builder.binary(opcode, left, right)
    };
    instruction.copy_fast_math_without_contract(settled);
    instruction.replace_with(settled);
}
