//! Spells out the operations on 16-bit floats for which LLVM would call a routine, or leave SIMD
//! registers, once for each lane. Every result is rounded once, to the nearest.

use anywarp_core::CpuLevel;
use anywarp_llvm::{Builder, FloatTest, IntTest, Module, Opcode, Type, Value};

/// Their result in `float`, when rounded, is their result in a 16-bit type.
const COMPUTED_IN_FLOAT: &str = "sqrt floor ceil trunc rint nearbyint round roundeven minnum \
    maxnum minimum maximum minimumnum maximumnum";

pub(super) fn run(module: &Module<'_>, level: CpuLevel) {
    let context = module.context();
    let is_short = |ty: Type<'_>| [context.f16(), context.bf16()].contains(&ty.scalar());
    for old in module.functions().into_iter().flat_map(Value::instructions) {
        if is_short(old.ty()) || (old.operand_count() > 0 && is_short(old.operand(0).ty())) {
            let builder = Builder::before(context, old);
            let code = Code { module, builder, converts_half: level != CpuLevel::V2 };
            if let Some(new) = code.lower(old) {
                old.replace_with(new);
            }
        }
    }
}

struct Code<'m, 'c> {
    module: &'m Module<'c>,
    builder: Builder<'c>,
    /// Whether the processor converts between `half` and `float`.
    converts_half: bool,
}

impl<'c> Code<'_, 'c> {
    fn lower(&self, old: Value<'c>) -> Option<Value<'c>> {
        use Opcode::*;
        let (b, ty) = (&self.builder, old.ty());
        let wide = |index| self.to_float(old.operand(index));
        let source = (old.operand_count() > 0).then(|| old.operand(0))?;
        let (makes, takes) = (self.is_emulated(ty), self.is_emulated(source.ty()));
        let is_double = |ty: Type<'c>| ty.scalar() == b.context().f64();
        Some(match old.opcode()? {
            LLVMFPTrunc if is_double(source.ty()) => self.narrow(self.to_odd_float(source), ty),
            LLVMFPTrunc if makes && source.ty().scalar() == b.context().f32() => {
                self.narrow(source, ty)
            }
            opcode @ (LLVMFPExt | LLVMFPToSI | LLVMFPToUI) if takes => b.cast(opcode, wide(0), ty),
            opcode @ (LLVMSIToFP | LLVMUIToFP) if makes => {
                self.narrow(self.integer_to_odd_float(opcode, source)?, ty)
            }
            opcode @ (LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFDiv) if makes => {
                self.narrow(b.binary(opcode, wide(0), wide(1)), ty)
            }
            LLVMFNeg if makes => {
                let bits = self.bits(source);
                b.bitcast(b.xor(bits, bits.ty().constant(0x8000)), ty)
            }
            LLVMFCmp if takes => b.fcmp(old.float_test(), wide(0), wide(1)),
            LLVMCall => return self.lower_intrinsic(old),
            _ => return None,
        })
    }

    fn lower_intrinsic(&self, call: Value<'c>) -> Option<Value<'c>> {
        let (b, ty, name) = (&self.builder, call.ty(), call.callee()?.intrinsic_name()?);
        let wide = || call.arguments().into_iter().map(|x| self.to_float(x)).collect::<Vec<_>>();
        Some(match name.strip_prefix("llvm.")? {
            "fma" => self.narrow(self.multiply_add(&wide(), ty), ty),
            "fabs" if self.is_emulated(ty) => {
                let bits = self.bits(call.operand(0));
                b.bitcast(b.and(bits, bits.ty().constant(0x7fff)), ty)
            }
            "fptosi.sat" | "fptoui.sat" => {
                let wide = wide();
                b.call(self.module.intrinsic(&name, &[ty, wide[0].ty()]), &wide)
            }
            short if COMPUTED_IN_FLOAT.split_whitespace().any(|it| it == short) => {
                let wide = wide();
                self.narrow(b.call(self.module.intrinsic(&name, &[wide[0].ty()]), &wide), ty)
            }
            _ => return None,
        })
    }

    fn is_emulated(&self, ty: Type<'c>) -> bool {
        self.is_bfloat(ty) || (ty.scalar() == self.builder.context().f16() && !self.converts_half)
    }

    fn is_bfloat(&self, ty: Type<'c>) -> bool {
        ty.scalar() == self.builder.context().bf16()
    }

    fn bits(&self, value: Value<'c>) -> Value<'c> {
        let width = self.module.layout().bits_of(value.ty().scalar()) as u32;
        self.builder.bitcast(value, shaped(self.builder.context().int(width), value.ty()))
    }

    fn magnitude(&self, value: Value<'c>) -> Value<'c> {
        self.builder.call(self.module.intrinsic("llvm.fabs", &[value.ty()]), &[value])
    }

    fn to_float(&self, short: Value<'c>) -> Value<'c> {
        let (b, ty) = (&self.builder, short.ty());
        let (float, word) = (shaped(b.context().f32(), ty), shaped(b.context().int(32), ty));
        if !self.is_emulated(ty) {
            return b.cast(Opcode::LLVMFPExt, short, float);
        }
        let (bits, number) = (b.resize(self.bits(short), word), |n| word.constant(n));
        if self.is_bfloat(ty) {
            return b.bitcast(b.shl(bits, number(16)), float);
        }
        let size = b.and(bits, number(0x7fff));
        let below = |limit| b.icmp(IntTest::LLVMIntSLT, size, number(limit));
        let rebias = b.select(below(0x7c00), number(112 << 23), number(224 << 23));
        let normal = b.add(b.shl(size, number(13)), rebias);
        let least = float.float_constant(2_f64.powi(-24));
        let subnormal = self.bits(b.fmul(b.cast(Opcode::LLVMSIToFP, size, float), least));
        let sign = b.shl(b.xor(bits, size), number(16));
        b.bitcast(b.or(b.select(below(0x400), subnormal, normal), sign), float)
    }

    fn narrow(&self, float: Value<'c>, to: Type<'c>) -> Value<'c> {
        let b = &self.builder;
        if !self.is_emulated(to) {
            return b.cast(Opcode::LLVMFPTrunc, float, to);
        }
        let bits = self.bits(float);
        let number = |n| bits.ty().constant(n);
        let drop_bits = |value, count: i64| {
            let last_kept = b.and(b.lshr(value, number(count)), number(1));
            b.lshr(b.add(b.add(value, number((1 << (count - 1)) - 1)), last_kept), number(count))
        };
        let rounded = if self.is_bfloat(to) {
            drop_bits(bits, 16)
        } else {
            let size = b.and(bits, number(0x7fff_ffff));
            let below = |limit| b.icmp(IntTest::LLVMIntSLT, size, number(limit));
            let normal = drop_bits(b.sub(size, number(112 << 23)), 13);
            // The last bit of 0.5 is worth the least subnormal, so adding to it does the rounding.
            let anchor = float.ty().float_constant(0.5);
            let sum = b.fadd(b.bitcast(size, float.ty()), anchor);
            let subnormal = b.sub(self.bits(sum), self.bits(anchor));
            let finite = b.select(below(113 << 23), subnormal, normal);
            let sign = b.lshr(b.xor(bits, size), number(16));
            b.or(b.select(below(143 << 23), finite, number(0x7c00)), sign)
        };
        let is_nan = b.fcmp(FloatTest::LLVMRealUNO, float, float);
        let result = b.select(is_nan, number(0x7fff), rounded);
        b.bitcast(b.resize(result, shaped(b.context().int(16), to)), to)
    }

    /// Of the two floats around an inexact result, the one whose last bit is set. Rounding that to
    /// a narrower type gives what rounding the exact result would.
    fn odd(&self, nearest: Value<'c>, is_inexact: Value<'c>, is_past: Value<'c>) -> Value<'c> {
        let (b, bits) = (&self.builder, self.bits(nearest));
        let toward_zero = b.sub(bits, b.resize(is_past, bits.ty()));
        b.bitcast(b.or(toward_zero, b.resize(is_inexact, bits.ty())), nearest.ty())
    }

    fn to_odd_float(&self, double: Value<'c>) -> Value<'c> {
        let b = &self.builder;
        let nearest = b.cast(Opcode::LLVMFPTrunc, double, shaped(b.context().f32(), double.ty()));
        let back = b.cast(Opcode::LLVMFPExt, nearest, double.ty());
        let is_past = b.fcmp(FloatTest::LLVMRealOGT, self.magnitude(back), self.magnitude(double));
        self.odd(nearest, b.fcmp(FloatTest::LLVMRealONE, back, double), is_past)
    }

    fn integer_to_odd_float(&self, opcode: Opcode, mut integer: Value<'c>) -> Option<Value<'c>> {
        let (b, ty) = (&self.builder, integer.ty());
        let (width, double) = (ty.scalar().int_bits()?, shaped(b.context().f64(), ty));
        match width {
            ..=24 => return Some(b.cast(opcode, integer, shaped(b.context().f32(), ty))),
            25..=53 => {}
            54..=64 => {
                // The bits that a double may lack are gathered into the one above them.
                let (low, size) = (ty.constant(0x7ff), b.cast(opcode, integer, double));
                let odd = b.and(b.or(integer, b.add(b.and(integer, low), low)), b.not(low));
                let limit = double.float_constant(2_f64.powi(53));
                let fits = b.fcmp(FloatTest::LLVMRealOLT, self.magnitude(size), limit);
                integer = b.select(fits, integer, odd);
            }
            _ => return None,
        }
        Some(self.to_odd_float(b.cast(opcode, integer, double)))
    }

    /// Rounded to odd. The product is exact: in `float` for halves, and in `double` for `bfloat`s,
    /// which have a float's range.
    fn multiply_add(&self, terms: &[Value<'c>], short: Type<'c>) -> Value<'c> {
        let (b, is_bfloat) = (&self.builder, self.is_bfloat(short));
        let ty = shaped(if is_bfloat { b.context().f64() } else { b.context().f32() }, short);
        let [x, y, z] = [0, 1, 2].map(|index| b.cast(Opcode::LLVMFPExt, terms[index], ty));
        let minus = |left, right| b.binary(Opcode::LLVMFSub, left, right);
        let product = b.fmul(x, y);
        let sum = b.fadd(product, z);
        let of_z = minus(sum, product);
        let error = b.fadd(minus(product, minus(sum, of_z)), minus(z, of_z));
        let is_inexact = b.fcmp(FloatTest::LLVMRealONE, error, ty.zero());
        let signs = b.xor(self.bits(error), self.bits(sum));
        let is_past = b.and(is_inexact, b.icmp(IntTest::LLVMIntSLT, signs, signs.ty().zero()));
        let odd = self.odd(sum, is_inexact, is_past);
        if is_bfloat { self.to_odd_float(odd) } else { odd }
    }
}

/// `scalar`, or a vector of it as long as `like`.
fn shaped<'c>(scalar: Type<'c>, like: Type<'c>) -> Type<'c> {
    like.member_count().map_or(scalar, |count| scalar.vector(count as u32))
}
