//! Exact operations on floats, in integer code on their bits.

use anywarp_llvm::{FloatTest, IntTest, Type, TypeKind, Value};

use crate::target::metal::code::{Code, sign_bit};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Format {
    bits: u32,
    fraction_bits: u32,
}

impl Format {
    pub const HALF: Self = Self { bits: 16, fraction_bits: 10 };
    pub const BFLOAT: Self = Self { bits: 16, fraction_bits: 7 };
    pub const FLOAT: Self = Self { bits: 32, fraction_bits: 23 };
    pub const DOUBLE: Self = Self { bits: 64, fraction_bits: 52 };

    pub fn of(ty: Type<'_>) -> Option<Self> {
        Some(match ty.kind() {
            TypeKind::LLVMHalfTypeKind => Self::HALF,
            TypeKind::LLVMBFloatTypeKind => Self::BFLOAT,
            TypeKind::LLVMFloatTypeKind => Self::FLOAT,
            TypeKind::LLVMDoubleTypeKind => Self::DOUBLE,
            _ => return None,
        })
    }

    fn bias(self) -> i64 {
        (1 << (self.bits - self.fraction_bits - 2)) - 1
    }

    fn least_normal(self) -> i64 {
        1 << self.fraction_bits
    }

    fn infinity(self) -> i64 {
        (2 * self.bias() + 1) << self.fraction_bits
    }

    fn least_quiet_nan(self) -> i64 {
        self.infinity() + self.least_normal() / 2
    }

    fn is_nan<'c>(self, code: &Code<'_, 'c>, magnitude: Value<'c>) -> Value<'c> {
        code.below(magnitude.ty().constant(self.infinity()), magnitude)
    }

    /// `classes` is the mask of `llvm.is.fpclass`.
    pub fn is_of_class<'c>(self, code: &Code<'_, 'c>, bits: Value<'c>, classes: u64) -> Value<'c> {
        let (size, negative) = (magnitude(code, bits), code.is_negative(bits));
        let (normal, infinity, quiet) =
            (self.least_normal(), self.infinity(), self.least_quiet_nan());
        // The first and last magnitude of each class, and its bit if negative and if positive.
        let table = [
            (infinity + 1, quiet - 1, 0, 0),
            (quiet, infinity + (normal - 1), 1, 1),
            (infinity, infinity, 2, 9),
            (normal, infinity - 1, 3, 8),
            (1, normal - 1, 4, 7),
            (0, 0, 5, 6),
        ];
        let (mut result, number) = (code.context().const_bool(false), |n| size.ty().constant(n));
        for (first, last, if_negative, if_positive) in table {
            let [yes, no] = [if_negative, if_positive]
                .map(|bit| code.context().const_bool(classes >> bit & 1 != 0));
            let within =
                code.icmp(IntTest::LLVMIntULE, code.sub(size, number(first)), number(last - first));
            result = code.or(code.and(within, code.select(negative, yes, no)), result);
        }
        result
    }

    pub fn compare<'c>(
        self,
        code: &Code<'_, 'c>,
        test: FloatTest,
        [x, y]: [Value<'c>; 2],
    ) -> Value<'c> {
        let is_unordered =
            code.or(self.is_nan(code, magnitude(code, x)), self.is_nan(code, magnitude(code, y)));
        let [x, y] =
            [x, y].map(|bits| code.negate_if(code.is_negative(bits), magnitude(code, bits)));
        // From its lowest bit, a test says whether it holds if equal, greater, less and unordered.
        let holds = |bit: u32| code.context().const_bool(test as u32 >> bit & 1 != 0);
        let unequal = code.select(code.less(x, y), holds(2), holds(1));
        code.select(is_unordered, holds(3), code.select(code.equal(x, y), holds(0), unequal))
    }

    /// Rounds to the nearest number of a format with fewer fraction bits, and ties to even.
    pub fn narrow<'c>(self, code: &Code<'_, 'c>, bits: Value<'c>, to: Self) -> Value<'c> {
        let (size, number) = (magnitude(code, bits), |n| bits.ty().constant(n));
        let (one, dropped) = (number(1), self.fraction_bits - to.fraction_bits);
        let at_least = |value, least| code.pick(IntTest::LLVMIntSGT, value, least);
        let at_most = |value, most| code.pick(IntTest::LLVMIntSLT, value, most);

        // Each exponent is one less than its field, to which the significand's top bit is added.
        let exponent = code.sub(at_least(code.shift_right(size, self.fraction_bits), one), one);
        let significand = code.sub(size, code.shift_left(exponent, self.fraction_bits));
        let exponent = code.sub(exponent, number(self.bias() - to.bias()));
        let normal_exponent = at_least(exponent, number(0));
        let shift = code.add(code.sub(normal_exponent, exponent), number(dropped.into()));
        let shift = at_most(shift, number((self.bits - 1).into()));
        let under_half = code.sub(code.shl(one, code.sub(shift, one)), one);
        let nudge = code.add(under_half, code.and(code.lshr(significand, shift), one));
        let rounded = code.lshr(code.add(significand, nudge), shift);
        let finite = code.add(code.shift_left(normal_exponent, to.fraction_bits), rounded);

        let payload = code.mask(code.shift_right(size, dropped), to.least_normal() - 1);
        let nan = code.or(payload, number(to.least_quiet_nan()));
        let size =
            code.select(self.is_nan(code, size), nan, at_most(finite, number(to.infinity())));
        with_sign(code, code.resize(size, code.int(to.bits)), code.is_negative(bits))
    }
}

fn magnitude<'c>(code: &Code<'_, 'c>, bits: Value<'c>) -> Value<'c> {
    code.mask(bits, !sign_bit(bits.ty()))
}

fn with_sign<'c>(code: &Code<'_, 'c>, magnitude: Value<'c>, is_negative: Value<'c>) -> Value<'c> {
    let ty = magnitude.ty();
    code.or(magnitude, code.select(is_negative, ty.constant(sign_bit(ty)), ty.zero()))
}

fn leading_zeros<'c>(code: &Code<'_, 'c>, value: Value<'c>) -> Value<'c> {
    code.intrinsic("llvm.ctlz", &[value, code.context().const_bool(false)])
}

pub(super) fn float_to_double<'c>(code: &Code<'_, 'c>, bits: Value<'c>) -> Value<'c> {
    let (from, to) = (Format::FLOAT, Format::DOUBLE);
    let (size, number) = (magnitude(code, bits), |n| bits.ty().constant(n));
    // A subnormal is shifted until it looks like the least normal numbers.
    let spare = number((from.bits - 1 - from.fraction_bits).into());
    let shift = code.intrinsic("llvm.usub.sat", &[leading_zeros(code, size), spare]);
    let rebias = code.sub(number(to.bias() - from.bias()), shift);
    let is_finite = code.below(size, number(from.infinity()));
    let rebias = code.select(is_finite, rebias, number(2 * (to.bias() - from.bias())));
    let rebias = code.select(code.is_non_zero(size), rebias, number(0));
    let long = |value, shift| code.shift_left(code.resize(value, code.int(to.bits)), shift);
    let moved = long(code.shl(size, shift), to.fraction_bits - from.fraction_bits);
    with_sign(code, code.add(moved, long(rebias, to.fraction_bits)), code.is_negative(bits))
}

pub(super) fn integer_to_double<'c>(
    code: &Code<'_, 'c>,
    value: Value<'c>,
    is_signed: bool,
) -> Value<'c> {
    let (to, long) = (Format::DOUBLE, code.int(64));
    let value = if is_signed { code.resize_signed(value, long) } else { code.resize(value, long) };
    let is_negative = code.and(code.is_negative(value), code.context().const_bool(is_signed));
    let size = code.negate_if(is_negative, value);
    let shift = leading_zeros(code, code.or(size, long.constant(1)));
    let (aligned, dropped) = (code.shl(size, shift), to.bits - 1 - to.fraction_bits);
    let significand = code.shift_right(aligned, dropped);
    let rest = code.add(code.mask(aligned, (1 << dropped) - 1), code.mask(significand, 1));
    let round_up = code.resize(code.below(long.constant(1 << (dropped - 1)), rest), long);
    // One less than the field, to which the significand's top bit is added.
    let exponent = code.sub(long.constant(to.bias() + 62), shift);
    let bits =
        code.add(code.shift_left(exponent, to.fraction_bits), code.add(significand, round_up));
    with_sign(code, code.select(code.is_non_zero(size), bits, long.zero()), is_negative)
}
