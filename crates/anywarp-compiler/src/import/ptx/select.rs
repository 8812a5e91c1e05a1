//! Comparisons, and choices between values.

use anywarp_llvm::{FloatTest, IntTest, Value};

use super::machine::Machine;
use super::syntax::Operand;
use super::types::{PREDICATE, PtxType, Words};

impl<'c> Machine<'_, 'c> {
    /// `set` and `setp`.
    pub fn compare(
        &self,
        words: &mut Words<'_>,
        destination: &Operand<'_>,
        sources: &[Operand<'_>],
    ) -> Option<()> {
        let (b, ty) = (self.builder(), words.ty()?);
        let (compared, other) = sources.split_at_checked(2)?;
        let holds = self.test(words, self.read_all(compared, ty)?, ty)?;
        let logic = words.take_one(&["and", "or", "xor"]).filter(|_| ty.lanes == 1);
        let combined = |holds| match (logic, other) {
            (None, []) => Some(holds),
            (Some("and"), [other]) => Some(b.and(holds, self.read(other, PREDICATE)?)),
            (Some("or"), [other]) => Some(b.or(holds, self.read(other, PREDICATE)?)),
            (Some(_), [other]) => Some(b.xor(holds, self.read(other, PREDICATE)?)),
            _ => None,
        };
        let lane = |index| b.extract_element(holds, self.context().const_i32(index));
        match (words.opcode, destination, &words.types[..]) {
            ("setp", Operand::Pair(pair), _) => {
                let values = if ty.lanes == 1 { [holds, b.not(holds)] } else { [0, 1].map(lane) };
                let values = [combined(values[0])?, combined(values[1])?];
                pair.iter().zip(values).try_for_each(|(to, it)| self.write(to, it, PREDICATE))
            }
            ("setp", _, _) if ty.lanes == 1 => self.write(destination, combined(holds)?, PREDICATE),
            ("set", _, &[to, _]) => {
                // An integer result has a part for each lane.
                let to = if to.is_float() {
                    to
                } else {
                    PtxType { bits: to.bits / ty.lanes, lanes: ty.lanes, ..to }
                };
                let no = (to.lanes == ty.lanes).then(|| to.llvm(self.context()).zero())?;
                let yes = if to.is_float() { self.one(no) } else { no.ty().all_ones() };
                self.write(destination, b.select(combined(holds)?, yes, no), to)
            }
            _ => None,
        }
    }

    fn test(
        &self,
        words: &mut Words<'_>,
        values: [Value<'c>; 2],
        ty: PtxType,
    ) -> Option<Value<'c>> {
        use {FloatTest::*, IntTest::*};
        const FLOAT_TESTS: [(&str, FloatTest); 14] = [
            ("eq", LLVMRealOEQ),
            ("ne", LLVMRealONE),
            ("lt", LLVMRealOLT),
            ("le", LLVMRealOLE),
            ("gt", LLVMRealOGT),
            ("ge", LLVMRealOGE),
            ("equ", LLVMRealUEQ),
            ("neu", LLVMRealUNE),
            ("ltu", LLVMRealULT),
            ("leu", LLVMRealULE),
            ("gtu", LLVMRealUGT),
            ("geu", LLVMRealUGE),
            ("num", LLVMRealORD),
            ("nan", LLVMRealUNO),
        ];
        if ty.is_float() {
            let [x, y] = if words.take("ftz") { values.map(|it| self.flush(it)) } else { values };
            let (_, test) = FLOAT_TESTS.into_iter().find(|(name, _)| words.take(name))?;
            return Some(self.builder().fcmp(test, x, y));
        }
        let names = ["eq", "ne", "lt", "le", "gt", "ge", "lo", "ls", "hi", "hs"];
        let test = match (words.take_one(&names)?, ty.is_signed()) {
            ("eq", _) => LLVMIntEQ,
            ("ne", _) => LLVMIntNE,
            ("lt", true) => LLVMIntSLT,
            ("le", true) => LLVMIntSLE,
            ("gt", true) => LLVMIntSGT,
            ("ge", true) => LLVMIntSGE,
            ("lt" | "lo", _) => LLVMIntULT,
            ("le" | "ls", _) => LLVMIntULE,
            ("gt" | "hi", _) => LLVMIntUGT,
            _ => LLVMIntUGE,
        };
        Some(self.builder().icmp(test, values[0], values[1]))
    }

    /// `selp` and `slct`. Gives the result, and its type.
    pub fn choose(
        &self,
        words: &mut Words<'_>,
        sources: &[Operand<'_>],
    ) -> Option<(Value<'c>, PtxType)> {
        let (b, ty) = (self.builder(), *words.types.first()?);
        let [yes, no, by] = sources else { return None };
        let condition = match (words.opcode, &words.types[..]) {
            ("selp", _) => self.read(by, PREDICATE)?,
            (_, &[_, by_type]) if by_type.lanes == 1 => {
                let by = self.read(by, by_type)?;
                let by = if words.take("ftz") { self.flush(by) } else { by };
                match by_type.is_float() {
                    true => b.fcmp(FloatTest::LLVMRealOGE, by, by.ty().zero()),
                    false => b.icmp(IntTest::LLVMIntSGE, by, by.ty().zero()),
                }
            }
            _ => return None,
        };
        Some((b.select(condition, self.read(yes, ty)?, self.read(no, ty)?), ty))
    }
}
