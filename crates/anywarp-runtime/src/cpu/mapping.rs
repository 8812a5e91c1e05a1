//! Anonymous memory from the operating system.

use std::io;
use std::ops::Range;

use libc::c_int;

use crate::Error;

pub(super) const PAGE: usize = 4096;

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
        Self::map(bytes, align, 0)
    }

    /// For a large range of which little is usually touched, so it is not counted against the
    /// system's memory and never gets huge pages.
    pub fn sparse(bytes: usize) -> Result<Self, Error> {
        let mapping = Self::map(bytes, PAGE, libc::MAP_NORESERVE)?;
        mapping.advise(mapping.len, libc::MADV_NOHUGEPAGE);
        Ok(mapping)
    }

    fn map(bytes: usize, align: usize, flags: c_int) -> Result<Self, Error> {
        let too_large = || Error::too_large(bytes);
        let len = bytes.max(1).checked_next_multiple_of(PAGE).ok_or_else(too_large)?;
        let whole_len = len.checked_add(align.saturating_sub(PAGE)).ok_or_else(too_large)?;
        let access = libc::PROT_READ | libc::PROT_WRITE;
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
    pub fn prefer_huge_pages(&self, bytes: usize) {
        self.advise(bytes, libc::MADV_HUGEPAGE);
    }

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

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this is exactly the range that `map` made, and nothing else owns it.
        unsafe { libc::munmap(self.whole, self.whole_len) };
    }
}
