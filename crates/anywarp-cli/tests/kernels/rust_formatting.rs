// Messages that only `core::fmt` can format, on the device.
//
// run: --kernel nested --grid 1 --block 1 -- -42 2.675
// prints: Point { x: 2.675, label: Some("p") } and (  -42, [  2.7,   2.7])
// skip: metal: `core::fmt` is recursive
//
// run: --kernel cut --grid 1 --block 8 -- 9
// error: rust_formatting.rs:33:18: kernel `cut` panicked:
// error: byte index 9 is out of bounds

#![no_std]
use anywarp_device::prelude::*;

#[derive(Debug)]
#[allow(dead_code)]
struct Point {
    x: f32,
    label: Option<&'static str>,
}

#[kernel]
fn nested(n: i32, x: f32) {
    println!("{:?} and {:5.1?}", Point { x, label: Some("p") }, (n, [x; 2]));
}

/// Some of this panic's messages need the device, and it can reach itself. Metal compiles it all the
/// same.
#[kernel]
fn cut(length: usize) {
    let text = core::hint::black_box("item");
    if lane_id() == 5 {
        // The slice is unused, but is still checked.
        _ = &text[..length];
    }
}
