//! A builder with the shorthands that the Metal passes share.

use std::ops::Deref;

use anywarp_llvm::{Block, Builder, IntTest, Module, Opcode, Type, TypeKind, Value};
use anywarp_simt::portable::reverse_post_order;

use super::air;

pub(super) struct Code<'m, 'c> {
    pub module: &'m Module<'c>,
    pub builder: Builder<'c>,
}

impl<'c> Deref for Code<'_, 'c> {
    type Target = Builder<'c>;

    fn deref(&self) -> &Builder<'c> {
        &self.builder
    }
}

impl<'m, 'c> Code<'m, 'c> {
    pub fn before(module: &'m Module<'c>, instruction: Value<'c>) -> Self {
        Self { module, builder: Builder::before(module.context(), instruction) }
    }

    /// Before the first instruction of a definition.
    pub fn at_start(module: &'m Module<'c>, function: Value<'c>) -> Option<Self> {
        Some(Self::before(module, function.entry_block()?.first_ordinary()?))
    }

    pub fn leaving(module: &'m Module<'c>, block: Block<'c>) -> Option<Self> {
        Some(Self::before(module, block.terminator()?))
    }

    pub fn int(&self, bits: u32) -> Type<'c> {
        self.context().int(bits)
    }

    /// Calls `air.NAME`.
    pub fn air(&self, name: &str, result: Type<'c>, arguments: &[Value<'c>]) -> Value<'c> {
        let types: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
        self.call(air::declare(self.module, name, result.function(&types)), arguments)
    }

    /// Calls an intrinsic that has the type of its first argument.
    pub fn intrinsic(&self, name: &str, arguments: &[Value<'c>]) -> Value<'c> {
        self.call(self.module.intrinsic(name, &[arguments[0].ty()]), arguments)
    }

    pub fn below(&self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        self.icmp(IntTest::LLVMIntULT, left, right)
    }

    pub fn less(&self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        self.icmp(IntTest::LLVMIntSLT, left, right)
    }

    pub fn is_negative(&self, value: Value<'c>) -> Value<'c> {
        self.less(value, value.ty().zero())
    }

    pub fn negate_if(&self, condition: Value<'c>, value: Value<'c>) -> Value<'c> {
        self.select(condition, self.sub(value.ty().zero(), value), value)
    }

    /// `left` if it passes `test` against `right`, else `right`.
    pub fn pick(&self, test: IntTest, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        self.select(self.icmp(test, left, right), left, right)
    }

    pub fn mask(&self, value: Value<'c>, mask: i64) -> Value<'c> {
        self.and(value, value.ty().constant(mask))
    }

    pub fn shift_left(&self, value: Value<'c>, count: u32) -> Value<'c> {
        if count == 0 { value } else { self.shl(value, value.ty().constant(count.into())) }
    }

    pub fn shift_right(&self, value: Value<'c>, count: u32) -> Value<'c> {
        if count == 0 { value } else { self.lshr(value, value.ty().constant(count.into())) }
    }

    /// The integer type as wide as a scalar type.
    pub fn bits_type(&self, ty: Type<'c>) -> Type<'c> {
        self.int(self.module.layout().bits_of(ty) as u32)
    }

    /// A scalar's bits.
    pub fn bits(&self, value: Value<'c>) -> Value<'c> {
        let opcode =
            if value.ty().is_pointer() { Opcode::LLVMPtrToInt } else { Opcode::LLVMBitCast };
        self.cast(opcode, value, self.bits_type(value.ty()))
    }

    /// The scalar that the low bits of an integer stand for.
    pub fn with_bits(&self, ty: Type<'c>, bits: Value<'c>) -> Value<'c> {
        let opcode = if ty.is_pointer() { Opcode::LLVMIntToPtr } else { Opcode::LLVMBitCast };
        self.cast(opcode, self.resize(bits, self.bits_type(ty)), ty)
    }

    /// The result of `cmpxchg` and of arithmetic with overflow.
    pub fn pair(&self, first: Value<'c>, second: Value<'c>) -> Value<'c> {
        let empty = self.context().struct_of(&[first.ty(), second.ty()]).poison();
        self.insert_value(self.insert_value(empty, first, 0), second, 1)
    }

    /// Inserts a loop before `at`. `pass` takes a value that starts as `first`, and gives its next
    /// value and whether to leave. The builder is left before `at`.
    pub fn repeat(
        &self,
        at: Value<'c>,
        first: Value<'c>,
        pass: impl FnOnce(Value<'c>) -> (Value<'c>, Value<'c>),
    ) -> Value<'c> {
        let head = self.split_before(at);
        let body = head.function().append_block();
        body.move_before(at.block());
        self.jump(body);
        self.move_to_end(body);
        let current = self.phi(first.ty(), &[(first, head)]);
        let (next, is_done) = pass(current);
        current.add_incoming(next, body);
        self.branch(is_done, at.block(), body);
        self.move_before(at);
        current
    }

    /// A phi like `old`, whose values `convert` makes at the end of each predecessor. It is called
    /// once for each, since two edges from one block must bring the same value.
    pub fn fill_phi(
        module: &'m Module<'c>,
        new: Value<'c>,
        old: Value<'c>,
        mut convert: impl FnMut(&Self, Value<'c>) -> Value<'c>,
    ) {
        let mut done = rustc_hash::FxHashMap::default();
        for (value, from) in old.incoming() {
            let Some(code) = Self::leaving(module, from) else { continue };
            new.add_incoming(*done.entry(from).or_insert_with(|| convert(&code, value)), from);
        }
    }
}

/// The lowest value of a signed integer type of up to 64 bits.
pub(super) fn sign_bit(ty: Type<'_>) -> i64 {
    -1 << (ty.int_bits().unwrap_or(64).min(64) - 1)
}

pub(super) fn is_aggregate(ty: Type<'_>) -> bool {
    matches!(ty.kind(), TypeKind::LLVMStructTypeKind | TypeKind::LLVMArrayTypeKind)
}

/// What an access at `offset` from an address of this alignment may assume.
pub(super) fn align_at(align: u32, offset: u64) -> u32 {
    1 << (u64::from(align.max(1)) | offset).trailing_zeros()
}

/// The instructions that can run, each after those that it uses, except through phis.
pub(super) fn in_order(function: Value<'_>) -> Vec<Value<'_>> {
    let blocks = reverse_post_order(function.entry_block(), Block::successors);
    blocks.into_iter().flat_map(Block::instructions).collect()
}

/// The name of the intrinsic that this calls, without `llvm.`.
pub(super) fn intrinsic_of(call: Value<'_>) -> Option<String> {
    Some(call.callee()?.intrinsic_name()?.strip_prefix("llvm.")?.to_owned())
}

/// Replaces `old`. If it has no result it is only erased, whatever `new` is.
pub(super) fn replace<'c>(old: Value<'c>, new: Value<'c>) {
    if old.ty().is_void() { old.erase() } else { old.replace_with(new) }
}

/// Replaces each instruction for which `rewrite`, building before it, gives a value.
pub(super) fn rewrite_each<'c>(
    module: &Module<'c>,
    function: Value<'c>,
    mut rewrite: impl FnMut(&Code<'_, 'c>, Value<'c>) -> Option<Value<'c>>,
) {
    let Some(code) = Code::at_start(module, function) else { return };
    for instruction in function.instructions() {
        code.move_before(instruction);
        rewrite(&code, instruction).inspect(|&new| replace(instruction, new));
    }
}

/// Erases instructions that only each other use.
pub(super) fn erase_all(instructions: Vec<Value<'_>>) {
    for &instruction in instructions.iter().filter(|it| it.is_used()) {
        instruction.replace_all_uses_with(instruction.ty().poison());
    }
    instructions.into_iter().for_each(Value::erase);
}
