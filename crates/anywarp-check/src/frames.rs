//! Where threads keep their values while they have returned at a barrier.

use std::ops::Range;

/// One for each of a block's threads, all of one size.
pub(crate) struct Frames {
    /// Only kernels touch it, through `start`.
    memory: Vec<u8>,
    start: usize,
    stride: usize,
}

impl Frames {
    pub fn new(threads: usize, bytes: usize, align: usize) -> Self {
        let stride = bytes.next_multiple_of(align);
        let mut memory = vec![0; threads * stride + align];
        let start = memory.as_mut_ptr().expose_provenance().next_multiple_of(align);
        Self { memory, start, stride }
    }

    pub fn of(&self, thread: usize) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.start + thread * self.stride)
    }

    pub fn addresses(&self) -> Range<usize> {
        self.start..self.memory.as_ptr().addr() + self.memory.len()
    }
}
