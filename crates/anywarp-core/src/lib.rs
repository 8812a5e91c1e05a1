//! The values that pass between the application, the cache, the compiler and the devices.
//!
//! A [`UnitJob`] compiles to a [`Unit`], and an [`ImageJob`] to an [`Image`]. Nothing here needs
//! LLVM. This crate is internal: programs use what the `anywarp` crate re-exports.

pub mod cpu_abi;
mod diagnostic;
mod digest;
mod facts;
pub mod gpu_abi;
mod image;
mod job;
pub mod limits;
mod link;
pub mod metal_abi;
mod nesting;
pub mod portable;
pub mod protocol;
pub mod runtime;
pub mod rust;
pub mod scratch;
mod signature;
pub mod stepped_abi;
mod target;
mod unit;
mod vendor;
mod warp;

pub use diagnostic::{CompileError, CompileErrorKind, Diagnostic, Location, Severity};
pub use digest::Digest;
pub use facts::{Facts, KnownBytes, ParameterUse};
pub use image::{FaultKind, FaultSite, Image, ImageKernel, Remark};
pub use job::{Define, Domain, Emit, ImageJob, Language, SourceOptions, Switch, UnitJob};
pub use link::{Definition, HostSymbol, Library, Links, Prototype, RuntimeFunction, ValueType};
pub use signature::{AddressSpace, Field, Parameter, Scalar, Signature, Type};
pub use target::{
    AmdTarget, CpuLevel, MetalTarget, MetalVersions, NvidiaTarget, Target, TargetFamily, TargetTest,
};
pub use unit::{
    Access, Alias, Dependency, Global, HostFunction, Manifest, Observed, Relocation, StateLayout,
    Unit,
};
pub use vendor::{VendorFile, VendorFiles};
pub use warp::{Reduction, Shuffle, WarpOp};
