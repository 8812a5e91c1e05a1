//! The values that pass between the application, the cache, the compiler and the devices.
//!
//! A [`UnitJob`] compiles to a [`Unit`], and an [`ImageJob`] to an [`Image`]. Nothing here needs
//! LLVM. This crate is internal: programs use what the `anywarp` crate re-exports.

pub mod cpu_abi;
mod diagnostic;
mod digest;
mod image;
mod job;
pub mod limits;
pub mod portable;
pub mod protocol;
mod signature;
mod target;
mod unit;

pub use diagnostic::{CompileError, CompileErrorKind, Diagnostic, Location, Severity};
pub use digest::Digest;
pub use image::{FaultKind, FaultSite, Image, ImageKernel};
pub use job::{Define, Emit, Facts, ImageJob, Language, SourceOptions, UnitJob};
pub use signature::{AddressSpace, Field, Parameter, Scalar, Signature, Type};
pub use target::{CpuLevel, Target};
pub use unit::{Dependency, Global, Manifest, Observed, Relocation, StateLayout, Unit};
