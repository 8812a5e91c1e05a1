//! The importer: IR in any accepted dialect to a unit, with every rule of docs/portable-ir.md.
//!
//! A fault of the whole module is an error here. What only spoils the kernels that reach it becomes
//! a call to a declaration (see [`refusal`]), so that the other kernels still run.

mod address_spaces;
mod amdgpu;
mod arithmetic;
mod builtins;
mod constructors;
mod dialect;
mod function_table;
mod initialiser;
mod ir_signature;
mod kernels;
mod lanes;
mod linkage;
mod names;
mod nvvm;
mod refusal;
mod state;

pub(crate) use names::source_name;

use anywarp_core::{CompileError, Language, Unit};
use anywarp_llvm::{Module, Opcode, Value};

use crate::frontend::Parsed;

pub(crate) fn import(parsed: Parsed<'_>, language: Language) -> Result<Unit, CompileError> {
    let Parsed { module, file, kernels, warnings } = parsed;
    let translate = || {
        let module = match language {
            Language::LlvmIr => dialect::translate(module)?,
            _ => {
                dialect::relabel(&module);
                arithmetic::plain_float_casts(&module);
                module
            }
        };
        linkage::resolve_symbols(&module)?;
        builtins::check_declarations(&module, language)?;
        let kernels = kernels::unify(&module, kernels)?;
        if matches!(language, Language::OpenCl | Language::LlvmIr) {
            anywarp_library::link_opencl(&module)?;
        }
        nvvm::translate(&module);
        amdgpu::translate(&module);
        arithmetic::translate_math(&module);
        builtins::translate_traps(&module);
        linkage::unify_conventions(&module)?;
        // Dead code goes first, so that it puts nothing in the function table or the state.
        run_passes(&module, "globaldce")?;
        lanes::refuse_wide_warps(&module)?;
        function_table::build(&module)?;
        let state = state::lay_out(&module)?;
        run_passes(&module, "globaldce")?;
        refusal::explain_runtime_calls(&module);
        module.verify().map_err(CompileError::internal)?;
        Ok(Unit { bitcode: module.to_bitcode(), kernels, state, warnings, ..Unit::default() })
    };
    translate().map_err(|mut error: CompileError| {
        for diagnostic in &mut error.diagnostics {
            diagnostic.location.get_or_insert_with(|| file.clone());
        }
        error
    })
}

fn run_passes(module: &Module<'_>, pipeline: &str) -> Result<(), CompileError> {
    module.run_passes(pipeline, None).map_err(CompileError::internal)
}

fn all_instructions<'c>(module: &Module<'c>) -> impl Iterator<Item = Value<'c>> + use<'c> {
    module.functions().into_iter().flat_map(Value::instructions)
}

fn declarations<'c>(module: &Module<'c>) -> impl Iterator<Item = Value<'c>> + use<'c> {
    module.functions().into_iter().filter(|function| function.is_declaration())
}

/// The calls that name `function` as their callee, and agree with its type.
fn direct_calls(function: Value<'_>) -> Vec<Value<'_>> {
    let mut seen = rustc_hash::FxHashSet::default();
    let mut calls = function.users();
    calls.retain(|&user| {
        user.is(Opcode::LLVMCall)
            && user.called_value() == function
            && user.called_type() == function.value_type()
            && seen.insert(user)
    });
    calls
}

/// Replaces `call` with `result`, which is ignored if the call has none.
fn replace_call<'c>(call: Value<'c>, result: Value<'c>) {
    if call.ty().is_void() { call.erase() } else { call.replace_with(result) }
}
