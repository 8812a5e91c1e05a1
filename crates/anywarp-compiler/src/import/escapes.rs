//! Finds the constants whose address may be kept in memory, as a string's or a vtable's often is.
//!
//! Such an address may outlive a launch, and be used by another kernel after its own image is gone.
//! So those constants must live in the module's state. The others stay where LLVM can fold them.

use anywarp_core::CompileError;
use anywarp_llvm::{Module, Opcode, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{all_instructions, constructors, direct_calls, run_passes, state};
use crate::runtime_library::{FAIL_ASSERTION, PRINT};

/// The starts of the names of the declared functions that only use what a pointer points to.
const READERS: &[&str] =
    &[PRINT, FAIL_ASSERTION, "llvm.mem", "llvm.invariant.", "llvm.objectsize", "llvm.prefetch"];

/// All calls must be direct.
pub(super) fn escaping_constants<'c>(module: &Module<'c>) -> Result<Vec<Value<'c>>, CompileError> {
    let is_constant =
        |it: Value<'_>| !it.is_declaration() && !state::is_shared(it) && !state::is_mutable(it);
    let mut suspects = module.globals();
    suspects.retain(|&variable| is_constant(variable));
    if !suspects.is_empty() {
        let escaping = escaping_addresses(module);
        suspects.retain(|variable| escaping.contains(variable));
    }
    if suspects.is_empty() {
        return Ok(suspects);
    }
    // Unoptimised code stores every pointer, if only in a local variable. Most of those stores are
    // gone from a simplified copy.
    let copy = module.clone();
    let twins: FxHashMap<_, _> = module.globals().into_iter().zip(copy.globals()).collect();
    for pipeline in ["function(sroa)", constructors::SIMPLIFY] {
        if !suspects.is_empty() {
            run_passes(&copy, pipeline)?;
            let escaping = escaping_addresses(&copy);
            suspects.retain(|variable| escaping.contains(&twins[variable]));
        }
    }
    Ok(suspects)
}

/// Every value from which something that is stored, or turned into a number, may derive.
fn escaping_addresses<'c>(module: &Module<'c>) -> FxHashSet<Value<'c>> {
    let mut parameters = FxHashMap::default();
    for function in module.functions().into_iter().filter(|it| !it.is_declaration()) {
        parameters
            .extend(function.parameters().into_iter().zip((0..).map(|index| (function, index))));
    }
    let mut pending: Vec<_> = all_instructions(module).flat_map(given_away).collect();
    let mut seen = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if !seen.insert(value) {
            continue;
        }
        if let Some(&(function, index)) = parameters.get(&value) {
            pending.extend(direct_calls(function).into_iter().map(|call| call.operand(index)));
        } else if value.is_function() {
            // A function stands for its results here.
            let returns = value.instructions().into_iter().filter(|it| it.is(Opcode::LLVMRet));
            pending.extend(returns.flat_map(Value::operands));
        } else {
            pending.extend(sources(value));
        }
    }
    seen
}

fn given_away(instruction: Value<'_>) -> Vec<Value<'_>> {
    use Opcode::*;
    let mut operands = instruction.operands();
    let first_safe = match (instruction.opcode(), instruction.callee()) {
        (Some(LLVMStore | LLVMPtrToInt), _) => 1,
        (Some(LLVMAtomicRMW | LLVMAtomicCmpXchg), _) => operands.len(),
        (_, Some(callee)) if callee.is_declaration() => {
            let name = callee.name();
            if READERS.iter().any(|start| name.starts_with(start)) { 0 } else { operands.len() }
        }
        _ => 0,
    };
    let is_number = |it: &Value<'_>| it.constant_opcode().is_some() && !it.ty().is_pointer();
    let numbers: Vec<_> = operands.split_off(first_safe).into_iter().filter(is_number).collect();
    [operands, numbers].concat()
}

fn sources(value: Value<'_>) -> Vec<Value<'_>> {
    use Opcode::*;
    match value.opcode() {
        Some(LLVMCall) => value.callee().into_iter().collect(),
        Some(
            LLVMGetElementPtr | LLVMAddrSpaceCast | LLVMBitCast | LLVMFreeze | LLVMPHI | LLVMSelect
            | LLVMInsertValue | LLVMExtractValue | LLVMInsertElement | LLVMExtractElement
            | LLVMShuffleVector,
        ) => value.operands(),
        None if value.is_constant() && !value.is_global_variable() => value.operands(),
        _ => Vec::new(),
    }
}
