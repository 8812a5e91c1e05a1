//! Reductions and matches as ballots and shuffles, for the GPUs that have no instruction for them.

use anywarp_core::Target;
use anywarp_core::limits::WARP_LANES;
use anywarp_llvm::{Builder, Module, Value};
use anywarp_simt::portable::{Builtin, Reduction, Shuffle, WarpOp, calls_of};

/// The first of NVIDIA's processors with `redux`.
const FIRST_WITH_REDUCTIONS: u32 = 80;

pub(super) fn expand(module: &Module<'_>, target: Target) {
    let sm = if let Target::Nvidia(target) = target { Some(target.sm) } else { None };
    for function in module.functions() {
        let reduction = match Builtin::of_function(function) {
            Some(Builtin::Warp(WarpOp::Reduce(how))) if sm < Some(FIRST_WITH_REDUCTIONS) => {
                Some(how)
            }
            Some(Builtin::Warp(WarpOp::Match)) if sm.is_none() => None,
            _ => continue,
        };
        for call in calls_of(function) {
            let builder = Builder::before(module.context(), call);
            let value = builder.freeze(call.operand(1));
            let warp = Warp { module, builder, mask: call.operand(0) };
            call.replace_with(match reduction {
                Some(how) => warp.reduce(how, value),
                None => warp.peers(value),
            });
        }
    }
}

struct Warp<'m, 'c> {
    module: &'m Module<'c>,
    builder: Builder<'c>,
    mask: Value<'c>,
}

impl<'c> Warp<'_, 'c> {
    fn call(&self, builtin: Builtin, arguments: &[Value<'c>]) -> Value<'c> {
        builtin.call(self.module, &self.builder, self.mask.ty(), arguments)
    }

    fn ballot(&self, predicate: Value<'c>) -> Value<'c> {
        self.call(Builtin::Warp(WarpOp::Ballot), &[self.mask, predicate])
    }

    /// A butterfly that allows for absent lanes. Every lane holds the total of its aligned group, so
    /// any one that is present can speak for the neighbouring group.
    fn reduce(&self, how: Reduction, value: Value<'c>) -> Value<'c> {
        let (builder, context) = (&self.builder, self.module.context());
        let number = |value| context.const_i32(value);
        let intrinsic = |name: &str, arguments: &[Value<'c>]| {
            builder.call(self.module.intrinsic(&format!("llvm.{name}"), &[value.ty()]), arguments)
        };
        let (present, lane) =
            (self.ballot(context.const_bool(true)), self.call(Builtin::LaneId, &[]));
        (0..WARP_LANES.ilog2()).map(|step| 1 << step).fold(value, |own, size: u32| {
            let start = builder.and(builder.xor(lane, number(size)), number(!(size - 1)));
            let neighbours = builder.and(present, builder.shl(number((1 << size) - 1), start));
            let has_any = builder.is_non_zero(neighbours);
            let first = intrinsic("cttz", &[neighbours, context.const_bool(false)]);
            let source = builder.select(has_any, first, lane);
            let shuffle = Builtin::Warp(WarpOp::Shuffle(Shuffle::Index));
            let other = self.call(shuffle, &[self.mask, own, source, number(WARP_LANES)]);
            let both = match how {
                Reduction::Add => builder.add(own, other),
                Reduction::And => builder.and(own, other),
                Reduction::Or => builder.or(own, other),
                Reduction::Xor => builder.xor(own, other),
                _ => intrinsic(how.name(), &[own, other]),
            };
            builder.select(has_any, both, own)
        })
    }

    /// The lanes that vote as this one does on every bit.
    fn peers(&self, value: Value<'c>) -> Value<'c> {
        let (builder, context) = (&self.builder, self.module.context());
        (0..u32::BITS).fold(self.ballot(context.const_bool(true)), |peers, bit| {
            let is_set = builder.is_non_zero(builder.and(value, context.const_i32(1 << bit)));
            let votes = self.ballot(is_set);
            builder.and(peers, builder.select(is_set, votes, builder.not(votes)))
        })
    }
}
