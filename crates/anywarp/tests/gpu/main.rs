//! The `cuda` and `hip` devices, against the stand-in drivers of `anywarp-runtime/standin`.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod adoption;
mod constructors;
mod devices;
mod failures;
mod images;
mod launching;
mod playing;
mod process;
mod stand_in;
mod streams;
#[allow(dead_code)]
#[path = "../api/support.rs"]
mod support;
mod tools;
