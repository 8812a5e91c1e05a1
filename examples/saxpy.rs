// y = a * x + y, one thread per element.
//
// anywarp run saxpy.rs --kernel saxpy --grid 1 --block 32 -- 4 2.5 '[1,2,3,4]' '[10,20,30,40]'
// prints: y = [12.5, 25.0, 37.5, 50.0]

#![no_std]
use anywarp_device::prelude::*;

#[kernel]
fn saxpy(n: u32, a: f32, x: &[f32], mut y: Output<f32>) {
    let i = global_id();
    if i < n as usize {
        *y.own() += a * x[i];
    }
}
