//! Keeps the cost of a check that may panic to one call and a trap.

use anywarp_llvm::{AttributePlace, Builder, Module, Opcode, Value};
use anywarp_simt::portable::{callees, calls_of, reverse_post_order};

use super::inlining::call_per_thread;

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
    // A panic while describing the same panic needs no message, and would count as recursion.
    let onward =
        |function| Vec::from_iter(callees(function).into_iter().filter(|it| panics.contains(it)));
    for &caller in panics.iter().rev() {
        for callee in onward(caller) {
            let is_entered = calls_of(callee).iter().any(|it| it.block().function() != caller);
            if (is_entered || callee == caller)
                && reverse_post_order([callee], onward).contains(&caller)
            {
                let calls = calls_of(callee).into_iter();
                calls.filter(|call| call.block().function() == caller).for_each(Value::erase);
            }
        }
    }
    for call in calls_of(trap).into_iter().filter(|it| panics.contains(&it.block().function())) {
        if let Some(end) = call.next_instruction().filter(|it| it.is(Opcode::LLVMUnreachable)) {
            Builder::before(context, end).ret(None);
            [end, call].into_iter().for_each(Value::erase);
        }
    }
}
