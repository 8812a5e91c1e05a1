//! Loads and stores. An inactive lane's address is never accessed.

use anywarp_llvm::{AttributePlace, Ordering, Value};

use super::interleaved::Group;
use super::values::{Wide, concatenate};
use super::{Mask, Widener};
use crate::analysis::shape::Pattern;
use crate::{LANES, ir};

/// Up to this stride, in elements, an access to one field of each record is still a vector move.
pub const WIDEST_SPARSE_ACCESS: i64 = 4;

impl<'c> Widener<'_, 'c> {
    pub fn load(&self, load: Value<'c>, mask: Mask<'c>) -> Wide<'c> {
        let pointer = load.operand(0);
        if self.shape(pointer).is_uniform() {
            return Wide::uniform(self.copy_uniform(load));
        }
        if let Some(pattern) = self.shape(load).certain_pattern() {
            return Wide::from_bases(self.load_each_piece(load, pattern, mask));
        }
        if !self.is_vectorisable(load) {
            return self.copy_per_lane(load, mask);
        }
        let by_pattern = self.shape(pointer).pattern().filter(|&pattern| {
            pattern.stride == 0
                || stride_in_elements(load, pattern)
                    .is_some_and(|s| (-1..=WIDEST_SPARSE_ACCESS).contains(&s))
        });
        let Some(pattern) = by_pattern else {
            return Wide::varying(self.load_irregular(load, mask));
        };
        let patterned = || match pattern.stride {
            0 => vec![self.spread(pattern, &self.load_each_piece(load, pattern, mask))],
            _ => vec![self.load_reversed(load, pattern, mask)],
        };
        Wide::from_leaves(match stride_in_elements(load, pattern) {
            Some(stride @ 1..) => self.access_consecutive(&Group::of_one(load, stride), mask),
            _ => self.if_pattern_holds(pointer, patterned, || self.each_lane(load, mask).leaves),
        })
    }

    pub fn store(&self, store: Value<'c>, mask: Mask<'c>) {
        let (code, value, pointer) = (self.code, store.operand(0), store.operand(1));
        if self.shape(pointer).is_uniform() {
            // Any lane may win. The last one is what a thread-by-thread run would leave.
            let leading =
                code.intrinsic("llvm.ctlz", &[mask.bits(code), code.context().const_bool(true)]);
            let last = self.lane_reader(value)(code.sub(code.i32(LANES - 1), leading));
            self.copy_with(store, &[last, self.scalar(pointer)]);
            return;
        }
        let scatter = || self.copy_per_lane(store, mask).leaves;
        let pattern = self.shape(pointer).pattern().filter(|_| self.is_vectorisable(store));
        match pattern.and_then(|pattern| Some((pattern, stride_in_elements(store, pattern)?))) {
            Some((_, stride @ 1..=WIDEST_SPARSE_ACCESS))
                if stride == 1 || self.has_cheap_masks(store) =>
            {
                self.access_consecutive(&Group::of_one(store, stride), mask)
            }
            Some((pattern, -1)) => self.if_pattern_holds(
                pointer,
                || self.store_reversed(store, pattern, mask),
                scatter,
            ),
            None if self.is_vectorisable(store) => self.store_irregular(store, mask),
            Some(_) if mask.is_full() && self.shape(pointer).certain_pattern().is_some() => {
                self.scatter_to_known(store, mask)
            }
            _ => scatter(),
        };
    }

    /// Volatile accesses count, since lanes have no order among themselves.
    fn is_vectorisable(&self, access: Value<'c>) -> bool {
        access.ordering() == Ordering::LLVMAtomicOrderingNotAtomic
            && element_bytes(access).is_some()
    }

    pub fn if_pattern_holds(
        &self,
        pointer: Value<'c>,
        patterned: impl FnOnce() -> Vec<Value<'c>>,
        scattered: impl FnOnce() -> Vec<Value<'c>>,
    ) -> Vec<Value<'c>> {
        match self.all_hold(&[pointer]) {
            Some(holds) => self.code.if_likely(holds, patterned, scattered),
            None => patterned(),
        }
    }

    /// For a load whose address is the same throughout each piece.
    fn load_each_piece(&self, load: Value<'c>, pattern: Pattern, mask: Mask<'c>) -> Vec<Value<'c>> {
        let of_piece = |first: u32| {
            let lanes = mask.select_lanes(self.code, first..first + pattern.piece);
            self.load_if_any(load, self.in_lane(load.operand(0), first), lanes)
        };
        pattern.first_lanes().map(of_piece).collect()
    }

    /// Loads one scalar for the lanes of `mask`, which is all or a piece of the active lanes' mask.
    pub fn load_if_any(
        &self,
        load: Value<'c>,
        mut address: Value<'c>,
        mask: Mask<'c>,
    ) -> Value<'c> {
        let code = self.code;
        if !mask.is_full() && mask.0.ty().member_count() != Some(LANES.into()) {
            let harmless = code.pointer_cast(self.frame.environment.launch, address.ty());
            address = code.select(mask.any(code), address, harmless);
        }
        let value = code.load_aligned(load.ty(), address, 1);
        value.set_volatile(load.is_volatile());
        value
    }

    pub fn aligned_like(&self, access: Value<'c>, parameter: u32, call: Value<'c>) -> Value<'c> {
        let align = self.code.context().attribute("align", lane_align(access).into());
        call.add_attribute(AttributePlace::Parameter(parameter), align);
        call
    }

    fn load_reversed(&self, load: Value<'c>, pattern: Pattern, mask: Mask<'c>) -> Value<'c> {
        let code = self.code;
        let of_piece = |first: u32| {
            let lanes = (first..first + pattern.piece).rev();
            let lowest = self.in_lane(load.operand(0), first + pattern.piece - 1);
            let loaded =
                self.load_contiguous(load, load.ty(), lowest, mask.select_lanes(code, lanes));
            code.permute(loaded, (0..pattern.piece).rev())
        };
        concatenate(code, &Vec::from_iter(pattern.first_lanes().map(of_piece)))
    }

    fn store_reversed(&self, store: Value<'c>, pattern: Pattern, mask: Mask<'c>) -> Vec<Value<'c>> {
        let (code, vector) = (self.code, self.vector(store.operand(0)));
        for first in pattern.first_lanes() {
            let lanes = (first..first + pattern.piece).rev();
            let lowest = self.in_lane(store.operand(1), first + pattern.piece - 1);
            self.store_contiguous(
                store,
                code.permute(vector, lanes.clone()),
                lowest,
                mask.select_lanes(code, lanes),
            );
        }
        Vec::new()
    }
}

pub fn element_bytes(access: Value<'_>) -> Option<u32> {
    ir::lane_bytes(ir::accessed(access)?.1)
}

/// An access's alignment holds for active lanes only, and the first may be inactive.
pub fn lane_align(access: Value<'_>) -> u32 {
    access.alignment().min(element_bytes(access).unwrap_or(1))
}

pub fn stride_in_elements(access: Value<'_>, address: Pattern) -> Option<i64> {
    let bytes = i64::from(element_bytes(access)?);
    (address.stride % bytes == 0).then_some(address.stride / bytes)
}
