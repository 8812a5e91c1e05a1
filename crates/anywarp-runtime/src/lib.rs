//! The devices on which anywarp loads and launches images.
//!
//! A device trusts its caller to have checked a launch; it checks only images, which may come from
//! a disk. This crate is internal: programs use the `anywarp` crate.

mod cpu;
mod devices;
mod error;
mod foreign;
mod gpu;
pub mod metal;
mod origin;
mod print;
mod state;
mod stream;

use std::any::Any;
use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anywarp_core::{CpuLevel, Image, ImageKernel, Target};

pub use anywarp_check::{Finding, FindingKind};
pub use cpu::{HostCode, call_dynamically};
pub use devices::{best, list, open};
pub use error::{DriverError, Error, Fault};
pub use foreign::{Contents, ForeignImage, ForeignModule, Format};
pub use origin::Origin;
pub use print::{Printed, Sink};
pub use state::State;
pub use stream::{Delivery, Event, HostBytes, QueuedCall, Stream, Work};

/// The address of each symbol that the application has registered.
pub type HostSymbols = BTreeMap<String, usize>;

#[derive(Clone)]
pub struct Settings {
    /// The threads that run blocks on the CPU, the launching one included.
    pub threads: NonZeroUsize,
    /// The highest level of code that the CPU device loads; `None` if the host runs none.
    pub cpu_level: Option<CpuLevel>,
    /// Each thread's stack in a recursive kernel on a GPU.
    pub stack_bytes: u32,
    /// Set if the device is for checked images, and takes their warnings. Only the CPU can be.
    pub checks: Option<Sink>,
    /// For each launch. Only the CPU can have one.
    pub time_limit: Option<Duration>,
}

impl Settings {
    /// For a CPU that neither checks nor limits its launches.
    pub fn plain(threads: NonZeroUsize, cpu_level: Option<CpuLevel>) -> Self {
        Self { threads, cpu_level, stack_bytes: 0, checks: None, time_limit: None }
    }
}

pub trait Device: Send + Sync {
    fn name(&self) -> &str;

    /// One line for people.
    fn description(&self) -> String;

    fn target(&self) -> Target;

    /// Zeroed memory, aligned to 256 bytes and to `align`, a power of two.
    fn allocate(&self, bytes: usize, align: usize) -> Result<Box<dyn Memory>, Error>;

    /// Like [`allocate`](Self::allocate), with these contents in place of zeros.
    fn allocate_with(&self, contents: &[u8], align: usize) -> Result<Box<dyn Memory>, Error> {
        let memory = self.allocate(contents.len(), align)?;
        memory.write(0, contents)?;
        Ok(memory)
    }

    /// Memory that someone else allocated, and will free.
    ///
    /// # Safety
    ///
    /// The bytes are memory of this device for as long as the result lives.
    unsafe fn adopt_memory(&self, _address: u64, _bytes: usize) -> Result<Box<dyn Memory>, Error> {
        Err(Error::Unsupported(format!("the device `{}` takes no foreign memory", self.name())))
    }

    /// Loads one of the kernels of a binary image.
    fn load(
        &self,
        image: &Image,
        kernel: &ImageKernel,
        symbols: &HostSymbols,
    ) -> Result<Arc<dyn Function>, Error>;

    /// Loads a binary image of host functions, and runs its constructors. Only the CPU can.
    fn load_host(&self, image: &Image, symbols: &HostSymbols) -> Result<HostCode, Error>;

    /// Loads an image that another compiler built, and runs its constructors.
    fn load_foreign(&self, image: &ForeignImage) -> Result<Box<dyn ForeignModule>, Error> {
        Err(image.refusal(self.name()))
    }

    fn stream(&self) -> Result<Box<dyn Stream>, Error>;

    /// Stops the launch that is running, if the device can. It may be called in a signal handler.
    fn cancel(&self) {}

    /// A stream that someone else made, and will destroy. Work is in the driver's queue by the time
    /// it has been submitted, so that its owner's later work follows it.
    ///
    /// # Safety
    ///
    /// `handle` is a stream of this device's driver for as long as the result lives.
    unsafe fn adopt_stream(&self, _handle: usize) -> Result<Box<dyn Stream>, Error> {
        Err(Error::Unsupported(format!("the device `{}` takes no foreign streams", self.name())))
    }
}

/// An allocation on a device, freed when it is dropped. Its methods never race with each other;
/// whoever launches a kernel ensures that it does not race with them.
pub trait Memory: Send + Sync {
    /// The address that kernels use.
    fn address(&self) -> u64;

    fn size(&self) -> usize;

    /// Calls `visit` once with a part of the contents, aligned as it is on the device.
    fn read(&self, range: Range<usize>, visit: &mut dyn FnMut(&[u8])) -> Result<(), Error>;

    /// Like [`read`](Self::read), and keeps the changes.
    fn modify(&self, range: Range<usize>, visit: &mut dyn FnMut(&mut [u8])) -> Result<(), Error>;

    /// Fills `to` with the contents from `offset` on.
    fn read_into(&self, offset: usize, to: &mut [u8]) -> Result<(), Error> {
        self.read(offset..offset.saturating_add(to.len()), &mut |from| to.copy_from_slice(from))
    }

    /// Replaces the contents from `offset` on, without fetching them first.
    fn write(&self, offset: usize, from: &[u8]) -> Result<(), Error> {
        self.modify(offset..offset.saturating_add(from.len()), &mut |to| to.copy_from_slice(from))
    }
}

/// A loaded kernel, which keeps what it needs of its device alive.
pub trait Function: Any + Send + Sync {
    /// Refuses what is within `anywarp_core::limits` and past the device's own. A launch checks
    /// this too.
    fn check(&self, _shape: &Shape, _dynamic_shared_bytes: u32) -> Result<(), Error> {
        Ok(())
    }

    /// Runs the kernel to completion or to its first fault, and passes on what it printed.
    ///
    /// # Safety
    ///
    /// The call is within `anywarp_core::limits`, has no size of zero, and agrees with the image's
    /// facts and the kernel's signature and state layout. The kernel's behaviour on it is defined.
    unsafe fn launch(&self, call: &Call<'_>) -> Result<(), Error>;

    /// Launches, and gives the kernel's time by the best clock that the device has.
    ///
    /// # Safety
    ///
    /// As for [`launch`](Self::launch).
    unsafe fn timed_launch(&self, call: &Call<'_>) -> Result<Duration, Error> {
        let start = Instant::now();
        // SAFETY: the caller's promise is passed on.
        unsafe { self.launch(call) }.map(|()| start.elapsed())
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// The product fits a `u64`.
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub dimensions: u32,
}

pub struct Call<'a> {
    pub shape: Shape,
    pub dynamic_shared_bytes: u32,
    /// Laid out as the signature says, at any alignment. For a stepped kernel that has any, `u64`s
    /// follow: the size of the memory that each parameter points to, and then their count.
    pub arguments: &'a [u8],
    pub state: Option<&'a State>,
    /// Whether the kernel may call the device runtime library.
    pub uses_runtime: bool,
}
