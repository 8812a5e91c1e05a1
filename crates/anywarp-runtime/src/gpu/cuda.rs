//! NVIDIA's driver, as `cuda.h` declares it.

use std::ffi::{c_int, c_uint, c_void};

use anywarp_core::{NvidiaTarget, Target};
use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};

use super::binding::{Glossary, Handle, NO_DEVICE, code_of, find, output, table, text};
use super::driver::{Api, CUDA_COLUMN, Passing, Properties, Started, Vendor};
use crate::Error;

const LIBRARY: &str = "libcuda.so.1";
/// The first that has all the symbols below.
const OLDEST_VERSION: c_int = 11000;

/// What every function of the toolkit's library for linking gives, even those that name errors.
const STUB_LIBRARY: c_int = 34;

const DEVICE_MAX_BLOCK_DIMS: [c_int; 3] = [2, 3, 4];
const DEVICE_MAX_GRID_DIMS: [c_int; 3] = [5, 6, 7];
const DEVICE_SHARED_BYTES: c_int = 8;
const DEVICE_CAPABILITY_MAJOR: c_int = 75;
const DEVICE_CAPABILITY_MINOR: c_int = 76;
const DEVICE_SHARED_BYTES_OPT_IN: c_int = 97;
const FUNCTION_MAX_DYNAMIC_SHARED_BYTES: c_int = 8;
const JIT_ERROR_LOG: c_int = 5;
const JIT_ERROR_LOG_BYTES: c_int = 6;

const LOG_BYTES: usize = 64 << 10;
/// A thread's local memory, of which its stack is a part.
const LOCAL_BYTES: u32 = 512 << 10;

table! {
    Version {
        get(version: *mut c_int) = "cuDriverGetVersion";
    }
}

table! {
    Functions {
        device(device: *mut c_int, ordinal: c_int) = "cuDeviceGet";
        name(name: *mut u8, bytes: c_int, device: c_int) = "cuDeviceGetName";
        total_memory(bytes: *mut usize, device: c_int) = "cuDeviceTotalMem_v2";
        attribute(value: *mut c_int, attribute: c_int, device: c_int) = "cuDeviceGetAttribute";
        retain(context: *mut Handle, device: c_int) = "cuDevicePrimaryCtxRetain";
        release(device: c_int) = "cuDevicePrimaryCtxRelease_v2";
        current(context: *mut Handle) = "cuCtxGetCurrent";
        push(context: Handle) = "cuCtxPushCurrent_v2";
        pop(context: *mut Handle) = "cuCtxPopCurrent_v2";
        load(
            module: *mut Handle,
            image: *const c_void,
            count: c_uint,
            options: *mut c_int,
            values: *mut *mut u8
        ) = "cuModuleLoadDataEx";
        set_attribute(function: Handle, attribute: c_int, value: c_int) = "cuFuncSetAttribute";
        stream_context(stream: Handle, context: *mut Handle) = "cuStreamGetCtx";
    }
}

struct Cuda {
    functions: Functions,
    version: Version,
}

pub(super) fn start() -> Started {
    // SAFETY: the library of this name is NVIDIA's driver, which may be loaded at any time.
    let library = unsafe { Library::open(Some(LIBRARY), RTLD_NOW | RTLD_LOCAL) }
        .map_err(|error| format!("no NVIDIA driver is installed: {error}"))?;
    let library = &*std::mem::ManuallyDrop::new(library);
    // SAFETY: the types are the header's, the library stays open, and these calls need no context.
    unsafe {
        let glossary =
            Glossary::Cuda([find(library, "cuGetErrorName")?, find(library, "cuGetErrorString")?]);
        let version = Version::find(library, 0, glossary)?;
        let found = output(|it| version.get(it)).map_err(refusal)?;
        if found < OLDEST_VERSION {
            let (found, needed) = (release_name(found), release_name(OLDEST_VERSION));
            return Err(format!(
                "the NVIDIA driver is too old: it has {found}, and needs {needed}"
            ));
        }
        let api = Api::find(library, CUDA_COLUMN, glossary)?;
        let functions = Functions::find(library, 0, glossary)?;
        api.init(0).map_err(refusal)?;
        Ok((api, Box::new(Cuda { functions, version })))
    }
}

fn refusal(error: Error) -> String {
    match code_of(&error) {
        Some(NO_DEVICE) => format!("the NVIDIA driver finds no GPU: {error}"),
        Some(STUB_LIBRARY) => format!(
            "the {LIBRARY} on the library path is the CUDA toolkit's stub, and not a driver"
        ),
        _ => format!("the NVIDIA driver cannot start: {error}"),
    }
}

fn release_name(version: c_int) -> String {
    format!("CUDA {}.{}", version / 1000, version % 1000 / 10)
}

impl Cuda {
    fn device(&self, ordinal: c_int) -> Result<c_int, Error> {
        // SAFETY: the driver checks the ordinal.
        output(|it| unsafe { self.functions.device(it, ordinal) })
    }
}

impl Vendor for Cuda {
    fn passing(&self) -> Passing {
        Passing::Pointers
    }

    fn properties(&self, ordinal: c_int) -> Result<Properties, Error> {
        let (functions, device) = (&self.functions, self.device(ordinal)?);
        let attribute = |which| {
            // SAFETY: the device is the driver's own handle.
            output(|it| unsafe { functions.attribute(it, which, device) }).map(|it| it as u32)
        };
        let triple =
            |[x, y, z]: [c_int; 3]| Ok::<_, Error>([attribute(x)?, attribute(y)?, attribute(z)?]);
        let mut model = [0; 256];
        // SAFETY: as above, and the name has the room that is stated.
        let (version, memory_bytes) = unsafe {
            functions.name(model.as_mut_ptr(), model.len() as c_int, device)?;
            (output(|it| self.version.get(it))?, output(|it| functions.total_memory(it, device))?)
        };
        let sm = attribute(DEVICE_CAPABILITY_MAJOR)? * 10 + attribute(DEVICE_CAPABILITY_MINOR)?;
        let default_shared_bytes = attribute(DEVICE_SHARED_BYTES)?;
        Ok(Properties {
            model: text(&model),
            driver: release_name(version),
            target: NvidiaTarget::for_device(sm, version as u32).map(Target::Nvidia),
            memory_bytes: memory_bytes as u64,
            grid: triple(DEVICE_MAX_GRID_DIMS)?,
            block: triple(DEVICE_MAX_BLOCK_DIMS)?,
            threads: u64::MAX,
            shared_bytes: attribute(DEVICE_SHARED_BYTES_OPT_IN)?.max(default_shared_bytes),
            default_shared_bytes,
            stack_bytes: LOCAL_BYTES,
        })
    }

    fn retain(&self, ordinal: c_int) -> Result<Handle, Error> {
        let device = self.device(ordinal)?;
        // SAFETY: the device is the driver's own handle.
        output(|it| unsafe { self.functions.retain(it, device) })
    }

    unsafe fn release(&self, ordinal: c_int) -> Result<(), Error> {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.functions.release(self.device(ordinal)?) }
    }

    unsafe fn enter(&self, context: Handle) -> Result<Option<Handle>, Error> {
        // SAFETY: the caller's promise is passed on.
        unsafe {
            match output(|it| self.functions.current(it))? {
                current if current == context => Ok(None),
                current => self.functions.push(context).map(|()| Some(current)),
            }
        }
    }

    unsafe fn leave(&self, _previous: Handle) -> Result<(), Error> {
        // SAFETY: the context on top is the one that `enter` pushed.
        output(|it| unsafe { self.functions.pop(it) }).map(drop)
    }

    unsafe fn load(&self, image: *const c_void) -> Result<Handle, Error> {
        let mut log = vec![0; LOG_BYTES];
        let mut options = [JIT_ERROR_LOG, JIT_ERROR_LOG_BYTES];
        let mut values = [log.as_mut_ptr(), std::ptr::without_provenance_mut(LOG_BYTES)];
        // SAFETY: the log has the room that is stated, and the caller vouches for the image.
        let mut result = output(|it| unsafe {
            self.functions.load(it, image, 2, options.as_mut_ptr(), values.as_mut_ptr())
        });
        if let Err(Error::Driver(error)) = &mut result {
            error.log = text(&log);
        }
        result
    }

    unsafe fn allow_shared(&self, function: Handle, dynamic_bytes: u32) -> Result<(), Error> {
        let (attribute, value) = (FUNCTION_MAX_DYNAMIC_SHARED_BYTES, dynamic_bytes as c_int);
        // SAFETY: the caller's promise is passed on.
        unsafe { self.functions.set_attribute(function, attribute, value) }
    }

    unsafe fn context_of(&self, stream: Handle) -> Result<Handle, Error> {
        // SAFETY: the caller's promise is passed on.
        output(|it| unsafe { self.functions.stream_context(stream, it) })
    }
}
