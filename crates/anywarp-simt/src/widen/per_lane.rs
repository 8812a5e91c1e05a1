//! The last resort: a scalar loop over the active lanes, in ascending order.

use anywarp_llvm::{IntTest, Opcode, Type, Value};

use super::values::{Wide, put_together, take_apart};
use super::{Mask, Widener};
use crate::analysis::shape::Pattern;
use crate::code::{Code, Variable};
use crate::remarks::Slowness;
use crate::{LANES, ir};

/// A vector on the stack, whose lanes can be reached by a run-time index.
#[derive(Clone, Copy)]
pub struct LaneArray<'c> {
    array: Variable<'c>,
    ty: Type<'c>,
    length: u32,
}

/// Enough for any vector register, without the stack frame being aligned to a whole warp.
const ALIGN: u32 = 64;

impl<'c> LaneArray<'c> {
    pub fn new(code: &Code<'_, 'c>, ty: Type<'c>) -> Self {
        Self::with_length(code, ty, LANES)
    }

    pub fn with_length(code: &Code<'_, 'c>, ty: Type<'c>, length: u32) -> Self {
        // A vector of other integers is packed, and so would not lie like an array.
        let stored = ty.int_bits().map_or(ty, |bits| code.int(bits.next_power_of_two().max(8)));
        let array = code.variable(stored.array(length.into()));
        array.address.set_alignment(ALIGN);
        Self { array, ty, length }
    }

    pub fn holding(code: &Code<'_, 'c>, vector: Value<'c>) -> Self {
        let length = ir::length(vector);
        let lanes = Self::with_length(code, vector.ty().scalar(), length);
        code.store_aligned(
            convert(code, vector, lanes.stored().vector(length)),
            lanes.array.address,
            ALIGN,
        );
        lanes
    }

    fn stored(self) -> Type<'c> {
        self.array.ty.member(0)
    }

    pub fn start(self) -> Value<'c> {
        self.array.address
    }

    pub fn get(self, code: &Code<'_, 'c>, lane: Value<'c>) -> Value<'c> {
        convert(code, code.get(code.element(self.array, lane)), self.ty)
    }

    /// Reads from memory even where LLVM could extract the lane from a register, which costs more.
    pub fn reload(self, code: &Code<'_, 'c>, lane: Value<'c>) -> Value<'c> {
        let load = code.get(code.element(self.array, lane));
        load.set_volatile(true);
        convert(code, load, self.ty)
    }

    pub fn set(self, code: &Code<'_, 'c>, lane: Value<'c>, value: Value<'c>) {
        code.set(code.element(self.array, lane), convert(code, value, self.stored()));
    }

    pub fn vector(self, code: &Code<'_, 'c>) -> Value<'c> {
        let stored =
            code.load_aligned(self.stored().vector(self.length), self.array.address, ALIGN);
        convert(code, stored, self.ty.vector(self.length))
    }
}

fn convert<'c>(code: &Code<'_, 'c>, value: Value<'c>, to: Type<'c>) -> Value<'c> {
    if value.ty() == to { value } else { code.resize(value, to) }
}

/// Gives a value for the lane with the given run-time index.
pub type LaneReader<'a, 'c> = Box<dyn Fn(Value<'c>) -> Value<'c> + 'a>;

impl<'a, 'c> Widener<'a, 'c> {
    pub fn for_each_lane(&self, mask: Mask<'c>, body: impl FnOnce(Value<'c>)) {
        let code = self.code;
        if mask.is_full() {
            return code.count_to(code.i32(LANES), body);
        }
        let left = code.variable_from(mask.bits(code));
        code.repeat_while(|| {
            let lanes = code.get(left);
            body(code.lowest_bit(lanes));
            let rest = code.and(lanes, code.sub(lanes, lanes.ty().constant(1)));
            code.set(left, rest);
            code.is_non_zero(rest)
        });
    }

    /// Call this before the loop, and the reader within it.
    pub fn lane_reader(&self, value: Value<'c>) -> LaneReader<'a, 'c> {
        let code = self.code;
        if self.shape(value).is_uniform() {
            let scalar = self.scalar(value);
            return Box::new(move |_| scalar);
        }
        let is_cheap = |pattern: &Pattern| pattern.piece == LANES || code.is_cold();
        if let Some(pattern) = self.shape(value).certain_pattern().filter(is_cheap) {
            let bases =
                Vec::from_iter(pattern.first_lanes().map(|it| (it, self.in_lane(value, it))));
            let ty = if value.ty().is_pointer() { code.int(64) } else { value.ty() };
            return Box::new(move |lane| {
                let (base, lane) =
                    bases[1..].iter().fold((bases[0].1, lane), |earlier, &(first, base)| {
                        let is_reached = code.icmp(IntTest::LLVMIntUGE, lane, code.i32(first));
                        let position = code.and(lane, code.i32(pattern.piece - 1));
                        (code.select(is_reached, base, earlier.0), position)
                    });
                let offset = code.mul(code.resize(lane, ty), ty.constant(pattern.stride));
                if ty == base.ty() { code.add(base, offset) } else { code.add_bytes(base, offset) }
            });
        }
        if value.ty().is_pointer() {
            return self.addresses(value).lane_reader(code);
        }
        let arrays: Vec<_> =
            self.leaves(value).into_iter().map(|leaf| LaneArray::holding(code, leaf)).collect();
        Box::new(move |lane| {
            put_together(code, value.ty(), &mut arrays.iter().map(|a| a.get(code, lane)))
        })
    }

    /// Runs `body` on each active lane's `operands`, and collects its results, which have type `ty`.
    pub fn map_lanes(
        &self,
        operands: &[Value<'c>],
        ty: Type<'c>,
        mask: Mask<'c>,
        body: impl FnOnce(&[Value<'c>]) -> Value<'c>,
    ) -> Wide<'c> {
        let code = self.code;
        let readers: Vec<_> = operands.iter().map(|&operand| self.lane_reader(operand)).collect();
        let leaf_types = if ty.is_void() { Vec::new() } else { ir::leaf_types(ty) };
        let results: Vec<_> =
            leaf_types.into_iter().map(|leaf| LaneArray::new(code, leaf)).collect();
        self.for_each_lane(mask, |lane| {
            let result = body(&Vec::from_iter(readers.iter().map(|read| read(lane))));
            for (array, scalar) in results.iter().zip(take_apart(code, result)) {
                array.set(code, lane, scalar);
            }
        });
        Wide::from_leaves(results.into_iter().map(|array| array.vector(code)).collect())
    }

    pub fn copy_per_lane(&self, instruction: Value<'c>, mask: Mask<'c>) -> Wide<'c> {
        let slowness = match instruction.opcode() {
            Some(Opcode::LLVMLoad) => Slowness::Gather,
            Some(Opcode::LLVMStore) => Slowness::Scatter,
            _ if instruction.callee().is_some_and(|it| !it.is_intrinsic()) => Slowness::Call,
            _ => Slowness::Operation,
        };
        self.remark(instruction, slowness);
        self.each_lane(instruction, mask)
    }

    /// [`Self::copy_per_lane`], for a caller that has made its own remark.
    pub fn each_lane(&self, instruction: Value<'c>, mask: Mask<'c>) -> Wide<'c> {
        let operands = ir::data_operands(instruction);
        self.map_lanes(&operands, instruction.ty(), mask, |operands| {
            self.copy_with(instruction, operands)
        })
    }
}
