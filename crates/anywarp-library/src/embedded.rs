//! Links from a library only what a module declares.

use anywarp_core::CompileError;
use anywarp_llvm::{Linkage, Module, Value};

pub(crate) struct Library<'m, 'c> {
    module: &'m Module<'c>,
    /// Its function bodies may not have been read.
    source: Module<'c>,
}

impl<'m, 'c> Library<'m, 'c> {
    pub(crate) fn new(module: &'m Module<'c>, source: Module<'c>) -> Self {
        Self { module, source }
    }

    pub(crate) fn open(
        module: &'m Module<'c>,
        bitcode: &'static [u8],
    ) -> Result<Self, CompileError> {
        let source =
            Module::parse_lazily(module.context(), bitcode).map_err(CompileError::internal)?;
        Ok(Self { module, source })
    }

    fn export(&self, name: &str) -> Option<Value<'c>> {
        self.source.function(name).filter(|&function| is_exported(function))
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
        if wanted.is_empty() {
            return Ok(());
        }
        // The linker takes such a function only where the module declares it.
        for function in self.source.functions().into_iter().filter(|&f| is_exported(f)) {
            function.set_linkage(Linkage::LLVMLinkOnceODRLinkage);
        }
        self.module.link(self.source).map_err(CompileError::internal)?;
        wanted.iter().filter_map(|name| self.module.function(name)).for_each(Value::internalise);
        Ok(())
    }
}

fn is_exported(function: Value<'_>) -> bool {
    !function.is_declaration() && function.linkage() == Linkage::LLVMExternalLinkage
}
