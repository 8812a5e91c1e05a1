//! Moving variables to AMDGPU's address spaces.
//!
//! A shared pointer has 32 bits there, and its null is not zero. It is therefore made generic wherever
//! its bits can be seen: in memory, and as an integer.

use anywarp_core::AddressSpace;
use anywarp_llvm::{Builder, Module, Opcode, Type, Value};

use super::all_instructions;

/// Also of a vector of them.
pub(super) fn is_shared_pointer(ty: Type<'_>) -> bool {
    ty.scalar().address_space() == Some(AddressSpace::Shared as u32)
}

/// `module` must have AMDGPU's layout, from which a builder takes the space of a new `alloca`.
pub(super) fn lower(module: &Module<'_>) {
    for instruction in all_instructions(module) {
        let builder = Builder::before(module.context(), instruction);
        widen_shared_pointers(module, &builder, instruction);
    }
    for alloca in all_instructions(module).into_iter().filter(|it| it.is(Opcode::LLVMAlloca)) {
        make_private(module, alloca);
    }
    for variable in module.globals() {
        let is_generic = variable.ty().address_space() == Some(AddressSpace::Generic as u32);
        if let Some(value) =
            variable.initialiser().filter(|_| is_generic && variable.is_read_only())
        {
            replace_variable(module, variable, value, AddressSpace::Constant as u32);
        }
    }
}

/// Replaces `old` with a variable in `space`.
pub(super) fn replace_variable<'c>(
    module: &Module<'c>,
    old: Value<'c>,
    value: Value<'c>,
    space: u32,
) {
    let name = old.name();
    old.set_name("");
    let new = module.add_global(&name, value.ty(), space);
    new.set_initialiser(value);
    new.set_read_only(old.is_read_only());
    new.set_alignment(old.alignment().max(module.layout().align_of(old.value_type())));
    new.internalise();
    // The cast of a constant is a constant, so the builder inserts nothing.
    if let Some(anywhere) = module.functions().into_iter().find_map(Value::entry_block) {
        let builder = Builder::at_end(module.context(), anywhere);
        old.replace_all_uses_with(builder.pointer_cast(new, old.ty()));
    }
    old.erase();
}

fn make_private<'c>(module: &Module<'c>, old: Value<'c>) {
    let builder = Builder::before(module.context(), old);
    let ty = match old.operand(0).as_u64() {
        Some(1) | None => old.allocated_type(),
        Some(count) => old.allocated_type().array(count),
    };
    let new = builder.alloca(ty);
    new.set_alignment(old.alignment());
    // These take only the `alloca` itself.
    for call in old.users() {
        let name = call.callee().and_then(Value::intrinsic_name);
        if let Some(name) = name.filter(|name| name.starts_with("llvm.lifetime.")) {
            Builder::before(module.context(), call)
                .call(module.intrinsic(&name, &[new.ty()]), &[new]);
            call.erase();
        }
    }
    old.replace_with(builder.pointer_cast(new, old.ty()));
}

fn widen_shared_pointers<'c>(module: &Module<'c>, builder: &Builder<'c>, instruction: Value<'c>) {
    let generic = |ty: Type<'c>| {
        let pointer = module.context().pointer(AddressSpace::Generic as u32);
        ty.member_count().map_or(pointer, |lanes| pointer.vector(lanes as u32))
    };
    let narrow = |wide: Value<'c>, ty| builder.cast(Opcode::LLVMAddrSpaceCast, wide, ty);
    for (index, operand) in (0..).zip(instruction.operands()) {
        if is_shared_pointer(operand.ty()) && operand.is_zero() {
            instruction.set_operand(index, narrow(generic(operand.ty()).zero(), operand.ty()));
        }
    }
    let ty = instruction.ty();
    match instruction.opcode() {
        Some(Opcode::LLVMStore | Opcode::LLVMPtrToInt) => {
            let value = instruction.operand(0);
            if is_shared_pointer(value.ty()) {
                instruction.set_operand(0, builder.pointer_cast(value, generic(value.ty())));
            }
        }
        Some(Opcode::LLVMLoad) if is_shared_pointer(ty) => {
            let load =
                builder.load_aligned(generic(ty), instruction.operand(0), instruction.alignment());
            load.set_volatile(instruction.is_volatile());
            if instruction.ordering() != load.ordering() {
                load.set_ordering(instruction.ordering());
                load.set_sync_scope(instruction.sync_scope());
            }
            instruction.replace_with(narrow(load, ty));
        }
        Some(Opcode::LLVMIntToPtr) if is_shared_pointer(ty) => {
            let wide = builder.cast(Opcode::LLVMIntToPtr, instruction.operand(0), generic(ty));
            instruction.replace_with(narrow(wide, ty));
        }
        _ => {}
    }
}
