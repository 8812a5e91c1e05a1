//! `cvt`.

use anywarp_llvm::{FloatTest, IntTest, Opcode, Value};

use super::machine::Machine;
use super::syntax::Operand;
use super::types::{Kind, PtxType, SINGLE, Words};

impl<'c> Machine<'_, 'c> {
    /// Gives the result, and its type.
    pub fn convert(
        &self,
        words: &mut Words<'_>,
        sources: &[Operand<'_>],
    ) -> Option<(Value<'c>, PtxType)> {
        let (b, context) = (self.builder(), self.context());
        let [to, from] = words.types[..] else { return None };
        if from.lanes > 1 || sources.len() != to.lanes as usize {
            return None;
        }
        let flushes = words.take("ftz");
        let flushed = |value, ty| if flushes && ty == SINGLE { self.flush(value) } else { value };
        let mode = words.take_one(&["rn", "rz", "rm", "rp", "rni", "rzi", "rmi", "rpi"]);
        let saturates = !to.is_float() && words.take("sat");
        let lane = |source| {
            let value = flushed(self.read(source, from)?, from);
            let converted = match (from.is_float(), to.is_float()) {
                (false, false) if mode.is_none() => {
                    self.between_integers(value, from, to, saturates)
                }
                (false, false) => None,
                (false, true) => self.integer_to_float(value, from, to.lane(), mode?),
                (true, false) => {
                    let name = if to.is_signed() { "llvm.fptosi.sat" } else { "llvm.fptoui.sat" };
                    let function = self.module.intrinsic(name, &[to.llvm(context), value.ty()]);
                    Some(b.call(function, &[self.to_whole(value, mode?)?]))
                }
                (true, true) => self.between_floats(value, from, to.lane(), mode),
            };
            Some(flushed(converted?, to))
        };
        let result = match sources {
            [only] => lane(only)?,
            // The first source goes in the upper half.
            _ => {
                (0..).zip(sources.iter().rev()).try_fold(to.llvm(context).poison(), |all, it| {
                    Some(b.insert_element(all, lane(it.1)?, context.const_i32(it.0)))
                })?
            }
        };
        Some((if to.is_float() { self.clamp(words, result) } else { result }, to))
    }

    fn between_integers(
        &self,
        mut value: Value<'c>,
        from: PtxType,
        to: PtxType,
        saturates: bool,
    ) -> Option<Value<'c>> {
        let magnitude_bits = |ty: PtxType| ty.bits - u32::from(ty.is_signed());
        let (bits, ty) = (magnitude_bits(to), value.ty());
        if saturates && from.is_signed() && (!to.is_signed() || bits < magnitude_bits(from)) {
            let least = if to.is_signed() { -1 << bits } else { 0 };
            value = self.extreme("max", [value, ty.constant(least)], from);
        }
        if saturates && bits < magnitude_bits(from) {
            value = self.extreme("min", [value, ty.constant(i64::MAX >> (63 - bits))], from);
        }
        (to.lanes == 1 && to.kind != Kind::Predicate)
            .then(|| self.extend(value, to.llvm(self.context()), from.is_signed()))
    }

    fn to_whole(&self, value: Value<'c>, mode: &str) -> Option<Value<'c>> {
        let modes = [("rni", "rint"), ("rzi", "trunc"), ("rmi", "floor"), ("rpi", "ceil")];
        Some(self.intrinsic(modes.into_iter().find(|(name, _)| *name == mode)?.1, &[value]))
    }

    fn integer_to_float(
        &self,
        value: Value<'c>,
        from: PtxType,
        to: PtxType,
        mode: &str,
    ) -> Option<Value<'c>> {
        use IntTest::*;
        let (b, llvm) = (self.builder(), to.llvm(self.context()));
        let (opcode, back, less) = match from.is_signed() {
            true => (Opcode::LLVMSIToFP, "llvm.fptosi.sat", LLVMIntSLT),
            false => (Opcode::LLVMUIToFP, "llvm.fptoui.sat", LLVMIntULT),
        };
        let nearest = b.cast(opcode, value, llvm);
        if mode == "rn" {
            return Some(nearest);
        }
        let again = b.call(self.module.intrinsic(back, &[value.ty(), llvm]), &[nearest]);
        // Coming back hides a rounding up to the first number past the integers.
        let end = llvm.float_constant(2f64.powi((from.bits - u32::from(from.is_signed())) as i32));
        let is_past = b.fcmp(FloatTest::LLVMRealOGE, nearest, end);
        let is_above = b.or(is_past, b.icmp(less, value, again));
        self.redirect(nearest, is_above, b.icmp(less, again, value), mode)
    }

    fn between_floats(
        &self,
        value: Value<'c>,
        from: PtxType,
        to: PtxType,
        mode: Option<&str>,
    ) -> Option<Value<'c>> {
        let (b, context) = (self.builder(), self.context());
        match mode {
            None if to == from => Some(value),
            Some(mode) if to == from => self.to_whole(value, mode),
            _ if to.bits > from.bits => Some(b.cast(Opcode::LLVMFPExt, value, to.llvm(context))),
            _ if to.bits == from.bits => {
                let wide = b.cast(Opcode::LLVMFPExt, value, context.f32());
                self.between_floats(wide, SINGLE, to, mode.or(Some("rn")))
            }
            _ => {
                let nearest = b.cast(Opcode::LLVMFPTrunc, value, to.llvm(context));
                let again = b.cast(Opcode::LLVMFPExt, nearest, value.ty());
                let is = |test| b.fcmp(test, again, value);
                self.redirect(
                    nearest,
                    is(FloatTest::LLVMRealOGT),
                    is(FloatTest::LLVMRealOLT),
                    mode?,
                )
            }
        }
    }

    /// Moves the nearest number to its neighbour, if it lies on the wrong side of the exact one.
    fn redirect(
        &self,
        nearest: Value<'c>,
        is_above: Value<'c>,
        is_below: Value<'c>,
        mode: &str,
    ) -> Option<Value<'c>> {
        let b = self.builder();
        let integer = self.context().int(self.module.layout().bits_of(nearest.ty()) as u32);
        let bits = b.bitcast(nearest, integer);
        let is_negative = b.icmp(IntTest::LLVMIntSLT, bits, integer.zero());
        let step = |up: i64| b.select(is_negative, integer.constant(-up), integer.constant(up));
        let (is_wrong, step) = match mode {
            "rn" => return Some(nearest),
            "rz" => (b.select(is_negative, is_below, is_above), integer.all_ones()),
            "rm" => (is_above, step(-1)),
            "rp" => (is_below, step(1)),
            _ => return None,
        };
        Some(b.bitcast(b.select(is_wrong, b.add(bits, step), bits), nearest.ty()))
    }
}
