//! The stacks of a block's threads. Only the pages that a thread touches take memory.

use std::io;

use anywarp_core::cpu_abi::{STACK_BYTES, STACK_RESERVE_BYTES};
use corosensei::stack::StackPointer;

/// Inaccessible, below each stack. It is larger than a page of any system.
const GUARD_BYTES: usize = 64 << 10;
/// Room for the hooks, which run on the thread's stack.
const HOOK_BYTES: usize = 512 << 10;
/// Equally aligned stacks would compete for one set of each cache.
const STAGGER: usize = 7 * 64;
const STAGGERED_STARTS: usize = 64;

/// Keeps stacks from one launch to the next.
#[derive(Default)]
pub struct Stacks {
    idle: Vec<Stack>,
    made: usize,
    bytes: usize,
    reserve: usize,
}

pub(crate) struct Stack {
    start: usize,
    mapped_bytes: usize,
    top: usize,
}

/// The addresses of a thread's stack.
#[derive(Clone, Copy, Default)]
pub(crate) struct Extent {
    pub bottom: usize,
    /// A function that begins below this has used the stack up.
    pub limit: usize,
    pub top: usize,
}

impl Stacks {
    /// `bound` is the most that the next kernel needs, if that is known.
    pub(crate) fn prepare(&mut self, bound: Option<u64>) {
        let bytes = bound.map_or(STACK_BYTES, |bytes| bytes as usize + HOOK_BYTES);
        self.reserve = if bound.is_some() { 0 } else { STACK_RESERVE_BYTES };
        if bytes > self.bytes {
            self.bytes = bytes.next_power_of_two();
            self.idle.clear();
        }
    }

    pub(crate) fn take(&mut self) -> io::Result<(Stack, Extent)> {
        let stack = self.idle.pop().map_or_else(|| self.make(), Ok)?;
        let (bottom, top) = (stack.start + GUARD_BYTES, stack.top);
        let limit = bottom.max(top.saturating_sub(STACK_BYTES)) + self.reserve;
        Ok((stack, Extent { bottom, limit: if self.reserve == 0 { bottom } else { limit }, top }))
    }

    pub(crate) fn put_back(&mut self, stack: Stack) {
        self.idle.push(stack);
    }

    fn make(&mut self) -> io::Result<Stack> {
        let (mapped_bytes, access) = (GUARD_BYTES + self.bytes, libc::PROT_READ | libc::PROT_WRITE);
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: a new anonymous mapping at an address of the system's choice disturbs nothing.
        let start = unsafe { libc::mmap(std::ptr::null_mut(), mapped_bytes, access, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        self.made += 1;
        let top = start.expose_provenance() + mapped_bytes - self.made % STAGGERED_STARTS * STAGGER;
        let stack = Stack { start: start.addr(), mapped_bytes, top };
        #[cfg(target_os = "linux")]
        // SAFETY: the range is ours, and advice on page size leaves the contents alone.
        unsafe {
            libc::madvise(start, mapped_bytes, libc::MADV_NOHUGEPAGE)
        };
        // SAFETY: the range is ours, and nothing uses it yet.
        match unsafe { libc::mprotect(start, GUARD_BYTES, libc::PROT_NONE) } {
            0 => Ok(stack),
            _ => Err(io::Error::last_os_error()),
        }
    }
}

// SAFETY: the stack has a guard, is far above the least size, and both its ends are aligned to 64.
unsafe impl corosensei::stack::Stack for Stack {
    fn base(&self) -> StackPointer {
        StackPointer::new(self.top).unwrap_or(StackPointer::MAX)
    }

    fn limit(&self) -> StackPointer {
        StackPointer::new(self.start).unwrap_or(StackPointer::MIN)
    }
}

impl Drop for Stack {
    fn drop(&mut self) {
        // SAFETY: this is exactly the range that was mapped, and nothing else owns it.
        unsafe {
            libc::munmap(std::ptr::with_exposed_provenance_mut(self.start), self.mapped_bytes)
        };
    }
}
