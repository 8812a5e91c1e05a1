// A panic ends the launch with its message and place.
//
// run: --kernel fail --grid 2 --block 64 -- 0 70 zeros:128
// expect: out = 1*128
//
// run: --kernel fail --grid 2 --block 64 -- 1 70 zeros:128
// error: rust_panics.rs:43:14: kernel `fail` panicked: plain {words}, in block (1,0,0), thread (6,0,0)
//
// run: --kernel fail --grid 2 --block 64 -- 2 70 zeros:128
// error: rust_panics.rs:44:14: kernel `fail` panicked: thread 0x46 has 17.50 of "it"
//
// run: --kernel fail --grid 2 --block 64 -- 3 70 zeros:128
// error: rust_panics.rs:45:18: kernel `fail` panicked: attempt to divide by zero
//
// run: --kernel fail --grid 2 --block 64 -- 4 70 zeros:128
// error: rust_panics.rs:46:38: kernel `fail` panicked: too small
//
// run: --kernel fail --grid 2 --block 64 -- 5 70 zeros:128
// error: rust_panics.rs:47:24: kernel `fail` panicked: range end index 70 out of range for slice
//     of length 4
//
// run: --kernel fail --grid 2 --block 64 -- 0 70 zeros:127
// error: rust_panics.rs:40:10: kernel `fail` panicked: index out of bounds: the len is 127 but the
//     index is 127, in block (1,0,0), thread (63,0,0)
//
// run: --kernel fail --grid 2 --block 64 -- 6 70 zeros:128
// error: rust_panics.rs:48:14: kernel `fail` panicked: assertion `left == right` failed: at 70
// error: left: 17.5
// error: right: 2.0, in block
//
// run: --kernel fail --grid 2 --block 64 -- 7 70 zeros:128
// error: assertion `left != right` failed

#![no_std]
use anywarp_device::prelude::*;

#[kernel]
fn fail(how: u32, who: usize, mut out: Output<u32>) {
    let (i, table) = (global_id(), [1, 2, 3, 4]);
    *out.own() = 1;
    match how {
        _ if i != who => {}
        1 => panic!("plain {{words}}"),
        2 => panic!("thread {i:#x} has {:.2} of {:?}", i as f32 / 4.0, core::hint::black_box("it")),
        3 => _ = 1 / (i as u32 - 70),
        4 => _ = i.checked_sub(1000).expect("too small"),
        5 => _ = &table[..i],
        6 => assert_eq!(i as f32 / 4.0, 2.0, "at {i}"),
        7 => assert_ne!(i, who),
        _ => {}
    }
}
