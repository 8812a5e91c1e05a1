//! Takes from LLVM every choice that could change a floating-point result.
//!
//! What LLVM does with a fast-math flag depends on what else it knows, so a variant would round
//! differently from the general image. And it folds an approximate instruction to the exact value, or
//! with the host's libm, which is not what the hardware gives.

use anywarp_core::Target;
use anywarp_llvm::{AttributePlace, Builder, Module, Opcode, Value};

/// The intrinsics whose instructions are not correctly rounded, besides NVIDIA's `approx` ones.
const INEXACT: &[&str] = &[
    "llvm.exp",
    "llvm.exp2",
    "llvm.exp10",
    "llvm.log",
    "llvm.log2",
    "llvm.log10",
    "llvm.sin",
    "llvm.cos",
    "llvm.tanh",
    "llvm.pow",
    "llvm.amdgcn.rcp",
    "llvm.amdgcn.rsq",
    "llvm.amdgcn.sqrt",
    "llvm.amdgcn.exp2",
    "llvm.amdgcn.log",
    "llvm.amdgcn.sin",
    "llvm.amdgcn.cos",
];

/// Multiply-adds must be settled already.
pub(crate) fn run(module: &Module<'_>, target: Target) {
    let has_approximations = matches!(target, Target::Nvidia(_) | Target::Amd(_));
    for instruction in module.functions().into_iter().flat_map(Value::instructions) {
        if instruction.is(Opcode::LLVMFDiv) || instruction.is(Opcode::LLVMCall) {
            instruction.remove_metadata("fpmath");
        }
        let settled = match instruction.has_fast_math() {
            true => without_flags(module, instruction, has_approximations),
            false => instruction,
        };
        if has_approximations && is_inexact(settled) {
            hide_operands(module, settled, target);
        }
    }
}

/// Replaces the instruction, and returns the one new instruction that may be inexact.
fn without_flags<'c>(module: &Module<'c>, old: Value<'c>, keep_approximation: bool) -> Value<'c> {
    use Opcode::*;
    let builder = Builder::before(module.context(), old);
    let operand = |index| old.operand(index);
    let divides = old.is(LLVMFDiv) && old.may_use_reciprocal();
    let new = match (old.opcode(), old.callee()) {
        _ if divides => builder.binary(LLVMFDiv, old.ty().float_constant(1.0), operand(1)),
        (Some(opcode @ (LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFDiv | LLVMFRem)), _) => {
            builder.binary(opcode, operand(0), operand(1))
        }
        (Some(opcode @ (LLVMFPTrunc | LLVMFPExt)), _) => builder.cast(opcode, operand(0), old.ty()),
        (Some(LLVMFNeg), _) => builder.fneg(operand(0)),
        (Some(LLVMFCmp), _) => builder.fcmp(old.float_test(), operand(0), operand(1)),
        (Some(LLVMSelect), _) => builder.select(operand(0), operand(1), operand(2)),
        (Some(LLVMPHI), _) => builder.phi(old.ty(), &old.incoming()),
        (_, Some(callee)) if callee.is_intrinsic() => builder.call(callee, &old.arguments()),
        // The flags of any other call do not reach the operations inside it.
        _ => return old,
    };
    if keep_approximation && (old.is(LLVMFDiv) || intrinsic(old).as_deref() == Some("llvm.sqrt")) {
        old.copy_approximation(new);
    }
    old.replace_with(if divides { builder.fmul(operand(0), new) } else { new });
    new
}

fn intrinsic(call: Value<'_>) -> Option<String> {
    call.callee()?.intrinsic_name()
}

pub(crate) fn is_inexact(value: Value<'_>) -> bool {
    let Some(name) = intrinsic(value) else {
        return value.is(Opcode::LLVMFDiv) && value.may_approximate();
    };
    value.may_approximate() || name.contains(".approx") || INEXACT.contains(&name.as_str())
}

fn hide_operands<'c>(module: &Module<'c>, instruction: Value<'c>, target: Target) {
    let context = module.context();
    let builder = Builder::before(context, instruction);
    for (index, operand) in (0..).zip(instruction.operands()) {
        let ty = operand.ty();
        // A literal numerator is the same in every image, and 1 chooses the reciprocal instruction.
        let is_literal = index == 0 && instruction.is(Opcode::LLVMFDiv) && operand.is_constant();
        if !ty.scalar().is_float() || is_literal {
            continue;
        }
        let hidden = if let Target::Amd(_) = target {
            // AMD's code generator cannot always find a register for the intrinsic.
            let identity = ty.function(&[ty]);
            let call = builder.call_address(identity, identity.assembly("", "=v,0"), &[operand]);
            for name in ["memory", "nounwind", "willreturn"] {
                call.add_attribute(AttributePlace::Function, context.attribute(name, 0));
            }
            call
        } else {
            builder.call(module.intrinsic("llvm.arithmetic.fence", &[ty]), &[operand])
        };
        instruction.set_operand(index, hidden);
    }
}
