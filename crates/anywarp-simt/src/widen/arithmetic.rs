//! Instructions that only compute. They are written without their wrap flags, which hold only for
//! active lanes.

use anywarp_llvm::{FloatTest, Opcode, Type, Value};

use super::values::{Wide, take_apart};
use super::{Mask, Widener};
use crate::analysis::shape::{Pattern, Shape};
use crate::intrinsic::{self, Overloads};
use crate::{LANES, ir};

impl<'c> Widener<'_, 'c> {
    pub fn compute(&self, instruction: Value<'c>, mask: Mask<'c>) -> Wide<'c> {
        let operands = ir::data_operands(instruction);
        let shape = self.shape(instruction);
        if shape.is_uniform() && operands.iter().all(|&operand| self.shape(operand).is_uniform()) {
            return Wide::uniform(self.copy_uniform(instruction));
        }
        let mut wide = match shape.certain_pattern() {
            Some(_) => Wide::default(),
            None => self.compute_vectors(instruction, &operands, mask),
        };
        match shape {
            Shape::Patterned(pattern) => {
                self.compute_bases(instruction, &operands, pattern, &mut wide)
            }
            Shape::Varying => wide.foresight = self.foresee(instruction),
        }
        wide
    }

    fn compute_bases(
        &self,
        instruction: Value<'c>,
        operands: &[Value<'c>],
        pattern: Pattern,
        wide: &mut Wide<'c>,
    ) {
        let code = self.code;
        let extension = self.region.divergence.shapes.exact_extension(instruction);
        let in_lane = |lane: u32| match extension {
            Some((signed, _)) => self.extended_in_lane(operands[0], signed, instruction.ty(), lane),
            None => self.apply(
                instruction,
                &Vec::from_iter(operands.iter().map(|&o| self.in_lane(o, lane))),
            ),
        };
        wide.bases = pattern.first_lanes().map(in_lane).collect();
        if pattern.certain {
            return;
        }
        // These instructions break a pattern if their operand wraps, which shows in the last lane.
        let may_break = match instruction.opcode() {
            Some(Opcode::LLVMSExt | Opcode::LLVMZExt) => extension.is_none(),
            Some(Opcode::LLVMAnd | Opcode::LLVMLShr | Opcode::LLVMAShr) => {
                !self.region.divergence.shapes.extends_by_base(operands[0])
            }
            _ => false,
        };
        let span = instruction.ty().int_bits().and(pattern.span()).filter(|_| may_break);
        let checks = span.into_iter().flat_map(|span| {
            pattern.first_lanes().zip(&wide.bases).map(move |(first, &base)| {
                let distance = code.sub(in_lane(first + pattern.piece - 1), base);
                code.freeze(code.equal(distance, base.ty().constant(span)))
            })
        });
        let holds = checks.chain(self.all_hold(operands)).reduce(|a, b| code.and(a, b));
        wide.holds = Some(holds.unwrap_or(code.context().const_bool(true)));
    }

    /// Follows the steps that [`crate::analysis::shape_rules::Shapes::exact_extension`] has checked.
    fn extended_in_lane(
        &self,
        value: Value<'c>,
        signed: bool,
        to: Type<'c>,
        lane: u32,
    ) -> Value<'c> {
        if self.region.divergence.shapes.extends_by_base(value) {
            let opcode = if signed { Opcode::LLVMSExt } else { Opcode::LLVMZExt };
            return self.code.cast(opcode, self.in_lane(value, lane), to);
        }
        let operands =
            value.operands().into_iter().map(|o| self.extended_in_lane(o, signed, to, lane));
        self.apply(value, &Vec::from_iter(operands))
    }

    /// The instruction on other operands: all scalars, or vectors wherever a vector is allowed.
    pub fn apply(&self, instruction: Value<'c>, operands: &[Value<'c>]) -> Value<'c> {
        use Opcode::*;
        let code = self.code;
        let is_wide = operands.iter().any(|operand| operand.ty().is_vector());
        let result_type =
            || if is_wide { instruction.ty().vector(LANES) } else { instruction.ty() };
        let result = match (instruction.opcode(), operands) {
            // An inactive lane's operands need not be disjoint.
            (Some(LLVMOr), &[a, b]) if instruction.is_disjoint() && !is_wide => code.add(a, b),
            // Only AVX-512 has the unsigned conversion.
            (Some(LLVMUIToFP), &[a]) if instruction.is_non_negative() => {
                code.cast(LLVMSIToFP, a, result_type())
            }
            (Some(LLVMFNeg), &[a]) => code.fneg(a),
            (Some(LLVMFreeze), &[a]) => code.freeze(a),
            (Some(LLVMICmp), &[a, b]) => code.icmp(instruction.int_test(), a, b),
            (Some(LLVMFCmp), &[a, b]) => code.fcmp(instruction.float_test(), a, b),
            (Some(LLVMSelect), &[condition, a, b]) => code.select(condition, a, b),
            (Some(LLVMGetElementPtr), [base, indices @ ..]) => {
                code.gep(instruction.indexed_type(), *base, indices)
            }
            (Some(LLVMCall), [first, ..]) => {
                let name = intrinsic::name_of(instruction).unwrap_or_default();
                let overloads = match intrinsic::lanewise_overloads(&name) {
                    Some(Overloads::ResultAndArgument) => vec![result_type(), first.ty()],
                    _ => vec![first.ty()],
                };
                code.call(code.module.intrinsic(&name, &overloads), operands)
            }
            (Some(opcode), &[a]) => code.cast(opcode, a, result_type()),
            (Some(opcode), &[a, b]) => code.binary(opcode, a, b),
            _ => self.copy_with(instruction, operands),
        };
        if !operands.contains(&result) {
            result.copy_fast_math_from(instruction);
        }
        result
    }

    fn compute_vectors(
        &self,
        instruction: Value<'c>,
        operands: &[Value<'c>],
        mask: Mask<'c>,
    ) -> Wide<'c> {
        use Opcode::*;
        let name = intrinsic::name_of(instruction).unwrap_or_default();
        let is_compound = |value: &Value<'c>| value.ty().member_count().is_some();
        let is_call = instruction.is(LLVMCall);
        if is_call && intrinsic::lanewise_overloads(&name).is_none() {
            return self.copy_per_lane(instruction, mask);
        }
        if operands.iter().any(is_compound) || is_compound(&instruction) && !is_call {
            let leaves = self.rearrange(instruction, operands);
            return leaves.map_or_else(|| self.copy_per_lane(instruction, mask), Wide::from_leaves);
        }
        if let Some(converted) = self.convert_wide(instruction, mask) {
            return Wide::varying(converted);
        }
        let stays_scalar = |index: usize, operand: Value<'c>| match instruction.opcode() {
            Some(LLVMGetElementPtr) => self.shape(operand).is_uniform(),
            Some(LLVMSelect) => index == 0 && self.shape(operand).is_uniform(),
            _ => {
                index == 1
                    && matches!(&*name, "llvm.abs" | "llvm.ctlz" | "llvm.cttz" | "llvm.is.fpclass")
            }
        };
        let widened: Vec<_> = (operands.iter().enumerate())
            .map(|(i, &o)| if stays_scalar(i, o) { self.scalar(o) } else { self.vector(o) })
            .collect();
        let result = match (instruction.opcode(), &*name) {
            // LLVM multiplies in place of a division by a constant, but not in 64-bit lanes.
            (Some(LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem), _)
                if operands[1].as_i64().is_none_or(|divisor| {
                    let is_wide = instruction.ty().int_bits() == Some(64);
                    divisor <= 0 || is_wide && divisor.count_ones() > 1
                }) =>
            {
                self.divide(instruction, mask)
            }
            (_, "llvm.fptosi.sat") => self.saturate(widened[0], instruction.ty(), true),
            (_, "llvm.fptoui.sat") => self.saturate(widened[0], instruction.ty(), false),
            _ => Some(self.apply(instruction, &widened)),
        };
        match result {
            None => self.copy_per_lane(instruction, mask),
            Some(result) if result.ty().is_vector() => Wide::varying(result),
            Some(pair) if is_call => {
                Wide::from_leaves([0, 1].map(|i| self.code.extract_value(pair, i)).into())
            }
            Some(same) => Wide::from_leaves(
                take_apart(self.code, same)
                    .into_iter()
                    .map(|s| self.code.splat(s, LANES))
                    .collect(),
            ),
        }
    }

    /// A saturating conversion to an integer, which LLVM would otherwise do a lane at a time.
    pub fn saturate(&self, value: Value<'c>, to: Type<'c>, signed: bool) -> Option<Value<'c>> {
        let code = self.code;
        let bits = to.int_bits().filter(|&bits| bits <= 64)?;
        let value = match ir::lane_bytes(value.ty().scalar())? {
            2 => code.cast(Opcode::LLVMFPExt, value, code.context().f32().vector(LANES)),
            _ => value,
        };
        let (to, magnitude) = (to.vector(LANES), bits - u32::from(signed));
        let limit = 2_f64.powi(magnitude as i32);
        let highest = u64::MAX.checked_shr(64 - magnitude).unwrap_or(0) as i64;
        let compare = |test, bound| code.fcmp(test, value, value.ty().float_constant(bound));
        let mut result =
            code.cast(if signed { Opcode::LLVMFPToSI } else { Opcode::LLVMFPToUI }, value, to);
        result = code.select(compare(FloatTest::LLVMRealOGE, limit), to.constant(highest), result);
        if signed {
            result =
                code.select(compare(FloatTest::LLVMRealOLE, -limit), to.constant(!highest), result);
        }
        let is_zero = if signed { FloatTest::LLVMRealUNO } else { FloatTest::LLVMRealULE };
        Some(code.select(compare(is_zero, 0.0), to.zero(), result))
    }

    /// Instructions that only move the members of structs and vectors about.
    fn rearrange(&self, instruction: Value<'c>, operands: &[Value<'c>]) -> Option<Vec<Value<'c>>> {
        use Opcode::*;
        let code = self.code;
        let mut leaves = self.leaves(operands[0]);
        let position =
            |index: Value<'c>| index.as_u64().map(|i| i as usize).filter(|&i| i < leaves.len());
        match (instruction.opcode()?, operands) {
            (LLVMFreeze, _) => Some(leaves.into_iter().map(|leaf| code.freeze(leaf)).collect()),
            (LLVMExtractElement, &[_, index]) => Some(vec![leaves[position(index)?]]),
            (LLVMInsertElement, &[_, value, index]) => {
                let index = position(index)?;
                leaves[index] = self.vector(value);
                Some(leaves)
            }
            (LLVMExtractValue, &[whole]) => {
                Some(leaves[member_leaves(instruction, whole.ty())].to_vec())
            }
            (LLVMInsertValue, &[whole, value]) => {
                leaves.splice(member_leaves(instruction, whole.ty()), self.leaves(value));
                Some(leaves)
            }
            (LLVMSelect, &[condition, yes, no]) if !condition.ty().is_vector() => {
                let pairs = self.leaves(yes).into_iter().zip(self.leaves(no));
                Some(pairs.map(|(yes, no)| code.select(leaves[0], yes, no)).collect())
            }
            (LLVMBitCast, _) => self.reinterpret(&leaves, instruction.ty()),
            _ => None,
        }
    }

    /// A bit cast that splits or joins elements; the first is the least significant.
    fn reinterpret(&self, leaves: &[Value<'c>], to: Type<'c>) -> Option<Vec<Value<'c>>> {
        let code = self.code;
        let (from_bits, to_bits) =
            (8 * ir::lane_bytes(leaves[0].ty().scalar())?, 8 * ir::lane_bytes(to.scalar())?);
        let [from_int, to_int] = [from_bits, to_bits].map(|bits| code.int(bits).vector(LANES));
        let leaves: Vec<_> = leaves.iter().map(|&leaf| code.bitcast(leaf, from_int)).collect();
        let integers: Vec<_> = if from_bits >= to_bits {
            let shifts =
                (0..from_bits).step_by(to_bits as usize).map(|bits| from_int.constant(bits.into()));
            let split = |&leaf| {
                shifts.clone().map(move |shift| code.resize(code.lshr(leaf, shift), to_int))
            };
            leaves.iter().flat_map(split).collect()
        } else {
            let push = |high, low| {
                code.or(code.shl(high, to_int.constant(from_bits.into())), code.resize(low, to_int))
            };
            let join = |parts: &[Value<'c>]| parts.iter().copied().rev().fold(to_int.zero(), push);
            leaves.chunks((to_bits / from_bits) as usize).map(join).collect()
        };
        Some(
            integers
                .into_iter()
                .map(|leaf| code.bitcast(leaf, to.scalar().vector(LANES)))
                .collect(),
        )
    }
}

/// Which leaves of `ty` an `extractvalue` or `insertvalue` names.
fn member_leaves(instruction: Value<'_>, mut ty: Type<'_>) -> std::ops::Range<usize> {
    let mut start = 0;
    for index in instruction.member_indices().into_iter().map(u64::from) {
        start += (0..index).map(|earlier| ir::leaf_types(ty.member(earlier)).len()).sum::<usize>();
        ty = ty.member(index);
    }
    start..start + ir::leaf_types(ty).len()
}
