//! Our definitions of libdevice's and ocml's functions, for the programs that call them and link
//! neither. They are CUDA source over our own math, and so serve every target.

use anywarp_core::{CompileError, Language, UnitJob};
use anywarp_llvm::{Linkage, Module, Value};

use super::{arithmetic, declarations, dialect, linkage, refusal};
use crate::frontend;
use crate::object::is_local;

/// Comes before the vendor's name in the name of our definition.
pub(crate) const OURS: &str = "vendor.";

const SOURCE: &str = concat!(
    include_str!("vendor_calls/bessel.h"),
    include_str!("vendor_calls/rounding.h"),
    include_str!("vendor_calls/libdevice.h"),
    include_str!("vendor_calls/ocml.h"),
);

pub(super) fn bind(module: &Module<'_>) -> Result<(), CompileError> {
    let is_wanted = |function: &Value<'_>| {
        function.is_used() && ["__nv_", "__ocml_"].iter().any(|it| function.name().starts_with(it))
    };
    let wanted: Vec<_> = declarations(module).filter(is_wanted).collect();
    if wanted.is_empty() {
        return Ok(());
    }
    let library = build(module)?;
    let mut bound = Vec::new();
    for declared in wanted {
        let (name, found) = (declared.name(), declared.value_type());
        let Some(ours) = library.function(&name) else { continue };
        if ours.value_type() == found {
            bound.push(name);
        } else {
            let message = format!("`{name}` has the type `{}`, not `{found}`", ours.value_type());
            refusal::explain(module, declared, &message);
            ours.erase();
        }
    }
    module.link(library).map_err(CompileError::internal)?;
    for function in bound.iter().filter_map(|name| module.function(name)) {
        function.internalise();
        function.set_name(&format!("{OURS}{}", function.name()));
    }
    Ok(())
}

/// The linker takes from the result only what a module declares.
fn build<'c>(beside: &Module<'c>) -> Result<Module<'c>, CompileError> {
    let job = UnitJob {
        language: Language::Cuda,
        path: "vendor_calls.cu".into(),
        working_directory: "/".into(),
        source: SOURCE.into(),
        options: Default::default(),
        domain: Default::default(),
        links: Default::default(),
    };
    let library = frontend::parse(beside.context(), &job, false)?.0.module;
    // Without lines of its own, inlined code takes those of the user's call.
    library.strip_debug_info();
    dialect::relabel(&library);
    arithmetic::plain_float_casts(&library);
    linkage::resolve_symbols(&library)?;
    linkage::unify_conventions(&library)?;
    for function in
        library.functions().into_iter().filter(|&it| !it.is_declaration() && !is_local(it))
    {
        match function.name().starts_with("_Z") {
            true => function.internalise(),
            false => function.set_linkage(Linkage::LLVMLinkOnceODRLinkage),
        }
    }
    Ok(library)
}
