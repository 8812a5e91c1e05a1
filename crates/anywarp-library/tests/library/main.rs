//! Runs the library on the host, so these tests exist only on x86-64.
#![cfg(test)]
#![cfg(target_arch = "x86_64")]

mod checks;
mod cuda;
mod host;
mod linking;
mod math;
mod opencl;
mod support;
