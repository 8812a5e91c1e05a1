//! Integer division, which vector units lack.
//!
//! A double holds the quotient of 32-bit integers closely enough to truncate it. Nor can that trap in an
//! inactive lane.

use anywarp_llvm::{Opcode, Value};

use super::{Mask, Widener};
use crate::LANES;

impl<'c> Widener<'_, 'c> {
    /// `None` if the integers are too wide.
    pub fn divide(&self, division: Value<'c>, mask: Mask<'c>) -> Option<Value<'c>> {
        use Opcode::*;
        let (code, opcode) = (self.code, division.opcode()?);
        let (dividend, divisor) = (self.vector(division.operand(0)), division.operand(1));
        let divisors = self.vector(divisor);
        let divisor =
            if self.shape(divisor).is_uniform() { self.scalar(divisor) } else { divisors };
        let divide = |signed, dividend: Value<'c>, divisor: Value<'c>| {
            let quotient = self.quotient(signed, dividend, divisor);
            match opcode {
                LLVMSDiv | LLVMUDiv => quotient,
                _ => code.sub(dividend, code.mul(quotient, self.in_each_lane(divisor))),
            }
        };
        match division.ty().int_bits()? {
            ..=32 => Some(divide(matches!(opcode, LLVMSDiv | LLVMSRem), dividend, divisor)),
            // Sizes and indices are declared this wide, but seldom need to be.
            64 => {
                let high = code.lshr(code.or(dividend, divisors), dividend.ty().constant(31));
                let is_large = mask.and(code, code.freeze(code.is_non_zero(high)));
                let narrow = |value: Value<'c>| match value.ty().is_vector() {
                    true => code.resize(value, code.int(32).vector(LANES)),
                    false => code.resize(value, code.int(32)),
                };
                let small = || divide(true, narrow(dividend), narrow(divisor));
                let results = code.if_likely(
                    code.not(is_large.any(code)),
                    || vec![code.resize(small(), dividend.ty())],
                    || self.copy_per_lane(division, mask).leaves,
                );
                Some(results[0])
            }
            _ => None,
        }
    }

    fn in_each_lane(&self, value: Value<'c>) -> Value<'c> {
        if value.ty().is_vector() { value } else { self.code.splat(value, LANES) }
    }

    /// `divisor` is a vector or a scalar.
    fn quotient(&self, signed: bool, dividend: Value<'c>, divisor: Value<'c>) -> Value<'c> {
        use Opcode::*;
        let (code, ty) = (self.code, dividend.ty());
        let bits = ty.scalar().int_bits().unwrap_or(32);
        // The excess is above the rounding errors, and below the gap to the next whole quotient.
        let (float, excess) = match bits {
            ..=16 => (code.context().f32(), 2_f64.powi(-20)),
            _ => (code.context().f64(), 2_f64.powi(-48)),
        };
        let (to_float, to_int) =
            if signed { (LLVMSIToFP, LLVMFPToSI) } else { (LLVMUIToFP, LLVMFPToUI) };
        let a = code.cast(to_float, dividend, float.vector(LANES));
        if divisor.ty().is_vector() {
            let b = code.cast(to_float, divisor, a.ty());
            return code.cast(to_int, code.binary(LLVMFDiv, a, b), ty);
        }
        let b = code.cast(to_float, divisor, float);
        let reciprocal = code.binary(LLVMFDiv, float.float_constant(1.0 + excess), b);
        let quotient = code.fmul(a, code.splat(reciprocal, LANES));
        // The signed conversion is the cheap one, and any other divisor leaves the top bit clear.
        let quotient = code.cast(LLVMFPToSI, quotient, ty);
        match signed {
            true => quotient,
            false => code.select(code.equal(divisor, divisor.ty().constant(1)), dividend, quotient),
        }
    }
}
