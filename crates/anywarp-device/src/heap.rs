//! `alloc` on the module's heap.

use core::alloc::{GlobalAlloc, Layout};

unsafe extern "C" {
    #[link_name = "anywarp.heap.allocate"]
    safe fn allocate(bytes: usize, align: usize) -> *mut u8;
    #[link_name = "anywarp.heap.free"]
    fn free(memory: *mut u8);
}

#[global_allocator]
static HEAP: Heap = Heap;

struct Heap;

// SAFETY: the built-in gives null, or memory of that size and alignment that nothing else has.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        allocate(layout.size(), layout.align())
    }

    unsafe fn dealloc(&self, memory: *mut u8, _: Layout) {
        // SAFETY: the caller promises that `alloc` gave it.
        unsafe { free(memory) }
    }
}

/// The compiler makes this the handler of allocation errors.
#[unsafe(export_name = "__anywarp_heap_full")]
fn heap_full(bytes: usize, _align: usize) -> ! {
    panic!("memory allocation of {bytes} bytes failed, because the device's heap is full")
}
