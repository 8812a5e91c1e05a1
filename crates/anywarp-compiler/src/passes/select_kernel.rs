//! Reduces a unit to some kernels and what they can reach.

use anywarp_core::portable::UNSUPPORTED_ATTRIBUTE;
use anywarp_core::{CompileError, Signature};
use anywarp_llvm::{AttributePlace, Module, Value};
use rustc_hash::FxHashSet;

pub(crate) fn run(module: &Module<'_>, kernels: &[&Signature]) -> Result<(), CompileError> {
    export_only(module, kernels);
    module.run_passes("globaldce", None).map_err(CompileError::internal)
}

pub(crate) fn export_only(module: &Module<'_>, kernels: &[&Signature]) {
    let symbols = FxHashSet::from_iter(kernels.iter().map(|kernel| kernel.symbol.as_str()));
    for global in module.functions().into_iter().chain(module.globals()) {
        if symbols.contains(&*global.name()) {
            global.set_linkage(anywarp_llvm::Linkage::LLVMExternalLinkage);
        } else if !global.is_declaration() {
            global.internalise();
        }
    }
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
