//! Bit fields, counts and permutations. Shifts by the width or more rely on defined arithmetic.

use anywarp_llvm::{IntTest, Value};

use super::machine::Machine;
use super::syntax::Operand;
use super::types::{PtxType, WORD, Words};

/// For each of `prmt`'s modes, the generic selector that the low two bits of its own stand for.
const PERMUTATIONS: [(&str, [u16; 4]); 6] = [
    ("f4e", [0x3210, 0x4321, 0x5432, 0x6543]),
    ("b4e", [0x5670, 0x6701, 0x7012, 0x0123]),
    ("rc8", [0x0000, 0x1111, 0x2222, 0x3333]),
    ("ecl", [0x3210, 0x3211, 0x3222, 0x3333]),
    ("ecr", [0x0000, 0x1110, 0x2210, 0x3210]),
    ("rc16", [0x1010, 0x3232, 0x1010, 0x3232]),
];

impl<'c> Machine<'_, 'c> {
    pub fn bits(
        &self,
        words: &mut Words<'_>,
        sources: &[Operand<'_>],
        ty: PtxType,
    ) -> Option<(Value<'c>, PtxType)> {
        let (b, context) = (self.builder(), self.context());
        let (llvm, word) = (ty.llvm(context), |number| context.const_i32(number));
        let one = || self.read_all(sources, ty).map(|[x]| x);
        let count = |value| Some((b.resize(value, context.int(32)), WORD));
        let leading_zeros = |value| self.intrinsic("ctlz", &[value, context.const_bool(false)]);
        let low_bits = |count| b.not(b.shl(llvm.all_ones(), count));
        let field = |operands| {
            let position_and_length = self.read_all::<2>(operands, WORD)?;
            Some(position_and_length.map(|it| b.resize(b.and(it, word(0xff)), llvm)))
        };
        let limited = |words: &mut Words<'_>, count| match words.take_one(&["clamp", "wrap"])? {
            "wrap" => Some(b.and(count, word(31))),
            _ => Some(self.intrinsic("umin", &[count, word(32)])),
        };
        let result = match words.opcode {
            "popc" => return count(self.intrinsic("ctpop", &[one()?])),
            "clz" => return count(leading_zeros(one()?)),
            "brev" => self.intrinsic("bitreverse", &[one()?]),
            "bfind" => {
                let (value, top) = (one()?, llvm.constant(i64::from(ty.bits) - 1));
                let value = if ty.is_signed() { b.xor(value, b.ashr(value, top)) } else { value };
                let zeros = leading_zeros(value);
                let found = if words.take("shiftamt") { zeros } else { b.sub(top, zeros) };
                return count(b.select(b.is_non_zero(value), found, llvm.all_ones()));
            }
            "bfe" => {
                let (value, rest) = sources.split_first()?;
                let (value, [position, length]) = (self.read(value, ty)?, field(rest)?);
                match ty.is_signed() {
                    true => self.sign_extend_from(b.ashr(value, position), length),
                    false => b.and(b.lshr(value, position), low_bits(length)),
                }
            }
            "bfi" => {
                let (values, rest) = sources.split_at_checked(2)?;
                let ([new, old], [position, length]) = (self.read_all(values, ty)?, field(rest)?);
                let mask = b.shl(low_bits(length), position);
                b.or(b.and(old, b.not(mask)), b.and(b.shl(new, position), mask))
            }
            _ if ty.bits != 32 => return None,
            "bmsk" => {
                let mode = words.take_one(&["clamp", "wrap"])?;
                let most = word(if mode == "wrap" { 31 } else { u32::MAX });
                let [position, length] = self.read_all(sources, ty)?.map(|it| b.and(it, most));
                b.shl(low_bits(length), position)
            }
            "szext" => {
                let [value, length] = self.read_all(sources, ty)?;
                let length = limited(words, length)?;
                match ty.is_signed() {
                    true => self.sign_extend_from(value, length),
                    false => b.and(value, low_bits(length)),
                }
            }
            "shf" => {
                let [low, high, count] = self.read_all(sources, ty)?;
                let count = limited(words, count)?;
                let (name, past_the_end) = match words.take_one(&["l", "r"])? {
                    "l" => ("fshl", low),
                    _ => ("fshr", high),
                };
                let shifted = self.intrinsic(name, &[high, low, count]);
                b.select(b.equal(count, word(32)), past_the_end, shifted)
            }
            "lop3" => {
                let [x, y, z, table] = self.read_all(sources, ty)?;
                (0..8).fold(llvm.zero(), |result, row: u32| {
                    let literal =
                        |value, bit: u32| if row & bit != 0 { value } else { b.not(value) };
                    let term = b.and(b.and(literal(x, 4), literal(y, 2)), literal(z, 1));
                    let is_set = b.is_non_zero(b.and(table, word(1 << row)));
                    b.or(result, b.select(is_set, term, llvm.zero()))
                })
            }
            "prmt" => self.permute(words, self.read_all(sources, ty)?),
            _ => return None,
        };
        Some((result, ty))
    }

    /// A field of no bits is 0.
    fn sign_extend_from(&self, value: Value<'c>, length: Value<'c>) -> Value<'c> {
        let (b, ty) = (self.builder(), value.ty());
        let width = ty.constant(ty.int_bits().unwrap_or(0).into());
        let spare = self.intrinsic("usub.sat", &[width, length]);
        b.ashr(b.shl(value, spare), spare)
    }

    fn permute(&self, words: &mut Words<'_>, [low, high, selector]: [Value<'c>; 3]) -> Value<'c> {
        let (b, context) = (self.builder(), self.context());
        let word = |number| context.const_i32(number);
        let mode = PERMUTATIONS.into_iter().find(|(name, _)| words.take(name));
        let selector = mode.map_or(selector, |(_, selectors)| {
            (0..).zip(selectors).fold(word(0), |chosen, (index, generic)| {
                let is_it = b.equal(b.and(selector, word(3)), word(index));
                b.select(is_it, word(generic.into()), chosen)
            })
        });
        (0..4).fold(word(0), |result, at: u32| {
            let nibble = b.lshr(selector, word(4 * at));
            let has = |bit| b.is_non_zero(b.and(nibble, word(bit)));
            let offset = b.shl(b.and(nibble, word(3)), word(3));
            let byte = b.resize(b.lshr(b.select(has(4), high, low), offset), context.int(8));
            let is_negative = b.icmp(IntTest::LLVMIntSLT, byte, byte.ty().zero());
            let byte = b.select(has(8), b.resize_signed(is_negative, byte.ty()), byte);
            b.or(result, b.shl(b.resize(byte, low.ty()), word(8 * at)))
        })
    }
}
