//! Where values are kept in the arena while their warp waits.

use anywarp_llvm::{Type, Value};

use super::values::Wide;
use super::{Mask, Widener};
use crate::code::Code;
use crate::schedule::{Arrival, Plan};

const CACHE_LINE: u64 = 64;

/// One part of a slot: an array with an element per warp.
struct Part<'c> {
    ty: Type<'c>,
    offset: u64,
    align: u32,
}

pub struct Slots<'c> {
    start: Value<'c>,
    parts: Vec<Vec<Part<'c>>>,
    pub bytes: u64,
}

impl<'c> Slots<'c> {
    pub fn new(code: &Code<'_, 'c>, plan: &Plan<'c>, start: Value<'c>) -> Self {
        let mut bytes = 0_u64;
        let mut place = |ty: Type<'c>| {
            let size = code.module.layout().size_of(ty).max(1);
            let align = CACHE_LINE.min(1 << size.trailing_zeros());
            let offset = bytes.next_multiple_of(align);
            bytes = offset + size * u64::from(plan.threads.most_warps());
            Part { ty, offset, align: align as u32 }
        };
        let types = plan.slots.iter().map(|&(ty, shape)| Wide::part_types(code, ty, shape));
        let parts = types.map(|types| types.into_iter().map(&mut place).collect()).collect();
        Self { start, parts, bytes }
    }
}

impl<'c> Widener<'_, 'c> {
    fn address_of(&self, part: &Part<'c>) -> Value<'c> {
        let code = self.code;
        let array = code.add_constant_bytes(self.frame.slots.start, part.offset as i64);
        code.gep(part.ty, array, &[code.resize(self.warp.index, code.int(64))])
    }

    pub fn restore(&self, slot: usize) -> Wide<'c> {
        let load =
            |part: &Part<'c>| self.code.load_aligned(part.ty, self.address_of(part), part.align);
        let parts = self.frame.slots.parts[slot].iter().map(load).collect();
        Wide::from_parts(self.frame.plan.slots[slot].1, parts)
    }

    pub fn save(&self, slot: usize, value: Value<'c>, mask: Mask<'c>) {
        let (code, plan) = (self.code, self.frame.plan);
        let shape = plan.slots[slot].1;
        // Otherwise the inactive lanes have returned, and their part of the slot is free.
        let others_wait =
            self.region.next.iter().any(|&r| plan.regions[r].arrival == Arrival::Apart);
        for (part, mut new) in self.frame.slots.parts[slot].iter().zip(self.parts(value, shape)) {
            let address = self.address_of(part);
            if shape.pattern().is_none() {
                // One poison lane would spoil the others where lanes share a byte.
                if part.ty.scalar().int_bits().is_some_and(|bits| bits % 8 != 0) {
                    new = code.freeze(new);
                }
                if others_wait {
                    new = mask.blend(code, new, code.load_aligned(part.ty, address, part.align));
                }
            }
            code.store_aligned(new, address, part.align);
        }
    }
}
