//! Arithmetic whose LLVM form is not the portable one.

use anywarp_llvm::{Builder, Module, Opcode, Type, Value, ValueKind};

use super::{all_instructions, declarations, direct_calls, refusal};

/// The intrinsics that LLVM would fold with the host's libm, or turn into calls to it.
const INEXACT: &[&str] = &[
    "acos", "asin", "atan", "atan2", "cos", "cosh", "exp", "exp10", "exp2", "ldexp", "log",
    "log10", "log2", "pow", "powi", "sin", "sinh", "tan", "tanh",
];

/// clang is asked for saturating casts, since it would fold a plain `(int)INFINITY` to poison. In
/// portable IR the plain instructions saturate, so only the casts of constants need the intrinsic.
pub(super) fn plain_float_casts(module: &Module<'_>) {
    for function in declarations(module) {
        let opcode = match function.intrinsic_name().as_deref() {
            Some("llvm.fptosi.sat") => Opcode::LLVMFPToSI,
            Some("llvm.fptoui.sat") => Opcode::LLVMFPToUI,
            _ => continue,
        };
        for call in direct_calls(function).into_iter().filter(|c| !c.operand(0).is_constant()) {
            let builder = Builder::before(module.context(), call);
            call.replace_with(builder.cast(opcode, call.operand(0), call.ty()));
        }
    }
}

/// The shim defines `1 / 0` and `1 << 32` where clang can evaluate the right operand. In a case such
/// as `1 / (x = 0)` only LLVM sees the constant, and the whole expression has become poison.
pub(super) fn refuse_folded_integers(module: &Module<'_>) {
    const MESSAGE: &str = "this divides a constant by zero, or shifts one by its width or more; \
                           put the right operand in a variable first";
    for instruction in all_instructions(module) {
        for (index, operand) in (0..).zip(instruction.operands()) {
            if operand.kind() == ValueKind::LLVMPoisonValueKind && is_lost(instruction, operand) {
                refusal::at(module, instruction, MESSAGE);
                instruction.set_operand(index, operand.ty().zero());
            }
        }
    }
}

/// clang itself uses poison only as the start of a vector or a struct.
fn is_lost(user: Value<'_>, poison: Value<'_>) -> bool {
    let ty = poison.ty();
    let is_start = user.is(Opcode::LLVMInsertElement) || user.is(Opcode::LLVMShuffleVector);
    // clang passes poison for the operands that some of AMD's built-ins leave out.
    let is_left_out = user.callee().is_some_and(|it| it.name().starts_with("llvm.amdgcn."));
    !is_left_out && (ty.int_bits().is_some() || ty.is_float() || (ty.is_vector() && !is_start))
}

/// Replaces inexact intrinsics and `frem` with `anywarp.math.*`.
pub(super) fn translate_math(module: &Module<'_>) {
    for function in declarations(module) {
        let intrinsic = function.intrinsic_name().unwrap_or_default();
        let Some(name) = intrinsic.strip_prefix("llvm.").filter(|name| INEXACT.contains(name))
        else {
            continue;
        };
        for call in direct_calls(function) {
            replace(module, call, if name == "powi" { "pown" } else { name }, &call.arguments());
        }
    }
    for remainder in all_instructions(module).filter(|at| at.is(Opcode::LLVMFRem)) {
        replace(module, remainder, "fmod", &remainder.operands());
    }
}

fn replace<'c>(module: &Module<'c>, instruction: Value<'c>, name: &str, arguments: &[Value<'c>]) {
    let (context, ty) = (module.context(), instruction.ty());
    let has_function = |ty: Type<'_>| ty.is_float() || ty.int_bits().is_some_and(|bits| bits <= 32);
    if !arguments.iter().all(|argument| has_function(argument.ty().scalar())) {
        return;
    }
    let builder = Builder::before(context, instruction);
    let Some(lanes) = ty.member_count() else {
        return instruction.replace_with(call_scalar(module, &builder, name, arguments));
    };
    let result =
        (0..lanes).map(|lane| context.const_i64(lane)).fold(ty.poison(), |result, lane| {
            let pick = |&argument: &Value<'c>| match argument.ty().is_vector() {
                true => builder.extract_element(argument, lane),
                false => argument,
            };
            let arguments: Vec<_> = arguments.iter().map(pick).collect();
            builder.insert_element(result, call_scalar(module, &builder, name, &arguments), lane)
        });
    instruction.replace_with(result);
}

/// The result has the type of the first argument. The 16-bit floats are computed in `float`.
pub(super) fn call_scalar<'c>(
    module: &Module<'c>,
    builder: &Builder<'c>,
    name: &str,
    arguments: &[Value<'c>],
) -> Value<'c> {
    let (context, ty) = (module.context(), arguments[0].ty());
    let (wide, suffix) = if ty == context.f64() { (ty, "f64") } else { (context.f32(), "f32") };
    let widen = |&argument: &Value<'c>| match argument.ty().is_float() {
        true => builder.cast(Opcode::LLVMFPExt, argument, wide),
        false => builder.resize_signed(argument, context.int(32)),
    };
    let arguments: Vec<_> = arguments.iter().map(widen).collect();
    let types: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
    let function = module.declare(&format!("anywarp.math.{name}.{suffix}"), wide.function(&types));
    builder.cast(Opcode::LLVMFPTrunc, builder.call(function, &arguments), ty)
}
