//! How the runtime calls a CPU image.
//!
//! An image is an ELF shared object that needs no library and has no thread-local storage. Its
//! relocations are `R_X86_64_RELATIVE` and, for undefined symbols, `R_X86_64_GLOB_DAT`,
//! `R_X86_64_JUMP_SLOT` and `R_X86_64_64`. The loader applies them all at once. On AArch64 they
//! are the `R_AARCH64_` ones of the same meaning, segments lie on separate pages of 64 KiB, and the
//! code leaves `x18` alone, as macOS demands.
//!
//! - An image of kernels has no initialisers, and each undefined symbol is [`HOST_SYMBOL_PREFIX`]
//!   followed by the name of a registered host symbol. It expects the default floating-point
//!   environment: round to nearest, subnormals kept, exceptions masked.
//! - In an image of host functions, an undefined symbol is a registered host symbol or else comes
//!   from the process, `libm.so.6`, `libstdc++.so.6` or `libgcc_s.so.1`; a weak one may stay null.
//!   The loader calls `DT_INIT_ARRAY` in order after relocating, and `DT_FINI_ARRAY` in reverse
//!   before unmapping, which also runs all that the image gave to `atexit` and `__cxa_atexit`.

use std::sync::atomic::AtomicU32;

pub const VERSION: u32 = 1;

/// Keeps a host symbol apart from the routines that an image of kernels defines for itself.
pub const HOST_SYMBOL_PREFIX: &str = "anywarp.host.";

/// The alignment of an arena and of the argument buffer, and the most that a variable may ask for.
pub const ALIGN: u64 = 4096;

/// The stack on which an [`Entry`] is called.
pub const STACK_BYTES: usize = 16 << 20;

/// The part of that stack which lies below `stack_limit`, for the frame that finds the limit.
pub const STACK_RESERVE_BYTES: usize = 4 << 20;

/// Runs `count` blocks in ascending order, from the one whose linear index (x fastest) is `first`.
/// It returns early after recording a fault, and may when it sees one recorded.
///
/// `arena` is the calling thread's own, need not be cleared, and holds the kernel's `arena_bytes`
/// followed by `launch.dynamic_shared_bytes`.
pub type Entry = unsafe extern "C" fn(
    launch: *const Launch,
    arena: *mut u8,
    stack_limit: *const u8,
    first: u64,
    count: u64,
);

/// What all blocks of a launch share. Kernels only read it.
#[repr(C)]
#[derive(Debug)]
pub struct Launch {
    /// Laid out as the kernel's signature says.
    pub arguments: *const u8,
    /// The module's state; may be null if that is empty.
    pub state: *mut u8,
    pub fault: *const Fault,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// How many dimensions the launch was given: 1, 2 or 3.
    pub dimensions: u32,
    pub dynamic_shared_bytes: u32,
}

/// What the host writes to [`Fault::site`] to stop a launch.
pub const CANCELLED: u32 = u32::MAX;
pub const TIMED_OUT: u32 = u32::MAX - 1;

/// The first fault of a launch. The thread that changes `site` from 0 writes the other fields.
#[repr(C)]
#[derive(Debug, Default)]
pub struct Fault {
    /// 0, or 1 plus an index into the kernel's `fault_sites`.
    pub site: AtomicU32,
    pub block: [AtomicU32; 3],
    pub thread: [AtomicU32; 3],
}
