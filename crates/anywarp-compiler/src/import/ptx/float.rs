//! Floating-point arithmetic. An approximate instruction becomes the accurate function.

use anywarp_llvm::{FloatTest, Opcode, Value};

use super::machine::Machine;
use super::syntax::Operand;
use super::types::{PREDICATE, PtxType, SINGLE, Words};
use crate::import::arithmetic::call_scalar;
use crate::import::nvvm::flush;

impl<'c> Machine<'_, 'c> {
    /// Gives the result, and its type.
    pub fn float(
        &self,
        words: &mut Words<'_>,
        sources: &[Operand<'_>],
    ) -> Option<(Value<'c>, PtxType)> {
        let ty = words.ty()?;
        let flushes = words.take("ftz");
        let flushed = |value| if flushes { self.flush(value) } else { value };
        let values = sources.iter().map(|source| self.read(source, ty).map(flushed));
        let values: Vec<_> = values.collect::<Option<_>>()?;
        if words.opcode == "testp" {
            return Some((self.classify(words, &values)?, PREDICATE));
        }
        let result = match words.take_one(&["rn", "approx", "full", "rz", "rm", "rp"]) {
            Some(mode @ ("rz" | "rm" | "rp")) => self.directed(words.opcode, mode, values, ty)?,
            _ => self.nearest(words, &values, ty)?,
        };
        Some((self.clamp(words, flushed(result)), ty))
    }

    pub fn flush(&self, value: Value<'c>) -> Value<'c> {
        flush(self.module, self.builder(), value)
    }

    /// Applies `.sat`, under which a NaN is 0, or `.relu`, under which it stays one.
    pub fn clamp(&self, words: &mut Words<'_>, value: Value<'c>) -> Value<'c> {
        let (b, ty) = (self.builder(), value.ty());
        let above = |test, bound| b.select(b.fcmp(test, value, bound), value, bound);
        match words.take_one(&["sat", "relu"]) {
            Some("sat") => {
                let (one, positive) = (self.one(value), above(FloatTest::LLVMRealOGT, ty.zero()));
                b.select(b.fcmp(FloatTest::LLVMRealOLT, positive, one), positive, one)
            }
            Some(_) => above(FloatTest::LLVMRealUGT, ty.zero()),
            None => value,
        }
    }

    pub fn one(&self, like: Value<'c>) -> Value<'c> {
        let lane = like.ty().scalar().float_constant(1.0);
        like.ty().member_count().map_or(lane, |count| self.builder().splat(lane, count as u32))
    }

    fn nearest(
        &self,
        words: &mut Words<'_>,
        values: &[Value<'c>],
        ty: PtxType,
    ) -> Option<Value<'c>> {
        let b = self.builder();
        Some(match (words.opcode, values) {
            ("add", &[x, y]) => b.fadd(x, y),
            ("sub", &[x, y]) => b.binary(Opcode::LLVMFSub, x, y),
            ("mul", &[x, y]) => b.fmul(x, y),
            ("div", &[x, y]) => b.binary(Opcode::LLVMFDiv, x, y),
            ("rcp", &[x]) => b.binary(Opcode::LLVMFDiv, self.one(x), x),
            ("fma" | "mad", [_, _, _]) => self.intrinsic("fma", values),
            ("neg", &[x]) => b.fneg(x),
            ("abs", [_]) => self.intrinsic("fabs", values),
            ("sqrt", [_]) => self.intrinsic("sqrt", values),
            ("copysign", &[sign, magnitude]) => self.intrinsic("copysign", &[magnitude, sign]),
            (which @ ("min" | "max"), [_, _]) => {
                let suffix = if words.take("NaN") { "imum" } else { "imumnum" };
                self.intrinsic(&format!("{which}{suffix}"), values)
            }
            ("ex2", &[x]) => self.math("exp2", x, ty),
            ("lg2", &[x]) => self.math("log2", x, ty),
            (name @ ("sin" | "cos" | "tanh" | "rsqrt"), &[x]) => self.math(name, x, ty),
            _ => return None,
        })
    }

    fn math(&self, name: &str, value: Value<'c>, ty: PtxType) -> Value<'c> {
        let b = self.builder();
        if ty.lanes > 1 {
            return (0..ty.lanes).map(|at| self.context().const_i32(at)).fold(value, |all, at| {
                b.insert_element(all, self.math(name, b.extract_element(value, at), ty.lane()), at)
            });
        }
        if ty.bits >= 32 {
            return call_scalar(self.module, b, name, &[value]);
        }
        let wide = b.cast(Opcode::LLVMFPExt, value, self.context().f32());
        b.cast(Opcode::LLVMFPTrunc, self.math(name, wide, SINGLE), value.ty())
    }

    fn directed(
        &self,
        opcode: &str,
        mode: &str,
        mut values: Vec<Value<'c>>,
        ty: PtxType,
    ) -> Option<Value<'c>> {
        let name = match (opcode, &mut values[..]) {
            ("sub", [_, subtrahend]) => {
                *subtrahend = self.builder().fneg(*subtrahend);
                "add"
            }
            ("mad" | "fma", [_, _, _]) => "fma",
            ("add" | "mul" | "div", [_, _]) | ("rcp" | "sqrt", [_]) => opcode,
            _ => return None,
        };
        let suffix = [(32, 'f'), (64, 'd')].into_iter().find(|&(bits, _)| bits == ty.bits)?.1;
        Some(self.nvvm(&format!("{name}.{mode}.{suffix}"), values[0].ty(), &values))
    }

    fn classify(&self, words: &mut Words<'_>, values: &[Value<'c>]) -> Option<Value<'c>> {
        // The bits of `llvm.is.fpclass`. To PTX, a zero is normal.
        let classes = [
            ("finite", 0x1f8),
            ("infinite", 0x204),
            ("number", 0x3fc),
            ("notanumber", 0x003),
            ("normal", 0x168),
            ("subnormal", 0x090),
        ];
        let (_, mask) = classes.into_iter().find(|(name, _)| words.take(name))?;
        let &[value] = values else { return None };
        (!value.ty().is_vector())
            .then(|| self.intrinsic("is.fpclass", &[value, self.context().const_i32(mask)]))
    }
}
