//! The records in which kernels report faults. Each launch that is running has its own.

use std::mem::offset_of;
use std::sync::{Arc, Mutex};

use anywarp_core::gpu_abi::Fault as Record;

use super::binding::Handle;
use super::context::Context;
use super::lock;
use super::memory::{GpuMemory, download};
use crate::{Error, Memory};

pub(super) struct FaultRecords {
    context: Arc<Context>,
    /// All zeroed.
    spare: Mutex<Vec<GpuMemory>>,
}

impl FaultRecords {
    pub fn new(context: &Arc<Context>) -> Self {
        Self { context: Arc::clone(context), spare: Mutex::default() }
    }

    /// Calls `launch` with a zeroed record's address, waits for the stream and reads the record.
    ///
    /// # Safety
    ///
    /// The stream is the context's.
    pub unsafe fn watch(
        &self,
        stream: Handle,
        launch: impl FnOnce(u64) -> Result<(), Error>,
    ) -> Result<Record, Error> {
        let mut bytes = [0; size_of::<Record>()];
        let spare = lock(&self.spare).pop();
        let memory = spare.map_or_else(|| GpuMemory::zeroed(&self.context, bytes.len(), 1), Ok)?;
        let launched = launch(memory.address());
        // SAFETY: the memory has this size. The wait comes after a failure too, before it is freed.
        launched.and(unsafe { download(&self.context, &mut bytes, memory.address(), stream) })?;
        let word = |at: usize| u32::from_le_bytes(std::array::from_fn(|byte| bytes[at + byte]));
        let triple = |at: usize| [at, at + 4, at + 8].map(word);
        let record = Record {
            site: word(offset_of!(Record, site)),
            block: triple(offset_of!(Record, block)),
            thread: triple(offset_of!(Record, thread)),
        };
        if record.site != 0 {
            memory.zero(stream)?;
        }
        lock(&self.spare).push(memory);
        Ok(record)
    }
}
