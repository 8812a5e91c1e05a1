// The benchmark's `nbody`, in Rust.
//
// run: --kernel nbody --grid 2 --block 2 --shared 32 -- 4 0.5 iota:16 zeros:16
// expect: accel ~ 1e-5 = 0.135859 0.135859 0.135859 0 0.1396707 0.1396707 0.1396707 0
//     0.0857549 0.0857549 0.0857549 0 -0.1552384 -0.1552384 -0.1552384 0

#![no_std]
use anywarp_device::prelude::*;

/// All-pairs gravity. A body is (x, y, z, mass); `n` is a multiple of the block size.
#[kernel]
fn nbody(n: u32, softening: f32, bodies: &[[f32; 4]], mut accel: Output<[f32; 4]>) {
    let tile = dynamic_shared::<[f32; 4]>();
    let (tid, size) = (thread_idx().x, block_dim().x);
    let me = bodies[global_id()];
    let (mut ax, mut ay, mut az) = (0.0, 0.0, 0.0);
    for base in (0..n as usize).step_by(size) {
        // SAFETY: each thread writes its own element, after the last round's readers are done.
        unsafe { tile.write(tid, bodies[base + tid]) };
        sync_threads();
        // SAFETY: the tile is whole, and is only read until the next barrier.
        for other in &unsafe { tile.as_slice() }[..size] {
            let (dx, dy, dz) = (other[0] - me[0], other[1] - me[1], other[2] - me[2]);
            let inv = (dz.mul_add(dz, dx.mul_add(dx, dy * dy)) + softening).rsqrt();
            let pull = other[3] * inv * inv * inv;
            (ax, ay, az) = (dx.mul_add(pull, ax), dy.mul_add(pull, ay), dz.mul_add(pull, az));
        }
        sync_threads();
    }
    *accel.own() = [ax, ay, az, 0.0];
}
