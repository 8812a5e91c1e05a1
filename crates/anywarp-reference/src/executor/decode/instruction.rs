//! Instructions other than calls and terminators. A constant expression is decoded where it is
//! used, as if it were an instruction.

use std::ops::Range;

use anywarp_llvm::{Opcode, Type, Value};

use super::layout::{check_storable, scalar_bits, scalars};
use super::{Decoded, Decoder};
use crate::executor::Fault;
use crate::executor::arithmetic::{self, Rule};
use crate::executor::code::{Operand, Operation, Place};

impl<'c> Decoder<'_, 'c> {
    /// Gives the scalars of the result.
    pub(super) fn instruction(&mut self, at: Value<'c>, opcode: Opcode) -> Decoded<Vec<Operand>> {
        use Opcode::*;
        let inputs = at.operands();
        match opcode {
            LLVMCall => self.call(at),
            LLVMFreeze => self.operands(inputs[0]),
            LLVMFence => Ok(Vec::new()),
            LLVMBitCast => self.bitcast(inputs[0], at.ty()),
            LLVMICmp => self.lane_by_lane(arithmetic::int_test(at.int_test()), &inputs, at.ty()),
            LLVMFCmp => self.compare_floats(at),
            LLVMSelect => self.select(at),
            LLVMGetElementPtr => self.address(at).map(|address| vec![address]),
            LLVMAlloca => {
                let size = self.constant(self.layout.size_of(at.allocated_type()).into());
                let count = self.scalar(inputs[0])?;
                let bytes = self.compute(arithmetic::MULTIPLY, &[size, count], 64, 64);
                Ok(vec![self.produce(|to| Operation::Allocate { to, bytes })])
            }
            LLVMLoad => {
                let places = self.places(at, inputs[0], at.ty())?.into_iter();
                Ok(places.map(|place| self.produce(|to| Operation::Load { to, place })).collect())
            }
            LLVMStore => {
                let places = self.places(at, inputs[1], inputs[0].ty())?;
                for (value, place) in self.operands(inputs[0])?.into_iter().zip(places) {
                    self.emit(Operation::Store { value, place });
                }
                Ok(Vec::new())
            }
            LLVMAtomicRMW => {
                let rule = arithmetic::atomic(at.atomic_op()).ok_or_else(|| format!("`{at}`"))?;
                self.atomic(at, rule).map(|old| vec![old])
            }
            LLVMAtomicCmpXchg => {
                let old = self.atomic(at, arithmetic::COMPARE_EXCHANGE)?;
                let expected = self.scalar(inputs[1])?;
                Ok(vec![old, self.compute(arithmetic::EQUAL, &[old, expected], 128, 1)])
            }
            LLVMExtractValue => Ok(self.operands(inputs[0])?[self.member_range(at)?].to_vec()),
            LLVMInsertValue => {
                let mut all = self.operands(inputs[0])?;
                all.splice(self.member_range(at)?, self.operands(inputs[1])?);
                Ok(all)
            }
            LLVMExtractElement => {
                let mut result = self.constant(0);
                for (lane, element) in (0..).zip(self.operands(inputs[0])?) {
                    result = self.choose_if_lane(inputs[1], lane, element, result)?;
                }
                Ok(vec![result])
            }
            LLVMInsertElement => {
                let new = self.scalar(inputs[1])?;
                let lanes = (0..).zip(self.operands(inputs[0])?);
                lanes.map(|(lane, old)| self.choose_if_lane(inputs[2], lane, new, old)).collect()
            }
            LLVMShuffleVector if at.is_instruction() => {
                let (both, zero) = (self.concatenated(&inputs)?, self.constant(0));
                let mask = at.shuffle_mask().into_iter();
                Ok(mask.map(|lane| lane.map_or(zero, |lane| both[lane as usize])).collect())
            }
            _ => {
                let rule = arithmetic::instruction(opcode).ok_or_else(|| format!("`{at}`"))?;
                self.check_signed_overflow(at, opcode)?;
                self.lane_by_lane(rule, &inputs, at.ty())
            }
        }
    }

    /// The width of a type's elements, which rules must be able to compute with.
    fn arithmetic_bits(&self, ty: Type<'c>) -> Decoded<u32> {
        match scalar_bits(self.layout, ty)? {
            16 if ty.scalar().is_float() => Err(format!("arithmetic on `{ty}`")),
            bits => Ok(bits),
        }
    }

    /// Applies `rule` to each lane; a scalar input goes to every lane.
    pub(super) fn lane_by_lane(
        &mut self,
        rule: Rule,
        inputs: &[Value<'c>],
        result: Type<'c>,
    ) -> Decoded<Vec<Operand>> {
        let bits = self.arithmetic_bits(inputs[0].ty())?;
        let result_bits = self.arithmetic_bits(result)?;
        let inputs = inputs.iter().map(|&input| self.operands(input));
        let inputs = inputs.collect::<Decoded<Vec<_>>>()?;
        let lane = |lane: usize| {
            let inputs: Vec<_> = inputs.iter().map(|input| input[lane % input.len()]).collect();
            self.compute(rule, &inputs, bits, result_bits)
        };
        Ok((0..result.member_count().unwrap_or(1) as usize).map(lane).collect())
    }

    fn check_signed_overflow(&mut self, at: Value<'c>, opcode: Opcode) -> Decoded<()> {
        let is_checked = self.semantics.refuse_signed_overflow && at.is_instruction();
        let rule = arithmetic::overflow(opcode, true);
        if let Some(rule) = rule.filter(|_| is_checked && at.has_no_signed_wrap()) {
            for condition in self.lane_by_lane(rule, &at.operands(), at.ty())? {
                let fault = Fault::Undefined("signed overflow").into();
                self.emit(Operation::StopIf { condition, fault });
            }
        }
        Ok(())
    }

    fn compare_floats(&mut self, at: Value<'c>) -> Decoded<Vec<Operand>> {
        let (rule, outcomes) = arithmetic::float_test(at.float_test());
        let (bits, outcomes) = (self.arithmetic_bits(at.operand(0).ty())?, self.constant(outcomes));
        let pairs = self.operands(at.operand(0))?.into_iter().zip(self.operands(at.operand(1))?);
        Ok(pairs.map(|(a, b)| self.compute(rule, &[a, b, outcomes], bits, 1)).collect())
    }

    fn select(&mut self, at: Value<'c>) -> Decoded<Vec<Operand>> {
        let conditions = self.operands(at.operand(0))?.into_iter().cycle();
        let sides = self.operands(at.operand(1))?.into_iter().zip(self.operands(at.operand(2))?);
        let choose = |((yes, no), test)| self.compute(arithmetic::SELECT, &[test, yes, no], 1, 128);
        Ok(sides.zip(conditions).map(choose).collect())
    }

    /// `index == lane ? yes : no`.
    fn choose_if_lane(
        &mut self,
        index: Value<'c>,
        lane: u64,
        yes: Operand,
        no: Operand,
    ) -> Decoded<Operand> {
        if let Some(index) = index.as_u64() {
            return Ok(if index == lane { yes } else { no });
        }
        let compared = [self.scalar(index)?, self.constant(lane.into())];
        let is_lane = self.compute(arithmetic::EQUAL, &compared, 128, 1);
        Ok(self.compute(arithmetic::SELECT, &[is_lane, yes, no], 1, 128))
    }

    /// Lane 0 holds the lowest bits. Each new lane gathers the parts of the old that overlap it.
    fn bitcast(&mut self, value: Value<'c>, ty: Type<'c>) -> Decoded<Vec<Operand>> {
        let old_bits = scalar_bits(self.layout, value.ty())?;
        let new_bits = scalar_bits(self.layout, ty)?;
        let old_lanes = self.operands(value)?;
        if old_bits == new_bits {
            return Ok(old_lanes);
        }
        let new_lane = |lane: u32| {
            let start = lane * new_bits;
            let mut gathered = self.constant(0);
            for old in start / old_bits..(start + new_bits).div_ceil(old_bits) {
                let down = self.constant(start.saturating_sub(old * old_bits).into());
                let up = self.constant((old * old_bits).saturating_sub(start).into());
                let old = old_lanes[old as usize];
                let part = self.compute(arithmetic::SHIFT_RIGHT, &[old, down], old_bits, old_bits);
                let inputs = [gathered, part, up];
                gathered = self.compute(arithmetic::INSERT_BITS, &inputs, new_bits, new_bits);
            }
            gathered
        };
        Ok((0..ty.member_count().unwrap_or(1) as u32).map(new_lane).collect())
    }

    /// Deliberately not `DataLayout::address_terms`, which back ends use.
    fn address(&mut self, gep: Value<'c>) -> Decoded<Operand> {
        if gep.ty().is_vector() {
            return Err("`getelementptr` on vectors".into());
        }
        let mut address = self.scalar(gep.operand(0))?;
        let mut container = gep.indexed_type().array(0);
        for index in gep.operands().into_iter().skip(1) {
            let known = index.as_i64().map(|index| index as u64);
            let member = container.member(known.unwrap_or(0));
            address = match known.map(|known| self.layout.offset_of(container, known)) {
                Some(0) => address,
                Some(offset) => {
                    let offset = self.constant(offset.into());
                    self.compute(arithmetic::ADD, &[address, offset], 64, 64)
                }
                None => {
                    let scale = self.constant(self.layout.size_of(member).into());
                    let inputs = [self.scalar(index)?, scale, address];
                    let bits = scalar_bits(self.layout, index.ty())?;
                    self.compute(arithmetic::ADD_SCALED, &inputs, bits, 64)
                }
            };
            container = member;
        }
        Ok(address)
    }

    fn places(&mut self, at: Value<'c>, pointer: Value<'c>, ty: Type<'c>) -> Decoded<Vec<Place>> {
        check_storable(self.layout, ty)?;
        let (pointer, align) = (self.scalar(pointer)?, at.alignment().max(1));
        let parts = scalars(self.layout, ty)?.into_iter();
        Ok(parts.map(|at| Place { pointer, offset: at.offset, bits: at.bits, align }).collect())
    }

    /// Gives the old value.
    fn atomic(&mut self, at: Value<'c>, rule: Rule) -> Decoded<Operand> {
        let ty = at.operand(1).ty();
        self.arithmetic_bits(ty)?;
        let [place] = self.places(at, at.operand(0), ty)?[..] else {
            return Err(format!("an atomic operation on `{ty}`"));
        };
        let inputs = self.concatenated(&at.operands()[1..])?;
        let inputs = self.padded(&inputs);
        Ok(self.produce(|to| Operation::Atomic { to, place, rule, inputs }))
    }

    /// Which scalars of its aggregate an `extractvalue` or `insertvalue` names.
    fn member_range(&self, at: Value<'c>) -> Decoded<Range<usize>> {
        let (mut ty, mut start) = (at.operand(0).ty(), 0);
        for index in at.member_indices() {
            for earlier in 0..index {
                start += scalars(self.layout, ty.member(earlier.into()))?.len();
            }
            ty = ty.member(index.into());
        }
        Ok(start..start + scalars(self.layout, ty)?.len())
    }
}
