//! Warps of 32 lanes on waves of 32 or 64. Each half of a wide wave is a warp of its own.
//!
//! The lanes that run an operation together are the ones that meet in it, so a mask only filters.
//! `turns` handles the kernels in which that is not enough.

use anywarp_core::AmdTarget;
use anywarp_core::limits::WARP_LANES;
use anywarp_llvm::{IntTest, Value};
use anywarp_simt::portable::{Shuffle, WarpOp};

use super::builtins::Intrinsics;

/// The first processor with `ds_bpermute_b32`.
const FIRST_WITH_PERMUTE: u32 = 0x800;

pub(super) struct Wave<'a, 'm, 'c> {
    pub amd: &'a Intrinsics<'m, 'c>,
    pub target: AmdTarget,
}

impl<'c> Wave<'_, '_, 'c> {
    pub fn lane_in_warp(&self) -> Value<'c> {
        self.amd.builder.and(self.lane_in_wave(), self.number(WARP_LANES - 1))
    }

    /// The running lanes of the caller's warp whose `predicate` is true.
    pub fn ballot(&self, predicate: Value<'c>) -> Value<'c> {
        let (builder, votes) = (&self.amd.builder, self.votes(predicate));
        let own = builder.lshr(votes, builder.resize(self.first_lane(), votes.ty()));
        builder.resize(own, self.amd.module.context().int(WARP_LANES))
    }

    /// Whether `predicate` is true in some running lane of the whole wave.
    pub fn any(&self, predicate: Value<'c>) -> Value<'c> {
        self.amd.builder.is_non_zero(self.votes(predicate))
    }

    pub fn operate(&self, operation: WarpOp, arguments: &[Value<'c>]) -> Option<Value<'c>> {
        Some(match (operation, arguments) {
            (WarpOp::Sync, _) => self.amd.barrier("wave.barrier", "wavefront"),
            (WarpOp::Ballot, &[mask, predicate]) => {
                self.amd.builder.and(self.ballot(predicate), mask)
            }
            (WarpOp::Shuffle(mode), &[_, value, n, width]) => {
                // Lanes that nobody reads may pass a value that was never set.
                self.read_in_warp(self.amd.builder.freeze(value), self.source(mode, n, width))
            }
            _ => return None,
        })
    }

    fn votes(&self, predicate: Value<'c>) -> Value<'c> {
        let Intrinsics { module, builder } = self.amd;
        let bits = module.context().int(self.target.wave_lanes());
        builder.call(module.intrinsic("llvm.amdgcn.ballot", &[bits]), &[predicate])
    }

    fn number(&self, value: u32) -> Value<'c> {
        self.amd.module.context().const_i32(value)
    }

    fn lane_in_wave(&self) -> Value<'c> {
        let all = self.number(u32::MAX);
        let low = self.amd.call("mbcnt.lo", &[all, self.number(0)]);
        if self.target.wave_lanes() == WARP_LANES {
            low
        } else {
            self.amd.call("mbcnt.hi", &[all, low])
        }
    }

    /// Where the caller's warp starts in its wave.
    fn first_lane(&self) -> Value<'c> {
        match self.target.wave_lanes() {
            WARP_LANES => self.number(0),
            _ => self.amd.builder.and(self.lane_in_wave(), self.number(WARP_LANES)),
        }
    }

    /// The lane of the warp that a shuffle reads, as docs/portable-ir.md defines it.
    pub fn source(&self, mode: Shuffle, n: Value<'c>, width: Value<'c>) -> Value<'c> {
        let builder = &self.amd.builder;
        let (lane, last_lane) = (self.lane_in_warp(), self.number(WARP_LANES - 1));
        let n = builder.and(n, last_lane);
        let in_segment = builder.and(builder.sub(width, self.number(1)), last_lane);
        let (first, last) =
            (builder.and(lane, builder.not(in_segment)), builder.or(lane, in_segment));
        let within =
            |source, test, bound| builder.select(builder.icmp(test, source, bound), source, lane);
        match mode {
            Shuffle::Index => builder.or(first, builder.and(n, in_segment)),
            Shuffle::Up => within(builder.sub(lane, n), IntTest::LLVMIntSGE, first),
            Shuffle::Down => within(builder.add(lane, n), IntTest::LLVMIntULE, last),
            Shuffle::Xor => within(builder.xor(lane, n), IntTest::LLVMIntULE, last),
        }
    }

    pub fn read_in_warp(&self, value: Value<'c>, lane: Value<'c>) -> Value<'c> {
        let Intrinsics { module, builder } = self.amd;
        let source = builder.or(self.first_lane(), lane);
        if self.target.gfx >= FIRST_WITH_PERMUTE {
            return self.amd.call("ds.bpermute", &[builder.shl(source, self.number(2)), value]);
        }
        let read = module.intrinsic("llvm.amdgcn.readlane", &[value.ty()]);
        (0..self.target.wave_lanes()).map(|lane| self.number(lane)).fold(value, |rest, lane| {
            builder.select(builder.equal(source, lane), builder.call(read, &[value, lane]), rest)
        })
    }
}
