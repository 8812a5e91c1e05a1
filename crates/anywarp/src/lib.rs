//! A portable JIT for GPU kernels.
//!
//! ```no_run
//! use anywarp::{Device, Launch, Source};
//!
//! const SAXPY: &str = "
//!     __global__ void saxpy(int n, float a, const float *x, float *y) {
//!         int i = blockIdx.x * blockDim.x + threadIdx.x;
//!         if (i < n) y[i] += a * x[i];
//!     }";
//!
//! let device = Device::best()?;
//! let saxpy = device.load(Source::cuda(SAXPY))?.kernel("saxpy")?;
//! let x = device.upload(&[1.0f32; 1000])?;
//! let mut y = device.upload(&[3.0f32; 1000])?;
//! // SAFETY: the kernel touches the first 1,000 elements of each buffer.
//! unsafe { saxpy.launch(Launch::new(4, 256), (1000, 2.0f32, &x, &mut y))? };
//! assert_eq!(y.to_vec()?, [5.0; 1000]);
//! # Ok::<(), anywarp::Error>(())
//! ```
//!
//! A [`Device`] loads a [`Source`] as a [`Module`], whose [`Kernel`]s are compiled at first use. A
//! [`Compiler`] inspects and compiles source without a device. Both look in the [`Cache`] first,
//! and start the `anywarp-compiler` program only on a miss. Progress is logged through `tracing`.
//!
//! A [`Stream`] queues launches and copies. [`Links`] adds libraries, runtime functions and the
//! application's own symbols to a source, and a source for the host gives [`Function`]s to call.

#![warn(missing_docs)]

mod adoption;
mod argument;
mod buffer;
mod bundle;
mod cache;
mod child;
mod compiler;
mod device;
mod diagnostic;
mod error;
mod finding;
mod flags;
mod function;
mod global;
mod kernel;
mod launch;
mod lifecycle;
mod links;
mod lookup;
mod module;
mod options;
mod origin;
mod output;
mod packing;
mod pending;
mod program;
mod prototype;
mod reflection;
mod remark;
mod returned;
mod rustc;
mod signature;
mod source;
mod stream;
mod target;
mod task;
mod teardown;
mod variant;
mod vendor;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use anywarp_core::{Language, Scalar};
pub use anywarp_runtime::{FindingKind, Printed};
pub use argument::{Argument, Arguments, constant};
pub use buffer::{Buffer, Element, UntypedBuffer};
pub use bundle::{BundleInfo, BundleOptions};
/// For the structs that `anywarp-build` writes.
#[doc(hidden)]
pub use bytemuck;
pub use cache::{Cache, CacheStats};
pub use compiler::Compiler;
pub use device::{Device, DeviceInfo};
pub use diagnostic::{Diagnostic, Location, Severity};
pub use error::{DriverError, Error, ErrorKind, Fault, FaultKind, Result};
pub use finding::Finding;
pub use function::{Function, FunctionSignature, UntypedFunction};
pub use kernel::Kernel;
pub use launch::{Extent, Launch};
pub use links::{Links, RuntimeFunction, TargetFamily};
pub use module::Module;
pub use options::Options;
pub use program::{Compiled, Program};
pub use prototype::{FunctionPointer, Prototype, ValueType};
pub use reflection::{Reflection, Stage};
pub use remark::Remark;
pub use returned::Returned;
pub use signature::{Field, Global, Parameter, Signature, Type};
pub use source::Source;
pub use stream::{Download, Event, Stream};
pub use target::{Emit, Target};
pub use task::Task;
pub use variant::{Assumptions, Specialize, Variant, VariantState};

/// Every value that this crate guards is whole between statements, so poison means nothing.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
