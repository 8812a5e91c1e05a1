//! NVIDIA's and AMD's GPUs as devices: one implementation over two drivers, loaded at run time.

mod arguments;
mod binding;
mod context;
mod cuda;
mod driver;
mod event;
mod fault;
mod foreign;
mod function;
mod hip;
mod memory;
mod module;
mod queue;
mod stream;

use std::collections::HashMap;
use std::ffi::c_int;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use anywarp_core::{Digest, Image, ImageKernel, Target, gpu_abi};

use crate::{
    Device, Error, ForeignImage, ForeignModule, Function, HostCode, HostSymbols, Memory, Settings,
    Stream,
};
use context::Context;
use driver::{Driver, Properties};
use fault::FaultRecords;
use foreign::GpuImage;
use function::GpuFunction;
use memory::GpuMemory;
use module::Module;
use stream::GpuStream;

#[derive(Clone, Copy)]
pub(crate) enum Family {
    Cuda,
    Hip,
}

impl Family {
    fn name(self) -> &'static str {
        match self {
            Self::Cuda => "cuda",
            Self::Hip => "hip",
        }
    }

    /// The driver and how many GPUs it has, which is at least one, or else why there is none.
    fn start(self) -> Result<(&'static Driver, c_int), String> {
        static CUDA: OnceLock<Driver> = OnceLock::new();
        static HIP: OnceLock<Driver> = OnceLock::new();
        let driver = match self {
            Self::Cuda => Driver::start(&CUDA, cuda::start),
            Self::Hip => Driver::start(&HIP, hip::start),
        }?;
        // SAFETY: the driver is initialised.
        match binding::output(|it| unsafe { driver.api.device_count(it) }) {
            Ok(count @ 1..) => Ok((driver, count)),
            Ok(_) => Err("the driver finds no GPU".into()),
            Err(error) => Err(format!("the driver finds no GPU: {error}")),
        }
    }

    /// Each GPU with its description or why it cannot be used. No context is made.
    pub fn list(self) -> Vec<(String, Result<String, String>)> {
        let (driver, count) = match self.start() {
            Ok(started) => started,
            Err(reason) => return vec![(self.name().into(), Err(reason))],
        };
        let status = |ordinal| {
            let properties = driver.vendor.properties(ordinal).map_err(Error::into_reason)?;
            target(&properties).map(|target| describe(&properties, target))
        };
        (0..count).map(|ordinal| (format!("{}:{ordinal}", self.name()), status(ordinal))).collect()
    }

    /// `asked` is the name that the caller gave.
    pub fn open(self, asked: &str, index: u32, settings: Settings) -> Result<Gpu, Error> {
        let unavailable = |reason| Error::Unavailable { name: asked.into(), reason };
        let (driver, count) = self.start().map_err(unavailable)?;
        let ordinal = c_int::try_from(index).ok().filter(|&it| it < count).ok_or_else(|| {
            unavailable(format!(
                "the last GPU that the driver finds is {}:{}",
                self.name(),
                count - 1
            ))
        })?;
        let properties = driver.vendor.properties(ordinal)?;
        let target = target(&properties).map_err(unavailable)?;
        let name = format!("{}:{ordinal}", self.name());
        let context = Arc::new(Context::new(driver, name, ordinal, properties)?);
        Ok(Gpu {
            faults: Arc::new(FaultRecords::new(&context)),
            modules: Mutex::default(),
            stack_bytes: settings.stack_bytes,
            family: self,
            target,
            context,
        })
    }
}

fn target(properties: &Properties) -> Result<Target, String> {
    properties.target.clone().map_err(|reason| format!("{}: {reason}", properties.model))
}

fn describe(Properties { model, driver, memory_bytes, .. }: &Properties, target: Target) -> String {
    format!("{model} ({target}), {:.1} GiB, {driver}", *memory_bytes as f64 / f64::from(1 << 30))
}

pub(crate) struct Gpu {
    context: Arc<Context>,
    family: Family,
    target: Target,
    stack_bytes: u32,
    faults: Arc<FaultRecords>,
    /// By their code. Our images hold no state, so all kernels of one can share a module.
    modules: Mutex<HashMap<Digest, Weak<Module>>>,
}

impl Gpu {
    fn module(&self, code: &[u8]) -> Result<Arc<Module>, Error> {
        self.context.driver.check()?;
        let key = Digest::of_bytes(code);
        if let Some(module) = lock(&self.modules).get(&key).and_then(Weak::upgrade) {
            return Ok(module);
        }
        // SAFETY: our compiler wrote the code, and whatever stored it checked its digest.
        let module = Arc::new(unsafe { Module::load(&self.context, code) }?);
        let mut modules = lock(&self.modules);
        modules.retain(|_, module| module.strong_count() > 0);
        modules.insert(key, Arc::downgrade(&module));
        Ok(module)
    }
}

impl Device for Gpu {
    fn name(&self) -> &str {
        &self.context.name
    }

    fn description(&self) -> String {
        describe(&self.context.properties, self.target)
    }

    fn target(&self) -> Target {
        self.target
    }

    fn allocate(&self, bytes: usize, align: usize) -> Result<Box<dyn Memory>, Error> {
        Ok(Box::new(GpuMemory::zeroed(&self.context, bytes, align)?))
    }

    fn allocate_with(&self, contents: &[u8], align: usize) -> Result<Box<dyn Memory>, Error> {
        Ok(Box::new(GpuMemory::holding(&self.context, contents, align)?))
    }

    unsafe fn adopt_memory(&self, address: u64, bytes: usize) -> Result<Box<dyn Memory>, Error> {
        // SAFETY: the caller's promise is passed on.
        let memory = unsafe { GpuMemory::borrowed(&self.context, address, bytes) };
        memory.check_owner()?;
        Ok(Box::new(memory))
    }

    fn load(
        &self,
        image: &Image,
        kernel: &ImageKernel,
        _symbols: &HostSymbols,
    ) -> Result<Arc<dyn Function>, Error> {
        if !self.target.runs(image.target) {
            let (theirs, ours) = (image.target, self.target);
            return Err(Error::BadImage(format!("it is for {theirs}, but the device is {ours}")));
        }
        if image.abi_version != gpu_abi::VERSION {
            let (theirs, ours) = (image.abi_version, gpu_abi::VERSION);
            return Err(Error::BadImage(format!("it follows launch ABI {theirs}, not {ours}")));
        }
        let module = self.module(&image.code)?;
        Ok(Arc::new(GpuFunction::new(&module, kernel, &self.faults, self.stack_bytes)?))
    }

    fn load_host(&self, _image: &Image, _symbols: &HostSymbols) -> Result<HostCode, Error> {
        Err(Error::Unsupported(format!(
            "host functions need the device `cpu`, not `{}`",
            self.name()
        )))
    }

    fn load_foreign(&self, image: &ForeignImage) -> Result<Box<dyn ForeignModule>, Error> {
        if image.format.device() != self.family.name() {
            return Err(image.refusal(self.name()));
        }
        let loaded = GpuImage::load(&self.context, image).map_err(|error| {
            let (theirs, ours) = (image.contents.targets.join(", "), self.description());
            binding::annotate(error, format_args!("loading code for {theirs} on {ours}"))
        });
        Ok(Box::new(loaded?))
    }

    fn stream(&self) -> Result<Box<dyn Stream>, Error> {
        Ok(Box::new(GpuStream::new(&self.context)?))
    }

    unsafe fn adopt_stream(&self, handle: usize) -> Result<Box<dyn Stream>, Error> {
        // SAFETY: the caller's promise is passed on.
        Ok(Box::new(unsafe { GpuStream::adopt(&self.context, handle) }?))
    }
}

/// Every value that this module guards is whole between statements, so poison means nothing.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
