// The benchmark's `saxpy`, in Rust.
//
// run: --kernel saxpy --grid 2 --block 32 -- 40 2 iota:40 iota:41
// expect: y = 0 3 6 9 12 15 18 21 24 27 30 33 36 39 42 45 48 51 54 57 60 63 66 69 72 75 78 81
//     84 87 90 93 96 99 102 105 108 111 114 117 40
//
// run: --kernel saxpy --grid 2 --block 32 -- 41 2 iota:40 iota:41
// error: twin_saxpy.rs:19:24: kernel `saxpy` panicked: index out of bounds: the len is 40 but the
//     index is 40, in block (1,0,0), thread (8,0,0)

#![no_std]
use anywarp_device::prelude::*;

#[kernel]
fn saxpy(n: u32, a: f32, x: &[f32], mut y: Output<f32>) {
    let i = global_id();
    if i < n as usize {
        let y = y.own();
        *y = a.mul_add(x[i], *y);
    }
}
