//! Makes an access to some of a vector's components touch only those.
//!
//! For `p->xz = v` or `(*p)[i] = x`, clang loads the whole vector, changes it and stores it again. That
//! would undo what another thread writes to the other components meanwhile.

use anywarp_llvm::{Builder, Module, Opcode, Ordering, Value};
use anywarp_simt::portable::{component_address, has_whole_bytes, only_user};

use super::all_instructions;

/// `module` is as clang wrote it.
pub(super) fn narrow(module: &Module<'_>) {
    let all = |opcode| Vec::from_iter(all_instructions(module).filter(|it| it.is(opcode)));
    // `v.hi.y = x` names the fourth of three components, and must not spoil the others.
    for insertion in all(Opcode::LLVMInsertElement) {
        if insertion.ty().member_count() == Some(3) && insertion.operand(2).as_u64() == Some(3) {
            insertion.replace_with(insertion.operand(0));
        }
    }
    for load in all(Opcode::LLVMLoad).into_iter().filter(|&it| is_narrowable(module, it)) {
        match store_back(load) {
            Some(store) => narrow_assignment(module, load, store),
            None => narrow_subscript(module, load),
        };
    }
}

fn is_narrowable<'c>(module: &Module<'c>, load: Value<'c>) -> bool {
    load.ty().is_vector()
        && load.ordering() == Ordering::LLVMAtomicOrderingNotAtomic
        && has_whole_bytes(module, load)
        && !is_private(load.operand(0))
}

/// A private vector is better left whole, since it can then live in registers.
fn is_private(mut pointer: Value<'_>) -> bool {
    while pointer.is(Opcode::LLVMGetElementPtr) || pointer.is(Opcode::LLVMAddrSpaceCast) {
        pointer = pointer.operand(0);
    }
    pointer.is(Opcode::LLVMAlloca)
}

/// The store to the same vector, if only the moving of components comes between.
fn store_back(load: Value<'_>) -> Option<Value<'_>> {
    let moves =
        |it: &Value<'_>| it.is(Opcode::LLVMInsertElement) || it.is(Opcode::LLVMShuffleVector);
    let mut later = std::iter::successors(load.next_instruction(), |it| it.next_instruction());
    later.find(|it| !moves(it)).filter(|&store| {
        store.is(Opcode::LLVMStore)
            && store.operand(1) == load.operand(0)
            && store.operand(0).ty() == load.ty()
            && store.ordering() == Ordering::LLVMAtomicOrderingNotAtomic
    })
}

fn narrow_assignment<'c>(module: &Module<'c>, load: Value<'c>, store: Value<'c>) -> Option<()> {
    // All components are assigned, in another order.
    if !load.is_used() {
        load.erase();
        return Some(());
    }
    let (context, merged) = (module.context(), store.operand(0));
    (only_user(load)? == merged && only_user(merged)? == store && merged.operand(0) == load)
        .then_some(())?;
    let builder = Builder::before(context, store);
    let write = |index: Value<'c>, value: Value<'c>| {
        let (address, align) = component_address(module, &builder, load, index);
        builder.store_aligned(value, address, align).set_volatile(store.is_volatile());
    };
    if merged.is(Opcode::LLVMInsertElement) {
        write(merged.operand(2), merged.operand(1));
    } else {
        let mask = merged.shuffle_mask();
        let length = mask.len() as u32;
        let changed = (0..).zip(mask).filter(|&(lane, source)| source != Some(lane));
        let assigned = changed.map(|(lane, source)| Some((lane, source?.checked_sub(length)?)));
        for (lane, source) in assigned.collect::<Option<Vec<_>>>()? {
            let value = builder.extract_element(merged.operand(1), context.const_i32(source));
            write(context.const_i32(lane), value);
        }
    }
    [store, merged, load].into_iter().for_each(Value::erase);
    Some(())
}

/// Reads `v[i]` once `i` is known. `v.x` stays whole, so that it can share a load with `v.y`.
fn narrow_subscript<'c>(module: &Module<'c>, load: Value<'c>) -> Option<()> {
    // Three components are loaded as four.
    let is_trim = |it: &Value<'c>| {
        it.is(Opcode::LLVMShuffleVector) && it.shuffle_mask() == [Some(0), Some(1), Some(2)]
    };
    let trim = only_user(load).filter(|it| is_trim(it) && it.operand(0) == load);
    let extraction = only_user(trim.unwrap_or(load))?;
    extraction.is(Opcode::LLVMExtractElement).then_some(())?;
    let index = extraction.operand(1);
    (trim.is_some() || !index.is_constant()).then_some(())?;

    let builder = Builder::before(module.context(), extraction);
    let (address, align) = component_address(module, &builder, load, index);
    let component = builder.load_aligned(extraction.ty(), address, align);
    component.set_volatile(load.is_volatile());
    extraction.replace_with(component);
    trim.into_iter().chain([load]).for_each(Value::erase);
    Some(())
}
