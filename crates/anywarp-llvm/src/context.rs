//! The owner of all types and constants. Use one per job.

use std::cell::RefCell;
use std::ffi::c_void;
use std::rc::Rc;

use llvm_sys::LLVMDiagnosticSeverity;
use llvm_sys::prelude::{LLVMContextRef, LLVMDiagnosticInfoRef};

use crate::text::take_message;
use crate::{Error, Result, Type, Value, raw_array};

pub struct Context {
    pub(crate) raw: LLVMContextRef,
    /// What LLVM reported through the context. Without a handler it would print and exit.
    errors: Rc<RefCell<Vec<String>>>,
}

extern "C" fn record_error(diagnostic: LLVMDiagnosticInfoRef, errors: *mut c_void) {
    if llvm!(LLVMGetDiagInfoSeverity(diagnostic)) == LLVMDiagnosticSeverity::LLVMDSError {
        // SAFETY: this is the context's `errors`, which is dropped after the context is disposed.
        let errors = unsafe { &*errors.cast::<RefCell<Vec<String>>>() };
        errors.borrow_mut().push(take_message(llvm!(LLVMGetDiagInfoDescription(diagnostic))));
    }
}

impl Default for Context {
    fn default() -> Self {
        let context = Self { raw: llvm!(LLVMContextCreate()), errors: Rc::default() };
        let errors = Rc::as_ptr(&context.errors).cast_mut().cast();
        llvm!(LLVMContextSetDiagnosticHandler(context.raw, Some(record_error), errors));
        context
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        llvm!(LLVMContextDispose(self.raw));
    }
}

impl Context {
    /// Fails if LLVM has reported errors since the last call, or if `failed`.
    pub(crate) fn check(&self, failed: bool) -> Result<()> {
        let errors = self.errors.take();
        if failed || !errors.is_empty() { Err(Error(errors.join("\n"))) } else { Ok(()) }
    }

    pub fn void(&self) -> Type<'_> {
        Type::wrap(llvm!(LLVMVoidTypeInContext(self.raw)))
    }

    pub fn int(&self, bits: u32) -> Type<'_> {
        Type::wrap(llvm!(LLVMIntTypeInContext(self.raw, bits)))
    }

    pub fn f16(&self) -> Type<'_> {
        Type::wrap(llvm!(LLVMHalfTypeInContext(self.raw)))
    }

    pub fn f32(&self) -> Type<'_> {
        Type::wrap(llvm!(LLVMFloatTypeInContext(self.raw)))
    }

    pub fn f64(&self) -> Type<'_> {
        Type::wrap(llvm!(LLVMDoubleTypeInContext(self.raw)))
    }

    pub fn pointer(&self, address_space: u32) -> Type<'_> {
        Type::wrap(llvm!(LLVMPointerTypeInContext(self.raw, address_space)))
    }

    pub fn struct_of<'c>(&'c self, fields: &[Type<'c>]) -> Type<'c> {
        let count = fields.len() as u32;
        Type::wrap(llvm!(LLVMStructTypeInContext(self.raw, raw_array(fields), count, 0)))
    }

    pub fn const_bool(&self, value: bool) -> Value<'_> {
        self.int(1).constant(value.into())
    }

    pub fn const_i32(&self, value: u32) -> Value<'_> {
        self.int(32).constant(value.into())
    }

    pub fn const_i64(&self, value: u64) -> Value<'_> {
        self.int(64).constant(value as i64)
    }

    /// The number by which atomics name a synchronisation scope. `""` is the whole system.
    pub fn sync_scope(&self, name: &str) -> u32 {
        llvm!(LLVMGetSyncScopeID(self.raw, name.as_ptr().cast(), name.len()))
    }
}
