//! What anywarp's back ends are tested against; see docs/testing-random-kernels.md.
//!
//! The [`generator`] makes a [`case::Case`] from a seed. [`differential`] runs it on the reference
//! [`executor`] and on anywarp, inside a [`worker`] process, and [`shrink`] cuts a failure down.

pub mod case;
pub mod differential;
pub mod executor;
mod front_end;
pub mod generator;
pub mod shrink;
pub mod source;
pub mod worker;
