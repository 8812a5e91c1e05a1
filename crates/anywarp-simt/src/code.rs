//! A builder for a new function, with variables and structured control flow.

use std::cell::Cell;

use anywarp_llvm::{Block, Builder, IntTest, Module, Ordering, Type, Value};

/// A stack slot, which the optimiser turns into SSA values.
#[derive(Clone, Copy)]
pub struct Variable<'c> {
    pub address: Value<'c>,
    pub ty: Type<'c>,
}

/// Branch weights for a condition that nearly always holds.
pub const LIKELY: [u32; 2] = [100, 1];

/// For the branch that repeats a loop.
pub fn keep_rolled(latch: Value<'_>) {
    latch.set_loop_hint("llvm.loop.unroll.disable", None);
}

pub struct Code<'m, 'c> {
    pub module: &'m Module<'c>,
    pub function: Value<'c>,
    builder: Builder<'c>,
    prologue: Builder<'c>,
    is_cold: Cell<bool>,
}

impl<'c> std::ops::Deref for Code<'_, 'c> {
    type Target = Builder<'c>;

    fn deref(&self) -> &Builder<'c> {
        &self.builder
    }
}

impl<'m, 'c> Code<'m, 'c> {
    /// Gives `function` a new entry block, and builds in the block after it.
    pub fn new(module: &'m Module<'c>, function: Value<'c>) -> Self {
        let old_entry = function.entry_block();
        let (entry, start) = (function.append_block(), function.append_block());
        old_entry.inspect(|&old| entry.move_before(old));
        let builder = Builder::at_end(module.context(), entry);
        let prologue = Builder::before(module.context(), builder.jump(start));
        builder.move_to_end(start);
        Self { module, function, builder, prologue, is_cold: Cell::new(false) }
    }

    /// Whether what is being written is the unlikely side of an [`Self::if_likely`].
    pub fn is_cold(&self) -> bool {
        self.is_cold.get()
    }

    pub fn int(&self, bits: u32) -> Type<'c> {
        self.context().int(bits)
    }

    pub fn i32(&self, value: u32) -> Value<'c> {
        self.context().const_i32(value)
    }

    pub fn new_block(&self) -> Block<'c> {
        self.function.append_block()
    }

    /// Whether control can reach the place where the next instruction would go.
    pub fn is_open(&self) -> bool {
        self.block().terminator().is_none()
    }

    /// Goes on in `block`, falling through to it if the current block is open.
    pub fn continue_in(&self, block: Block<'c>) {
        if self.is_open() {
            self.jump(block);
        }
        self.move_to_end(block);
    }

    pub fn variable(&self, ty: Type<'c>) -> Variable<'c> {
        Variable { address: self.prologue.alloca(ty), ty }
    }

    /// A variable that is zero when the function starts.
    pub fn lasting_variable(&self, ty: Type<'c>) -> Variable<'c> {
        let variable = self.variable(ty);
        self.prologue.store(ty.zero(), variable.address);
        variable
    }

    pub fn move_to_prologue(&self, alloca: Value<'c>) {
        alloca.detach();
        self.prologue.insert(alloca);
    }

    pub fn variable_from(&self, value: Value<'c>) -> Variable<'c> {
        let variable = self.variable(value.ty());
        self.set(variable, value);
        variable
    }

    pub fn get(&self, variable: Variable<'c>) -> Value<'c> {
        self.load(variable.ty, variable.address)
    }

    pub fn set(&self, variable: Variable<'c>, value: Value<'c>) {
        self.store(value, variable.address);
    }

    pub fn update(&self, variable: Variable<'c>, change: impl FnOnce(Value<'c>) -> Value<'c>) {
        self.set(variable, change(self.get(variable)));
    }

    /// An element of a variable that is an array.
    pub fn element(&self, array: Variable<'c>, index: Value<'c>) -> Variable<'c> {
        let ty = array.ty.member(0);
        Variable { address: self.gep(ty, array.address, &[self.resize(index, self.int(64))]), ty }
    }

    /// Calls an intrinsic that is overloaded on its first argument's type.
    pub fn intrinsic(&self, name: &str, arguments: &[Value<'c>]) -> Value<'c> {
        self.call(self.module.intrinsic(name, &[arguments[0].ty()]), arguments)
    }

    /// The position of the lowest set bit of a non-zero integer.
    pub fn lowest_bit(&self, bits: Value<'c>) -> Value<'c> {
        self.intrinsic("llvm.cttz", &[bits, self.context().const_bool(true)])
    }

    /// LLVM moves no access across it, and it costs no instruction.
    pub fn compiler_fence(&self) {
        let scope = self.context().sync_scope("singlethread");
        self.fence(Ordering::LLVMAtomicOrderingSequentiallyConsistent, scope);
    }

    pub fn if_then(&self, condition: Value<'c>, then: impl FnOnce()) {
        let (yes, after) = (self.new_block(), self.new_block());
        self.branch(condition, yes, after);
        self.move_to_end(yes);
        then();
        self.continue_in(after);
    }

    /// Both sides return values of the same types, and the result is those of the side that ran.
    pub fn if_else(
        &self,
        condition: Value<'c>,
        then: impl FnOnce() -> Vec<Value<'c>>,
        otherwise: impl FnOnce() -> Vec<Value<'c>>,
    ) -> Vec<Value<'c>> {
        self.choose(condition, [1, 1], then, otherwise)
    }

    /// [`Self::if_else`], for a condition that nearly always holds.
    pub fn if_likely(
        &self,
        condition: Value<'c>,
        then: impl FnOnce() -> Vec<Value<'c>>,
        otherwise: impl FnOnce() -> Vec<Value<'c>>,
    ) -> Vec<Value<'c>> {
        self.choose(condition, LIKELY, then, || {
            let was_cold = self.is_cold.replace(true);
            let values = otherwise();
            self.is_cold.set(was_cold);
            values
        })
    }

    fn choose(
        &self,
        condition: Value<'c>,
        weights: [u32; 2],
        then: impl FnOnce() -> Vec<Value<'c>>,
        otherwise: impl FnOnce() -> Vec<Value<'c>>,
    ) -> Vec<Value<'c>> {
        let (yes, no, after) = (self.new_block(), self.new_block(), self.new_block());
        self.weighted_branch(condition, yes, no, weights);
        self.move_to_end(yes);
        let (first, first_end) = (then(), self.block());
        self.jump(after);
        self.move_to_end(no);
        let (second, second_end) = (otherwise(), self.block());
        self.continue_in(after);
        let merge = |(a, b): (Value<'c>, _)| self.phi(a.ty(), &[(a, first_end), (b, second_end)]);
        first.into_iter().zip(second).map(merge).collect()
    }

    /// Runs `body` until it returns false, and at least once.
    pub fn repeat_while(&self, body: impl FnOnce() -> Value<'c>) {
        let (top, after) = (self.new_block(), self.new_block());
        self.continue_in(top);
        let again = body();
        let latch = self.branch(again, top, after);
        if self.is_cold() {
            keep_rolled(latch);
        }
        self.move_to_end(after);
    }

    /// Runs `body` for each index below `count`, which must not be zero.
    pub fn count_to(&self, count: Value<'c>, body: impl FnOnce(Value<'c>)) {
        let counter = self.variable_from(count.ty().zero());
        self.repeat_while(|| {
            let index = self.get(counter);
            body(index);
            let next = self.add(index, count.ty().constant(1));
            self.set(counter, next);
            self.icmp(IntTest::LLVMIntULT, next, count)
        });
    }
}
