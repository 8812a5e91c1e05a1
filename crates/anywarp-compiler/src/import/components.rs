//! Makes an assignment to some of a vector's components write only those.
//!
//! For `p->xz = v` or `(*p)[i] = x`, clang loads the whole vector, changes it and stores it again. That
//! would undo what another thread writes to the other components meanwhile.

use anywarp_llvm::{Builder, Module, Opcode, Ordering, Value};

use super::all_instructions;

/// `module` is as clang wrote it.
pub(super) fn narrow_assignments(module: &Module<'_>) {
    let loads = all_instructions(module).filter(|it| it.is(Opcode::LLVMLoad));
    for load in Vec::from_iter(loads.filter(|it| it.ty().is_vector())) {
        if let Some(store) = store_back(load).filter(|_| !is_private(load.operand(0))) {
            narrow(module, load, store);
        }
    }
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
            && [load, store].iter().all(|it| it.ordering() == Ordering::LLVMAtomicOrderingNotAtomic)
    })
}

fn narrow<'c>(module: &Module<'c>, load: Value<'c>, store: Value<'c>) -> Option<()> {
    // All components are assigned, in another order.
    if !load.is_used() {
        load.erase();
        return Some(());
    }
    let (context, merged, element) = (module.context(), store.operand(0), load.ty().scalar());
    let bytes = module.layout().size_of(element);
    let is_assignment = load.users() == [merged] && merged.users() == [store];
    (is_assignment && merged.operand(0) == load && module.layout().bits_of(element) == 8 * bytes)
        .then_some(())?;

    let builder = Builder::before(context, store);
    let write = |index: Value<'c>, value: Value<'c>| {
        let index = builder.resize(index, context.int(64));
        let offset = index.as_u64().unwrap_or(1).wrapping_mul(bytes);
        let align = 1 << (offset | u64::from(store.alignment())).trailing_zeros();
        let address = builder.gep(element, store.operand(1), &[index]);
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
