//! Read-only analyses of a scalar function.

pub mod cfg;
pub mod divergence;
pub mod guess;
pub mod linear;
pub mod shape;
pub mod shape_rules;
pub mod threads;
