//! Symbols and conventions: a unit exports only its kernels, and says nothing about any target.

use anywarp_core::CompileError;
use anywarp_core::portable::{
    KERNEL_ATTRIBUTE, MARKED_RETURNS_ATTRIBUTE, PER_THREAD_ATTRIBUTE, UNSUPPORTED_ATTRIBUTE,
};
use anywarp_llvm::{AttributePlace, Linkage, Module, Opcode, Value};

use super::{all_instructions, declarations, names, nvvm, run_passes, scopes, state};
use crate::object::{Interface, is_local};

pub(super) const C_CONVENTION: u32 = 0;

/// Leaves only functions and variables, which are reached by plain calls and addresses.
pub(super) fn resolve_symbols(module: &Module<'_>) -> Result<(), CompileError> {
    let unsupported = |what| CompileError::unsupported(None, format!("{what} is not supported"));
    if module.has_top_level_assembly() {
        return Err(unsupported("assembly outside a function"));
    }
    if module.has_ifuncs() {
        return Err(unsupported("an `ifunc`"));
    }
    for global in module.globals() {
        let name = global.name();
        // LLVM's lists of symbols, and the mark by which HIP's host code finds a unit.
        if name.starts_with("llvm.") || name.starts_with("__hip_cuid_") {
            global.replace_with(global.ty().poison());
        }
    }
    // A declaration's debug information would be invalid once a library defines the function.
    declarations(module).for_each(Value::clear_metadata);
    for alias in module.aliases() {
        let target = alias.operand(0);
        alias.replace_all_uses_with(target);
        // Some producers export a kernel only through an alias.
        if target.is_function() && is_local(target) && !is_local(alias) {
            let name = alias.name();
            alias.set_name("");
            target.set_name(&name);
            target.set_linkage(Linkage::LLVMExternalLinkage);
            alias.set_linkage(Linkage::LLVMInternalLinkage);
        }
    }
    // Nothing in a kernel can throw.
    if all_instructions(module).any(|instruction| instruction.is(Opcode::LLVMInvoke)) {
        run_passes(module, "function(lower-invoke,unreachableblockelim)")?;
    }
    Ok(())
}

/// An alias that a file exports has to last until that file is linked.
pub(super) fn resolve_aliases(module: &Module<'_>) {
    for alias in module.aliases() {
        alias.replace_all_uses_with(alias.operand(0));
        alias.set_linkage(Linkage::LLVMInternalLinkage);
    }
}

/// For a file that may be linked, clang exports `static` kernels and variables under longer names.
pub(super) fn restore_static_names(module: &Module<'_>, interface: &mut Interface) {
    for name in interface.symbols_mut() {
        let Some((own, _)) = name.split_once(".intern.").or(name.split_once(".static.")) else {
            continue;
        };
        if let Some(symbol) = module.function(name).or(module.global(name)) {
            symbol.set_name(own);
            symbol.internalise();
            *name = symbol.name();
        }
    }
}

pub(super) fn is_kernel(function: Value<'_>) -> bool {
    function.attribute(AttributePlace::Function, KERNEL_ATTRIBUTE).is_some()
}

/// Saves a function from being dropped when nothing calls it.
pub(super) fn keep(function: Value<'_>) {
    function.set_linkage(Linkage::LLVMExternalLinkage);
}

pub(super) fn export_only_kernels(module: &Module<'_>) {
    for variable in module.globals().into_iter().filter(|it| !it.is_declaration()) {
        // An unused variable of the state is kept, since it belongs to the module's interface.
        if !state::is_mutable(variable) {
            variable.internalise();
        }
    }
    for function in module.functions().into_iter().filter(|function| !function.is_intrinsic()) {
        match is_kernel(function) || function.is_declaration() {
            true => keep(function),
            false => function.internalise(),
        }
    }
}

pub(super) fn unify_conventions(module: &Module<'_>) -> Result<(), CompileError> {
    for global in module.globals() {
        if global.is_thread_local() {
            let message =
                format!("`{}` is thread-local, which is not supported", names::source_name(global));
            return Err(CompileError::unsupported(names::some_use(global), message));
        }
        global.clear_object_file_properties();
    }
    for function in module.functions().into_iter().filter(|function| !function.is_intrinsic()) {
        function.clear_object_file_properties();
        unify_call(function);
        // clang forbids inlining in unoptimised builds, and in kernels and OpenCL's twins of them.
        let is_unoptimised = function.attribute(AttributePlace::Function, "optnone").is_some();
        if is_unoptimised
            || is_kernel(function)
            || function.name().starts_with("__clang_ocl_kern_imp_")
        {
            function.remove_attribute(AttributePlace::Function, "optnone");
            function.remove_attribute(AttributePlace::Function, "noinline");
        }
        // clang says this of all OpenCL C without checking, and we run recursion.
        function.remove_attribute(AttributePlace::Function, "norecurse");
    }

    for call in all_instructions(module).filter(|instruction| instruction.is(Opcode::LLVMCall)) {
        unify_call(call);
        call.clear_tail_call();
    }
    scopes::unify(module);
    Ok(())
}

/// Of a function or a call.
fn unify_call(value: Value<'_>) {
    value.set_calling_convention(C_CONVENTION);
    let place = AttributePlace::Function;
    let keys = value.attributes(place).into_iter().filter_map(|attribute| attribute.as_string());
    let is_portable = |key: &str| {
        [KERNEL_ATTRIBUTE, MARKED_RETURNS_ATTRIBUTE, UNSUPPORTED_ATTRIBUTE, PER_THREAD_ATTRIBUTE]
            .contains(&key)
            || key.starts_with(nvvm::KEPT)
    };
    for (key, _) in keys.filter(|(key, _)| !is_portable(key)) {
        value.remove_attribute(place, &key);
    }
    for name in ["ssp", "sspreq", "sspstrong", "uwtable", "nonlazybind"] {
        value.remove_attribute(place, name);
    }
}
