//! Loads from scattered addresses, as one scalar load per lane.
//!
//! x86's gather instructions are not used. On AMD's processors they take about twice as long as these
//! loads, and likewise on Intel's with the microcode against Gather Data Sampling.

use anywarp_llvm::Value;

use super::values::concatenate;
use super::{Mask, Widener};
use crate::LANES;

/// Lanes are inserted within 128-bit registers, where one instruction both loads and inserts.
const INSERTED_BYTES: u32 = 16;

impl<'c> Widener<'_, 'c> {
    pub fn gather(&self, load: Value<'c>, mask: Mask<'c>) -> Value<'c> {
        let (code, pointer) = (self.code, load.operand(0));
        let spare = &self.frame.spare_gathers;
        let Some(left) = spare.get().checked_sub(1).filter(|_| !load.is_volatile()) else {
            return self.copy_per_lane(load, mask).leaves[0];
        };
        spare.set(left);
        let addresses: Vec<_> = if mask.is_full() && self.shape(pointer).certain_pattern().is_some()
        {
            (0..LANES).map(|lane| self.in_lane(pointer, lane)).collect()
        } else {
            let address_of = self.addresses(pointer).all_valid(code, mask).lane_reader(code);
            (0..LANES).map(|lane| address_of(code.i32(lane))).collect()
        };
        let lanes = INSERTED_BYTES / super::memory::element_bytes(load).unwrap_or(1);
        let insert = |vector, (lane, address)| {
            code.insert_element(vector, self.copy_with(load, &[address]), code.i32(lane))
        };
        let fill = |part: &[Value<'c>]| {
            (0..).zip(part.iter().copied()).fold(load.ty().vector(lanes).poison(), insert)
        };
        concatenate(code, &Vec::from_iter(addresses.chunks(lanes as usize).map(fill)))
    }
}

/// Each gather is about a hundred instructions to compile. Past this many, a kernel's are loops.
pub const SPARE_GATHERS: u32 = 32;
