//! Host functions, which keep the host's triple and C ABI and never become portable IR.

use anywarp_core::{
    CompileError, Domain, HostFunction, HostSymbol, Language, Parameter, Type, Unit, ValueType,
};
use anywarp_llvm::{Builder, Linkage, Module, TargetMachine, Value};
use rustc_hash::FxHashSet;

use crate::frontend::Parsed;
use crate::import::{self, constructors, names};
use crate::link::{forward, host_symbols};
use crate::object::{Interface, Object, declare_external, symbols};
use crate::passes::fold_target::TARGET_TEST;
use crate::shim;

pub(crate) const TRIPLE: &str = "x86_64-unknown-linux-gnu";

/// The address by which the C library knows whose exit handlers are whose.
const HANDLE: &str = "__dso_handle";

pub(crate) fn import(parsed: Parsed<'_>, language: Language) -> Result<Object<'_>, CompileError> {
    let Parsed { module, file, mut functions, .. } = parsed;
    let triple = module.triple();
    let is_ours =
        triple.starts_with("x86_64-") && triple.contains("-linux") && !triple.ends_with("x32");
    if !is_ours && !triple.is_empty() {
        let message =
            format!("IR for `{triple}` cannot run on the host; use `{TRIPLE}` or no triple");
        return Err(CompileError::unsupported(None, message));
    }
    TargetMachine::new(TRIPLE, "x86-64", "").map_err(CompileError::internal)?.adopt(&module);
    if module.has_ifuncs() {
        return Err(CompileError::unsupported(None, "an `ifunc` is not supported"));
    }
    for symbol in symbols(&module) {
        let name = symbol.name();
        if name.starts_with("anywarp.") && name != TARGET_TEST {
            let message = format!("`{name}` is a built-in of kernels, and not of host functions");
            return Err(CompileError::unsupported(names::some_use(symbol), message));
        }
        if symbol.is_function() || symbol.is_global_variable() {
            // Each symbol is chosen on its own when files are linked.
            symbol.clear_comdat();
        }
    }
    import::check_declarations(&module, language)?;
    if language == Language::LlvmIr {
        functions = module.functions().into_iter().filter_map(|it| describe(&module, it)).collect();
    }
    let mut interface = Interface { file: file.file, functions, ..Interface::default() };
    constructors::take_lists(&module, &mut interface)?;
    Ok(Object { module, interface })
}

fn describe<'c>(module: &Module<'c>, function: Value<'c>) -> Option<HostFunction> {
    use Linkage::{LLVMExternalLinkage, LLVMWeakAnyLinkage, LLVMWeakODRLinkage};
    let is_exported = !function.is_declaration()
        && matches!(
            function.linkage(),
            LLVMExternalLinkage | LLVMWeakAnyLinkage | LLVMWeakODRLinkage
        )
        && module.function(&function.name()) == Some(function);
    if !is_exported {
        return None;
    }
    let prototype = forward::prototype_of(function).filter(|_| function.calling_convention() == 0);
    let parameter = |(value, ty): (Value<'c>, &ValueType)| {
        let ty = match *ty {
            ValueType::Scalar(scalar) => Type::Scalar(scalar),
            ValueType::Pointer => {
                Type::Pointer { element: None, pointee_align: 1, read_only: false }
            }
        };
        Parameter {
            name: value.name(),
            type_name: value.ty().to_string(),
            offset: 0,
            align: ty.size(),
            ty,
        }
    };
    let types = prototype.iter().flat_map(|prototype| &prototype.parameters);
    Some(HostFunction {
        name: names::source_name(function),
        symbol: function.name(),
        location: names::definition(function),
        type_name: function.value_type().to_string(),
        parameters: function.parameters().into_iter().zip(types).map(parameter).collect(),
        prototype,
    })
}

pub(crate) fn close(
    module: &Module<'_>,
    interface: Interface,
    registered: &[HostSymbol],
) -> Result<Unit, CompileError> {
    host_symbols::bind_in_host_code(module, registered, &interface.location())?;
    let finalise = support_exit_handlers(module);
    let mut destructors = constructors::in_order(module, &interface.destructors);
    // As in a shared library, objects are destroyed before the `destructor` functions run.
    destructors.extend(finalise);
    destructors.reverse();
    run_from_section(
        module,
        ".init_array",
        &constructors::in_order(module, &interface.constructors),
    );
    run_from_section(module, ".fini_array", &destructors);

    let exported: FxHashSet<_> = interface.functions.iter().map(|it| it.symbol.as_str()).collect();
    for symbol in symbols(module) {
        let name = symbol.name();
        symbol.make_visible();
        if symbol.is_declaration() || symbol.linkage() == Linkage::LLVMAvailableExternallyLinkage {
            // IR that was meant for an executable says otherwise.
            shim::assume_preemptible(symbol);
        } else if !exported.contains(name.as_str()) && !name.starts_with("anywarp.") {
            symbol.set_linkage(Linkage::LLVMInternalLinkage);
        }
    }
    module.run_passes("globaldce", None).map_err(CompileError::internal)?;
    if let Some(variable) = module.globals().into_iter().find(|it| it.is_thread_local()) {
        let message =
            format!("`{}` is thread-local, which is not supported", names::source_name(variable));
        return Err(CompileError::unsupported(names::some_use(variable), message));
    }
    module.verify().map_err(CompileError::internal)?;
    let (bitcode, functions) = (module.to_bitcode(), interface.functions);
    Ok(Unit { domain: Domain::Host, bitcode, functions, ..Unit::default() })
}

/// Defines what the C library leaves to each shared object, and gives the function that runs this
/// one's exit handlers, if it can have any.
fn support_exit_handlers<'c>(module: &Module<'c>) -> Option<Value<'c>> {
    let context = module.context();
    let (pointer, int) = (context.pointer(0), context.int(32));
    let at_exit = module.function("atexit").filter(|it| it.is_declaration() && it.is_used());
    let declared = module.global(HANDLE).filter(|it| it.is_declaration());
    if at_exit.is_none() && declared.is_none() {
        return None;
    }
    let handle = module.add_global("image handle", context.int(8), 0);
    handle.set_initialiser(context.int(8).zero());
    declared.inspect(|declared| declared.replace_with(handle));
    if let Some(old) = at_exit {
        let (function, builder) = forward::new_wrapper(module, "atexit", int.function(&[pointer]));
        let register = declare_external(module, "__cxa_atexit", int.function(&[pointer; 3]));
        let arguments = [function.parameter(0), pointer.zero(), handle];
        builder.ret(Some(builder.call_address(int.function(&[pointer; 3]), register, &arguments)));
        old.replace_with(function);
    }
    let ty = context.void().function(&[pointer]);
    let (function, builder) =
        forward::new_wrapper(module, "exit handlers", context.void().function(&[]));
    builder.call_address(ty, declare_external(module, "__cxa_finalize", ty), &[handle]);
    builder.ret(None);
    Some(function)
}

/// Has the loader call `functions` in order, through one entry of `section`.
fn run_from_section<'c>(module: &Module<'c>, section: &str, functions: &[Value<'c>]) {
    if functions.is_empty() {
        return;
    }
    let context = module.context();
    let runner = module.add_function(&format!("run {section}"), context.void().function(&[]));
    let builder = Builder::at_end(context, runner.append_block());
    functions.iter().for_each(|&function| constructors::call(&builder, function));
    builder.ret(None);
    let entry = module.add_global(&format!("anywarp{section}"), runner.ty(), 0);
    entry.set_initialiser(runner);
    entry.set_section(section);
    entry.set_alignment(8);
}
