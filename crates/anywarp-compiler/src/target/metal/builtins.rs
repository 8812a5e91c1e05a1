//! Barriers, warp operations and the end of a thread.
//!
//! Metal's SIMD-group operations take no mask: they involve the lanes that run them together.
//! Where that is not enough, the lanes take turns.

use anywarp_core::AddressSpace;
use anywarp_core::limits::WARP_LANES;
use anywarp_llvm::{AtomicOp, Builder, Module, Ordering, Value};
use anywarp_simt::portable::{Builtin, Shuffle, WarpOp, calls_of};

use super::air::{ALL_MEMORY, THREADGROUP_SCOPE};
use super::code::{Code, rewrite_each};
use super::flow::remove_unreachable;
use crate::target::gpu::EXIT;
use crate::target::gpu::turns::Wave;

/// The shared memory that [`Builtin::BarrierCount`] takes.
pub(super) const COUNTER_BYTES: u64 = 4;

/// Everything must be inlined into `kernel`.
pub(super) fn run<'c>(module: &Module<'c>, kernel: Value<'c>) {
    let context = module.context();
    remove_unreachable(module, kernel);
    rewrite_each(module, kernel, |code, call| {
        if call.callee()?.name() == EXIT {
            return Some(call);
        }
        Some(match Builtin::called_by(call)? {
            Builtin::Barrier => barrier(code, "wg.barrier"),
            Builtin::ActiveLanes => ballot(code, context.const_bool(true)),
            Builtin::Warp(WarpOp::Sync) => barrier(code, "simdgroup.barrier"),
            Builtin::Warp(WarpOp::Ballot) => {
                code.and(ballot(code, call.operand(1)), call.operand(0))
            }
            Builtin::Warp(WarpOp::Shuffle(mode)) => {
                let lane = source_lane(code, mode, call.operand(2), call.operand(3));
                code.read_in_warp(call.operand(1), lane)
            }
            _ => return None,
        })
    });
}

pub(super) fn barrier<'c>(code: &Code<'_, 'c>, name: &str) -> Value<'c> {
    let context = code.context();
    code.air(name, context.void(), &[ALL_MEMORY, THREADGROUP_SCOPE].map(|n| context.const_i32(n)))
}

/// Leaves plain barriers, at which lanes can take turns.
pub(super) fn lower_barrier_counts(module: &Module<'_>) {
    let mut counter = None;
    let is_count = |&function: &_| Builtin::of_function(function) == Some(Builtin::BarrierCount);
    for call in module.functions().into_iter().filter(is_count).flat_map(calls_of) {
        let new = || {
            let counter = module.add_global("count", call.ty(), AddressSpace::Shared as u32);
            counter.set_initialiser(call.ty().undef());
            counter
        };
        let code = Code::before(module, call);
        call.replace_with(count(&code, *counter.get_or_insert_with(new), call.operand(0)));
    }
}

/// Every thread clears the counter, since any one of them may have returned.
fn count<'c>(code: &Code<'_, 'c>, counter: Value<'c>, vote: Value<'c>) -> Value<'c> {
    let (word, relaxed) = (code.int(32), Ordering::LLVMAtomicOrderingMonotonic);
    let barrier = || Builtin::Barrier.call(code.module, code, code.context().void(), &[]);
    code.store(word.zero(), counter).set_ordering(relaxed);
    barrier();
    code.atomic_rmw(AtomicOp::LLVMAtomicRMWBinOpAdd, counter, code.resize(vote, word), relaxed);
    barrier();
    let total = code.load(word, counter);
    barrier();
    total
}

impl<'c> Wave<'c> for Code<'_, 'c> {
    fn parts(&self) -> (&Module<'c>, &Builder<'c>) {
        (self.module, &self.builder)
    }

    fn ballot(&self, predicate: Value<'c>) -> Value<'c> {
        ballot(self, predicate)
    }

    fn any(&self, predicate: Value<'c>) -> Value<'c> {
        self.is_non_zero(ballot(self, predicate))
    }

    fn source(&self, mode: Shuffle, n: Value<'c>, width: Value<'c>) -> Value<'c> {
        source_lane(self, mode, n, width)
    }

    fn read_in_warp(&self, value: Value<'c>, lane: Value<'c>) -> Value<'c> {
        self.air("simd_shuffle.u.i32", value.ty(), &[value, self.resize(lane, self.int(16))])
    }

    fn wave_barrier(&self) {
        barrier(self, "simdgroup.barrier");
    }

    fn block_barrier(&self) {
        barrier(self, "wg.barrier");
    }
}

fn ballot<'c>(code: &Code<'_, 'c>, vote: Value<'c>) -> Value<'c> {
    code.resize(code.air("simd_ballot.i64", code.int(64), &[vote]), code.int(32))
}

/// Metal's relative shuffles have no segments, and want one distance for all lanes.
fn source_lane<'c>(
    code: &Code<'_, 'c>,
    mode: Shuffle,
    distance: Value<'c>,
    width: Value<'c>,
) -> Value<'c> {
    let last_lane = i64::from(WARP_LANES - 1);
    let own = Builtin::LaneId.call(code.module, code, code.int(32), &[]);
    let distance = code.mask(distance, last_lane);
    let within = code.mask(code.sub(width, width.ty().constant(1)), last_lane);
    let (first, last) = (code.and(own, code.not(within)), code.or(own, within));
    let unless_past_end = |source| code.select(code.below(last, source), own, source);
    match mode {
        Shuffle::Index => code.or(first, code.and(distance, within)),
        Shuffle::Up => {
            let source = code.sub(own, distance);
            code.select(code.less(source, first), own, source)
        }
        Shuffle::Down => unless_past_end(code.add(own, distance)),
        Shuffle::Xor => unless_past_end(code.xor(own, distance)),
    }
}
