//! Running a test in a process of its own with a stand-in driver, and controlling that driver.

use std::ffi::{CStr, CString, c_char, c_int, c_long};
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use anywarp::{Device, Options};

use crate::support::{child_message, rerun};
use crate::tools::output;

#[derive(Clone, Copy)]
pub struct Driver {
    pub family: &'static str,
    library: usize,
}

pub fn number(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

/// This test again, in a process that has two GPUs of one vendor and none of the other.
pub fn command(family: &str) -> Command {
    static DIRECTORY: LazyLock<String> = LazyLock::new(|| {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../anywarp-runtime/standin/build.sh");
        output(&mut Command::new(script)).trim().into()
    });
    let mut command = rerun(family);
    command.env("LD_LIBRARY_PATH", &*DIRECTORY).env_remove("STANDIN_EXECUTOR").envs([
        ("STANDIN_CUDA_DEVICES", if family == "cuda" { "90,80" } else { "" }),
        (
            "STANDIN_HIP_DEVICES",
            if family == "hip" { "gfx942:sramecc+:xnack-,gfx1100" } else { "" },
        ),
    ]);
    command
}

/// Also fails if the driver saw a violation after the test had ended.
#[track_caller]
pub fn assert_clean_run(command: &mut Command) {
    let ran = command.output().unwrap();
    let [out, errors] = [&ran.stdout, &ran.stderr].map(|it| String::from_utf8_lossy(it));
    let is_clean = out.contains(" 1 passed") && !errors.contains("violation");
    assert!(ran.status.success() && is_clean, "{command:?}\n{out}\n{errors}");
}

/// The test must break no rule of the driver's, and give back all that it took.
pub fn with(families: &[&str], test: impl Fn(Driver)) {
    let Some(driver) = Driver::of_child() else {
        return families.iter().for_each(|family| assert_clean_run(&mut command(family)));
    };
    test(driver);
    assert_eq!((driver.text("standin_violations"), driver.live()), (String::new(), String::new()));
}

pub fn with_each(test: impl Fn(Driver)) {
    with(&["cuda", "hip"], test);
}

/// The tests share a cache, and make no variants behind their own backs.
pub fn options() -> Options {
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("gpu-cache");
    Options::new().cache_directory(cache).specialize(false)
}

impl Driver {
    /// `None` in the process that starts the others.
    pub fn of_child() -> Option<Self> {
        let (family, name) = match &*child_message()? {
            "cuda" => ("cuda", c"libcuda.so.1"),
            _ => ("hip", c"libamdhip64.so.7"),
        };
        // SAFETY: the library path leads to the stand-in.
        let library = unsafe { libc::dlopen(name.as_ptr(), libc::RTLD_NOW) };
        assert!(!library.is_null());
        Some(Self { family, library: library.expose_provenance() })
    }

    /// CUDA's or HIP's.
    pub fn either<T>(self, cuda: T, hip: T) -> T {
        if self.family == "cuda" { cuda } else { hip }
    }

    pub fn open(self, ordinal: u32) -> Device {
        self.open_with(ordinal, &options())
    }

    pub fn open_with(self, ordinal: u32, options: &Options) -> Device {
        Device::open_with(&format!("{}:{ordinal}", self.family), options).unwrap()
    }

    /// # Safety
    ///
    /// `F` is the function's type.
    pub unsafe fn find<F>(self, name: &str) -> F {
        let (library, symbol) =
            (std::ptr::with_exposed_provenance_mut(self.library), CString::new(name).unwrap());
        // SAFETY: the library is loaded, and the caller vouches for the type.
        unsafe {
            let address = libc::dlsym(library, symbol.as_ptr());
            assert!(!address.is_null(), "{name}");
            std::mem::transmute_copy(&address)
        }
    }

    /// Calls a function of the driver's that takes up to two integers or pointers, as another
    /// library would.
    pub fn call(self, name: &str, first: u64, second: u64) -> c_int {
        // SAFETY: such arguments are passed in registers, of which a function ignores the spare.
        unsafe { self.find::<unsafe extern "C" fn(u64, u64) -> c_int>(name)(first, second) }
    }

    /// Gives what a function stores through its first argument.
    pub fn get(self, name: &str, second: u64) -> u64 {
        let mut value = 0_u64;
        assert_eq!(
            self.call(name, (&raw mut value).expose_provenance() as u64, second),
            0,
            "{name}"
        );
        value
    }

    /// Does the work with one of the open GPUs current.
    pub fn within<T>(self, ordinal: u64, work: impl FnOnce() -> T) -> T {
        if self.family == "hip" {
            assert_eq!(self.call("hipSetDevice", ordinal, 0), 0);
            return (work(), self.call("hipSetDevice", 0, 0)).0;
        }
        let device = self.get("cuDeviceGet", ordinal);
        assert_eq!(
            self.call("cuCtxPushCurrent_v2", self.get("cuDevicePrimaryCtxRetain", device), 0),
            0
        );
        (
            work(),
            self.get("cuCtxPopCurrent_v2", 0),
            self.call("cuDevicePrimaryCtxRelease_v2", device, 0),
        )
            .0
    }

    pub fn current(self) -> u64 {
        self.get(self.either("cuCtxGetCurrent", "hipGetDevice"), 0)
    }

    pub fn text(self, name: &str) -> String {
        self.text_of(name, 0)
    }

    pub fn text_of(self, name: &str, argument: u64) -> String {
        // SAFETY: these functions give a C string, and ignore an argument that they do not take.
        let text = unsafe {
            CStr::from_ptr(self.find::<unsafe extern "C" fn(u64) -> *const c_char>(name)(argument))
        };
        text.to_str().unwrap().into()
    }

    /// Since this was last asked, with spaces between them.
    pub fn calls(self) -> String {
        self.text("standin_calls").trim().replace('\n', " ")
    }

    pub fn live(self) -> String {
        self.text("standin_live")
    }

    pub fn fail_after(self, skipped: c_long, code: c_int) {
        // SAFETY: the type is the one in control.cpp.
        unsafe { self.find::<unsafe extern "C" fn(c_long, c_int)>("standin_fail")(skipped, code) }
    }

    /// The address of a variable of the latest module.
    pub fn global(self, name: &CStr) -> u64 {
        // SAFETY: the type is the one in control.cpp.
        unsafe {
            self.find::<unsafe extern "C" fn(*const c_char) -> u64>("standin_global")(name.as_ptr())
        }
    }

    /// Null unless the bytes are live device memory.
    pub fn host_address(self, address: u64, size: usize) -> *mut u8 {
        // SAFETY: the type is the one in control.cpp.
        unsafe {
            self.find::<unsafe extern "C" fn(u64, usize) -> *mut u8>("standin_memory")(
                address, size,
            )
        }
    }

    pub fn read(self, address: u64, size: usize) -> Vec<u8> {
        let host = self.host_address(address, size);
        assert!(!host.is_null(), "{size} bytes at {address:#x} are not live");
        // SAFETY: the bytes are mapped.
        unsafe { std::slice::from_raw_parts(host, size) }.into()
    }

    pub fn write(self, address: u64, bytes: &[u8]) {
        self.read(address, bytes.len());
        // SAFETY: the bytes are mapped.
        unsafe { self.host_address(address, bytes.len()).copy_from(bytes.as_ptr(), bytes.len()) }
    }
}
