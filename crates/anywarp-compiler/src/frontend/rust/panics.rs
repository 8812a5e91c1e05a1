//! Keeps the cost of a check that may panic to one call and a trap.

use anywarp_llvm::{AttributePlace, Builder, Module, Opcode, Value};
use anywarp_simt::portable::calls_of;

use super::call_per_thread;

/// Makes the `precompiled` functions that never return, which are all panics, return where they
/// would trap. Their callers trap instead, so the functions can stay calls on every target.
pub(super) fn trap_at_callers(module: &Module<'_>, precompiled: &[String]) {
    let context = module.context();
    let mut panics = Vec::from_iter(precompiled.iter().filter_map(|name| module.function(name)));
    panics.retain(|&function| {
        function.attribute(AttributePlace::Function, "noreturn").is_some()
            && function.value_type().return_type().is_void()
            && calls_of(function).len() == function.users().len()
    });
    let trap = module.declare("anywarp.trap", context.void().function(&[]));
    for &function in &panics {
        for call in calls_of(function) {
            call.remove_attribute(AttributePlace::Function, "noreturn");
            let builder = Builder::before(context, call);
            call.next_instruction().inspect(|&next| builder.move_before(next));
            builder.call(trap, &[]);
        }
        function.remove_attribute(AttributePlace::Function, "noreturn");
        call_per_thread(module, function);
    }
    for call in calls_of(trap).into_iter().filter(|it| panics.contains(&it.block().function())) {
        if let Some(end) = call.next_instruction().filter(|it| it.is(Opcode::LLVMUnreachable)) {
            Builder::before(context, end).ret(None);
            [end, call].into_iter().for_each(Value::erase);
        }
    }
}
