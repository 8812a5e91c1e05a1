//! Cancelling from a signal handler, which cannot use the table of handles: it may have interrupted
//! the thread that holds that table's lock, or `malloc`'s.
//!
//! So devices are listed here too. Whoever holds this lock has signals blocked, and neither
//! allocates nor frees. Changes are made one at a time, under the table's lock.

use std::mem::{self, MaybeUninit};
use std::ptr;
use std::sync::{Arc, Mutex, PoisonError};

use anywarp::Device;

use crate::device::anywarp_device;
use crate::status::anywarp_status;

type List = Option<Arc<Vec<(usize, Device)>>>;

static DEVICES: Mutex<List> = Mutex::new(None);

pub(crate) fn add(handle: usize, device: &Device) {
    let mut devices = Arc::unwrap_or_clone(locked(|list| list.clone()).unwrap_or_default());
    devices.push((handle, device.clone()));
    replace(devices);
}

pub(crate) fn remove(handle: usize) {
    let Some(devices) = locked(|list| find(list, handle).and_then(|_| list.clone())) else {
        return;
    };
    replace(devices.iter().filter(|(known, _)| *known != handle).cloned().collect());
}

fn replace(devices: Vec<(usize, Device)>) {
    let devices = Some(Arc::new(devices));
    drop(locked(|list| mem::replace(list, devices)));
}

fn find(list: &List, handle: usize) -> Option<&Device> {
    list.as_deref()?.iter().find(|(known, _)| *known == handle).map(|(_, device)| device)
}

fn locked<R>(visit: impl FnOnce(&mut List) -> R) -> R {
    let (mut all, mut before) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: the first call fills `all`, and the second `before`.
    unsafe {
        libc::sigfillset(all.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_BLOCK, all.as_ptr(), before.as_mut_ptr());
    }
    let result = visit(&mut DEVICES.lock().unwrap_or_else(PoisonError::into_inner));
    // SAFETY: `before` was filled above.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), ptr::null_mut()) };
    result
}

/// Stops the CPU launch that is running on the device, which then gives ANYWARP_ERROR_CANCELLED.
/// This alone may be called from a signal handler, and so it sets no message.
#[unsafe(no_mangle)]
pub extern "C" fn anywarp_device_cancel(device: *mut anywarp_device) -> anywarp_status {
    match locked(|list| find(list, device.addr()).map(Device::cancel)) {
        Some(()) => anywarp_status::ANYWARP_OK,
        None => anywarp_status::ANYWARP_ERROR_INVALID_HANDLE,
    }
}
