//! The calls of Apple's Metal framework.
//!
//! Metal hands back autoreleased objects, and a Rust thread has no pool of its own, so each call
//! that may make some has one around it.

use std::any::Any;
use std::ptr::NonNull;
use std::sync::Arc;
use std::time::Duration;

use dispatch2::DispatchData;
use objc2::rc::{Retained, autoreleasepool};
use objc2::runtime::{NSObjectProtocol, ProtocolObject};
use objc2::sel;
use objc2_foundation::{NSError, NSProcessInfo, NSString};
use objc2_metal::{
    MTLBuffer, MTLCommandBuffer, MTLCommandBufferError, MTLCommandBufferStatus, MTLCommandEncoder,
    MTLCommandQueue, MTLComputeCommandEncoder, MTLComputePipelineState,
    MTLCreateSystemDefaultDevice, MTLDevice, MTLFunction, MTLGPUFamily, MTLLibrary, MTLResource,
    MTLResourceOptions, MTLResourceUsage, MTLSize,
};

use super::driver::{Binding, Buffer, Dispatch, Gpu, Library, Limits, Pipeline, Properties};
use crate::{DriverError, Error};

// Without it, `MTLCreateSystemDefaultDevice` finds nothing in a program that has no window.
#[link(name = "CoreGraphics", kind = "framework")]
unsafe extern "C" {}

type Object<T> = Retained<ProtocolObject<T>>;

/// The most that `setBytes` takes.
const INLINE_BYTES: usize = 4 << 10;

#[derive(Clone)]
struct AppleGpu {
    device: Object<dyn MTLDevice>,
    queue: Object<dyn MTLCommandQueue>,
}

/// The error says why there is no GPU to use.
pub(super) fn open() -> Result<Box<dyn Gpu>, String> {
    autoreleasepool(|_| {
        let device =
            MTLCreateSystemDefaultDevice().ok_or("this Mac has no GPU that Metal can use")?;
        // From the M1 on, there are GPU addresses, SIMD-group functions and float atomics.
        if !device.supportsFamily(MTLGPUFamily::Apple7) {
            return Err(format!("{} is not the GPU of an Apple M1 or later", device.name()));
        }
        let queue = device.newCommandQueue().ok_or("Metal gave no command queue")?;
        Ok(Box::new(AppleGpu { device, queue }) as Box<dyn Gpu>)
    })
}

fn failure(call: &'static str, error: &NSError) -> DriverError {
    DriverError {
        call,
        code: error.code() as i32,
        name: error.domain().to_string(),
        description: error.localizedDescription().to_string(),
        log: String::new(),
        out_of_memory: false,
    }
}

fn refused(call: &'static str) -> impl Fn(Retained<NSError>) -> Error {
    move |error| Error::Driver(Box::new(failure(call, &error)))
}

impl Gpu for AppleGpu {
    fn properties(&self) -> Properties {
        autoreleasepool(|_| Properties {
            name: self.device.name().to_string(),
            macos: NSProcessInfo::processInfo().operatingSystemVersion().majorVersion as u32,
            memory_bytes: self.device.recommendedMaxWorkingSetSize(),
            threadgroup_bytes: self.device.maxThreadgroupMemoryLength() as u64,
        })
    }

    fn buffer(&self, bytes: usize) -> Result<Arc<dyn Buffer>, Error> {
        // Launches are ordered by waiting for them. If Metal tracked the buffers too, it would run
        // no two streams at once, since every launch names every buffer.
        let options =
            MTLResourceOptions::StorageModeShared | MTLResourceOptions::HazardTrackingModeUntracked;
        if bytes > self.device.maxBufferLength() {
            return Err(Error::too_large(bytes));
        }
        // This method clears the buffer.
        let buffer = autoreleasepool(|_| self.device.newBufferWithLength_options(bytes, options));
        let buffer = buffer.ok_or_else(|| Error::too_large(bytes))?;
        let (address, contents) = (buffer.gpuAddress(), buffer.contents().cast());
        Ok(Arc::new(AppleBuffer { buffer, address, contents, length: bytes }))
    }

    fn library(&self, metallib: &[u8]) -> Result<Box<dyn Library>, Error> {
        autoreleasepool(|_| {
            let library = self.device.newLibraryWithData_error(&DispatchData::from_bytes(metallib));
            let library = library.map_err(refused("newLibraryWithData"))?;
            Ok(Box::new(AppleLibrary { gpu: self.clone(), library }) as Box<dyn Library>)
        })
    }
}

struct AppleBuffer {
    buffer: Object<dyn MTLBuffer>,
    address: u64,
    contents: NonNull<u8>,
    length: usize,
}

// SAFETY: a buffer may be retained, released and encoded on any thread. Only its label and its
// contents are unsynchronised; the first is never set, and `SharedMemory` guards the second.
unsafe impl Send for AppleBuffer {}
// SAFETY: as for `Send`.
unsafe impl Sync for AppleBuffer {}

impl Buffer for AppleBuffer {
    fn gpu_address(&self) -> u64 {
        self.address
    }

    fn contents(&self) -> NonNull<u8> {
        self.contents
    }

    fn length(&self) -> usize {
        self.length
    }
}

fn native(buffer: &dyn Buffer) -> Result<&ProtocolObject<dyn MTLBuffer>, Error> {
    let buffer = (buffer as &dyn Any).downcast_ref::<AppleBuffer>();
    Ok(&buffer.ok_or(Error::Internal("a buffer belongs to another kind of device"))?.buffer)
}

struct AppleLibrary {
    gpu: AppleGpu,
    library: Object<dyn MTLLibrary>,
}

impl Library for AppleLibrary {
    fn pipeline(&self, name: &str) -> Result<Box<dyn Pipeline>, Error> {
        autoreleasepool(|_| {
            let function = self.library.newFunctionWithName(&NSString::from_str(name));
            let function =
                function.ok_or_else(|| Error::bad_image(format!("it lacks `{name}`")))?;
            // Metal aborts the process if such a function is given to a pipeline.
            if function.functionConstantsDictionary().count() != 0 {
                let problem = format!("`{name}` has function constants, which anywarp cannot set");
                return Err(Error::Unsupported(problem));
            }
            let state = self.gpu.device.newComputePipelineStateWithFunction_error(&function);
            let state = state.map_err(refused("newComputePipelineStateWithFunction"))?;
            Ok(Box::new(ApplePipeline { gpu: self.gpu.clone(), state }) as Box<dyn Pipeline>)
        })
    }
}

struct ApplePipeline {
    gpu: AppleGpu,
    state: Object<dyn MTLComputePipelineState>,
}

impl ApplePipeline {
    /// # Safety
    ///
    /// As for [`Pipeline::run`].
    unsafe fn encode(
        &self,
        encoder: &ProtocolObject<dyn MTLComputeCommandEncoder>,
        dispatch: &Dispatch<'_>,
    ) -> Result<(), Error> {
        encoder.setComputePipelineState(&self.state);
        for &(index, ref binding) in dispatch.bindings {
            // SAFETY: indices and offsets are in range by the caller's promise. Bytes are copied
            // at once, and the command buffer retains the buffers that are set.
            unsafe {
                match *binding {
                    Binding::Null => encoder.setBuffer_offset_atIndex(None, 0, index),
                    Binding::Buffer { buffer, offset } => {
                        encoder.setBuffer_offset_atIndex(Some(native(buffer)?), offset, index);
                    }
                    Binding::Bytes(bytes) if bytes.len() <= INLINE_BYTES => {
                        encoder.setBytes_length_atIndex(
                            NonNull::from(bytes).cast(),
                            bytes.len(),
                            index,
                        );
                    }
                    Binding::Bytes(bytes) => {
                        let copy = self.gpu.buffer(bytes.len())?;
                        copy.contents().copy_from(NonNull::from(bytes).cast(), bytes.len());
                        encoder.setBuffer_offset_atIndex(Some(native(&*copy)?), 0, index);
                    }
                }
            }
        }
        for &(index, length) in dispatch.threadgroup_memory {
            // SAFETY: the index and the length are within the limits by the caller's promise.
            unsafe { encoder.setThreadgroupMemoryLength_atIndex(length as usize, index) };
        }
        let resource = |buffer: &Arc<dyn Buffer>| {
            native(&**buffer)
                .map(|it| NonNull::from(ProtocolObject::<dyn MTLResource>::from_ref(it)))
        };
        let resources = dispatch.resident.iter().map(resource).collect::<Result<Vec<_>, _>>()?;
        if !resources.is_empty() {
            let (first, usage) = (
                NonNull::from(&resources[..]).cast(),
                MTLResourceUsage::Read | MTLResourceUsage::Write,
            );
            // SAFETY: the array has this many resources, which outlive the wait for the commands.
            unsafe { encoder.useResources_count_usage(first, resources.len(), usage) };
        }
        let [groups, threads] = [dispatch.threadgroups, dispatch.threads].map(|size| {
            let [width, height, depth] = size.map(|it| it as usize);
            MTLSize { width, height, depth }
        });
        encoder.dispatchThreadgroups_threadsPerThreadgroup(groups, threads);
        Ok(())
    }
}

impl Pipeline for ApplePipeline {
    fn limits(&self) -> Limits {
        Limits {
            simd_width: self.state.threadExecutionWidth() as u64,
            threads: self.state.maxTotalThreadsPerThreadgroup() as u64,
            static_threadgroup_bytes: self.state.staticThreadgroupMemoryLength() as u64,
        }
    }

    fn required_threads(&self) -> Option<[u64; 3]> {
        // Only macOS 26 and later have the property. It is all zeros if any size will do.
        let has_it = self.state.respondsToSelector(sel!(requiredThreadsPerThreadgroup));
        let size = has_it.then(|| self.state.requiredThreadsPerThreadgroup())?;
        Some([size.width, size.height, size.depth].map(|it| it as u64)).filter(|&it| it != [0; 3])
    }

    unsafe fn run(&self, dispatch: &Dispatch<'_>) -> Result<Duration, Error> {
        autoreleasepool(|_| {
            let commands = self.gpu.queue.commandBuffer();
            let commands = commands.ok_or(Error::Internal("Metal gave no command buffer"))?;
            let encoder = commands.computeCommandEncoder();
            let encoder = encoder.ok_or(Error::Internal("Metal gave no command encoder"))?;
            // SAFETY: the caller's promise is passed on.
            let encoded = unsafe { self.encode(&encoder, dispatch) };
            // Releasing an encoder that has not ended aborts the process.
            encoder.endEncoding();
            encoded?;
            commands.commit();
            commands.waitUntilCompleted();
            if let Some(error) = commands.error() {
                let out_of_memory = error.code() as usize == MTLCommandBufferError::OutOfMemory.0;
                let error = DriverError { out_of_memory, ..failure("commit", &error) };
                return Err(Error::Driver(Box::new(error)));
            }
            if commands.status() != MTLCommandBufferStatus::Completed {
                return Err(Error::Internal("Metal did not complete a launch, and gave no reason"));
            }
            let seconds = commands.GPUEndTime() - commands.GPUStartTime();
            Ok(Duration::try_from_secs_f64(seconds).unwrap_or_default())
        })
    }
}
