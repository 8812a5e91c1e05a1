//! Reading and changing instructions. Each method names the instructions that it is for.

use llvm_sys::prelude::LLVMMetadataRef;

use crate::text::copy_text;
use crate::{AtomicOp, Block, FloatTest, IntTest, Opcode, Ordering, Type, Value, ValueKind};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceLine {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

impl<'c> Value<'c> {
    pub fn is_instruction(self) -> bool {
        self.kind() == ValueKind::LLVMInstructionValueKind
    }

    /// `None` if this is not an instruction.
    pub fn opcode(self) -> Option<Opcode> {
        self.is_instruction().then(|| llvm!(LLVMGetInstructionOpcode(self.0)))
    }

    /// `None` if this is not a constant expression.
    pub fn constant_opcode(self) -> Option<Opcode> {
        (self.kind() == ValueKind::LLVMConstantExprValueKind)
            .then(|| llvm!(LLVMGetConstOpcode(self.0)))
    }

    pub fn is(self, opcode: Opcode) -> bool {
        self.opcode() == Some(opcode)
    }

    pub fn block(self) -> Block<'c> {
        Block::wrap(llvm!(LLVMGetInstructionParent(self.0)))
    }

    pub fn next_instruction(self) -> Option<Self> {
        Self::wrap_nullable(llvm!(LLVMGetNextInstruction(self.0)))
    }

    /// A copy that belongs to no block until a builder inserts it.
    pub fn clone_instruction(self) -> Self {
        Self::wrap(llvm!(LLVMInstructionClone(self.0)))
    }

    /// Takes the instruction out of its block, for a builder to insert elsewhere.
    pub fn detach(self) {
        llvm!(LLVMInstructionRemoveFromParent(self.0));
    }

    /// Replaces every use of the instruction with `new`, and erases it.
    pub fn replace_with(self, new: Self) {
        self.replace_all_uses_with(new);
        self.erase();
    }

    /// The instruction's line, then those of the calls through which it was inlined.
    pub fn source_lines(self) -> Vec<SourceLine> {
        let nullable = |raw: LLVMMetadataRef| (!raw.is_null()).then_some(raw);
        let innermost = nullable(llvm!(debuginfo::LLVMInstructionGetDebugLoc(self.0)));
        let caller = |&at: &_| nullable(llvm!(debuginfo::LLVMDILocationGetInlinedAt(at)));
        let describe = |at| {
            let scope = llvm!(debuginfo::LLVMDILocationGetScope(at));
            let file = nullable(llvm!(debuginfo::LLVMDIScopeGetFile(scope)))?;
            let mut length = 0;
            let name = llvm!(debuginfo::LLVMDIFileGetFilename(file, &mut length));
            Some(SourceLine {
                file: copy_text(name, length as usize),
                line: llvm!(debuginfo::LLVMDILocationGetLine(at)),
                column: llvm!(debuginfo::LLVMDILocationGetColumn(at)),
            })
        };
        std::iter::successors(innermost, caller).filter_map(describe).collect()
    }

    /// Attaches an empty metadata node, as `invariant.load` wants.
    pub fn mark(self, kind: &str) {
        let context = llvm!(LLVMGetTypeContext(self.ty().0));
        let kind =
            llvm!(LLVMGetMDKindIDInContext(context, kind.as_ptr().cast(), kind.len() as u32));
        let node = llvm!(LLVMMDNodeInContext2(context, std::ptr::null_mut(), 0));
        llvm!(LLVMSetMetadata(self.0, kind, llvm!(LLVMMetadataAsValue(context, node))));
    }

    /// The function that this instruction calls directly; `None` for any other value.
    pub fn callee(self) -> Option<Self> {
        self.is(Opcode::LLVMCall).then(|| self.called_value()).filter(|value| value.is_function())
    }

    /// Of a call.
    pub fn called_value(self) -> Self {
        Self::wrap(llvm!(LLVMGetCalledValue(self.0)))
    }

    /// Of a call.
    pub fn called_type(self) -> Type<'c> {
        Type::wrap(llvm!(LLVMGetCalledFunctionType(self.0)))
    }

    /// Of a call.
    pub fn arguments(self) -> Vec<Self> {
        (0..llvm!(LLVMGetNumArgOperands(self.0))).map(|index| self.operand(index)).collect()
    }

    /// Of a phi.
    pub fn incoming(self) -> Vec<(Self, Block<'c>)> {
        let entry = |index| {
            let value = Self::wrap(llvm!(LLVMGetIncomingValue(self.0, index)));
            (value, Block::wrap(llvm!(LLVMGetIncomingBlock(self.0, index))))
        };
        (0..llvm!(LLVMCountIncoming(self.0))).map(entry).collect()
    }

    /// Of a phi.
    pub fn add_incoming(self, mut value: Self, mut from: Block<'c>) {
        llvm!(LLVMAddIncoming(self.0, &mut value.0, &mut from.0, 1));
    }

    /// Of a terminator. A branch's true side comes first, and a switch's default.
    pub fn successors(self) -> Vec<Block<'c>> {
        let successor = |index| Block::wrap(llvm!(LLVMGetSuccessor(self.0, index)));
        (0..llvm!(LLVMGetNumSuccessors(self.0))).map(successor).collect()
    }

    /// Of a terminator. Phis are not updated.
    pub fn set_successor(self, index: u32, block: Block<'c>) {
        llvm!(LLVMSetSuccessor(self.0, index, block.0));
    }

    /// The condition of a conditional branch; `None` for any other value.
    pub fn branch_condition(self) -> Option<Self> {
        (self.is(Opcode::LLVMBr) && llvm!(LLVMIsConditional(self.0)) != 0)
            .then(|| Self::wrap(llvm!(LLVMGetCondition(self.0))))
    }

    /// Of a switch.
    pub fn add_case(self, value: Self, block: Block<'c>) {
        llvm!(LLVMAddCase(self.0, value.0, block.0));
    }

    /// Of an `icmp`.
    pub fn int_test(self) -> IntTest {
        llvm!(LLVMGetICmpPredicate(self.0))
    }

    /// Of an `fcmp`.
    pub fn float_test(self) -> FloatTest {
        llvm!(LLVMGetFCmpPredicate(self.0))
    }

    /// The `nsw` flag of an `add`, `sub`, `mul` or `shl`.
    pub fn has_no_signed_wrap(self) -> bool {
        llvm!(LLVMGetNSW(self.0)) != 0
    }

    /// The `nuw` flag of an `add`, `sub`, `mul` or `shl`.
    pub fn has_no_unsigned_wrap(self) -> bool {
        llvm!(LLVMGetNUW(self.0)) != 0
    }

    /// The `disjoint` flag of an `or`.
    pub fn is_disjoint(self) -> bool {
        llvm!(LLVMGetIsDisjoint(self.0)) != 0
    }

    /// The `nneg` flag of a `zext`.
    pub fn is_non_negative(self) -> bool {
        llvm!(LLVMGetNNeg(self.0)) != 0
    }

    /// The `exact` flag of a division or right shift.
    pub fn is_exact(self) -> bool {
        llvm!(LLVMGetExact(self.0)) != 0
    }

    /// Copies the fast-math flags, where both values can have them.
    pub fn copy_fast_math_from(self, source: Self) {
        let can = |v: Self| v.is_instruction() && llvm!(LLVMCanValueUseFastMathFlags(v.0)) != 0;
        if can(self) && can(source) {
            llvm!(LLVMSetFastMathFlags(self.0, llvm!(LLVMGetFastMathFlags(source.0))));
        }
    }

    /// Of an `alloca`.
    pub fn allocated_type(self) -> Type<'c> {
        Type::wrap(llvm!(LLVMGetAllocatedType(self.0)))
    }

    /// Of a `getelementptr`, as an instruction or a constant.
    pub fn indexed_type(self) -> Type<'c> {
        Type::wrap(llvm!(LLVMGetGEPSourceElementType(self.0)))
    }

    /// Of an `extractvalue` or `insertvalue`.
    pub fn member_indices(self) -> Vec<u32> {
        let (start, count) = (llvm!(LLVMGetIndices(self.0)), llvm!(LLVMGetNumIndices(self.0)));
        // SAFETY: the instruction owns `count` indices at `start`, and has at least one.
        unsafe { std::slice::from_raw_parts(start, count as usize) }.to_vec()
    }

    /// Of a `shufflevector`; `None` stands for a poison lane.
    pub fn shuffle_mask(self) -> Vec<Option<u32>> {
        let lane = |index| llvm!(LLVMGetMaskValue(self.0, index)).try_into().ok();
        (0..llvm!(LLVMGetNumMaskElements(self.0))).map(lane).collect()
    }

    /// Of a memory access.
    pub fn is_volatile(self) -> bool {
        llvm!(LLVMGetVolatile(self.0)) != 0
    }

    /// Of a memory access.
    pub fn set_volatile(self, volatile: bool) {
        llvm!(LLVMSetVolatile(self.0, volatile.into()));
    }

    /// Of a load, store, fence or `atomicrmw`.
    pub fn ordering(self) -> Ordering {
        llvm!(LLVMGetOrdering(self.0))
    }

    /// Of a load, store, fence or `atomicrmw`.
    pub fn set_ordering(self, ordering: Ordering) {
        llvm!(LLVMSetOrdering(self.0, ordering));
    }

    /// Of an atomic instruction; see [`crate::Context::sync_scope`].
    pub fn sync_scope(self) -> u32 {
        llvm!(LLVMGetAtomicSyncScopeID(self.0))
    }

    /// Of an atomic instruction.
    pub fn set_sync_scope(self, scope: u32) {
        llvm!(LLVMSetAtomicSyncScopeID(self.0, scope));
    }

    /// Of an `atomicrmw`.
    pub fn atomic_op(self) -> AtomicOp {
        llvm!(LLVMGetAtomicRMWBinOp(self.0))
    }
}
