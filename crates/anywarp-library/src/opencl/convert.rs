//! `convert_*`, with saturation and rounding modes.

use anywarp_llvm::{FloatTest, IntTest, Opcode, Type, Value};

use super::{Definition, lane_count, scalar_bits};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rounding {
    Nearest,
    Zero,
    Up,
    Down,
}

impl Rounding {
    /// The mode that ends a built-in's name.
    pub(super) fn named_by(name: &str) -> Option<Self> {
        match name.rsplit_once("_rt")?.1 {
            "e" => Some(Self::Nearest),
            "z" => Some(Self::Zero),
            "p" => Some(Self::Up),
            "n" => Some(Self::Down),
            _ => None,
        }
    }
}

impl<'c> Definition<'_, 'c> {
    pub(super) fn conversion(&self) -> Option<Value<'c>> {
        let &[value] = &self.arguments[..] else { return None };
        let (from, to) = (value.ty(), self.result);
        let destination = self.name.strip_prefix("convert_")?.split('_').next()?;
        let destination = destination.trim_end_matches(|c: char| c.is_ascii_digit());
        let signed = !destination.starts_with('u');
        let known = ["char", "short", "int", "long", "half", "float", "double"];
        if !known.contains(&destination.trim_start_matches('u'))
            || (from.is_vector(), lane_count(from)) != (to.is_vector(), lane_count(to))
            || scalar_bits(from)? != self.element?.bits()
            || scalar_bits(to)? > 64
        {
            return None;
        }
        let rounding = Rounding::named_by(self.name);
        if to.scalar().is_float() {
            self.round_to_float(value, to, rounding.unwrap_or(Rounding::Nearest))
        } else if from.scalar().is_float() {
            let whole = match rounding.unwrap_or(Rounding::Zero) {
                Rounding::Zero => value,
                Rounding::Nearest => self.call_intrinsic("llvm.rint", &[from], &[value]),
                Rounding::Up => self.call_intrinsic("llvm.ceil", &[from], &[value]),
                Rounding::Down => self.call_intrinsic("llvm.floor", &[from], &[value]),
            };
            Some(self.saturate_float(whole, to, signed))
        } else {
            self.convert_integer(value, to, signed)
        }
    }

    fn saturate_float(&self, value: Value<'c>, to: Type<'c>, signed: bool) -> Value<'c> {
        let name = if signed { "llvm.fptosi.sat" } else { "llvm.fptoui.sat" };
        self.call_intrinsic(name, &[to, value.ty()], &[value])
    }

    fn convert_integer(
        &self,
        mut value: Value<'c>,
        to: Type<'c>,
        signed: bool,
    ) -> Option<Value<'c>> {
        let (from, from_signed) = (value.ty(), self.element?.is_signed());
        if self.name.contains("_sat") {
            let (low, high) = range(scalar_bits(to)?, signed);
            let (from_low, from_high) = range(scalar_bits(from)?, from_signed);
            if low > from_low {
                value =
                    self.call_intrinsic("llvm.smax", &[from], &[value, from.constant(low as i64)]);
            }
            if high < from_high {
                let name = if from_signed { "llvm.smin" } else { "llvm.umin" };
                value = self.call_intrinsic(name, &[from], &[value, from.constant(high as i64)]);
            }
        }
        Some(match from_signed {
            true => self.builder.resize_signed(value, to),
            false => self.builder.resize(value, to),
        })
    }

    /// Converts the first parameter's type. A directed mode corrects the nearest value by one step.
    pub(super) fn round_to_float(
        &self,
        value: Value<'c>,
        to: Type<'c>,
        rounding: Rounding,
    ) -> Option<Value<'c>> {
        let (builder, from) = (&self.builder, value.ty());
        let (from_bits, to_bits) = (scalar_bits(from)?, scalar_bits(to)?);
        let opcode = match from.scalar().is_float() {
            true if from_bits == to_bits => return Some(value),
            true if from_bits < to_bits => return Some(builder.cast(Opcode::LLVMFPExt, value, to)),
            true => Opcode::LLVMFPTrunc,
            false if self.element?.is_signed() => Opcode::LLVMSIToFP,
            false => Opcode::LLVMUIToFP,
        };
        let nearest = builder.cast(opcode, value, to);
        if rounding == Rounding::Nearest {
            return Some(nearest);
        }
        let (above, below) = self.compare_exactly(nearest, value)?;
        let bits_type = self.bits_type(to)?;
        let bits = builder.bitcast(nearest, bits_type);
        let negative = self.top_bit(bits)?;
        let (inward, outward) = (bits_type.constant(-1), bits_type.constant(1));
        let (wrong, step) = match rounding {
            Rounding::Up => (below, builder.select(negative, inward, outward)),
            Rounding::Down => (above, builder.select(negative, outward, inward)),
            _ => (builder.select(negative, below, above), inward),
        };
        Some(builder.bitcast(builder.select(wrong, builder.add(bits, step), bits), to))
    }

    /// Whether `rounded` is above, and whether it is below, the `exact` value that it came from.
    fn compare_exactly(
        &self,
        rounded: Value<'c>,
        exact: Value<'c>,
    ) -> Option<(Value<'c>, Value<'c>)> {
        use FloatTest::{LLVMRealOEQ, LLVMRealOGE, LLVMRealOGT, LLVMRealOLT};
        let builder = &self.builder;
        if exact.ty().scalar().is_float() {
            let back = builder.cast(Opcode::LLVMFPExt, rounded, exact.ty());
            let compare = |test| builder.fcmp(test, back, exact);
            return Some((compare(LLVMRealOGT), compare(LLVMRealOLT)));
        }
        let (signed, float) = (self.element?.is_signed(), rounded.ty());
        let back = self.saturate_float(rounded, exact.ty(), signed);
        let greater = if signed { IntTest::LLVMIntSGT } else { IntTest::LLVMIntUGT };
        // Saturation hides a value past the integer type's range.
        let end = (range(scalar_bits(exact.ty())?, signed).1 + 1) as f64;
        let too_high = builder.fcmp(LLVMRealOGE, rounded, float.float_constant(end));
        let too_low = builder.fcmp(LLVMRealOEQ, rounded, float.float_constant(f64::NEG_INFINITY));
        Some((
            builder.or(too_high, builder.icmp(greater, back, exact)),
            builder.or(too_low, builder.icmp(greater, exact, back)),
        ))
    }
}

/// The least and greatest integers of up to 64 bits.
fn range(bits: u32, signed: bool) -> (i128, i128) {
    if signed { (-1 << (bits - 1), (1 << (bits - 1)) - 1) } else { (0, (1 << bits) - 1) }
}
