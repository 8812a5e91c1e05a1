//! What a unit is linked with: libraries, an embedder's runtime functions, and host symbols.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Diagnostic, Scalar, TargetTest};

/// A parsed source, IR file or archive, which any number of units may link.
///
/// Equal jobs give equal bytes, so a library may be part of another job's key.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Library {
    /// Only the build of the compiler that wrote this can read it.
    #[serde(with = "serde_bytes")]
    pub contents: Vec<u8>,
    /// A unit that links the library repeats them among its own.
    pub warnings: Vec<Diagnostic>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Links {
    /// Each is linked whole, except that an archive gives only the members which are needed.
    pub libraries: Vec<Library>,
    /// For device code only. The names are distinct.
    pub functions: Vec<RuntimeFunction>,
    /// The names are distinct.
    pub host_symbols: Vec<HostSymbol>,
}

/// A function that an embedder provides to device code. It replaces ours of the same name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RuntimeFunction {
    /// A symbol, or the qualified name of a C++ function.
    pub name: String,
    pub prototype: Prototype,
    /// A target takes the most specific one that matches it, and the last of equals. With none it
    /// takes ours, or else refuses the kernels that reach a call.
    pub definitions: Vec<Definition>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Definition {
    /// `None` matches every target.
    pub target: Option<TargetTest>,
    /// Defines a function of the runtime function's name. Its other symbols are private to it.
    pub library: Library,
}

/// A name that the loader will bind to an address in the application.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HostSymbol {
    pub name: String,
    /// Calls are checked against it. With `None`, the code's own declaration is trusted.
    pub prototype: Option<Prototype>,
}

/// The type of a function whose parameters and result are all scalars or pointers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Prototype {
    pub parameters: Vec<ValueType>,
    /// `None` is `void`.
    pub result: Option<ValueType>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ValueType {
    Scalar(Scalar),
    /// A pointer or a reference, to anything.
    Pointer,
}

impl fmt::Display for ValueType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Scalar(scalar) => scalar.name(),
            Self::Pointer => "pointer",
        })
    }
}

/// Such as `float32 (pointer, int32)`.
impl fmt::Display for Prototype {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parameters: Vec<_> = self.parameters.iter().map(ValueType::to_string).collect();
        let result = self.result.map_or("void".into(), |result| result.to_string());
        write!(f, "{result} ({})", parameters.join(", "))
    }
}
