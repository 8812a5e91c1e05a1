//! Sets of lanes.

use anywarp_llvm::Value;

use crate::LANES;
use crate::code::Code;
use crate::ir;

/// A vector of one `i1` per lane, none of them poison. Equal masks are known to be the same lanes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Mask<'c>(pub Value<'c>);

impl<'c> Mask<'c> {
    pub fn full(code: &Code<'_, 'c>) -> Self {
        Self(code.int(1).vector(LANES).all_ones())
    }

    pub fn from_bits(code: &Code<'_, 'c>, bits: Value<'c>) -> Self {
        Self(code.bitcast(bits, code.int(1).vector(LANES)))
    }

    /// Whether it is known at compile time to hold every lane.
    pub fn is_full(self) -> bool {
        self.0 == self.0.ty().all_ones()
    }

    /// One bit per lane, in an integer as wide as the mask is long.
    pub fn bits(self, code: &Code<'_, 'c>) -> Value<'c> {
        let ty = code.int(ir::length(self.0));
        if self.is_full() { ty.all_ones() } else { code.bitcast(self.0, ty) }
    }

    pub fn any(self, code: &Code<'_, 'c>) -> Value<'c> {
        code.is_non_zero(self.bits(code))
    }

    pub fn all(self, code: &Code<'_, 'c>) -> Value<'c> {
        let bits = self.bits(code);
        code.equal(bits, bits.ty().all_ones())
    }

    /// The lanes for which `condition`, which is not poison in any lane, also holds.
    pub fn and(self, code: &Code<'_, 'c>, condition: Value<'c>) -> Self {
        match (self.is_full(), Self(condition).is_full()) {
            (true, _) => Self(condition),
            (_, true) => self,
            _ => Self(code.and(self.0, condition)),
        }
    }

    /// `new` in these lanes and `old` in the others.
    pub fn blend(self, code: &Code<'_, 'c>, new: Value<'c>, old: Value<'c>) -> Value<'c> {
        if self.is_full() { new } else { code.select(self.0, new, old) }
    }

    /// The given lanes, in that order, as a mask of their own.
    pub fn select_lanes(self, code: &Code<'_, 'c>, lanes: impl IntoIterator<Item = u32>) -> Self {
        Self(code.permute(self.0, lanes))
    }
}
