//! anywarp's C interface. The documentation comments become include/anywarp.h.
//!
//! Every exported function has the same contract with its caller, which the header's opening lines
//! state: pointers other than handles are null or valid. "The header's contract" in a `SAFETY`
//! comment means that one.

#![allow(non_camel_case_types, clippy::missing_safety_doc)]

mod buffer;
mod cancel;
mod device;
mod handles;
mod kernel;
mod links;
mod module;
mod options;
mod pointers;
mod source;
mod status;
mod types;

use std::ffi::c_char;

/// The library's version, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn anywarp_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
