//! Checking a launch, and running it with the code that suits it.

use std::fmt;
use std::sync::Arc;

use anywarp_runtime::{Call, Function, Shape};

use crate::launch::check_shared_memory;
use crate::module::Loaded;
use crate::packing::Packed;
use crate::pending::Pending;
use crate::variant::{Actual, Code, Home, Probe};
use crate::{
    Argument, Arguments, Diagnostic, Error, Launch, Module, Result, Signature, Variant, packing,
};

/// One kernel of a [`Module`], which it keeps alive. Clones are cheap.
#[derive(Clone)]
pub struct Kernel {
    module: Module,
    index: usize,
}

impl Kernel {
    pub(crate) fn new(module: Module, index: usize) -> Self {
        Self { module, index }
    }

    /// The kernel's name and parameters.
    pub fn signature(&self) -> &Signature {
        &self.module.program().kernels()[self.index]
    }

    /// Checks a launch's shape, and compiles and loads the code that it would use with no
    /// [`constant`](crate::constant), without running it. This is optional:
    /// [`launch`](Self::launch) does the same when it must.
    pub fn prepare(&self, launch: Launch) -> Result<()> {
        self.module.0.check_loaded()?;
        let (shape, shared_bytes) =
            (launch.shape(self.signature())?, launch.dynamic_shared_bytes());
        check_shared_memory(self.signature(), 0, shared_bytes)?;
        self.check_limits(self.home_for(launch)?.prepare_block(shape.block)?, &shape, shared_bytes)
    }

    /// Like [`prepare`](Self::prepare), for a launch with these arguments and their constants.
    pub fn prepare_with<'a>(&self, launch: Launch, arguments: impl Arguments<'a>) -> Result<()> {
        let arguments = arguments.into_list();
        let (shape, packed) = self.check(launch, arguments.as_ref())?;
        let code =
            self.home_for(launch)?.prepare(&self.actual(&shape, arguments.as_ref(), &packed))?;
        self.check_limits(code, &shape, packed.dynamic_shared_bytes)
    }

    /// The back end's warnings about the code that has been prepared or launched so far. They are
    /// the same whether or not the cache was hit. The module's program has the front end's.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        self.home().warnings()
    }

    /// The versions of the kernel's code that this module has so far, and what each assumes.
    pub fn variants(&self) -> Result<Vec<Variant>> {
        self.home().list()
    }

    /// Runs the kernel and waits for it to finish. The shape and the number, types and sizes of
    /// the arguments are checked first. Launches on one device from several threads take turns,
    /// and this waits for the queued work that uses its buffers or its module's state.
    ///
    /// After a [`Fault`](crate::Fault), buffers and globals hold whatever was written before it.
    ///
    /// # Safety
    ///
    /// A kernel is foreign code, and on the CPU it runs in this process. With this shape and these
    /// arguments it must stay inside its buffers and have no other undefined behaviour. While it
    /// runs, the host must not read a buffer that it writes; passing those by `&mut` ensures that.
    pub unsafe fn launch<'a>(&self, launch: Launch, arguments: impl Arguments<'a>) -> Result<()> {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.launch_list(launch, arguments.into_list().as_ref()) }
    }

    /// # Safety
    ///
    /// As for [`launch`](Self::launch).
    unsafe fn launch_list(&self, launch: Launch, arguments: &[Argument<'_>]) -> Result<()> {
        self.dispatch(launch, arguments, false, |function, call, probe| {
            Argument::wait_for_buffers(arguments)?;
            let guard = self.module.0.state()?;
            self.module.0.pending_on_state().map_or(Ok(()), Pending::wait)?;
            let call = Call { state: guard.get().map(|state| &**state), ..call };
            // SAFETY: the shape, the shared memory and the arguments were checked against the
            // kernel, the code's facts hold for them, and the state is that of the code's unit. The
            // caller vouches for the kernel itself.
            let result = unsafe {
                match probe {
                    Some(probe) => function.timed_launch(&call).map(|time| probe.took(time)),
                    None => function.launch(&call),
                }
            };
            result.map_err(Error::from_runtime)
        })
    }

    pub(crate) fn module(&self) -> &Loaded {
        &self.module.0
    }

    /// Gives `then` a checked launch for a stream, which lacks only its module's state. If there is
    /// a probe, it wants events from just before and after the launch.
    pub(crate) fn with_call<R>(
        &self,
        launch: Launch,
        arguments: &[Argument<'_>],
        then: impl FnOnce(&Arc<dyn Function>, Call<'_>, Option<Probe<'_>>) -> Result<R>,
    ) -> Result<R> {
        self.dispatch(launch, arguments, true, then)
    }

    #[inline(always)]
    fn dispatch<R>(
        &self,
        launch: Launch,
        arguments: &[Argument<'_>],
        is_queued: bool,
        then: impl FnOnce(&Arc<dyn Function>, Call<'_>, Option<Probe<'_>>) -> Result<R>,
    ) -> Result<R> {
        let (shape, packed) = self.check(launch, arguments)?;
        let mut choice =
            self.home_for(launch)?.choose(&self.actual(&shape, arguments, &packed), is_queued)?;
        let Code { static_shared_bytes, uses_runtime, .. } = *choice.base;
        let dynamic_shared_bytes = check_shared_memory(
            self.signature(),
            static_shared_bytes,
            packed.dynamic_shared_bytes,
        )?;
        let (arguments, probe) = (&packed.bytes[..], choice.probe.take());
        let call = Call { shape, dynamic_shared_bytes, arguments, state: None, uses_runtime };
        then(choice.function(&shape, dynamic_shared_bytes), call, probe)
    }

    /// Makes every check that needs no code, so that a hopeless launch compiles nothing.
    // Returning the packed arguments from a call would copy them.
    #[inline(always)]
    fn check(&self, launch: Launch, arguments: &[Argument<'_>]) -> Result<(Shape, Packed)> {
        let module = &*self.module.0;
        module.check_loaded()?;
        let shape = launch.shape(self.signature())?;
        let layout = &module.program.unit().kernels[self.index];
        let mut packed =
            packing::pack(&module.device, layout, arguments, launch.dynamic_shared_bytes())?;
        check_shared_memory(self.signature(), 0, packed.dynamic_shared_bytes)?;
        if let Some(offset) = launch.offset() {
            packed.add_global_offset(layout, offset);
        }
        if module.is_stepped {
            packed.add_sizes(layout, arguments);
        }
        Ok((shape, packed))
    }

    fn check_limits(&self, code: &Code, shape: &Shape, shared_bytes: u64) -> Result<()> {
        let bytes = check_shared_memory(self.signature(), code.static_shared_bytes, shared_bytes)?;
        code.function.check(shape, bytes).map_err(Error::from_runtime)
    }

    fn home(&self) -> Home<'_> {
        Home { module: &self.module.0, kernel: self.index, takes_offset: false }
    }

    #[inline]
    fn home_for(&self, launch: Launch) -> Result<Home<'_>> {
        let takes_offset = launch.offset().is_some();
        if takes_offset && !self.module.program().may_read_global_offset() {
            let name = &self.signature().name;
            let message = format!(
                "cannot launch `{name}` with a global offset: only OpenCL C and LLVM IR have one"
            );
            return Err(Error::new(crate::ErrorKind::InvalidLaunch, message));
        }
        Ok(Home { takes_offset, ..self.home() })
    }

    #[inline]
    fn actual<'a>(
        &'a self,
        &Shape { grid, block, .. }: &Shape,
        arguments: &'a [Argument<'a>],
        packed: &'a Packed,
    ) -> Actual<'a> {
        let (unit, state) = (self.module.0.program.unit(), &self.module.0.state_addresses);
        Actual { unit, kernel: self.index, grid, block, arguments, bytes: &packed.bytes, state }
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Kernel").field("name", &self.signature().name).finish_non_exhaustive()
    }
}
