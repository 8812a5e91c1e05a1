//! Buffers on the CPU, placed for streaming.

use std::alloc::{self, Layout};
use std::ops::Range;
use std::sync::{PoisonError, RwLock};

use super::architecture::PAGE;
use super::mapping::Mapping;
use super::stepped::Listing;
use crate::{Error, Memory};

const ALIGN: usize = 256;
const HUGE_PAGE: usize = 2 << 20;
/// Smaller buffers come from the heap, where they cost no system call.
const MAPPED_BYTES: usize = 64 << 10;
/// Kernels walk several buffers at equal offsets, which in equally aligned buffers would compete
/// for one set of each cache. Sixteen multiples of this differ in both line and page.
const STAGGER: usize = 4096 + 5 * ALIGN;
const STAGGERED_STARTS: usize = 16;

pub(super) struct HostMemory {
    start: *mut u8,
    len: usize,
    owner: Owner,
    host_access: RwLock<()>,
    pub listing: Option<Listing>,
}

enum Owner {
    Heap(Layout),
    Mapped { _mapping: Mapping },
    Application,
}

// SAFETY: the memory is owned, and the host reaches it only while it holds `host_access`.
unsafe impl Send for HostMemory {}
// SAFETY: as for `Send`.
unsafe impl Sync for HostMemory {}

impl HostMemory {
    /// Buffers with nearby `serial` numbers start at different offsets in their pages.
    pub fn new(len: usize, align: usize, serial: usize) -> Result<Self, Error> {
        let align = align.max(ALIGN);
        // The padding keeps other data out of the buffer's last cache line.
        let layout = Layout::from_size_align(len.max(1), align).map(|it| it.pad_to_align());
        let layout = layout.map_err(|_| Error::too_large(len))?;
        if layout.size() < MAPPED_BYTES {
            // SAFETY: the layout's size is not zero.
            let start = unsafe { alloc::alloc_zeroed(layout) };
            if start.is_null() {
                return Err(Error::too_large(len));
            }
            return Ok(Self {
                start,
                len,
                owner: Owner::Heap(layout),
                host_access: RwLock::default(),
                listing: None,
            });
        }

        let offset = (serial % STAGGERED_STARTS * STAGGER) & !(align - 1);
        let end = offset + layout.size();
        // A last huge page is used only if the buffer fills half of it, which bounds the waste.
        let huge_bytes = (end + HUGE_PAGE / 2) / HUGE_PAGE * HUGE_PAGE;
        let page = if huge_bytes > 0 { HUGE_PAGE } else { PAGE };
        let mapping =
            Mapping::new(end.max(huge_bytes), align.max(page)).map_err(|error| match error {
                Error::OutOfMemory { cause, .. } => Error::OutOfMemory { bytes: len, cause },
                other => other,
            })?;
        mapping.prefer_huge_pages(huge_bytes);
        let start = mapping.start().wrapping_add(offset);
        Ok(Self {
            start,
            len,
            owner: Owner::Mapped { _mapping: mapping },
            host_access: RwLock::default(),
            listing: None,
        })
    }

    /// # Safety
    ///
    /// The bytes are initialised memory of this process for as long as the result lives.
    pub unsafe fn adopt(address: u64, len: usize) -> Result<Self, Error> {
        let fits = address.checked_add(len as u64).is_some_and(|end| end <= isize::MAX as u64);
        if !fits || address == 0 && len > 0 {
            let message = format!("cannot adopt {len} bytes at {address:#x}: that is no memory");
            return Err(Error::InvalidArgument(message));
        }
        // A slice's address is never null, even if it is empty.
        let address = if address == 0 { ALIGN } else { address as usize };
        let start = std::ptr::with_exposed_provenance_mut(address);
        Ok(Self {
            start,
            len,
            owner: Owner::Application,
            host_access: RwLock::default(),
            listing: None,
        })
    }

    fn part(&self, range: Range<usize>) -> Result<*mut [u8], Error> {
        if range.start > range.end || range.end > self.len {
            return Err(Error::Internal("a range lies outside its allocation"));
        }
        Ok(std::ptr::slice_from_raw_parts_mut(self.start.wrapping_add(range.start), range.len()))
    }
}

impl Memory for HostMemory {
    fn address(&self) -> u64 {
        self.start.expose_provenance() as u64
    }

    fn size(&self) -> usize {
        self.len
    }

    fn read(&self, range: Range<usize>, visit: &mut dyn FnMut(&[u8])) -> Result<(), Error> {
        let _shared = self.host_access.read().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: the bytes are owned and initialised, the lock keeps the host from writing them,
        // and whoever launches a kernel promises that it does not write them meanwhile.
        visit(unsafe { &*self.part(range)? });
        Ok(())
    }

    fn modify(&self, range: Range<usize>, visit: &mut dyn FnMut(&mut [u8])) -> Result<(), Error> {
        let _exclusive = self.host_access.write().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: as in `read`, and no other reader holds the lock.
        visit(unsafe { &mut *self.part(range)? });
        Ok(())
    }
}

impl Drop for HostMemory {
    fn drop(&mut self) {
        if let Owner::Heap(layout) = self.owner {
            // SAFETY: `start` came from the allocator with this layout.
            unsafe { alloc::dealloc(self.start, layout) };
        }
    }
}
