//! Reduces every access to a load or store of a scalar or short vector, or to a relaxed atomic on
//! one word.

mod aggregates;
mod atomics;
mod constants;
mod copies;
mod ordering;

pub(super) use self::aggregates::run as split_aggregates;
pub(super) use self::atomics::{call as call_atomics, is_atomic};
pub(super) use self::constants::run as unfold_addresses;
pub(super) use self::copies::run as expand_copies;
pub(super) use self::ordering::{fence_warning, run as narrow_atomics};
