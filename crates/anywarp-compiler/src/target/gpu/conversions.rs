//! Conversions between floats and integers above 64 bits, for which LLVM would call a library that
//! GPUs lack.

use anywarp_llvm::{Builder, FloatTest, IntTest, Module, Opcode, Type, Value};

/// A target's own saturating conversion to an integer of up to 64 bits.
pub(in crate::target) type Saturate = for<'c> fn(&Conversion<'_, 'c>, Value<'c>) -> Value<'c>;

/// Without `saturate`, conversions to narrow integers stay as they are.
pub(in crate::target) fn lower(module: &Module<'_>, saturate: Option<Saturate>) {
    let is_wide = |ty: Type<'_>| ty.scalar().int_bits() > Some(64);
    for cast in module.functions().into_iter().flat_map(Value::instructions) {
        let intrinsic = cast.callee().and_then(Value::intrinsic_name);
        let (is_signed, to_integer) = match (cast.opcode(), intrinsic.as_deref()) {
            (Some(Opcode::LLVMSIToFP), _) if is_wide(cast.operand(0).ty()) => (true, false),
            (Some(Opcode::LLVMUIToFP), _) if is_wide(cast.operand(0).ty()) => (false, false),
            _ if saturate.is_none() && !is_wide(cast.ty()) => continue,
            (_, Some("llvm.fptosi.sat")) => (true, true),
            (_, Some("llvm.fptoui.sat")) => (false, true),
            _ => continue,
        };
        let builder = Builder::before(module.context(), cast);
        let conversion =
            Conversion { module, builder: &builder, is_signed, to: cast.ty().scalar() };
        let convert = |value| match saturate.filter(|_| !is_wide(cast.ty())) {
            _ if !to_integer => conversion.wide_to_float(value),
            Some(saturate) => saturate(&conversion, value),
            None => conversion.float_to_wide(value),
        };
        let (value, lane) = (cast.operand(0), |at| module.context().const_i64(at));
        cast.replace_with(match cast.ty().member_count() {
            Some(lanes) => (0..lanes).map(lane).fold(cast.ty().poison(), |vector, lane| {
                builder.insert_element(vector, convert(builder.extract_element(value, lane)), lane)
            }),
            None => convert(value),
        });
    }
}

/// Between scalars.
pub(in crate::target) struct Conversion<'a, 'c> {
    pub module: &'a Module<'c>,
    pub builder: &'a Builder<'c>,
    pub is_signed: bool,
    pub to: Type<'c>,
}

/// The format of `double`.
const FRACTION_BITS: i64 = 52;
const BIAS: i64 = 1023;

impl<'c> Conversion<'_, 'c> {
    pub fn call(&self, name: &str, overloads: &[Type<'c>], given: &[Value<'c>]) -> Value<'c> {
        self.builder.call(self.module.intrinsic(name, overloads), given)
    }

    pub fn unless_nan(&self, value: Value<'c>, result: Value<'c>) -> Value<'c> {
        let is_nan = self.builder.fcmp(FloatTest::LLVMRealUNO, value, value);
        self.builder.select(is_nan, self.to.zero(), result)
    }

    /// Shifts the significand into place.
    fn float_to_wide(&self, value: Value<'c>) -> Value<'c> {
        let Self { builder, to, is_signed, .. } = *self;
        let (word, double) = (builder.context().int(64), builder.context().f64());
        let value = builder.cast(Opcode::LLVMFPExt, value, double);
        let bits = builder.bitcast(self.call("llvm.fabs", &[double], &[value]), word);
        let implicit = 1 << FRACTION_BITS;
        let fraction = builder.and(bits, word.constant(implicit - 1));
        let significand = builder.resize(builder.or(fraction, word.constant(implicit)), to);
        let field = builder.lshr(bits, word.constant(FRACTION_BITS));
        let shift = builder.sub(field, word.constant(BIAS + FRACTION_BITS));
        let distance = |signed, most: i64| {
            let forward = self.call("llvm.smax", &[word], &[signed, word.zero()]);
            builder.resize(self.call("llvm.smin", &[word], &[forward, word.constant(most)]), to)
        };
        let width = to.int_bits().unwrap_or(0);
        let raised = builder.shl(significand, distance(shift, i64::from(width) - 1));
        let magnitude = builder.lshr(raised, distance(builder.sub(word.zero(), shift), 63));

        let is = |test, bound| builder.fcmp(test, value, double.float_constant(bound));
        let negated = builder.sub(to.zero(), magnitude);
        let inside = builder.select(is(FloatTest::LLVMRealOLT, 0.0), negated, magnitude);
        let past = 2_f64.powi((width - u32::from(is_signed)) as i32);
        let highest = builder.lshr(to.all_ones(), to.constant(is_signed.into()));
        let is_too_low = is(FloatTest::LLVMRealOLE, if is_signed { -past } else { 0.0 });
        let capped = builder.select(is(FloatTest::LLVMRealOGE, past), highest, inside);
        self.unless_nan(value, builder.select(is_too_low, builder.not(highest), capped))
    }

    /// Rounds the top 64 bits, of which the last stands for all the rest, and scales them exactly.
    fn wide_to_float(&self, value: Value<'c>) -> Value<'c> {
        let (builder, context, wide) = (self.builder, self.builder.context(), value.ty());
        let (word, double, keep) = (context.int(64), context.f64(), context.const_bool(false));
        let magnitude =
            if self.is_signed { self.call("llvm.abs", &[wide], &[value, keep]) } else { value };
        let zeros =
            self.call("llvm.ctlz", &[wide], &[builder.or(magnitude, wide.constant(1)), keep]);
        let normalised = builder.shl(magnitude, zeros);
        let rest_bits = i64::from(wide.int_bits().unwrap_or(64)) - 64;
        let top = builder.resize(builder.lshr(normalised, wide.constant(rest_bits)), word);
        let has_rest = builder.is_non_zero(builder.shl(normalised, wide.constant(64)));
        // `half` cannot hold the top, and whatever it can hold is exact as a `float`.
        let rounded_type = if self.to == context.f16() { context.f32() } else { self.to };
        let sticky = builder.or(top, builder.resize(has_rest, word));
        let rounded = builder.cast(Opcode::LLVMUIToFP, sticky, rounded_type);

        let field = builder.sub(word.constant(BIAS + rest_bits), builder.resize(zeros, word));
        let field = self.call("llvm.smin", &[word], &[field, word.constant(2 * BIAS)]);
        let scale = builder.bitcast(builder.shl(field, word.constant(FRACTION_BITS)), double);
        let mut scaled = builder.fmul(builder.cast(Opcode::LLVMFPExt, rounded, double), scale);
        if self.is_signed {
            let is_negative = builder.icmp(IntTest::LLVMIntSLT, value, wide.zero());
            scaled = builder.select(is_negative, builder.fneg(scaled), scaled);
        }
        builder.cast(Opcode::LLVMFPTrunc, scaled, self.to)
    }
}
