//! An address as a sum of terms, which shows how far apart two addresses are.

use anywarp_llvm::{DataLayout, Opcode, Value};

/// How many instructions of one address are looked through.
const MOST_STEPS: u32 = 32;

/// How a term is widened to an offset.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Reading {
    /// It has 64 bits, and may wrap.
    Whole,
    Signed,
    Unsigned,
}

/// `constant` plus each term times its scale, in bytes, wherever the address is not poison. One of the
/// terms is the pointer that it starts from.
pub struct Linear<'c> {
    pub terms: Vec<(Value<'c>, Reading, i64)>,
    pub constant: i64,
    steps: u32,
}

impl<'c> Linear<'c> {
    pub fn of(mut address: Value<'c>, layout: DataLayout<'_>) -> Self {
        let mut sum = Self { terms: Vec::new(), constant: 0, steps: 0 };
        while address.is(Opcode::LLVMGetElementPtr) && sum.steps < MOST_STEPS {
            let (constant, indices) = layout.address_terms(address);
            sum.constant = sum.constant.wrapping_add(constant);
            sum.steps += 1;
            for (index, scale) in indices {
                match index.ty().int_bits() {
                    Some(64) => sum.add(index, Reading::Whole, scale),
                    Some(..64) => sum.add(index, Reading::Signed, scale),
                    _ => sum.terms.push((index, Reading::Whole, scale)),
                }
            }
            address = address.operand(0);
        }
        sum.terms.push((address, Reading::Whole, 1));
        sum
    }

    fn add(&mut self, value: Value<'c>, reading: Reading, scale: i64) {
        use Opcode::*;
        let number = |value: Value<'c>| match reading {
            Reading::Unsigned => value.as_u64().map(|number| number as i64),
            _ => value.as_i64(),
        };
        if let Some(number) = number(value) {
            self.constant = self.constant.wrapping_add(number.wrapping_mul(scale));
            return;
        }
        self.steps += 1;
        let is_exact = || match reading {
            Reading::Whole => true,
            Reading::Signed => value.has_no_signed_wrap(),
            Reading::Unsigned => value.has_no_unsigned_wrap(),
        };
        let opcode = value.opcode().filter(|_| self.steps <= MOST_STEPS);
        let factor = match opcode {
            Some(LLVMMul) if is_exact() => number(value.operand(1)),
            Some(LLVMShl) if is_exact() => {
                value.operand(1).as_u64().filter(|&count| count < 63).map(|count| 1 << count)
            }
            _ => None,
        };
        let mut add = |index, reading, factor| {
            self.add(value.operand(index), reading, scale.wrapping_mul(factor));
        };
        match (opcode, factor) {
            (_, Some(factor)) => add(0, reading, factor),
            (Some(LLVMAdd), _) if is_exact() => (0..2).for_each(|index| add(index, reading, 1)),
            (Some(LLVMOr), _) if value.is_disjoint() => {
                (0..2).for_each(|index| add(index, reading, 1));
            }
            (Some(LLVMSub), _) if is_exact() => {
                add(0, reading, 1);
                add(1, reading, -1);
            }
            (Some(LLVMSExt), _) if reading != Reading::Unsigned => add(0, Reading::Signed, 1),
            (Some(LLVMZExt), _) if value.is_non_negative() => add(0, Reading::Signed, 1),
            (Some(LLVMZExt), _) => add(0, Reading::Unsigned, 1),
            _ => self.terms.push((value, reading, scale)),
        }
    }
}
