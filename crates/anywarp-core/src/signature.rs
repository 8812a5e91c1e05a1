//! A kernel's parameters as its source declares them, and where they lie in the argument buffer.

use serde::{Deserialize, Serialize};

use crate::Location;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Scalar {
    Bool,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    I128,
    U128,
    F16,
    BF16,
    F32,
    F64,
}

impl Scalar {
    /// The size in bytes, which is also the alignment.
    pub fn size(self) -> u64 {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 | Self::BF16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
            Self::I128 | Self::U128 => 16,
        }
    }

    /// The name in NumPy's style, such as `float32` or `uint8`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::I8 => "int8",
            Self::U8 => "uint8",
            Self::I16 => "int16",
            Self::U16 => "uint16",
            Self::I32 => "int32",
            Self::U32 => "uint32",
            Self::I64 => "int64",
            Self::U64 => "uint64",
            Self::I128 => "int128",
            Self::U128 => "uint128",
            Self::F16 => "float16",
            Self::BF16 => "bfloat16",
            Self::F32 => "float32",
            Self::F64 => "float64",
        }
    }
}

/// An address space of portable IR; the discriminant is its number there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum AddressSpace {
    Generic = 0,
    Global = 1,
    Shared = 3,
    Constant = 4,
}

/// A type with its C layout.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Type {
    /// Enumerations are their underlying integer.
    Scalar(Scalar),
    /// Eight bytes.
    Pointer {
        /// The scalar that the pointee is made of: `F32` for `float*`, `float4*` and
        /// `float(*)[8]`. `None` for `void`, structs, pointers and unknown pointees.
        element: Option<Scalar>,
        /// The pointee's alignment, or 1 if that is unknown.
        pointee_align: u64,
        /// The pointee is `const`, or in the constant address space.
        read_only: bool,
    },
    /// An OpenCL `local` pointer: a `u32` byte offset into dynamic shared memory.
    Local { pointee_align: u64 },
    /// An OpenCL or CUDA vector. `size` includes the padding of OpenCL's three-element vectors.
    Vector { element: Scalar, count: u32, size: u64 },
    Array {
        #[serde(deserialize_with = "crate::nesting::bounded")]
        element: Box<Type>,
        count: u64,
    },
    /// A struct or class, base classes first. A union lists its first member alone. `fields` is
    /// `None` where they cannot be described (bit-fields), so that only raw bytes fit.
    Struct {
        /// Known only for Rust.
        #[serde(default)]
        name: String,
        fields: Option<Vec<Field>>,
        size: u64,
    },
    /// In an image that someone else built, a value of which only the size is known.
    Opaque { size: u64 },
    /// A `u64` that counts the elements of the slice whose pointer is parameter `of`. Lengths come
    /// after all other parameters, and take no argument. Their `type_name` is the element's.
    Length {
        of: u32,
        #[serde(deserialize_with = "crate::nesting::bounded")]
        element: Box<Type>,
    },
}

impl Type {
    pub fn size(&self) -> u64 {
        match self {
            Self::Scalar(scalar) => scalar.size(),
            Self::Pointer { .. } | Self::Length { .. } => 8,
            Self::Local { .. } => 4,
            Self::Vector { size, .. } | Self::Struct { size, .. } | Self::Opaque { size } => *size,
            Self::Array { element, count } => element.size().saturating_mul(*count),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    pub offset: u64,
    #[serde(deserialize_with = "crate::nesting::bounded")]
    pub ty: Type,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parameter {
    /// Empty if the source gives none.
    pub name: String,
    /// The type as the source spells it, for messages.
    pub type_name: String,
    pub ty: Type,
    /// Where the value starts in the argument buffer.
    pub offset: u64,
    pub align: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signature {
    /// The qualified source name, with template arguments. Overloads share it.
    pub name: String,
    /// The function's name in the unit's IR, which is unique.
    pub symbol: String,
    pub location: Option<Location>,
    pub parameters: Vec<Parameter>,
    /// The argument buffer holds the parameters as the fields of one C struct, of this size.
    pub argument_bytes: u64,
    /// From `reqd_work_group_size` and its kin.
    pub required_block: Option<[u32; 3]>,
    /// From `__launch_bounds__` and its kin.
    pub max_block_threads: Option<u32>,
}

impl Signature {
    /// The parameters that take an argument, and then the slices' lengths.
    pub fn split_parameters(&self) -> (&[Parameter], &[Parameter]) {
        let is_given = |parameter: &Parameter| !matches!(parameter.ty, Type::Length { .. });
        self.parameters.split_at(self.parameters.iter().rposition(is_given).map_or(0, |at| at + 1))
    }

    /// The index of a slice's length, and its element.
    pub fn length_of(&self, pointer: usize) -> Option<(usize, &Type)> {
        self.parameters.iter().enumerate().find_map(|(index, parameter)| match &parameter.ty {
            Type::Length { of, element } if *of as usize == pointer => Some((index, &**element)),
            _ => None,
        })
    }

    /// Where a global offset follows the parameters.
    pub fn global_offset_start(&self) -> u64 {
        self.parameters.last().map_or(0, |last| last.offset + last.ty.size()).next_multiple_of(8)
    }

    /// With a global offset as three more parameters of 64 bits.
    pub fn with_global_offset(&self) -> Self {
        let (mut longer, start) = (self.clone(), self.global_offset_start());
        longer.parameters.extend((0..).zip(["x", "y", "z"]).map(|(index, axis)| Parameter {
            name: format!("global_offset_{axis}"),
            type_name: "size_t".into(),
            ty: Type::Scalar(Scalar::U64),
            offset: start + 8 * index,
            align: 8,
        }));
        let widest = longer.parameters.iter().map(|parameter| parameter.align).fold(8, u64::max);
        Self { argument_bytes: (start + 24).next_multiple_of(widest), ..longer }
    }
}
