//! What the compiler is asked to do. A job is a value: equal jobs give equal results.
//!
//! Paths are `OsString`s because serde refuses a `PathBuf` that is not UTF-8.

use std::collections::BTreeSet;
use std::ffi::OsString;

use serde::{Deserialize, Serialize};

use crate::{Facts, Library, Links, Target, Unit, VendorFiles};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Language {
    Cuda,
    Hip,
    OpenCl,
    /// LLVM IR, as text or as bitcode. A library may also be an archive of bitcode.
    LlvmIr,
    /// Only for [`Domain::Host`].
    C,
    /// Only for [`Domain::Host`].
    Cpp,
    Rust,
}

/// Where code runs. A unit and its libraries have the same domain.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Domain {
    /// Kernels, in portable IR.
    #[default]
    Device,
    /// Plain functions in C, C++ or IR, with the host's triple and C ABI.
    Host,
}

/// `-D name=value`. A missing value means 1.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Define {
    pub name: String,
    pub value: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceOptions {
    pub defines: Vec<Define>,
    pub include_directories: Vec<OsString>,
    /// The language standard, such as `c++20` or `CL1.2`. `None` is the language's default.
    pub standard: Option<String>,
    /// The value of `__CUDA_ARCH__`. `None` is the default, 890.
    pub cuda_arch: Option<u32>,
    pub fast_math: bool,
    /// Computes `double` as `float` in the whole unit, and keeps its layout in memory.
    pub double_as_float: bool,
    /// Built-in macros to remove, before `defines` take effect.
    pub undefines: Vec<String>,
    /// Headers to read before the source, as `#include "..."` would.
    pub pre_includes: Vec<String>,
    pub switches: BTreeSet<Switch>,
    /// C++ expressions that each name a kernel or variable, which is instantiated if need be.
    pub name_expressions: Vec<String>,
    pub rust: Option<crate::rust::Inputs>,
}

/// An option that is off unless another compiler's flag asks for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Switch {
    NoWarnings,
    WarningsAreErrors,
    /// `a * b + c` rounds twice.
    NoContraction,
    /// Overrides [`SourceOptions::fast_math`].
    NoFastMath,
    /// Functions and variables with no execution space are the device's.
    DeviceByDefault,
    /// Defines `__CUDACC_RDC__`.
    Relocatable,
    /// Defines `__CUDACC_RTC_INT128__`.
    Int128,
    /// A floating-point literal with no suffix is a `float`.
    FloatLiterals,
    /// The unit describes its variables and types, and the CPU runs it one thread at a time.
    Debug,
}

/// Source to a unit, or to a library.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct UnitJob {
    pub language: Language,
    /// Names the source in messages; `#include "..."` looks beside it. The file is never opened.
    pub path: OsString,
    /// The absolute directory against which relative paths resolve.
    pub working_directory: OsString,
    #[serde(with = "serde_bytes")]
    pub source: Vec<u8>,
    pub options: SourceOptions,
    pub domain: Domain,
    /// Empty in the job of a library.
    pub links: Links,
}

/// The form in which an image holds its code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Emit {
    /// The optimised IR that the target's code generator is given, as text.
    LlvmIr,
    Assembly,
    /// What a device loads: on the CPU, an ELF shared object.
    Binary,
    /// Only for Metal: the bitcode of one module that holds all the kernels.
    Air,
}

/// Portable IR to a target's code.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ImageJob {
    pub unit: Unit,
    /// Indices for [`Unit::entry`]. Empty for a host unit, which is compiled whole.
    pub kernels: Vec<u32>,
    pub target: Target,
    pub facts: Facts,
    pub emit: Emit,
    /// The answer to [`Request::Runtime`](crate::protocol::Request::Runtime) for this target, where
    /// [`Unit::uses_runtime`]. It only saves the compiler from building one, so a key is derived
    /// with `None` here.
    pub runtime: Option<Library>,
    /// Filled in by the dispatcher, before it derives the key.
    pub vendor: VendorFiles,
}
