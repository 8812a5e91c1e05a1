//! What NVIDIA's and AMD's drivers have in common, and an interface for the rest.

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use anywarp_core::Target;

use super::binding::{Handle, table};
use crate::{Error, Origin};

pub(super) const CUDA_COLUMN: usize = 0;
pub(super) const HIP_COLUMN: usize = 1;

// The two headers agree on these numbers.
pub(super) const DEFAULT_STREAM: Handle = 0;
/// Another name for the default stream, which HIP before 6.3 takes for an address.
pub(super) const LEGACY_STREAM: Handle = 1;
pub(super) const PER_THREAD_STREAM: Handle = 2;
pub(super) const STREAM_NON_BLOCKING: c_uint = 1;
pub(super) const EVENT_DISABLE_TIMING: c_uint = 2;
pub(super) const LIMIT_STACK_SIZE: c_int = 0;
pub(super) const FUNCTION_MAX_THREADS: c_int = 0;
pub(super) const FUNCTION_SHARED_BYTES: c_int = 1;
pub(super) const FUNCTION_LOCAL_BYTES: c_int = 3;
pub(super) const POINTER_IS_MANAGED: c_int = 8;
pub(super) const POINTER_DEVICE_ORDINAL: c_int = 9;

table! {
    /// The functions that have one type in both drivers. A device address is a 64-bit integer in
    /// one and a pointer in the other, which are passed alike.
    Api {
        init(flags: c_uint) = "cuInit" | "hipInit";
        device_count(count: *mut c_int) = "cuDeviceGetCount" | "hipGetDeviceCount";
        synchronize() = "cuCtxSynchronize" | "hipDeviceSynchronize";
        get_limit(value: *mut usize, limit: c_int) = "cuCtxGetLimit" | "hipDeviceGetLimit";
        set_limit(limit: c_int, value: usize) = "cuCtxSetLimit" | "hipDeviceSetLimit";

        allocate(address: *mut u64, bytes: usize) = "cuMemAlloc_v2" | "hipMalloc";
        free(address: u64) = "cuMemFree_v2" | "hipFree";
        fill(to: u64, byte: u8, bytes: usize, stream: Handle) =
            "cuMemsetD8Async" | "hipMemsetD8Async";
        upload(to: u64, from: *const u8, bytes: usize, stream: Handle) =
            "cuMemcpyHtoDAsync_v2" | "hipMemcpyHtoDAsync";
        download(to: *mut u8, from: u64, bytes: usize, stream: Handle) =
            "cuMemcpyDtoHAsync_v2" | "hipMemcpyDtoHAsync";
        copy(to: u64, from: u64, bytes: usize, stream: Handle) =
            "cuMemcpyDtoDAsync_v2" | "hipMemcpyDtoDAsync";
        pointer_attribute(value: *mut c_int, attribute: c_int, address: u64) =
            "cuPointerGetAttribute" | "hipPointerGetAttribute";

        unload(module: Handle) = "cuModuleUnload" | "hipModuleUnload";
        function(function: *mut Handle, module: Handle, name: *const c_char) =
            "cuModuleGetFunction" | "hipModuleGetFunction";
        global(address: *mut u64, bytes: *mut usize, module: Handle, name: *const c_char) =
            "cuModuleGetGlobal_v2" | "hipModuleGetGlobal";
        function_attribute(value: *mut c_int, attribute: c_int, function: Handle) =
            "cuFuncGetAttribute" | "hipFuncGetAttribute";
        launch(
            function: Handle,
            grid_x: c_uint, grid_y: c_uint, grid_z: c_uint,
            block_x: c_uint, block_y: c_uint, block_z: c_uint,
            shared_bytes: c_uint,
            stream: Handle,
            parameters: *mut *const c_void,
            extra: *mut *const c_void
        ) = "cuLaunchKernel" | "hipModuleLaunchKernel";

        create_stream(stream: *mut Handle, flags: c_uint) =
            "cuStreamCreate" | "hipStreamCreateWithFlags";
        destroy_stream(stream: Handle) = "cuStreamDestroy_v2" | "hipStreamDestroy";
        synchronize_stream(stream: Handle) = "cuStreamSynchronize" | "hipStreamSynchronize";
        wait_for_event(stream: Handle, event: Handle, flags: c_uint) =
            "cuStreamWaitEvent" | "hipStreamWaitEvent";

        create_event(event: *mut Handle, flags: c_uint) =
            "cuEventCreate" | "hipEventCreateWithFlags";
        destroy_event(event: Handle) = "cuEventDestroy_v2" | "hipEventDestroy";
        record_event(event: Handle, stream: Handle) = "cuEventRecord" | "hipEventRecord";
        query_event(event: Handle) = "cuEventQuery" | "hipEventQuery";
        synchronize_event(event: Handle) = "cuEventSynchronize" | "hipEventSynchronize";
        // Drivers before CUDA 12.8 lack the `_v2` that its header asks for; all have this one.
        elapsed_time(milliseconds: *mut f32, start: Handle, end: Handle) =
            "cuEventElapsedTime" | "hipEventElapsedTime";
    }
}

/// One GPU, as its driver describes it.
pub(super) struct Properties {
    pub model: String,
    pub driver: String,
    /// The error says why anywarp cannot compile for it.
    pub target: Result<Target, String>,
    pub memory_bytes: u64,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// Along each dimension of a launch.
    pub threads: u64,
    /// Static and dynamic together, per block.
    pub shared_bytes: u32,
    /// The part of that which a kernel may use without [`Vendor::allow_shared`].
    pub default_shared_bytes: u32,
    /// The most that a thread really gets, whatever limit the driver accepts.
    pub stack_bytes: u32,
}

/// How a launch hands over its arguments.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Passing {
    /// A pointer to each, which leaves their layout to the driver.
    Pointers,
    /// One buffer in the kernel's layout, as the launch's `extra`.
    Buffer,
}

/// Where the drivers differ. A *context* is a GPU's primary context, or in HIP its number.
pub(super) trait Vendor: Send + Sync {
    fn passing(&self) -> Passing;

    fn properties(&self, ordinal: c_int) -> Result<Properties, Error>;

    fn retain(&self, ordinal: c_int) -> Result<Handle, Error>;

    /// # Safety
    ///
    /// It matches a `retain`, and the context is not used again.
    unsafe fn release(&self, ordinal: c_int) -> Result<(), Error>;

    /// Makes a context this thread's. Gives what `leave` needs, unless it already was.
    ///
    /// # Safety
    ///
    /// The context is retained.
    unsafe fn enter(&self, context: Handle) -> Result<Option<Handle>, Error>;

    /// # Safety
    ///
    /// It matches this thread's latest `enter`.
    unsafe fn leave(&self, previous: Handle) -> Result<(), Error>;

    /// # Safety
    ///
    /// A context is current. The image is whole, ends with a NUL and outlives the module.
    unsafe fn load(&self, image: *const c_void) -> Result<Handle, Error>;

    /// # Safety
    ///
    /// The function is loaded, and its context is current.
    unsafe fn allow_shared(&self, function: Handle, dynamic_bytes: u32) -> Result<(), Error>;

    /// # Safety
    ///
    /// The stream is live, and a context is current.
    unsafe fn context_of(&self, stream: Handle) -> Result<Handle, Error>;
}

/// A driver's functions, or why it cannot be used.
pub(super) type Started = Result<(Api, Box<dyn Vendor>), String>;

/// An initialised driver. It is never unloaded, since it has threads and exit handlers.
pub(super) struct Driver {
    pub api: Api,
    pub vendor: Box<dyn Vendor>,
    origin: Origin,
}

static EXITING: AtomicBool = AtomicBool::new(false);

impl Driver {
    /// Starts the driver, unless `slot` holds it. A failure is not remembered.
    pub fn start(
        slot: &'static OnceLock<Self>,
        start: fn() -> Started,
    ) -> Result<&'static Self, String> {
        extern "C" fn at_exit() {
            EXITING.store(true, Ordering::Relaxed);
        }
        if let Some(driver) = slot.get() {
            return driver.check().map(|()| driver).map_err(|error| match error {
                Error::Forked => "the process forked after it started the GPU's driver, which the \
                    child cannot use; fork before opening or listing devices, or start a new program"
                    .into(),
                other => other.to_string(),
            });
        }
        let (api, vendor) = start()?;
        // SAFETY: the handler only sets a flag. Registered after the driver's own, it runs first.
        unsafe { libc::atexit(at_exit) };
        Ok(slot.get_or_init(|| Self { api, vendor, origin: Origin::here() }))
    }

    /// Whether the driver may still be called.
    #[inline]
    pub fn check(&self) -> Result<(), Error> {
        self.origin.check()?;
        if EXITING.load(Ordering::Relaxed) { Err(Error::Exiting) } else { Ok(()) }
    }
}
