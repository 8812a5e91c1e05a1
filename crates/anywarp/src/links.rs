//! What a source is linked with: libraries, runtime functions and the application's own symbols.

use std::collections::HashSet;
use std::ffi::c_void;

use anywarp_core::{Definition, Domain, Library, TargetTest};
use anywarp_runtime::HostSymbols;

use crate::{Error, ErrorKind, FunctionPointer, Prototype, Result, Source};

/// What [`Source::link`] takes. A [`Source`] converts into it, as one library.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Links {
    libraries: Vec<Source>,
    functions: Vec<RuntimeFunction>,
    host_symbols: Vec<HostSymbol>,
}

#[derive(Clone, Debug)]
struct HostSymbol {
    name: String,
    prototype: Option<Prototype>,
    address: usize,
}

/// A function that a compiler writer gives to device code. It replaces anywarp's of the same name.
#[derive(Clone, Debug)]
#[must_use]
pub struct RuntimeFunction {
    name: String,
    prototype: Prototype,
    definitions: Vec<(Option<TargetTest>, Source)>,
}

/// A kind of target, for [`RuntimeFunction::define_for`]. Each numbers its versions in its own way,
/// which is also that of the target test in device code. A version matches only itself, and 0
/// matches all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TargetFamily {
    /// The version is the x86-64 level: 3 for `x86-64-v3`.
    Cpu,
    /// NVIDIA's GPUs. The version is the `sm` number: 90 for `sm_90` and `sm_90a`.
    Nvidia,
    /// AMD's GPUs. The version is the `gfx` number, which is hexadecimal: `0x90a` for `gfx90a`.
    Amd,
    /// Apple's GPUs. The version is the shading language's, as in `__METAL_VERSION__`: 310 for 3.1.
    Metal,
}

impl RuntimeFunction {
    /// A function with no definition yet. `name` is a symbol, or the qualified name of a C++
    /// function. Every call and definition is checked against `prototype`.
    ///
    /// On a target for which it has no definition, a kernel that reaches a call is refused.
    pub fn new(name: impl Into<String>, prototype: Prototype) -> Self {
        Self { name: name.into(), prototype, definitions: Vec::new() }
    }

    /// Adds the definition for all targets: a source, in any language, that defines a function of
    /// this name. Its other symbols are private to it.
    pub fn define(mut self, source: Source) -> Self {
        self.definitions.push((None, source));
        self
    }

    /// Adds the definition for one version of a family, or for all its versions if that is 0. A
    /// target takes the most specific definition that matches it, and the last of equals.
    pub fn define_for(mut self, family: TargetFamily, version: u32, source: Source) -> Self {
        let family = match family {
            TargetFamily::Cpu => anywarp_core::TargetFamily::Cpu,
            TargetFamily::Nvidia => anywarp_core::TargetFamily::Nvidia,
            TargetFamily::Amd => anywarp_core::TargetFamily::Amd,
            TargetFamily::Metal => anywarp_core::TargetFamily::Metal,
        };
        self.definitions.push((Some(TargetTest { family, version }), source));
        self
    }
}

impl Links {
    /// Nothing to link.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a library: source in any language, with its own options, or an archive of bitcode. It
    /// is linked whole, except that an archive gives only the members which are needed.
    pub fn library(mut self, library: Source) -> Self {
        self.libraries.push(library);
        self
    }

    /// Adds a runtime function.
    pub fn runtime_function(mut self, function: RuntimeFunction) -> Self {
        self.functions.push(function);
        self
    }

    /// Lets host code and CPU kernels call a function of the application, with checked types.
    ///
    /// A kernel calls it once for each of its threads, from several of the device's threads at
    /// once, and it must not use that device. Its address is not part of any cache key.
    pub fn host_function<F: FunctionPointer>(self, name: impl Into<String>, function: F) -> Self {
        self.host_symbol(name.into(), Some(F::prototype()), function.address())
    }

    /// Like [`host_function`](Self::host_function), but trusts the code's own declaration. For host
    /// code it may also be the address of a variable.
    ///
    /// # Safety
    ///
    /// `address` must be what every source that is linked with it declares under this name, and
    /// stay valid until their modules are unloaded. Constructors and destructors may use it, and
    /// those run from safe calls. A null address fails the build.
    pub unsafe fn host_address(self, name: impl Into<String>, address: *const c_void) -> Self {
        self.host_symbol(name.into(), None, address)
    }

    fn host_symbol(
        mut self,
        name: String,
        prototype: Option<Prototype>,
        at: *const c_void,
    ) -> Self {
        self.host_symbols.push(HostSymbol { name, prototype, address: at.expose_provenance() });
        self
    }

    pub(crate) fn append(&mut self, mut other: Self) {
        self.libraries.append(&mut other.libraries);
        self.functions.append(&mut other.functions);
        self.host_symbols.append(&mut other.host_symbols);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.libraries.is_empty() && self.functions.is_empty() && self.host_symbols.is_empty()
    }

    /// The libraries, and the definitions of runtime functions.
    pub(crate) fn sources(&self) -> impl Iterator<Item = &Source> {
        let definitions = self.functions.iter().flat_map(|function| &function.definitions);
        self.libraries.iter().chain(definitions.map(|(_, source)| source))
    }

    pub(crate) fn sources_mut(&mut self) -> impl Iterator<Item = &mut Source> {
        let definitions = self.functions.iter_mut().flat_map(|function| &mut function.definitions);
        self.libraries.iter_mut().chain(definitions.map(|(_, source)| source))
    }

    pub(crate) fn declared_symbols(&self) -> Vec<anywarp_core::HostSymbol> {
        let symbol = |symbol: &HostSymbol| anywarp_core::HostSymbol {
            name: symbol.name.clone(),
            prototype: symbol.prototype.clone().map(|prototype| prototype.0),
        };
        self.host_symbols.iter().map(symbol).collect()
    }

    pub(crate) fn addresses(&self) -> HostSymbols {
        self.host_symbols.iter().map(|symbol| (symbol.name.clone(), symbol.address)).collect()
    }

    pub(crate) fn resolve(
        &self,
        domain: Domain,
        parse: impl Fn(&Source) -> Result<Library>,
    ) -> Result<anywarp_core::Links> {
        self.check(domain)?;
        let definition = |(target, source): &(Option<TargetTest>, Source)| {
            Ok(Definition { target: *target, library: parse(source)? })
        };
        let function = |function: &RuntimeFunction| {
            Ok(anywarp_core::RuntimeFunction {
                name: function.name.clone(),
                prototype: function.prototype.0.clone(),
                definitions: function.definitions.iter().map(definition).collect::<Result<_>>()?,
            })
        };
        Ok(anywarp_core::Links {
            libraries: self.libraries.iter().map(&parse).collect::<Result<_>>()?,
            functions: self.functions.iter().map(function).collect::<Result<_>>()?,
            host_symbols: self.declared_symbols(),
        })
    }

    fn check(&self, domain: Domain) -> Result<()> {
        let refuse = |name: &str, problem: &str| {
            let message = format!("cannot link `{}`: {problem}", name.escape_debug());
            Err(Error::new(ErrorKind::InvalidOption, message))
        };
        if let Some(function) = self.functions.first().filter(|_| domain == Domain::Host) {
            return refuse(&function.name, "runtime functions are for kernels; use a library");
        }
        if let Some(symbol) = self.host_symbols.iter().find(|symbol| symbol.address == 0) {
            return refuse(&symbol.name, "its address is null");
        }
        let functions = self.functions.iter().map(|function| &function.name);
        let mut seen = HashSet::new();
        for name in functions.chain(self.host_symbols.iter().map(|symbol| &symbol.name)) {
            if name.is_empty() || name.contains('\0') {
                return refuse(name, "a name is not empty, and has no NUL");
            }
            if !seen.insert(name) {
                return refuse(name, "it is registered twice");
            }
        }
        Ok(())
    }
}

impl From<Source> for Links {
    fn from(library: Source) -> Self {
        Self::new().library(library)
    }
}
