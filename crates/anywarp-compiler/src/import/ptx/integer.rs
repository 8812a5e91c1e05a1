//! Integer arithmetic and logic.

use anywarp_llvm::{IntTest, Opcode, Value};

use super::carry;
use super::machine::Machine;
use super::syntax::Operand;
use super::types::{Kind, PtxType, WORD, Words};

impl<'c> Machine<'_, 'c> {
    /// Gives the result, and its type.
    pub fn integer(
        &self,
        words: &mut Words<'_>,
        sources: &[Operand<'_>],
    ) -> Option<(Value<'c>, PtxType)> {
        use Opcode::*;
        let (b, ty, opcode) = (self.builder(), words.ty()?, words.opcode);
        let llvm = ty.llvm(self.context());
        let by_sign = |signed, unsigned| if ty.is_signed() { signed } else { unsigned };
        let one = || self.read_all(sources, ty).map(|[x]| x);
        let two = || self.read_all::<2>(sources, ty);
        let binary = |opcode| two().map(|[x, y]| b.binary(opcode, x, y));
        let result = match opcode {
            "add" | "sub" if ty.is_signed() && words.take("sat") => {
                self.intrinsic(&format!("s{}.sat", words.opcode), &two()?)
            }
            "add" | "addc" | "sub" | "subc" => self.sum(words, two()?)?,
            "mul" | "mad" | "madc" | "mul24" | "mad24" if ty.lanes == 1 => {
                return self.product(words, sources, ty);
            }
            "div" => binary(by_sign(LLVMSDiv, LLVMUDiv))?,
            "rem" => binary(by_sign(LLVMSRem, LLVMURem))?,
            "and" => binary(LLVMAnd)?,
            "or" => binary(LLVMOr)?,
            "xor" => binary(LLVMXor)?,
            "not" => b.not(one()?),
            "cnot" => b.resize(b.equal(one()?, llvm.zero()), llvm),
            "neg" => b.sub(llvm.zero(), one()?),
            "abs" => self.intrinsic("abs", &[one()?, self.context().const_bool(false)]),
            "min" | "max" => {
                let result = self.extreme(words.opcode, two()?, ty);
                if words.take("relu") {
                    self.extreme("max", [result, llvm.zero()], ty)
                } else {
                    result
                }
            }
            "sad" => {
                let [x, y, z] = self.read_all(sources, ty)?;
                b.add(z, b.sub(self.extreme("max", [x, y], ty), self.extreme("min", [x, y], ty)))
            }
            // Portable IR defines a shift by the width or more as PTX does.
            "shl" | "shr" if ty.lanes == 1 => {
                let [value, count] = sources else { return None };
                let most = self.context().const_i32(ty.bits);
                let count = self.intrinsic("umin", &[self.read(count, WORD)?, most]);
                let opcode =
                    if words.opcode == "shl" { LLVMShl } else { by_sign(LLVMAShr, LLVMLShr) };
                b.binary(opcode, self.read(value, ty)?, b.resize(count, llvm))
            }
            "dp4a" | "dp2a" => self.dot_product(words, sources)?,
            _ if ty.lanes == 1 && ty.kind != Kind::Predicate => {
                return self.bits(words, sources, ty);
            }
            _ => return None,
        };
        Some((result, ty))
    }

    /// `which` is `min` or `max`.
    pub fn extreme(&self, which: &str, values: [Value<'c>; 2], ty: PtxType) -> Value<'c> {
        self.intrinsic(&format!("{}{which}", if ty.is_signed() { 's' } else { 'u' }), &values)
    }

    /// An opcode that ends in `c` reads the carry flag, and `.cc` sets it. After a subtraction it is
    /// the borrow.
    fn sum(&self, words: &mut Words<'_>, [x, y]: [Value<'c>; 2]) -> Option<Value<'c>> {
        let (b, bit) = (self.builder(), self.context().int(1));
        let (reads, sets) = (words.opcode.ends_with('c'), words.take("cc"));
        if (reads || sets) && x.ty().is_vector() {
            return None;
        }
        let step = |x, y| match words.opcode.starts_with("sub") {
            true => (b.sub(x, y), b.icmp(IntTest::LLVMIntULT, x, y)),
            false => {
                let sum = b.add(x, y);
                (sum, b.icmp(IntTest::LLVMIntULT, sum, x))
            }
        };
        let (mut result, mut carry) = step(x, y);
        if reads {
            let before = b.load(bit, carry::flag(self.module, b));
            let (total, second) = step(result, b.resize(before, x.ty()));
            (result, carry) = (total, b.or(carry, second));
        }
        if sets {
            b.store(carry, carry::flag(self.module, b));
        }
        Some(result)
    }

    fn product(
        &self,
        words: &mut Words<'_>,
        sources: &[Operand<'_>],
        ty: PtxType,
    ) -> Option<(Value<'c>, PtxType)> {
        let (b, context) = (self.builder(), self.context());
        let (factors, addend) = sources.split_at_checked(2)?;
        let part = words.take_one(&["lo", "hi", "wide"])?;
        let (is_short, wide) = (words.opcode.ends_with("24"), ty.doubled().llvm(context));
        let [x, y] = self.read_all(factors, ty)?.map(|factor| {
            let factor = if is_short { b.resize(factor, context.int(24)) } else { factor };
            self.extend(factor, wide, ty.is_signed())
        });
        let shift = match part {
            "hi" if is_short => 16,
            "hi" => ty.bits,
            _ => 0,
        };
        let ty = if part == "wide" { ty.doubled() } else { ty };
        let product = b.resize(b.lshr(b.mul(x, y), wide.constant(shift.into())), ty.llvm(context));
        if words.opcode.starts_with("mul") {
            return addend.is_empty().then_some((product, ty));
        }
        let [addend] = self.read_all(addend, ty)?;
        Some(match ty.is_signed() && words.take("sat") {
            true => (self.intrinsic("sadd.sat", &[product, addend]), ty),
            false => (self.sum(words, [product, addend])?, ty),
        })
    }

    fn dot_product(&self, words: &mut Words<'_>, sources: &[Operand<'_>]) -> Option<Value<'c>> {
        let (b, context) = (self.builder(), self.context());
        let [x_type, y_type] = words.types[..] else { return None };
        let [x, y, start] = self.read_all(sources, WORD)?;
        let (count, first) = match words.opcode {
            "dp4a" => (4, 0),
            _ => (2, if words.take_one(&["lo", "hi"])? == "hi" { 2 } else { 0 }),
        };
        let part = |word, bits: u32, index: u32, ty: PtxType| {
            let part = b.resize(b.lshr(word, context.const_i32(bits * index)), context.int(bits));
            self.extend(part, start.ty(), ty.is_signed())
        };
        Some((0..count).fold(start, |sum, at| {
            b.add(sum, b.mul(part(x, 32 / count, at, x_type), part(y, 8, first + at, y_type)))
        }))
    }
}
