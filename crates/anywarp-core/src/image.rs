//! The result of a back end: code, with all that is needed to load and launch it.

use serde::{Deserialize, Serialize};

use crate::{Diagnostic, Facts, Location, Signature, Target};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Image {
    pub target: Target,
    /// The launch ABI that the code follows: [`crate::cpu_abi::VERSION`] on the CPU, and
    /// [`crate::gpu_abi::VERSION`] elsewhere.
    pub abi_version: u32,
    pub facts: Facts,
    /// In the form that the job's [`crate::Emit`] asked for.
    #[serde(with = "serde_bytes")]
    pub code: Vec<u8>,
    /// In the order of the job's `kernels`.
    pub kernels: Vec<ImageKernel>,
    pub warnings: Vec<Diagnostic>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ImageKernel {
    pub signature: Signature,
    /// The exported symbol to call.
    pub entry: String,
    pub static_shared_bytes: u64,
    /// On the CPU, working memory per running block: static shared memory included and dynamic
    /// excluded.
    pub arena_bytes: u64,
    /// On a GPU, whether the kernel takes a [`gpu_abi::Hidden`](crate::gpu_abi::Hidden).
    pub takes_hidden: bool,
    /// The places at which the kernel can stop a launch.
    pub fault_sites: Vec<FaultSite>,
}

/// A part of a kernel that does not run a warp at a time on the CPU.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Remark {
    pub location: Option<Location>,
    /// One lower-case word.
    pub kind: String,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FaultSite {
    pub kind: FaultKind,
    pub location: Option<Location>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FaultKind {
    /// A thread called `anywarp.trap`.
    Trap,
    /// Recursion used up the stack.
    StackOverflow,
    /// Every thread of a block waits at a barrier or warp operation that cannot complete.
    Deadlock,
}
