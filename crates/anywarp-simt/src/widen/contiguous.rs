//! Moves of consecutive elements under a mask, in the way that suits the vector unit.

use anywarp_llvm::{Type, Value};

use super::memory::{element_bytes, lane_align};
use super::per_lane::LaneArray;
use super::{Mask, Widener};
use crate::ir;

impl<'c> Widener<'_, 'c> {
    pub fn has_cheap_masks(&self, access: Value<'c>) -> bool {
        self.frame.simd.has_mask_registers && self.has_masked_moves(access)
    }

    pub fn has_masked_moves(&self, access: Value<'c>) -> bool {
        let narrowest = self.frame.simd.masked_element_bytes;
        narrowest.is_some_and(|narrowest| element_bytes(access) >= Some(narrowest))
    }

    /// Loads as many elements as `mask` has lanes.
    pub fn load_contiguous(
        &self,
        load: Value<'c>,
        element: Type<'c>,
        address: Value<'c>,
        mask: Mask<'c>,
    ) -> Value<'c> {
        let code = self.code;
        let count = ir::length(mask.0);
        let ty = element.vector(count);
        let whole = || {
            let vector = code.load_aligned(ty, address, lane_align(load));
            vector.set_volatile(load.is_volatile());
            vector
        };
        if mask.is_full() {
            whole()
        } else if self.has_masked_moves(load) {
            self.keep_volatile(load);
            let masked = code.module.intrinsic("llvm.masked.load", &[ty, address.ty()]);
            self.aligned_like(load, 0, code.call(masked, &[address, mask.0, ty.zero()]))
        } else {
            let partial = || {
                let buffer = LaneArray::with_length(code, element, count);
                self.copy_elements(load, element, address, buffer.start(), mask);
                vec![buffer.vector(code)]
            };
            code.if_likely(mask.all(code), || vec![whole()], partial)[0]
        }
    }

    pub fn store_contiguous(
        &self,
        store: Value<'c>,
        vector: Value<'c>,
        address: Value<'c>,
        mask: Mask<'c>,
    ) {
        let code = self.code;
        let whole = || {
            code.store_aligned(vector, address, lane_align(store))
                .set_volatile(store.is_volatile());
            Vec::new()
        };
        let partial = || {
            if self.has_masked_moves(store) {
                let masked =
                    code.module.intrinsic("llvm.masked.store", &[vector.ty(), address.ty()]);
                self.aligned_like(store, 1, code.call(masked, &[vector, address, mask.0]));
                self.keep_volatile(store);
            } else {
                let buffer = LaneArray::holding(code, vector);
                self.copy_elements(store, vector.ty().scalar(), buffer.start(), address, mask);
            }
            Vec::new()
        };
        if mask.is_full() {
            whole();
        } else if self.has_cheap_masks(store) {
            partial();
        } else {
            code.if_likely(mask.all(code), whole, partial);
        }
    }

    /// A masked move cannot be marked volatile, so a compiler fence keeps it from being merged or moved.
    fn keep_volatile(&self, access: Value<'c>) {
        if access.is_volatile() {
            self.code.compiler_fence();
        }
    }

    /// Copies the elements that `mask`, which may be empty, selects.
    fn copy_elements(
        &self,
        access: Value<'c>,
        ty: Type<'c>,
        from: Value<'c>,
        to: Value<'c>,
        mask: Mask<'c>,
    ) {
        let code = self.code;
        code.if_then(mask.any(code), || {
            self.for_each_lane(mask, |element| {
                let index = [code.resize(element, code.int(64))];
                let value = code.load_aligned(ty, code.gep(ty, from, &index), lane_align(access));
                let store = code.store_aligned(value, code.gep(ty, to, &index), lane_align(access));
                [value, store].into_iter().for_each(|copy| copy.set_volatile(access.is_volatile()));
            });
        });
    }
}
