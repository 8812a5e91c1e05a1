//! Portable IR's defined arithmetic, where PTX's instructions already give it.

use anywarp_llvm::{Builder, FloatTest, Module, Opcode, Type, Value};
use anywarp_simt::portable::calls_of;

/// PTX's `min` and `max` put -0 below +0, as `llvm.minimumnum` does, so no image can differ. This
/// comes before `lower_each`, which would otherwise settle the zeros with comparisons.
pub(super) fn order_zeros(unit: &Module<'_>) {
    for function in unit.functions() {
        let name = match function.intrinsic_name().as_deref() {
            Some("llvm.minnum") => "llvm.minimumnum",
            Some("llvm.maxnum") => "llvm.maximumnum",
            _ => continue,
        };
        for call in calls_of(function) {
            let builder = Builder::before(unit.context(), call);
            call.replace_with(builder.call(unit.intrinsic(name, &[call.ty()]), &call.arguments()));
        }
    }
}

/// This follows the optimiser, which would take `cvt` for LLVM's conversion and its undefined cases.
pub(super) fn lower_conversions(module: &Module<'_>) {
    for instruction in module.functions().into_iter().flat_map(Value::instructions) {
        let builder = || Builder::before(module.context(), instruction);
        let lowered = match instruction.opcode() {
            Some(opcode @ (Opcode::LLVMSIToFP | Opcode::LLVMUIToFP)) => {
                wide_to_float(&builder(), opcode, instruction)
            }
            _ => match instruction.callee().and_then(Value::intrinsic_name).as_deref() {
                Some("llvm.fptosi.sat") => saturate(module, &builder(), true, instruction),
                Some("llvm.fptoui.sat") => saturate(module, &builder(), false, instruction),
                _ => None,
            },
        };
        lowered.inspect(|&lowered| instruction.replace_with(lowered));
    }
}

/// LLVM converts an integer of 65 to 128 bits by calling a library that PTX lacks, and a wider one
/// in line. This is such a wider type for `ty`, if it needs one.
fn widened<'c>(builder: &Builder<'c>, ty: Type<'c>) -> Option<Type<'c>> {
    let wide = builder.context().int(129);
    let needs_it = (65..=128).contains(&ty.scalar().int_bits()?);
    needs_it.then(|| ty.member_count().map_or(wide, |lanes| wide.vector(lanes as u32)))
}

fn wide_to_float<'c>(builder: &Builder<'c>, opcode: Opcode, cast: Value<'c>) -> Option<Value<'c>> {
    let (value, is_signed) = (cast.operand(0), opcode == Opcode::LLVMSIToFP);
    let wide = widened(builder, value.ty())?;
    let value =
        if is_signed { builder.resize_signed(value, wide) } else { builder.resize(value, wide) };
    Some(builder.cast(opcode, value, cast.ty()))
}

/// `cvt` saturates. It gives 0 for a NaN only from `float` to 32 bits.
fn saturate<'c>(
    module: &Module<'c>,
    builder: &Builder<'c>,
    is_signed: bool,
    call: Value<'c>,
) -> Option<Value<'c>> {
    let (context, value, ty) = (module.context(), call.operand(0), call.ty());
    let unless_nan = |result| {
        builder.select(builder.fcmp(FloatTest::LLVMRealUNO, value, value), ty.zero(), result)
    };
    if let Some(wide) = widened(builder, ty) {
        return Some(unless_nan(saturate_wide(builder, is_signed, value, ty, wide)?));
    }
    let from =
        [(context.f32(), "f"), (context.f64(), "d")].into_iter().find(|it| it.0 == value.ty())?.1;
    let to = [(32, "i"), (64, "ll")].into_iter().find(|it| Some(it.0) == ty.int_bits())?.1;
    let name = format!("llvm.nvvm.{from}2{}{to}.rz", if is_signed { "" } else { "u" });
    let result = builder.call(module.intrinsic(&name, &[]), &[value]);
    Some(if (from, to) == ("f", "i") { result } else { unless_nan(result) })
}

fn saturate_wide<'c>(
    builder: &Builder<'c>,
    is_signed: bool,
    value: Value<'c>,
    ty: Type<'c>,
    wide: Type<'c>,
) -> Option<Value<'c>> {
    let double = builder.context().f64();
    let double = ty.member_count().map_or(double, |lanes| double.vector(lanes as u32));
    let value = builder.cast(Opcode::LLVMFPExt, value, double);
    let past = 2_f64.powi((ty.scalar().int_bits()? - u32::from(is_signed)) as i32);
    let highest = builder.lshr(ty.all_ones(), ty.constant(is_signed.into()));
    let lowest = if is_signed { -past } else { 0.0 };
    let inside = builder.resize(builder.cast(Opcode::LLVMFPToSI, value, wide), ty);
    let is = |test, bound| builder.fcmp(test, value, double.float_constant(bound));
    let bounded_above = builder.select(is(FloatTest::LLVMRealOGE, past), highest, inside);
    Some(builder.select(is(FloatTest::LLVMRealOLE, lowest), builder.not(highest), bounded_above))
}
