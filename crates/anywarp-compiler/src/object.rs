//! One file's code between import and linking: portable or host IR whose symbols are still open.

use anywarp_core::{Alias, CompileError, HostFunction, Location, Signature, Type};
use anywarp_llvm::{Linkage, Module, Value};
use serde::{Deserialize, Serialize};

pub(crate) struct Object<'c> {
    pub module: Module<'c>,
    pub interface: Interface,
}

/// What the IR does not say. Each `symbol` names something in the module.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Interface {
    pub file: String,
    pub kernels: Vec<Signature>,
    /// The device variables that have a name in the source.
    pub variables: Vec<Variable>,
    pub functions: Vec<HostFunction>,
    pub aliases: Vec<Alias>,
    /// In the order of definition. LLVM's own lists are gone from the module.
    pub constructors: Vec<Listed>,
    pub destructors: Vec<Listed>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Variable {
    pub name: String,
    pub symbol: String,
    pub type_name: String,
    pub ty: Type,
    pub read_only: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Listed {
    pub priority: u64,
    pub symbol: String,
}

impl Interface {
    pub fn location(&self) -> Location {
        Location { file: self.file.clone(), line: 0, column: 0 }
    }

    pub fn symbols_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let listed = self.constructors.iter_mut().chain(&mut self.destructors);
        (self.kernels.iter_mut().map(|kernel| &mut kernel.symbol))
            .chain(self.variables.iter_mut().map(|variable| &mut variable.symbol))
            .chain(self.aliases.iter_mut().map(|alias| &mut alias.symbol))
            .chain(listed.map(|entry| &mut entry.symbol))
    }
}

/// Puts the messages that have no place at `file`.
pub(crate) fn in_file(mut error: CompileError, file: &Location) -> CompileError {
    for diagnostic in &mut error.diagnostics {
        diagnostic.location.get_or_insert_with(|| file.clone());
    }
    error
}

/// Functions, variables and aliases, without LLVM's own.
pub(crate) fn symbols<'c>(module: &Module<'c>) -> Vec<Value<'c>> {
    let all = module.functions().into_iter().chain(module.globals()).chain(module.aliases());
    all.filter(|symbol| !symbol.name().starts_with("llvm.")).collect()
}

pub(crate) fn is_local(symbol: Value<'_>) -> bool {
    matches!(symbol.linkage(), Linkage::LLVMInternalLinkage | Linkage::LLVMPrivateLinkage)
}

/// The names that other files may use.
pub(crate) fn exports(module: &Module<'_>) -> Vec<String> {
    let is_export = |symbol: &Value<'_>| {
        !symbol.is_declaration()
            && !is_local(*symbol)
            && symbol.linkage() != Linkage::LLVMAvailableExternallyLinkage
    };
    symbols(module).into_iter().filter(is_export).map(Value::name).collect()
}

/// The function that other files know as `name`, which is declared with type `ty` if it is missing.
pub(crate) fn declare_external<'c>(
    module: &Module<'c>,
    name: &str,
    ty: anywarp_llvm::Type<'c>,
) -> Value<'c> {
    if let Some(local) = module.function(name).filter(|&function| is_local(function)) {
        local.set_name(&format!("{name}.local"));
    }
    module.declare(name, ty)
}
