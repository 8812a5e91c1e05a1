//! Passing handles to and from C++ code, for what the C API lacks.

use std::ffi::c_void;

use crate::{Context, Module, Value};

impl Context {
    /// The `LLVMContextRef`.
    pub fn as_raw(&self) -> *mut c_void {
        self.raw.cast()
    }
}

impl Value<'_> {
    /// The `LLVMValueRef`.
    pub fn as_raw(self) -> *mut c_void {
        self.0.cast()
    }
}

impl<'c> Module<'c> {
    /// Takes ownership of an `LLVMModuleRef`; `None` if it is null.
    ///
    /// # Safety
    ///
    /// `raw` is null, or a module of `context` that nothing else owns.
    pub unsafe fn from_raw(context: &'c Context, raw: *mut c_void) -> Option<Self> {
        (!raw.is_null()).then(|| Self { raw: raw.cast(), context })
    }
}
