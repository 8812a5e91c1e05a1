// The benchmark's `matmul_tiled`, in Rust.
//
// run: --kernel matmul_tiled --grid 1,1 --block 16,16 -- 2 3 20 iota:40 iota:60 zeros:6
// expect: c = 7410 7600 7790 18810 19400 19990

#![no_std]
use anywarp_device::prelude::*;

const TILE: usize = 16;

/// c (m x n) = a (m x k) * b (k x n), row-major, in TILE x TILE blocks.
#[kernel]
fn matmul_tiled(m: u32, n: u32, k: u32, a: &[f32], b: &[f32], c: SharedSlice<f32>) {
    let (m, n, k) = (m as usize, n as usize, k as usize);
    let (a_tile, b_tile) = (shared![f32; TILE * TILE], shared![f32; TILE * TILE]);
    let Dim3 { x: tx, y: ty, .. } = thread_idx();
    let (col, row) = (block_idx().x * TILE + tx, block_idx().y * TILE + ty);
    let mut sum = 0.0;
    for base in (0..k).step_by(TILE) {
        let from_a = if row < m && base + tx < k { a[row * k + base + tx] } else { 0.0 };
        let from_b = if base + ty < k && col < n { b[(base + ty) * n + col] } else { 0.0 };
        // SAFETY: each thread writes its own elements, and barriers part that from the reads.
        unsafe {
            a_tile.write(ty * TILE + tx, from_a);
            b_tile.write(ty * TILE + tx, from_b);
            sync_threads();
            for i in 0..TILE {
                sum = a_tile.read(ty * TILE + i).mul_add(b_tile.read(i * TILE + tx), sum);
            }
            sync_threads();
        }
    }
    if row < m && col < n {
        // SAFETY: no other thread has this row and column.
        unsafe { c.write(row * n + col, sum) };
    }
}
