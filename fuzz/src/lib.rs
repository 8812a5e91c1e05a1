//! What the fuzz targets share. They report a finding by panicking.

use std::fmt::{Debug, Display};
use std::hint::black_box;
use std::path::Path;

use anywarp::{Device, Options};

pub mod json;

/// The bundle that `run.py` compiled from this file of `kernels/`.
pub fn bundle(kernel: &str) -> Vec<u8> {
    let directory = std::env::var_os("FUZZ_BUNDLES").expect("fuzz/run.py sets FUZZ_BUNDLES");
    std::fs::read(Path::new(&directory).join(format!("{kernel}.awb"))).unwrap()
}

/// With no compiler, no cache and no other threads, so that a run is quick and can be repeated.
pub fn options() -> Options {
    let options = Options::new().compiler("/dev/null").cache_directory("/dev/null").cache_url("");
    options.threads(1).printf_bytes(64 << 10).heap_bytes(4 << 10).on_print(|_| Ok(()))
}

pub fn cpu() -> Device {
    Device::open_with("cpu", &options()).unwrap()
}

/// A refusal must have a message, and making that message is part of what is tested.
pub fn accepted<T, E: Display + Debug>(result: Result<T, E>) -> Option<T> {
    result.inspect_err(|error| assert!(!error.to_string().is_empty(), "{error:?}")).ok()
}

pub fn show(value: &impl Debug) {
    black_box(format!("{value:?}"));
}
