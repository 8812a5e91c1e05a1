//! Memory on a GPU. The host reaches it by copies on the default stream, and waits for each.

use std::ops::Range;
use std::sync::Arc;

use super::binding::{Handle, annotate, output};
use super::context::Context;
use super::driver::{DEFAULT_STREAM, POINTER_DEVICE_ORDINAL, POINTER_IS_MANAGED};
use crate::{Error, Memory};

/// Both drivers align every allocation to this.
const ALIGN: usize = 256;

pub(super) struct GpuMemory {
    context: Arc<Context>,
    address: u64,
    len: usize,
    /// What to free, if the memory is ours.
    allocation: Option<u64>,
}

impl GpuMemory {
    pub fn zeroed(context: &Arc<Context>, len: usize, align: usize) -> Result<Self, Error> {
        let memory = Self::unwritten(context, len, align)?;
        memory.zero(DEFAULT_STREAM).map(|()| memory)
    }

    pub fn holding(context: &Arc<Context>, contents: &[u8], align: usize) -> Result<Self, Error> {
        let memory = Self::unwritten(context, contents.len(), align)?;
        memory.write(0, contents).map(|()| memory)
    }

    fn unwritten(context: &Arc<Context>, len: usize, align: usize) -> Result<Self, Error> {
        let padded = len.max(1).checked_add(align.saturating_sub(ALIGN));
        let padded = padded.filter(|&it| it <= isize::MAX as usize);
        let padded = padded.ok_or_else(|| Error::too_large(len))?;
        let gpu = context.enter()?;
        // SAFETY: the context is current.
        let start = output(|it| unsafe { gpu.allocate(it, padded) }).map_err(|error| {
            annotate(error, format_args!("for {len} bytes on {}", context.name))
        })?;
        let address = start.next_multiple_of(align.max(1) as u64);
        Ok(Self { context: Arc::clone(context), address, len, allocation: Some(start) })
    }

    /// # Safety
    ///
    /// The bytes are the GPU's whenever the result is used.
    pub unsafe fn borrowed(context: &Arc<Context>, address: u64, len: usize) -> Self {
        Self { context: Arc::clone(context), address, len, allocation: None }
    }

    /// Asks the driver whose the first and the last byte are. It cannot vouch for those between:
    /// pools and virtual mappings hide where an allocation ends.
    pub fn check_owner(&self) -> Result<(), Error> {
        let Self { context, address, len, .. } = self;
        let refuse = |problem: String| {
            let (name, subject) = (&context.name, format!("the {len} bytes at {address:#x}"));
            Error::InvalidArgument(format!("{subject} are not memory of {name}: {problem}"))
        };
        let Some(last) = len.checked_sub(1) else { return Ok(()) };
        let last = address.checked_add(last as u64).ok_or_else(|| refuse("they wrap".into()))?;
        let gpu = context.enter()?;
        for byte in [*address, last] {
            // SAFETY: the driver takes any address, and neither attribute is larger than an `int`.
            let attribute = |which| output(|it| unsafe { gpu.pointer_attribute(it, which, byte) });
            let owner = attribute(POINTER_DEVICE_ORDINAL).map_err(|it| refuse(it.to_string()))?;
            if owner != context.ordinal && attribute(POINTER_IS_MANAGED)? == 0 {
                return Err(refuse(format!("they belong to GPU {owner}")));
            }
        }
        Ok(())
    }

    pub fn zero(&self, stream: Handle) -> Result<(), Error> {
        if self.len == 0 {
            return Ok(());
        }
        let gpu = self.context.enter()?;
        // SAFETY: the bytes are this memory's.
        unsafe {
            gpu.fill(self.address, 0, self.len, stream)
                .and_then(|()| gpu.synchronize_stream(stream))
        }
    }

    fn part(&self, offset: usize, len: usize) -> Result<u64, Error> {
        match offset.checked_add(len) {
            Some(end) if end <= self.len => Ok(self.address + offset as u64),
            _ => Err(Error::Internal("a range lies outside its allocation")),
        }
    }

    fn fetch(&self, range: Range<usize>) -> Result<Staging, Error> {
        let mut staging = Staging::new(self.part(range.start, range.len())?, range.len())?;
        self.read_into(range.start, staging.bytes()).map(|()| staging)
    }
}

impl Memory for GpuMemory {
    fn address(&self) -> u64 {
        self.address
    }

    fn size(&self) -> usize {
        self.len
    }

    fn read(&self, range: Range<usize>, visit: &mut dyn FnMut(&[u8])) -> Result<(), Error> {
        self.fetch(range).map(|mut staging| visit(staging.bytes()))
    }

    fn modify(&self, range: Range<usize>, visit: &mut dyn FnMut(&mut [u8])) -> Result<(), Error> {
        let mut staging = self.fetch(range.clone())?;
        visit(staging.bytes());
        self.write(range.start, staging.bytes())
    }

    fn read_into(&self, offset: usize, to: &mut [u8]) -> Result<(), Error> {
        // SAFETY: `part` keeps the range inside this memory.
        unsafe { download(&self.context, to, self.part(offset, to.len())?, DEFAULT_STREAM) }
    }

    fn write(&self, offset: usize, from: &[u8]) -> Result<(), Error> {
        // SAFETY: as in `read_into`.
        unsafe { upload(&self.context, self.part(offset, from.len())?, from, DEFAULT_STREAM) }
    }
}

impl Drop for GpuMemory {
    fn drop(&mut self) {
        let Some(start) = self.allocation else { return };
        self.context.dispose(|gpu| {
            gpu.wait_for_streams();
            // SAFETY: the allocation is ours, and no work uses it now.
            unsafe { gpu.free(start) }
        });
    }
}

/// Waits for the copy, which streams that do not block would otherwise overtake.
///
/// # Safety
///
/// The stream and the bytes at `to` are the context's.
pub(super) unsafe fn upload(
    context: &Context,
    to: u64,
    from: &[u8],
    stream: Handle,
) -> Result<(), Error> {
    let gpu = context.enter()?;
    // SAFETY: the caller vouches for the device's side, and the host's outlives the wait.
    unsafe {
        if !from.is_empty() {
            gpu.upload(to, from.as_ptr(), from.len(), stream)?;
        }
        gpu.synchronize_stream(stream)
    }
}

/// # Safety
///
/// The stream and the bytes at `from` are the context's.
pub(super) unsafe fn download(
    context: &Context,
    to: &mut [u8],
    from: u64,
    stream: Handle,
) -> Result<(), Error> {
    let gpu = context.enter()?;
    // SAFETY: as in `upload`.
    unsafe {
        if !to.is_empty() {
            gpu.download(to.as_mut_ptr(), from, to.len(), stream)?;
        }
        gpu.synchronize_stream(stream)
    }
}

/// Room on the host for a copy of device memory, which is aligned as the original is.
pub(super) struct Staging {
    room: Vec<u8>,
    start: usize,
}

impl Staging {
    /// No element type asks for more.
    const MOST_ALIGN_BITS: u32 = 16;

    pub fn new(address: u64, len: usize) -> Result<Self, Error> {
        let align = 1 << address.trailing_zeros().min(Self::MOST_ALIGN_BITS);
        let mut room = Vec::<u8>::new();
        room.try_reserve_exact(len.saturating_add(align)).map_err(|_| Error::too_large(len))?;
        let start = room.as_ptr().addr().wrapping_neg() % align;
        room.resize(start + len, 0);
        Ok(Self { room, start })
    }

    pub fn bytes(&mut self) -> &mut [u8] {
        &mut self.room[self.start..]
    }
}
