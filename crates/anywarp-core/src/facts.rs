//! What a variant of a kernel may assume, and which assumptions that kernel can use.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What an image may assume about its launches. The default assumes only that they have no
/// global offset.
///
/// Other facts never change a kernel's parameters or results. A job with facts about parameters
/// has one kernel. Lists are in ascending order, so that equal facts give equal keys.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Facts {
    pub block: Option<[u32; 3]>,
    pub grid: Option<[u32; 3]>,
    /// Whole scalars, null pointers, and parts of structs and vectors.
    pub values: Vec<KnownBytes>,
    /// All that pointers point to. Each is [`ParameterUse::can_fold_contents`], and no parameter
    /// that is written overlaps it.
    pub arrays: Vec<KnownBytes>,
    /// A bit for each of the first 64 parameters that is a pointer, not null, and a multiple of
    /// [`Self::ALIGNMENT`].
    pub aligned: u64,
    /// A bit for each of the first 64 parameters that is [`ParameterUse::can_be_distinct`], and
    /// overlaps another only if neither is written.
    pub distinct: u64,
    /// Lifts the one assumption of the default: that the global offset is zero. The kernels then
    /// take it, as [`Signature::with_global_offset`](crate::Signature::with_global_offset) says.
    pub takes_offset: bool,
    /// Asks for a checked image, which is [stepped](crate::stepped_abi). Only the CPU has them.
    pub checks: bool,
}

impl Facts {
    pub const ALIGNMENT: u64 = 64;
    /// The size of the largest of `arrays`.
    pub const ARRAY_BYTES: usize = 4096;

    pub fn of_block(block: Option<[u32; 3]>) -> Self {
        Self { block, ..Self::default() }
    }
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct KnownBytes {
    pub parameter: u32,
    /// From the start of the parameter; 0 for an array.
    pub offset: u32,
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
}

/// Leaves the values out of logs.
impl fmt::Debug for KnownBytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let end = self.offset as usize + self.bytes.len();
        write!(f, "bytes {}..{end} of parameter {}", self.offset, self.parameter)
    }
}

/// What a kernel does with one parameter, on any target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ParameterUse {
    pub is_used: bool,
    /// The kernel may write through this pointer, or to this struct.
    pub is_written: bool,
    /// A copy of what it points to would serve as well: the kernel only reads that, never looks at
    /// the address, and cannot reach the same memory to write it but through another parameter.
    pub can_fold_contents: bool,
    /// It may be `noalias` if the other parameters keep clear of it.
    pub can_be_distinct: bool,
}

impl ParameterUse {
    /// What is safe to say of any parameter.
    pub const UNKNOWN: Self =
        Self { is_used: true, is_written: true, can_fold_contents: false, can_be_distinct: false };
}
