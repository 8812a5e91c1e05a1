//! The waves on which lanes take turns.

use anywarp_core::AmdTarget;
use anywarp_llvm::{Builder, Module, Value};
use anywarp_simt::portable::Shuffle;

use super::builtins::Intrinsics;
use super::warps::Wave;
use crate::target::gpu::turns;

pub(super) struct Turning<'m, 'c> {
    pub amd: Intrinsics<'m, 'c>,
    pub target: AmdTarget,
}

impl<'m, 'c> Turning<'m, 'c> {
    fn wave(&self) -> Wave<'_, 'm, 'c> {
        Wave { amd: &self.amd, target: self.target }
    }
}

impl<'c> turns::Wave<'c> for Turning<'_, 'c> {
    fn parts(&self) -> (&Module<'c>, &Builder<'c>) {
        (self.amd.module, &self.amd.builder)
    }

    fn ballot(&self, predicate: Value<'c>) -> Value<'c> {
        self.wave().ballot(predicate)
    }

    fn any(&self, predicate: Value<'c>) -> Value<'c> {
        self.wave().any(predicate)
    }

    fn source(&self, mode: Shuffle, n: Value<'c>, width: Value<'c>) -> Value<'c> {
        self.wave().source(mode, n, width)
    }

    fn read_in_warp(&self, value: Value<'c>, lane: Value<'c>) -> Value<'c> {
        self.wave().read_in_warp(value, lane)
    }

    fn wave_barrier(&self) {
        self.amd.barrier("wave.barrier", "wavefront");
    }

    fn block_barrier(&self) {
        self.amd.barrier("s.barrier", "workgroup");
    }
}
