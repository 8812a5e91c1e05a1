//! Memory on a device.

use std::ffi::c_void;
use std::ops::Range;
use std::sync::{PoisonError, RwLock, RwLockReadGuard};

use anywarp::{Buffer, Device, TargetFamily, UntypedBuffer};

use crate::device::anywarp_device;
use crate::handles::{self, Object};
use crate::pointers::{self, giving};
use crate::status::{Failure, Result, anywarp_status, boundary};
use crate::types::{self, anywarp_type};

/// Memory that kernels on one device can use.
pub struct anywarp_buffer {
    /// Launches and reads share the lock.
    memory: RwLock<UntypedBuffer>,
    device: Device,
}

impl Object for anywarp_buffer {
    const KIND: &str = "a buffer";
}

impl anywarp_buffer {
    pub(crate) fn memory(&self) -> RwLockReadGuard<'_, UntypedBuffer> {
        self.memory.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn range(&self, offset: usize, size: usize) -> Result<Range<usize>> {
        let whole = self.memory().size();
        let end = offset.checked_add(size).filter(|&end| end <= whole).ok_or_else(|| {
            Failure::invalid(format_args!("{size} bytes at {offset} pass the end of {whole}"))
        })?;
        Ok(offset..end)
    }

    /// Just this part of a buffer on NVIDIA or AMD, where visiting the whole would copy it all. A
    /// closed device makes none.
    fn window(&self, range: &Range<usize>) -> Option<Buffer<u8>> {
        if !matches!(self.device.target().family(), TargetFamily::Nvidia | TargetFamily::Amd) {
            return None;
        }
        let start = self.memory().address() + range.start as u64;
        // SAFETY: the range lies within this buffer, which the callers hold for longer than the
        // window. No stream uses it.
        unsafe { self.device.adopt_buffer(start, range.len()) }.ok()
    }
}

fn add(
    device: *const anywarp_device,
    make: impl FnOnce(&Device) -> Result<UntypedBuffer>,
) -> Result<*mut anywarp_buffer> {
    let device = handles::get(device, "`device`")?.device.clone();
    Ok(handles::add(anywarp_buffer { memory: make(&device)?.into(), device }))
}

/// Allocates `size` bytes of zeros, aligned to 256. `element` decides which pointers the buffer
/// fits: ANYWARP_TYPE_FLOAT32 fits `float *` and `float4 *`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anywarp_buffer_create(
    device: *mut anywarp_device,
    element: anywarp_type,
    size: usize,
    result: *mut *mut anywarp_buffer,
) -> anywarp_status {
    let make = |device: &Device| Ok(device.zeros_untyped(types::element(element)?, size)?);
    // SAFETY: the header's contract.
    unsafe { giving(result, || add(device, make)) }
}

/// A buffer over `size` bytes that you own, with no copy: host memory on the CPU, and the driver's
/// memory on NVIDIA and AMD. They must stay valid until the handle is released.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anywarp_buffer_adopt(
    device: *mut anywarp_device,
    element: anywarp_type,
    memory: *mut c_void,
    size: usize,
    result: *mut *mut anywarp_buffer,
) -> anywarp_status {
    let make = |device: &Device| {
        let (element, address) = (types::element(element)?, memory.expose_provenance() as u64);
        match size {
            0 => Ok(device.zeros_untyped(element, 0)?),
            _ if memory.is_null() => Err(pointers::null("memory")),
            // SAFETY: the caller keeps the memory valid while the buffer lives.
            _ => Ok(unsafe { device.adopt_untyped_buffer(element, address, size) }?),
        }
    };
    // SAFETY: the header's contract.
    unsafe { giving(result, || add(device, make)) }
}

/// The address that kernels see, for a pointer inside a struct or another buffer. On the CPU the
/// program may use it too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anywarp_buffer_address(
    buffer: *const anywarp_buffer,
    result: *mut *mut c_void,
) -> anywarp_status {
    let address = || Ok(handles::get(buffer, "`buffer`")?.memory().address() as usize);
    // SAFETY: the header's contract.
    unsafe { giving(result, || address().map(std::ptr::with_exposed_provenance_mut)) }
}

/// Copies `size` bytes into the buffer, starting at byte `offset`. `data` lies outside the buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anywarp_buffer_write(
    buffer: *mut anywarp_buffer,
    offset: usize,
    data: *const c_void,
    size: usize,
) -> anywarp_status {
    boundary(|| {
        let buffer = handles::get(buffer, "`buffer`")?;
        let range = buffer.range(offset, size)?;
        // SAFETY: the header's contract.
        let data = unsafe { pointers::array(data.cast::<u8>(), size, "data") }?;
        let window = buffer.window(&range);
        let mut memory = buffer.memory.write().unwrap_or_else(PoisonError::into_inner);
        Ok(match window {
            Some(mut window) => window.write(data),
            None => memory.modify(|all| all[range].copy_from_slice(data)),
        }?)
    })
}

/// Copies `size` bytes out of the buffer, starting at byte `offset`. `data` lies outside the buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anywarp_buffer_read(
    buffer: *const anywarp_buffer,
    offset: usize,
    data: *mut c_void,
    size: usize,
) -> anywarp_status {
    boundary(|| {
        let buffer = handles::get(buffer, "`buffer`")?;
        let range = buffer.range(offset, size)?;
        // SAFETY: the header's contract.
        let room = unsafe { pointers::room(data.cast(), size, "data") }?;
        Ok(match buffer.window(&range) {
            Some(window) => window.read(|part| pointers::fill(room, part)),
            None => buffer.memory().read(|all| pointers::fill(room, &all[range])),
        }?)
    })
}
