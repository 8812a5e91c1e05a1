//! What each scalar instruction and intrinsic computes, with portable IR's defined arithmetic.

use std::cmp::Ordering;

use anywarp_llvm::{AtomicOp, FloatTest, IntTest, Opcode};

/// Up to three inputs, zero-extended. Bits of a rule's result above `result_bits` are ignored.
#[derive(Clone, Copy)]
pub struct Inputs {
    pub a: u128,
    pub b: u128,
    pub c: u128,
    /// The width of `a`, and of the others where the operation wants them alike.
    pub bits: u32,
    pub result_bits: u32,
}

pub type Rule = fn(Inputs) -> u128;

pub const IDENTITY: Rule = |x| x.a;
pub const ADD: Rule = |x| x.a.wrapping_add(x.b);
pub const MULTIPLY: Rule = |x| x.a.wrapping_mul(x.b);
pub const EQUAL: Rule = |x| (x.a == x.b).into();
pub const SHIFT_RIGHT: Rule = |x| if x.b < x.bits.into() { x.a >> x.b } else { 0 };
pub const SELECT: Rule = |x| if x.a != 0 { x.b } else { x.c };
/// `c + a * b`, for a signed index `a`.
pub const ADD_SCALED: Rule = |x| x.c.wrapping_add((x.signed_a() as u128).wrapping_mul(x.b));
/// `a | b << c`, for `c` below 128.
pub const INSERT_BITS: Rule = |x| x.a | x.b << x.c;
/// `c` if `a` is `b`, or else `a`.
pub const COMPARE_EXCHANGE: Rule = |x| if x.a == x.b { x.c } else { x.a };

pub fn truncate(value: u128, bits: u32) -> u128 {
    value & (u128::MAX >> (128 - bits))
}

fn sign_extend(value: u128, bits: u32) -> i128 {
    (value << (128 - bits)) as i128 >> (128 - bits)
}

fn clamp_signed(value: i128, bits: u32) -> u128 {
    value.clamp(i128::MIN >> (128 - bits), i128::MAX >> (128 - bits)) as u128
}

fn clamp_unsigned(value: u128, bits: u32) -> u128 {
    value.min(truncate(u128::MAX, bits))
}

/// Exact for both widths.
fn widen(value: u128, bits: u32) -> f64 {
    if bits == 32 { f32::from_bits(value as u32).into() } else { f64::from_bits(value as u64) }
}

impl Inputs {
    fn signed_a(self) -> i128 {
        sign_extend(self.a, self.bits)
    }

    fn signed_b(self) -> i128 {
        sign_extend(self.b, self.bits)
    }

    fn sign_bit(self) -> u128 {
        1 << (self.bits - 1)
    }

    fn float_order(self) -> Option<Ordering> {
        widen(self.a, self.bits).partial_cmp(&widen(self.b, self.bits))
    }

    fn overflows_signed(self, exact: fn(i128, i128) -> Option<i128>) -> u128 {
        let fits = |value: i128| sign_extend(value as u128, self.bits) == value;
        (!exact(self.signed_a(), self.signed_b()).is_some_and(fits)).into()
    }

    fn overflows_unsigned(self, exact: fn(u128, u128) -> Option<u128>) -> u128 {
        exact(self.a, self.b).is_none_or(|value| truncate(value, self.bits) != value).into()
    }

    /// `a` and `b` joined, shifted left by `count` (at most `bits`), and cut to the high half.
    fn funnel(self, count: u32) -> u128 {
        self.a.checked_shl(count).unwrap_or(0) | self.b.checked_shr(self.bits - count).unwrap_or(0)
    }

    /// The float on `side` of the other, with -0 below +0. A NaN loses to a number.
    fn extreme(self, side: Ordering) -> u128 {
        let (a, b) = (widen(self.a, self.bits), widen(self.b, self.bits));
        if b.is_nan() || (!a.is_nan() && a.total_cmp(&b) == side) { self.a } else { self.b }
    }

    /// As [`Self::extreme`], but a NaN wins.
    fn extreme_or_nan(self, side: Ordering) -> u128 {
        let nan = [self.a, self.b].into_iter().find(|&value| widen(value, self.bits).is_nan());
        nan.unwrap_or_else(|| self.extreme(side))
    }
}

/// A rule that evaluates its body in `f32` or `f64`, as the inputs are.
macro_rules! float {
    (|$($name:ident),*| $body:expr) => {
        |x| if x.bits == 32 {
            $(let $name = f32::from_bits(x.$name as u32);)*
            $body.to_bits().into()
        } else {
            $(let $name = f64::from_bits(x.$name as u64);)*
            $body.to_bits().into()
        }
    };
}

/// A rule that rounds its body, once, to the result's float type.
macro_rules! to_float {
    (|$x:ident| $body:expr) => {
        |$x| match $x.result_bits {
            32 => ($body as f32).to_bits().into(),
            _ => ($body as f64).to_bits().into(),
        }
    };
}

/// Arithmetic, and casts other than `bitcast`.
pub fn instruction(opcode: Opcode) -> Option<Rule> {
    use Opcode::*;
    Some(match opcode {
        LLVMAdd => ADD,
        LLVMSub => |x| x.a.wrapping_sub(x.b),
        LLVMMul => MULTIPLY,
        LLVMUDiv => |x| x.a.checked_div(x.b).unwrap_or(u128::MAX),
        LLVMURem => |x| x.a.checked_rem(x.b).unwrap_or(x.a),
        LLVMSDiv => |x| match x.signed_b() {
            0 => u128::MAX,
            divisor => x.signed_a().wrapping_div(divisor) as u128,
        },
        LLVMSRem => |x| match x.signed_b() {
            0 => x.a,
            divisor => x.signed_a().wrapping_rem(divisor) as u128,
        },
        LLVMShl => |x| if x.b < x.bits.into() { x.a << x.b } else { 0 },
        LLVMLShr => SHIFT_RIGHT,
        LLVMAShr => |x| (x.signed_a() >> x.b.min(127)) as u128,
        LLVMAnd => |x| x.a & x.b,
        LLVMOr => |x| x.a | x.b,
        LLVMXor => |x| x.a ^ x.b,
        LLVMFNeg => |x| x.a ^ x.sign_bit(),
        LLVMFAdd => float!(|a, b| a + b),
        LLVMFSub => float!(|a, b| a - b),
        LLVMFMul => float!(|a, b| a * b),
        LLVMFDiv => float!(|a, b| a / b),
        LLVMFRem => float!(|a, b| a % b),
        LLVMTrunc | LLVMZExt | LLVMPtrToInt | LLVMPtrToAddr | LLVMIntToPtr | LLVMAddrSpaceCast => {
            IDENTITY
        }
        LLVMSExt => |x| x.signed_a() as u128,
        // Rust's own casts saturate, and turn NaN into 0.
        LLVMFPToUI => |x| clamp_unsigned(widen(x.a, x.bits) as u128, x.result_bits),
        LLVMFPToSI => |x| clamp_signed(widen(x.a, x.bits) as i128, x.result_bits),
        LLVMUIToFP => to_float!(|x| x.a),
        LLVMSIToFP => to_float!(|x| x.signed_a()),
        LLVMFPTrunc | LLVMFPExt => to_float!(|x| widen(x.a, x.bits)),
        _ => return None,
    })
}

/// Gives 1 where the exact result of an `add`, `sub` or `mul` does not fit.
pub fn overflow(opcode: Opcode, signed: bool) -> Option<Rule> {
    Some(match (opcode, signed) {
        (Opcode::LLVMAdd, true) => |x| x.overflows_signed(i128::checked_add),
        (Opcode::LLVMSub, true) => |x| x.overflows_signed(i128::checked_sub),
        (Opcode::LLVMMul, true) => |x| x.overflows_signed(i128::checked_mul),
        (Opcode::LLVMAdd, false) => |x| x.overflows_unsigned(u128::checked_add),
        (Opcode::LLVMSub, false) => |x| x.overflows_unsigned(u128::checked_sub),
        (Opcode::LLVMMul, false) => |x| x.overflows_unsigned(u128::checked_mul),
        _ => return None,
    })
}

pub fn int_test(test: IntTest) -> Rule {
    use IntTest::*;
    match test {
        LLVMIntEQ => EQUAL,
        LLVMIntNE => |x| (x.a != x.b).into(),
        LLVMIntUGT => |x| (x.a > x.b).into(),
        LLVMIntUGE => |x| (x.a >= x.b).into(),
        LLVMIntULT => |x| (x.a < x.b).into(),
        LLVMIntULE => |x| (x.a <= x.b).into(),
        LLVMIntSGT => |x| (x.signed_a() > x.signed_b()).into(),
        LLVMIntSGE => |x| (x.signed_a() >= x.signed_b()).into(),
        LLVMIntSLT => |x| (x.signed_a() < x.signed_b()).into(),
        LLVMIntSLE => |x| (x.signed_a() <= x.signed_b()).into(),
    }
}

/// A rule, and its third input. LLVM numbers a test as the set of outcomes for which it holds:
/// 1 equal, 2 greater, 4 less and 8 unordered.
pub fn float_test(test: FloatTest) -> (Rule, u128) {
    let rule: Rule = |x| {
        let outcome = match x.float_order() {
            Some(Ordering::Equal) => 1,
            Some(Ordering::Greater) => 2,
            Some(Ordering::Less) => 4,
            None => 8,
        };
        (x.c & outcome != 0).into()
    };
    (rule, test as u128)
}

/// `llvm.is.fpclass`, whose classes run from signalling and quiet NaN, then -inf up to +inf.
fn is_in_class(x: Inputs) -> u128 {
    use std::num::FpCategory::*;
    let (category, quiet_bit) = match x.bits {
        32 => (f32::from_bits(x.a as u32).classify(), 22),
        _ => (f64::from_bits(x.a as u64).classify(), 51),
    };
    let magnitude = match category {
        Nan => return x.b >> (x.a >> quiet_bit & 1),
        Zero => 0,
        Subnormal => 1,
        Normal => 2,
        Infinite => 3,
    };
    x.b >> if x.a & x.sign_bit() == 0 { 6 + magnitude } else { 5 - magnitude }
}

/// The intrinsics that work lane by lane, named without `llvm.` and type suffixes.
pub fn intrinsic(name: &str, fuse_multiply_add: bool) -> Option<Rule> {
    Some(match name {
        "expect" | "ssa.copy" | "arithmetic.fence" => IDENTITY,
        "ptrmask" => |x| x.a & x.b,
        "abs" => |x| x.signed_a().unsigned_abs(),
        "smin" => |x| x.signed_a().min(x.signed_b()) as u128,
        "smax" => |x| x.signed_a().max(x.signed_b()) as u128,
        "umin" => |x| x.a.min(x.b),
        "umax" => |x| x.a.max(x.b),
        "scmp" => |x| x.signed_a().cmp(&x.signed_b()) as i128 as u128,
        "ucmp" => |x| x.a.cmp(&x.b) as i128 as u128,
        "ctpop" => |x| x.a.count_ones().into(),
        "ctlz" => |x| (x.a.leading_zeros() - (128 - x.bits)).into(),
        "cttz" => |x| x.a.trailing_zeros().min(x.bits).into(),
        "bswap" => |x| x.a.swap_bytes() >> (128 - x.bits),
        "bitreverse" => |x| x.a.reverse_bits() >> (128 - x.bits),
        "fshl" => |x| x.funnel((x.c % u128::from(x.bits)) as u32),
        "fshr" => |x| x.funnel(x.bits - (x.c % u128::from(x.bits)) as u32),
        "uadd.sat" => |x| clamp_unsigned(x.a.saturating_add(x.b), x.bits),
        "usub.sat" => |x| x.a.saturating_sub(x.b),
        "sadd.sat" => |x| clamp_signed(x.signed_a().saturating_add(x.signed_b()), x.bits),
        "ssub.sat" => |x| clamp_signed(x.signed_a().saturating_sub(x.signed_b()), x.bits),
        "fptoui.sat" => return instruction(Opcode::LLVMFPToUI),
        "fptosi.sat" => return instruction(Opcode::LLVMFPToSI),
        "fabs" => |x| x.a & !x.sign_bit(),
        "copysign" => |x| x.a & !x.sign_bit() | x.b & x.sign_bit(),
        "canonicalize" => float!(|a| a * 1.0),
        "sqrt" => float!(|a| a.sqrt()),
        "fmuladd" if !fuse_multiply_add => float!(|a, b, c| a * b + c),
        "fma" | "fmuladd" => float!(|a, b, c| a.mul_add(b, c)),
        "minnum" | "minimumnum" => |x| x.extreme(Ordering::Less),
        "maxnum" | "maximumnum" => |x| x.extreme(Ordering::Greater),
        "minimum" => |x| x.extreme_or_nan(Ordering::Less),
        "maximum" => |x| x.extreme_or_nan(Ordering::Greater),
        "floor" => float!(|a| a.floor()),
        "ceil" => float!(|a| a.ceil()),
        "trunc" => float!(|a| a.trunc()),
        "round" => float!(|a| a.round()),
        "rint" | "nearbyint" | "roundeven" => float!(|a| a.round_ties_even()),
        "is.fpclass" => is_in_class,
        _ => return None,
    })
}

/// The step of an integer `llvm.vector.reduce.NAME`.
pub fn reduction(name: &str) -> Option<Rule> {
    match name {
        "add" => Some(ADD),
        "mul" => Some(MULTIPLY),
        "and" => instruction(Opcode::LLVMAnd),
        "or" => instruction(Opcode::LLVMOr),
        "xor" => instruction(Opcode::LLVMXor),
        "smin" | "smax" | "umin" | "umax" => intrinsic(name, false),
        _ => None,
    }
}

/// The new value, from the old value `a` and the operand `b`.
pub fn atomic(operation: AtomicOp) -> Option<Rule> {
    use AtomicOp::*;
    let named = |name| intrinsic(name, false);
    match operation {
        LLVMAtomicRMWBinOpXchg => Some(|x| x.b),
        LLVMAtomicRMWBinOpAdd => Some(ADD),
        LLVMAtomicRMWBinOpSub => instruction(Opcode::LLVMSub),
        LLVMAtomicRMWBinOpAnd => instruction(Opcode::LLVMAnd),
        LLVMAtomicRMWBinOpNand => Some(|x| !(x.a & x.b)),
        LLVMAtomicRMWBinOpOr => instruction(Opcode::LLVMOr),
        LLVMAtomicRMWBinOpXor => instruction(Opcode::LLVMXor),
        LLVMAtomicRMWBinOpMax => named("smax"),
        LLVMAtomicRMWBinOpMin => named("smin"),
        LLVMAtomicRMWBinOpUMax => named("umax"),
        LLVMAtomicRMWBinOpUMin => named("umin"),
        LLVMAtomicRMWBinOpFAdd => instruction(Opcode::LLVMFAdd),
        LLVMAtomicRMWBinOpFSub => instruction(Opcode::LLVMFSub),
        LLVMAtomicRMWBinOpFMax => named("maxnum"),
        LLVMAtomicRMWBinOpFMin => named("minnum"),
        LLVMAtomicRMWBinOpFMaximum => named("maximum"),
        LLVMAtomicRMWBinOpFMinimum => named("minimum"),
        LLVMAtomicRMWBinOpUIncWrap => Some(|x| if x.a >= x.b { 0 } else { x.a + 1 }),
        LLVMAtomicRMWBinOpUDecWrap => Some(|x| if x.a == 0 || x.a > x.b { x.b } else { x.a - 1 }),
        LLVMAtomicRMWBinOpUSubCond => Some(|x| x.a.checked_sub(x.b).unwrap_or(x.a)),
        LLVMAtomicRMWBinOpUSubSat => named("usub.sat"),
    }
}
