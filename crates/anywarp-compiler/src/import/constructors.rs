//! Global constructors: LLVM's lists of them and of destructors, and the kernel that runs them.

use anywarp_core::portable::{KERNEL_ATTRIBUTE, PER_THREAD_ATTRIBUTE};
use anywarp_core::{CompileError, Location, Signature};
use anywarp_llvm::{AttributePlace, Builder, Module, Opcode, Value, ValueKind};

use super::destructors::REGISTER;
use super::{callers, declarations, linkage, names, run_passes};
use crate::link::forward;
use crate::object::{Interface, Listed};
use crate::shim;

/// Removes code with no effect. It must not move a constructor's stores into an initialiser.
pub(super) const SIMPLIFY: &str = "cgscc(inline,function(sroa,early-cse,simplifycfg,\
                        loop(loop-deletion),adce,simplifycfg))";

/// Moves LLVM's lists into the interface.
pub(crate) fn take_lists(
    module: &Module<'_>,
    interface: &mut Interface,
) -> Result<(), CompileError> {
    interface.constructors = take_list(module, "llvm.global_ctors")?;
    interface.destructors = take_list(module, "llvm.global_dtors")?;
    Ok(())
}

/// A loader would run what these sections point to, and a device has none.
pub(super) fn refuse_sections(module: &Module<'_>) -> Result<(), CompileError> {
    const SECTIONS: [&str; 5] =
        [".preinit_array", ".init_array", ".fini_array", ".ctors", ".dtors"];
    for variable in module.globals() {
        let section = shim::section(variable);
        if let Some(known) = SECTIONS.iter().find(|it| section.starts_with(it.as_bytes())) {
            let message = format!(
                "`{}` is in the section `{known}`, which a device does not run; use a \
                 `constructor` or `destructor` attribute, `llvm.global_ctors` or `llvm.global_dtors`",
                names::source_name(variable)
            );
            return Err(CompileError::unsupported(None, message));
        }
    }
    Ok(())
}

fn take_list(module: &Module<'_>, name: &str) -> Result<Vec<Listed>, CompileError> {
    let Some(list) = module.global(name) else { return Ok(Vec::new()) };
    let mut listed = Vec::new();
    for entry in list.initialiser().map(Value::operands).unwrap_or_default() {
        let Some(mut function) = entry.constant_member(1).filter(|it| !it.is_zero()) else {
            continue;
        };
        while function.kind() == ValueKind::LLVMGlobalAliasValueKind
            || function.constant_opcode() == Some(Opcode::LLVMAddrSpaceCast)
        {
            function = function.operand(0);
        }
        if !function.is_function() {
            let message = format!("`{name}` holds something other than a function: {entry}");
            return Err(CompileError::invalid(None, message));
        }
        if module.function(&function.name()) != Some(function) {
            function.set_name(&format!("entry of {name}"));
        }
        // clang marks its constructor as a kernel.
        function.set_calling_convention(linkage::C_CONVENTION);
        let priority = entry.constant_member(0).and_then(Value::as_u64).unwrap_or(0);
        listed.push(Listed { priority, symbol: function.name() });
    }
    list.erase();
    Ok(listed)
}

/// The functions of `list` by ascending priority, and in their own order where that is equal.
pub(crate) fn in_order<'c>(module: &Module<'c>, list: &[Listed]) -> Vec<Value<'c>> {
    let mut list: Vec<_> = list.iter().collect();
    list.sort_by_key(|entry| entry.priority);
    list.into_iter().filter_map(|entry| module.function(&entry.symbol)).collect()
}

/// Calls a listed function. Any parameters, such as C's `argc`, are zero.
pub(crate) fn call<'c>(builder: &Builder<'c>, function: Value<'c>) {
    let arguments: Vec<_> = function.parameters().iter().map(|it| it.ty().zero()).collect();
    builder.call(function, &arguments);
}

/// CUDA allows a device variable whose constructor and destructor are empty, and clang emits code
/// for it as for any other. Dropping that code saves compiling and launching a kernel at load.
pub(super) fn drop_empty(
    module: &Module<'_>,
    interface: &mut Interface,
) -> Result<(), CompileError> {
    if interface.constructors.is_empty() && interface.destructors.is_empty() {
        return Ok(());
    }
    let simplified = module.clone();
    let listed = interface.constructors.iter().chain(&interface.destructors);
    listed.filter_map(|entry| simplified.function(&entry.symbol)).for_each(linkage::keep);
    run_passes(&simplified, SIMPLIFY)?;
    for list in [&mut interface.constructors, &mut interface.destructors] {
        list.retain(|entry| simplified.function(&entry.symbol).is_none_or(has_effect));
    }
    Ok(())
}

fn has_effect(function: Value<'_>) -> bool {
    let only = |function: Value<'_>, is_idle: &dyn Fn(Value<'_>) -> bool| {
        function.is_function()
            && !function.is_declaration()
            && function.instructions().into_iter().all(|it| it.is(Opcode::LLVMRet) || is_idle(it))
    };
    !only(function, &|call| {
        call.callee().is_some_and(|callee| callee.name() == REGISTER)
            && call.arguments().first().is_some_and(|&destructor| only(destructor, &|_| false))
    })
}

/// Adds a kernel with no parameters that only calls its body, and gives a builder in that.
pub(super) fn new_kernel<'c>(
    module: &Module<'c>,
    name: &str,
    file: &Location,
) -> (Signature, Builder<'c>) {
    let context = module.context();
    let kernel = module.add_function(&name.replace(' ', "."), context.void().function(&[]));
    kernel.add_attribute(AttributePlace::Function, context.string_attribute(KERNEL_ATTRIBUTE, ""));
    kernel.add_attribute(AttributePlace::Function, context.attribute("convergent", 0));
    let signature = Signature {
        name: name.into(),
        symbol: kernel.name(),
        location: Some(file.clone()),
        parameters: Vec::new(),
        argument_bytes: 0,
        required_block: Some([1; 3]),
        max_block_threads: None,
    };
    let (body, in_body) = forward::new_wrapper(module, name, kernel.value_type());
    let builder = Builder::at_end(context, kernel.append_block());
    builder.call(body, &[]);
    builder.ret(None);
    (signature, in_body)
}

/// Spares a back end from vectorising a [`new_kernel`], which only one thread ever runs. All calls
/// must be direct.
pub(super) fn keep_scalar(module: &Module<'_>, kernel: &Signature) {
    let is_collective = |it: &Value<'_>| {
        ["anywarp.barrier", "anywarp.warp."].iter().any(|start| it.name().starts_with(start))
    };
    let collective = callers(declarations(module).filter(is_collective).collect());
    let calls = module.function(&kernel.symbol).map(Value::instructions).unwrap_or_default();
    for body in calls.into_iter().filter_map(Value::callee).filter(|it| !collective.contains(it)) {
        body.remove_attribute(AttributePlace::Function, "alwaysinline");
        body.add_attribute(
            AttributePlace::Function,
            module.context().string_attribute(PER_THREAD_ATTRIBUTE, ""),
        );
    }
}

pub(super) fn build_kernel(module: &Module<'_>, interface: &Interface) -> Option<Signature> {
    let constructors = in_order(module, &interface.constructors);
    if constructors.is_empty() {
        return None;
    }
    let (signature, builder) = new_kernel(module, "global constructors", &interface.location());
    constructors.into_iter().for_each(|function| call(&builder, function));
    builder.ret(None);
    Some(signature)
}
