//! LLVM's float intrinsics and conversions, as instructions or as AIR's functions.

use anywarp_llvm::{FloatTest, Opcode, Type, Value};

use super::formats::Format;
use crate::target::metal::code::{Code, intrinsic_of, sign_bit};

/// Intrinsics that AIR has for `float`, with its names for them.
const FUNCTIONS: [(&str, &str); 14] = [
    ("sqrt", "sqrt"),
    ("fma", "fma"),
    ("fmuladd", "fma"),
    ("fabs", "fabs"),
    ("floor", "floor"),
    ("ceil", "ceil"),
    ("trunc", "trunc"),
    ("rint", "rint"),
    ("nearbyint", "rint"),
    ("roundeven", "rint"),
    ("round", "round"),
    ("minnum", "fmin"),
    ("maxnum", "fmax"),
    ("canonicalize", ""),
];

fn air_name(intrinsic: &str) -> Option<&'static str> {
    FUNCTIONS.iter().find(|(name, _)| *name == intrinsic).map(|&(_, name)| name)
}

/// Computes in `float` what Metal lacks for 16-bit floats: the arithmetic of `bfloat`, and most
/// functions of either.
pub(super) fn promote<'c>(code: &Code<'_, 'c>, old: Value<'c>) -> Option<Value<'c>> {
    use Opcode::*;
    let context = code.context();
    let (float, is_short) = (context.f32(), |ty| ty == context.f16() || ty == context.bf16());
    let wide = |index| code.cast(LLVMFPExt, old.operand(index), float);
    let new = match old.opcode()? {
        opcode @ (LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFDiv) if old.ty() == context.bf16() => {
            code.binary(opcode, wide(0), wide(1))
        }
        opcode @ (LLVMSIToFP | LLVMUIToFP) if is_short(old.ty()) => {
            code.cast(opcode, old.operand(0), float)
        }
        opcode @ (LLVMFPToSI | LLVMFPToUI) if is_short(old.operand(0).ty()) => {
            return Some(code.cast(opcode, wide(0), old.ty()));
        }
        LLVMCall if is_short(old.ty()) => {
            let name = intrinsic_of(old)?;
            match air_name(&name)? {
                "fabs" => return None,
                "fma" if old.ty() == context.f16() => {
                    return Some(code.air("fma.f16", old.ty(), &old.arguments()));
                }
                _ => {}
            }
            let arguments: Vec<_> = (0..old.arguments().len() as u32).map(wide).collect();
            code.intrinsic(&format!("llvm.{name}"), &arguments)
        }
        _ => return None,
    };
    Some(code.cast(LLVMFPTrunc, new, old.ty()))
}

pub(super) fn lower<'c>(code: &Code<'_, 'c>, call: Value<'c>) -> Option<Value<'c>> {
    let (name, arguments) = (intrinsic_of(call)?, call.arguments());
    let (x, y) = (*arguments.first()?, *arguments.last()?);
    let (ty, format) = (x.ty(), Format::of(x.ty())?);
    let sign = sign_bit(code.bits_type(ty));
    Some(match (name.as_str(), air_name(&name)) {
        ("canonicalize", _) => code.fmul(x, ty.float_constant(1.0)),
        (_, Some(name)) if format == Format::FLOAT => {
            code.air(&format!("{name}.f32"), ty, &arguments)
        }
        ("fabs", _) => code.with_bits(ty, code.mask(code.bits(x), !sign)),
        ("copysign", _) => code
            .with_bits(ty, code.or(code.mask(code.bits(x), !sign), code.mask(code.bits(y), sign))),
        ("is.fpclass", _) => format.is_of_class(code, code.bits(x), y.as_u64()?),
        ("minnum" | "maxnum" | "minimum" | "maximum" | "minimumnum" | "maximumnum", _) => {
            extreme(code, &name, x, y)
        }
        ("fptosi.sat", _) => saturate(code, Opcode::LLVMFPToSI, x, call.ty())?,
        ("fptoui.sat", _) => saturate(code, Opcode::LLVMFPToUI, x, call.ty())?,
        _ => return None,
    })
}

/// With -0 below +0.
fn extreme<'c>(code: &Code<'_, 'c>, name: &str, x: Value<'c>, y: Value<'c>) -> Value<'c> {
    let (low, high) = if name.starts_with("min") { (x, y) } else { (y, x) };
    let is_lower_zero =
        code.and(code.fcmp(FloatTest::LLVMRealOEQ, low, high), code.is_negative(code.bits(low)));
    let is_better = code.or(code.fcmp(FloatTest::LLVMRealOLT, low, high), is_lower_zero);
    // A NaN wins, or in the `num` forms loses.
    let nan = if name.ends_with("num") { y } else { x };
    code.select(code.or(is_better, code.fcmp(FloatTest::LLVMRealUNO, nan, nan)), x, y)
}

fn saturate<'c>(
    code: &Code<'_, 'c>,
    opcode: Opcode,
    x: Value<'c>,
    to: Type<'c>,
) -> Option<Value<'c>> {
    let float = code.context().f32();
    let (x, width) = (code.cast(Opcode::LLVMFPExt, x, float), to.int_bits()? as i32);
    let is = |test, bound| code.fcmp(test, x, float.float_constant(bound));
    let converted = code.cast(opcode, x, to);
    Some(if opcode == Opcode::LLVMFPToUI {
        let capped =
            code.select(is(FloatTest::LLVMRealOGE, 2_f64.powi(width)), to.all_ones(), converted);
        code.select(is(FloatTest::LLVMRealOGT, 0.0), capped, to.zero())
    } else {
        let (bound, lowest) = (2_f64.powi(width - 1), sign_bit(to));
        let capped =
            code.select(is(FloatTest::LLVMRealOGE, bound), to.constant(!lowest), converted);
        let capped = code.select(is(FloatTest::LLVMRealOLE, -bound), to.constant(lowest), capped);
        code.select(is(FloatTest::LLVMRealUNO, 0.0), to.zero(), capped)
    })
}

/// Between `float` and integers, as Apple's compiler writes it.
pub(super) fn convert<'c>(code: &Code<'_, 'c>, old: Value<'c>) -> Option<Value<'c>> {
    use Opcode::*;
    let sign = match old.opcode()? {
        LLVMSIToFP | LLVMFPToSI => 's',
        LLVMUIToFP | LLVMFPToUI => 'u',
        _ => return None,
    };
    let x = old.operand(0);
    let wide = code.int(if x.ty().int_bits().or(old.ty().int_bits())? > 32 { 64 } else { 32 });
    if x.ty().is_float() {
        let converted = code.air(&format!("convert.{sign}.{wide}.f.f32"), wide, &[x]);
        return Some(code.resize(converted, old.ty()));
    }
    let x = if sign == 's' { code.resize_signed(x, wide) } else { code.resize(x, wide) };
    Some(code.air(&format!("convert.f.f32.{sign}.{wide}"), old.ty(), &[x]))
}
