//! The exact values that constants and switches hold.

use crate::{Block, Type, Value, ValueKind};

impl<'c> Value<'c> {
    /// The bits of a constant scalar integer or float of up to 128 bits, zero-extended.
    pub fn literal_bits(self) -> Option<u128> {
        let ty = self.ty();
        if self.kind() == ValueKind::LLVMConstantFPValueKind && ty.is_float() {
            let bits = match ty.kind() {
                crate::TypeKind::LLVMDoubleTypeKind => 64,
                crate::TypeKind::LLVMFloatTypeKind => 32,
                _ => 16,
            };
            let integer =
                Type::wrap(llvm!(LLVMIntTypeInContext(llvm!(LLVMGetTypeContext(ty.0)), bits)));
            return Self::wrap(llvm!(LLVMConstBitCast(self.0, integer.0))).as_u64().map(u128::from);
        }
        let bits = ty.int_bits().filter(|&bits| bits <= 128)?;
        if self.kind() != ValueKind::LLVMConstantIntValueKind {
            return None;
        }
        // The C API reads no integer wider than 64 bits, but it prints them.
        self.as_u64().map(u128::from).or_else(|| {
            let signed: i128 = self.to_string().rsplit(' ').next()?.parse().ok()?;
            Some(signed as u128 & (u128::MAX >> (128 - bits)))
        })
    }

    /// Of a switch: each case's value and target, without the default.
    pub fn case_values(self) -> Vec<(Self, Block<'c>)> {
        let value = |index| Self::wrap(llvm!(LLVMGetSwitchCaseValue(self.0, index)));
        (0..).zip(self.successors()).skip(1).map(|(index, block)| (value(index), block)).collect()
    }
}
