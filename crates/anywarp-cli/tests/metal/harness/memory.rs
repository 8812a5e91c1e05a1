//! Buffers, which the host and the GPU see at different addresses.

use std::os::fd::AsRawFd;
use std::ptr::{NonNull, null_mut};

use anywarp_runtime::metal::Buffer;

const PAGE: usize = 4096;

/// Its GPU address can be used only while it is resident. It has just the alignment of its length,
/// since it ends where a page does that can never be used.
pub struct Mapping {
    host: usize,
    gpu: usize,
    pages: usize,
    length: usize,
}

impl Mapping {
    pub fn new(length: usize) -> Self {
        let (file, pages) = (tempfile::tempfile().unwrap(), length.next_multiple_of(PAGE));
        file.set_len(pages as u64).unwrap();
        let [host, gpu] = [libc::PROT_READ | libc::PROT_WRITE, libc::PROT_NONE].map(|access| {
            // SAFETY: a new mapping disturbs no other.
            let start = unsafe {
                libc::mmap(null_mut(), pages + PAGE, access, libc::MAP_SHARED, file.as_raw_fd(), 0)
            };
            assert_ne!(start, libc::MAP_FAILED);
            start as usize
        });
        Self { host, gpu, pages, length }
    }

    pub fn holding(bytes: &[u8]) -> Self {
        let mapping = Self::new(bytes.len().next_multiple_of(16));
        // SAFETY: the new buffer has room for them.
        unsafe { mapping.contents().copy_from(NonNull::from(bytes).cast(), bytes.len()) };
        mapping
    }

    /// What kernels may do with it, as `mprotect` says it.
    pub fn allow(&self, access: libc::c_int) {
        // SAFETY: the pages are this buffer's, and only kernels use them.
        assert_eq!(unsafe { libc::mprotect(self.gpu as *mut _, self.pages, access) }, 0);
    }
}

impl Buffer for Mapping {
    fn gpu_address(&self) -> u64 {
        (self.gpu + self.pages - self.length) as u64
    }

    fn contents(&self) -> NonNull<u8> {
        NonNull::new((self.host + self.pages - self.length) as *mut u8).unwrap()
    }

    fn length(&self) -> usize {
        self.length
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        for start in [self.host, self.gpu] {
            // SAFETY: the mapping is this buffer's.
            unsafe { libc::munmap(start as *mut _, self.pages + PAGE) };
        }
    }
}
