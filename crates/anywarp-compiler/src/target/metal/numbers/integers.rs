//! LLVM's integer intrinsics, as instructions or as AIR's functions.

use anywarp_llvm::{IntTest, Module, Opcode, Value};

use crate::target::metal::code::{Code, intrinsic_of, sign_bit};

/// Finds the high half of a product of 64-bit numbers, which sources can only write with 128 bits,
/// before optimisation changes its shape.
pub(in crate::target::metal) fn narrow_wide_products(module: &Module<'_>) {
    for old in module.functions().into_iter().flat_map(Value::instructions) {
        if let Some((is_signed, factors)) = high_product(old) {
            let code = Code::before(module, old);
            old.replace_with(code.resize(high_half(&code, is_signed, factors), old.ty()));
        }
    }
}

fn high_product(cut: Value<'_>) -> Option<(bool, [Value<'_>; 2])> {
    let shift =
        (cut.is(Opcode::LLVMTrunc) && cut.ty().int_bits()? <= 64).then(|| cut.operand(0))?;
    // The guard that defines a long shift has not been folded yet.
    let is_guard = shift.is(Opcode::LLVMSelect) && shift.operand(0).as_u64() == Some(1);
    let shift = if is_guard { shift.operand(1) } else { shift };
    let is_half = (shift.is(Opcode::LLVMLShr) || shift.is(Opcode::LLVMAShr))
        && shift.ty().int_bits() == Some(128)
        && shift.operand(1).literal_bits() == Some(64);
    let product = is_half.then(|| shift.operand(0)).filter(|it| it.is(Opcode::LLVMMul))?;
    let factors = [0, 1].map(|index| product.operand(index));
    let fits = |extension, factor: &Value<'_>| match factor.literal_bits() {
        Some(bits) if extension == Opcode::LLVMSExt => i64::try_from(bits as i128).is_ok(),
        Some(bits) => u64::try_from(bits).is_ok(),
        None => factor.is(extension) && factor.operand(0).ty().int_bits() <= Some(64),
    };
    let both = |extension| factors.iter().all(|factor| fits(extension, factor));
    let is_signed = both(Opcode::LLVMSExt);
    (is_signed || both(Opcode::LLVMZExt)).then_some((is_signed, factors))
}

/// Of the product of the factors' low 64 bits.
fn high_half<'c>(code: &Code<'_, 'c>, is_signed: bool, factors: [Value<'c>; 2]) -> Value<'c> {
    let name = if is_signed { "mul_hi.s.i64" } else { "mul_hi.u.i64" };
    code.air(name, code.int(64), &factors.map(|factor| code.resize(factor, code.int(64))))
}

pub(super) fn lower<'c>(code: &Code<'_, 'c>, call: Value<'c>) -> Option<Value<'c>> {
    let name = intrinsic_of(call)?;
    let (x, y) = (*call.arguments().first()?, *call.arguments().last()?);
    let (ty, width) = (x.ty(), x.ty().int_bits()?);
    let wide = code.int(if width > 32 { 64 } else { 32 });
    let padding = wide.int_bits()? - width;
    let on_bits =
        |name: &str, arguments: &[Value<'c>]| code.air(&format!("{name}.{wide}"), wide, arguments);
    let zero_is_defined = code.context().const_bool(false);
    Some(match name.as_str() {
        "abs" => code.negate_if(code.is_negative(x), x),
        "smin" => code.pick(IntTest::LLVMIntSLT, x, y),
        "smax" => code.pick(IntTest::LLVMIntSGT, x, y),
        "umin" => code.pick(IntTest::LLVMIntULT, x, y),
        "umax" => code.pick(IntTest::LLVMIntUGT, x, y),
        "scmp" | "ucmp" => {
            let test = if name == "scmp" { IntTest::LLVMIntSLT } else { IntTest::LLVMIntULT };
            let [above, below] =
                [(y, x), (x, y)].map(|(a, b)| code.resize(code.icmp(test, a, b), call.ty()));
            code.sub(above, below)
        }
        "ctpop" => code.resize(on_bits("popcount", &[code.resize(x, wide)]), ty),
        "ctlz" => {
            let count = on_bits("clz", &[code.resize(x, wide), zero_is_defined]);
            code.resize(code.sub(count, wide.constant(padding.into())), ty)
        }
        "cttz" => {
            let stop = wide.constant(1_i64.checked_shl(width).unwrap_or(0));
            code.resize(on_bits("ctz", &[code.or(code.resize(x, wide), stop), zero_is_defined]), ty)
        }
        "bitreverse" => code.resize(
            code.shift_right(on_bits("reverse_bits", &[code.resize(x, wide)]), padding),
            ty,
        ),
        "bswap" => (0..width).step_by(8).fold(ty.zero(), |all, at| {
            code.or(code.shift_left(code.mask(code.shift_right(x, at), 0xff), width - 8 - at), all)
        }),
        "fshl" | "fshr" => {
            let (high, low) = (x, call.operand(1));
            let count = match width.is_power_of_two() {
                true => code.mask(y, (width - 1).into()),
                false => code.urem(y, ty.constant(width.into())),
            };
            // In two steps, so that neither is by the whole width.
            let rest = code.sub(ty.constant((width - 1).into()), count);
            match name == "fshl" {
                true => code.or(code.shl(high, count), code.lshr(code.shift_right(low, 1), rest)),
                false => code.or(code.shl(code.shift_left(high, 1), rest), code.lshr(low, count)),
            }
        }
        _ => {
            let (operation, kind) = name.split_once('.')?;
            let (result, overflows) = checked(code, operation, x, y)?;
            let limit = match operation {
                _ if kind == "with.overflow" => return Some(code.pair(result, overflows)),
                "uadd" => ty.all_ones(),
                "usub" => ty.zero(),
                _ => code.select(
                    code.is_negative(x),
                    ty.constant(sign_bit(ty)),
                    ty.constant(!sign_bit(ty)),
                ),
            };
            code.select(overflows, limit, result)
        }
    })
}

/// The wrapped result, and whether it wrapped.
fn checked<'c>(
    code: &Code<'_, 'c>,
    operation: &str,
    x: Value<'c>,
    y: Value<'c>,
) -> Option<(Value<'c>, Value<'c>)> {
    let result = match operation.get(1..)? {
        "add" => code.add(x, y),
        "sub" => code.sub(x, y),
        "mul" => code.mul(x, y),
        _ => return None,
    };
    let overflows = match operation {
        "uadd" => code.below(result, x),
        "usub" => code.below(x, y),
        "sadd" => code.is_negative(code.and(code.xor(x, result), code.xor(y, result))),
        "ssub" => code.is_negative(code.and(code.xor(x, result), code.xor(x, y))),
        _ => {
            let (is_signed, long) = (operation == "smul", code.int(64));
            let extend =
                |it| if is_signed { code.resize_signed(it, long) } else { code.resize(it, long) };
            let (low, factors) = (code.mul(extend(x), extend(y)), [x, y].map(extend));
            let low_differs = code.is_non_zero(code.xor(low, extend(result)));
            if x.ty().int_bits()? <= 32 {
                return Some((result, low_differs));
            }
            let expected = if is_signed { code.ashr(low, long.constant(63)) } else { long.zero() };
            let high = high_half(code, is_signed, factors);
            code.or(low_differs, code.is_non_zero(code.xor(high, expected)))
        }
    };
    Some((result, overflows))
}
