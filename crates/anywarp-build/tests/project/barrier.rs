// A dependency whose barrier lies between two equal conditions. Nothing in it is generic or
// inlined, so its own crate's optimisation level decides its code.

#![no_std]
use anywarp_device::prelude::*;

pub fn pass_down(tile: SharedSlice<u32>, i: usize, is_upper: bool) -> u32 {
    if is_upper {
        // SAFETY: each thread has its own element.
        unsafe { tile.write(i % 32, i as u32) };
    }
    sync_threads();
    // SAFETY: the barrier follows all writes.
    if is_upper { 0 } else { unsafe { tile.read(i % 32) } }
}
