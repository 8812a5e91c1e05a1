//! Launching a kernel, as `anywarp_core::metal_abi` describes.

use std::mem::offset_of;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anywarp_core::gpu_abi::{Fault as Record, Hidden};
use anywarp_core::metal_abi::{self, Bindings, Constants, SHARED_GRANULE};
use anywarp_core::{FaultSite, ImageKernel};

use super::NAME;
use super::driver::{Binding, Dispatch, Limits, Pipeline};
use super::memory::{Heap, SharedMemory, locate};
use crate::{Call, Error, Fault, Function, Memory, Shape};

const SIMD_WIDTH: u64 = 32;

/// How a launch's argument buffer is spread over the kernel's table of buffers.
#[derive(Clone, Default)]
pub(crate) struct Layout {
    /// Buffer indices, and the offsets of the pointers that are bound there.
    pub pointers: Vec<(usize, usize)>,
    /// Buffer indices, and the bytes that are bound there.
    pub values: Vec<(usize, Range<usize>)>,
    /// Indices of threadgroup memory, and the offsets of the `Local` parameters that size it.
    pub locals: Vec<(usize, usize)>,
    pub constants: Option<Constants>,
    /// The index of the threadgroup memory that is the launch's dynamic shared memory.
    pub dynamic_shared: Option<usize>,
}

pub(super) struct MetalFunction {
    heap: Arc<Heap>,
    pipeline: Box<dyn Pipeline>,
    limits: Limits,
    required_block: Option<[u64; 3]>,
    shared_bytes: u64,
    name: String,
    layout: Layout,
    fault_sites: Vec<FaultSite>,
    /// Zeroed fault records. Each launch that is running has taken one.
    spare_records: Mutex<Vec<SharedMemory>>,
}

impl MetalFunction {
    /// A kernel that takes nothing but what `layout` binds.
    pub fn plain(
        heap: &Arc<Heap>,
        pipeline: Box<dyn Pipeline>,
        name: &str,
        layout: Layout,
    ) -> Self {
        Self {
            heap: Arc::clone(heap),
            limits: pipeline.limits(),
            required_block: pipeline.required_threads(),
            pipeline,
            shared_bytes: heap.gpu.properties().threadgroup_bytes,
            name: name.into(),
            layout,
            fault_sites: Vec::new(),
            spare_records: Mutex::default(),
        }
    }

    /// A kernel that anywarp compiled.
    pub fn new(
        heap: &Arc<Heap>,
        pipeline: Box<dyn Pipeline>,
        kernel: &ImageKernel,
    ) -> Result<Self, Error> {
        let signature = &kernel.signature;
        let bindings = Bindings::new(signature, kernel.takes_hidden);
        if bindings.buffer_count() > metal_abi::BUFFERS {
            return Err(Error::bad_image("its kernel has more buffers than Metal can bind"));
        }
        let offsets = bindings.pointers.iter().map(|&at| signature.parameters[at].offset as usize);
        let layout = Layout {
            pointers: offsets.enumerate().collect(),
            constants: bindings.constants,
            dynamic_shared: Some(metal_abi::DYNAMIC_SHARED_INDEX),
            ..Layout::default()
        };
        let mut function = Self::plain(heap, pipeline, &signature.name, layout);
        if function.limits.simd_width != SIMD_WIDTH {
            let (name, width) = (&function.name, function.limits.simd_width);
            return Err(Error::Unsupported(format!(
                "`{name}` needs SIMD-groups of {SIMD_WIDTH} threads, and this GPU's have {width}"
            )));
        }
        function.fault_sites = kernel.fault_sites.clone();
        Ok(function)
    }

    /// Runs the kernel with a fault record if it needs one, and reports what that holds.
    ///
    /// # Safety
    ///
    /// As for [`dispatch`](Self::dispatch).
    unsafe fn watch(&self, call: &Call<'_>) -> Result<Duration, Error> {
        if self.fault_sites.is_empty() {
            // SAFETY: the caller's promise is passed on.
            return unsafe { self.dispatch(call, 0) };
        }
        let spare = || self.spare_records.lock().unwrap_or_else(PoisonError::into_inner);
        let mut bytes = [0; size_of::<Record>()];
        let taken = spare().pop();
        let record = taken.map_or_else(|| self.heap.allocate(bytes.len(), 1), Ok)?;
        // SAFETY: the caller's promise is passed on, and the record is zeroed.
        let time = unsafe { self.dispatch(call, record.address()) };
        record.read_into(0, &mut bytes)?;
        let word = |at: usize| u32::from_le_bytes(std::array::from_fn(|byte| bytes[at + byte]));
        let triple = |at: usize| [at, at + 4, at + 8].map(word);
        let Some(index) = word(offset_of!(Record, site)).checked_sub(1) else {
            return time.inspect(|_| spare().push(record));
        };
        let (block, thread) =
            (triple(offset_of!(Record, block)), triple(offset_of!(Record, thread)));
        Err(Fault::at_site(&self.name, &self.fault_sites, index, block, thread))
    }

    /// # Safety
    ///
    /// As for [`Function::launch`], after [`Function::check`].
    unsafe fn dispatch(&self, call: &Call<'_>, fault: u64) -> Result<Duration, Error> {
        let short = || Error::Internal("a launch has too few bytes of arguments");
        // Any buffer's address may be held in memory, so all are made resident.
        let resident = self.heap.snapshot();
        let mut bindings = Vec::new();
        for &(index, at) in &self.layout.pointers {
            let bytes = call.arguments.get(at..).and_then(<[u8]>::first_chunk).ok_or_else(short)?;
            let address = u64::from_le_bytes(*bytes);
            bindings.push(match locate(&resident, address) {
                Some((buffer, offset)) => (index, Binding::Buffer { buffer, offset }),
                None if address == 0 => (index, Binding::Null),
                None => {
                    return Err(Error::InvalidArgument(format!(
                        "`{}` was given the address {address:#x}, which is in no buffer of {NAME}",
                        self.name
                    )));
                }
            });
        }
        for (index, range) in &self.layout.values {
            let bytes = call.arguments.get(range.clone()).ok_or_else(short)?;
            bindings.push((*index, Binding::Bytes(bytes)));
        }
        let hidden = Hidden {
            state: call.state.map_or(0, |state| state.memory().address()),
            fault,
            dimensions: call.shape.dimensions,
            dynamic_shared_bytes: call.dynamic_shared_bytes,
            stack_bytes: 0,
        };
        let constants = self.layout.constants.map(|constants| {
            let mut bytes = constants.contents(call.arguments, hidden);
            // The kernel may declare its struct rounded up to its alignment, and never empty.
            bytes.resize(bytes.len().max(1).next_multiple_of(16), 0);
            (constants.buffer_index, bytes)
        });
        bindings.extend(constants.iter().map(|(index, bytes)| (*index, Binding::Bytes(bytes))));

        let fixed = self.limits.static_threadgroup_bytes;
        let length = metal_abi::dynamic_shared_length(fixed, call.dynamic_shared_bytes.into());
        let mut threadgroup_memory = Vec::from_iter(self.layout.dynamic_shared.zip(Some(length)));
        // Each holds where its part of dynamic shared memory starts, and they are in order.
        let mut end = call.dynamic_shared_bytes;
        for &(index, at) in self.layout.locals.iter().rev() {
            let bytes = call.arguments.get(at..).and_then(<[u8]>::first_chunk).ok_or_else(short)?;
            let start = u32::from_le_bytes(*bytes);
            let length = u64::from(end.saturating_sub(start)).next_multiple_of(SHARED_GRANULE);
            threadgroup_memory.push((index, length));
            end = start;
        }
        let dispatch = Dispatch {
            threadgroups: call.shape.grid,
            threads: call.shape.block,
            bindings: &bindings,
            threadgroup_memory: &threadgroup_memory,
            resident: &resident,
        };
        // SAFETY: the buffers are the heap's, and the caller has checked and vouches for the rest.
        unsafe { self.pipeline.run(&dispatch) }
    }
}

impl Function for MetalFunction {
    fn check(&self, shape: &Shape, dynamic_shared_bytes: u32) -> Result<(), Error> {
        let Shape { grid, block, .. } = *shape;
        let (fixed, most) = (self.limits.static_threadgroup_bytes, self.shared_bytes);
        let dynamic = u64::from(dynamic_shared_bytes);
        // A thread's position in the grid has 32 bits.
        let problem = if (0..3).any(|at| grid[at].checked_mul(block[at]).is_none()) {
            format!("it runs at most {} threads along a dimension", u32::MAX)
        } else if block.into_iter().map(u64::from).product::<u64>() > self.limits.threads {
            let most = self.limits.threads;
            format!("the kernel's registers or bounds allow at most {most} threads")
        } else if let Some([x, y, z]) = self.required_block.filter(|&it| it != block.map(u64::from))
        {
            format!("the kernel requires a block of {x},{y},{z}")
        } else if fixed + dynamic.next_multiple_of(SHARED_GRANULE) > most {
            format!(
                "a block has at most {most} bytes of shared memory, and this needs {dynamic} of \
                 dynamic and {fixed} of static"
            )
        } else {
            return Ok(());
        };
        let [grid, block] = [grid, block].map(|[x, y, z]| format!("{x},{y},{z}"));
        Err(Error::InvalidLaunch(format!(
            "cannot launch `{}` on {NAME} with grid {grid} and block {block}: {problem}",
            self.name
        )))
    }

    unsafe fn launch(&self, call: &Call<'_>) -> Result<(), Error> {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.timed_launch(call) }.map(drop)
    }

    unsafe fn timed_launch(&self, call: &Call<'_>) -> Result<Duration, Error> {
        self.heap.origin.check()?;
        self.check(&call.shape, call.dynamic_shared_bytes)?;
        let mut time = Duration::ZERO;
        // SAFETY: the caller's promise is passed on, and the launch is checked.
        let mut run = || unsafe { self.watch(call) }.map(|taken| time = taken);
        match call.state {
            Some(state) if call.uses_runtime => state.with_reports(run),
            _ => run(),
        }?;
        Ok(time)
    }
}
