//! Runs the library on the host, so these tests exist only on x86-64.
#![cfg(target_arch = "x86_64")]
#![allow(clippy::unwrap_used, clippy::panic, reason = "test helpers fail by panicking")]

mod host;
mod linking;
mod math;
mod opencl;
mod support;
