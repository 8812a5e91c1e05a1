//! Turns a value that only kernels have into a parameter of the functions that use it.

use anywarp_llvm::{AttributePlace, Builder, Module, Type, Value};
use anywarp_simt::portable::{calls_of, reverse_post_order};

/// `source` is a declaration with no parameters. Afterwards only kernels call it. Every call in the
/// module must be direct.
pub(crate) fn run<'c>(
    module: &Module<'c>,
    source: Value<'c>,
    is_kernel: impl Fn(Value<'c>) -> bool,
) {
    let callers = |callee| -> Vec<_> {
        let functions = calls_of(callee).into_iter().map(|call| call.block().function());
        functions.filter(|&function| !is_kernel(function)).collect()
    };
    for old in reverse_post_order(callers(source), callers) {
        let new = with_parameter(module, old, source.value_type().return_type());
        for call in calls_of(old) {
            let builder = Builder::before(module.context(), call);
            let mut arguments = call.arguments();
            arguments.push(builder.call(source, &[]));
            let new_call = builder.call(new, &arguments);
            copy_attributes(call, new_call, arguments.len() - 1);
            call.replace_with(new_call);
        }
        old.erase();
    }
    for call in calls_of(source) {
        let function = call.block().function();
        if let Some(&parameter) = function.parameters().last().filter(|_| !is_kernel(function)) {
            call.replace_with(parameter);
        }
    }
}

/// Moves the name and body of `old` to a function with one more parameter.
pub(crate) fn with_parameter<'c>(module: &Module<'c>, old: Value<'c>, ty: Type<'c>) -> Value<'c> {
    let mut types = old.value_type().parameter_types();
    types.push(ty);
    with_type(module, old, old.value_type().return_type().function(&types))
}

/// The same for any function type that starts with the parameters of `old`.
pub(crate) fn with_type<'c>(module: &Module<'c>, old: Value<'c>, ty: Type<'c>) -> Value<'c> {
    let name = old.name();
    old.set_name("");
    let new = module.add_function(&name, ty);
    new.set_linkage(old.linkage());
    new.set_calling_convention(old.calling_convention());
    new.take_body_from(old);
    new.take_line_table_from(old);
    copy_attributes(old, new, old.parameters().len());
    for (from, to) in old.parameters().into_iter().zip(new.parameters()) {
        to.set_name(&from.name());
        from.replace_all_uses_with(to);
    }
    new
}

/// Leaves out what LLVM may have inferred of the whole function before it was changed.
pub(crate) fn copy_attributes<'c>(from: Value<'c>, to: Value<'c>, parameters: usize) {
    let places = (0..parameters as u32).map(AttributePlace::Parameter);
    for place in places.chain([AttributePlace::Return, AttributePlace::Function]) {
        from.attributes(place).into_iter().for_each(|attribute| to.add_attribute(place, attribute));
    }
    for name in ["memory", "willreturn", "nosync", "speculatable"] {
        to.remove_attribute(AttributePlace::Function, name);
    }
}
