//! Reduces a unit to one kernel and what it can reach.

use anywarp_core::CompileError;
use anywarp_core::portable::UNSUPPORTED_ATTRIBUTE;
use anywarp_llvm::{AttributePlace, Module, Value};

pub(crate) fn run(module: &Module<'_>, symbol: &str) -> Result<(), CompileError> {
    for global in module.functions().into_iter().chain(module.globals()) {
        if global.name() == symbol {
            global.set_linkage(anywarp_llvm::Linkage::LLVMExternalLinkage);
        } else if !global.is_declaration() {
            global.internalise();
        }
    }
    module.run_passes("globaldce", None).map_err(CompileError::internal)
}

/// Says why a kernel cannot use something that the unit only declares.
pub(crate) fn explain_undefined(declaration: Value<'_>) -> String {
    let reason = (declaration.is_function()).then(|| {
        declaration.attribute(AttributePlace::Function, UNSUPPORTED_ATTRIBUTE)?.as_string()
    });
    match reason.flatten() {
        Some((_, reason)) => reason,
        None => {
            format!("`{}` is used but not defined", crate::import::names::source_name(declaration))
        }
    }
}
