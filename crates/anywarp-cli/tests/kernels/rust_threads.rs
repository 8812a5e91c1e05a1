// Barriers, shared memory, warps, atomics and the heap, from Rust.
//
// run: --kernel between --grid 1 --block 64 -- zeros:64
// expect: out = 32..63 0*32
//
// run: --kernel warps --grid 1 --block 32 -- 3 zeros:8
// expect: out = 4 2 2 496 31 8 2290649224 3
//
// run: --kernel count --grid 3 --block 40 -- zeros:4 zeros:2 zeros:3
// expect: bins = 30*4
// expect: floats = 60 39
// expect: votes = 10*3
//
// run: --kernel boxes --grid 2 --block 3 -- zeros:6
// expect: out = 100 100 101 105 114 130
//
// run: --kernel hoard --grid 1 --block 1 --heap 4096 -- 100000 zeros:1
// error: memory allocation of 100000 bytes failed, because the device's heap is full
//
// run: --link {libraries}/for_rust.cu --link {libraries}/for_rust.cl --kernel linked --grid 1
//     --block 3 -- zeros:3
// expect: out = 1 7 13

#![no_std]
extern crate alloc;

use alloc::{boxed::Box, vec::Vec};
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use anywarp_device::prelude::*;

/// An optimiser that knows nothing of barriers would put one in each side of the condition.
#[kernel]
fn between(mut out: Output<u32>) {
    let (tile, i) = (shared![u32; 32], thread_idx().x);
    let is_upper = i >= 32;
    if is_upper {
        // SAFETY: each thread has its own element.
        unsafe { tile.write(i - 32, i as u32) };
    }
    sync_threads();
    if is_upper {
        return;
    }
    // SAFETY: the barrier follows all writes.
    *out.own() = unsafe { tile.read(i) };
}

#[kernel]
fn warps(reporter: usize, out: SharedSlice<[u32; 8]>) {
    let (warp, lane) = (Warp::FULL, lane_id() as u32);
    let results = [
        (warp.shuffle_down(u64::from(lane) << 40, 1) >> 40) as u32,
        warp.shuffle_up([0.5, lane as f32], 1)[1] as u32,
        warp.shuffle_down(warp.shuffle_xor(lane as u8, 1), 33).into(),
        warp.sum(lane),
        warp.max(warp.shuffle(lane, 31)),
        warp.ballot(lane < 8).count_ones(),
        warp.matching(lane % 4).mask(),
        u32::from(warp.any(lane == 9)) + 2 * u32::from(!warp.all(lane > 0)),
    ];
    if lane_id() == reporter {
        // SAFETY: only this thread writes.
        unsafe { out.write(0, results) };
    }
}

#[kernel]
fn count(bins: &[AtomicU32], floats: &[AtomicF32], votes: &[AtomicU32]) {
    let i = thread_idx().x;
    bins[i % 4].fetch_add(1, Relaxed);
    floats[0].fetch_add(0.5);
    floats[1].fetch_max(i as f32);
    votes[block_idx().x].store(sync_threads_count(i < 10) as u32, Relaxed);
}

#[kernel]
fn boxes(mut out: Output<u32>) {
    let mut squares = Vec::new();
    for i in 0..global_id() as u32 {
        squares.push(i * i);
    }
    let add: Box<dyn Fn(u32) -> u32> = Box::new(move |to| to + squares.iter().sum::<u32>());
    *out.own() = add(100);
}

#[kernel]
fn hoard(bytes: usize, mut out: Output<usize>) {
    *out.own() = Vec::<u8>::with_capacity(bytes).leak().as_ptr() as usize;
}

unsafe extern "C" {
    safe fn six_times(x: i32) -> i32;
    safe fn plus_one(x: i32) -> i32;
}

/// The CUDA library calls this.
#[unsafe(no_mangle)]
extern "C" fn twice(x: i32) -> i32 {
    2 * x
}

#[kernel]
fn linked(mut out: Output<i32>) {
    *out.own() = plus_one(six_times(global_id() as i32));
}
