//! Code that a driver has loaded.

use std::ffi::CString;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::binding::{Handle, output};
use super::context::{Context, Current};
use crate::Error;

pub(super) struct Module {
    pub context: Arc<Context>,
    handle: Handle,
    is_unloaded: AtomicBool,
    /// Aligned, and ended by a NUL. Drivers that load lazily may read it at any time.
    _image: Vec<u64>,
}

impl Module {
    /// # Safety
    ///
    /// The drivers are given no size, so every offset in `code` must lie inside it.
    pub unsafe fn load(context: &Arc<Context>, code: &[u8]) -> Result<Self, Error> {
        let mut image = vec![0_u64; code.len() / 8 + 1];
        let gpu = context.enter()?;
        // SAFETY: the words have more room than the code needs, and live as long as the module.
        let handle = unsafe {
            image.as_mut_ptr().cast::<u8>().copy_from_nonoverlapping(code.as_ptr(), code.len());
            gpu.vendor().load(image.as_ptr().cast())?
        };
        Ok(Self { context: Arc::clone(context), handle, is_unloaded: false.into(), _image: image })
    }

    #[inline]
    pub fn enter(&self) -> Result<Current<'_>, Error> {
        if self.is_unloaded.load(Ordering::Acquire) {
            return Err(Error::Internal("a module was used after it was unloaded"));
        }
        self.context.enter()
    }

    pub fn function(&self, symbol: &str) -> Result<Handle, Error> {
        let (gpu, name) = (self.enter()?, c_string(symbol)?);
        // SAFETY: the module is loaded, and its context is current.
        output(|it| unsafe { gpu.function(it, self.handle, name.as_ptr()) })
    }

    /// A variable's address and size.
    pub fn global(&self, symbol: &str) -> Result<(u64, usize), Error> {
        let (gpu, name, mut bytes) = (self.enter()?, c_string(symbol)?, 0);
        // SAFETY: the module is loaded, and its context is current.
        let address =
            output(|it| unsafe { gpu.global(it, &mut bytes, self.handle, name.as_ptr()) })?;
        Ok((address, bytes))
    }

    /// # Safety
    ///
    /// No other thread is using the module, its functions or its variables.
    pub unsafe fn unload(&self) -> Result<(), Error> {
        let gpu = self.enter()?;
        self.is_unloaded.store(true, Ordering::Release);
        gpu.wait_for_streams();
        // SAFETY: the module is loaded, none of its kernels is running, and `enter` stops later use.
        unsafe { gpu.unload(self.handle) }
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        if !*self.is_unloaded.get_mut() {
            // SAFETY: all that uses the module holds it.
            self.context.dispose(|_| unsafe { self.unload() });
        }
    }
}

fn c_string(symbol: &str) -> Result<CString, Error> {
    CString::new(symbol).map_err(|_| Error::bad_image("a symbol's name holds a NUL"))
}
