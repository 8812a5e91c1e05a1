//! What a GPU kernel written in Rust imports.
//!
//! ```
//! use anywarp_device::prelude::*;
//!
//! #[kernel]
//! fn saxpy(n: u32, a: f32, x: &[f32], mut y: Output<f32>) {
//!     let i = global_id();
//!     if i < n as usize {
//!         *y.own() += a * x[i];
//!     }
//! }
//! ```
//!
//! anywarp compiles kernels with `cfg(anywarp)` set. Without it this crate still builds, so that a
//! crate of kernels can be checked, and its plain functions run on the host. There [`Float`],
//! the atomics and [`println!`] work, and whatever needs a launch panics.

#![no_std]
#![warn(missing_docs)]

#[cfg(not(anywarp))]
extern crate std;

mod atomic;
mod builtins;
mod float;
#[cfg(anywarp)]
mod heap;
#[cfg(anywarp)]
mod messages;
mod slices;
mod threads;
mod warp;

pub use anywarp_device_macros::kernel;
pub use atomic::{AtomicF32, AtomicF64};
pub use float::Float;
pub use slices::{Output, SharedSlice, dynamic_shared};
pub use threads::{
    Dim3, block_dim, block_idx, global_id, global_idx, grid_dim, sync_threads, sync_threads_count,
    thread_count, thread_idx,
};
pub use warp::{Shuffle, Warp, lane_id};

/// All of this crate, for `use anywarp_device::prelude::*`.
pub mod prelude {
    pub use crate::{
        AtomicF32, AtomicF64, Dim3, Float, Output, SharedSlice, Warp, block_dim, block_idx,
        dynamic_shared, global_id, global_idx, grid_dim, kernel, lane_id, shared, sync_threads,
        sync_threads_count, thread_count, thread_idx,
    };
    #[cfg(anywarp)]
    pub use crate::{print, println};
    // These are what a module that also has the standard prelude means by the names.
    #[cfg(not(anywarp))]
    pub use std::{print, println};
}

#[cfg(not(anywarp))]
pub use std::{print, println};

/// For this crate's macros and for anywarp's compiler.
#[doc(hidden)]
pub mod private {
    pub use crate::builtins::static_shared;
    #[cfg(anywarp)]
    pub use crate::messages::print;

    #[cfg(not(anywarp))]
    pub const MACRO_SOURCE: &str = anywarp_device_macros::source!();

    #[cfg(not(anywarp))]
    pub const SOURCES: &[(&str, &str)] = &[
        ("atomic.rs", include_str!("atomic.rs")),
        ("builtins.rs", include_str!("builtins.rs")),
        ("float.rs", include_str!("float.rs")),
        ("heap.rs", include_str!("heap.rs")),
        ("lib.rs", include_str!("lib.rs")),
        ("messages.rs", include_str!("messages.rs")),
        ("slices.rs", include_str!("slices.rs")),
        ("threads.rs", include_str!("threads.rs")),
        ("warp.rs", include_str!("warp.rs")),
    ];
}

/// The compiler finds a kernel by this symbol, and its parameters' layout in the debug information
/// of the tuple. Passing that by address keeps the host's calling convention out.
#[cfg(anywarp)]
#[doc(hidden)]
#[macro_export]
macro_rules! entry {
    ($declaration:literal, $kernel:ident $(, $argument:ident: $ty:ty)*) => {
        const _: () = {
            #[unsafe(export_name = ::core::concat!("anywarp.kernel.", $declaration))]
            unsafe fn __anywarp_entry(arguments: *const ($($ty,)*)) {
                unsafe {
                    let ($($argument,)*) = arguments.read();
                    $kernel($($argument),*)
                }
            }
        };
    };
}

/// A kernel is not dead code.
#[cfg(not(anywarp))]
#[doc(hidden)]
#[macro_export]
macro_rules! entry {
    ($declaration:literal, $kernel:ident $($rest:tt)*) => {
        const _: () = {
            let _ = $kernel;
        };
    };
}
