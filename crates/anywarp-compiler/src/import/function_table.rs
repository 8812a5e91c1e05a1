//! Function pointers as numbers, and indirect calls as switches over direct ones.
//!
//! The numbers are even, because C++ marks a pointer to a virtual member function by its low bit.

use anywarp_core::CompileError;
use anywarp_llvm::{AttributePlace, Builder, Module, Opcode, Type, Value, ValueKind};
use rustc_hash::FxHashMap;

use super::builtins::Builtins;
use super::{all_instructions, direct_calls, names, refusal, replace_call};
use crate::link::forward::copy_abi_attributes;

/// The functions whose address is taken, by type, each with its number.
type Table<'c> = FxHashMap<Type<'c>, Vec<(u64, Value<'c>)>>;

pub(super) fn build(module: &Module<'_>) -> Result<(), CompileError> {
    let is_indirect = |call: &Value<'_>| {
        call.is(Opcode::LLVMCall)
            && call.called_value().kind() != ValueKind::LLVMInlineAsmValueKind
            && call.callee().is_none_or(|callee| callee.value_type() != call.called_type())
    };
    let calls: Vec<_> = all_instructions(module).filter(is_indirect).collect();
    for (call, callee) in calls.iter().filter_map(|&call| Some((call, call.callee()?))) {
        let (name, own, used) =
            (names::source_name(callee), callee.value_type(), call.called_type());
        refusal::at(
            module,
            call,
            &format!("`{name}` has the type `{own}`, but is called as `{used}`"),
        );
    }

    let table = number_functions(module)?;
    let mut dispatchers = FxHashMap::default();
    for call in calls {
        let ty = call.called_type();
        let result = if ty.is_variadic() {
            refusal::at(module, call, "a variadic function cannot be called through a pointer");
            call.ty().poison()
        } else {
            let targets = table.get(&ty).map_or(&[][..], Vec::as_slice);
            let dispatcher =
                *dispatchers.entry(ty).or_insert_with(|| dispatch(module, ty, targets));
            let builder = Builder::before(module.context(), call);
            let number = builder.pointer_cast(call.called_value(), module.context().int(64));
            builder.call(dispatcher, &[call.arguments(), vec![number]].concat())
        };
        replace_call(call, result);
    }
    Ok(())
}

fn number_functions<'c>(module: &Module<'c>) -> Result<Table<'c>, CompileError> {
    let (mut table, mut number) = (Table::default(), 0);
    for function in module.functions() {
        if function.instructions().iter().any(|at| at.is(Opcode::LLVMIndirectBr)) {
            let message = "a computed `goto` is not supported";
            return Err(CompileError::unsupported(names::definition(function), message));
        }
        let calls = direct_calls(function);
        if calls.len() == function.users().len() {
            continue;
        }
        number += 2;
        table.entry(function.value_type()).or_default().push((number, function));
        let pointer = module.context().const_i64(number).constant_to_pointer(function.ty());
        function.replace_all_uses_with(pointer);
        calls.iter().for_each(|call| call.set_operand(call.operand_count() - 1, function));
    }
    Ok(table)
}

/// Defines a function that takes the arguments of `ty` and then a function's number, and calls it.
/// Call sites share it, so that the code does not grow with sites times targets.
fn dispatch<'c>(module: &Module<'c>, ty: Type<'c>, targets: &[(u64, Value<'c>)]) -> Value<'c> {
    let context = module.context();
    let parameters = [ty.parameter_types(), vec![context.int(64)]].concat();
    let dispatcher = module.add_function("indirect call", ty.return_type().function(&parameters));
    dispatcher.internalise();
    for name in ["alwaysinline", "convergent"] {
        dispatcher.add_attribute(AttributePlace::Function, context.attribute(name, 0));
    }
    let mut arguments = dispatcher.parameters();
    let number = arguments.remove(parameters.len() - 1);

    let [entry, unknown] = [(); 2].map(|()| dispatcher.append_block());
    let builtins = Builtins::new(module, Builder::at_end(context, entry));
    let builder = &builtins.builder;
    let switch = builder.switch(number, unknown);
    builder.move_to_end(unknown);
    builtins.call("trap", &[]);
    builder.unreachable();
    for &(number, target) in targets {
        let block = dispatcher.append_block();
        switch.add_case(context.const_i64(number), block);
        builder.move_to_end(block);
        let call = builder.call(target, &arguments);
        copy_abi_attributes(target, call);
        builder.ret(Some(call).filter(|call| !call.ty().is_void()));
    }
    dispatcher
}
