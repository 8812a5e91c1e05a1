//! Memory and streams that another library made for the same device.

use std::ffi::c_void;

use crate::{Buffer, Device, Element, Error, ErrorKind, Result, Scalar, Stream, UntypedBuffer};

impl Device {
    /// A buffer over `len` elements that another library allocated on this `cuda` or `hip` device,
    /// or on the CPU over the process's own memory. Nothing is copied, and dropping the buffer frees
    /// nothing. A GPU's driver is asked whether the first and last bytes are that GPU's.
    ///
    /// # Safety
    ///
    /// The memory must stay allocated while the buffer lives, and until the work that streams have
    /// queued on it is done. Its owner's work on it, and work through another buffer over the same
    /// memory, is not waited for: order it by sharing a [stream](Self::adopt_stream).
    pub unsafe fn adopt_buffer<T: Element>(&self, address: u64, len: usize) -> Result<Buffer<T>> {
        let refuse = |problem: &str| {
            let message = format!("cannot adopt {len} elements at {address:#x}: {problem}");
            Error::new(ErrorKind::InvalidArgument, message)
        };
        let bytes = len.checked_mul(size_of::<T>()).ok_or_else(|| refuse("they are too many"))?;
        if !address.is_multiple_of(align_of::<T>() as u64) {
            return Err(refuse(&format!("they must be aligned to {} bytes", align_of::<T>())));
        }
        // SAFETY: the caller's promise is passed on.
        Ok(Buffer::new(unsafe { self.adopt_untyped_buffer(T::SCALAR, address, bytes) }?, len))
    }

    /// Like [`adopt_buffer`](Self::adopt_buffer), for an element type that is known at run time.
    ///
    /// # Safety
    ///
    /// As for [`adopt_buffer`](Self::adopt_buffer).
    pub unsafe fn adopt_untyped_buffer(
        &self,
        element: Option<Scalar>,
        address: u64,
        bytes: usize,
    ) -> Result<UntypedBuffer> {
        // SAFETY: the caller's promise is passed on.
        UntypedBuffer::new(self, element, |device| unsafe { device.adopt_memory(address, bytes) })
    }

    /// A [`Stream`] that queues its work on another library's `CUstream` or `hipStream_t`, where it
    /// is in order with that library's own. Null is the default stream. Dropping the result waits
    /// for the stream, and does not destroy it.
    ///
    /// An upload, a download and a launch that may fault or print are waited for as they are queued.
    ///
    /// # Safety
    ///
    /// `handle` must be a stream of this device's driver for as long as the result lives.
    pub unsafe fn adopt_stream(&self, handle: *mut c_void) -> Result<Stream> {
        self.check_open()?;
        // SAFETY: the caller's promise is passed on.
        let queue = unsafe { self.runtime().adopt_stream(handle.expose_provenance()) };
        Ok(Stream::new(self.clone(), queue.map_err(Error::from_runtime)?))
    }
}
