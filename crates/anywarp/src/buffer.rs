//! Memory on a device.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use anywarp_runtime::Memory;

use crate::pending::Pending;
use crate::{Device, Error, ErrorKind, Module, Result, Scalar, global};

/// A type that buffers hold, and that kernels take by value.
///
/// For a `#[repr(C)]` struct, derive [`bytemuck::Pod`] and write `impl Element for Particle {}`.
pub trait Element: bytemuck::Pod {
    /// The one scalar type that this type is made of, which decides the pointers that its buffers
    /// fit. With `None` they fit only `void*`, `char*` and pointers to structs.
    const SCALAR: Option<Scalar> = None;
}

impl<T: Element, const N: usize> Element for [T; N] {
    const SCALAR: Option<Scalar> = T::SCALAR;
}

/// Device memory whose element type is known only at run time. It is aligned to 256 bytes or more,
/// unless it is adopted.
pub struct UntypedBuffer {
    /// Shared with the queued work that uses it.
    memory: Arc<dyn Memory>,
    pending: Pending,
    device: Device,
    element: Option<Scalar>,
    bytes: usize,
}

impl UntypedBuffer {
    pub(crate) fn new(
        device: &Device,
        element: Option<Scalar>,
        make: impl FnOnce(
            &dyn anywarp_runtime::Device,
        ) -> Result<Box<dyn Memory>, anywarp_runtime::Error>,
    ) -> Result<Self> {
        device.check_open()?;
        let memory = make(device.runtime()).map_err(Error::from_runtime)?;
        Ok(Self {
            bytes: memory.size(),
            memory: memory.into(),
            pending: Pending::new(),
            device: device.clone(),
            element,
        })
    }

    /// The scalar type that the contents are made of.
    pub fn element(&self) -> Option<Scalar> {
        self.element
    }

    /// The size in bytes.
    pub fn size(&self) -> usize {
        self.bytes
    }

    /// The address that kernels see, for a pointer inside a struct or another buffer.
    pub fn address(&self) -> u64 {
        self.memory.address()
    }

    /// Calls `read` with the contents. On the CPU nothing is copied.
    pub fn read<R>(&self, read: impl FnOnce(&[u8]) -> R) -> Result<R> {
        let (mut read, mut result) = (Some(read), None);
        let mut visit = |bytes: &[u8]| result = read.take().map(|read| read(bytes));
        self.pending.wait()?;
        self.memory.read(0..self.bytes, &mut visit).map_err(Error::from_runtime)?;
        result.ok_or_else(not_visited)
    }

    /// Calls `modify` with the contents, and keeps its changes. On the CPU nothing is copied.
    pub fn modify<R>(&mut self, modify: impl FnOnce(&mut [u8]) -> R) -> Result<R> {
        let (mut modify, mut result) = (Some(modify), None);
        let mut visit = |bytes: &mut [u8]| result = modify.take().map(|modify| modify(bytes));
        self.pending.wait()?;
        self.memory.modify(0..self.bytes, &mut visit).map_err(Error::from_runtime)?;
        result.ok_or_else(not_visited)
    }

    pub(crate) fn memory(&self) -> Arc<dyn Memory> {
        Arc::clone(&self.memory)
    }

    pub(crate) fn pending(&self) -> &Pending {
        &self.pending
    }

    pub(crate) fn device(&self) -> &Device {
        &self.device
    }
}

/// For `anywarp-py`.
#[doc(hidden)]
impl UntypedBuffer {
    /// Replaces the contents, without fetching them from a GPU first.
    pub fn write_bytes(&mut self, bytes: &[u8]) -> Result<()> {
        check_lengths(bytes.len(), self.bytes)?;
        self.pending.wait()?;
        self.memory.write(0, bytes).map_err(Error::from_runtime)
    }
}

/// For `anywarp-py`. The addresses are valid while the module is loaded.
#[doc(hidden)]
impl Module {
    /// Where the variables and the heap lie on the device.
    pub fn state_addresses(&self) -> Range<u64> {
        self.0.state_addresses.clone()
    }

    /// Where a variable lies on the device.
    pub fn global_address(&self, name: &str) -> Result<u64> {
        let variable = global::readable::<u8>(self.program().unit(), name)?;
        if self.program().foreign().is_some() {
            let message =
                format!("cannot give the address of `{name}` in another compiler's image");
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        Ok(self.0.state_addresses.start + variable.offset)
    }
}

pub(crate) fn check_lengths(from: usize, to: usize) -> Result<()> {
    if from == to {
        return Ok(());
    }
    let message = format!("cannot copy {from} elements to a buffer of {to}");
    Err(Error::new(ErrorKind::InvalidArgument, message))
}

fn not_visited() -> Error {
    Error::new(ErrorKind::Internal, "the device did not give the buffer's contents")
}

/// An array in device memory. It is aligned to 256 bytes or more, unless it is adopted.
///
/// Reading or changing it first waits for the work that [`Stream`](crate::Stream)s have queued on
/// it. If that failed, and the stream has not been synchronised since, the failure is the error.
pub struct Buffer<T> {
    untyped: UntypedBuffer,
    len: usize,
    elements: PhantomData<T>,
}

impl<T: Element> Buffer<T> {
    pub(crate) fn new(untyped: UntypedBuffer, len: usize) -> Self {
        const { assert!(size_of::<T>() > 0, "a buffer's elements must have a size") };
        Self { untyped, len, elements: PhantomData }
    }

    /// How many elements there are.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The address that kernels see, for a pointer inside a struct or another buffer.
    pub fn address(&self) -> u64 {
        self.untyped.address()
    }

    /// A copy of the contents.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut elements = bytemuck::try_zeroed_vec(self.len).map_err(|()| {
            Error::new(
                ErrorKind::OutOfMemory,
                format!("cannot copy {} elements to the host", self.len),
            )
        })?;
        let UntypedBuffer { pending, memory, .. } = &self.untyped;
        pending.wait()?;
        memory
            .read_into(0, bytemuck::cast_slice_mut(&mut elements))
            .map_err(Error::from_runtime)?;
        Ok(elements)
    }

    /// Replaces the contents with as many `elements`. Unlike [`modify`](Self::modify), it does not
    /// fetch them from a GPU first.
    pub fn write(&mut self, elements: &[T]) -> Result<()> {
        check_lengths(elements.len(), self.len)?;
        self.untyped.pending.wait()?;
        self.untyped.memory.write(0, bytemuck::cast_slice(elements)).map_err(Error::from_runtime)
    }

    /// Calls `read` with the contents. On the CPU nothing is copied.
    pub fn read<R>(&self, read: impl FnOnce(&[T]) -> R) -> Result<R> {
        self.untyped.read(|bytes| read(bytemuck::cast_slice(bytes)))
    }

    /// Calls `modify` with the contents, and keeps its changes. On the CPU nothing is copied.
    pub fn modify<R>(&mut self, modify: impl FnOnce(&mut [T]) -> R) -> Result<R> {
        self.untyped.modify(|bytes| modify(bytemuck::cast_slice_mut(bytes)))
    }

    pub(crate) fn untyped(&self) -> &UntypedBuffer {
        &self.untyped
    }
}

impl fmt::Debug for UntypedBuffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UntypedBuffer")
            .field("element", &self.element)
            .field("size", &self.bytes)
            .finish_non_exhaustive()
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Buffer").field("len", &self.len).finish_non_exhaustive()
    }
}
