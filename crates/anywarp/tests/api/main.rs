//! The public API, end to end. These tests need `cargo build -p anywarp-compiler` first.

#![cfg(test)]

mod arguments;
mod caching;
mod compiler_process;
mod environment;
mod launching;
mod programs;
mod streams;
mod support;
