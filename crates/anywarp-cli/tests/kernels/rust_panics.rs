// A panic ends the launch with its message and place.
//
// run: --kernel fail --grid 2 --block 64 -- 0 70 zeros:128
// expect: out = 1*128
//
// run: --kernel fail --grid 2 --block 64 -- 1 70 zeros:128
// error: rust_panics.rs:42:14: kernel `fail` panicked: plain {words}, in block (1,0,0), thread (6,0,0)
//
// run: --kernel fail --grid 2 --block 64 -- 2 70 zeros:128
// error: rust_panics.rs:43:14: kernel `fail` panicked: thread 0x46 has 17.50 of "it"
//
// run: --kernel fail --grid 2 --block 64 -- 3 70 zeros:128
// error: rust_panics.rs:44:18: kernel `fail` panicked: attempt to divide by zero
//
// run: --kernel fail --grid 2 --block 64 -- 4 70 zeros:128
// error: rust_panics.rs:45:38: kernel `fail` panicked: too small
//
// run: --kernel fail --grid 2 --block 64 -- 5 70 zeros:128
// error: rust_panics.rs:46:24: kernel `fail` panicked: range end index 70 out of range for slice
//     of length 4
//
// run: --kernel fail --grid 2 --block 64 -- 0 70 zeros:127
// error: rust_panics.rs:39:10: kernel `fail` panicked: index out of bounds: the len is 127 but the
//     index is 127, in block (1,0,0), thread (63,0,0)
//
// run: --kernel nested --grid 1 --block 8 -- 5
// error: rust_panics.rs:54:9: kernel `nested` panicked: lane 5 got
//
// run: --kernel nested --grid 1 --block 8 -- 5
// error: got Some((5, true)), in block
// skip: metal: `core::fmt` is recursive, so the value is left out

#![no_std]
use anywarp_device::prelude::*;

#[kernel]
fn fail(how: u32, who: usize, mut out: Output<u32>) {
    let (i, table) = (global_id(), [1, 2, 3, 4]);
    *out.own() = 1;
    match how {
        _ if i != who => {}
        1 => panic!("plain {{words}}"),
        2 => panic!("thread {i:#x} has {:.2} of {:?}", i as f32 / 4.0, &"item"[..2]),
        3 => _ = 1 / (i as u32 - 70),
        4 => _ = i.checked_sub(1000).expect("too small"),
        5 => _ = &table[..i],
        _ => {}
    }
}

#[kernel]
fn nested(who: usize) {
    if lane_id() == who {
        panic!("lane {who} got {:?}", Some((who, true)));
    }
}
