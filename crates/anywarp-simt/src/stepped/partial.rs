//! Accesses that the front end makes wider than the source's: to a vector's component, to a bit-field,
//! and to a struct with its padding. The checker must not blame a kernel for the excess.

use anywarp_llvm::{AttributePlace, Builder, Module, Opcode, Value};

use super::origins;
use crate::analysis::cfg::reverse_post_order;
use crate::{intrinsic, ir};

/// Marks a read that the source spells, as opposed to a piece of a copy.
const SPELT: &str = "anywarp.spelt";
/// Marks the load with which a store to a bit-field starts.
const MERGED: &str = "anywarp.merged";

/// Comes before any pass, while each expression still has its own accesses.
pub fn narrow(module: &Module<'_>) {
    let all = || module.functions().into_iter().flat_map(Value::instructions);
    let loads = all().filter(|&it| it.is(Opcode::LLVMLoad) && ir::is_plain_access(it));
    for load in Vec::from_iter(loads) {
        if is_merged(load) {
            load.mark(MERGED);
        } else if load.ty().is_vector() && !origins::base(load.operand(0)).is(Opcode::LLVMAlloca) {
            narrow_vector(module, load);
        }
    }
    all().filter(|&it| it.is(Opcode::LLVMLoad) || is_copy(it)).for_each(|it| it.mark(SPELT));
}

/// Whether this is a piece of a copy of a struct, which may span padding.
pub fn is_piece(access: Value<'_>) -> bool {
    let is_read = is_copy(access) || access.is(Opcode::LLVMLoad) && ir::is_plain_access(access);
    is_read && !access.has_metadata(SPELT)
}

fn is_copy(instruction: Value<'_>) -> bool {
    intrinsic::name_of(instruction).is_some_and(|name| name.starts_with("llvm.mem"))
}

/// Whether what this loads is only put back, copied or dropped, so that it need not have been set.
pub fn is_only_carried(access: Value<'_>) -> bool {
    use Opcode::*;
    let carries = |it: Value<'_>| {
        matches!(it.opcode(), Some(LLVMPHI | LLVMBitCast | LLVMInsertValue | LLVMExtractValue))
    };
    let carriers = |it: Value<'_>| it == access || carries(it);
    let is_unused = || {
        let values = reverse_post_order([access], |it| {
            Vec::from_iter(it.users().into_iter().filter(|&user| carries(user)))
        });
        let is_stored = |user: Value<'_>, value| user.is(LLVMStore) && user.operand(1) != value;
        values
            .into_iter()
            .all(|it| it.users().into_iter().all(|to| carriers(to) || is_stored(to, it)))
    };
    access.has_metadata(MERGED) || is_piece(access) && is_unused()
}

fn only_user(value: Value<'_>) -> Option<Value<'_>> {
    match value.users()[..] {
        [user] => Some(user),
        _ => None,
    }
}

/// The store that follows `value` at once, and puts it where `load` read.
fn store_back<'c>(load: Value<'c>, value: Value<'c>) -> Option<Value<'c>> {
    only_user(value).filter(|&it| {
        value.next_instruction() == Some(it)
            && it.is(Opcode::LLVMStore)
            && it.operand(1) == load.operand(0)
            && ir::is_plain_access(it)
    })
}

/// As in `*p = *p & MASK | bits`.
fn is_merged(load: Value<'_>) -> bool {
    let kept = only_user(load).filter(|it| it.is(Opcode::LLVMAnd) && it.operand(1).is_constant());
    let merged = kept.and_then(only_user).filter(|it| it.is(Opcode::LLVMOr));
    merged.and_then(|it| store_back(load, it)).is_some()
}

/// Makes `v.x`, `v.xy` and `v[i]` read only those components. The importer has narrowed assignments.
fn narrow_vector<'c>(module: &Module<'c>, load: Value<'c>) -> Option<()> {
    let (context, user, length) = (module.context(), only_user(load)?, ir::length(load));
    let element = load.ty().scalar();
    let bytes = module.layout().size_of(element);
    (user.operand(0) == load && module.layout().bits_of(element) == 8 * bytes).then_some(())?;
    // The read moves past what computes the index, so that must write nothing.
    let mut later = std::iter::successors(load.next_instruction(), |it| it.next_instruction());
    let changes = |it: Value<'c>| ir::accessed(it).is_some() && !it.is(Opcode::LLVMLoad);
    let is_opaque = |it: Value<'c>| it.is(Opcode::LLVMCall) && !has_no_effect(it);
    later.find(|&it| it == user || changes(it) || is_opaque(it)).filter(|&it| it == user)?;

    let builder = Builder::before(context, user);
    let read = |index: Value<'c>| {
        let index = builder.resize(index, context.int(64));
        let offset = index.as_u64().unwrap_or(1).wrapping_mul(bytes);
        let align = 1 << (offset | u64::from(load.alignment())).trailing_zeros();
        builder.load_aligned(element, builder.gep(element, load.operand(0), &[index]), align)
    };
    match user.opcode()? {
        Opcode::LLVMExtractElement => {
            user.replace_with(read(user.operand(1)));
            load.erase();
        }
        Opcode::LLVMShuffleVector => {
            let mask = user.shuffle_mask();
            let lanes = (0..length).filter(|&lane| mask.contains(&Some(lane)));
            let indices = lanes.map(|lane| context.const_i32(lane));
            let fill = |all, index| builder.insert_element(all, read(index), index);
            load.replace_with(indices.fold(load.ty().zero(), fill));
        }
        _ => {}
    }
    Some(())
}

fn has_no_effect(call: Value<'_>) -> bool {
    let effects =
        |it: Value<'_>| it.attribute(AttributePlace::Function, "memory").map(|it| it.number());
    effects(call).or_else(|| effects(call.callee()?)) == Some(0)
}
