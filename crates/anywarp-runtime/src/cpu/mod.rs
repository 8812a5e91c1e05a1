//! The CPU as a device. Kernels run in this process, as `anywarp_core::cpu_abi` describes.

mod architecture;
mod dynamic_call;
mod elf;
mod executor;
mod host;
mod mapping;
mod memory;
mod pool;
mod schedule;
mod stepped;
mod stream;
mod tools;
mod watchdog;
mod workspace;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anywarp_core::{CpuLevel, FaultSite, Image, ImageKernel, Target, cpu_abi};

use crate::{Call, Device, Error, Fault, Function, HostSymbols, Memory, Settings, Stream};
pub use dynamic_call::call_dynamically;
use executor::{Code, Executor};
pub use host::HostCode;
use memory::HostMemory;
use stepped::{Checking, SteppedFunction};
pub(crate) use stream::CpuStream;

pub(crate) const NAME: &str = "cpu";

pub(crate) struct Cpu {
    level: CpuLevel,
    executor: Arc<Executor>,
    allocations: AtomicUsize,
    checking: Option<Checking>,
}

impl Cpu {
    /// Starts no thread yet.
    pub fn open(settings: Settings) -> Result<Self, Error> {
        let level = settings.cpu_level.filter(|&level| Some(level) <= CpuLevel::of_host());
        let level = level.ok_or_else(|| {
            let reason = "anywarp needs an AArch64 processor, or an x86-64 one with SSE4.2".into();
            Error::Unavailable { name: NAME.into(), reason }
        })?;
        let executor = Arc::new(Executor::new(settings.threads, settings.time_limit)?);
        let checking =
            settings.checks.map(|warnings| Checking { buffers: Default::default(), warnings });
        Ok(Self { level, executor, allocations: AtomicUsize::new(0), checking })
    }

    fn own(&self, mut memory: HostMemory) -> Box<dyn Memory> {
        let list = |it: &Checking| it.buffers.list(memory.address(), memory.size());
        memory.listing = self.checking.as_ref().map(list);
        Box::new(memory)
    }

    fn check(&self, image: &Image) -> Result<(), Error> {
        let Target::Cpu(needed) = image.target else {
            return Err(Error::BadImage(format!("it is for {}, not the CPU", image.target)));
        };
        if !Target::Cpu(self.level).runs(image.target) {
            let (needed, level) = (needed.name(), self.level.name());
            return Err(Error::BadImage(format!("it needs {needed}, but the device is {level}")));
        }
        if image.abi_version != cpu_abi::VERSION {
            let (theirs, ours) = (image.abi_version, cpu_abi::VERSION);
            return Err(Error::BadImage(format!("it follows launch ABI {theirs}, not {ours}")));
        }
        Ok(())
    }
}

impl Device for Cpu {
    fn name(&self) -> &str {
        NAME
    }

    fn description(&self) -> String {
        let extension = match self.level {
            CpuLevel::V2 => "SSE4.2",
            CpuLevel::V3 => "AVX2",
            CpuLevel::V4 => "AVX-512",
            CpuLevel::Neon => "NEON",
        };
        let threads = self.executor.threads();
        let plural = if threads == 1 { "" } else { "s" };
        format!("{} ({extension}), {threads} thread{plural}", self.level.name())
    }

    fn target(&self) -> Target {
        Target::Cpu(self.level)
    }

    fn allocate(&self, bytes: usize, align: usize) -> Result<Box<dyn Memory>, Error> {
        let serial = self.allocations.fetch_add(1, Ordering::Relaxed);
        Ok(self.own(HostMemory::new(bytes, align, serial)?))
    }

    unsafe fn adopt_memory(&self, address: u64, bytes: usize) -> Result<Box<dyn Memory>, Error> {
        // SAFETY: the caller's promise is passed on.
        Ok(self.own(unsafe { HostMemory::adopt(address, bytes) }?))
    }

    fn cancel(&self) {
        self.executor.cancel();
    }

    fn load(
        &self,
        image: &Image,
        kernel: &ImageKernel,
        symbols: &HostSymbols,
    ) -> Result<Arc<dyn Function>, Error> {
        self.check(image)?;
        let find = |name: &str| match name.strip_prefix(cpu_abi::HOST_SYMBOL_PREFIX) {
            Some(name) => symbols.get(name).copied(),
            None => anywarp_check::address_of_hook(name),
        };
        let object = elf::load(&image.code, elf::Contents::Kernel(&kernel.signature.name), &find)?;
        if SteppedFunction::is_in(&object, kernel) {
            let (executor, checking) = (Arc::clone(&self.executor), self.checking.clone());
            return Ok(Arc::new(SteppedFunction::new(object, kernel, executor, checking)?));
        }
        let entry = object.function(&kernel.entry)?;
        // SAFETY: the address is in executable memory, and the launch ABI gives its type.
        let entry = unsafe { std::mem::transmute::<*const u8, cpu_abi::Entry>(entry) };
        Ok(Arc::new(CpuFunction {
            _object: object,
            code: Code { entry, arena_bytes: kernel.arena_bytes },
            name: kernel.signature.name.clone(),
            fault_sites: kernel.fault_sites.clone(),
            executor: Arc::clone(&self.executor),
        }))
    }

    fn load_host(&self, image: &Image, symbols: &HostSymbols) -> Result<HostCode, Error> {
        self.check(image)?;
        HostCode::load(&image.code, symbols)
    }

    fn stream(&self) -> Result<Box<dyn Stream>, Error> {
        Ok(Box::new(CpuStream::new()?))
    }
}

struct CpuFunction {
    /// Keeps `code` mapped.
    _object: elf::Object,
    code: Code,
    name: String,
    fault_sites: Vec<FaultSite>,
    executor: Arc<Executor>,
}

impl Function for CpuFunction {
    unsafe fn launch(&self, call: &Call<'_>) -> Result<(), Error> {
        // SAFETY: the caller's promise is passed on.
        let run = || unsafe { self.run(call) };
        match call.state {
            Some(state) if call.uses_runtime => state.with_reports(run),
            _ => run(),
        }
    }
}

impl CpuFunction {
    /// # Safety
    ///
    /// As for [`Function::launch`].
    unsafe fn run(&self, call: &Call<'_>) -> Result<(), Error> {
        // SAFETY: the code is mapped while `self` lives, and the caller vouches for the call.
        let record = unsafe { self.executor.run(self.code, call) }?;
        Fault::in_record(&self.name, &self.fault_sites, record)
    }
}
