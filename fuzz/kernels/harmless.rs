//! As harmless.cu, with what only Rust has.
#![no_std]

#[anywarp_device::kernel]
fn slices(_numbers: &[f32], _pairs: &[[u16; 2]], _count: usize) {}
