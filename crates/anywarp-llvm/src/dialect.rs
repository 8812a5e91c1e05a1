//! The parts of a module in which front ends differ: conventions, metadata, aliases and raw data.

use std::iter::successors;

use llvm_sys::prelude::LLVMValueRef;
use llvm_sys::{LLVMDLLStorageClass, LLVMVisibility};

use crate::text::{copy_bytes, copy_c_string, copy_text};
use crate::{Context, Module, SourceLine, Type, Value, ValueKind};

// llvm-sys declares the length as an input, whereas in llvm-c/Core.h it is an output.
unsafe extern "C" {
    #[link_name = "LLVMGetRawDataValues"]
    fn raw_data_values(constant: LLVMValueRef, length: *mut usize) -> *const std::ffi::c_char;
}

impl Context {
    /// A constant array of `i8`.
    pub fn const_bytes(&self, bytes: &[u8]) -> Value<'_> {
        let start = bytes.as_ptr().cast();
        Value::wrap(llvm!(LLVMConstStringInContext2(self.raw, start, bytes.len(), 1)))
    }
}

impl<'c> Module<'c> {
    /// Empty if the module names no data layout.
    pub fn layout_text(&self) -> String {
        copy_c_string(llvm!(LLVMGetDataLayoutStr(self.raw)))
    }

    /// The value of a module flag that is an integer.
    pub fn integer_flag(&self, key: &str) -> Option<u64> {
        let mut flag = llvm!(LLVMGetModuleFlag(self.raw, key.as_ptr().cast(), key.len()));
        // Only a node's operands can be read as values, so the flag is wrapped in one.
        let node = llvm!(LLVMMDNodeInContext2(self.context.raw, &mut flag, 1));
        let mut operand = std::ptr::null_mut();
        llvm!(LLVMGetMDNodeOperands(
            llvm!(LLVMMetadataAsValue(self.context.raw, node)),
            &mut operand
        ));
        Value::wrap_nullable(operand)?.as_u64()
    }

    pub fn has_top_level_assembly(&self) -> bool {
        !self.top_level_assembly().is_empty()
    }

    pub fn top_level_assembly(&self) -> String {
        let mut length = 0;
        let start = llvm!(LLVMGetModuleInlineAsm(self.raw, &mut length));
        // SAFETY: LLVM lends `length` bytes, which are never at a null address.
        String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(start.cast(), length) }).into()
    }

    pub fn has_ifuncs(&self) -> bool {
        !llvm!(LLVMGetFirstGlobalIFunc(self.raw)).is_null()
    }

    /// An alias's one operand is what it stands for.
    pub fn aliases(&self) -> Vec<Value<'c>> {
        let first = Value::wrap_nullable(llvm!(LLVMGetFirstGlobalAlias(self.raw)));
        successors(first, |a| Value::wrap_nullable(llvm!(LLVMGetNextGlobalAlias(a.0)))).collect()
    }
}

impl<'c> Value<'c> {
    /// Of a function or a call; LLVM's number for it, which is 0 for C.
    pub fn calling_convention(self) -> u32 {
        match self.is_function() {
            true => llvm!(LLVMGetFunctionCallConv(self.0)),
            false => llvm!(LLVMGetInstructionCallConv(self.0)),
        }
    }

    /// Of a function or a call.
    pub fn set_calling_convention(self, convention: u32) {
        match self.is_function() {
            true => llvm!(LLVMSetFunctionCallConv(self.0, convention)),
            false => llvm!(LLVMSetInstructionCallConv(self.0, convention)),
        }
    }

    /// Of a call; removes `tail` and `musttail`.
    pub fn clear_tail_call(self) {
        llvm!(LLVMSetTailCall(self.0, 0));
    }

    /// Of a function or variable: no section, no comdat and default visibility.
    pub fn clear_object_file_properties(self) {
        llvm!(LLVMSetSection(self.0, c"".as_ptr()));
        llvm!(LLVMSetVisibility(self.0, LLVMVisibility::LLVMDefaultVisibility));
        llvm!(LLVMSetDLLStorageClass(self.0, LLVMDLLStorageClass::LLVMDefaultStorageClass));
        llvm!(comdat::LLVMSetComdat(self.0, std::ptr::null_mut()));
    }

    /// Of a function that has no landing pads.
    pub fn clear_personality(self) {
        llvm!(LLVMSetPersonalityFn(self.0, std::ptr::null_mut()));
    }

    /// Of a function or variable.
    pub fn clear_metadata(self) {
        llvm!(LLVMGlobalClearMetadata(self.0));
    }

    /// Of a variable.
    pub fn is_externally_initialised(self) -> bool {
        llvm!(LLVMIsExternallyInitialized(self.0)) != 0
    }

    /// Of a variable.
    pub fn is_thread_local(self) -> bool {
        llvm!(LLVMIsThreadLocal(self.0)) != 0
    }

    /// Where a function is defined, if it has line tables.
    pub fn definition_line(self) -> Option<SourceLine> {
        let mut length = 0;
        let name = llvm!(LLVMGetDebugLocFilename(self.0, &mut length));
        let (file, line) = (copy_text(name, length as usize), llvm!(LLVMGetDebugLocLine(self.0)));
        (!file.is_empty()).then_some(SourceLine { file, line, column: 0 })
    }

    /// A constant integer as a constant pointer.
    pub fn constant_to_pointer(self, pointer: Type<'c>) -> Self {
        Self::wrap(llvm!(LLVMConstIntToPtr(self.0, pointer.0)))
    }

    /// The bytes of a constant array or vector of plain numbers, in the host's byte order; `None`
    /// for any other value.
    pub fn raw_data(self) -> Option<Vec<u8>> {
        use ValueKind::{LLVMConstantDataArrayValueKind, LLVMConstantDataVectorValueKind};
        matches!(self.kind(), LLVMConstantDataArrayValueKind | LLVMConstantDataVectorValueKind)
            .then(|| {
                let mut length = 0;
                // SAFETY: the constant is of a kind that holds raw data, and `length` is writable.
                let start = unsafe { raw_data_values(self.0, &mut length) };
                copy_bytes(start, length)
            })
    }

    /// The operands of the node that a function has attached as `kind`; empty if there is none.
    /// An operand is a constant, a metadata string or node, or `None`.
    pub fn attached_operands(self, kind: &str) -> Vec<Option<Self>> {
        let context = llvm!(LLVMGetTypeContext(self.ty().0));
        let kind =
            llvm!(LLVMGetMDKindIDInContext(context, kind.as_ptr().cast(), kind.len() as u32));
        let mut count = 0;
        let entries = llvm!(LLVMGlobalCopyAllMetadata(self.0, &mut count));
        let node = (0..count as u32)
            .find(|&index| llvm!(LLVMValueMetadataEntriesGetKind(entries, index)) == kind)
            .map(|index| llvm!(LLVMValueMetadataEntriesGetMetadata(entries, index)));
        llvm!(LLVMDisposeValueMetadataEntries(entries));
        let Some(node) = node else { return Vec::new() };
        let node = llvm!(LLVMMetadataAsValue(context, node));
        let mut operands: Vec<LLVMValueRef> =
            vec![std::ptr::null_mut(); llvm!(LLVMGetMDNodeNumOperands(node)) as usize];
        llvm!(LLVMGetMDNodeOperands(node, operands.as_mut_ptr()));
        operands.into_iter().map(Self::wrap_nullable).collect()
    }

    /// The text of a metadata string; `None` for any other value.
    pub fn as_metadata_text(self) -> Option<String> {
        let mut length = 0;
        let start = llvm!(LLVMGetMDString(self.0, &mut length));
        (!start.is_null()).then(|| copy_text(start, length as usize))
    }
}
