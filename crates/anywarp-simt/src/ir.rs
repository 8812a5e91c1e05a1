//! Small questions about scalar IR that several stages ask.

use anywarp_core::portable::{PER_THREAD_ATTRIBUTE, is_library_file};
use anywarp_core::{AddressSpace, Location};
use anywarp_llvm::{
    AttributePlace, Block, Builder, IntTest, Module, Opcode, Ordering, Type, TypeKind, Value,
};

use crate::analysis::cfg::reverse_post_order;
use crate::builtin::Builtin;

/// An instruction's operands without the function that it calls.
pub fn data_operands(instruction: Value<'_>) -> Vec<Value<'_>> {
    if instruction.is(Opcode::LLVMCall) { instruction.arguments() } else { instruction.operands() }
}

/// Marks the function of a [check](crate::scalar::checks).
pub const CHECK: &str = "anywarp-check";

pub fn is_check(instruction: Value<'_>) -> bool {
    instruction.callee().is_some_and(|it| it.attribute(AttributePlace::Function, CHECK).is_some())
}

/// Whether a load or store is neither volatile nor atomic.
pub fn is_plain_access(access: Value<'_>) -> bool {
    !access.is_volatile() && access.ordering() == Ordering::LLVMAtomicOrderingNotAtomic
}

/// The address and type of a load, store or atomic update.
pub fn accessed(instruction: Value<'_>) -> Option<(Value<'_>, Type<'_>)> {
    match instruction.opcode()? {
        Opcode::LLVMLoad => Some((instruction.operand(0), instruction.ty())),
        Opcode::LLVMStore => Some((instruction.operand(1), instruction.operand(0).ty())),
        Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg => {
            Some((instruction.operand(0), instruction.operand(1).ty()))
        }
        _ => None,
    }
}

pub fn only_user(value: Value<'_>) -> Option<Value<'_>> {
    match value.users()[..] {
        [user] => Some(user),
        _ => None,
    }
}

pub fn is_struct(ty: Type<'_>) -> bool {
    ty.kind() == TypeKind::LLVMStructTypeKind
}

/// A private variable at the start of the function that holds `user`.
pub fn variable_for<'c>(module: &Module<'c>, user: Value<'c>, ty: Type<'c>) -> Value<'c> {
    let start = user.block().function().entry_block().and_then(|it| it.first_ordinary());
    Builder::before(module.context(), start.unwrap_or(user)).alloca(ty)
}

/// Whether each of the vector's components has an address.
pub fn has_whole_bytes<'c>(module: &Module<'c>, vector: Value<'c>) -> bool {
    let element = vector.ty().scalar();
    module.layout().bits_of(element) == 8 * module.layout().size_of(element)
}

/// Where one component of the vector that `load` reads lies, and its alignment. Components must be
/// whole bytes.
pub fn component_address<'c>(
    module: &Module<'c>,
    builder: &Builder<'c>,
    load: Value<'c>,
    index: Value<'c>,
) -> (Value<'c>, u32) {
    let (element, index) = (load.ty().scalar(), builder.resize(index, module.context().int(64)));
    let offset = index.as_u64().unwrap_or(1).wrapping_mul(module.layout().size_of(element));
    let align = 1 << (offset | u64::from(load.alignment())).trailing_zeros();
    (builder.gep(element, load.operand(0), &[index]), align)
}

/// The size of a type whose vectors lie in memory as its arrays do.
pub fn lane_bytes(ty: Type<'_>) -> Option<u32> {
    match ty.kind() {
        TypeKind::LLVMHalfTypeKind | TypeKind::LLVMBFloatTypeKind => Some(2),
        TypeKind::LLVMFloatTypeKind => Some(4),
        TypeKind::LLVMDoubleTypeKind | TypeKind::LLVMPointerTypeKind => Some(8),
        _ => ty.int_bits().filter(|bits| [8, 16, 32, 64].contains(bits)).map(|bits| bits / 8),
    }
}

/// The scalars that make up a type, in order.
pub fn leaf_types(ty: Type<'_>) -> Vec<Type<'_>> {
    match ty.member_count() {
        Some(count) => (0..count).flat_map(|index| leaf_types(ty.member(index))).collect(),
        None => vec![ty],
    }
}

pub fn sign_extend(value: i64, bits: u32) -> i64 {
    (value << (64 - bits)) >> (64 - bits)
}

/// The test that gives the same answer for swapped operands.
pub fn mirrored(test: IntTest) -> IntTest {
    use IntTest::*;
    match test {
        LLVMIntEQ | LLVMIntNE => test,
        LLVMIntULT => LLVMIntUGT,
        LLVMIntUGT => LLVMIntULT,
        LLVMIntULE => LLVMIntUGE,
        LLVMIntUGE => LLVMIntULE,
        LLVMIntSLT => LLVMIntSGT,
        LLVMIntSGT => LLVMIntSLT,
        LLVMIntSLE => LLVMIntSGE,
        LLVMIntSGE => LLVMIntSLE,
    }
}

/// Whether `pointer` is known to be into shared or private memory, which no other block can reach
/// and whose offsets fit 32 bits.
pub fn is_block_local(pointer: Value<'_>) -> bool {
    let is_shared =
        |value: Value<'_>| value.ty().address_space() == Some(AddressSpace::Shared as u32);
    fn sources(value: Value<'_>) -> Option<Vec<Value<'_>>> {
        match value.opcode()? {
            Opcode::LLVMGetElementPtr | Opcode::LLVMAddrSpaceCast => Some(vec![value.operand(0)]),
            Opcode::LLVMSelect => Some(value.operands().split_off(1)),
            Opcode::LLVMPHI => Some(value.operands()),
            _ => None,
        }
    }
    let followed =
        |value| if is_shared(value) { Vec::new() } else { sources(value).unwrap_or_default() };
    reverse_post_order([pointer], followed).into_iter().all(|value| {
        is_shared(value)
            || sources(value).is_some()
            || matches!(Builtin::called_by(value), Some(Builtin::Private | Builtin::StaticShared))
    })
}

/// The innermost line of the user's own source that `instruction` comes from.
pub fn location(instruction: Value<'_>) -> Option<Location> {
    locations(instruction).next()
}

/// Its [`location`], and then those of the inlined calls around it.
pub fn locations(instruction: Value<'_>) -> impl Iterator<Item = Location> {
    let lines = instruction.source_lines().into_iter();
    let lines = lines.filter(|line| line.line > 0 && !is_library_file(&line.file));
    lines.map(|line| Location { file: line.file, line: line.line, column: line.column })
}

/// Every call of `function`.
pub fn calls_of(function: Value<'_>) -> Vec<Value<'_>> {
    function.users().into_iter().filter(|user| user.callee() == Some(function)).collect()
}

pub fn is_per_thread(function: Value<'_>) -> bool {
    function.attribute(AttributePlace::Function, PER_THREAD_ATTRIBUTE).is_some()
}

/// The function of each direct call in `function`.
pub fn callees(function: Value<'_>) -> Vec<Value<'_>> {
    function.instructions().into_iter().filter_map(Value::callee).collect()
}

/// How many elements a vector has.
pub fn length(vector: Value<'_>) -> u32 {
    vector.ty().member_count().unwrap_or(1) as u32
}

/// Puts a new block, which only jumps, on every edge from one block to another.
pub fn split_edge<'c>(module: &Module<'c>, from: Block<'c>, to: Block<'c>) -> Block<'c> {
    let (context, between) = (module.context(), from.function().append_block());
    Builder::at_end(context, between).jump(to);
    if let Some(branch) = from.terminator() {
        for (index, _) in (0..).zip(branch.successors()).filter(|&(_, target)| target == to) {
            branch.set_successor(index, between);
        }
    }
    for phi in to.phis() {
        let (mut moved, kept): (Vec<_>, Vec<_>) =
            phi.incoming().into_iter().partition(|it| it.1 == from);
        let incoming =
            Vec::from_iter(kept.into_iter().chain(moved.pop().map(|it| (it.0, between))));
        phi.replace_with(Builder::before(context, phi).phi(phi.ty(), &incoming));
    }
    between
}
