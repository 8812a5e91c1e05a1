//! What compiling Rust needs beside its source.

use std::ffi::OsString;

use serde::{Deserialize, Serialize};

use crate::Library;

/// For every crate that a kernel uses. With any optimisation, rustc would duplicate barriers.
pub const FLAGS: &[&str] = &[
    "--cfg=anywarp",
    "-Copt-level=0",
    "-Cno-prepopulate-passes",
    "-Cdebug-assertions=off",
    "-Cpanic=abort",
    "-Ccodegen-units=1",
    // An rlib then holds bitcode.
    "-Clinker-plugin-lto",
    // These two tell the layout of parameters, and the types of what is printed.
    "-Cdebuginfo=2",
    "-Csymbol-mangling-version=v0",
];

/// The first with the present form of `fmt::Arguments`.
pub const OLDEST_RUSTC: (u32, u32) = (1, 93);
/// The newest whose bitcode the compiler reads.
pub const LLVM_MAJOR: u32 = 22;

pub const STD_REMEDY: &str = "A kernel has no `std`: start the file with `#![no_std]`, use `core`, \
    `alloc` and `anywarp_device`, and give dependencies `default-features = false`.";

/// Filled in by the dispatcher. A key holds only rustc's version and the crates.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inputs {
    pub rustc: Rustc,
    /// The answer to [`Request::RustToolkit`](crate::protocol::Request::RustToolkit), which saves
    /// the compiler from building it.
    pub toolkit: Option<Library>,
    /// Built with [`FLAGS`]. If there are any, they are the program, and its source is not read.
    pub crates: Vec<Rlib>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rlib(#[serde(with = "serde_bytes")] pub Vec<u8>);

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rustc {
    /// All that `rustc -vV` prints.
    pub version: String,
    pub program: OsString,
    /// The directory of its `core` and `alloc`.
    pub libraries: OsString,
}

/// What to add to an error of rustc's, as it renders it, whose cause is that this is a kernel.
pub fn remedy(error: &str) -> Option<String> {
    let is_about = |code: &str| error.starts_with(&format!("error[{code}]"));
    // `std` and anywarp-device each have a panic handler and a `println!`.
    let uses_std = (is_about("E0152") || is_about("E0432") || is_about("E0433"))
        && error.contains("`std`")
        || is_about("E0659") && error.contains("`print");
    uses_std.then(|| format!("note: {STD_REMEDY}"))
}
