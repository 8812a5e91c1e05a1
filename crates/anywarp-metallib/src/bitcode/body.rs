//! A function's body, as records whose operands are numbered when it is written.
//!
//! An instruction names a value by how far back it was defined. Those distances are known only
//! when every cast has been inserted and every constant of the module has been seen.

use anywarp_llvm::{Block, Value};
use rustc_hash::FxHashMap;

use super::codes::{block, instruction};
use super::constants::ValueId;
use super::stream::{Stream, signed};
use super::types::TypeId;

#[derive(Clone, Copy)]
pub(super) enum Operand<'c> {
    Constant(ValueId),
    /// A parameter or instruction, with its own type.
    Local(Value<'c>),
    /// The function's nth value, which is an inserted cast.
    Cast(u64),
    /// A value with its plain type, as it is cast at the end of a block for the phis that follow.
    Leaving(Value<'c>, Block<'c>),
}

#[derive(Clone, Copy)]
pub(super) enum Field<'c> {
    Number(u64),
    /// A value whose type the reader knows.
    Relative(Operand<'c>),
    /// A value, followed by its type if it is defined later.
    Typed(Operand<'c>, TypeId),
    /// A value of a phi.
    Signed(Operand<'c>),
    Absolute(Operand<'c>),
}

#[derive(Default)]
pub(super) struct Body<'c> {
    pub blocks: FxHashMap<Block<'c>, u64>,
    pub leaving: FxHashMap<(Value<'c>, Block<'c>), Operand<'c>>,
    locals: FxHashMap<Value<'c>, u64>,
    /// Each has the number of values that were defined before it, a code and fields.
    records: Vec<(u64, u32, Vec<Field<'c>>)>,
    values: u64,
}

impl<'c> Body<'c> {
    pub fn new(function: Value<'c>) -> Self {
        let mut body =
            Self { blocks: function.blocks().into_iter().zip(0..).collect(), ..Self::default() };
        function.parameters().into_iter().for_each(|parameter| body.define(parameter));
        body
    }

    pub fn push(&mut self, code: u32, fields: Vec<Field<'c>>) {
        self.records.push((self.values, code, fields));
    }

    /// Gives `value` the next number.
    pub fn define(&mut self, value: Value<'c>) {
        self.locals.insert(value, self.values);
        self.values += 1;
    }

    /// Gives the next number to the cast that was just pushed.
    pub fn define_cast(&mut self) -> Operand<'c> {
        self.values += 1;
        Operand::Cast(self.values - 1)
    }

    /// The module was verified, so every local has been defined and every edge has been left.
    fn number(&self, operand: Operand<'c>, first: ValueId) -> u64 {
        match operand {
            Operand::Constant(id) => id,
            Operand::Local(value) => first + self.locals[&value],
            Operand::Cast(index) => first + index,
            Operand::Leaving(value, from) => self.number(self.leaving[&(value, from)], first),
        }
    }

    /// `first` is the number after the module's last constant.
    pub fn write(&self, stream: &mut Stream, first: ValueId) {
        stream.block(block::FUNCTION, |stream| {
            stream.record(instruction::DECLARE_BLOCKS, &[self.blocks.len() as u64]);
            let mut operands = Vec::new();
            for (defined, code, fields) in &self.records {
                let back = |operand| (first + defined) as i64 - self.number(operand, first) as i64;
                // The reader subtracts in 32 bits, so a later value's distance wraps.
                let wrapped = |operand| u64::from(back(operand) as u32);
                operands.clear();
                for &field in fields {
                    match field {
                        Field::Number(number) => operands.push(number),
                        Field::Typed(it, ty) if back(it) <= 0 => operands.extend([wrapped(it), ty]),
                        Field::Typed(it, _) | Field::Relative(it) => operands.push(wrapped(it)),
                        Field::Signed(it) => operands.push(signed(back(it))),
                        Field::Absolute(it) => operands.push(self.number(it, first)),
                    }
                }
                stream.record(*code, &operands);
            }
        });
    }
}
