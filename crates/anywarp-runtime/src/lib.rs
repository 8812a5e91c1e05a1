//! The devices on which anywarp loads and launches images.
//!
//! A device trusts its caller to have checked a launch; it checks only images, which may come from
//! a disk. This crate is internal: programs use the `anywarp` crate.

mod cpu;
mod error;
mod origin;
mod print;
mod state;
mod stream;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::Arc;

use anywarp_core::{CpuLevel, Image, ImageKernel, Target};

pub use cpu::{HostCode, call_dynamically};
pub use error::{Error, Fault};
pub use origin::Origin;
pub use print::{Printed, Sink};
pub use state::State;
pub use stream::{Delivery, Event, HostBytes, QueuedCall, Stream, Work};

/// The address of each symbol that the application has registered.
pub type HostSymbols = BTreeMap<String, usize>;

/// The name of the fastest device that this release can open.
pub const BEST: &str = cpu::NAME;

/// The devices that the command line's contract names and no back end serves, with their vendors.
const GPUS: [(&str, &str); 3] = [("cuda", "NVIDIA"), ("hip", "AMD"), ("metal", "Apple")];

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// The threads that run blocks on the CPU, the launching one included.
    pub threads: NonZeroUsize,
    /// The highest level of code that the CPU device loads; `None` if the host runs none.
    pub cpu_level: Option<CpuLevel>,
}

pub trait Device: Send + Sync {
    fn name(&self) -> &str;

    /// One line for people.
    fn description(&self) -> String;

    fn target(&self) -> Target;

    /// Zeroed memory, aligned to 256 bytes and to `align`, a power of two.
    fn allocate(&self, bytes: usize, align: usize) -> Result<Box<dyn Memory>, Error>;

    /// Loads one of the kernels of a binary image.
    fn load(
        &self,
        image: &Image,
        kernel: &ImageKernel,
        symbols: &HostSymbols,
    ) -> Result<Arc<dyn Function>, Error>;

    /// Loads a binary image of host functions, and runs its constructors. Only the CPU can.
    fn load_host(&self, image: &Image, symbols: &HostSymbols) -> Result<HostCode, Error>;

    fn stream(&self) -> Result<Box<dyn Stream>, Error>;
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
}

/// A loaded kernel, which keeps what it needs of its device alive.
pub trait Function: Send + Sync {
    /// Runs the kernel to completion or to its first fault, and passes on what it printed.
    ///
    /// # Safety
    ///
    /// The call is within `anywarp_core::limits`, has no size of zero, and agrees with the image's
    /// facts and the kernel's signature and state layout. The kernel's behaviour on it is defined.
    unsafe fn launch(&self, call: &Call<'_>) -> Result<(), Error>;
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
    /// Laid out as the signature says, at any alignment.
    pub arguments: &'a [u8],
    pub state: Option<&'a State>,
    /// Whether the kernel may call the device runtime library.
    pub uses_runtime: bool,
}

pub fn open(name: &str, settings: Settings) -> Result<Box<dyn Device>, Error> {
    if name == cpu::NAME {
        return Ok(Box::new(cpu::Cpu::open(settings)?));
    }
    let family = match name.split_once(':') {
        Some((family @ ("cuda" | "hip"), index)) if index.parse::<u32>().is_ok() => family,
        _ => name,
    };
    Err(match GPUS.into_iter().find(|&(gpu, _)| gpu == family) {
        Some((_, vendor)) => Error::Unavailable {
            name: name.into(),
            reason: format!("this release of anywarp has no back end for {vendor} GPUs"),
        },
        None => Error::UnknownDevice(name.into()),
    })
}

/// Each device's name, with its description or the reason why it cannot be opened.
pub fn list(settings: Settings) -> Vec<(&'static str, Result<String, String>)> {
    let status = |name| match open(name, settings) {
        Ok(device) => Ok(device.description()),
        Err(Error::Unavailable { reason, .. }) => Err(reason),
        Err(error) => Err(error.to_string()),
    };
    let names = [cpu::NAME].into_iter().chain(GPUS.map(|(name, _)| name));
    names.map(|name| (name, status(name))).collect()
}
