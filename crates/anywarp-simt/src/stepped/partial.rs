//! Accesses that the front end makes wider than the source's: to a vector's component, to a bit-field,
//! and to a struct with its padding. The checker must not blame a kernel for the excess.

use anywarp_llvm::{Builder, Module, Opcode, Ordering, Value};

use super::origins;
use crate::analysis::cfg::reverse_post_order;
use crate::intrinsic;
use crate::ir::{self, has_whole_bytes, only_user};

/// Marks a read that the source spells, as opposed to a piece of a copy.
const SPELT: &str = "anywarp.spelt";
/// Marks the load with which a store to a bit-field starts.
const MERGED: &str = "anywarp.merged";

/// Comes before any pass, while each expression still has its own accesses.
pub fn narrow(module: &Module<'_>) {
    let all = || module.functions().into_iter().flat_map(Value::instructions);
    let is_subscript =
        |it: &Value<'_>| it.is(Opcode::LLVMExtractElement) || it.is(Opcode::LLVMInsertElement);
    for subscript in Vec::from_iter(all().filter(is_subscript)) {
        watch_subscript(module, subscript);
    }
    let loads = all().filter(|it| it.is(Opcode::LLVMLoad));
    for load in
        Vec::from_iter(loads.filter(|it| it.ordering() == Ordering::LLVMAtomicOrderingNotAtomic))
    {
        if is_merged(load) && !load.is_volatile() {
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

/// Makes `v.x` and `v.xy` read only those components. The importer has narrowed the other forms.
fn narrow_vector<'c>(module: &Module<'c>, load: Value<'c>) -> Option<()> {
    let (user, element) = (only_user(load)?, load.ty().scalar());
    (user.operand(0) == load && has_whole_bytes(module, load)).then_some(())?;
    let named = match user.opcode()? {
        Opcode::LLVMExtractElement => vec![user.operand(1).as_u64()?.try_into().ok()],
        Opcode::LLVMShuffleVector => user.shuffle_mask(),
        _ => return None,
    };
    let builder = Builder::before(module.context(), load);
    let fill = |all, lane| {
        let index = module.context().const_i32(lane);
        let (address, align) = ir::component_address(module, &builder, load, index);
        let component = builder.load_aligned(element, address, align);
        component.set_volatile(load.is_volatile());
        builder.insert_element(all, component, index)
    };
    let lanes = (0..ir::length(load)).filter(|&lane| named.contains(&Some(lane)));
    load.replace_with(lanes.fold(load.ty().zero(), fill));
    Some(())
}

/// Takes `v[i]` of a vector that is a value through a private variable, whose bounds are watched.
fn watch_subscript<'c>(module: &Module<'c>, subscript: Value<'c>) {
    let (context, vector) = (module.context(), subscript.operand(0));
    let index = subscript.operand(subscript.operand_count() - 1);
    let is_inside = index.as_u64().is_some_and(|it| it < ir::length(vector).into());
    // Optimised code, such as our libraries', may compute a component that it then does not use.
    if is_inside || subscript.source_lines().is_empty() || !has_whole_bytes(module, vector) {
        return;
    }
    let variable = ir::variable_for(module, subscript, vector.ty());
    let (builder, element) = (Builder::before(context, subscript), vector.ty().scalar());
    builder.store(vector, variable);
    let address = builder.gep(element, variable, &[builder.resize(index, context.int(64))]);
    if subscript.is(Opcode::LLVMExtractElement) {
        subscript.replace_with(builder.load(element, address));
    } else {
        builder.store(subscript.operand(1), address);
        subscript.replace_with(builder.load(vector.ty(), variable));
    }
}
