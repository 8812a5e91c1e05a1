//! Opening a device, and making modules and buffers on it.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, Weak};

use anywarp_core::StateLayout;
use anywarp_core::runtime::Sizes;
use anywarp_runtime::{Settings, State};

use crate::error::Failures;
use crate::module::Loaded;
use crate::output::Sink;
use crate::pending::Pending;
use crate::teardown::Teardown;
use crate::{
    Buffer, Compiler, Element, Error, ErrorKind, Module, Options, Program, Result, Scalar, Source,
    Specialize, Stream, Target, UntypedBuffer, lock,
};

/// Somewhere that kernels run. Clones are the same device; each call of `open` gives a separate
/// one, with its own threads and buffers. Modules, kernels and buffers keep their device alive.
#[derive(Clone)]
pub struct Device(Arc<Shared>);

struct Shared {
    runtime: Box<dyn anywarp_runtime::Device>,
    compiler: Compiler,
    specialize: Specialize,
    checks: bool,
    sizes: Sizes,
    sink: Sink,
    is_closed: AtomicBool,
    /// The work of all its streams.
    pending: Pending,
    /// In the order of loading.
    modules: Mutex<BTreeMap<u64, (Weak<Loaded>, Teardown)>>,
    loads: AtomicU64,
    /// From dropped modules and streams.
    unreported: Mutex<Failures>,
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
    /// Opens `cpu`, `cuda[:N]`, `hip[:N]` or `metal`. One that cannot be used here gives
    /// [`ErrorKind::DeviceUnavailable`] with the reason.
    pub fn open(name: &str) -> Result<Self> {
        Self::open_with(name, &Options::new())
    }

    /// Like [`open`](Self::open), with settings that override the environment.
    pub fn open_with(name: &str, options: &Options) -> Result<Self> {
        let runtime = anywarp_runtime::open(name, settings(options)?);
        Self::new(runtime.map_err(Error::from_runtime)?, options)
    }

    fn new(runtime: Box<dyn anywarp_runtime::Device>, options: &Options) -> Result<Self> {
        Ok(Self(Arc::new(Shared {
            runtime,
            compiler: Compiler::new(options)?,
            specialize: options.resolve_specialize()?,
            checks: options.resolve_check()?,
            sizes: options.resolve_sizes()?,
            sink: options.sink(),
            is_closed: false.into(),
            pending: Pending::new(),
            modules: Mutex::default(),
            loads: AtomicU64::new(0),
            unreported: Mutex::default(),
        })))
    }

    /// Opens the first GPU of [`list`](Self::list) that can be opened, or else the CPU. Only the CPU
    /// runs host functions and kernels that call host symbols.
    pub fn best() -> Result<Self> {
        Self::best_with(&Options::new())
    }

    /// Like [`best`](Self::best), with settings that override the environment.
    pub fn best_with(options: &Options) -> Result<Self> {
        Self::new(anywarp_runtime::best(settings(options)?).map_err(Error::from_runtime)?, options)
    }

    /// Every device, with the reason for each that cannot be used here.
    pub fn list(options: &Options) -> Result<Vec<DeviceInfo>> {
        let devices = anywarp_runtime::list(settings(options)?).into_iter();
        let info = |(name, status): (String, Result<String, String>)| DeviceInfo {
            name,
            available: status.is_ok(),
            description: status.unwrap_or_else(|reason| reason),
        };
        Ok(devices.map(info).collect())
    }

    /// The name that opens this device, such as `cpu` or `cuda:0`.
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

    /// Builds a source, or finds it in the cache, gives it fresh global variables, and runs its
    /// constructors. If one of those fails, so does the load, and no destructor runs.
    ///
    /// Constructors and destructors are foreign code, which on the CPU runs in this process. Load
    /// only a source that you would trust as a library.
    pub fn load(&self, source: Source) -> Result<Module> {
        self.check_open()?;
        self.load_program(&self.0.compiler.build_for(source, &self.target())?)
    }

    /// Like [`load`](Self::load), for a source that is already built.
    pub fn load_program(&self, program: &Program) -> Result<Module> {
        Module::new(self.clone(), program.clone())
    }

    /// A new queue of launches and copies.
    pub fn stream(&self) -> Result<Stream> {
        self.check_open()?;
        Ok(Stream::new(self.clone(), self.runtime().stream().map_err(Error::from_runtime)?))
    }

    /// Stops the launch that is running on the CPU, which gives [`ErrorKind::Cancelled`] and leaves
    /// its buffers partly written. If a stream queued it, the stream skips its work until it is
    /// synchronised. This does not wait, and a signal handler may call it.
    ///
    /// It does nothing between launches, to a host function, or on a GPU.
    pub fn cancel(&self) {
        self.0.runtime.cancel();
    }

    /// Waits for every stream, and unloads every module, the latest first. The error lists each
    /// destructor that failed, in dropped modules too, and each stream that failed and was not
    /// synchronised. It waits as [`Module::unload`] does, also for a module that another thread is
    /// dropping.
    ///
    /// Buffers can still be read. Anything else gives [`ErrorKind::Closed`], through any clone.
    pub fn close(self) -> Result<()> {
        self.0.compiler.check_process()?;
        let modules = {
            let modules = lock(&self.0.modules);
            self.0.is_closed.store(true, Ordering::Relaxed);
            modules.clone()
        };
        let waited = self.0.pending.wait_for_all();
        let unloaded = modules.values().rev().map(|(module, teardown)| {
            let result = module.upgrade().map_or(Ok(()), |it| it.unload());
            // Another thread may be dropping it.
            teardown.wait();
            result
        });
        let errors: Vec<_> = waited.into_iter().chain(unloaded.filter_map(Result::err)).collect();
        let mut failures = std::mem::take(&mut *lock(&self.0.unreported));
        errors.into_iter().for_each(|error| failures.add(error));
        failures.into_result()
    }

    /// A buffer that holds a copy of `elements`.
    pub fn upload<T: Element>(&self, elements: &[T]) -> Result<Buffer<T>> {
        let contents = bytemuck::cast_slice(elements);
        let memory =
            UntypedBuffer::new(self, T::SCALAR, |it| it.allocate_with(contents, align_of::<T>()));
        Ok(Buffer::new(memory?, elements.len()))
    }

    /// A buffer of `len` elements whose bytes are all zero.
    pub fn zeros<T: Element>(&self, len: usize) -> Result<Buffer<T>> {
        let bytes = len.checked_mul(size_of::<T>()).ok_or_else(|| {
            let message = format!("cannot allocate {len} elements of {} bytes", size_of::<T>());
            Error::new(ErrorKind::OutOfMemory, message)
        })?;
        let memory = UntypedBuffer::new(self, T::SCALAR, |it| it.allocate(bytes, align_of::<T>()));
        Ok(Buffer::new(memory?, len))
    }

    /// A buffer of `bytes` zero bytes. `element` decides which pointers it fits, as
    /// [`Element::SCALAR`] does.
    pub fn zeros_untyped(&self, element: Option<Scalar>, bytes: usize) -> Result<UntypedBuffer> {
        UntypedBuffer::new(self, element, |it| it.allocate(bytes, 1))
    }

    pub(crate) fn runtime(&self) -> &dyn anywarp_runtime::Device {
        &*self.0.runtime
    }

    pub(crate) fn specialize(&self) -> Specialize {
        self.0.specialize
    }

    /// Whether its launches are [checked](Options::check).
    pub fn is_checked(&self) -> bool {
        self.0.checks
    }

    pub(crate) fn new_state(&self, layout: &StateLayout) -> Result<Option<State>> {
        let sink = Arc::clone(&self.0.sink.0);
        State::new(self.runtime(), layout, self.0.sizes, sink).map_err(Error::from_runtime)
    }

    pub(crate) fn pending(&self) -> &Pending {
        &self.0.pending
    }

    pub(crate) fn check_open(&self) -> Result<()> {
        self.0.compiler.check_process()?;
        match self.0.is_closed.load(Ordering::Relaxed) {
            true => Err(Error::new(ErrorKind::Closed, "the device has been closed")),
            false => Ok(()),
        }
    }

    pub(crate) fn next_module_id(&self) -> u64 {
        self.0.loads.fetch_add(1, Ordering::Relaxed)
    }

    pub(crate) fn register(&self, id: u64, module: Weak<Loaded>, teardown: Teardown) -> Result<()> {
        let mut modules = lock(&self.0.modules);
        self.check_open()?;
        modules.insert(id, (module, teardown));
        Ok(())
    }

    pub(crate) fn unregister(&self, id: u64) {
        lock(&self.0.modules).remove(&id);
    }

    /// For an error in a `Drop`, which has nobody to return it to.
    pub(crate) fn report_later(&self, error: Error) {
        tracing::warn!("{error}");
        lock(&self.0.unreported).add(error);
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

fn settings(options: &Options) -> Result<Settings> {
    Ok(Settings {
        threads: options.resolve_threads()?,
        cpu_level: options.resolve_cpu_level()?,
        stack_bytes: options.resolve_stack_bytes()?,
        checks: options.resolve_check()?.then(|| options.sink().0),
        time_limit: options.launch_time_limit,
    })
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Device").field("name", &self.name()).finish_non_exhaustive()
    }
}
