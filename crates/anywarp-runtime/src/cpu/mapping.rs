//! Anonymous memory from the operating system.

use std::io;
use std::ops::Range;

use libc::c_int;

use super::architecture::PAGE;
use crate::Error;

/// All that the system promises of a new mapping's alignment.
const LEAST_PAGE: usize = 4096;
const READ_WRITE: c_int = libc::PROT_READ | libc::PROT_WRITE;

/// Zeroed, readable and writable pages, which take memory only once they are touched.
pub(super) struct Mapping {
    /// The mapping as the system made it, with the slack that alignment needed.
    whole: *mut libc::c_void,
    whole_len: usize,
    start: *mut u8,
    len: usize,
}

// SAFETY: a mapping owns its pages and gives out only raw pointers to them.
unsafe impl Send for Mapping {}
// SAFETY: as for `Send`.
unsafe impl Sync for Mapping {}

impl Mapping {
    /// `align` is a power of two. The system may refuse more than it could ever provide.
    pub fn new(bytes: usize, align: usize) -> Result<Self, Error> {
        Self::map(bytes, align, READ_WRITE, 0)
    }

    /// For an image, which this thread may write until it finishes the [`Writing`].
    #[cfg(not(target_os = "macos"))]
    pub fn for_code(bytes: usize, align: usize) -> Result<(Self, Writing), Error> {
        Ok((Self::new(bytes, align)?, Writing))
    }

    /// For an image, which this thread may write until it finishes the [`Writing`]. Meanwhile it can run
    /// no other.
    #[cfg(target_os = "macos")]
    pub fn for_code(bytes: usize, align: usize) -> Result<(Self, Writing), Error> {
        let mapping = Self::map(bytes, align, READ_WRITE | libc::PROT_EXEC, libc::MAP_JIT)?;
        // SAFETY: this thread runs no code from such a mapping until `Writing` is dropped.
        unsafe { libc::pthread_jit_write_protect_np(0) };
        Ok((mapping, Writing))
    }

    /// For a large range of which little is usually touched, so it is not counted against the
    /// system's memory and never gets huge pages.
    pub fn sparse(bytes: usize) -> Result<Self, Error> {
        let mapping = Self::map(bytes, PAGE, READ_WRITE, libc::MAP_NORESERVE)?;
        #[cfg(target_os = "linux")]
        mapping.advise(mapping.len, libc::MADV_NOHUGEPAGE);
        Ok(mapping)
    }

    fn map(bytes: usize, align: usize, access: c_int, flags: c_int) -> Result<Self, Error> {
        let align = align.max(PAGE);
        let too_large = || Error::too_large(bytes);
        let len = bytes.max(1).checked_next_multiple_of(PAGE).ok_or_else(too_large)?;
        let whole_len = len.checked_add(align - LEAST_PAGE).ok_or_else(too_large)?;

        let flags = flags | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: a new anonymous mapping at an address of the system's choice disturbs nothing.
        let whole = unsafe { libc::mmap(std::ptr::null_mut(), whole_len, access, flags, -1, 0) };
        if whole == libc::MAP_FAILED {
            return Err(Error::OutOfMemory { bytes, cause: io::Error::last_os_error().into() });
        }
        let start = whole.cast::<u8>().map_addr(|address| address.next_multiple_of(align));
        Ok(Self { whole, whole_len, start, len })
    }

    pub fn start(&self) -> *mut u8 {
        self.start
    }

    /// A whole number of pages.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Asks for transparent huge pages under the first `bytes`, if the system has them.
    #[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
    pub fn prefer_huge_pages(&self, bytes: usize) {
        #[cfg(target_os = "linux")]
        self.advise(bytes, libc::MADV_HUGEPAGE);
    }

    #[cfg(target_os = "linux")]
    fn advise(&self, bytes: usize, page_size_advice: c_int) {
        // SAFETY: the range is ours, and advice on page size leaves the contents alone.
        unsafe { libc::madvise(self.start.cast(), bytes.min(self.len), page_size_advice) };
    }

    /// Sets the access to a page-aligned range of offsets.
    pub fn protect(&mut self, range: Range<usize>, access: c_int) -> io::Result<()> {
        if range.start > range.end || range.end > self.len {
            return Err(io::ErrorKind::InvalidInput.into());
        }
        // SAFETY: the range is inside this mapping, which is borrowed exclusively.
        match unsafe { libc::mprotect(self.start.add(range.start).cast(), range.len(), access) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }
}

/// The time during which an image is written.
pub(super) struct Writing;

impl Writing {
    /// Gives these ranges their access, and the rest none. macOS lets nobody change that of a
    /// `MAP_JIT` mapping, which is simply readable and executable; no image of kernels writes itself.
    pub fn finish(
        self,
        mapping: &mut Mapping,
        accesses: impl Iterator<Item = (Range<usize>, c_int)>,
    ) -> io::Result<()> {
        if cfg!(target_os = "macos") {
            return Ok(());
        }
        let mut accesses = [(0..mapping.len, libc::PROT_NONE)].into_iter().chain(accesses);
        accesses.try_for_each(|(pages, access)| mapping.protect(pages, access))
    }
}

#[cfg(target_os = "macos")]
impl Drop for Writing {
    fn drop(&mut self) {
        // SAFETY: this restores the thread's usual state.
        unsafe { libc::pthread_jit_write_protect_np(1) };
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this is exactly the range that `map` made, and nothing else owns it.
        unsafe { libc::munmap(self.whole, self.whole_len) };
    }
}
