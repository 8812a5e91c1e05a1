// The benchmark's `shuffle_reduction`, in Rust.
//
// run: --kernel shuffle_reduction --grid 2 --block 96 -- 150 iota:150 zeros:2
// expect: sums = 4560 6615

#![no_std]
use anywarp_device::prelude::*;

fn warp_sum(value: f32) -> f32 {
    [16, 8, 4, 2, 1].into_iter().fold(value, |sum, delta| sum + Warp::FULL.shuffle_down(sum, delta))
}

/// One partial sum per block: each warp sums by shuffles, then the first warp sums their results.
#[kernel]
fn shuffle_reduction(n: u32, input: &[f32], sums: SharedSlice<f32>) {
    let warp_sums = shared![f32; 32];
    let (i, tid) = (global_idx().x, thread_idx().x);
    let (lane, warp) = (tid % Warp::LANES, tid / Warp::LANES);
    let sum = warp_sum(input[..n as usize].get(i).copied().unwrap_or(0.0));
    if lane == 0 {
        // SAFETY: one lane of each warp writes that warp's element.
        unsafe { warp_sums.write(warp, sum) };
    }
    sync_threads();
    if warp == 0 {
        let is_written = lane < block_dim().x / Warp::LANES;
        // SAFETY: the barrier follows all writes.
        let sum = warp_sum(if is_written { unsafe { warp_sums.read(lane) } } else { 0.0 });
        if lane == 0 {
            // SAFETY: one thread of each block writes that block's element.
            unsafe { sums.write(block_idx().x, sum) };
        }
    }
}
