//! Opening and closing a device.

use std::ffi::{CString, c_char};

use anywarp::Device;

use crate::handles::{self, Object};
use crate::options::{self, anywarp_options};
use crate::pointers::{self, giving};
use crate::status::{anywarp_status, boundary, c_string};

/// Somewhere that kernels run. Each one that is opened has its own threads and buffers.
pub struct anywarp_device {
    pub(crate) device: Device,
    name: CString,
    target: CString,
}

impl Object for anywarp_device {
    const KIND: &str = "a device";

    fn to_cancel(&self) -> Option<&Device> {
        Some(&self.device)
    }
}

/// Opens "cpu", "cuda[:N]", "hip[:N]" or "metal". A null `name` is the first GPU that can be opened,
/// or else the CPU. `options` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anywarp_device_open(
    name: *const c_char,
    options: *const anywarp_options,
    result: *mut *mut anywarp_device,
) -> anywarp_status {
    let open = || {
        let options = handles::optional(options, "`options`")?;
        let options = options.map_or_else(|| Ok(options::defaults()), |it| it.0.copy())?;
        let device = match name.is_null() {
            true => Device::best_with(&options)?,
            // SAFETY: the header's contract.
            false => Device::open_with(unsafe { pointers::text(name, "name") }?, &options)?,
        };
        let (name, target) = (c_string(device.name()), c_string(&device.target().to_string()));
        Ok(handles::add(anywarp_device { device, name, target }))
    };
    // SAFETY: the header's contract.
    unsafe { giving(result, open) }
}

/// The name that opens this device, such as "cuda:0". It lasts until the handle is released.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anywarp_device_name(
    device: *const anywarp_device,
    result: *mut *const c_char,
) -> anywarp_status {
    // SAFETY: the header's contract.
    unsafe { giving(result, || Ok(handles::get(device, "`device`")?.name.as_ptr())) }
}

/// What the device's code is compiled for, such as "x86-64-v3", "sm_90" or "gfx942". It lasts until
/// the handle is released.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anywarp_device_target(
    device: *const anywarp_device,
    result: *mut *const c_char,
) -> anywarp_status {
    // SAFETY: the header's contract.
    unsafe { giving(result, || Ok(handles::get(device, "`device`")?.target.as_ptr())) }
}

/// Unloads every module, the latest first, and reports each destructor that has failed, in released
/// modules too. Buffers can still be read, and all handles must still be released.
#[unsafe(no_mangle)]
pub extern "C" fn anywarp_device_close(device: *mut anywarp_device) -> anywarp_status {
    boundary(|| Ok(handles::get(device, "`device`")?.device.clone().close()?))
}
