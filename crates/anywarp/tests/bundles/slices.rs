#![no_std]
use anywarp_device::prelude::*;

#[kernel]
fn show(values: &[f32], index: usize) {
    println!("{:5.1} of {}", values[index], values.len());
}
