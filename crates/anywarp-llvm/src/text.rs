//! Strings and byte buffers that cross the C API.

use std::ffi::{CStr, CString, c_char};

use llvm_sys::prelude::LLVMMemoryBufferRef;

pub(crate) const UNNAMED: *const c_char = c"".as_ptr();

/// A NUL byte cannot be passed, so it is left out.
pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "")).unwrap_or_default()
}

/// Copies `length` bytes that LLVM owns.
pub(crate) fn copy_bytes(start: *const c_char, length: usize) -> Vec<u8> {
    if start.is_null() {
        return Vec::new();
    }
    // SAFETY: callers pass a pointer and a length that LLVM has just returned together.
    unsafe { std::slice::from_raw_parts(start.cast(), length) }.to_vec()
}

pub(crate) fn copy_text(start: *const c_char, length: usize) -> String {
    String::from_utf8_lossy(&copy_bytes(start, length)).into_owned()
}

/// Copies a NUL-terminated string that LLVM owns.
pub(crate) fn copy_c_string(text: *const c_char) -> String {
    if text.is_null() {
        return String::new();
    }
    // SAFETY: callers pass a NUL-terminated string that LLVM has just returned.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}

/// Copies and frees a message that LLVM allocated for the caller.
pub(crate) fn take_message(message: *mut c_char) -> String {
    let text = copy_c_string(message);
    llvm!(LLVMDisposeMessage(message));
    text
}

pub(crate) struct MemoryBuffer(pub(crate) LLVMMemoryBufferRef);

impl MemoryBuffer {
    pub(crate) fn copy_of(bytes: &[u8], name: &str) -> Self {
        let (name, start) = (c_string(name), bytes.as_ptr().cast());
        Self(llvm!(LLVMCreateMemoryBufferWithMemoryRangeCopy(start, bytes.len(), name.as_ptr())))
    }

    pub(crate) fn to_vec(&self) -> Vec<u8> {
        copy_bytes(llvm!(LLVMGetBufferStart(self.0)), llvm!(LLVMGetBufferSize(self.0)))
    }
}

impl Drop for MemoryBuffer {
    fn drop(&mut self) {
        llvm!(LLVMDisposeMemoryBuffer(self.0));
    }
}
