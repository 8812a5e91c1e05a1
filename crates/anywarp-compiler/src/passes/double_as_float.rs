//! The option that computes `double` as `float`.
//!
//! Every value keeps its type, so layouts and calls are unchanged. Each operation rounds its
//! operands to `float`, works in `float` and widens its result; optimisation then cancels the
//! conversions between operations.

use anywarp_llvm::{Builder, Module, Opcode, Type, Value};

/// Intrinsics whose one overloaded type is that of their result.
const INTRINSICS: &[&str] = &[
    "llvm.sqrt",
    "llvm.fma",
    "llvm.fmuladd",
    "llvm.minnum",
    "llvm.maxnum",
    "llvm.minimum",
    "llvm.maximum",
    "llvm.minimumnum",
    "llvm.maximumnum",
    "llvm.floor",
    "llvm.ceil",
    "llvm.trunc",
    "llvm.rint",
    "llvm.nearbyint",
    "llvm.round",
    "llvm.roundeven",
    "llvm.canonicalize",
];
/// Intrinsics that are overloaded on their result, and then on their first operand.
const TO_INTEGER: &[&str] = &[
    "llvm.fptosi.sat",
    "llvm.fptoui.sat",
    "llvm.lrint",
    "llvm.llrint",
    "llvm.lround",
    "llvm.llround",
];

pub(crate) fn run(module: &Module<'_>) {
    for instruction in module.functions().into_iter().flat_map(Value::instructions) {
        let is_double = |value: Value<'_>| narrow(module, value.ty()) != value.ty();
        if is_double(instruction) || instruction.operands().into_iter().any(is_double) {
            let builder = Builder::before(module.context(), instruction);
            if let Some(new) = in_float(module, &builder, instruction) {
                new.copy_fast_math_from(instruction);
                instruction.replace_with(builder.cast(Opcode::LLVMFPExt, new, instruction.ty()));
            }
        }
    }
}

fn narrow<'c>(module: &Module<'c>, ty: Type<'c>) -> Type<'c> {
    let context = module.context();
    match ty.member_count() {
        _ if ty.scalar() != context.f64() => ty,
        Some(lanes) => context.f32().vector(lanes as u32),
        None => context.f32(),
    }
}

/// `None` for what only moves a value, or is exact on its bits.
fn in_float<'c>(module: &Module<'c>, builder: &Builder<'c>, old: Value<'c>) -> Option<Value<'c>> {
    use Opcode::*;
    let round = |value: Value<'c>| builder.cast(LLVMFPTrunc, value, narrow(module, value.ty()));
    let operand = |index| round(old.operand(index));
    let result = narrow(module, old.ty());
    Some(match old.opcode()? {
        opcode @ (LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFDiv | LLVMFRem) => {
            builder.binary(opcode, operand(0), operand(1))
        }
        LLVMFCmp => builder.fcmp(old.float_test(), operand(0), operand(1)),
        opcode @ (LLVMFPToSI | LLVMFPToUI | LLVMSIToFP | LLVMUIToFP) => {
            builder.cast(opcode, operand(0), result)
        }
        LLVMFPTrunc if old.ty().scalar() != module.context().f32() => {
            builder.cast(LLVMFPTrunc, operand(0), result)
        }
        LLVMCall => {
            let function = float_form(module, old)?;
            builder.call(function, &old.arguments().into_iter().map(round).collect::<Vec<_>>())
        }
        _ => return None,
    })
}

fn float_form<'c>(module: &Module<'c>, call: Value<'c>) -> Option<Value<'c>> {
    let callee = call.callee()?;
    let result = narrow(module, call.ty());
    let types: Vec<_> = call.arguments().iter().map(|it| narrow(module, it.ty())).collect();
    let Some(name) = callee.intrinsic_name() else {
        let name = callee.name();
        let stem = name.strip_suffix(".f64").filter(|it| it.starts_with("anywarp.math."))?;
        return Some(module.declare(&format!("{stem}.f32"), result.function(&types)));
    };
    let overloads = match name.as_str() {
        name if INTRINSICS.contains(&name) => vec![result],
        name if TO_INTEGER.contains(&name) => vec![result, *types.first()?],
        "llvm.powi" => types,
        _ => return None,
    };
    Some(module.intrinsic(&name, &overloads))
}
