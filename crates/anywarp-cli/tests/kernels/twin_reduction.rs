// The benchmark's `reduction`, in Rust.
//
// run: --kernel reduction --grid 2 --block 64 --shared 256 -- 100 iota:100 zeros:2
// expect: sums = 2016 2934

#![no_std]
use anywarp_device::prelude::*;

/// One partial sum per block.
#[kernel]
fn reduction(n: u32, input: &[f32], sums: SharedSlice<f32>) {
    let scratch = dynamic_shared::<f32>();
    let (i, tid) = (global_idx().x, thread_idx().x);
    // SAFETY: in a round, a thread writes its own element and reads one that nobody writes.
    unsafe {
        scratch.write(tid, input[..n as usize].get(i).copied().unwrap_or(0.0));
        sync_threads();
        let mut stride = block_dim().x / 2;
        while stride > 0 {
            if tid < stride {
                scratch.write(tid, scratch.read(tid) + scratch.read(tid + stride));
            }
            sync_threads();
            stride /= 2;
        }
        if tid == 0 {
            sums.write(block_idx().x, scratch.read(0));
        }
    }
}
