//! Allocations: buffers that the host and the GPU share, found again by their GPU addresses.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock};

use super::driver::{Buffer, Gpu};
use crate::{Error, Memory, Origin};

const ALIGN: usize = 256;
/// A buffer ends at the next multiple of this after its contents. So a pointer to their end can be
/// bound, and the word around their last byte can be updated atomically.
const GRANULE: usize = 16;

/// A GPU and the buffers that are live on it.
pub(super) struct Heap {
    pub gpu: Box<dyn Gpu>,
    pub origin: Origin,
    live: Mutex<BTreeMap<u64, Arc<dyn Buffer>>>,
}

impl Heap {
    pub fn new(gpu: Box<dyn Gpu>) -> Arc<Self> {
        Arc::new(Self { gpu, origin: Origin::here(), live: Mutex::default() })
    }

    fn live(&self) -> MutexGuard<'_, BTreeMap<u64, Arc<dyn Buffer>>> {
        self.live.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The live buffers, by ascending address.
    pub fn snapshot(&self) -> Vec<Arc<dyn Buffer>> {
        self.live().values().cloned().collect()
    }

    pub fn allocate(self: &Arc<Self>, size: usize, align: usize) -> Result<SharedMemory, Error> {
        self.origin.check()?;
        let align = align.max(ALIGN);
        let with_room = |room: usize| {
            let bytes = size.checked_add(room + GRANULE).ok_or_else(|| Error::too_large(size))?;
            self.gpu.buffer(bytes / GRANULE * GRANULE)
        };
        let gap = |buffer: &dyn Buffer| buffer.gpu_address().wrapping_neg() as usize % align;
        // Metal promises no alignment, so a buffer that lacks ours is exchanged for a larger one.
        let mut buffer = with_room(0)?;
        if gap(&*buffer) != 0 {
            buffer = with_room(align)?;
        }
        self.live().insert(buffer.gpu_address(), Arc::clone(&buffer));
        let (offset, heap) = (gap(&*buffer), Arc::clone(self));
        Ok(SharedMemory { heap, buffer, offset, size, host_access: RwLock::default() })
    }
}

/// The buffer of a [`Heap::snapshot`] that holds an address, and the offset into it.
pub(super) fn locate(buffers: &[Arc<dyn Buffer>], address: u64) -> Option<(&dyn Buffer, usize)> {
    let after = buffers.partition_point(|buffer| buffer.gpu_address() <= address);
    let buffer = &*buffers[after.checked_sub(1)?];
    let offset = (address - buffer.gpu_address()) as usize;
    (offset < buffer.length()).then_some((buffer, offset))
}

pub(super) struct SharedMemory {
    heap: Arc<Heap>,
    buffer: Arc<dyn Buffer>,
    offset: usize,
    size: usize,
    host_access: RwLock<()>,
}

impl SharedMemory {
    fn part(&self, range: Range<usize>) -> Result<*mut [u8], Error> {
        self.heap.origin.check()?;
        if range.start > range.end || range.end > self.size {
            return Err(Error::Internal("a range lies outside its allocation"));
        }
        let start = self.buffer.contents().as_ptr().wrapping_add(self.offset + range.start);
        Ok(std::ptr::slice_from_raw_parts_mut(start, range.len()))
    }
}

impl Memory for SharedMemory {
    fn address(&self) -> u64 {
        self.buffer.gpu_address() + self.offset as u64
    }

    fn size(&self) -> usize {
        self.size
    }

    fn read(&self, range: Range<usize>, visit: &mut dyn FnMut(&[u8])) -> Result<(), Error> {
        let _shared = self.host_access.read().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: the bytes lie in the buffer and are initialised, the lock keeps the host from
        // writing them, and whoever launches a kernel promises that it does not meanwhile.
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

impl Drop for SharedMemory {
    fn drop(&mut self) {
        // In a forked child the lock may be held for ever. The buffer stays in the map there, which
        // also keeps it from being released to a driver that the child cannot use.
        if self.heap.origin.check().is_ok() {
            self.heap.live().remove(&self.buffer.gpu_address());
        }
    }
}
