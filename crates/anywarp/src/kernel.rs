//! Choosing a kernel's code for a launch, and launching it.

use std::fmt;
use std::sync::{Arc, Mutex, OnceLock};

use anywarp_core::Facts;
use anywarp_runtime::{Call, Function, QueuedCall, Shape};

use crate::launch::check_shared_memory;
use crate::module::Loaded;
use crate::packing::Packed;
use crate::pending::Pending;
use crate::{
    Argument, Arguments, Diagnostic, Error, Launch, Module, Result, Signature, UntypedBuffer, lock,
    packing,
};

/// How many variants of a kernel are specialised, before its general code serves the rest.
const SPECIALIZED_VARIANTS: usize = 16;

/// One kernel of a [`Module`], which it keeps alive. Clones are cheap.
#[derive(Clone)]
pub struct Kernel {
    module: Module,
    index: usize,
}

/// The loaded code of one kernel. Slots are filled once, so a launch finds its own without a lock.
#[derive(Default)]
pub(crate) struct Variants {
    specialized: [OnceLock<Box<Variant>>; SPECIALIZED_VARIANTS],
    general: OnceLock<Box<Variant>>,
    filling: Mutex<()>,
}

struct Variant {
    facts: Facts,
    function: Arc<dyn Function>,
    static_shared_bytes: u64,
    uses_runtime: bool,
    warnings: Vec<Diagnostic>,
}

struct Checked<'a> {
    shape: Shape,
    packed: Packed,
    variant: &'a Variant,
    dynamic_shared_bytes: u32,
}

impl Variants {
    /// The slot that holds the code for these facts or is next to, and the facts that it may assume.
    fn slot(&self, facts: &Facts) -> (&OnceLock<Box<Variant>>, Facts) {
        let serves =
            |slot: &&OnceLock<Box<Variant>>| slot.get().is_none_or(|it| it.facts == *facts);
        match self.specialized.iter().find(serves) {
            Some(slot) if *facts != Facts::default() => (slot, facts.clone()),
            _ => (&self.general, Facts::default()),
        }
    }
}

impl Kernel {
    pub(crate) fn new(module: Module, index: usize) -> Self {
        Self { module, index }
    }

    /// The kernel's name and parameters.
    pub fn signature(&self) -> &Signature {
        &self.module.program().kernels()[self.index]
    }

    /// Checks a launch's shape, and compiles and loads the code that it would use, without running
    /// it. This is optional: [`launch`](Self::launch) does the same when it must.
    pub fn prepare(&self, launch: Launch) -> Result<()> {
        self.module.0.check_loaded()?;
        let shape = launch.shape(self.signature())?;
        self.variant_for(shape.block, launch.dynamic_shared_bytes()).map(drop)
    }

    /// The back end's warnings about the code that has been prepared or launched so far. They are
    /// the same whether or not the cache was hit. The module's program has the front end's.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        let variants = &self.module.0.variants[self.index];
        let loaded = variants.specialized.iter().chain([&variants.general]);
        let mut warnings = Vec::new();
        for warning in loaded.filter_map(OnceLock::get).flat_map(|variant| &variant.warnings) {
            if !warnings.contains(warning) {
                warnings.push(warning.clone());
            }
        }
        warnings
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
        let Checked { shape, packed, variant, dynamic_shared_bytes } =
            self.check(launch, arguments)?;
        Argument::wait_for_buffers(arguments)?;
        let guard = self.module.0.state()?;
        self.module.0.pending_on_state().map_or(Ok(()), Pending::wait)?;
        let (state, uses_runtime) = (guard.get().map(|state| &**state), variant.uses_runtime);
        let call =
            Call { shape, dynamic_shared_bytes, arguments: &packed.bytes, state, uses_runtime };
        // SAFETY: the shape, the shared memory and the arguments were checked against the kernel,
        // the variant's facts hold for this block, and the state is that of the variant's unit.
        // The caller vouches for the kernel itself.
        unsafe { variant.function.launch(&call) }.map_err(Error::from_runtime)
    }

    pub(crate) fn module(&self) -> &Loaded {
        &self.module.0
    }

    /// A checked launch that lacks only its module's state.
    pub(crate) fn queued_call(&self, launch: Launch, arguments: &[Argument]) -> Result<QueuedCall> {
        let Checked { shape, packed, variant, dynamic_shared_bytes } =
            self.check(launch, arguments)?;
        Ok(QueuedCall {
            function: Arc::clone(&variant.function),
            shape,
            dynamic_shared_bytes,
            arguments: packed.bytes.into_vec(),
            state: None,
            uses_runtime: variant.uses_runtime,
            buffers: arguments
                .iter()
                .filter_map(Argument::buffer)
                .map(UntypedBuffer::memory)
                .collect(),
        })
    }

    // Returning the packed arguments from a call would copy them.
    #[inline(always)]
    fn check(&self, launch: Launch, arguments: &[Argument<'_>]) -> Result<Checked<'_>> {
        let module = &*self.module.0;
        module.check_loaded()?;
        let shape = launch.shape(self.signature())?;
        let layout = &module.program.unit().kernels[self.index];
        let packed =
            packing::pack(&module.device, layout, arguments, launch.dynamic_shared_bytes())?;
        let (variant, dynamic_shared_bytes) =
            self.variant_for(shape.block, packed.dynamic_shared_bytes)?;
        Ok(Checked { shape, packed, variant, dynamic_shared_bytes })
    }

    fn variant_for(&self, block: [u32; 3], dynamic_shared_bytes: u64) -> Result<(&Variant, u32)> {
        // Refuses a hopeless size before compiling anything.
        check_shared_memory(self.signature(), 0, dynamic_shared_bytes)?;
        let variant = self.variant(&self.module.0.device.facts(block))?;
        let fixed = variant.static_shared_bytes;
        Ok((variant, check_shared_memory(self.signature(), fixed, dynamic_shared_bytes)?))
    }

    fn variant(&self, facts: &Facts) -> Result<&Variant> {
        let variants = &self.module.0.variants[self.index];
        // Another thread may fill an empty slot with other facts just after it is chosen.
        let (slot, assumed) = variants.slot(facts);
        if let Some(variant) = slot.get().filter(|variant| variant.facts == assumed) {
            return Ok(variant);
        }
        self.module.0.device.compiler().check_process()?;
        let _filling = lock(&variants.filling);
        let (slot, assumed) = variants.slot(facts);
        if let Some(variant) = slot.get() {
            return Ok(variant);
        }
        let variant = self.load(assumed)?;
        Ok(slot.get_or_init(|| Box::new(variant)))
    }

    fn load(&self, facts: Facts) -> Result<Variant> {
        let (program, device) = (self.module.program(), &self.module.0.device);
        let entries = [self.index as u32];
        let image = program.binary(&entries, device, facts.clone())?;
        Ok(Variant {
            facts,
            function: program.load(&image, 0, device)?,
            static_shared_bytes: image.kernels.first().map_or(0, |it| it.static_shared_bytes),
            uses_runtime: program.unit().uses_runtime(&entries),
            warnings: Diagnostic::list(&image.warnings),
        })
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Kernel").field("name", &self.signature().name).finish_non_exhaustive()
    }
}
