// Generics, traits, enums, iterators, statics and structs.
//
// run: --kernel shapes --grid 1 --block 4 -- {2,{1,0.5},true} zeros:6
// expect: out = 1 12 0.5 16 13 0.5
//
// run: --kernel records --grid 1 --block 2 -- int32:[5,1,7,0,-3,0] zeros:2
// expect: out = 2 -1
//
// run: --kernel records --grid 1 --block 2 -- int32:[5,1,7] zeros:2
// error: the buffer's 12 bytes are not whole elements of 8
//
// run: --kernel records --grid 1 --block 2 -- null zeros:2
// error: an empty slice is an empty buffer
//
// run: --kernel sorted --grid 1 --block 3 -- [9,4,7,1,8,2] zeros:3
// expect: out = 479 147 178
//
// run: --kernel sorted --grid 1 --block 3 --const values -- [9,4,7,1,8,2] zeros:3
// expect: out = 479 147 178
//
// run: --kernel grid --grid 2,1,2 --block 2,2,1 -- zeros:16
// expect: out = 0 1 2 3 10 11 12 13 100 101 102 103 110 111 112 113
//
// run: --kernel math --grid 1 --block 1 -- 2.5 zeros:10
// expect: out ~ 1e-6 = 1.5811388 12.182494 0.5984721 3 2 0.064 1.5 2 0.99959305 255
//
// run: --kernel length --grid 1 --block 3 -- [104,105,0] zeros:3
// expect: out = 2 1 0
//
// run: -D DOUBLED -D SIDE=left --kernel options --grid 1 --block 1 -- zeros:1
// expect: out = 11

#![no_std]
use anywarp_device::prelude::*;

#[repr(C)]
struct Settings {
    scale: u8,
    offsets: [f32; 2],
    is_on: bool,
}

trait Area {
    fn area(&self) -> f32;
}

enum Shape {
    Square(f32),
    Box { sides: (f32, f32) },
    Dot,
}

impl Area for Shape {
    fn area(&self) -> f32 {
        match *self {
            Self::Square(side) => side * side,
            Self::Box { sides: (a, b) } => a * b,
            Self::Dot => 0.0,
        }
    }
}

impl<T: Area, const N: usize> Area for [T; N] {
    fn area(&self) -> f32 {
        self.iter().map(T::area).sum()
    }
}

#[kernel]
fn shapes(settings: Settings, mut out: Output<f32>) {
    for (i, result) in out.all_own() {
        let size = i as f32;
        let pair = [Shape::Square(size), Shape::Box { sides: (size, 2.0) }];
        let chosen: &dyn Area = match i % 3 {
            0 => &pair,
            1 => &Shape::Square(f32::from(settings.scale) * 1.5),
            _ => &Shape::Dot,
        };
        let offset = if i % 3 == 1 { size / 3.0 + 8.0 / 3.0 } else { settings.offsets[i % 3 / 2] };
        *result = ((chosen.area() + offset) * 2.0).round() / 2.0 * f32::from(settings.is_on);
    }
}

#[derive(Clone, Copy, PartialEq)]
#[repr(u32)]
#[allow(dead_code)]
enum Kind {
    Open,
    Closed,
}

#[repr(C)]
struct Record(i32, Kind);

#[kernel]
fn records(all: &[Record], mut out: Output<i32>) {
    let open = all.iter().filter(|record| record.1 == Kind::Open).map(|record| record.0.signum());
    *out.own() = if global_id() == 0 { open.count() as i32 } else { open.min().unwrap_or(0) };
}

static WEIGHTS: [u32; 3] = [100, 10, 1];

#[kernel]
fn sorted(values: &[u32], mut out: Output<u32>) {
    let mut three: [u32; 3] = values.windows(3).nth(global_id()).unwrap().try_into().unwrap();
    for (a, b) in [(0, 1), (1, 2), (0, 1)] {
        if three[a] > three[b] {
            three.swap(a, b);
        }
    }
    *out.own() = three.iter().zip(&WEIGHTS).map(|(digit, weight)| digit * weight).sum();
}

#[kernel]
#[unsafe(no_mangle)]
fn grid(mut out: Output<usize>) {
    let Dim3 { x, y, z } = global_idx();
    *out.own() = 100 * z + 10 * y + x;
}

#[kernel]
fn length(text: &[i8], mut out: Output<usize>) {
    // SAFETY: the text ends in a NUL.
    let rest = unsafe { core::ffi::CStr::from_ptr(text[global_id()..].as_ptr().cast()) };
    *out.own() = rest.count_bytes();
}

#[kernel]
fn math(x: f32, mut out: Output<[f32; 10]>) {
    *out.own() = [
        x.sqrt(),
        x.exp(),
        x.sin(),
        x.round(),
        x.round_ties_even(),
        x.powi(-3),
        (-x).rem_euclid(4.0),
        x.clamp(-x, 2.0),
        Float::erf(x),
        f32::from((core::hint::black_box(x) * 200.0) as u8),
    ];
}

#[kernel]
#[allow(unexpected_cfgs)]
fn options(mut out: Output<u32>) {
    *out.own() = 10 * u32::from(cfg!(DOUBLED)) + u32::from(cfg!(SIDE = "left"));
}
