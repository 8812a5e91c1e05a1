//! Opening a device, and making modules and buffers on it.

use std::fmt;
use std::sync::Arc;

use anywarp_runtime::Settings;

use crate::{
    Buffer, Compiler, Element, Error, ErrorKind, Module, Options, Result, Scalar, Source, Target,
    UntypedBuffer,
};

/// Somewhere that kernels run. Clones are the same device; each call of `open` gives a separate
/// one, with its own threads and buffers. Modules, kernels and buffers keep their device alive.
#[derive(Clone)]
pub struct Device(Arc<Shared>);

struct Shared {
    runtime: Box<dyn anywarp_runtime::Device>,
    compiler: Compiler,
    specialize: bool,
}

/// One entry of [`Device::list`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// What [`Device::open`] takes.
    pub name: String,
    /// Whether it can be opened.
    pub available: bool,
    /// What the device is, or why it is not available.
    pub description: String,
}

impl Device {
    /// Opens `cpu`. The names `cuda[:N]`, `hip[:N]` and `metal` are known, and give
    /// [`ErrorKind::DeviceUnavailable`] with the reason.
    pub fn open(name: &str) -> Result<Self> {
        Self::open_with(name, &Options::new())
    }

    /// Like [`open`](Self::open), with settings that override the environment.
    pub fn open_with(name: &str, options: &Options) -> Result<Self> {
        Ok(Self(Arc::new(Shared {
            runtime: anywarp_runtime::open(name, settings(options)?)
                .map_err(Error::from_runtime)?,
            compiler: Compiler::new(options)?,
            specialize: options.resolve_specialize()?,
        })))
    }

    /// Opens the fastest device that is available.
    pub fn best() -> Result<Self> {
        Self::best_with(&Options::new())
    }

    /// Like [`best`](Self::best), with settings that override the environment.
    pub fn best_with(options: &Options) -> Result<Self> {
        Self::open_with(anywarp_runtime::BEST, options)
    }

    /// Every kind of device, with the reason for each that cannot be used here.
    pub fn list(options: &Options) -> Result<Vec<DeviceInfo>> {
        let devices = anywarp_runtime::list(settings(options)?).into_iter();
        let info = |(name, status): (&str, Result<String, String>)| DeviceInfo {
            name: name.into(),
            available: status.is_ok(),
            description: status.unwrap_or_else(|reason| reason),
        };
        Ok(devices.map(info).collect())
    }

    /// The name that opens this kind of device.
    pub fn name(&self) -> &str {
        self.0.runtime.name()
    }

    /// What this device's code is compiled for.
    pub fn target(&self) -> Target {
        Target::fixed(self.0.runtime.target())
    }

    /// The compiler that serves this device.
    pub fn compiler(&self) -> &Compiler {
        &self.0.compiler
    }

    /// Builds a source, or finds it in the cache, and gives it fresh global variables.
    pub fn load(&self, source: Source) -> Result<Module> {
        Module::new(self.clone(), self.0.compiler.build(source)?)
    }

    /// A buffer that holds a copy of `elements`.
    pub fn upload<T: Element>(&self, elements: &[T]) -> Result<Buffer<T>> {
        let mut buffer = self.zeros(elements.len())?;
        buffer.modify(|contents| contents.copy_from_slice(elements))?;
        Ok(buffer)
    }

    /// A buffer of `len` elements whose bytes are all zero.
    pub fn zeros<T: Element>(&self, len: usize) -> Result<Buffer<T>> {
        let bytes = len.checked_mul(size_of::<T>()).ok_or_else(|| {
            let message = format!("cannot allocate {len} elements of {} bytes", size_of::<T>());
            Error::new(ErrorKind::OutOfMemory, message)
        })?;
        Ok(Buffer::new(UntypedBuffer::new(self, T::SCALAR, bytes, align_of::<T>())?, len))
    }

    /// A buffer of `bytes` zero bytes. `element` decides which pointers it fits, as
    /// [`Element::SCALAR`] does.
    pub fn zeros_untyped(&self, element: Option<Scalar>, bytes: usize) -> Result<UntypedBuffer> {
        UntypedBuffer::new(self, element, bytes, 1)
    }

    pub(crate) fn runtime(&self) -> &dyn anywarp_runtime::Device {
        &*self.0.runtime
    }

    pub(crate) fn specializes(&self) -> bool {
        self.0.specialize
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

fn settings(options: &Options) -> Result<Settings> {
    Ok(Settings { threads: options.resolve_threads()?, cpu_level: options.resolve_cpu_level()? })
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Device").field("name", &self.name()).finish_non_exhaustive()
    }
}
