//! Global constructors and destructors: those that do nothing are dropped, and others refused.
//!
//! CUDA allows a device variable whose constructor and destructor are empty. In the mode that we
//! use, clang emits code for such a variable as for any other.

use anywarp_core::{CompileError, Location};
use anywarp_llvm::{Module, Opcode, Value};

use super::{linkage, names, run_passes};

const LISTS: [(&str, &str); 2] =
    [("llvm.global_ctors", "constructor"), ("llvm.global_dtors", "destructor")];

/// Removes code with no effect. It must not move a constructor's stores into an initialiser.
const SIMPLIFY: &str = "cgscc(inline,function(sroa,early-cse,simplifycfg,\
                        loop(loop-deletion),adce,simplifycfg))";

fn listed<'c>(module: &Module<'c>, list: &str) -> Vec<Value<'c>> {
    let Some(entries) = module.global(list).and_then(Value::initialiser) else { return Vec::new() };
    let functions = entries.operands().into_iter().filter_map(|entry| entry.constant_member(1));
    functions.filter(|function| !function.is_zero()).collect()
}

/// Succeeds if the lists can be erased.
pub(super) fn refuse_effects(module: &Module<'_>) -> Result<(), CompileError> {
    let functions: Vec<_> = LISTS.iter().flat_map(|(list, _)| listed(module, list)).collect();
    if functions.is_empty() {
        return Ok(());
    }
    // clang marks its constructor as a kernel.
    for function in functions.into_iter().filter(|function| function.is_function()) {
        function.set_calling_convention(linkage::C_CONVENTION);
    }
    let simplified = module.clone();
    run_passes(&simplified, SIMPLIFY)?;
    for (list, kind) in LISTS {
        if let Some(effect) = listed(&simplified, list).into_iter().find_map(first_effect) {
            let (kind, cause) = registered_destructor(effect)
                .map_or((kind, effect), |destructor| {
                    ("destructor", first_effect(destructor).unwrap_or(destructor))
                });
            let message = format!(
                "a global {kind} is not supported; a device variable may only have a constant \
                 initialiser, or an empty constructor and destructor"
            );
            return Err(CompileError::unsupported(outermost_line(cause), message));
        }
    }
    Ok(())
}

fn registered_destructor(value: Value<'_>) -> Option<Value<'_>> {
    value.callee().filter(|callee| callee.name() == "__cxa_atexit")?;
    value.arguments().first().copied()
}

/// The first instruction of `function` that may do something, or `function` if it has no body.
fn first_effect(function: Value<'_>) -> Option<Value<'_>> {
    let has_body = |function: Value<'_>| function.is_function() && !function.is_declaration();
    let returns = |instruction: &Value<'_>| instruction.is(Opcode::LLVMRet);
    let is_empty = |function| has_body(function) && function.instructions().iter().all(returns);
    match has_body(function) {
        true => (function.instructions().into_iter())
            .find(|at| !returns(at) && !registered_destructor(*at).is_some_and(is_empty)),
        false => Some(function),
    }
}

/// The variable's own line, rather than one inside its class.
fn outermost_line(effect: Value<'_>) -> Option<Location> {
    let lines = if effect.is_instruction() { effect.source_lines() } else { Vec::new() };
    lines.into_iter().rev().find_map(names::in_user_source)
}
