//! Writes LLVM modules as Apple's AIR bitcode, and that as Metal libraries.
//!
//! Apple's loader reads the bitcode of LLVM 14, whose pointers are typed. [`bitcode`] writes a
//! module of our LLVM in that form, and [`library`] packs such modules into a metallib. Neither
//! knows what makes a module a valid kernel. This crate is internal.

mod bitcode;
mod container;

pub use bitcode::bitcode;
pub use container::{Function, Versions, library};

/// Something that the format cannot hold.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a Metal library cannot hold {what}")]
pub struct Error {
    what: String,
}

fn refuse<T>(what: impl Into<String>) -> Result<T, Error> {
    Err(Error { what: what.into() })
}
