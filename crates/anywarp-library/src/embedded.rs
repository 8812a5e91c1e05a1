//! Links from a library only what a module declares.

use std::cell::OnceCell;

use anywarp_core::CompileError;
use anywarp_llvm::{Linkage, Module, Value};

pub(crate) struct Library<'m, 'c> {
    module: &'m Module<'c>,
    /// What all of its exports' names start with.
    prefix: &'static str,
    bitcode: &'static [u8],
    /// Read when the first such name is asked for, and even then without its function bodies.
    source: OnceCell<Result<Module<'c>, CompileError>>,
}

impl<'m, 'c> Library<'m, 'c> {
    pub(crate) fn new(module: &'m Module<'c>, source: Module<'c>) -> Self {
        Self { module, prefix: "", bitcode: &[], source: Ok(source).into() }
    }

    pub(crate) fn embedded(
        module: &'m Module<'c>,
        prefix: &'static str,
        bitcode: &'static [u8],
    ) -> Self {
        Self { module, prefix, bitcode, source: OnceCell::new() }
    }

    /// [`Self::link`] reports a failure to read the library.
    fn export(&self, name: &str) -> Option<Value<'c>> {
        let read = || {
            Module::parse_lazily(self.module.context(), self.bitcode)
                .map_err(CompileError::internal)
        };
        let source = name.starts_with(self.prefix).then(|| self.source.get_or_init(read))?;
        source.as_ref().ok()?.function(name).filter(|&function| is_exported(function))
    }

    /// Declares the library's function of this name in the module, if there is one.
    pub(crate) fn declare(&self, name: &str) -> Option<Value<'c>> {
        Some(self.module.declare(name, self.export(name)?.value_type()))
    }

    /// Defines, with internal linkage, each of the module's declarations that the library has.
    pub(crate) fn link(self) -> Result<(), CompileError> {
        let mut wanted = Vec::new();
        for declared in self.module.functions().into_iter().filter(|f| f.is_declaration()) {
            let name = declared.name();
            let Some(defined) = self.export(&name) else { continue };
            let (found, expected) = (declared.value_type(), defined.value_type());
            if found != expected {
                let message = format!("`{name}` is declared as `{found}`, but is `{expected}`");
                return Err(CompileError::invalid(None, message));
            }
            wanted.push(name);
        }
        let Some(source) = self.source.into_inner().transpose()?.filter(|_| !wanted.is_empty())
        else {
            return Ok(());
        };
        // The linker takes such a function only where the module declares it.
        for function in source.functions().into_iter().filter(|&f| is_exported(f)) {
            function.set_linkage(Linkage::LLVMLinkOnceODRLinkage);
        }
        self.module.link(source).map_err(CompileError::internal)?;
        wanted.iter().filter_map(|name| self.module.function(name)).for_each(Value::internalise);
        Ok(())
    }
}

fn is_exported(function: Value<'_>) -> bool {
    !function.is_declaration() && function.linkage() == Linkage::LLVMExternalLinkage
}
