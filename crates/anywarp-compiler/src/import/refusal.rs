//! Refusing only the kernels that reach something unsupported.
//!
//! Such a thing is marked by a call to a declaration whose attribute holds the message. A back end
//! reports it at the line of the call.

use anywarp_core::portable::UNSUPPORTED_ATTRIBUTE;
use anywarp_llvm::{AttributePlace, Builder, Module, Opcode, Value};

use super::{declarations, names};

/// Refuses the kernels that reach a call of `declaration`.
pub(crate) fn explain(module: &Module<'_>, declaration: Value<'_>, message: &str) {
    let attribute = module.context().string_attribute(UNSUPPORTED_ATTRIBUTE, message);
    declaration.add_attribute(AttributePlace::Function, attribute);
}

pub(super) fn insert<'c>(module: &Module<'c>, builder: &Builder<'c>, message: &str) -> Value<'c> {
    let ty = module.context().void().function(&[]);
    let name = format!("unsupported: {message}");
    let known = module.function(&name).filter(|f| f.is_declaration() && f.value_type() == ty);
    let marker = known.unwrap_or_else(|| module.add_function(&name, ty));
    explain(module, marker, message);
    // Calls that were merged would lose their lines.
    marker.add_attribute(AttributePlace::Function, module.context().attribute("nomerge", 0));
    builder.call(marker, &[])
}

/// Refuses the kernels that reach `instruction`.
pub(crate) fn at<'c>(module: &Module<'c>, instruction: Value<'c>, message: &str) {
    let is_phi = instruction.is(Opcode::LLVMPHI);
    let place = if is_phi { instruction.block().first_ordinary() } else { Some(instruction) };
    if let Some(place) = place {
        insert(module, &Builder::before(module.context(), place), message);
    }
}

/// Refuses the kernels that reach the defined `function`, at its first line.
pub(super) fn function<'c>(module: &Module<'c>, function: Value<'c>, message: &str) {
    let Some(start) = function.entry_block().and_then(|entry| entry.first_ordinary()) else {
        return;
    };
    let located = function.instructions().into_iter().find(|&at| names::location(at).is_some());
    // The builder keeps the line of one instruction while the call moves to another.
    let builder = Builder::before(module.context(), located.unwrap_or(start));
    let call = insert(module, &builder, message);
    call.detach();
    builder.move_before(start);
    builder.insert(call);
}

/// Refuses the kernels that reach a declaration with GNU's `error` attribute.
pub(super) fn explain_errors(module: &Module<'_>) {
    for declaration in declarations(module) {
        let error = declaration.attribute(AttributePlace::Function, "dontcall-error");
        if let Some((_, message)) = error.and_then(|it| it.as_string()) {
            explain(module, declaration, &message);
        }
    }
}

/// Says why the functions that other compilers call for some features are undefined.
pub(super) fn explain_vendor_calls(module: &Module<'_>) {
    for declaration in declarations(module) {
        let symbol = declaration.name();
        let feature = match symbol.as_str() {
            "__translate_sampler_initializer" => "a sampler",
            _ if symbol == "__printf_alloc" || symbol.starts_with("__ockl_printf_") => {
                "a `printf` that is already lowered for AMDGPU"
            }
            _ if symbol.contains("ocl_image") => "an image",
            _ if symbol.starts_with("__") && symbol.contains("_pipe") => "a pipe",
            _ => continue,
        };
        explain(module, declaration, &format!("{feature} is not supported in a kernel"));
    }
}
