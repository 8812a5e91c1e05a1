//! What one thread needs to run blocks: a stack, an arena and the default floating-point modes.

use anywarp_core::cpu_abi::{STACK_BYTES, STACK_RESERVE_BYTES};

use super::mapping::Mapping;
use crate::Error;

/// Inaccessible, below the stack. Kernels check their depth, so this is only a last defence.
const GUARD_BYTES: usize = 1 << 20;

pub(super) struct Workspace {
    stack: Mapping,
    arena: Mapping,
}

impl Workspace {
    /// Pages are first touched by the thread that uses them, which puts them on its NUMA node.
    pub fn new(arena_bytes: usize) -> Result<Self, Error> {
        let mut stack = Mapping::sparse(GUARD_BYTES + STACK_BYTES)?;
        stack
            .protect(0..GUARD_BYTES, libc::PROT_NONE)
            .map_err(|cause| Error::OutOfMemory { bytes: STACK_BYTES, cause: cause.into() })?;
        Ok(Self { stack, arena: Mapping::sparse(arena_bytes)? })
    }

    pub fn reserve_arena(&mut self, bytes: usize) -> Result<(), Error> {
        if bytes > self.arena.len() {
            self.arena = Mapping::sparse(bytes)?;
        }
        Ok(())
    }

    /// Calls `work` on this stack, with the arena and the stack limit of the launch ABI.
    ///
    /// # Safety
    ///
    /// No other call is using this workspace, and `work` does not unwind.
    pub unsafe fn enter(&self, work: impl FnOnce(*mut u8, *const u8)) {
        let bottom = self.stack.start().wrapping_add(GUARD_BYTES);
        let limit = bottom.wrapping_add(STACK_RESERVE_BYTES);
        let arena = self.arena.start();
        let callers_modes = replace_float_modes(DEFAULT_FLOAT_MODES);
        // SAFETY: the stack is page-aligned, of this size and unused, and nothing unwinds.
        unsafe { psm::on_stack(bottom, STACK_BYTES, || work(arena, limit)) };
        replace_float_modes(callers_modes);
    }
}

/// MXCSR at reset: round to nearest, subnormals kept, exceptions masked.
const DEFAULT_FLOAT_MODES: u32 = 0x1f80;

/// Libraries built with `-ffast-math` turn on flush-to-zero when they load, and threads inherit it.
#[cfg(target_arch = "x86_64")]
pub(super) fn replace_float_modes(modes: u32) -> u32 {
    let mut previous = 0u32;
    // SAFETY: both operands point at live integers. `modes` is the default or an earlier value of
    // the register, and no Rust floating-point code runs between setting and restoring it.
    unsafe {
        std::arch::asm!(
            "stmxcsr [{previous}]",
            "ldmxcsr [{modes}]",
            previous = in(reg) &raw mut previous,
            modes = in(reg) &raw const modes,
            options(nostack),
        );
    }
    previous
}

/// The device does not open on other processors, so no kernel depends on this.
#[cfg(not(target_arch = "x86_64"))]
pub(super) fn replace_float_modes(modes: u32) -> u32 {
    modes
}
