//! The types of generated code, under the short names that its prelude defines.

use std::fmt;

use anywarp_core::Scalar;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    F32,
    F64,
}

impl Type {
    pub fn scalar(self) -> Scalar {
        match self {
            Self::U8 => Scalar::U8,
            Self::I8 => Scalar::I8,
            Self::U16 => Scalar::U16,
            Self::I16 => Scalar::I16,
            Self::U32 => Scalar::U32,
            Self::I32 => Scalar::I32,
            Self::U64 => Scalar::U64,
            Self::I64 => Scalar::I64,
            Self::F32 => Scalar::F32,
            Self::F64 => Scalar::F64,
        }
    }

    pub fn bytes(self) -> u32 {
        self.scalar().size() as u32
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// The type in which an integer's arithmetic wraps instead of overflowing.
    pub fn wrapping(self) -> Self {
        if self.bytes() == 8 { Self::U64 } else { Self::U32 }
    }

    /// A `u32` that depends on all of `value`, but not on which NaN it is.
    pub fn digest(self, value: &str) -> String {
        match self {
            Self::F32 => format!("float_bits({value})"),
            Self::F64 => format!("halves(double_bits({value}))"),
            Self::U64 | Self::I64 => format!("halves({value})"),
            _ => format!("(u32)({value})"),
        }
    }

    /// A statement that makes the thread's result depend on `value`.
    pub fn absorb(self, value: &str) -> String {
        format!("h = fold(h, {});", self.digest(value))
    }

    /// `value` with one NaN in place of all others, so that it may be stored.
    pub fn canonical(self, value: String) -> String {
        if self.is_float() { format!("tidy_{self}({value})") } else { value }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// What an array holds. None has padding.
#[derive(Clone, Debug)]
pub struct Element {
    pub name: String,
    /// Each field's suffix, which is empty for a scalar.
    pub fields: Vec<(&'static str, Type)>,
}

impl Element {
    pub const MIXED_DEFINITION: &str = "typedef struct { u16 a; u8 b; i8 c; u32 d; } Mixed;";

    pub fn scalar(ty: Type) -> Self {
        Self { name: ty.to_string(), fields: vec![("", ty)] }
    }

    pub fn vector(stem: &str, ty: Type, count: usize) -> Self {
        let fields = [".x", ".y", ".z", ".w"].into_iter().take(count).map(|field| (field, ty));
        Self { name: format!("{stem}{count}"), fields: fields.collect() }
    }

    pub fn mixed() -> Self {
        let fields = vec![(".a", Type::U16), (".b", Type::U8), (".c", Type::I8), (".d", Type::U32)];
        Self { name: "Mixed".into(), fields }
    }

    pub fn bytes(&self) -> u32 {
        self.fields.iter().map(|(_, ty)| ty.bytes()).sum()
    }

    /// The type of all its fields, if they have only one.
    pub fn made_of(&self) -> Option<Type> {
        let first = self.fields[0].1;
        self.fields.iter().all(|field| field.1 == first).then_some(first)
    }
}

/// An array, in any memory.
#[derive(Clone, Debug)]
pub struct Table {
    /// An expression that can be indexed.
    pub name: String,
    pub element: Element,
    pub length: u32,
}

impl Table {
    pub fn of(name: impl Into<String>, ty: Type, length: u32) -> Self {
        Self { name: name.into(), element: Element::scalar(ty), length }
    }
}
