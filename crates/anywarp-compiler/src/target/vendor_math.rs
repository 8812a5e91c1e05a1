//! Taking math functions from a vendor's library of bitcode, in place of our own.

use std::sync::{Mutex, PoisonError};

use anywarp_core::portable::PER_THREAD_ATTRIBUTE;
use anywarp_core::{CompileError, Digest, VendorFile};
use anywarp_llvm::{AttributePlace, Linkage, Module, Value};
use rustc_hash::FxHashSet;

/// Makes a unit call `theirs` for the built-in `anywarp.math.{ours}`, which has the same type. This
/// comes before `lower_each`, which then leaves the function declared for [`link`].
pub(super) fn redirect(unit: &Module<'_>, ours: &str, theirs: &str) {
    if let Some(builtin) = unit.function(&format!("anywarp.math.{ours}"))
        && unit.function(theirs).or(unit.global(theirs)).is_none()
    {
        builtin.set_name(theirs);
    }
}

/// Defines, with internal linkage, the functions whose names start with `prefix` that `module`
/// declares and the library has. What the vendor keeps out of line stays so.
pub(super) fn link(
    module: &Module<'_>,
    file: &VendorFile,
    prefix: &str,
) -> Result<(), CompileError> {
    let mut wanted = module.functions();
    wanted.retain(|it| it.is_declaration() && it.is_used() && it.name().starts_with(prefix));
    if wanted.is_empty() {
        return Ok(());
    }
    let unusable = |why: &dyn std::fmt::Display| {
        CompileError::invalid(None, format!("cannot use {}: {why}", file.path.display()))
    };
    let context = module.context();
    let library =
        Module::parse_lazily(context, contents(file)?).map_err(|error| unusable(&error))?;
    for declared in wanted {
        let (name, found) = (declared.name(), declared.value_type());
        if let Some(theirs) = library.function(&name).filter(|it| it.value_type() != found) {
            return Err(unusable(&format!("`{name}` is `{}`, not `{found}`", theirs.value_type())));
        }
    }
    let exports = library.functions().into_iter().chain(library.globals());
    for export in exports.filter(|it| !it.is_declaration() && !crate::object::is_local(*it)) {
        // The linker takes such a symbol only where something uses it.
        export.set_linkage(Linkage::LLVMLinkOnceODRLinkage);
    }
    library.set_triple(&module.triple());
    library.set_layout(&module.layout_text());

    let own: FxHashSet<_> = definitions(module).collect();
    module.link(library).map_err(|error| unusable(&error))?;
    for added in definitions(module).filter(|it| !own.contains(it)) {
        added.internalise();
        if added.is_function() && added.attribute(AttributePlace::Function, "noinline").is_some() {
            let mark = context.string_attribute(PER_THREAD_ATTRIBUTE, "");
            added.add_attribute(AttributePlace::Function, mark);
        }
    }
    Ok(())
}

fn definitions<'c>(module: &Module<'c>) -> impl Iterator<Item = Value<'c>> + use<'c> {
    module.functions().into_iter().chain(module.globals()).filter(|it| !it.is_declaration())
}

/// A library is read once, and kept for the life of the process.
fn contents(file: &VendorFile) -> Result<&'static [u8], CompileError> {
    static KEPT: Mutex<Vec<(Digest, &[u8])>> = Mutex::new(Vec::new());
    let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(&(_, bytes)) = kept.iter().find(|(digest, _)| *digest == file.digest) {
        return Ok(bytes);
    }
    let bytes: &[u8] = file.read()?.leak();
    kept.push((file.digest, bytes));
    Ok(bytes)
}
