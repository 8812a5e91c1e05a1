// The benchmark's `mandelbrot`, in Rust.
//
// run: --kernel mandelbrot --grid 2,2 --block 4,2 -- 6 3 -1.875 -0.375 0.5 20 zeros:18
// expect: counts = 3 5 7 20 20 4 4 11 20 20 20 4 2 3 5 20 20 3

#![no_std]
use anywarp_device::prelude::*;

#[kernel]
fn mandelbrot(
    width: u32,
    height: u32,
    left: f32,
    top: f32,
    step: f32,
    limit: i32,
    counts: SharedSlice<i32>,
) {
    let Dim3 { x, y, .. } = global_idx();
    if x >= width as usize || y >= height as usize {
        return;
    }
    let (cr, ci) = (step.mul_add(x as f32, left), step.mul_add(y as f32, top));
    let (mut zr, mut zi, mut count) = (0.0f32, 0.0f32, 0);
    while count < limit && zr.mul_add(zr, zi * zi) <= 4.0 {
        (zr, zi) = (zr.mul_add(zr, -(zi * zi)) + cr, (2.0 * zr).mul_add(zi, ci));
        count += 1;
    }
    // SAFETY: no other thread has this row and column.
    unsafe { counts.write(y * width as usize + x, count) };
}
