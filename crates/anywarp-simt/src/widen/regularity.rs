//! Accesses whose addresses have no known pattern, but are computed from the thread's index.
//!
//! `i % width`, `min(i + 1, n - 1)` and `i ^ step` are consecutive in most warps. A comparison at run
//! time finds those, for a small part of what a gather costs.

use anywarp_llvm::{IntTest, Opcode, Value};

use super::address::Addresses;
use super::interleaved::Group;
use super::memory::{WIDEST_SPARSE_ACCESS, element_bytes};
use super::values::{concatenate, lane_constants};
use super::{Mask, Widener};
use crate::LANES;
use crate::analysis::guess::Guess;
use crate::remarks::Slowness;

/// With shorter rows, there is too little to gain.
const SHORTEST_ROW: u32 = 8;

/// The addresses of an access, seen as one row of lanes after another.
struct Rows<'c> {
    length: u32,
    /// Each row's first address.
    starts: Vec<Value<'c>>,
    /// Each lane's distance from its row's first lane.
    distances: Value<'c>,
    /// The distance between consecutive elements.
    step: i64,
    /// Whether no row's indices can wrap.
    is_in_range: Value<'c>,
}

impl<'c> Widener<'_, 'c> {
    pub fn load_irregular(&self, load: Value<'c>, mask: Mask<'c>) -> Value<'c> {
        let code = self.code;
        let (pointer, bytes) = (load.operand(0), element_bytes(load).unwrap_or(1));
        if let (None, Guess::Stride(stride)) = (self.shape(pointer).pattern(), self.guess(pointer))
            && stride % i64::from(bytes) == 0
            && let elements @ 2..=WIDEST_SPARSE_ACCESS = stride / i64::from(bytes)
        {
            return self.access_consecutive(&Group::of_one(load, elements), mask)[0];
        }
        let Some(rows) = self.rows(load, pointer, bytes) else { return self.gather(load, mask) };
        let each_row = |of_row: &dyn Fn(Value<'c>, Mask<'c>) -> Value<'c>| {
            let vectors = self.row_masks(&rows, mask).map(|(start, _, mask)| of_row(start, mask));
            vec![concatenate(code, &Vec::from_iter(vectors))]
        };
        let consecutive = || {
            self.prefetch(load, &rows.starts, bytes * rows.length);
            each_row(&|start, mask| self.load_contiguous(load, load.ty(), start, mask))
        };
        let same = || {
            each_row(&|start, mask| code.splat(self.load_if_any(load, start, mask), rows.length))
        };
        let scattered = || vec![self.gather(load, mask)];
        let others = || code.if_else(self.has_step(&rows, 0, mask), same, scattered);
        code.if_else(self.has_step(&rows, rows.step, mask), consecutive, others)[0]
    }

    /// Returns nothing, in the form that a load's counterpart has.
    pub fn store_irregular(&self, store: Value<'c>, mask: Mask<'c>) -> Vec<Value<'c>> {
        let (code, bytes) = (self.code, element_bytes(store).unwrap_or(1));
        let consecutive = |starts: &[Value<'c>]| {
            let (vector, length) = (self.vector(store.operand(0)), LANES / starts.len() as u32);
            self.prefetch(store, starts, bytes * length);
            for (row, &start) in (0..).zip(starts) {
                let lanes = row * length..(row + 1) * length;
                let mask = mask.select_lanes(code, lanes.clone());
                self.store_contiguous(store, code.permute(vector, lanes), start, mask);
            }
            Vec::new()
        };
        let scattered = || self.each_lane(store, mask).leaves;
        self.if_consecutive(store, store.operand(1), bytes, mask, consecutive, scattered)
    }

    /// Tests whether `pointer` moves on by `bytes` from each lane of a row to the next. If so,
    /// `consecutive` gets each row's first address.
    pub fn if_consecutive(
        &self,
        access: Value<'c>,
        pointer: Value<'c>,
        bytes: u32,
        mask: Mask<'c>,
        consecutive: impl FnOnce(&[Value<'c>]) -> Vec<Value<'c>>,
        scattered: impl FnOnce() -> Vec<Value<'c>>,
    ) -> Vec<Value<'c>> {
        let Some(rows) = self.rows(access, pointer, bytes) else { return scattered() };
        let holds = self.has_step(&rows, rows.step, mask);
        self.code.if_else(holds, || consecutive(&rows.starts), scattered)
    }

    fn row_masks(
        &self,
        rows: &Rows<'c>,
        mask: Mask<'c>,
    ) -> impl Iterator<Item = (Value<'c>, std::ops::Range<u32>, Mask<'c>)> {
        let lanes = (0..).map(|row| row * rows.length..(row + 1) * rows.length);
        let with_mask = move |(&start, lanes): (_, std::ops::Range<u32>)| {
            (start, lanes.clone(), mask.select_lanes(self.code, lanes))
        };
        rows.starts.iter().zip(lanes).map(with_mask)
    }

    /// Whether each active lane is `step` times its position from the start of its row.
    fn has_step(&self, rows: &Rows<'c>, step: i64, mask: Mask<'c>) -> Value<'c> {
        let code = self.code;
        let expected = lane_constants(rows.distances.ty().scalar(), |lane| {
            lane % i64::from(rows.length) * step
        });
        let strays = mask.and(code, code.icmp(IntTest::LLVMIntNE, rows.distances, expected));
        code.and(rows.is_in_range, code.not(strays.any(code)))
    }

    /// `None` if the addresses are not worth testing.
    fn rows(&self, access: Value<'c>, pointer: Value<'c>, bytes: u32) -> Option<Rows<'c>> {
        let rows = self.cut_into_rows(pointer, bytes.into());
        let slowness = match (access.is(Opcode::LLVMLoad), &rows) {
            (true, None) => Slowness::Gather,
            (true, Some(_)) => Slowness::GatherUnlessRegular,
            (false, None) => Slowness::Scatter,
            (false, Some(_)) => Slowness::ScatterUnlessRegular,
        };
        self.remark(access, slowness);
        rows
    }

    fn cut_into_rows(&self, pointer: Value<'c>, bytes: i64) -> Option<Rows<'c>> {
        let code = self.code;
        let length = self.frame.plan.threads.thread_id_shape(0).pattern()?.piece;
        if length < SHORTEST_ROW
            || self.shape(pointer).pattern().is_some()
            || self.guess(pointer) == Guess::Loaded
        {
            return None;
        }
        let addresses = self.addresses(pointer);
        let (numbers, step) = match addresses {
            Addresses::Indexed { scale, indices, .. } => {
                (indices, (bytes % scale == 0).then(|| bytes / scale)?)
            }
            Addresses::Pointers(pointers) => {
                (code.pointer_cast(pointers, code.int(64).vector(LANES)), bytes)
            }
        };
        let numbers = code.freeze(numbers);
        let firsts: Vec<_> = (0..LANES)
            .step_by(length as usize)
            .map(|l| code.extract_element(numbers, code.i32(l)))
            .collect();
        let row_starts = code.permute(numbers, (0..LANES).map(|lane| lane - lane % length));
        let (starts, is_in_range) = match addresses {
            Addresses::Indexed { base, scale, .. } => {
                let highest = code.int(32).constant(i64::from(i32::MAX) - step * i64::from(length));
                let in_range =
                    firsts.iter().map(|&first| code.icmp(IntTest::LLVMIntSLE, first, highest));
                let start = |&first| super::address::indexed(code, base, scale, first);
                (firsts.iter().map(start).collect(), in_range.reduce(|a, b| code.and(a, b))?)
            }
            Addresses::Pointers(_) => {
                let start = |&first| code.cast(Opcode::LLVMIntToPtr, first, pointer.ty());
                (firsts.iter().map(start).collect(), code.context().const_bool(true))
            }
        };
        Some(Rows { length, starts, distances: code.sub(numbers, row_starts), step, is_in_range })
    }
}
