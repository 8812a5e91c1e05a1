//! Portable IR's defined arithmetic, where PTX's instructions already give it.

use anywarp_llvm::{Builder, Module, Opcode, Value};
use anywarp_simt::portable::calls_of;

use crate::target::gpu::conversions::{self, Conversion};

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
    conversions::lower(module, Some(saturate));
}

/// `cvt` saturates. It gives 0 for a NaN only from `float` to 32 bits.
fn saturate<'c>(conversion: &Conversion<'_, 'c>, value: Value<'c>) -> Value<'c> {
    let (context, sign) =
        (conversion.module.context(), if conversion.is_signed { "" } else { "u" });
    let to = match conversion.to.int_bits() {
        Some(32) => "i",
        Some(64) => "ll",
        _ => {
            let name = if conversion.is_signed { "llvm.fptosi.sat" } else { "llvm.fptoui.sat" };
            return conversion.call(name, &[conversion.to, value.ty()], &[value]);
        }
    };
    let (from, value) = match value.ty() == context.f64() {
        true => ("d", value),
        false => ("f", conversion.builder.cast(Opcode::LLVMFPExt, value, context.f32())),
    };
    let result = conversion.call(&format!("llvm.nvvm.{from}2{sign}{to}.rz"), &[], &[value]);
    if (from, to) == ("f", "i") { result } else { conversion.unless_nan(value, result) }
}
