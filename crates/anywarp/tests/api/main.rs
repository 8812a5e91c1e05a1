//! The public API, end to end. These tests need `cargo build -p anywarp-compiler` first.

#![cfg(test)]

mod arguments;
mod automatic;
mod bundle_format;
mod bundles;
mod cache_keys;
mod caching;
mod cancelling;
mod checking;
mod compiler_process;
mod constants;
mod device_runtime;
mod environment;
mod globals;
mod host_functions;
mod launching;
mod lifetimes;
mod linking;
mod parallel;
mod programs;
mod reflection;
mod streams;
mod support;
