//! What stride a value with no known pattern has in most warps. Only the speed depends on the answer.

use anywarp_llvm::{DataLayout, Opcode, Value};
use rustc_hash::FxHashMap;

use super::cfg::reverse_post_order;
use super::shape_rules::Shapes;
use crate::ir;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guess {
    Stride(i64),
    /// It follows from the thread's index, in a way that run-time values decide.
    Computed,
    /// Each lane has read its own from memory.
    Loaded,
}

/// Those made so far for one function.
#[derive(Default)]
pub struct Guesses<'c>(FxHashMap<Value<'c>, Guess>);

impl<'c> Guesses<'c> {
    pub fn of(&mut self, value: Value<'c>, shapes: &Shapes<'c>, layout: DataLayout<'_>) -> Guess {
        let known = &mut self.0;
        let inputs = |value: Value<'c>| match shapes.of(value).pattern() {
            None if !known.contains_key(&value) => ir::data_operands(value),
            _ => Vec::new(),
        };
        for value in reverse_post_order([value], inputs).into_iter().rev() {
            let guess = match (known.get(&value), shapes.of(value).pattern()) {
                (Some(_), _) => continue,
                (_, Some(pattern)) => Guess::Stride(pattern.stride),
                _ => derive(value, &|it| *known.get(&it).unwrap_or(&Guess::SAME), layout),
            };
            known.insert(value, guess);
        }
        known[&value]
    }
}

impl Guess {
    const SAME: Self = Self::Stride(0);

    fn combine(self, other: Self, strides: impl FnOnce(i64, i64) -> Option<i64>) -> Self {
        match (self, other) {
            (Self::Loaded, _) | (_, Self::Loaded) => Self::Loaded,
            (Self::Stride(a), Self::Stride(b)) => {
                strides(a, b).map_or(Self::Computed, Self::Stride)
            }
            _ => Self::Computed,
        }
    }

    fn plus_times(self, other: Self, factor: i64) -> Self {
        self.combine(other, |a, b| a.checked_add(b.checked_mul(factor)?))
    }

    /// For a choice between the two, as in a clamp, which seldom takes the bound.
    fn or(self, other: Self) -> Self {
        self.combine(other, |a, b| (a == 0).then_some(b).or((b == 0 || a == b).then_some(a)))
    }
}

fn derive<'c>(value: Value<'c>, of: &dyn Fn(Value<'c>) -> Guess, layout: DataLayout<'_>) -> Guess {
    use Opcode::*;
    let operands = ir::data_operands(value);
    let operand = |index: usize| operands.get(index).map_or(Guess::SAME, |&it| of(it));
    let constant = operands.get(1).and_then(|it| it.as_i64());
    let all = || operands.iter().map(|&it| of(it));
    match (value.opcode(), constant) {
        (Some(LLVMLoad), _) if operand(0) == Guess::SAME => Guess::SAME,
        (Some(LLVMLoad | LLVMAtomicRMW | LLVMAtomicCmpXchg), _) => Guess::Loaded,
        (Some(LLVMAdd | LLVMOr | LLVMXor), _) => operand(0).plus_times(operand(1), 1),
        (Some(LLVMSub), _) => operand(0).plus_times(operand(1), -1),
        (Some(LLVMMul), Some(factor)) => Guess::SAME.plus_times(operand(0), factor),
        (Some(LLVMShl), Some(count @ 0..63)) => Guess::SAME.plus_times(operand(0), 1 << count),
        (Some(LLVMUDiv | LLVMSDiv | LLVMLShr | LLVMAShr), _) => {
            operand(0).combine(operand(1), |_, divisor| (divisor == 0).then_some(0))
        }
        (Some(LLVMGetElementPtr), _) => (layout.address_terms(value).1.into_iter())
            .fold(operand(0), |sum, (index, scale)| sum.plus_times(of(index), scale)),
        (Some(LLVMSelect), _) if operand(0) == Guess::Loaded => Guess::Loaded,
        (Some(LLVMSelect), _) => operand(1).or(operand(2)),
        (
            Some(
                LLVMURem | LLVMSRem | LLVMAnd | LLVMPHI | LLVMSExt | LLVMZExt | LLVMTrunc
                | LLVMFreeze | LLVMAddrSpaceCast,
            ),
            _,
        ) => all().fold(Guess::SAME, Guess::or),
        _ if operands.is_empty() => Guess::Computed,
        (Some(LLVMCall), _) if operands[0].ty() == value.ty() => all().fold(Guess::SAME, Guess::or),
        _ => all().fold(Guess::SAME, |a, b| a.combine(b, |a, b| (a == 0 && b == 0).then_some(0))),
    }
}
