//! Values: what all have in common, then constants, globals and functions.

use std::fmt;
use std::iter::successors;

use llvm_sys::prelude::LLVMValueRef;

use crate::text::{UNNAMED, copy_text, take_message};
use crate::{Block, Linkage, Type, ValueKind, raw_array};

crate::handle!(Value, LLVMValueRef);

impl<'c> Value<'c> {
    pub fn kind(self) -> ValueKind {
        llvm!(LLVMGetValueKind(self.0))
    }

    pub fn ty(self) -> Type<'c> {
        Type::wrap(llvm!(LLVMTypeOf(self.0)))
    }

    pub fn name(self) -> String {
        let mut length = 0;
        let start = llvm!(LLVMGetValueName2(self.0, &mut length));
        copy_text(start, length)
    }

    pub fn set_name(self, name: &str) {
        llvm!(LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()));
    }

    /// One entry per use, so a user may appear twice.
    pub fn users(self) -> Vec<Self> {
        let nullable = |raw: llvm_sys::prelude::LLVMUseRef| (!raw.is_null()).then_some(raw);
        successors(nullable(llvm!(LLVMGetFirstUse(self.0))), |&u| {
            nullable(llvm!(LLVMGetNextUse(u)))
        })
        .map(|u| Self::wrap(llvm!(LLVMGetUser(u))))
        .collect()
    }

    pub fn is_used(self) -> bool {
        !llvm!(LLVMGetFirstUse(self.0)).is_null()
    }

    pub fn replace_all_uses_with(self, new: Self) {
        llvm!(LLVMReplaceAllUsesWith(self.0, new.0));
    }

    /// Of an instruction or a constant.
    pub fn operand_count(self) -> u32 {
        llvm!(LLVMGetNumOperands(self.0)).max(0) as u32
    }

    pub fn operand(self, index: u32) -> Self {
        Self::wrap(llvm!(LLVMGetOperand(self.0, index)))
    }

    pub fn operands(self) -> Vec<Self> {
        (0..self.operand_count()).map(|index| self.operand(index)).collect()
    }

    pub fn set_operand(self, index: u32, value: Self) {
        llvm!(LLVMSetOperand(self.0, index, value.0));
    }

    pub fn as_block(self) -> Option<Block<'c>> {
        (llvm!(LLVMValueIsBasicBlock(self.0)) != 0)
            .then(|| Block::wrap(llvm!(LLVMValueAsBasicBlock(self.0))))
    }

    /// Of a global, or of an instruction that allocates or accesses memory. 0 means unspecified.
    pub fn alignment(self) -> u32 {
        llvm!(LLVMGetAlignment(self.0))
    }

    pub fn set_alignment(self, bytes: u32) {
        llvm!(LLVMSetAlignment(self.0, bytes));
    }
}

/// Constants.
impl<'c> Value<'c> {
    pub fn constant_vector(lanes: &[Self]) -> Self {
        Self::wrap(llvm!(LLVMConstVector(raw_array(lanes), lanes.len() as u32)))
    }

    /// Globals and functions count, since their addresses are constant.
    pub fn is_constant(self) -> bool {
        llvm!(LLVMIsConstant(self.0)) != 0
    }

    /// Whether this is `undef` or `poison`.
    pub fn is_undef(self) -> bool {
        llvm!(LLVMIsUndef(self.0)) != 0
    }

    /// Whether this is a constant with no bit set.
    pub fn is_zero(self) -> bool {
        llvm!(LLVMIsNull(self.0)) != 0
    }

    /// The sign-extended value of a constant scalar integer of up to 64 bits.
    pub fn as_i64(self) -> Option<i64> {
        self.is_small_int().then(|| llvm!(LLVMConstIntGetSExtValue(self.0)))
    }

    /// The zero-extended value of a constant scalar integer of up to 64 bits.
    pub fn as_u64(self) -> Option<u64> {
        self.is_small_int().then(|| llvm!(LLVMConstIntGetZExtValue(self.0)))
    }

    fn is_small_int(self) -> bool {
        self.kind() == ValueKind::LLVMConstantIntValueKind
            && self.ty().int_bits().is_some_and(|bits| bits <= 64)
    }

    /// A member of a constant vector, array or struct.
    pub fn constant_member(self, index: u32) -> Option<Self> {
        Self::wrap_nullable(llvm!(LLVMGetAggregateElement(self.0, index)))
    }
}

/// Global variables and functions.
impl<'c> Value<'c> {
    pub fn is_global_variable(self) -> bool {
        self.kind() == ValueKind::LLVMGlobalVariableValueKind
    }

    pub fn is_function(self) -> bool {
        self.kind() == ValueKind::LLVMFunctionValueKind
    }

    pub fn is_declaration(self) -> bool {
        llvm!(LLVMIsDeclaration(self.0)) != 0
    }

    /// A variable's type, or a function's function type.
    pub fn value_type(self) -> Type<'c> {
        Type::wrap(llvm!(LLVMGlobalGetValueType(self.0)))
    }

    pub fn linkage(self) -> Linkage {
        llvm!(LLVMGetLinkage(self.0))
    }

    pub fn set_linkage(self, linkage: Linkage) {
        llvm!(LLVMSetLinkage(self.0, linkage));
    }

    /// Makes a definition local to its module, so that it can be dropped when unused.
    pub fn internalise(self) {
        self.set_linkage(Linkage::LLVMInternalLinkage);
        llvm!(comdat::LLVMSetComdat(self.0, std::ptr::null_mut()));
    }

    pub fn initialiser(self) -> Option<Self> {
        Self::wrap_nullable(llvm!(LLVMGetInitializer(self.0)))
    }

    pub fn set_initialiser(self, value: Self) {
        llvm!(LLVMSetInitializer(self.0, value.0));
    }

    /// Whether a global variable is `constant`.
    pub fn is_read_only(self) -> bool {
        llvm!(LLVMIsGlobalConstant(self.0)) != 0
    }

    pub fn set_read_only(self, read_only: bool) {
        llvm!(LLVMSetGlobalConstant(self.0, read_only.into()));
    }

    /// Erases an unused instruction, global variable or function.
    pub fn erase(self) {
        match self.kind() {
            ValueKind::LLVMFunctionValueKind => llvm!(LLVMDeleteFunction(self.0)),
            ValueKind::LLVMGlobalVariableValueKind => llvm!(LLVMDeleteGlobal(self.0)),
            _ => llvm!(LLVMInstructionEraseFromParent(self.0)),
        }
    }
}

/// Functions.
impl<'c> Value<'c> {
    pub fn parameter(self, index: u32) -> Self {
        Self::wrap(llvm!(LLVMGetParam(self.0, index)))
    }

    pub fn parameters(self) -> Vec<Self> {
        (0..llvm!(LLVMCountParams(self.0))).map(|index| self.parameter(index)).collect()
    }

    /// The entry block comes first.
    pub fn blocks(self) -> Vec<Block<'c>> {
        let next = |block: &Block<'c>| Block::wrap_nullable(llvm!(LLVMGetNextBasicBlock(block.0)));
        successors(self.entry_block(), next).collect()
    }

    /// `None` for a declaration.
    pub fn entry_block(self) -> Option<Block<'c>> {
        Block::wrap_nullable(llvm!(LLVMGetFirstBasicBlock(self.0)))
    }

    pub fn instructions(self) -> Vec<Self> {
        self.blocks().into_iter().flat_map(Block::instructions).collect()
    }

    pub fn append_block(self) -> Block<'c> {
        let context = llvm!(LLVMGetTypeContext(self.ty().0));
        Block::wrap(llvm!(LLVMAppendBasicBlockInContext(context, self.0, UNNAMED)))
    }

    pub fn is_intrinsic(self) -> bool {
        llvm!(LLVMGetIntrinsicID(self.0)) != 0
    }

    /// An intrinsic's name without its type suffixes: `llvm.sqrt` for `llvm.sqrt.f32`.
    pub fn intrinsic_name(self) -> Option<String> {
        let id = llvm!(LLVMGetIntrinsicID(self.0));
        let full = (id != 0).then(|| self.name())?;
        let names_it =
            |name: &&str| llvm!(LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len())) == id;
        let prefixes = full.match_indices('.').map(|(end, _)| &full[..end]);
        prefixes.chain([full.as_str()]).skip(1).find(names_it).map(str::to_owned)
    }
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(take_message(llvm!(LLVMPrintValueToString(self.0))).trim())
    }
}

impl fmt::Debug for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
