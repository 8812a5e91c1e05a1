//! AMD's runtime, as `hip_runtime_api.h` declares it.

use std::ffi::{c_int, c_void};
use std::path::PathBuf;

use anywarp_core::{AmdTarget, Target};
use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};

use super::binding::{Glossary, Handle, NO_DEVICE, code_of, find, output, table, text};
use super::driver::{Api, HIP_COLUMN, Passing, Properties, Started, Vendor};
use crate::Error;

/// The last is found only so that it can be called too old.
const LIBRARIES: [&str; 4] =
    ["libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so", "libamdhip64.so.5"];
const DEFAULT_ROOT: &str = "/opt/rocm";
/// The first with the `R0600` layout of a device's properties.
const OLDEST_VERSION: c_int = 60_000_000;
/// Some releases accept a higher limit, and give a thread only this.
const STACK_BYTES: u32 = 16 << 10;

/// The fields of `hipDeviceProp_tR0600` that we read.
#[repr(C)]
pub(super) struct DeviceProperties {
    name: [u8; 256],
    _identifiers: [u8; 32],
    total_memory: usize,
    shared_bytes_per_block: usize,
    _registers_to_threads: [u8; 20],
    max_block: [c_int; 3],
    max_grid: [c_int; 3],
    _clock_to_reserved: [u8; 812],
    architecture: [u8; 256],
    _rest: [u8; 56],
}

table! {
    Version {
        get(version: *mut c_int) = "hipRuntimeGetVersion";
    }
}

table! {
    Functions {
        properties(properties: *mut DeviceProperties, ordinal: c_int) =
            "hipGetDevicePropertiesR0600";
        current(ordinal: *mut c_int) = "hipGetDevice";
        select(ordinal: c_int) = "hipSetDevice";
        load(module: *mut Handle, image: *const c_void) = "hipModuleLoadData";
        stream_device(stream: Handle, ordinal: *mut c_int) = "hipStreamGetDevice";
    }
}

struct Hip {
    functions: Functions,
    version: c_int,
}

pub(super) fn start() -> Started {
    let library = &*std::mem::ManuallyDrop::new(open()?);
    // SAFETY: the types are the header's, the library stays open, and these calls need no device.
    unsafe {
        let glossary = Glossary::Hip {
            texts: [find(library, "hipGetErrorName")?, find(library, "hipGetErrorString")?],
            peek_last_error: find(library, "hipPeekAtLastError")?,
            take_last_error: find(library, "hipGetLastError")?,
        };
        let version = Version::find(library, 0, glossary)?;
        let version = output(|it| version.get(it)).map_err(refusal)?;
        if version < OLDEST_VERSION {
            let (found, needed) = (release_name(version), release_name(OLDEST_VERSION));
            return Err(format!("AMD's runtime is too old: it is {found}, and needs {needed}"));
        }
        let api = Api::find(library, HIP_COLUMN, glossary)?;
        let functions = Functions::find(library, 0, glossary)?;
        api.init(0).map_err(refusal)?;
        Ok((api, Box::new(Hip { functions, version })))
    }
}

/// A runtime that the process already has comes first: a second would not know its memory.
fn open() -> Result<Library, String> {
    // SAFETY: a library of these names is AMD's runtime, which may be loaded at any time.
    let open = |path: PathBuf, flags| unsafe { Library::open(Some(path), RTLD_NOW | flags) };
    if let Some(loaded) = LIBRARIES.iter().find_map(|it| open(it.into(), libc::RTLD_NOLOAD).ok()) {
        return Ok(loaded);
    }
    let root = std::env::var_os("ROCM_PATH").filter(|root| !root.is_empty());
    let installed = root.map_or(DEFAULT_ROOT.into(), PathBuf::from).join("lib");
    let mut broken = None;
    for name in LIBRARIES {
        for path in [name.into(), installed.join(name)] {
            let absent = format!("{}: cannot open shared object file", path.display());
            match open(path, RTLD_LOCAL).map_err(|error| error.to_string()) {
                Ok(library) => return Ok(library),
                Err(error) if error.starts_with(&absent) || cfg!(target_os = "macos") => {}
                Err(error) => broken = broken.or(Some(error)),
            }
        }
    }
    Err(match broken {
        Some(error) => format!("AMD's runtime cannot be loaded: {error}"),
        None => format!(
            "no AMD driver is installed: libamdhip64 is neither on the library path nor in {}",
            installed.display()
        ),
    })
}

fn refusal(error: Error) -> String {
    match code_of(&error) {
        Some(NO_DEVICE) => format!("AMD's runtime finds no GPU, or may not open /dev/kfd: {error}"),
        _ => format!("AMD's runtime cannot start: {error}"),
    }
}

fn release_name(version: c_int) -> String {
    format!("HIP {}.{}", version / 10_000_000, version / 100_000 % 100)
}

impl Vendor for Hip {
    fn passing(&self) -> Passing {
        Passing::Buffer
    }

    fn properties(&self, ordinal: c_int) -> Result<Properties, Error> {
        const { assert!(size_of::<DeviceProperties>() == 1472) };
        // SAFETY: any bytes are a value of the struct, and the runtime checks the ordinal.
        let found = unsafe {
            let mut found: DeviceProperties = std::mem::zeroed();
            self.functions.properties(&mut found, ordinal)?;
            found
        };
        let shared_bytes = u32::try_from(found.shared_bytes_per_block).unwrap_or(u32::MAX);
        Ok(Properties {
            model: text(&found.name),
            driver: release_name(self.version),
            target: AmdTarget::for_device(&text(&found.architecture)).map(Target::Amd),
            memory_bytes: found.total_memory as u64,
            grid: found.max_grid.map(|it| it as u32),
            block: found.max_block.map(|it| it as u32),
            threads: u32::MAX.into(),
            shared_bytes,
            default_shared_bytes: shared_bytes,
            stack_bytes: STACK_BYTES,
        })
    }

    fn retain(&self, ordinal: c_int) -> Result<Handle, Error> {
        Ok(ordinal as Handle)
    }

    unsafe fn release(&self, _ordinal: c_int) -> Result<(), Error> {
        Ok(())
    }

    unsafe fn enter(&self, context: Handle) -> Result<Option<Handle>, Error> {
        // SAFETY: the runtime checks the ordinal.
        unsafe {
            match output(|it| self.functions.current(it))? as Handle {
                current if current == context => Ok(None),
                current => self.functions.select(context as c_int).map(|()| Some(current)),
            }
        }
    }

    unsafe fn leave(&self, previous: Handle) -> Result<(), Error> {
        // SAFETY: the runtime checks the ordinal.
        unsafe { self.functions.select(previous as c_int) }
    }

    unsafe fn load(&self, image: *const c_void) -> Result<Handle, Error> {
        // SAFETY: the caller's promise is passed on.
        output(|it| unsafe { self.functions.load(it, image) })
    }

    unsafe fn allow_shared(&self, _function: Handle, _dynamic_bytes: u32) -> Result<(), Error> {
        Ok(())
    }

    unsafe fn context_of(&self, stream: Handle) -> Result<Handle, Error> {
        // SAFETY: the caller's promise is passed on.
        output(|it| unsafe { self.functions.stream_device(stream, it) }).map(|it| it as Handle)
    }
}
