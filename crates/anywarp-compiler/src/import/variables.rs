//! The variables that the host can name.

use anywarp_core::{Access, Global, Type};
use anywarp_llvm::{Linkage, Module, Value};

use super::initialiser::{Initialiser, parts_of};
use super::{ir_signature, names, state};
use crate::object::Variable;

/// Describes the variables of an IR file, leaving out those that a compiler evidently made.
pub(super) fn describe(module: &Module<'_>) -> Vec<Variable> {
    let describe = |variable: Value<'_>| {
        let (symbol, ty) = (variable.name(), variable.value_type());
        let is_named = !symbol.is_empty()
            && ![".", "_ZT", "_ZG", "__const."].iter().any(|prefix| symbol.starts_with(prefix))
            && variable.linkage() != Linkage::LLVMPrivateLinkage;
        (is_named && !variable.is_declaration() && !state::is_shared(variable)).then(|| Variable {
            name: names::source_name(variable),
            symbol,
            type_name: ir_signature::type_name(ty),
            ty: ir_signature::describe_type(module.layout(), ty),
            read_only: !state::is_mutable(variable),
        })
    };
    module.globals().into_iter().filter_map(describe).collect()
}

/// clang takes a `static __constant__` variable that no kernel writes for a constant, but the host
/// may write it.
pub(super) fn allow_host_writes(module: &Module<'_>, variables: &[Variable]) {
    let writable = variables.iter().filter(|variable| !variable.read_only);
    writable.filter_map(|it| module.global(&it.symbol)).for_each(|it| it.set_read_only(false));
}

/// A variable's entry in the state, without its place or its value.
pub(super) fn entry(module: &Module<'_>, variable: Value<'_>, source: Option<&Variable>) -> Global {
    let size = module.layout().size_of(variable.value_type());
    let raw = Type::Struct { name: String::new(), fields: None, size };
    let (name, access, type_name, ty) = match source.cloned() {
        Some(Variable { name, type_name, ty, read_only, .. }) => {
            let access = if read_only { Access::ReadOnly } else { Access::ReadWrite };
            // A flexible array member makes a variable larger than its type.
            (name, access, type_name, if ty.size() == size { ty } else { raw })
        }
        None => (names::source_name(variable), Access::Hidden, String::new(), raw),
    };
    let symbol = variable.name();
    Global { name, symbol, access, type_name, ty, offset: 0, size, initialiser: Vec::new() }
}

/// Copies of the named constants that kernels read from their images, for the host to read.
pub(super) fn constant_copies(module: &Module<'_>, variables: &[Variable]) -> Vec<Global> {
    let copy = |source: &Variable| {
        let variable = module.global(&source.symbol).filter(|&it| !state::is_mutable(it))?;
        let value = variable.initialiser().filter(|_| !state::is_shared(variable))?;
        let is_address = |part: &Value<'_>| part.is_function() || part.is_global_variable();
        let is_plain = !parts_of(value).iter().any(is_address);
        let initialiser = Initialiser::of(module.layout(), value).ok().filter(|_| is_plain)?.bytes;
        Some(Global { initialiser, ..entry(module, variable, Some(source)) })
    };
    variables.iter().filter_map(copy).collect()
}
