//! Accesses to scattered addresses, written out for each lane.
//!
//! x86's gather instructions are not used. On AMD's processors they take about twice as long as these
//! loads, and likewise on Intel's with the microcode against Gather Data Sampling.

use anywarp_llvm::{Type, Value};

use super::per_lane::LaneArray;
use super::values::concatenate;
use super::{Mask, Widener};
use crate::code::Code;
use crate::remarks::Slowness;
use crate::{LANES, ir};

/// Each gather is about a hundred instructions to compile. Past this many, a kernel's are loops.
pub const SPARE_GATHERS: u32 = 32;

/// Lanes are inserted within 128-bit registers, where one instruction both loads and inserts.
const INSERTED_BYTES: u32 = 16;

impl<'c> Widener<'_, 'c> {
    pub fn gather(&self, load: Value<'c>, mask: Mask<'c>) -> Value<'c> {
        if load.is_volatile() || !self.can_afford_gather() {
            return self.each_lane(load, mask).leaves[0];
        }
        let addresses = self.valid_addresses(load.operand(0), mask);
        assemble(self.code, load.ty(), addresses.map(|it| self.copy_with(load, &[it])))
    }

    /// For a full warp whose addresses are constants apart. Returns nothing, as a store's other forms do.
    pub fn scatter_to_known(&self, store: Value<'c>, mask: Mask<'c>) -> Vec<Value<'c>> {
        if !self.can_afford_gather() {
            return self.copy_per_lane(store, mask).leaves;
        }
        self.remark(store, Slowness::Scatter);
        let values = LaneArray::holding(self.code, self.vector(store.operand(0)));
        for (lane, address) in (0..).zip(self.valid_addresses(store.operand(1), mask)) {
            self.copy_with(store, &[values.reload(self.code, self.code.i32(lane)), address]);
        }
        Vec::new()
    }

    /// Pays for it, if so.
    pub fn can_afford_gather(&self) -> bool {
        let spare = &self.frame.spare_gathers;
        spare.get().checked_sub(1).inspect(|&left| spare.set(left)).is_some()
    }

    /// Each lane's address, or for an inactive lane that of an active one. Each is written only when
    /// it is asked for, so that they need not all be in registers at once.
    pub fn valid_addresses(
        &self,
        pointer: Value<'c>,
        mask: Mask<'c>,
    ) -> impl Iterator<Item = Value<'c>> {
        let code = self.code;
        let is_known = mask.is_full() && self.shape(pointer).certain_pattern().is_some();
        let reader =
            (!is_known).then(|| self.addresses(pointer).all_valid(code, mask).lane_reader(code));
        (0..LANES).map(move |lane| match &reader {
            Some(address_of) => address_of(code.i32(lane)),
            None => self.in_lane(pointer, lane),
        })
    }
}

/// The vector of one scalar per lane. Each is inserted as soon as it is written, so that a load can be
/// part of that instruction.
pub fn assemble<'c>(
    code: &Code<'_, 'c>,
    ty: Type<'c>,
    mut scalars: impl Iterator<Item = Value<'c>>,
) -> Value<'c> {
    let lanes = INSERTED_BYTES / ir::lane_bytes(ty).unwrap_or(1);
    let insert = |vector, (lane, scalar)| code.insert_element(vector, scalar, code.i32(lane));
    let fill = |_| (0..lanes).zip(&mut scalars).fold(ty.vector(lanes).poison(), insert);
    concatenate(code, &Vec::from_iter((0..LANES / lanes).map(fill)))
}
