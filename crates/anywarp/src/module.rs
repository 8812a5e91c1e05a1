//! A program on a device, from its constructors to its destructors.

use std::fmt;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard};

use anywarp_core::{Domain, Global, Target};
use anywarp_runtime::{ForeignImage, ForeignModule, HostCode, Memory, State};

use crate::lifecycle::{Lifecycle, Routine};
use crate::pending::Pending;
use crate::teardown::{InModuleCode, Teardown, Unfinished};
use crate::variant::Variants;
use crate::{
    Device, Diagnostic, Element, Error, ErrorKind, Function, FunctionPointer, Kernel, Program,
    Result, UntypedFunction, global, lookup,
};

/// A loaded program with its own global variables, from [`Device::load`]. Clones share them.
///
/// Its destructors run at [`unload`](Self::unload), at [`Device::close`], or when the last clone,
/// kernel and function is dropped, whichever comes first.
#[derive(Clone)]
pub struct Module(pub(crate) Arc<Loaded>);

pub(crate) struct Loaded {
    /// One for each of the program's kernels.
    pub variants: Vec<Variants>,
    /// Where its variables and heap lie on the device.
    pub state_addresses: Range<u64>,
    /// Whether its kernels run one thread at a time, which no variant would speed up.
    pub is_stepped: bool,
    /// The back end's, about the code that was compiled at load.
    warnings: Vec<Diagnostic>,
    /// Launches share the lock; unloading and the host's use of a global hold it alone.
    resources: RwLock<Option<Resources>>,
    /// Without state or a destructor, launches need neither the lock nor `pending`.
    is_stateful: bool,
    is_unloaded: AtomicBool,
    pending: Pending,
    teardown: Teardown,
    /// The device's number for this module.
    id: u64,
    pub program: Program,
    pub device: Device,
}

/// What unloading gives up.
struct Resources {
    state: Option<Arc<State>>,
    destructor: Option<Routine>,
    host: Option<Arc<Host>>,
    foreign: Option<Box<dyn ForeignModule>>,
    unfinished: Arc<Unfinished>,
}

/// Host code, whose destructors run when the last call or the module lets go of it.
pub(crate) struct Host {
    pub code: HostCode,
    /// Dropped after `code`.
    _unfinished: Arc<Unfinished>,
}

/// Keeps a module loaded.
pub(crate) struct StateGuard<'a>(Option<RwLockReadGuard<'a, Option<Resources>>>);

impl StateGuard<'_> {
    pub fn get(&self) -> Option<&Arc<State>> {
        self.0.as_deref()?.as_ref()?.state.as_ref()
    }
}

impl Module {
    pub(crate) fn new(device: Device, program: Program) -> Result<Self> {
        device.check_open()?;
        let program = program.for_target(Some(device.runtime().target()))?;
        let teardown = Teardown::default();
        let unfinished = Arc::new(Unfinished(teardown.clone()));
        let (resources, warnings) = match (program.foreign(), program.unit().domain) {
            (Some(image), _) => {
                (Resources::for_image(&device, &program, image, unfinished)?, vec![])
            }
            (None, Domain::Device) => Resources::for_kernels(&device, &program, unfinished)?,
            (None, Domain::Host) => Resources::for_host(&device, &program, unfinished)?,
        };
        let memory = resources.state.as_deref().map(State::memory);
        let module = Self(Arc::new(Loaded {
            state_addresses: memory
                .map_or(0..0, |it| it.address()..it.address() + it.size() as u64),
            variants: program.kernels().iter().map(|_| Variants::default()).collect(),
            is_stepped: device.is_checked()
                || program.unit().has_debug_info
                    && matches!(device.runtime().target(), Target::Cpu(_)),
            warnings,
            is_stateful: resources.state.is_some()
                || resources.destructor.is_some()
                || resources.foreign.is_some(),
            resources: Some(resources).into(),
            is_unloaded: false.into(),
            pending: Pending::new(),
            teardown: teardown.clone(),
            id: device.next_module_id(),
            program,
            device,
        }));
        module.0.device.register(module.0.id, Arc::downgrade(&module.0), teardown)?;
        Ok(module)
    }

    /// The kernel with this source name, symbol or [name expression](crate::Source::name_expression).
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        self.0.check_loaded()?;
        Ok(Kernel::new(self.clone(), self.0.program.kernel_index(name)?))
    }

    /// The host function with this source name or symbol, if its type is `F`, such as
    /// `extern "C" fn(f64) -> f64`. What pointers point to may differ, and so may the signedness
    /// of integers of 32 bits or more.
    pub fn function<F: FunctionPointer>(&self, name: &str) -> Result<Function<F>> {
        Function::new(self.untyped_function(name)?)
    }

    /// The host function with this source name or symbol, whatever its type.
    pub fn untyped_function(&self, name: &str) -> Result<UntypedFunction> {
        self.0.check_loaded()?;
        Ok(UntypedFunction::new(self.clone(), lookup::find(self.0.program.functions(), name)?))
    }

    /// The value of the `__device__` or `__constant__` variable with this source name or symbol,
    /// after the launches that are running or queued. A scalar is one element.
    ///
    /// `T` must be made of the variable's scalar type, ignoring signedness, or have the size of its
    /// struct. A pointer is a `u64`, and `u8` gives the bytes of any variable.
    pub fn read_global<T: Element>(&self, name: &str) -> Result<Vec<T>> {
        let global = global::readable::<T>(self.0.program.unit(), name)?;
        let mut elements = Vec::new();
        self.0.with_global_alone(global, |memory| {
            memory.read(global::place(global), &mut |bytes| {
                elements = bytemuck::pod_collect_to_vec(bytes)
            })
        })?;
        Ok(elements)
    }

    /// Replaces the whole value of a variable that is not `const`, with the checks and the waiting
    /// of [`read_global`](Self::read_global).
    pub fn write_global<T: Element>(&self, name: &str, elements: &[T]) -> Result<()> {
        let global = global::writable::<T>(self.0.program.unit(), name, elements.len())?;
        let value = bytemuck::cast_slice(elements);
        self.0.with_global_alone(global, |memory| memory.write(global::place(global).start, value))
    }

    /// The signatures, globals and warnings of the source.
    pub fn program(&self) -> &Program {
        &self.0.program
    }

    /// The back end's warnings about the code that loading compiled: constructors, destructors and
    /// host functions.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.0.warnings
    }

    /// Waits for the launches that use the module's state and for calls of its host functions, runs
    /// its destructors and frees that state. If destructors fail, the others still run, and the
    /// error lists the failures.
    ///
    /// Its clones, kernels and functions then give [`ErrorKind::Closed`]. Unloading one of those
    /// clones only waits until the destructors have run.
    ///
    /// From inside a host function or a destructor it does not wait for calls, and the destructors
    /// of host code run when the last of those returns. A call through an address is never seen.
    pub fn unload(self) -> Result<()> {
        self.0.unload()
    }
}

impl Resources {
    fn for_kernels(
        device: &Device,
        program: &Program,
        unfinished: Arc<Unfinished>,
    ) -> Result<(Self, Vec<Diagnostic>)> {
        // Destructors are compiled now, so that unloading never needs the compiler.
        let Lifecycle { constructor, destructor, warnings } = Lifecycle::load(device, program)?;
        let state = device.new_state(&program.unit().state)?;
        if let Some(constructor) = constructor {
            constructor.construct(state.as_ref())?;
        }
        Ok((
            Self { state: state.map(Arc::new), destructor, host: None, foreign: None, unfinished },
            warnings,
        ))
    }

    fn for_image(
        device: &Device,
        program: &Program,
        image: &ForeignImage,
        unfinished: Arc<Unfinished>,
    ) -> Result<Self> {
        let loaded = device.runtime().load_foreign(image);
        let foreign = Some(loaded.map_err(|it| Error::from_runtime(it).within(program.name()))?);
        Ok(Self { state: None, destructor: None, host: None, foreign, unfinished })
    }

    fn for_host(
        device: &Device,
        program: &Program,
        unfinished: Arc<Unfinished>,
    ) -> Result<(Self, Vec<Diagnostic>)> {
        let image = program.binary(&[], device, Default::default())?;
        let code = device.runtime().load_host(&image, program.host_symbols());
        let code = code.map_err(|error| Error::from_runtime(error).within(program.name()))?;
        let host = Some(Arc::new(Host { code, _unfinished: Arc::clone(&unfinished) }));
        let resources = Self { state: None, destructor: None, host, foreign: None, unfinished };
        Ok((resources, Diagnostic::list(&image.warnings)))
    }
}

impl Loaded {
    #[inline]
    pub fn state(&self) -> Result<StateGuard<'_>> {
        if self.is_stateful {
            return self.resources().map(|guard| StateGuard(Some(guard)));
        }
        self.check_loaded().map(|()| StateGuard(None))
    }

    /// The queued launches that use the module's state.
    pub fn pending_on_state(&self) -> Option<&Pending> {
        self.is_stateful.then_some(&self.pending)
    }

    /// The code stays mapped while this is held, so a running call outlasts an unload.
    pub fn host(&self) -> Result<Arc<Host>> {
        let code = self.resources()?.as_ref().and_then(|it| it.host.clone());
        code.ok_or_else(unloaded)
    }

    /// `None` unless another compiler built the program.
    pub fn foreign_kernel(
        &self,
        index: usize,
    ) -> Result<Option<Arc<dyn anywarp_runtime::Function>>> {
        let Some(image) = self.program.foreign() else { return Ok(None) };
        let resources = self.resources()?;
        let module = resources.as_ref().and_then(|it| it.foreign.as_ref()).ok_or_else(unloaded)?;
        module.function(&image.contents.kernels[index]).map(Some).map_err(Error::from_runtime)
    }

    pub fn unload(&self) -> Result<()> {
        self.device.compiler().check_process()?;
        let result = self.release();
        self.teardown.wait();
        result
    }

    fn release(&self) -> Result<()> {
        let _inside = InModuleCode::enter();
        let mut slot = self.resources.write().unwrap_or_else(PoisonError::into_inner);
        self.is_unloaded.store(true, Ordering::Relaxed);
        let Some(resources) = slot.take() else { return Ok(()) };
        // The failure of a queued launch is for its stream to report.
        _ = self.pending.wait();
        let state = resources.state.as_deref();
        let result = resources.destructor.as_ref().map_or(Ok(()), |it| it.destroy(state));
        // SAFETY: launches and the host's use of a variable hold the lock, and none is queued.
        let finished = resources.foreign.as_ref().map_or(Ok(()), |it| unsafe { it.finish() });
        let result =
            result.and(finished.map_err(|it| Error::from_runtime(it).within(self.program.name())));
        // The destructors of host code run as it is dropped, and may call back into this module.
        drop(slot);
        result
    }

    pub fn check_loaded(&self) -> Result<()> {
        if self.is_unloaded.load(Ordering::Relaxed) { Err(unloaded()) } else { Ok(()) }
    }

    fn resources(&self) -> Result<RwLockReadGuard<'_, Option<Resources>>> {
        self.device.compiler().check_process()?;
        let guard = self.resources.read().unwrap_or_else(PoisonError::into_inner);
        if guard.is_some() { Ok(guard) } else { Err(unloaded()) }
    }

    /// Gives `visit` the memory in which the variable lies.
    fn with_global_alone(
        &self,
        global: &Global,
        visit: impl FnOnce(&dyn Memory) -> Result<(), anywarp_runtime::Error>,
    ) -> Result<()> {
        self.device.compiler().check_process()?;
        let resources = self.resources.write().unwrap_or_else(PoisonError::into_inner);
        let resources = resources.as_ref().ok_or_else(unloaded)?;
        self.pending.wait()?;
        let visited = match &resources.foreign {
            Some(module) => module.global(global).and_then(|memory| visit(&*memory)),
            // A module whose variables are all empty has no state.
            None => resources.state.as_deref().map(State::memory).map_or(Ok(()), visit),
        };
        visited.map_err(Error::from_runtime)
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        if self.device.compiler().check_process().is_err() {
            // Destructors belong to the process that ran the constructors.
            let resources = self.resources.get_mut().unwrap_or_else(PoisonError::into_inner);
            return std::mem::forget(resources.as_mut().and_then(|it| it.host.take()));
        }
        // A thread that is closing the device must wait until the failure is there to report.
        let resources = self.resources.get_mut().unwrap_or_else(PoisonError::into_inner);
        let _unfinished = resources.as_ref().map(|it| Arc::clone(&it.unfinished));
        if let Err(error) = self.release() {
            self.device.report_later(error);
        }
        self.device.unregister(self.id);
    }
}

fn unloaded() -> Error {
    Error::new(ErrorKind::Closed, "the module has been unloaded, or its device closed")
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Module")
            .field("device", &self.0.device)
            .field("program", &self.0.program)
            .finish()
    }
}
