//! Accesses that the front end makes wider than the source's: to a vector's component, to a bit-field,
//! and to a struct with its padding. The checker must not blame a kernel for the excess.

use anywarp_llvm::{Builder, Module, Opcode, Value};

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

/// Makes `v.x`, `v.xy` and assignments to them touch only those components.
fn narrow_vector<'c>(module: &Module<'c>, load: Value<'c>) -> Option<()> {
    let (context, user, length) = (module.context(), only_user(load)?, ir::length(load));
    let (pointer, element) = (load.operand(0), load.ty().scalar());
    let bytes = module.layout().size_of(element);
    let is_first_operand = user.operand(0) == load;
    // A later store could come between the two otherwise.
    let is_near = std::iter::successors(load.next_instruction(), |it| it.next_instruction())
        .take(2)
        .take_while(|&it| ir::accessed(it).is_none() && !it.is(Opcode::LLVMCall))
        .any(|it| it == user);
    (is_first_operand && is_near && module.layout().bits_of(element) == 8 * bytes).then_some(())?;
    let index_at = |operand| user.operand(operand).as_u64().filter(|&it| it < length.into());
    // Each lane of the result, and the lane of the loaded vector that it is.
    let sources: Vec<Option<u32>> = match user.opcode()? {
        Opcode::LLVMExtractElement => vec![Some(index_at(1)? as u32)],
        Opcode::LLVMInsertElement => {
            let replaced = index_at(2)? as u32;
            (0..length).map(|lane| (lane != replaced).then_some(lane)).collect()
        }
        Opcode::LLVMShuffleVector => {
            user.shuffle_mask().into_iter().map(|it| it.filter(|&it| it < length)).collect()
        }
        _ => return None,
    };
    let component = |builder: &Builder<'c>, lane: u32, access: &dyn Fn(Value<'c>) -> Value<'c>| {
        let offset = u64::from(lane) * bytes;
        let access = access(builder.add_constant_bytes(pointer, offset as i64));
        access.set_alignment(1 << (offset | u64::from(load.alignment())).trailing_zeros());
        access
    };
    let mut kept = Vec::from_iter(sources.iter().flatten().copied());
    let store = store_back(load, user).filter(|_| user.ty() == load.ty());
    if let Some(store) = store {
        let (builder, stays) =
            (Builder::before(context, store), |&at: &u32| sources[at as usize] == Some(at));
        for lane in (0..length).filter(|lane| !stays(lane)) {
            let value = builder.extract_element(user, context.const_i32(lane));
            component(&builder, lane, &|address| builder.store(value, address));
        }
        kept =
            (0..length).filter(|lane| !stays(lane)).filter_map(|it| sources[it as usize]).collect();
        store.erase();
    } else if user.is(Opcode::LLVMInsertElement) {
        return None;
    }
    let builder = Builder::before(context, load);
    let narrowed =
        (0..length).filter(|lane| kept.contains(lane)).fold(load.ty().zero(), |all, lane| {
            let value = component(&builder, lane, &|address| builder.load(element, address));
            builder.insert_element(all, value, context.const_i32(lane))
        });
    load.replace_with(narrowed);
    Some(())
}
