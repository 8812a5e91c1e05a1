//! The device runtime library: `printf`, `assert` and the heap. The compiler builds it from source.

use anywarp_core::CompileError;
use anywarp_llvm::Module;

use crate::embedded::Library;

/// CUDA source that defines the run-time built-ins of docs/portable-ir.md. Its `noinline` functions
/// keep the promise of [`anywarp_core::portable::PER_THREAD_ATTRIBUTE`].
pub const RUNTIME_SOURCE: &str = concat!(
    include_str!("../runtime/state.h"),
    include_str!("../runtime/failure.h"),
    include_str!("../runtime/print.h"),
    include_str!("../runtime/message.h"),
    include_str!("../runtime/heap.h"),
);

/// Defines the run-time built-ins that the portable `module` declares, from the compiled
/// [`RUNTIME_SOURCE`].
pub fn link_runtime<'c>(module: &Module<'c>, runtime: Module<'c>) -> Result<(), CompileError> {
    Library::new(module, runtime).link()
}
