//! Conversions between floats and 64-bit integers, which x86 has as vectors only from AVX-512 on.
//! Sizes and indices are declared that wide, but seldom need to be.

use anywarp_llvm::{FloatTest, Opcode, Value};

use super::{Mask, Widener};
use crate::{LANES, intrinsic};

impl<'c> Widener<'_, 'c> {
    /// `None` if the instruction is no such conversion, or needs no help.
    pub fn convert_wide(&self, conversion: Value<'c>, mask: Mask<'c>) -> Option<Value<'c>> {
        let (code, to) = (self.code, conversion.ty());
        let is_plain = |ty| ty == code.context().f32() || ty == code.context().f64();
        let to_signed = match intrinsic::name_of(conversion).as_deref() {
            _ if self.frame.simd.register_bits >= 512 => return None,
            Some("llvm.fptosi.sat") => Some(true),
            Some("llvm.fptoui.sat") => Some(false),
            _ if conversion.is(Opcode::LLVMSIToFP) || conversion.is(Opcode::LLVMUIToFP) => None,
            _ => return None,
        };
        let from = conversion.operand(0).ty();
        let (float, integer) = if to_signed.is_some() { (from, to) } else { (to, from) };
        if !is_plain(float) || integer.int_bits() != Some(64) {
            return None;
        }
        let (values, narrow) = (self.vector(conversion.operand(0)), code.int(32));
        let is_large = match to_signed {
            Some(_) => {
                let (size, limit) = (code.intrinsic("llvm.fabs", &[values]), 2_f64.powi(31));
                code.fcmp(FloatTest::LLVMRealOGE, size, values.ty().float_constant(limit))
            }
            None if conversion.is(Opcode::LLVMSIToFP) => {
                let shifted = code.add(values, values.ty().constant(1 << 31));
                code.is_non_zero(code.lshr(shifted, values.ty().constant(32)))
            }
            None => code.is_non_zero(code.lshr(values, values.ty().constant(31))),
        };
        let small = || match to_signed {
            Some(signed) => {
                let whole = self.saturate(values, narrow, signed)?;
                Some(code.resize_signed(whole, to.vector(LANES)))
            }
            None => {
                let whole = code.resize(values, narrow.vector(LANES));
                Some(code.cast(Opcode::LLVMSIToFP, whole, to.vector(LANES)))
            }
        };
        let is_large = mask.and(code, code.freeze(is_large)).any(code);
        let large = || self.each_lane(conversion, mask).leaves;
        code.if_likely(code.not(is_large), || Vec::from_iter(small()), large).pop()
    }
}
