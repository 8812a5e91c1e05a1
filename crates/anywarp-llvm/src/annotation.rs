//! Making metadata, for formats that describe a module with it.

use llvm_sys::prelude::LLVMMetadataRef;

use crate::text::c_string;
use crate::{Context, Module, Value};

impl Context {
    /// A metadata string.
    pub fn annotation_text(&self, text: &str) -> Value<'_> {
        let string = llvm!(LLVMMDStringInContext2(self.raw, text.as_ptr().cast(), text.len()));
        Value::wrap(llvm!(LLVMMetadataAsValue(self.raw, string)))
    }

    /// A constant array of `i32`.
    pub fn const_words(&self, words: &[u32]) -> Value<'_> {
        let mut words: Vec<_> = words.iter().map(|&word| self.const_i32(word).0).collect();
        Value::wrap(llvm!(LLVMConstArray2(self.int(32).0, words.as_mut_ptr(), words.len() as u64)))
    }

    /// A metadata node of constants, metadata strings and other nodes.
    pub fn annotation<'c>(&'c self, operands: &[Value<'c>]) -> Value<'c> {
        let mut operands: Vec<LLVMMetadataRef> =
            operands.iter().map(|operand| llvm!(LLVMValueAsMetadata(operand.0))).collect();
        let node = llvm!(LLVMMDNodeInContext2(self.raw, operands.as_mut_ptr(), operands.len()));
        Value::wrap(llvm!(LLVMMetadataAsValue(self.raw, node)))
    }
}

impl<'c> Module<'c> {
    /// Appends a node to the module's list `name`.
    pub fn annotate(&self, name: &str, node: Value<'c>) {
        let name = c_string(name);
        llvm!(LLVMAddNamedMetadataOperand(self.raw, name.as_ptr(), node.0));
    }
}
