//! Sizes and offsets of types, as a module's data layout has them.

use llvm_sys::target::LLVMTargetDataRef;

use crate::{Type, TypeKind, Value};

/// Borrowed from a module, and valid until that module's layout is changed.
#[derive(Clone, Copy)]
pub struct DataLayout<'m>(
    pub(crate) LLVMTargetDataRef,
    pub(crate) std::marker::PhantomData<&'m ()>,
);

impl DataLayout<'_> {
    /// The distance between array elements, padding included.
    pub fn size_of(self, ty: Type<'_>) -> u64 {
        llvm!(target::LLVMABISizeOfType(self.0, ty.0))
    }

    /// The bytes that a load or store touches.
    pub fn stored_size_of(self, ty: Type<'_>) -> u64 {
        llvm!(target::LLVMStoreSizeOfType(self.0, ty.0))
    }

    pub fn bits_of(self, ty: Type<'_>) -> u64 {
        llvm!(target::LLVMSizeOfTypeInBits(self.0, ty.0))
    }

    pub fn align_of(self, ty: Type<'_>) -> u32 {
        llvm!(target::LLVMABIAlignmentOfType(self.0, ty.0))
    }

    /// The byte offset of a member of a vector, array or struct.
    pub fn offset_of(self, ty: Type<'_>, member: u64) -> u64 {
        match ty.kind() {
            TypeKind::LLVMStructTypeKind => {
                llvm!(target::LLVMOffsetOfElement(self.0, ty.0, member as u32))
            }
            _ => self.size_of(ty.member(0)).wrapping_mul(member),
        }
    }

    /// What a scalar `getelementptr` adds to its pointer: a constant, and each variable index
    /// (which is signed) with its scale, all in bytes.
    pub fn address_terms<'c>(self, gep: Value<'c>) -> (i64, Vec<(Value<'c>, i64)>) {
        let (mut constant, mut terms) = (0_i64, Vec::new());
        let mut ty = gep.indexed_type().array(0);
        for index in gep.operands().into_iter().skip(1) {
            let member = index.as_i64().unwrap_or(0) as u64;
            constant = constant.wrapping_add(self.offset_of(ty, member) as i64);
            ty = ty.member(member);
            if index.as_i64().is_none() {
                terms.push((index, self.size_of(ty) as i64));
            }
        }
        (constant, terms)
    }
}
