//! The portable meaning of NVVM's arithmetic. NVIDIA's targets keep the intrinsic, whose result for a
//! NaN, or in the last bits of an approximation, may differ.

use anywarp_core::{TargetFamily, TargetTest};
use anywarp_llvm::{Builder, FloatTest, Module, Opcode, Value};

use crate::import::test_target;

/// `name` follows `llvm.nvvm.`.
pub(super) fn translate<'c>(module: &Module<'c>, name: &[&str], call: Value<'c>) {
    let builder = Builder::before(module.context(), call);
    let Some(meaning) = Meaning::of(name, call) else { return };
    // libdevice's own definition is this intrinsic.
    if matches!(&meaning, Meaning::Directed(it) if module.function(it).is_some_and(|it| !it.is_declaration()))
    {
        return;
    }
    let flushes = name.contains(&"ftz");
    let flushed = |value| if flushes { flush(module, &builder, value) } else { value };
    let arguments: Vec<_> = call.arguments().into_iter().map(flushed).collect();
    let portable = flushed(meaning.build(module, &builder, &arguments, call));
    let is_nvidia =
        test_target(module, &builder, TargetTest { family: TargetFamily::Nvidia, version: 0 });
    let native = builder.insert(call.clone_instruction());
    call.replace_with(builder.select(is_nvidia, native, portable));
}

enum Meaning {
    Math(&'static str),
    Intrinsic(&'static str),
    Binary(Opcode),
    Reciprocal,
    /// The function of libdevice with this name, which `vendor_calls` defines.
    Directed(String),
    /// A rounding to a whole number, then a saturating conversion.
    ToInteger(&'static str, &'static str),
}

impl Meaning {
    fn of(name: &[&str], call: Value<'_>) -> Option<Self> {
        let (operation, modifiers) = name.split_first()?;
        let modifiers: Vec<_> = modifiers.iter().copied().filter(|&it| it != "ftz").collect();
        let to_integer = |conversion| {
            let modes = [
                ("rz", "llvm.trunc"),
                ("rn", "llvm.rint"),
                ("rm", "llvm.floor"),
                ("rp", "llvm.ceil"),
            ];
            let (_, rounding) = modes.into_iter().find(|(mode, _)| modifiers == [*mode])?;
            Some(Self::ToInteger(rounding, conversion))
        };
        if let (
            "add" | "mul" | "div" | "fma" | "rcp" | "sqrt",
            [mode @ ("rz" | "rm" | "rp"), ty @ ("f" | "d")],
        ) = (*operation, &modifiers[..])
        {
            let mode = mode.replace("rm", "rd").replace("rp", "ru");
            return Some(Self::Directed(match (*operation, *ty) {
                ("fma", "f") => format!("__nv_fmaf_{mode}"),
                ("fma", _) => format!("__nv_fma_{mode}"),
                _ => format!("__nv_{ty}{operation}_{mode}"),
            }));
        }
        let is_plain = matches!(
            modifiers[..],
            [] | ["approx" | "rn"]
                | ["f" | "d" | "f32" | "f64"]
                | ["approx" | "rn", "f" | "d" | "f32" | "f64"]
        );
        Some(match *operation {
            "f2i" | "f2ll" | "d2i" | "d2ll" => to_integer("llvm.fptosi.sat")?,
            "f2ui" | "f2ull" | "d2ui" | "d2ull" => to_integer("llvm.fptoui.sat")?,
            _ if !is_plain || !call.ty().is_float() => return None,
            "ex2" => Self::Math("exp2"),
            "lg2" => Self::Math("log2"),
            "sin" => Self::Math("sin"),
            "cos" => Self::Math("cos"),
            "rsqrt" => Self::Math("rsqrt"),
            "sqrt" => Self::Intrinsic("llvm.sqrt"),
            "fma" => Self::Intrinsic("llvm.fma"),
            "fabs" => Self::Intrinsic("llvm.fabs"),
            "fmin" => Self::Intrinsic("llvm.minimumnum"),
            "fmax" => Self::Intrinsic("llvm.maximumnum"),
            "floor" => Self::Intrinsic("llvm.floor"),
            "ceil" => Self::Intrinsic("llvm.ceil"),
            "trunc" => Self::Intrinsic("llvm.trunc"),
            "round" => Self::Intrinsic("llvm.rint"),
            "add" => Self::Binary(Opcode::LLVMFAdd),
            "mul" => Self::Binary(Opcode::LLVMFMul),
            "div" => Self::Binary(Opcode::LLVMFDiv),
            "rcp" => Self::Reciprocal,
            _ => return None,
        })
    }

    fn build<'c>(
        self,
        module: &Module<'c>,
        builder: &Builder<'c>,
        given: &[Value<'c>],
        call: Value<'c>,
    ) -> Value<'c> {
        let (ty, first) = (call.ty(), given[0]);
        match self {
            Self::Math(name) => {
                crate::import::arithmetic::call_scalar(module, builder, name, given)
            }
            Self::Intrinsic(name) => builder.call(module.intrinsic(name, &[ty]), given),
            Self::Binary(opcode) => builder.binary(opcode, first, given[1]),
            Self::Directed(name) => builder.call(module.declare(&name, call.called_type()), given),
            Self::Reciprocal => builder.binary(Opcode::LLVMFDiv, ty.float_constant(1.0), first),
            Self::ToInteger(rounding, conversion) => {
                let whole = builder.call(module.intrinsic(rounding, &[first.ty()]), given);
                builder.call(module.intrinsic(conversion, &[ty, first.ty()]), &[whole])
            }
        }
    }
}

/// Makes a subnormal number a zero of its sign.
pub(in crate::import) fn flush<'c>(
    module: &Module<'c>,
    builder: &Builder<'c>,
    value: Value<'c>,
) -> Value<'c> {
    let (context, ty) = (module.context(), value.ty());
    let least_normal = match ty {
        _ if ty == context.f32() => f32::MIN_POSITIVE.into(),
        _ if ty == context.f64() => f64::MIN_POSITIVE,
        _ => return value,
    };
    let magnitude = builder.call(module.intrinsic("llvm.fabs", &[ty]), &[value]);
    let is_tiny = builder.fcmp(FloatTest::LLVMRealOLT, magnitude, ty.float_constant(least_normal));
    let zero = builder.call(module.intrinsic("llvm.copysign", &[ty]), &[ty.zero(), value]);
    builder.select(is_tiny, zero, value)
}
