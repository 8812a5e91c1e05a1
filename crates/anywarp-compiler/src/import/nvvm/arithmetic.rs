//! The portable meaning of NVVM's arithmetic. NVIDIA's targets keep the intrinsic, whose result for a
//! NaN, or in the last bits of an approximation, may differ.

use anywarp_core::{TargetFamily, TargetTest};
use anywarp_llvm::{Builder, FloatTest, Module, Value};

use super::instructions::instruction_for;
use crate::import::{declarations, direct_calls, ptx, test_target};

pub(super) fn translate(module: &Module<'_>) {
    for (name, call) in calls(module) {
        let instruction = libdevice_name(&name).is_none().then(|| instruction_for(&name, call));
        if let Some(portable) =
            instruction.flatten().and_then(|it| ptx::evaluate(module, call, &it))
        {
            keep_for_nvidia(module, call, portable);
        }
    }
    // These come last, since the meanings of the others use them.
    for (name, call) in calls(module) {
        let Some(name) = libdevice_name(&name) else { continue };
        // libdevice's own definition is this intrinsic.
        if module.function(&name).is_none_or(|it| it.is_declaration()) {
            let function = module.declare(&name, call.called_type());
            let portable =
                Builder::before(module.context(), call).call(function, &call.arguments());
            keep_for_nvidia(module, call, portable);
        }
    }
}

/// Each call of an NVVM intrinsic, with what follows `llvm.nvvm.` in its name.
fn calls<'c>(module: &Module<'c>) -> Vec<(String, Value<'c>)> {
    let mut found = Vec::new();
    for function in declarations(module).filter(|function| function.is_intrinsic()) {
        if let Some(name) = function.name().strip_prefix("llvm.nvvm.") {
            found.extend(direct_calls(function).into_iter().map(|call| (name.to_owned(), call)));
        }
    }
    found
}

fn keep_for_nvidia<'c>(module: &Module<'c>, call: Value<'c>, portable: Value<'c>) {
    let builder = Builder::before(module.context(), call);
    let is_nvidia =
        test_target(module, &builder, TargetTest { family: TargetFamily::Nvidia, version: 0 });
    let native = builder.insert(call.clone_instruction());
    call.replace_with(builder.select(is_nvidia, native, portable));
}

/// For an operation with directed rounding, the function that `vendor_calls` defines.
fn libdevice_name(intrinsic: &str) -> Option<String> {
    let [operation, mode, ty @ ("f" | "d")] = intrinsic.split('.').collect::<Vec<_>>()[..] else {
        return None;
    };
    let (_, mode) =
        [("rz", "rz"), ("rm", "rd"), ("rp", "ru")].into_iter().find(|it| it.0 == mode)?;
    match (operation, ty) {
        ("fma", "f") => Some(format!("__nv_fmaf_{mode}")),
        ("fma", _) => Some(format!("__nv_fma_{mode}")),
        ("add" | "mul" | "div" | "rcp" | "sqrt", _) => Some(format!("__nv_{ty}{operation}_{mode}")),
        _ => None,
    }
}

/// Makes a subnormal number a zero of its sign.
pub(in crate::import) fn flush<'c>(
    module: &Module<'c>,
    builder: &Builder<'c>,
    value: Value<'c>,
) -> Value<'c> {
    let (context, ty) = (module.context(), value.ty());
    let least_normal = ty.scalar().float_constant(match ty.scalar() {
        lane if lane == context.f16() => 2f64.powi(-14),
        lane if lane == context.f32() || lane == context.bf16() => f32::MIN_POSITIVE.into(),
        lane if lane == context.f64() => f64::MIN_POSITIVE,
        _ => return value,
    });
    let least_normal =
        ty.member_count().map_or(least_normal, |lanes| builder.splat(least_normal, lanes as u32));
    let magnitude = builder.call(module.intrinsic("llvm.fabs", &[ty]), &[value]);
    let is_tiny = builder.fcmp(FloatTest::LLVMRealOLT, magnitude, least_normal);
    let zero = builder.call(module.intrinsic("llvm.copysign", &[ty]), &[ty.zero(), value]);
    builder.select(is_tiny, zero, value)
}
