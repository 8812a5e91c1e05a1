//! A GPU's primary context, which other libraries in the process share.

use std::ffi::c_int;
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::binding::{Handle, output};
use super::driver::{Api, Driver, LIMIT_STACK_SIZE, Properties, Vendor};
use super::lock;
use crate::Error;

pub(super) struct Context {
    pub driver: &'static Driver,
    pub properties: Properties,
    /// What opens this GPU, such as `cuda:1`.
    pub name: String,
    pub ordinal: c_int,
    pub handle: Handle,
    /// While there are any, work may be running that owns nothing of what it uses.
    pub streams: AtomicUsize,
}

/// The driver's functions, while a context is this thread's. The caller's own is then restored.
pub(super) struct Current<'a> {
    context: &'a Context,
    previous: Option<Handle>,
    this_thread: PhantomData<*const ()>,
}

impl Context {
    pub fn new(
        driver: &'static Driver,
        name: String,
        ordinal: c_int,
        properties: Properties,
    ) -> Result<Self, Error> {
        let handle = driver.vendor.retain(ordinal)?;
        Ok(Self { driver, properties, name, ordinal, handle, streams: AtomicUsize::new(0) })
    }

    #[inline]
    pub fn enter(&self) -> Result<Current<'_>, Error> {
        self.driver.check()?;
        // SAFETY: the context is retained until `self` is dropped.
        let previous = unsafe { self.driver.vendor.enter(self.handle) }?;
        Ok(Current { context: self, previous, this_thread: PhantomData })
    }

    /// Gives something back to the driver, unless the process has forked or is exiting.
    pub fn dispose(&self, dispose: impl FnOnce(&Current<'_>) -> Result<(), Error>) {
        if self.driver.check().is_ok() {
            self.note(self.enter().and_then(|current| dispose(&current)));
        }
    }

    /// For a failure that has nobody to return it to.
    pub fn note(&self, result: Result<(), Error>) {
        if let Err(error) = result {
            tracing::warn!("{}: {error}", self.name);
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        if self.driver.check().is_ok() {
            // SAFETY: `new` retained it, and all that uses it holds `self`.
            self.note(unsafe { self.driver.vendor.release(self.ordinal) });
        }
    }
}

impl Current<'_> {
    pub fn vendor(&self) -> &dyn Vendor {
        &*self.context.driver.vendor
    }

    /// Comes before freeing memory or unloading code. The drivers do not promise to wait.
    pub fn wait_for_streams(&self) {
        if self.context.streams.load(Ordering::Acquire) > 0 {
            // SAFETY: the context is current. If this fails, its work has ended.
            self.context.note(unsafe { self.synchronize() });
        }
    }

    /// Raises each thread's stack to `wanted`, if it can be and is lower, and gives its real size.
    pub fn provide_stack(&self, wanted: u32) -> Result<u32, Error> {
        static RAISING: Mutex<()> = Mutex::new(());
        let _raising = lock(&RAISING);
        let most = self.context.properties.stack_bytes as usize;
        let wanted = most.min(wanted as usize);
        // SAFETY: the context is current.
        unsafe {
            let limit = || output(|it| self.get_limit(it, LIMIT_STACK_SIZE));
            let mut found = limit()?;
            if found < wanted {
                self.set_limit(LIMIT_STACK_SIZE, wanted)?;
                found = limit()?;
            }
            Ok(found.min(most) as u32)
        }
    }
}

impl Deref for Current<'_> {
    type Target = Api;

    fn deref(&self) -> &Api {
        &self.context.driver.api
    }
}

impl Drop for Current<'_> {
    #[inline]
    fn drop(&mut self) {
        if let Some(previous) = self.previous {
            // SAFETY: guards are dropped on their own thread, the latest first.
            self.context.note(unsafe { self.vendor().leave(previous) });
        }
    }
}
