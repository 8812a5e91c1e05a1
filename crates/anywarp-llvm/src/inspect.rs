//! The remaining properties of a module that a writer of bitcode must see.

use std::iter::successors;
use std::ptr::null_mut;

use llvm_sys::debuginfo::LLVMMetadataKind;
use llvm_sys::prelude::LLVMValueRef;
use llvm_sys::{LLVMTailCallKind, LLVMUnnamedAddr, LLVMVisibility};

use crate::text::{c_string, copy_bytes, copy_c_string, copy_text};
use crate::{Attribute, Module, Type, Value};

/// What an operand of metadata is.
pub enum MetadataView<'c> {
    Text(Vec<u8>),
    Constant(Value<'c>),
    /// A uniqued tuple, whose operands may be null.
    Tuple(Vec<Option<Value<'c>>>),
    /// A distinct tuple, or debug information.
    Other,
}

impl<'c> Module<'c> {
    pub fn source_name(&self) -> Vec<u8> {
        let mut length = 0;
        let start = llvm!(LLVMGetSourceFileName(self.raw, &mut length));
        copy_bytes(start, length)
    }

    /// Each list of named metadata, module flags included, with its nodes.
    pub fn metadata_lists(&self) -> Vec<(String, Vec<Value<'c>>)> {
        let nullable = |raw: llvm_sys::prelude::LLVMNamedMDNodeRef| (!raw.is_null()).then_some(raw);
        let first = nullable(llvm!(LLVMGetFirstNamedMetadata(self.raw)));
        let describe = |list| {
            let mut length = 0;
            let start = llvm!(LLVMGetNamedMetadataName(list, &mut length));
            let name = copy_text(start, length);
            let key = c_string(&name);
            let count = llvm!(LLVMGetNamedMetadataNumOperands(self.raw, key.as_ptr()));
            let mut nodes: Vec<LLVMValueRef> = vec![null_mut(); count as usize];
            llvm!(LLVMGetNamedMetadataOperands(self.raw, key.as_ptr(), nodes.as_mut_ptr()));
            (name, nodes.into_iter().map(Value::wrap).collect())
        };
        successors(first, |&list| nullable(llvm!(LLVMGetNextNamedMetadata(list))))
            .map(describe)
            .collect()
    }
}

impl Type<'_> {
    /// Of a struct; `None` if it is literal or has no name.
    pub fn struct_identifier(self) -> Option<String> {
        let named = llvm!(LLVMIsLiteralStruct(self.0)) == 0;
        named.then(|| copy_c_string(llvm!(LLVMGetStructName(self.0)))).filter(|it| !it.is_empty())
    }

    /// Of a struct.
    pub fn has_packed_fields(self) -> bool {
        llvm!(LLVMIsPackedStruct(self.0)) != 0
    }
}

impl Attribute<'_> {
    /// The number that [`kind_named`](Self::kind_named) gives for its name. Not for a string
    /// attribute.
    pub fn kind_number(self) -> u32 {
        llvm!(LLVMGetEnumAttributeKind(self.0))
    }

    /// 0 if LLVM has no attribute of this name.
    pub fn kind_named(name: &str) -> u32 {
        llvm!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()))
    }
}

impl<'c> Value<'c> {
    /// Of a node of named metadata, or of an operand that this method gave.
    pub fn view_metadata(self) -> MetadataView<'c> {
        if self.is_constant() {
            return MetadataView::Constant(self);
        }
        let mut length = 0;
        let start = llvm!(LLVMGetMDString(self.0, &mut length));
        if !start.is_null() {
            return MetadataView::Text(copy_bytes(start, length as usize));
        }
        let node = llvm!(LLVMValueAsMetadata(self.0));
        if raw::kind(node) != LLVMMetadataKind::LLVMMDTupleMetadataKind as u32 {
            return MetadataView::Other;
        }
        let mut operands: Vec<LLVMValueRef> =
            vec![null_mut(); llvm!(LLVMGetMDNodeNumOperands(self.0)) as usize];
        llvm!(LLVMGetMDNodeOperands(self.0, operands.as_mut_ptr()));
        // The C API tells a distinct node only by its differing from the uniqued one.
        let as_metadata = |&value: &LLVMValueRef| match value.is_null() {
            true => null_mut(),
            false => llvm!(LLVMValueAsMetadata(value)),
        };
        let mut parts: Vec<_> = operands.iter().map(as_metadata).collect();
        let context = llvm!(LLVMGetTypeContext(self.ty().0));
        match llvm!(LLVMMDNodeInContext2(context, parts.as_mut_ptr(), parts.len())) == node {
            true => MetadataView::Tuple(operands.into_iter().map(Self::wrap_nullable).collect()),
            false => MetadataView::Other,
        }
    }

    /// Of an instruction: the C API's `LLVMFastMath*` bits, or 0 if it can have none.
    pub fn fast_math_bits(self) -> u32 {
        match llvm!(LLVMCanValueUseFastMathFlags(self.0)) {
            0 => 0,
            _ => llvm!(LLVMGetFastMathFlags(self.0)),
        }
    }

    /// Of a call: whether it has operand bundles or is `musttail`.
    pub fn has_call_obligations(self) -> bool {
        llvm!(LLVMGetNumOperandBundles(self.0)) != 0
            || llvm!(LLVMGetTailCallKind(self.0)) == LLVMTailCallKind::LLVMTailCallKindMustTail
    }

    /// Of a function or variable: whether it has a section, a comdat or a visibility.
    pub fn has_object_file_properties(self) -> bool {
        !copy_c_string(llvm!(LLVMGetSection(self.0))).is_empty()
            || !llvm!(comdat::LLVMGetComdat(self.0)).is_null()
            || llvm!(LLVMGetVisibility(self.0)) != LLVMVisibility::LLVMDefaultVisibility
    }

    /// Of a function: whether it has a personality, a collector, or prefix or prologue data.
    pub fn has_function_extras(self) -> bool {
        llvm!(LLVMHasPersonalityFn(self.0)) != 0
            || llvm!(LLVMHasPrefixData(self.0)) != 0
            || llvm!(LLVMHasPrologueData(self.0)) != 0
            || !llvm!(LLVMGetGC(self.0)).is_null()
    }

    /// Of a function or variable, as bitcode numbers it: 1 is `unnamed_addr`, and 2 is
    /// `local_unnamed_addr`.
    pub fn unnamed_address_code(self) -> u64 {
        match llvm!(LLVMGetUnnamedAddress(self.0)) {
            LLVMUnnamedAddr::LLVMNoUnnamedAddr => 0,
            LLVMUnnamedAddr::LLVMGlobalUnnamedAddr => 1,
            LLVMUnnamedAddr::LLVMLocalUnnamedAddr => 2,
        }
    }
}

mod raw {
    use llvm_sys::prelude::LLVMMetadataRef;

    // llvm-sys returns an enumeration, which lacks some of the values that LLVM gives.
    unsafe extern "C" {
        #[link_name = "LLVMGetMetadataKind"]
        fn metadata_kind(metadata: LLVMMetadataRef) -> u32;
    }

    pub(super) fn kind(metadata: LLVMMetadataRef) -> u32 {
        // SAFETY: the caller has just had this handle from LLVM.
        unsafe { metadata_kind(metadata) }
    }
}
