//! The device library: OpenCL C's built-ins and `anywarp.math.*` as portable IR, the source of
//! the device runtime, and the routines that LLVM's x86 code generator calls. See docs/math.md and
//! docs/device-runtime.md.
//!
//! What the library adds to a module has internal linkage, no line information, no target
//! attributes and, except for one vendor's own math, no vendor intrinsics. It does not rely on portable
//! IR's defined arithmetic.

mod embedded;
mod opencl;
mod runtime;

use anywarp_core::CompileError;
use anywarp_llvm::Module;

use crate::embedded::Library;
pub use crate::runtime::{RUNTIME_SOURCE, link_runtime};

/// Defines the OpenCL C built-ins that the portable `module` declares, under the names that clang
/// gives them for nvptx64. Other functions stay declared, as does the `anywarp.*` that they call.
pub fn link_opencl(module: &Module<'_>) -> Result<(), CompileError> {
    let bitcode = include_bytes!(concat!(env!("OUT_DIR"), "/opencl.bc"));
    let work_items = include_bytes!(concat!(env!("OUT_DIR"), "/work_items.bc"));
    let libraries = [
        Library::embedded(module, "anywarp.opencl.get_", work_items),
        Library::embedded(module, "anywarp.opencl.", bitcode),
    ];
    opencl::define_built_ins(module, &libraries);
    libraries.into_iter().try_for_each(Library::link)
}

/// Defines the `anywarp.math.*` functions that the portable `module` declares. A name that the
/// library lacks stays declared, and a known name with the wrong type is an error.
pub fn link_math(module: &Module<'_>) -> Result<(), CompileError> {
    let bitcode = include_bytes!(concat!(env!("OUT_DIR"), "/math.bc"));
    Library::embedded(module, "anywarp.math.", bitcode).link()
}

/// The same for `anywarp.nvidia.*`: some of that math, with NVVM's intrinsics.
pub fn link_nvidia_math(module: &Module<'_>) -> Result<(), CompileError> {
    let bitcode = include_bytes!(concat!(env!("OUT_DIR"), "/nvidia.bc"));
    Library::embedded(module, "anywarp.nvidia.", bitcode).link()
}

/// A position-independent ELF object that defines the routines which LLVM's code
/// generator may call. Each is hidden and in its own section, and none needs another object.
pub fn support(level: anywarp_core::CpuLevel) -> &'static [u8] {
    match level {
        anywarp_core::CpuLevel::Neon => include_bytes!(concat!(env!("OUT_DIR"), "/aarch64.o")),
        _ => include_bytes!(concat!(env!("OUT_DIR"), "/x86_64.o")),
    }
}
