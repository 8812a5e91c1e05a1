//! Making metadata, for formats that describe a module with it.

use llvm_sys::prelude::LLVMMetadataRef;

use crate::text::c_string;
use crate::{Context, MetadataView, Module, Value};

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

impl Value<'_> {
    /// How often a conditional branch is said to go each way.
    pub fn branch_weights(self) -> Option<[u64; 2]> {
        let context = llvm!(LLVMGetTypeContext(self.ty().0));
        let kind = llvm!(LLVMGetMDKindIDInContext(context, c"prof".as_ptr(), 4));
        let node = Value::wrap_nullable(llvm!(LLVMGetMetadata(self.0, kind)))?;
        let MetadataView::Tuple(fields) = node.view_metadata() else { return None };
        let number = |field: Option<Value<'_>>| match field?.view_metadata() {
            MetadataView::Constant(weight) => weight.as_u64(),
            _ => None,
        };
        Vec::from_iter(fields.into_iter().filter_map(number)).try_into().ok()
    }

    /// Gives the loop that this branch repeats one hint, in place of any that it had.
    pub fn set_loop_hint(self, name: &str, number: Option<u32>) {
        const KIND: &str = "llvm.loop";
        let context = llvm!(LLVMGetTypeContext(self.ty().0));
        let node = |operands: &mut [LLVMMetadataRef]| {
            llvm!(LLVMMDNodeInContext2(context, operands.as_mut_ptr(), operands.len()))
        };
        let mut hint =
            vec![llvm!(LLVMMDStringInContext2(context, name.as_ptr().cast(), name.len()))];
        hint.extend(number.map(|number| {
            let i32 = llvm!(LLVMInt32TypeInContext(context));
            llvm!(LLVMValueAsMetadata(llvm!(LLVMConstInt(i32, number.into(), 0))))
        }));
        // A loop's node starts with itself. Replacing the placeholder also frees it.
        let placeholder = llvm!(debuginfo::LLVMTemporaryMDNode(context, std::ptr::null_mut(), 0));
        let hints = node(&mut [placeholder, node(&mut hint)]);
        llvm!(debuginfo::LLVMMetadataReplaceAllUsesWith(placeholder, hints));
        let kind =
            llvm!(LLVMGetMDKindIDInContext(context, KIND.as_ptr().cast(), KIND.len() as u32));
        llvm!(LLVMSetMetadata(self.0, kind, llvm!(LLVMMetadataAsValue(context, hints))));
    }
}
