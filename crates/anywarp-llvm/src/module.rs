//! Modules: reading, writing, linking and optimising them, and the globals that they hold.

use std::iter::successors;
use std::marker::PhantomData;
use std::ptr::null_mut;

use llvm_sys::analysis::LLVMVerifierFailureAction::LLVMReturnStatusAction;
use llvm_sys::error::LLVMErrorRef;
use llvm_sys::prelude::LLVMModuleRef;

use crate::text::{MemoryBuffer, c_string, copy_c_string, take_message};
use crate::{Context, DataLayout, Error, Result, TargetMachine, Type, Value, raw_array};

pub struct Module<'c> {
    pub(crate) raw: LLVMModuleRef,
    pub(crate) context: &'c Context,
}

impl Drop for Module<'_> {
    fn drop(&mut self) {
        llvm!(LLVMDisposeModule(self.raw));
    }
}

impl Clone for Module<'_> {
    fn clone(&self) -> Self {
        Self { raw: llvm!(LLVMCloneModule(self.raw)), context: self.context }
    }
}

impl<'c> Module<'c> {
    pub fn new(context: &'c Context, name: &str) -> Self {
        let name = c_string(name);
        Self { raw: llvm!(LLVMModuleCreateWithNameInContext(name.as_ptr(), context.raw)), context }
    }

    /// Reads text or bitcode. `name` appears in error messages.
    pub fn parse(context: &'c Context, bytes: &[u8], name: &str) -> Result<Self> {
        let buffer = MemoryBuffer::copy_of(bytes, name);
        let (mut raw, mut message) = (null_mut(), null_mut());
        if llvm!(ir_reader::LLVMParseIRInContext2(context.raw, buffer.0, &mut raw, &mut message))
            != 0
        {
            return Err(Error(take_message(message)));
        }
        let module = Self { raw, context };
        context.check(false).map(|()| module)
    }

    pub fn context(&self) -> &'c Context {
        self.context
    }

    pub fn to_bitcode(&self) -> Vec<u8> {
        MemoryBuffer(llvm!(bit_writer::LLVMWriteBitcodeToMemoryBuffer(self.raw))).to_vec()
    }

    pub fn to_text(&self) -> String {
        take_message(llvm!(LLVMPrintModuleToString(self.raw)))
    }

    pub fn verify(&self) -> Result<()> {
        let mut message = null_mut();
        let broken =
            llvm!(analysis::LLVMVerifyModule(self.raw, LLVMReturnStatusAction, &mut message));
        let message = take_message(message);
        if broken == 0 { Ok(()) } else { Err(Error(message)) }
    }

    /// Moves `other` into this module. Declarations that it defines are replaced, and their handles
    /// end.
    pub fn link(&self, other: Self) -> Result<()> {
        // LLVM destroys the source module.
        let other = std::mem::ManuallyDrop::new(other);
        self.context.check(llvm!(linker::LLVMLinkModules2(self.raw, other.raw)) != 0)
    }

    /// Runs a pipeline in the syntax of `opt -passes`, with LLVM's vectorisers off.
    pub fn run_passes(&self, pipeline: &str, machine: Option<&TargetMachine>) -> Result<()> {
        use llvm_sys::transforms::pass_builder as passes;
        self.with_pass_options(pipeline, machine, |pipeline, machine, options| {
            // SAFETY: the module is live, and `with_pass_options` lends live arguments.
            unsafe { passes::LLVMRunPasses(self.raw, pipeline, machine, options) }
        })
    }

    /// Runs function passes on one function of this module.
    pub fn run_function_passes(
        &self,
        function: Value<'c>,
        pipeline: &str,
        machine: Option<&TargetMachine>,
    ) -> Result<()> {
        use llvm_sys::transforms::pass_builder as passes;
        self.with_pass_options(pipeline, machine, |pipeline, machine, options| {
            // SAFETY: the function is live, and `with_pass_options` lends live arguments.
            unsafe { passes::LLVMRunPassesOnFunction(function.0, pipeline, machine, options) }
        })
    }

    fn with_pass_options(
        &self,
        pipeline: &str,
        machine: Option<&TargetMachine>,
        run: impl FnOnce(
            *const std::ffi::c_char,
            llvm_sys::target_machine::LLVMTargetMachineRef,
            llvm_sys::transforms::pass_builder::LLVMPassBuilderOptionsRef,
        ) -> LLVMErrorRef,
    ) -> Result<()> {
        use llvm_sys::transforms::pass_builder as passes;
        let pipeline = c_string(pipeline);
        // SAFETY: the options are created, lent and disposed here, in that order.
        let error = unsafe {
            let options = passes::LLVMCreatePassBuilderOptions();
            passes::LLVMPassBuilderOptionsSetLoopVectorization(options, 0);
            passes::LLVMPassBuilderOptionsSetLoopInterleaving(options, 0);
            passes::LLVMPassBuilderOptionsSetSLPVectorization(options, 0);
            let error = run(pipeline.as_ptr(), machine.map_or(null_mut(), |m| m.raw), options);
            passes::LLVMDisposePassBuilderOptions(options);
            error
        };
        if error.is_null() {
            return self.context.check(false);
        }
        let message = llvm!(error::LLVMGetErrorMessage(error));
        let text = copy_c_string(message);
        llvm!(error::LLVMDisposeErrorMessage(message));
        Err(Error(text))
    }

    pub fn triple(&self) -> String {
        copy_c_string(llvm!(LLVMGetTarget(self.raw)))
    }

    pub fn set_triple(&self, triple: &str) {
        let triple = c_string(triple);
        llvm!(LLVMSetTarget(self.raw, triple.as_ptr()));
    }

    pub fn layout(&self) -> DataLayout<'_> {
        DataLayout(llvm!(target::LLVMGetModuleDataLayout(self.raw)), PhantomData)
    }

    /// `layout` must be well formed.
    pub fn set_layout(&self, layout: &str) {
        let layout = c_string(layout);
        llvm!(LLVMSetDataLayout(self.raw, layout.as_ptr()));
    }

    pub fn strip_debug_info(&self) {
        llvm!(debuginfo::LLVMStripModuleDebugInfo(self.raw));
    }

    pub fn functions(&self) -> Vec<Value<'c>> {
        let first = Value::wrap_nullable(llvm!(LLVMGetFirstFunction(self.raw)));
        successors(first, |f| Value::wrap_nullable(llvm!(LLVMGetNextFunction(f.0)))).collect()
    }

    pub fn function(&self, name: &str) -> Option<Value<'c>> {
        let raw = llvm!(LLVMGetNamedFunctionWithLength(self.raw, name.as_ptr().cast(), name.len()));
        Value::wrap_nullable(raw)
    }

    /// Adds a function; LLVM changes the name if it is taken.
    pub fn add_function(&self, name: &str, ty: Type<'c>) -> Value<'c> {
        let name = c_string(name);
        Value::wrap(llvm!(LLVMAddFunction(self.raw, name.as_ptr(), ty.0)))
    }

    /// The function of this name, which is declared with type `ty` if it is missing.
    pub fn declare(&self, name: &str, ty: Type<'c>) -> Value<'c> {
        self.function(name).unwrap_or_else(|| self.add_function(name, ty))
    }

    /// Declares one of LLVM's intrinsics, which `name` must be, for its overloaded types.
    pub fn intrinsic(&self, name: &str, overloads: &[Type<'c>]) -> Value<'c> {
        let id = llvm!(LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len()));
        let (types, count) = (raw_array(overloads), overloads.len());
        Value::wrap(llvm!(LLVMGetIntrinsicDeclaration(self.raw, id, types, count)))
    }

    pub fn globals(&self) -> Vec<Value<'c>> {
        let first = Value::wrap_nullable(llvm!(LLVMGetFirstGlobal(self.raw)));
        successors(first, |g| Value::wrap_nullable(llvm!(LLVMGetNextGlobal(g.0)))).collect()
    }

    pub fn global(&self, name: &str) -> Option<Value<'c>> {
        let raw = llvm!(LLVMGetNamedGlobalWithLength(self.raw, name.as_ptr().cast(), name.len()));
        Value::wrap_nullable(raw)
    }

    pub fn add_global(&self, name: &str, ty: Type<'c>, address_space: u32) -> Value<'c> {
        let name = c_string(name);
        Value::wrap(llvm!(LLVMAddGlobalInAddressSpace(
            self.raw,
            ty.0,
            name.as_ptr(),
            address_space
        )))
    }
}
