//! Launching a kernel, as `anywarp_core::gpu_abi` describes.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use anywarp_core::gpu_abi::Hidden;
use anywarp_core::{FaultKind, FaultSite, ImageKernel, Signature};

use super::arguments::Layout;
use super::binding::{Handle, annotate, output};
use super::context::Current;
use super::driver::{
    DEFAULT_STREAM, FUNCTION_LOCAL_BYTES, FUNCTION_MAX_THREADS, FUNCTION_SHARED_BYTES,
};
use super::event::DriverEvent;
use super::fault::FaultRecords;
use super::module::Module;
use crate::{Call, Error, Fault, Function, Shape};

/// What a recursive kernel gets beyond its own frame, however small a stack was asked for.
const LEAST_RECURSION_BYTES: u32 = 4 << 10;

pub(super) struct GpuFunction {
    module: Arc<Module>,
    handle: Handle,
    name: String,
    layout: Layout,
    /// Registers or launch bounds may keep this below the device's limit.
    most_threads: u32,
    static_shared_bytes: u32,
    /// How much dynamic shared memory the driver allows this function so far.
    allowed_shared_bytes: AtomicU32,
    takes_hidden: bool,
    /// The stack to ask for, if the kernel is recursive.
    stack_bytes: Option<u32>,
    faults: Option<(Vec<FaultSite>, Arc<FaultRecords>)>,
}

impl GpuFunction {
    /// A kernel that takes only its signature's parameters.
    pub fn plain(module: &Arc<Module>, entry: &str, signature: &Signature) -> Result<Self, Error> {
        let (handle, context) = (module.function(entry)?, &module.context);
        let static_shared_bytes = attribute(module, handle, FUNCTION_SHARED_BYTES)?;
        let allowed = context.properties.default_shared_bytes.saturating_sub(static_shared_bytes);
        Ok(Self {
            module: Arc::clone(module),
            handle,
            name: signature.name.clone(),
            layout: Layout::new(signature, context.driver.vendor.passing()),
            most_threads: attribute(module, handle, FUNCTION_MAX_THREADS)?,
            static_shared_bytes,
            allowed_shared_bytes: allowed.into(),
            takes_hidden: false,
            stack_bytes: None,
            faults: None,
        })
    }

    /// A kernel that anywarp compiled.
    pub fn new(
        module: &Arc<Module>,
        kernel: &ImageKernel,
        records: &Arc<FaultRecords>,
        stack_bytes: u32,
    ) -> Result<Self, Error> {
        let mut function = Self::plain(module, &kernel.entry, &kernel.signature)?;
        function.takes_hidden = kernel.takes_hidden;
        if !kernel.fault_sites.is_empty() {
            function.faults = Some((kernel.fault_sites.clone(), Arc::clone(records)));
        }
        if kernel.fault_sites.iter().any(|site| site.kind == FaultKind::StackOverflow) {
            let frame = attribute(module, function.handle, FUNCTION_LOCAL_BYTES)?;
            function.stack_bytes =
                Some(stack_bytes.max(frame.saturating_add(LEAST_RECURSION_BYTES)));
        }
        Ok(function)
    }

    /// Whether the host has something to read when the launch ends.
    pub fn reports(&self, call: &Call<'_>) -> bool {
        self.faults.is_some() || (call.uses_runtime && call.state.is_some())
    }

    /// Queues a launch that does not [report](Self::reports).
    ///
    /// # Safety
    ///
    /// As for [`Function::launch`], after [`Function::check`]. The stream is the context's.
    pub unsafe fn start(&self, call: &Call<'_>, stream: Handle) -> Result<(), Error> {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.enqueue(&self.module.enter()?, call, 0, stream) }
    }

    /// Launches, waits and passes on the reports. `around` is given the queueing of the kernel.
    ///
    /// # Safety
    ///
    /// As for [`start`](Self::start).
    pub unsafe fn run(
        &self,
        call: &Call<'_>,
        stream: Handle,
        around: impl FnOnce(&dyn Fn() -> Result<(), Error>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        // SAFETY: the caller's promise is passed on.
        let run = || unsafe {
            let gpu = self.module.enter()?;
            let launch = |fault| around(&|| self.enqueue(&gpu, call, fault, stream));
            let Some((sites, records)) = &self.faults else {
                return launch(0).and(gpu.synchronize_stream(stream));
            };
            let record = records.watch(stream, launch)?;
            let Some(index) = record.site.checked_sub(1) else { return Ok(()) };
            Err(Fault::at_site(&self.name, sites, index, record.block, record.thread))
        };
        let result = match call.state {
            Some(state) if call.uses_runtime => state.with_reports(run),
            _ => run(),
        };
        result.map_err(|error| annotate(error, format_args!("at a launch of `{}`", self.name)))
    }

    /// # Safety
    ///
    /// As for [`start`](Self::start), with a zeroed record if the kernel has fault sites.
    unsafe fn enqueue(
        &self,
        gpu: &Current<'_>,
        call: &Call<'_>,
        fault: u64,
        stream: Handle,
    ) -> Result<(), Error> {
        let shared = call.dynamic_shared_bytes;
        if shared > self.allowed_shared_bytes.load(Ordering::Acquire) {
            // Asking for all there is means that no other thread's request can lower it.
            let most = self.most_dynamic_shared_bytes();
            // SAFETY: the function is loaded, and its context is current.
            unsafe { gpu.vendor().allow_shared(self.handle, most) }?;
            self.allowed_shared_bytes.store(most, Ordering::Release);
        }
        // At every launch, since another library may have lowered the limit.
        let stack_bytes = self.stack_bytes.map_or(Ok(0), |wanted| gpu.provide_stack(wanted))?;
        let hidden = self.takes_hidden.then(|| Hidden {
            state: call.state.map_or(0, |state| state.memory().address()),
            fault,
            dimensions: call.shape.dimensions,
            dynamic_shared_bytes: shared,
            stack_bytes,
        });
        let Shape { grid: [gx, gy, gz], block: [bx, by, bz], .. } = call.shape;
        // SAFETY: the driver copies the arguments before it returns; the caller vouches for them.
        let launched = self.layout.pass(call.arguments, hidden, |parameters, extra| unsafe {
            gpu.launch(self.handle, gx, gy, gz, bx, by, bz, shared, stream, parameters, extra)
        });
        launched.unwrap_or(Err(Error::Internal("a launch has too few bytes of arguments")))
    }

    fn most_dynamic_shared_bytes(&self) -> u32 {
        self.module.context.properties.shared_bytes.saturating_sub(self.static_shared_bytes)
    }

    #[cold]
    fn refuse(&self, shape: &Shape, problem: String) -> Result<(), Error> {
        let (name, device) = (&self.name, &self.module.context.name);
        let (grid, block) = (show(shape.grid), show(shape.block));
        Err(Error::InvalidLaunch(format!(
            "cannot launch `{name}` on {device} with grid {grid} and block {block}: {problem}"
        )))
    }
}

impl Function for GpuFunction {
    fn check(&self, shape: &Shape, dynamic_shared_bytes: u32) -> Result<(), Error> {
        let (limits, Shape { grid, block, .. }) = (&self.module.context.properties, *shape);
        let exceeds = |sizes: [u32; 3], most: [u32; 3]| (0..3).any(|at| sizes[at] > most[at]);
        if exceeds(grid, limits.grid) {
            return self.refuse(shape, format!("its grid is at most {}", show(limits.grid)));
        }
        if exceeds(block, limits.block) {
            return self.refuse(shape, format!("its block is at most {}", show(limits.block)));
        }
        if (0..3).any(|at| u64::from(grid[at]) * u64::from(block[at]) > limits.threads) {
            let most = limits.threads;
            return self.refuse(shape, format!("it runs at most {most} threads along a dimension"));
        }
        if block.into_iter().map(u64::from).product::<u64>() > self.most_threads.into() {
            let most = self.most_threads;
            let problem = format!("the kernel's registers or bounds allow at most {most} threads");
            return self.refuse(shape, problem);
        }
        if dynamic_shared_bytes > self.most_dynamic_shared_bytes() {
            let (fixed, most) = (self.static_shared_bytes, limits.shared_bytes);
            let problem = format!(
                "a block has at most {most} bytes of shared memory, and this needs \
                 {dynamic_shared_bytes} of dynamic and {fixed} of static"
            );
            return self.refuse(shape, problem);
        }
        Ok(())
    }

    unsafe fn launch(&self, call: &Call<'_>) -> Result<(), Error> {
        self.check(&call.shape, call.dynamic_shared_bytes)?;
        // SAFETY: the caller's promise is passed on.
        unsafe { self.run(call, DEFAULT_STREAM, |enqueue| enqueue()) }
    }

    unsafe fn timed_launch(&self, call: &Call<'_>) -> Result<Duration, Error> {
        self.check(&call.shape, call.dynamic_shared_bytes)?;
        let context = &self.module.context;
        let (start, end) = (DriverEvent::new(context, true)?, DriverEvent::new(context, true)?);
        // SAFETY: the caller's promise is passed on, and every context has the default stream.
        unsafe {
            self.run(call, DEFAULT_STREAM, |enqueue| {
                start.record(DEFAULT_STREAM)?;
                enqueue()?;
                end.record(DEFAULT_STREAM)
            })?;
        }
        Ok(end.time_since(&start)?.unwrap_or_default())
    }
}

fn attribute(module: &Module, function: Handle, which: i32) -> Result<u32, Error> {
    let gpu = module.enter()?;
    // SAFETY: the function is the module's, which is loaded.
    output(|it| unsafe { gpu.function_attribute(it, which, function) }).map(|it| it as u32)
}

fn show([x, y, z]: [u32; 3]) -> String {
    format!("{x},{y},{z}")
}
