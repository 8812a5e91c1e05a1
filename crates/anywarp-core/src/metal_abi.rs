//! How the runtime binds a launch on Metal, where a kernel takes nothing by value.
//!
//! | Index | Bound to |
//! |---|---|
//! | buffers from 0 | the parameters that are pointers, in order |
//! | the next buffer | the *constants*, if the kernel has other parameters or `takes_hidden` |
//! | threadgroup memory [`DYNAMIC_SHARED_INDEX`] | dynamic shared memory |
//!
//! The constants are the signature's argument buffer, whose pointer parameters are not read, and
//! then a [`Hidden`] if the kernel takes one. Every address in memory (in a struct, in the
//! [`Hidden`], in the module's state) is a buffer's `gpuAddress` plus an offset, and the launch must
//! make those buffers resident. Faults are recorded as [`gpu_abi`](crate::gpu_abi) says.
//!
//! The code needs SIMD-groups of 32 threads.

use crate::gpu_abi::Hidden;
use crate::{Signature, Type};

/// The size of a kernel's table of buffers.
pub const BUFFERS: usize = 31;
/// Static and dynamic shared memory together, per block.
pub const SHARED_BYTES: u64 = 32 << 10;
/// Metal counts threadgroup memory in multiples of this, and aligns it no further.
pub const SHARED_GRANULE: u64 = 16;
pub const DYNAMIC_SHARED_INDEX: usize = 0;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bindings {
    /// For each buffer index from 0, the position of its parameter in the signature.
    pub pointers: Vec<usize>,
    pub constants: Option<Constants>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Constants {
    pub buffer_index: usize,
    pub bytes: u64,
    pub hidden_offset: Option<u64>,
}

impl Bindings {
    pub fn new(signature: &Signature, takes_hidden: bool) -> Self {
        let parameters = &signature.parameters;
        let is_pointer = |&index: &usize| matches!(parameters[index].ty, Type::Pointer { .. });
        let pointers: Vec<usize> = (0..parameters.len()).filter(is_pointer).collect();
        let hidden_offset = takes_hidden
            .then(|| signature.argument_bytes.next_multiple_of(align_of::<Hidden>() as u64));
        let constants = (takes_hidden || pointers.len() < parameters.len()).then(|| Constants {
            buffer_index: pointers.len(),
            bytes: hidden_offset
                .map_or(signature.argument_bytes, |at| at + size_of::<Hidden>() as u64),
            hidden_offset,
        });
        Self { pointers, constants }
    }

    pub fn buffer_count(&self) -> usize {
        self.pointers.len() + usize::from(self.constants.is_some())
    }
}

impl Constants {
    /// The buffer's contents, for a launch with this argument buffer.
    pub fn contents(self, arguments: &[u8], hidden: Hidden) -> Vec<u8> {
        let mut bytes = arguments.to_vec();
        bytes.resize(self.hidden_offset.unwrap_or(self.bytes) as usize, 0);
        bytes.extend(self.hidden_offset.iter().flat_map(|_| hidden.to_bytes()));
        bytes
    }
}

/// The length to set at [`DYNAMIC_SHARED_INDEX`]. Metal wants one for a kernel that declares the
/// memory even if the launch asks for none, so this is 0 only where there is no room.
pub fn dynamic_shared_length(static_bytes: u64, dynamic_bytes: u64) -> u64 {
    let least = SHARED_GRANULE * u64::from(static_bytes + SHARED_GRANULE <= SHARED_BYTES);
    dynamic_bytes.next_multiple_of(SHARED_GRANULE).max(least)
}
