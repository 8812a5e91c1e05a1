//! Atomic updates. A warp's lanes take their turns in ascending order.

use anywarp_llvm::{AtomicOp, Opcode, Ordering, Value};

use super::per_lane::LaneArray;
use super::values::Wide;
use super::{Mask, Widener};
use crate::code::Code;
use crate::remarks::Slowness;
use crate::{LANES, ir};

impl<'c> Widener<'_, 'c> {
    pub fn atomic(&self, atomic: Value<'c>, mask: Mask<'c>) -> Wide<'c> {
        if let Some(wide) =
            self.combine_lanes(atomic, mask).or_else(|| self.add_floats_together(atomic, mask))
        {
            return wide;
        }
        self.remark(atomic, Slowness::Atomic);
        self.map_lanes(&atomic.operands(), atomic.ty(), mask, |operands| {
            self.update(atomic, operands)
        })
    }

    /// One update. No other thread can reach a block's own memory, so there it needs no lock.
    fn update(&self, atomic: Value<'c>, operands: &[Value<'c>]) -> Value<'c> {
        let code = self.code;
        let is_swap = atomic.is(Opcode::LLVMAtomicCmpXchg);
        let change = (!is_swap).then(|| operation(atomic.atomic_op())).flatten();
        if !ir::is_block_local(atomic.operand(0)) || !is_swap && change.is_none() {
            return self.copy_with(atomic, operands);
        }
        let old = code.load(operands[1].ty(), operands[0]);
        if let Some(change) = change {
            code.store(change(code, old, operands[1]), operands[0]);
            return old;
        }
        let matches = code.equal(old, operands[1]);
        code.store(code.select(matches, operands[2], old), operands[0]);
        code.insert_value(code.insert_value(atomic.ty().poison(), old, 0), matches, 1)
    }

    /// Adds the lanes' floats to one address with a single swap. They are still added one at a time, so
    /// the sum is rounded as it would be in one of the orders that the atomics allow.
    fn add_floats_together(&self, atomic: Value<'c>, mask: Mask<'c>) -> Option<Wide<'c>> {
        let (code, ty, address) = (self.code, atomic.ty(), atomic.operand(0));
        let applies = ty.is_float()
            && atomic.atomic_op() == AtomicOp::LLVMAtomicRMWBinOpFAdd
            && self.shape(address).is_uniform()
            && !ir::is_block_local(address);
        let bits = code.int(8 * ir::lane_bytes(ty).filter(|_| applies)?);
        let (address, addend_of) = (self.scalar(address), self.lane_reader(atomic.operand(1)));
        let found = LaneArray::new(code, ty);
        let first_guess = code.load(bits, address);
        first_guess.set_ordering(Ordering::LLVMAtomicOrderingMonotonic);
        let expected = code.variable_from(first_guess);
        code.repeat_while(|| {
            let sum = code.variable_from(code.bitcast(code.get(expected), ty));
            self.for_each_lane(mask, |lane| {
                found.set(code, lane, code.get(sum));
                code.update(sum, |sum| code.fadd(sum, addend_of(lane)));
            });
            let swap = code.compare_exchange(
                address,
                code.get(expected),
                code.bitcast(code.get(sum), bits),
            );
            code.set(expected, code.extract_value(swap, 0));
            code.not(code.extract_value(swap, 1))
        });
        Some(Wide::varying(found.vector(code)))
    }

    /// Turns the lanes' integer updates of one address into a single update.
    fn combine_lanes(&self, atomic: Value<'c>, mask: Mask<'c>) -> Option<Wide<'c>> {
        use AtomicOp::*;
        let (code, ty) = (self.code, atomic.ty());
        let bits = ty
            .int_bits()
            .filter(|&bits| bits <= 64 && self.shape(atomic.operand(0)).is_uniform())?;
        let op = atomic.atomic_op();
        let (reduction, identity) = match op {
            LLVMAtomicRMWBinOpAdd | LLVMAtomicRMWBinOpSub => ("add", 0),
            LLVMAtomicRMWBinOpAnd => ("and", -1),
            LLVMAtomicRMWBinOpOr => ("or", 0),
            LLVMAtomicRMWBinOpXor => ("xor", 0),
            LLVMAtomicRMWBinOpMax => ("smax", -1 << (bits - 1)),
            LLVMAtomicRMWBinOpMin => ("smin", !(-1 << (bits - 1))),
            LLVMAtomicRMWBinOpUMax => ("umax", 0),
            LLVMAtomicRMWBinOpUMin => ("umin", -1),
            _ => return None,
        };
        let change = operation(op)?;
        let combine =
            operation(if op == LLVMAtomicRMWBinOpSub { LLVMAtomicRMWBinOpAdd } else { op })?;
        let identity = ty.vector(LANES).constant(identity);
        let values = mask.blend(code, self.vector(atomic.operand(1)), identity);
        let total = code.intrinsic(&format!("llvm.vector.reduce.{reduction}"), &[values]);
        let old = self.update(atomic, &[self.scalar(atomic.operand(0)), total]);

        // Each lane finds what the lanes below it have left. This is dead code if nobody asks.
        let from_below = |vector, distance: u32| {
            code.shuffle(
                vector,
                identity,
                (0..LANES).map(|lane| lane.checked_sub(distance).or(Some(LANES))),
            )
        };
        let steps = (0..LANES.ilog2()).map(|step| 1 << step);
        let below = steps
            .fold(from_below(values, 1), |sums, step| combine(code, sums, from_below(sums, step)));
        Some(Wide::varying(change(code, code.splat(old, LANES), below)))
    }
}

type Operation = for<'c> fn(&Code<'_, 'c>, Value<'c>, Value<'c>) -> Value<'c>;

/// The new value, given the old one and the operand.
fn operation(op: AtomicOp) -> Option<Operation> {
    use AtomicOp::*;
    Some(match op {
        LLVMAtomicRMWBinOpXchg => |_, _, value| value,
        LLVMAtomicRMWBinOpAdd => |code, old, value| code.add(old, value),
        LLVMAtomicRMWBinOpSub => |code, old, value| code.sub(old, value),
        LLVMAtomicRMWBinOpAnd => |code, old, value| code.and(old, value),
        LLVMAtomicRMWBinOpOr => |code, old, value| code.or(old, value),
        LLVMAtomicRMWBinOpXor => |code, old, value| code.xor(old, value),
        LLVMAtomicRMWBinOpMax => |code, old, value| code.intrinsic("llvm.smax", &[old, value]),
        LLVMAtomicRMWBinOpMin => |code, old, value| code.intrinsic("llvm.smin", &[old, value]),
        LLVMAtomicRMWBinOpUMax => |code, old, value| code.intrinsic("llvm.umax", &[old, value]),
        LLVMAtomicRMWBinOpUMin => |code, old, value| code.intrinsic("llvm.umin", &[old, value]),
        LLVMAtomicRMWBinOpFAdd => |code, old, value| code.fadd(old, value),
        _ => return None,
    })
}
