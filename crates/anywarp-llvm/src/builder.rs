//! Creating instructions. Operations on constants are folded, so a result may be a constant.

use llvm_sys::prelude::LLVMBuilderRef;

use crate::text::UNNAMED;
use crate::{
    AtomicOp, Block, Context, FloatTest, IntTest, Opcode, Ordering, Type, Value, raw_array,
};

pub struct Builder<'c> {
    pub(crate) raw: LLVMBuilderRef,
    pub(crate) context: &'c Context,
}

impl Drop for Builder<'_> {
    fn drop(&mut self) {
        llvm!(LLVMDisposeBuilder(self.raw));
    }
}

/// Calls an `LLVMBuild*` function whose last argument is the result's name.
macro_rules! build {
    ($builder:ident.$function:ident($($argument:expr),*)) => {
        Value::wrap(llvm!($function($builder.raw, $($argument,)* UNNAMED)))
    };
}

macro_rules! binary_operations {
    ($($name:ident => $opcode:ident),*) => {$(
        pub fn $name(&self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
            self.binary(Opcode::$opcode, left, right)
        }
    )*};
}

impl<'c> Builder<'c> {
    pub fn at_end(context: &'c Context, block: Block<'c>) -> Self {
        let builder = Self { raw: llvm!(LLVMCreateBuilderInContext(context.raw)), context };
        builder.move_to_end(block);
        builder
    }

    /// New instructions take the source line of `instruction`.
    pub fn before(context: &'c Context, instruction: Value<'c>) -> Self {
        let builder = Self { raw: llvm!(LLVMCreateBuilderInContext(context.raw)), context };
        builder.move_before(instruction);
        builder
    }

    pub fn context(&self) -> &'c Context {
        self.context
    }

    pub fn move_to_end(&self, block: Block<'c>) {
        llvm!(LLVMPositionBuilderAtEnd(self.raw, block.0));
    }

    /// New instructions take the source line of `instruction`.
    pub fn move_before(&self, instruction: Value<'c>) {
        llvm!(LLVMPositionBuilderBefore(self.raw, instruction.0));
        let line = llvm!(debuginfo::LLVMInstructionGetDebugLoc(instruction.0));
        llvm!(LLVMSetCurrentDebugLocation2(self.raw, line));
    }

    pub fn block(&self) -> Block<'c> {
        Block::wrap(llvm!(LLVMGetInsertBlock(self.raw)))
    }

    /// Inserts a cloned or detached instruction.
    pub fn insert(&self, instruction: Value<'c>) -> Value<'c> {
        let line = llvm!(debuginfo::LLVMInstructionGetDebugLoc(instruction.0));
        llvm!(LLVMInsertIntoBuilder(self.raw, instruction.0));
        if !line.is_null() {
            llvm!(debuginfo::LLVMInstructionSetDebugLoc(instruction.0, line));
        }
        instruction
    }

    /// Moves the instructions of `at`'s block that precede it, phis included, to a new block that
    /// takes over the predecessors and has no terminator yet. The builder is left at its end.
    pub fn split_before(&self, at: Value<'c>) -> Block<'c> {
        let tail = at.block();
        let head = tail.function().append_block();
        head.move_before(tail);
        for terminator in tail.as_value().users().into_iter().filter(|user| user.is_instruction()) {
            for (index, successor) in (0..).zip(terminator.successors()) {
                if successor == tail {
                    terminator.set_successor(index, head);
                }
            }
        }
        self.move_before(at);
        self.move_to_end(head);
        for instruction in tail.instructions().into_iter().take_while(|&value| value != at) {
            instruction.detach();
            self.insert(instruction);
        }
        head
    }

    pub fn binary(&self, opcode: Opcode, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        build!(self.LLVMBuildBinOp(opcode, left.0, right.0))
    }

    binary_operations!(
        add => LLVMAdd, sub => LLVMSub, mul => LLVMMul, udiv => LLVMUDiv, urem => LLVMURem,
        and => LLVMAnd, or => LLVMOr, xor => LLVMXor, shl => LLVMShl, lshr => LLVMLShr,
        ashr => LLVMAShr, fadd => LLVMFAdd, fmul => LLVMFMul
    );

    pub fn not(&self, value: Value<'c>) -> Value<'c> {
        build!(self.LLVMBuildNot(value.0))
    }

    pub fn fneg(&self, value: Value<'c>) -> Value<'c> {
        build!(self.LLVMBuildFNeg(value.0))
    }

    pub fn freeze(&self, value: Value<'c>) -> Value<'c> {
        build!(self.LLVMBuildFreeze(value.0))
    }

    pub fn icmp(&self, test: IntTest, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        build!(self.LLVMBuildICmp(test, left.0, right.0))
    }

    pub fn fcmp(&self, test: FloatTest, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        build!(self.LLVMBuildFCmp(test, left.0, right.0))
    }

    pub fn equal(&self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        self.icmp(IntTest::LLVMIntEQ, left, right)
    }

    pub fn is_non_zero(&self, value: Value<'c>) -> Value<'c> {
        self.icmp(IntTest::LLVMIntNE, value, value.ty().zero())
    }

    pub fn select(&self, condition: Value<'c>, yes: Value<'c>, no: Value<'c>) -> Value<'c> {
        build!(self.LLVMBuildSelect(condition.0, yes.0, no.0))
    }

    pub fn cast(&self, opcode: Opcode, value: Value<'c>, to: Type<'c>) -> Value<'c> {
        build!(self.LLVMBuildCast(opcode, value.0, to.0))
    }

    pub fn bitcast(&self, value: Value<'c>, to: Type<'c>) -> Value<'c> {
        self.cast(Opcode::LLVMBitCast, value, to)
    }

    /// Truncates or zero-extends.
    pub fn resize(&self, value: Value<'c>, to: Type<'c>) -> Value<'c> {
        build!(self.LLVMBuildIntCast2(value.0, to.0, 0))
    }

    /// Truncates or sign-extends.
    pub fn resize_signed(&self, value: Value<'c>, to: Type<'c>) -> Value<'c> {
        build!(self.LLVMBuildIntCast2(value.0, to.0, 1))
    }

    /// Converts a pointer to an integer or to another address space, if `to` differs.
    pub fn pointer_cast(&self, value: Value<'c>, to: Type<'c>) -> Value<'c> {
        build!(self.LLVMBuildPointerCast(value.0, to.0))
    }

    pub fn alloca(&self, ty: Type<'c>) -> Value<'c> {
        build!(self.LLVMBuildAlloca(ty.0))
    }

    /// Assumes the type's natural alignment.
    pub fn load(&self, ty: Type<'c>, address: Value<'c>) -> Value<'c> {
        build!(self.LLVMBuildLoad2(ty.0, address.0))
    }

    pub fn load_aligned(&self, ty: Type<'c>, address: Value<'c>, align: u32) -> Value<'c> {
        let load = self.load(ty, address);
        load.set_alignment(align);
        load
    }

    /// Assumes the type's natural alignment.
    pub fn store(&self, value: Value<'c>, address: Value<'c>) -> Value<'c> {
        Value::wrap(llvm!(LLVMBuildStore(self.raw, value.0, address.0)))
    }

    pub fn store_aligned(&self, value: Value<'c>, address: Value<'c>, align: u32) -> Value<'c> {
        let store = self.store(value, address);
        store.set_alignment(align);
        store
    }

    /// A `getelementptr` with no flags, so it may leave the object.
    pub fn gep(&self, ty: Type<'c>, base: Value<'c>, indices: &[Value<'c>]) -> Value<'c> {
        build!(self.LLVMBuildGEP2(ty.0, base.0, raw_array(indices), indices.len() as u32))
    }

    pub fn add_bytes(&self, base: Value<'c>, bytes: Value<'c>) -> Value<'c> {
        self.gep(self.context.int(8), base, &[bytes])
    }

    pub fn add_constant_bytes(&self, base: Value<'c>, bytes: i64) -> Value<'c> {
        if bytes == 0 { base } else { self.add_bytes(base, self.context.int(64).constant(bytes)) }
    }

    pub fn atomic_rmw(
        &self,
        op: AtomicOp,
        address: Value<'c>,
        value: Value<'c>,
        ordering: Ordering,
    ) -> Value<'c> {
        Value::wrap(llvm!(LLVMBuildAtomicRMW(self.raw, op, address.0, value.0, ordering, 0)))
    }

    /// A sequentially consistent `cmpxchg`, which gives the old value and whether it was replaced.
    pub fn compare_exchange(
        &self,
        address: Value<'c>,
        old: Value<'c>,
        new: Value<'c>,
    ) -> Value<'c> {
        let order = Ordering::LLVMAtomicOrderingSequentiallyConsistent;
        Value::wrap(llvm!(LLVMBuildAtomicCmpXchg(
            self.raw, address.0, old.0, new.0, order, order, 0
        )))
    }

    pub fn fence(&self, ordering: Ordering, scope: u32) -> Value<'c> {
        build!(self.LLVMBuildFenceSyncScope(ordering, scope))
    }

    pub fn extract_element(&self, vector: Value<'c>, index: Value<'c>) -> Value<'c> {
        build!(self.LLVMBuildExtractElement(vector.0, index.0))
    }

    pub fn insert_element(
        &self,
        vector: Value<'c>,
        value: Value<'c>,
        index: Value<'c>,
    ) -> Value<'c> {
        build!(self.LLVMBuildInsertElement(vector.0, value.0, index.0))
    }

    /// Picks lanes from `left` followed by `right`; `None` gives poison.
    pub fn shuffle(
        &self,
        left: Value<'c>,
        right: Value<'c>,
        lanes: impl IntoIterator<Item = Option<u32>>,
    ) -> Value<'c> {
        let i32 = self.context.int(32);
        let index = |lane: Option<u32>| lane.map_or(i32.poison(), |l| i32.constant(l.into()));
        let mask = Value::constant_vector(&lanes.into_iter().map(index).collect::<Vec<_>>());
        build!(self.LLVMBuildShuffleVector(left.0, right.0, mask.0))
    }

    /// Picks lanes from one vector.
    pub fn permute(&self, vector: Value<'c>, lanes: impl IntoIterator<Item = u32>) -> Value<'c> {
        self.shuffle(vector, vector.ty().poison(), lanes.into_iter().map(Some))
    }

    pub fn splat(&self, value: Value<'c>, count: u32) -> Value<'c> {
        let empty = value.ty().vector(count).poison();
        let first = self.insert_element(empty, value, self.context.const_i64(0));
        self.permute(first, (0..count).map(|_| 0))
    }

    pub fn extract_value(&self, aggregate: Value<'c>, index: u32) -> Value<'c> {
        build!(self.LLVMBuildExtractValue(aggregate.0, index))
    }

    pub fn insert_value(&self, aggregate: Value<'c>, value: Value<'c>, index: u32) -> Value<'c> {
        build!(self.LLVMBuildInsertValue(aggregate.0, value.0, index))
    }

    pub fn phi(&self, ty: Type<'c>, incoming: &[(Value<'c>, Block<'c>)]) -> Value<'c> {
        let phi = build!(self.LLVMBuildPhi(ty.0));
        incoming.iter().for_each(|&(value, from)| phi.add_incoming(value, from));
        phi
    }

    pub fn call(&self, function: Value<'c>, arguments: &[Value<'c>]) -> Value<'c> {
        let (ty, count) = (function.value_type(), arguments.len() as u32);
        build!(self.LLVMBuildCall2(ty.0, function.0, raw_array(arguments), count))
    }

    pub fn jump(&self, to: Block<'c>) -> Value<'c> {
        Value::wrap(llvm!(LLVMBuildBr(self.raw, to.0)))
    }

    pub fn branch(&self, condition: Value<'c>, yes: Block<'c>, no: Block<'c>) -> Value<'c> {
        Value::wrap(llvm!(LLVMBuildCondBr(self.raw, condition.0, yes.0, no.0)))
    }

    /// A branch whose sides are taken in the ratio of `weights`.
    pub fn weighted_branch(
        &self,
        condition: Value<'c>,
        yes: Block<'c>,
        no: Block<'c>,
        weights: [u32; 2],
    ) -> Value<'c> {
        let (branch, context) = (self.branch(condition, yes, no), self.context.raw);
        let tag = "branch_weights";
        let [yes, no] = weights.map(|w| llvm!(LLVMValueAsMetadata(self.context.const_i32(w).0)));
        let mut fields =
            [llvm!(LLVMMDStringInContext2(context, tag.as_ptr().cast(), tag.len())), yes, no];
        let node = llvm!(LLVMMDNodeInContext2(context, fields.as_mut_ptr(), fields.len()));
        let kind = llvm!(LLVMGetMDKindIDInContext(context, c"prof".as_ptr(), 4));
        llvm!(LLVMSetMetadata(branch.0, kind, llvm!(LLVMMetadataAsValue(context, node))));
        branch
    }

    pub fn switch(&self, value: Value<'c>, default: Block<'c>) -> Value<'c> {
        Value::wrap(llvm!(LLVMBuildSwitch(self.raw, value.0, default.0, 0)))
    }

    pub fn ret(&self, value: Option<Value<'c>>) -> Value<'c> {
        Value::wrap(match value {
            Some(value) => llvm!(LLVMBuildRet(self.raw, value.0)),
            None => llvm!(LLVMBuildRetVoid(self.raw)),
        })
    }

    pub fn unreachable(&self) -> Value<'c> {
        Value::wrap(llvm!(LLVMBuildUnreachable(self.raw)))
    }
}
