//! The importer: IR in any accepted dialect to a unit, with every rule of docs/portable-ir.md.
//!
//! [`import`] translates one file, and [`close`] does what needs the whole linked program.
//!
//! A fault of the whole module is an error here. What only spoils the kernels that reach it becomes
//! a call to a declaration (see [`refusal`]), so that the other kernels still run.

pub(crate) mod address_spaces;
mod alignment;
mod amdgpu;
mod arithmetic;
mod builtins;
mod components;
pub(crate) mod constructors;
mod destructors;
mod dialect;
mod escapes;
mod function_table;
pub(crate) mod initialiser;
pub(crate) mod ir_signature;
mod kernels;
mod lanes;
mod linkage;
pub(crate) mod names;
pub(crate) mod nvvm;
mod printf;
mod ptx;
pub(crate) mod refusal;
mod results;
mod returns;
mod runtime_calls;
mod scopes;
mod state;
mod sub_groups;
mod unions;
mod variables;
pub(crate) mod vendor_calls;

pub(crate) use builtins::{check_declarations, test_target};
pub(crate) use runtime_calls::{fall_back_on_ours, replaceable_part};

use anywarp_core::{CompileError, HostSymbol, Language, Unit};
use anywarp_llvm::{Module, Opcode, Value};
use rustc_hash::FxHashSet;

use crate::frontend::Parsed;
use crate::object::{Interface, Object};

pub(crate) fn import(parsed: Parsed<'_>, language: Language) -> Result<Object<'_>, CompileError> {
    let Parsed { mut module, file, kernels, variables, aliases, .. } = parsed;
    let mut interface = Interface { file: file.file, variables, aliases, ..Interface::default() };
    constructors::refuse_sections(&module)?;
    if language == Language::LlvmIr {
        module = dialect::translate(module)?;
        module.name_frames(&interface.file, names::source_name);
    } else if language == Language::Rust {
        dialect::relabel(&module);
        // Only the host is outside the device, and it waits for the launch to end.
        module.functions().into_iter().for_each(|it| scopes::narrow(&module, it, "device"));
    } else {
        dialect::relabel(&module);
        components::narrow(&module);
        alignment::note_casts(&module);
        returns::mark(&module, &kernels);
        arithmetic::plain_float_casts(&module);
        arithmetic::refuse_folded_integers(&module);
        scopes::narrow_in_headers(&module);
    }
    refusal::explain_errors(&module);
    constructors::take_lists(&module, &mut interface)?;
    linkage::resolve_symbols(&module)?;
    builtins::check_declarations(&module, language)?;
    interface.kernels = kernels::unify(&module, kernels)?;
    if language == Language::LlvmIr {
        interface.variables = variables::describe(&module);
    } else {
        variables::allow_host_writes(&module, &interface.variables);
        linkage::restore_static_names(&module, &mut interface);
    }
    if matches!(language, Language::OpenCl | Language::LlvmIr) {
        anywarp_library::link_opencl(&module)?;
    }
    nvvm::translate(&module);
    amdgpu::translate(&module);
    arithmetic::translate_math(&module);
    builtins::translate_traps(&module);
    linkage::unify_conventions(&module)?;
    unions::keep_whole(&module);
    Ok(Object { module, interface })
}

/// Optimises our own CUDA source, which may define built-ins, and makes it portable.
pub(crate) fn own_code(module: &Module<'_>) -> Result<(), CompileError> {
    dialect::relabel(module);
    linkage::resolve_symbols(module)?;
    // The functions still say that there is no C library for the optimiser to call.
    run_passes(module, "default<O2>")?;
    // The host reads the state only between launches.
    module.functions().into_iter().for_each(|function| scopes::narrow(module, function, "device"));
    linkage::unify_conventions(module)
}

pub(crate) fn close(
    module: &Module<'_>,
    mut interface: Interface,
    host_symbols: &[HostSymbol],
) -> Result<Unit, CompileError> {
    let file = interface.location();
    linkage::resolve_aliases(module);
    results::unify_shapes(module);
    constructors::drop_empty(module, &mut interface)?;
    let constructor = constructors::build_kernel(module, &interface);
    let constants = variables::constant_copies(module, &interface.variables);
    runtime_calls::bind(module, host_symbols, &file)?;
    vendor_calls::bind(module)?;
    linkage::export_only_kernels(module);

    // Dead code goes first, so that it puts nothing in the function table or the state.
    let listed = constructors::in_order(module, &interface.destructors);
    listed.iter().copied().for_each(linkage::keep);
    run_passes(module, "globaldce")?;
    let destructor = destructors::build_kernel(module, &listed, &file);
    listed.into_iter().filter(|it| !it.is_declaration()).for_each(Value::internalise);
    runtime_calls::drop_idle_heap(module);
    lanes::refuse_wide_warps(module)?;
    function_table::build(module)?;
    sub_groups::settle_size(module, &interface.kernels);
    ptx::carry::place(module);
    constructor.iter().chain(&destructor).for_each(|it| constructors::keep_scalar(module, it));
    let state =
        state::lay_out(module, &interface.variables, constants, runtime_calls::needs(module))?;
    run_passes(module, "globaldce")?;
    refusal::explain_vendor_calls(module);
    module.verify().map_err(CompileError::internal)?;

    let (bitcode, Interface { kernels, aliases, .. }) = (module.to_bitcode(), interface);
    let mut unit =
        Unit { bitcode, kernels, aliases, constructor, destructor, state, ..Unit::default() };
    let users = runtime_calls::library_users(module);
    let entries =
        (0..).map_while(|index| Some((index, module.function(&unit.entry(index)?.symbol)?)));
    unit.runtime_users =
        entries.filter(|(_, it)| users.contains(it)).map(|(index, _)| index).collect();
    Ok(unit)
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
    let mut seen = FxHashSet::default();
    let mut calls = function.users();
    calls.retain(|&user| {
        user.is(Opcode::LLVMCall)
            && user.called_value() == function
            && user.called_type() == function.value_type()
            && seen.insert(user)
    });
    calls
}

/// The functions from which direct calls lead to one of `pending`.
fn callers(mut pending: Vec<Value<'_>>) -> FxHashSet<Value<'_>> {
    let mut found = FxHashSet::default();
    while let Some(function) = pending.pop() {
        let calls = function.users().into_iter().filter(|user| user.is_instruction());
        pending.extend(calls.map(|call| call.block().function()).filter(|&it| found.insert(it)));
    }
    found
}

/// Replaces `call` with `result`, which is ignored if the call has none.
fn replace_call<'c>(call: Value<'c>, result: Value<'c>) {
    if call.ty().is_void() { call.erase() } else { call.replace_with(result) }
}
