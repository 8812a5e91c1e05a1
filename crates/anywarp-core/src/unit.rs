//! The result of a front end: portable IR, and what a loader must know about it.

use std::ffi::OsString;

use serde::{Deserialize, Serialize};

use crate::{
    Diagnostic, Digest, Domain, Location, Parameter, ParameterUse, Prototype, Signature, Type,
    runtime,
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Unit {
    pub domain: Domain,
    /// Portable IR, as docs/portable-ir.md defines it, or else the host's IR.
    #[serde(with = "serde_bytes")]
    pub bitcode: Vec<u8>,
    /// Whether it describes its variables too. Its kernels' images for the CPU are then
    /// [stepped](crate::stepped_abi).
    pub has_debug_info: bool,
    pub kernels: Vec<Signature>,
    /// For each kernel, what it does with each parameter; see [`Self::parameter_use`].
    pub parameter_uses: Vec<Vec<ParameterUse>>,
    /// A kernel with no parameters that runs every constructor. The loader launches it on one
    /// thread, once, after it has initialised the state. If it faults, the load fails and no
    /// destructor runs.
    pub constructor: Option<Signature>,
    /// The same for destructors, at unload. It notes each in the state before calling it, so after
    /// a fault the loader launches it again for the rest, until a launch ends without one.
    pub destructor: Option<Signature>,
    /// The indices of the entries that may call the device runtime library, ascending.
    pub runtime_users: Vec<u32>,
    pub state: StateLayout,
    /// What a host unit exports. Such a unit has no entries, and its variables are in its image.
    pub functions: Vec<HostFunction>,
    pub aliases: Vec<Alias>,
    pub warnings: Vec<Diagnostic>,
}

/// A name expression, and the kernel or variable that it names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Alias {
    pub name: String,
    pub symbol: String,
}

impl Unit {
    /// The symbol for a name expression. Any other name stays as it is.
    pub fn resolve<'a>(&'a self, name: &'a str) -> &'a str {
        self.aliases.iter().find(|alias| alias.name == name).map_or(name, |alias| &alias.symbol)
    }

    /// Numbers the kernels, then the constructor and the destructor where they exist.
    pub fn entry(&self, index: u32) -> Option<&Signature> {
        self.kernels.iter().chain(&self.constructor).chain(&self.destructor).nth(index as usize)
    }

    pub fn parameter_use(&self, kernel: usize, parameter: usize) -> ParameterUse {
        let found = self.parameter_uses.get(kernel).and_then(|uses| uses.get(parameter));
        found.copied().unwrap_or(ParameterUse::UNKNOWN)
    }

    pub fn constructor_index(&self) -> Option<u32> {
        self.constructor.as_ref().map(|_| self.kernels.len() as u32)
    }

    pub fn destructor_index(&self) -> Option<u32> {
        let index = self.kernels.len() + usize::from(self.constructor.is_some());
        self.destructor.as_ref().map(|_| index as u32)
    }

    /// Whether an image of these entries may need the device runtime library, and a launch of one
    /// may change the [`runtime::Status`].
    pub fn uses_runtime(&self, entries: &[u32]) -> bool {
        entries.iter().any(|entry| self.runtime_users.binary_search(entry).is_ok())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HostFunction {
    /// The qualified source name, with template arguments. Overloads share it.
    pub name: String,
    /// Its name among the dynamic symbols of a binary image.
    pub symbol: String,
    pub location: Option<Location>,
    /// The function's type as the source spells it, for messages.
    pub type_name: String,
    /// `None` if it has no such form, as with a struct by value or `...`. An integer of IR is
    /// signed unless it is `zeroext`.
    pub prototype: Option<Prototype>,
    /// Empty without a prototype. Their offsets are 0.
    pub parameters: Vec<Parameter>,
}

/// The memory that one loaded module owns and all its images share. It starts as zeros, then takes
/// each global's initialiser, then the relocations.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StateLayout {
    pub size: u64,
    /// A power of two, or 0 when `size` is.
    pub align: u64,
    pub globals: Vec<Global>,
    pub relocations: Vec<Relocation>,
    /// Set if a kernel may call the device runtime library. The state then starts with the library's
    /// part, which `size` includes, and is followed by the regions of a [`runtime::Placement`].
    pub runtime: Option<runtime::Needs>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Global {
    /// The qualified source name. `static` variables of different files may share it.
    pub name: String,
    /// The name in the IR, which is unique.
    pub symbol: String,
    pub access: Access,
    /// The type as the source spells it, for messages.
    pub type_name: String,
    pub ty: Type,
    pub offset: u64,
    pub size: u64,
    /// The first bytes of the value; the rest are zero.
    #[serde(with = "serde_bytes")]
    pub initialiser: Vec<u8>,
}

/// What the host may do with a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Access {
    /// The compiler made it, as it does for a string literal or a table of virtual functions.
    Hidden,
    /// It is `const`, so code may hold copies of its value.
    ReadOnly,
    ReadWrite,
}

/// The eight bytes at offset `at` hold the state's address plus `target`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Relocation {
    pub at: u64,
    pub target: i64,
}

/// All that a front end saw of the file system. A unit is current while each entry still holds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    pub dependencies: Vec<Dependency>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dependency {
    /// Absolute, or relative to the working directory of whichever job asks for the unit.
    pub path: OsString,
    pub observed: Observed,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Observed {
    /// Nothing could be opened there.
    Absent,
    Directory,
    /// A file whose bytes, as the front end read them, had this [`Digest::of_bytes`].
    File(Digest),
    /// The very file or directory that the dependency at this earlier position is, as through a link.
    /// `#pragma once` tells that from a copy.
    SameAs(usize),
}
