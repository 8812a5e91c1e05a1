//! Plain functions for the host, loaded as the system's loader would load a library.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr;
use std::sync::OnceLock;

use super::elf::{self, Object};
use crate::{Error, HostSymbols};

/// Searched after the process, each only when a symbol is still missing.
const LIBRARIES: [&CStr; 3] = [c"libm.so.6", c"libgcc_s.so.1", c"libstdc++.so.6"];

type Initialiser = unsafe extern "C" fn(c_int, *const *const c_char, *const *const c_char);

/// A loaded image of host functions. Dropping it runs its destructors and unmaps it.
pub struct HostCode {
    object: Object,
}

impl HostCode {
    /// Runs the image's constructors.
    pub(super) fn load(file: &[u8], registered: &HostSymbols) -> Result<Self, Error> {
        let find = |name: &str| registered.get(name).copied().or_else(|| find_in_process(name));
        let object = elf::load(file, elf::Contents::HostFunctions, &find)?;
        let no_strings = [ptr::null()];
        for address in object.initialisers() {
            // SAFETY: the image is relocated, and ELF gives its initialisers this type.
            unsafe {
                let initialiser = std::mem::transmute::<*const u8, Initialiser>(address);
                initialiser(0, no_strings.as_ptr(), no_strings.as_ptr());
            }
        }
        Ok(Self { object })
    }

    pub fn function(&self, symbol: &str) -> Result<*const c_void, Error> {
        self.object.function(symbol).map(<*const u8>::cast)
    }
}

impl Drop for HostCode {
    fn drop(&mut self) {
        for address in self.object.finalisers().rev() {
            // SAFETY: the image is still mapped, and ELF gives its finalisers this type.
            unsafe { std::mem::transmute::<*const u8, unsafe extern "C" fn()>(address)() };
        }
    }
}

fn find_in_process(name: &str) -> Option<usize> {
    // The libraries stay loaded, since what an image took from them may outlive it.
    static HANDLES: [OnceLock<usize>; LIBRARIES.len()] =
        [const { OnceLock::new() }; LIBRARIES.len()];
    let open = |(library, handle): (&CStr, &OnceLock<usize>)| {
        // SAFETY: the name is a C string, and these libraries may be loaded into any process.
        let open = || unsafe { libc::dlopen(library.as_ptr(), libc::RTLD_NOW) }.expose_provenance();
        Some(*handle.get_or_init(open)).filter(|&handle| handle != 0)
    };
    let handles = LIBRARIES.into_iter().zip(&HANDLES).filter_map(open);
    let name = CString::new(name).ok()?;
    let look_in = |handle| {
        // SAFETY: the handle is the default one or an open one, and the name is a C string.
        unsafe { libc::dlsym(handle, name.as_ptr()) }.expose_provenance()
    };
    let handles = handles.map(ptr::with_exposed_provenance_mut);
    [libc::RTLD_DEFAULT].into_iter().chain(handles).map(look_in).find(|&address| address != 0)
}
