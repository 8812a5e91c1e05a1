//! Types, and the constants that they make.

use std::fmt;

use llvm_sys::prelude::LLVMTypeRef;

use crate::text::take_message;
use crate::{TypeKind, Value, raw_array};

crate::handle!(Type, LLVMTypeRef);

impl<'c> Type<'c> {
    pub fn kind(self) -> TypeKind {
        llvm!(LLVMGetTypeKind(self.0))
    }

    pub fn is_void(self) -> bool {
        self.kind() == TypeKind::LLVMVoidTypeKind
    }

    pub fn is_float(self) -> bool {
        use TypeKind::*;
        matches!(
            self.kind(),
            LLVMHalfTypeKind | LLVMBFloatTypeKind | LLVMFloatTypeKind | LLVMDoubleTypeKind
        )
    }

    pub fn is_pointer(self) -> bool {
        self.kind() == TypeKind::LLVMPointerTypeKind
    }

    pub fn is_vector(self) -> bool {
        self.kind() == TypeKind::LLVMVectorTypeKind
    }

    pub fn is_sized(self) -> bool {
        llvm!(LLVMTypeIsSized(self.0)) != 0
    }

    /// The width, if this is an integer type.
    pub fn int_bits(self) -> Option<u32> {
        (self.kind() == TypeKind::LLVMIntegerTypeKind).then(|| llvm!(LLVMGetIntTypeWidth(self.0)))
    }

    /// The address space, if this is a pointer type.
    pub fn address_space(self) -> Option<u32> {
        self.is_pointer().then(|| llvm!(LLVMGetPointerAddressSpace(self.0)))
    }

    /// A vector's element type; any other type is returned as it is.
    pub fn scalar(self) -> Self {
        if self.is_vector() { self.member(0) } else { self }
    }

    /// How many members a vector, array or struct has; `None` for other types.
    pub fn member_count(self) -> Option<u64> {
        match self.kind() {
            TypeKind::LLVMVectorTypeKind => Some(llvm!(LLVMGetVectorSize(self.0)).into()),
            TypeKind::LLVMArrayTypeKind => Some(llvm!(LLVMGetArrayLength2(self.0))),
            TypeKind::LLVMStructTypeKind => Some(llvm!(LLVMCountStructElementTypes(self.0)).into()),
            _ => None,
        }
    }

    /// The type of a member of a vector, array or struct.
    pub fn member(self, index: u64) -> Self {
        Self::wrap(match self.kind() {
            TypeKind::LLVMStructTypeKind => llvm!(LLVMStructGetTypeAtIndex(self.0, index as u32)),
            _ => llvm!(LLVMGetElementType(self.0)),
        })
    }

    pub fn vector(self, count: u32) -> Self {
        Self::wrap(llvm!(LLVMVectorType(self.0, count)))
    }

    pub fn array(self, count: u64) -> Self {
        Self::wrap(llvm!(LLVMArrayType2(self.0, count)))
    }

    /// The type of a function that returns this type.
    pub fn function(self, parameters: &[Self]) -> Self {
        let count = parameters.len() as u32;
        Self::wrap(llvm!(LLVMFunctionType(self.0, raw_array(parameters), count, 0)))
    }

    /// Of a function type.
    pub fn return_type(self) -> Self {
        Self::wrap(llvm!(LLVMGetReturnType(self.0)))
    }

    /// Of a function type.
    pub fn parameter_types(self) -> Vec<Self> {
        let mut types = vec![std::ptr::null_mut(); llvm!(LLVMCountParamTypes(self.0)) as usize];
        llvm!(LLVMGetParamTypes(self.0, types.as_mut_ptr()));
        types.into_iter().filter_map(Self::wrap_nullable).collect()
    }

    /// Of a function type.
    pub fn is_variadic(self) -> bool {
        llvm!(LLVMIsFunctionVarArg(self.0)) != 0
    }

    /// A constant array of constants of this type.
    pub fn constant_array(self, elements: &[Value<'c>]) -> Value<'c> {
        Value::wrap(llvm!(LLVMConstArray2(self.0, raw_array(elements), elements.len() as u64)))
    }

    pub fn zero(self) -> Value<'c> {
        Value::wrap(llvm!(LLVMConstNull(self.0)))
    }

    pub fn all_ones(self) -> Value<'c> {
        Value::wrap(llvm!(LLVMConstAllOnes(self.0)))
    }

    pub fn undef(self) -> Value<'c> {
        Value::wrap(llvm!(LLVMGetUndef(self.0)))
    }

    pub fn poison(self) -> Value<'c> {
        Value::wrap(llvm!(LLVMGetPoison(self.0)))
    }

    /// `value`, truncated or sign-extended to this integer type, or in each lane of this vector.
    pub fn constant(self, value: i64) -> Value<'c> {
        let scalar = self.scalar();
        let unused = 64 - scalar.int_bits().unwrap_or(64).min(64);
        let value = (value << unused) >> unused;
        self.fill(Value::wrap(llvm!(LLVMConstInt(scalar.0, value as u64, 1))))
    }

    /// `value`, rounded to this float type, or in each lane of this vector.
    pub fn float_constant(self, value: f64) -> Value<'c> {
        self.fill(Value::wrap(llvm!(LLVMConstReal(self.scalar().0, value))))
    }

    fn fill(self, scalar: Value<'c>) -> Value<'c> {
        match self.member_count() {
            Some(count) => Value::constant_vector(&vec![scalar; count as usize]),
            None => scalar,
        }
    }
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&take_message(llvm!(LLVMPrintTypeToString(self.0))))
    }
}

impl fmt::Debug for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
