//! An Apple GPU as a device.
//!
//! Everything but the calls of Metal itself, which are behind [`Gpu`], is the same on every system,
//! so tests run it against a [`substitute`]. Memory is shared with the host, and a launch waits for
//! its command buffer. A stream is therefore a thread that does its work in order, as on the CPU.

#[cfg(target_os = "macos")]
mod apple;
pub(crate) mod container;
mod driver;
mod foreign;
mod function;
mod memory;

use std::sync::{Arc, OnceLock};

use anywarp_core::{Image, ImageKernel, MetalTarget, Target, gpu_abi};

use crate::cpu::CpuStream;
use crate::{
    Device, Error, ForeignImage, ForeignModule, Format, Function, HostCode, HostSymbols, Memory,
    Stream,
};
pub use container::{Entry, functions};
pub use driver::{Binding, Buffer, Dispatch, Gpu, Library, Limits, Pipeline, Properties};
use foreign::ForeignLibrary;
pub(crate) use function::Layout;
use function::MetalFunction;
use memory::Heap;

pub(crate) const NAME: &str = "metal";

static SUBSTITUTE: OnceLock<fn() -> Box<dyn Gpu>> = OnceLock::new();

/// For tests: from now on, the device `metal` uses what `open` gives. Only the first call counts.
pub fn substitute(open: fn() -> Box<dyn Gpu>) {
    SUBSTITUTE.get_or_init(|| open);
}

#[cfg(target_os = "macos")]
use apple::open as system_gpu;

#[cfg(not(target_os = "macos"))]
fn system_gpu() -> Result<Box<dyn Gpu>, String> {
    Err("Metal needs macOS".into())
}

pub(crate) struct Metal {
    heap: Arc<Heap>,
    properties: Properties,
    target: MetalTarget,
}

impl Metal {
    pub fn open() -> Result<Self, Error> {
        let unavailable = |reason| Error::Unavailable { name: NAME.into(), reason };
        let gpu =
            SUBSTITUTE.get().map_or_else(system_gpu, |open| Ok(open())).map_err(unavailable)?;
        let properties = gpu.properties();
        let target = MetalTarget::for_device(properties.macos).map_err(unavailable)?;
        Ok(Self { heap: Heap::new(gpu), properties, target })
    }
}

impl Device for Metal {
    fn name(&self) -> &str {
        NAME
    }

    fn description(&self) -> String {
        let Properties { name, memory_bytes, .. } = &self.properties;
        format!("{name} ({}), {} GiB", self.target, memory_bytes >> 30)
    }

    fn target(&self) -> Target {
        Target::Metal(self.target)
    }

    fn allocate(&self, bytes: usize, align: usize) -> Result<Box<dyn Memory>, Error> {
        Ok(Box::new(self.heap.allocate(bytes, align)?))
    }

    fn load(
        &self,
        image: &Image,
        kernel: &ImageKernel,
        _symbols: &HostSymbols,
    ) -> Result<Arc<dyn Function>, Error> {
        self.heap.origin.check()?;
        if !self.target().runs(image.target) {
            return Err(Error::BadImage(format!(
                "it is for {}, not {}",
                image.target, self.target
            )));
        }
        if image.abi_version != gpu_abi::VERSION {
            let (theirs, ours) = (image.abi_version, gpu_abi::VERSION);
            return Err(Error::BadImage(format!("it follows launch ABI {theirs}, not {ours}")));
        }
        functions(&image.code).map_err(Error::BadImage)?;
        let pipeline = self.heap.gpu.library(&image.code)?.pipeline(&kernel.entry)?;
        Ok(Arc::new(MetalFunction::new(&self.heap, pipeline, kernel)?))
    }

    fn load_host(&self, _image: &Image, _symbols: &HostSymbols) -> Result<HostCode, Error> {
        Err(Error::Unsupported(format!("host functions run on `cpu`, not on `{NAME}`")))
    }

    fn load_foreign(&self, image: &ForeignImage) -> Result<Box<dyn ForeignModule>, Error> {
        if image.format != Format::Metallib {
            return Err(image.refusal(NAME));
        }
        Ok(Box::new(ForeignLibrary::load(&self.heap, image)?))
    }

    fn stream(&self) -> Result<Box<dyn Stream>, Error> {
        self.heap.origin.check()?;
        Ok(Box::new(CpuStream::new()?))
    }
}
