// The benchmark's `stencil`, in Rust.
//
// run: --kernel stencil --grid 1,1 --block 32,8 -- 4 3 0.25 [0,1,4,9,2,7,1,8,3,0,5,5] zeros:12
// expect: out = 0 0 0 0 0 1 6 0 0 0 0 0

#![no_std]
use anywarp_device::prelude::*;

/// One explicit step of the heat equation; the border is left alone.
#[kernel]
fn stencil(width: u32, height: u32, alpha: f32, input: &[f32], out: SharedSlice<f32>) {
    let (Dim3 { x, y, .. }, width, height) = (global_idx(), width as usize, height as usize);
    if x > 0 && x + 1 < width && y > 0 && y + 1 < height {
        let i = y * width + x;
        let around = input[i - 1] + input[i + 1] + input[i - width] + input[i + width];
        // SAFETY: no other thread has this row and column.
        unsafe { out.write(i, alpha.mul_add(input[i].mul_add(-4.0, around), input[i])) };
    }
}
