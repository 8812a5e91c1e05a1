//! The shape of an instruction's result, given those of its operands.
//!
//! The rules keep one promise to the code generator: a patterned result's bases are the instruction
//! applied, without its wrap flags, to the operands' values in each piece's first lane. The only
//! exception is a widening cast for which [`Shapes::exact_extension`] answers.

use anywarp_llvm::{IntTest, Opcode, Type, Value};
use rustc_hash::FxHashMap;

use super::shape::{Pattern, Shape};
use super::threads::ThreadLayout;
use crate::builtin::{Builtin, Shuffle, WarpOp};
use crate::intrinsic::is_lanewise;
use crate::{LANES, ir};

/// The shapes that come from outside a function.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub layout: anywarp_llvm::DataLayout<'a>,
    pub threads: ThreadLayout,
    /// `None` until some region is seen to save the slot.
    pub slots: &'a [Option<Shape>],
    /// Whether all 32 lanes run.
    pub full: bool,
    /// Gives no pattern to what tells threads apart, or to a warp's own memory.
    pub is_whole_block: bool,
}

#[derive(Default)]
pub struct Shapes<'c>(FxHashMap<Value<'c>, Shape>);

/// How far [`Shapes::exact_extension`] looks through arithmetic.
const EXTENSION_DEPTH: u32 = 6;

impl<'c> Shapes<'c> {
    pub fn of(&self, value: Value<'c>) -> Shape {
        self.0.get(&value).copied().unwrap_or_else(|| {
            let zero_bits = value.as_i64().map_or(0, Pattern::zero_bits_of);
            Shape::Patterned(Pattern { zero_bits, ..Pattern::UNIFORM })
        })
    }

    /// Returns whether the shape changed.
    pub fn set(&mut self, value: Value<'c>, shape: Shape) -> bool {
        self.0.insert(value, shape) != Some(shape)
    }

    /// For a phi at which all lanes arrive by the same edge. Values not yet seen are left out.
    pub fn of_phi(&self, phi: Value<'c>) -> Shape {
        let known = |value: &Value<'c>| match value.is_instruction() {
            true => self.0.contains_key(value),
            false => !value.is_undef(),
        };
        let values = phi.operands().into_iter().chain([phi]).filter(known);
        values.map(|value| self.of(value)).reduce(Shape::either).unwrap_or(Shape::UNIFORM)
    }

    pub fn derive(&self, instruction: Value<'c>, inputs: &Inputs<'_>) -> Shape {
        if let Some(builtin) = Builtin::called_by(instruction) {
            return self.of_builtin(builtin, instruction, inputs);
        }
        let ty = instruction.ty();
        let operands = ir::data_operands(instruction);
        let uniform = operands.iter().all(|&operand| self.of(operand).is_uniform());
        let pattern = match instruction.opcode() {
            Some(Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg) => None,
            Some(Opcode::LLVMCall) if !is_lanewise(instruction) => None,
            Some(Opcode::LLVMLoad) if !uniform => (self.of(operands[0]).certain_pattern())
                .filter(|address| address.stride == 0 && ir::is_plain_access(instruction))
                .filter(|_| ir::lane_bytes(ty).is_some())
                .map(|address| Pattern { zero_bits: 0, ..address }),
            Some(Opcode::LLVMICmp) if !uniform => {
                self.compares_whole_warps(instruction).then_some(Pattern::UNIFORM)
            }
            _ => match index_bits(ty) {
                Some(bits) => (self.of_arithmetic(instruction, &operands, inputs))
                    .map(|p| Pattern { stride: ir::sign_extend(p.stride, bits), ..p }),
                None => None,
            }
            .or(uniform.then_some(Pattern::UNIFORM)),
        };
        pattern.into()
    }

    fn of_builtin(&self, builtin: Builtin, call: Value<'c>, inputs: &Inputs<'_>) -> Shape {
        let uniform_if = |holds: bool| holds.then_some(Pattern::UNIFORM).into();
        let is_uniform = |index| self.of(call.operand(index)).is_uniform();
        match builtin {
            Builtin::ThreadId(_) | Builtin::LaneId | Builtin::LinearThreadId | Builtin::Private
                if inputs.is_whole_block =>
            {
                Shape::Varying
            }
            Builtin::ThreadId(dimension) => inputs.threads.thread_id_shape(dimension),
            Builtin::LaneId | Builtin::LinearThreadId => Shape::Patterned(ThreadLayout::COUNTING),
            Builtin::IsLive => uniform_if(inputs.full),
            Builtin::Restore(slot) => inputs.slots[slot].unwrap_or(Shape::UNIFORM),
            Builtin::Warp(WarpOp::Ballot | WarpOp::Reduce(_)) => uniform_if(is_uniform(0)),
            Builtin::Warp(WarpOp::Shuffle(Shuffle::Index)) => {
                uniform_if(is_uniform(2) && call.operand(3).as_u64() == Some(LANES.into()))
            }
            Builtin::Warp(_) => Shape::Varying,
            _ => Shape::UNIFORM,
        }
    }

    /// For results that are integers or pointers.
    fn of_arithmetic(
        &self,
        instruction: Value<'c>,
        operands: &[Value<'c>],
        inputs: &Inputs<'_>,
    ) -> Option<Pattern> {
        use Opcode::*;
        let pattern = |index: usize| self.of(operands[index]).pattern();
        let constant = operands.get(1).and_then(|operand| operand.as_i64());
        let bits = operands.first().and_then(|operand| index_bits(operand.ty()));
        let shift = constant.filter(|&count| bits.is_some_and(|b| (0..b.into()).contains(&count)));
        let opcode = instruction.opcode()?;
        match (opcode, constant) {
            (LLVMAdd, _) => Some(pattern(0)?.plus(pattern(1)?)),
            (LLVMOr, _) if instruction.is_disjoint() => Some(pattern(0)?.plus(pattern(1)?)),
            (LLVMSub, _) => Some(pattern(0)?.plus(pattern(1)?.times(-1))),
            (LLVMXor, Some(-1)) => Some(Pattern { zero_bits: 0, ..pattern(0)?.times(-1) }),
            (LLVMMul, Some(factor)) => Some(pattern(0)?.times(factor)),
            (LLVMShl, _) if shift.is_some() => Some(pattern(0)?.times(1 << shift?)),
            (LLVMAnd | LLVMOr | LLVMXor, Some(mask)) => {
                of_bit_field(opcode, pattern(0)?, mask, bits?)
            }
            (LLVMLShr | LLVMAShr, Some(_)) => of_bit_field(opcode, pattern(0)?, shift?, bits?),
            (LLVMTrunc | LLVMFreeze | LLVMPtrToInt | LLVMAddrSpaceCast, _) => bits.and(pattern(0)),
            (LLVMIntToPtr, _) if bits == Some(64) => pattern(0),
            (LLVMSExt | LLVMZExt, _) => {
                let (narrow, bits) = (pattern(0)?, bits?);
                match self.exact_extension(instruction) {
                    Some((_, stride)) => Some(Pattern { stride, ..narrow }),
                    None => likely_unwrapped(narrow, bits),
                }
            }
            (LLVMSelect, _) if self.of(operands[0]).is_uniform() => {
                self.of(operands[1]).either(self.of(operands[2])).pattern()
            }
            (LLVMGetElementPtr, _) => {
                let (_, terms) = inputs.layout.address_terms(instruction);
                let sum = terms.into_iter().try_fold(pattern(0)?, |sum, (index, scale)| {
                    let term = self.of(index).pattern()?;
                    let is_wide = index.ty().int_bits() == Some(64);
                    (is_wide || term.stride == 0).then(|| sum.plus(term.times(scale)))
                })?;
                Some(Pattern { zero_bits: 0, ..sum })
            }
            // A piece with no active lane is computed too, so it must not be able to trap.
            (LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem, Some(1..))
            | (
                LLVMMul | LLVMShl | LLVMLShr | LLVMAShr | LLVMAnd | LLVMOr | LLVMXor | LLVMCall,
                _,
            ) => {
                let flat =
                    |&operand: &Value<'c>| self.of(operand).pattern().filter(|p| p.stride == 0);
                let all: Vec<_> = operands.iter().map(flat).collect::<Option<_>>()?;
                let zero_bits = match opcode {
                    LLVMMul => (all[0].zero_bits + all[1].zero_bits).min(Pattern::MOST_ZERO_BITS),
                    LLVMShl => all[0].zero_bits,
                    _ => 0,
                };
                all.into_iter().reduce(Pattern::plus).map(|sum| Pattern { zero_bits, ..sum })
            }
            _ => None,
        }
    }

    /// For a widening cast whose operand provably does not wrap within a piece: whether to treat it
    /// as signed, and the wide stride.
    pub fn exact_extension(&self, cast: Value<'c>) -> Option<(bool, i64)> {
        let readings: &[bool] = match cast.opcode()? {
            Opcode::LLVMSExt => &[true],
            Opcode::LLVMZExt if cast.is_non_negative() => &[true, false],
            Opcode::LLVMZExt => &[false],
            _ => &[],
        };
        let stride = |signed| self.wide_stride(cast.operand(0), signed, EXTENSION_DEPTH);
        readings.iter().find_map(|&signed| Some((signed, stride(signed)?)))
    }

    /// Whether widening each piece's base is enough to widen `value`. Otherwise an exact extension
    /// widens its operands and redoes it in the wide type, which its wrap flag allows. That matters
    /// because the first lane may be inactive and wrap, as in `if (i > 0) x[i - 1]`.
    pub fn extends_by_base(&self, value: Value<'c>) -> bool {
        let bits = value.ty().int_bits().unwrap_or(64);
        self.of(value).pattern().is_some_and(|pattern| pattern.is_confined(bits))
    }

    fn wide_stride(&self, value: Value<'c>, signed: bool, depth: u32) -> Option<i64> {
        use Opcode::*;
        let pattern = self.of(value).pattern()?;
        if self.extends_by_base(value) {
            return Some(pattern.stride);
        }
        let depth = depth.checked_sub(1)?;
        let opcode = value.opcode()?;
        let cannot_wrap = match opcode {
            LLVMAdd | LLVMSub | LLVMMul | LLVMShl if signed => value.has_no_signed_wrap(),
            LLVMAdd | LLVMSub | LLVMMul | LLVMShl => value.has_no_unsigned_wrap(),
            LLVMOr => value.is_disjoint(),
            _ => false,
        };
        if !cannot_wrap {
            return None;
        }
        let (left, right) = (self.wide_stride(value.operand(0), signed, depth)?, value.operand(1));
        match opcode {
            LLVMSub => left.checked_sub(self.wide_stride(right, signed, depth)?),
            LLVMMul if signed => left.checked_mul(right.as_i64()?),
            LLVMMul => left.checked_mul(right.as_u64()?.try_into().ok()?),
            LLVMShl => left.checked_mul(1 << right.as_u64().filter(|&count| count < 63)?),
            _ => left.checked_add(self.wide_stride(right, signed, depth)?),
        }
    }

    /// Recognises tests such as `thread < 64`, whose bound lies between two warps.
    fn compares_whole_warps(&self, compare: Value<'c>) -> bool {
        use IntTest::*;
        let (left, right) = (compare.operand(0), compare.operand(1));
        let (counting, bound, test) = match self.of(left).is_uniform() {
            true => (right, left, ir::mirrored(compare.int_test())),
            false => (left, right, compare.int_test()),
        };
        let bound_zero_bits = match (test, bound.as_i64()) {
            (LLVMIntULT | LLVMIntSLT | LLVMIntUGE | LLVMIntSGE, _)
                if self.of(bound).is_uniform() =>
            {
                self.of(bound).pattern().map_or(0, |pattern| pattern.zero_bits)
            }
            (LLVMIntUGT | LLVMIntSGT | LLVMIntULE | LLVMIntSLE, Some(last)) => {
                Pattern::zero_bits_of(last.wrapping_add(1))
            }
            _ => return false,
        };
        self.of(counting).certain_pattern().zip(index_bits(left.ty())).is_some_and(|(p, bits)| {
            let zero_bits = p.zero_bits.min(bound_zero_bits);
            p.piece == LANES && Pattern { zero_bits, ..p }.is_confined(bits)
        })
    }
}

/// The width of the types that can have a stride.
pub fn index_bits(ty: Type<'_>) -> Option<u32> {
    if ty.is_pointer() { Some(64) } else { ty.int_bits().filter(|bits| (8..=64).contains(bits)) }
}

/// `input`, for as long as no piece crosses a multiple of `2^bits`, where that is rare.
fn likely_unwrapped(input: Pattern, bits: u32) -> Option<Pattern> {
    let rare = input.span()?.unsigned_abs() < 1 << bits.min(63) >> 2;
    rare.then_some(Pattern { certain: false, ..input })
}

/// A bitwise operation or right shift with a constant, as in `thread & 15` and `thread >> 4`.
fn of_bit_field(opcode: Opcode, input: Pattern, constant: i64, bits: u32) -> Option<Pattern> {
    let is_shift = matches!(opcode, Opcode::LLVMLShr | Opcode::LLVMAShr);
    let zero_bits = match opcode {
        Opcode::LLVMAnd => input.zero_bits.max(Pattern::zero_bits_of(constant)),
        _ if is_shift => input.zero_bits.saturating_sub(constant as u32),
        _ => input.zero_bits,
    };
    if input.is_confined(bits) {
        // The base and the offsets share no bits, so the offsets can be worked on alone.
        let offset = |lane: u32| match (opcode, input.stride * i64::from(lane)) {
            (Opcode::LLVMAnd, offset) => offset & constant,
            (Opcode::LLVMOr, offset) => offset | constant,
            (Opcode::LLVMXor, offset) => offset ^ constant,
            (_, offset) => offset >> constant,
        };
        let stride = offset(1).wrapping_sub(offset(0));
        let breaks = (1..input.piece).filter(|&l| offset(l).wrapping_sub(offset(l - 1)) != stride);
        let piece = breaks.map(|lane| 1 << lane.trailing_zeros()).fold(input.piece, u32::min);
        let firsts = (0..input.piece).step_by(piece as usize);
        let zero_bits = firsts.map(|l| Pattern::zero_bits_of(offset(l))).fold(zero_bits, u32::min);
        (piece >= Pattern::SMALLEST_PIECE).then_some(Pattern { piece, stride, zero_bits, ..input })
    } else if is_shift && constant > 0 && i64::from(input.stride.trailing_zeros()) >= constant {
        let stride = input.stride >> constant;
        likely_unwrapped(input, bits).map(|likely| Pattern { stride, zero_bits, ..likely })
    } else if opcode == Opcode::LLVMAnd && constant > 0 && constant & constant.wrapping_add(1) == 0
    {
        likely_unwrapped(input, constant.count_ones())
    } else {
        None
    }
}
