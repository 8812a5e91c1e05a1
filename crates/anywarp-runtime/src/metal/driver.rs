//! The little that the device needs of Metal. Tests implement it where there is no Mac.

use std::any::Any;
use std::ptr::NonNull;
use std::sync::Arc;
use std::time::Duration;

use crate::Error;

/// An `MTLDevice` and its command queue.
pub trait Gpu: Send + Sync {
    fn properties(&self) -> Properties;

    /// Zeroed memory that the host and the GPU share. `bytes` is not 0.
    fn buffer(&self, bytes: usize) -> Result<Arc<dyn Buffer>, Error>;

    fn library(&self, metallib: &[u8]) -> Result<Box<dyn Library>, Error>;
}

#[derive(Clone, Debug)]
pub struct Properties {
    pub name: String,
    /// The major version of the system.
    pub macos: u32,
    pub memory_bytes: u64,
    pub threadgroup_bytes: u64,
}

pub trait Buffer: Any + Send + Sync {
    fn gpu_address(&self) -> u64;

    /// Where the host finds the bytes, for as long as the buffer lives.
    fn contents(&self) -> NonNull<u8>;

    fn length(&self) -> usize;
}

pub trait Library: Send + Sync {
    fn pipeline(&self, function: &str) -> Result<Box<dyn Pipeline>, Error>;
}

pub trait Pipeline: Send + Sync {
    fn limits(&self) -> Limits;

    /// The only threadgroup that it may be dispatched with, if its source names one.
    fn required_threads(&self) -> Option<[u64; 3]> {
        None
    }

    /// Runs the kernel and waits. Gives the time that the GPU took.
    ///
    /// # Safety
    ///
    /// The buffers are the same GPU's, the sizes are within the limits, and the kernel's behaviour
    /// is defined.
    unsafe fn run(&self, dispatch: &Dispatch<'_>) -> Result<Duration, Error>;
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub simd_width: u64,
    /// Per threadgroup. A kernel that needs many registers has fewer than the device's 1,024.
    pub threads: u64,
    pub static_threadgroup_bytes: u64,
}

pub struct Dispatch<'a> {
    pub threadgroups: [u32; 3],
    pub threads: [u32; 3],
    /// Each with its index in the kernel's table of buffers.
    pub bindings: &'a [(usize, Binding<'a>)],
    /// Indices and lengths, which are multiples of 16.
    pub threadgroup_memory: &'a [(usize, u64)],
    /// What the kernel may reach through addresses that it loads.
    pub resident: &'a [Arc<dyn Buffer>],
}

pub enum Binding<'a> {
    Null,
    /// `offset` is less than the buffer's length.
    Buffer {
        buffer: &'a dyn Buffer,
        offset: usize,
    },
    /// Not empty. They are copied.
    Bytes(&'a [u8]),
}
