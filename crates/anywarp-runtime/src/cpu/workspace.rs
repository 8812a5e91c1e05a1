//! What one thread needs to run blocks: a stack, an arena and the default floating-point modes.

use anywarp_core::cpu_abi::{STACK_BYTES, STACK_RESERVE_BYTES};

use super::architecture::{DEFAULT_FLOAT_MODES, replace_float_modes};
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
