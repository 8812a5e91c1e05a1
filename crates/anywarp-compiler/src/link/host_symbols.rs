//! Calls of the functions that an application has registered.

use anywarp_core::cpu_abi::HOST_SYMBOL_PREFIX;
use anywarp_core::portable::{HOST_SYMBOL_ATTRIBUTE, PER_THREAD_ATTRIBUTE};
use anywarp_core::{CompileError, HostSymbol, Location, Prototype, Scalar, ValueType};
use anywarp_llvm::{AttributePlace, Module, Value};
use rustc_hash::FxHashMap;

use super::forward;
use super::functions::redirect_checked;
use crate::import::names;
use crate::object::declare_external;

/// The used declarations that name a host symbol, by their own symbol or their C++ name.
fn uses<'a, 'c>(
    module: &Module<'c>,
    symbols: &'a [HostSymbol],
) -> Vec<(Value<'c>, &'a HostSymbol)> {
    if symbols.is_empty() {
        return Vec::new();
    }
    let by_name: FxHashMap<_, _> = symbols.iter().map(|it| (it.name.as_str(), it)).collect();
    let find = |function: Value<'c>| {
        let own = function.name();
        let is_open = function.is_declaration()
            && function.is_used()
            && !own.starts_with("llvm.")
            && !own.starts_with("anywarp.");
        let get = |name: &str| by_name.get(name).copied().filter(|_| is_open);
        Some((function, get(&own).or_else(|| get(&names::source_name(function)))?))
    };
    module.functions().into_iter().filter_map(find).collect()
}

/// Declares `name` as C does, which has the caller extend a narrow integer.
fn declare<'c>(module: &Module<'c>, name: &str, prototype: &Prototype) -> Value<'c> {
    let context = module.context();
    let ty = forward::ir_type(context, prototype);
    if let Some(known) = module.function(name).filter(|it| it.is_declaration()) {
        return known;
    }
    let function = declare_external(module, name, ty);
    let parameters = (0..).map(AttributePlace::Parameter).zip(&prototype.parameters);
    for (place, ty) in parameters {
        let extension = match ty {
            ValueType::Scalar(Scalar::I8 | Scalar::I16) => "signext",
            ValueType::Scalar(Scalar::Bool | Scalar::U8 | Scalar::U16) => "zeroext",
            _ => continue,
        };
        function.add_attribute(place, context.attribute(extension, 0));
    }
    function
}

/// A kernel calls each through a function that runs for one thread at a time.
pub(crate) fn bind_in_kernels(
    module: &Module<'_>,
    symbols: &[HostSymbol],
    file: &Location,
) -> Result<(), CompileError> {
    let context = module.context();
    let mut known = FxHashMap::<&str, (Prototype, Value<'_>)>::default();
    for (old, HostSymbol { name, prototype }) in uses(module, symbols) {
        if !known.contains_key(name.as_str()) {
            let prototype =
                prototype.clone().or_else(|| forward::prototype_of(old)).ok_or_else(|| {
                    let message = format!(
                        "a kernel can pass only scalars and pointers to the host symbol `{name}`, \
                     which is declared as `{}`",
                        forward::describe_function(old)
                    );
                    CompileError::unsupported(names::some_use(old), message)
                })?;
            let imported = declare(module, &format!("{HOST_SYMBOL_PREFIX}{name}"), &prototype);
            let (wrapper, builder) = forward::new_wrapper(module, name, imported.value_type());
            forward::forward(&builder, wrapper, imported);
            wrapper.remove_attribute(AttributePlace::Function, "alwaysinline");
            for (function, mark) in
                [(imported, HOST_SYMBOL_ATTRIBUTE), (wrapper, PER_THREAD_ATTRIBUTE)]
            {
                function
                    .add_attribute(AttributePlace::Function, context.string_attribute(mark, ""));
            }
            known.insert(name, (prototype, wrapper));
        }
        let (prototype, wrapper) = &known[name.as_str()];
        redirect_checked(module, file, (name, prototype), old, *wrapper)?;
    }
    Ok(())
}

/// Host functions call each directly, under its registered name.
pub(crate) fn bind_in_host_code(
    module: &Module<'_>,
    symbols: &[HostSymbol],
    file: &Location,
) -> Result<(), CompileError> {
    let uses = uses(module, symbols);
    uses.iter().for_each(|(old, _)| old.set_name(""));
    for (old, HostSymbol { name, prototype }) in uses {
        let target = match prototype {
            Some(prototype) => declare(module, name, prototype),
            None => declare_external(module, name, old.value_type()),
        };
        // LLVM must not take it for the C library's function of that name.
        target.add_attribute(AttributePlace::Function, module.context().attribute("nobuiltin", 0));
        match prototype {
            Some(prototype) => redirect_checked(module, file, (name, prototype), old, target)?,
            None => old.replace_with(target),
        }
    }
    Ok(())
}
