//! Basic blocks.

use llvm_sys::prelude::LLVMBasicBlockRef;

use crate::{Opcode, Value};

crate::handle!(Block, LLVMBasicBlockRef);

impl<'c> Block<'c> {
    pub fn as_value(self) -> Value<'c> {
        Value::wrap(llvm!(LLVMBasicBlockAsValue(self.0)))
    }

    pub fn function(self) -> Value<'c> {
        Value::wrap(llvm!(LLVMGetBasicBlockParent(self.0)))
    }

    /// A snapshot, so the block may be changed while the caller walks it.
    pub fn instructions(self) -> Vec<Value<'c>> {
        self.walk().collect()
    }

    pub fn phis(self) -> Vec<Value<'c>> {
        self.walk().take_while(|value| value.is(Opcode::LLVMPHI)).collect()
    }

    /// The first instruction that is not a phi.
    pub fn first_ordinary(self) -> Option<Value<'c>> {
        self.walk().find(|value| !value.is(Opcode::LLVMPHI))
    }

    fn walk(self) -> impl Iterator<Item = Value<'c>> {
        let first = Value::wrap_nullable(llvm!(LLVMGetFirstInstruction(self.0)));
        std::iter::successors(first, |value| value.next_instruction())
    }

    pub fn terminator(self) -> Option<Value<'c>> {
        Value::wrap_nullable(llvm!(LLVMGetBasicBlockTerminator(self.0)))
    }

    pub fn successors(self) -> Vec<Self> {
        self.terminator().map(Value::successors).unwrap_or_default()
    }

    /// One entry per edge.
    pub fn predecessors(self) -> Vec<Self> {
        let users = self.as_value().users().into_iter();
        users.filter(|user| user.is_instruction()).map(Value::block).collect()
    }

    pub fn move_before(self, other: Self) {
        llvm!(LLVMMoveBasicBlockBefore(self.0, other.0));
    }

    /// Erases a block that nothing branches to, and whose values are not used elsewhere.
    pub fn erase(self) {
        llvm!(LLVMDeleteBasicBlock(self.0));
    }
}
