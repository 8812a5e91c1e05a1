//! Reads from an Itanium-mangled name what a built-in's IR type does not say: signedness, and what
//! a pointer points to. The first parameter settles both, and never holds a back-reference.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Element {
    Signed(u32),
    Unsigned(u32),
    Float(u32),
}

impl Element {
    pub(super) fn bits(self) -> u32 {
        let (Self::Signed(bits) | Self::Unsigned(bits) | Self::Float(bits)) = self;
        bits
    }

    pub(super) fn is_signed(self) -> bool {
        matches!(self, Self::Signed(_))
    }
}

/// The suffix of the library's function names.
impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Signed(bits) => write!(f, "i{bits}"),
            Self::Unsigned(bits) => write!(f, "u{bits}"),
            Self::Float(bits) => write!(f, "f{bits}"),
        }
    }
}

const CODES: [(&str, Element); 11] = [
    ("c", Element::Signed(8)),
    ("h", Element::Unsigned(8)),
    ("s", Element::Signed(16)),
    ("t", Element::Unsigned(16)),
    ("i", Element::Signed(32)),
    ("j", Element::Unsigned(32)),
    ("l", Element::Signed(64)),
    ("m", Element::Unsigned(64)),
    ("Dh", Element::Float(16)),
    ("f", Element::Float(32)),
    ("d", Element::Float(64)),
];

#[derive(Debug, PartialEq, Eq)]
pub(super) struct BuiltIn<'a> {
    pub name: &'a str,
    /// All of them, still mangled.
    pub parameters: &'a str,
    pub element: Option<Element>,
    pub width: u32,
}

impl<'a> BuiltIn<'a> {
    /// `None` unless `symbol` names a function in the global namespace.
    pub(super) fn demangle(symbol: &'a str) -> Option<Self> {
        // clang has its own names for these.
        if symbol.starts_with("__to_") {
            return Some(Self { name: symbol, parameters: "", element: None, width: 1 });
        }
        let (name, parameters) = identifier(symbol.strip_prefix("_Z")?)?;
        let mut ty = parameters.strip_prefix('P').unwrap_or(parameters);
        loop {
            ty = ty.trim_start_matches(['r', 'V', 'K']);
            // An address space, or `_Atomic`.
            let Some(qualifier) = ty.strip_prefix('U') else { break };
            ty = identifier(qualifier)?.1;
        }
        let (width, ty) = match ty.strip_prefix("Dv") {
            Some(vector) => {
                vector.split_once('_').and_then(|(n, ty)| Some((n.parse().ok()?, ty)))?
            }
            None => (1, ty),
        };
        let element = CODES.iter().find(|(code, _)| ty.starts_with(code)).map(|entry| entry.1);
        Some(Self { name, parameters, element, width })
    }
}

/// Splits off a name that follows its length.
fn identifier(text: &str) -> Option<(&str, &str)> {
    let (length, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
    rest.split_at_checked(length.parse().ok()?)
}

#[cfg(test)]
mod tests {
    use super::Element::{Float, Signed, Unsigned};
    use super::*;

    #[test]
    fn reads_the_name_and_first_parameter() {
        for (symbol, name, element, width) in [
            ("_Z12get_work_dimv", "get_work_dim", None, 1),
            ("_Z3maxDv16_hS_", "max", Some(Unsigned(8)), 16),
            ("_Z3sinDh", "sin", Some(Float(16)), 1),
            ("_Z8atom_minPU3AS3Vll", "atom_min", Some(Signed(64)), 1),
            ("_Z11atomic_loadPU3AS1VU7_Atomicj", "atomic_load", Some(Unsigned(32)), 1),
            ("_Z8prefetchPU3AS1KDv3_dm", "prefetch", Some(Float(64)), 3),
        ] {
            let found = BuiltIn::demangle(symbol).unwrap();
            assert_eq!((found.name, found.element, found.width), (name, element, width));
        }
    }

    #[test]
    fn rejects_other_symbols() {
        for symbol in ["sin", "_Z", "_Z9sinf", "_ZN3foo3sinEf", "_Z1\u{e9}f", "_Z3sinDv4"] {
            assert_eq!(BuiltIn::demangle(symbol), None, "{symbol}");
        }
    }
}
