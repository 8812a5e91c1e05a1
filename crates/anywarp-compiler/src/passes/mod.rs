//! Steps from a unit to a target's input that every back end takes.

pub(crate) mod define_arithmetic;
pub(crate) mod double_as_float;
pub(crate) mod fast_math;
pub(crate) mod fold_target;
pub(crate) mod global_offset;
pub(crate) mod multiply_add;
pub(crate) mod parameter_uses;
pub(crate) mod pass_down;
pub(crate) mod select_kernel;
pub(crate) mod specialise;
