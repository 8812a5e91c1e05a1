//! What a program declares: kernels, their parameters with C layouts, and globals.
//!
//! These mirror the types that the compiler sends, which are free to change between releases.

use std::fmt;

use crate::packing::array_fits;
use crate::{Location, Program, Scalar};

/// A kernel's name and parameters. It displays as a declaration: `saxpy(int n, float *y)`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Signature {
    /// The qualified source name, with template arguments. Overloads share it.
    pub name: String,
    /// The mangled name, which is unique in the program.
    pub symbol: String,
    /// Where the kernel is defined.
    pub location: Option<Location>,
    /// In the order of the declaration.
    pub parameters: Vec<Parameter>,
    /// The only block shape allowed, from `reqd_work_group_size` and its kin.
    pub required_block: Option<[u32; 3]>,
    /// The most threads allowed in a block, from `__launch_bounds__` and its kin.
    pub max_block_threads: Option<u32>,
}

/// One parameter of a kernel. It displays as its declaration.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parameter {
    /// Empty if the source gives none.
    pub name: String,
    /// The type as the source spells it.
    pub type_name: String,
    /// The type's layout.
    pub ty: Type,
    /// Where the value starts, with all parameters laid out as the fields of one C struct.
    pub offset: u64,
    /// The value's alignment in bytes.
    pub align: u64,
}

/// A type with its C layout. Sizes and offsets are in bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Type {
    /// A number or `bool`. An enumeration is its underlying integer.
    Scalar(Scalar),
    /// Takes a buffer or null.
    #[non_exhaustive]
    Pointer {
        /// The scalar that the pointee is made of: `F32` for `float*` and `float4*`. `None` for
        /// `void`, structs, pointers and unknown pointees.
        element: Option<Scalar>,
        /// The pointee's alignment, or 1 if that is unknown.
        pointee_align: u64,
        /// The pointee is `const`, or in the constant address space.
        read_only: bool,
        /// The element, if this is a Rust slice. The kernel then gets the buffer's length too, and
        /// the argument cannot be null.
        slice_of: Option<Box<Type>>,
    },
    /// An OpenCL `local` pointer, which takes [`Argument::local`](crate::Argument::local).
    #[non_exhaustive]
    Local {},
    /// An OpenCL or CUDA vector.
    #[non_exhaustive]
    Vector {
        /// The type of each element.
        element: Scalar,
        /// How many elements there are.
        count: u32,
        /// Includes the padding of OpenCL's three-element vectors.
        size: u64,
    },
    /// An array inside a struct.
    #[non_exhaustive]
    Array {
        /// The type of each element.
        element: Box<Type>,
        /// How many elements there are.
        count: u64,
    },
    /// A struct, class or union.
    #[non_exhaustive]
    Struct {
        /// Unqualified. It is known only for Rust, and is empty otherwise.
        name: String,
        /// Base classes come first, and a union lists its first member alone. `None` where the
        /// fields cannot be described (bit-fields).
        fields: Option<Vec<Field>>,
        /// Includes padding.
        size: u64,
    },
    /// In an image that another compiler built, a value of which only the size is known. It takes
    /// a scalar or bytes of that size, and a buffer or null if the size is 8.
    #[non_exhaustive]
    Opaque {
        /// In bytes.
        size: u64,
    },
}

/// A member of a struct.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Field {
    /// Empty if the source gives none.
    pub name: String,
    /// From the start of the struct.
    pub offset: u64,
    /// The member's layout.
    pub ty: Type,
}

/// A global variable, of which each loaded module has its own copy.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Global {
    /// The qualified source name.
    pub name: String,
    /// The mangled name, which is unique in the program.
    pub symbol: String,
    /// The type as the source spells it.
    pub type_name: String,
    /// The type's layout.
    pub ty: Type,
    /// In bytes.
    pub size: u64,
    /// It is `const`, so the host may not write it.
    pub read_only: bool,
}

impl Global {
    pub(crate) fn new(global: &anywarp_core::Global) -> Self {
        Self {
            name: global.name.clone(),
            symbol: global.symbol.clone(),
            type_name: global.type_name.clone(),
            ty: Type::new(&global.ty),
            size: global.size,
            read_only: global.access == anywarp_core::Access::ReadOnly,
        }
    }
}

impl Signature {
    pub(crate) fn new(signature: &anywarp_core::Signature) -> Self {
        let parameter = |(index, parameter): (usize, &anywarp_core::Parameter)| {
            let mut ty = Type::new(&parameter.ty);
            if let Type::Pointer { slice_of, .. } = &mut ty {
                *slice_of = signature.length_of(index).map(|(_, it)| Type::new(it).into());
            }
            let (name, type_name) = (parameter.name.clone(), parameter.type_name.clone());
            Parameter { name, type_name, ty, offset: parameter.offset, align: parameter.align }
        };
        Self {
            name: signature.name.clone(),
            symbol: signature.symbol.clone(),
            location: signature.location.as_ref().map(Location::new),
            parameters: signature.split_parameters().0.iter().enumerate().map(parameter).collect(),
            required_block: signature.required_block,
            max_block_threads: signature.max_block_threads,
        }
    }
}

impl Program {
    /// For `anywarp-py`: whether a kernel writes through a pointer parameter. `None` where the
    /// compiler cannot tell, as when the kernel writes through an address that it keeps in memory.
    #[doc(hidden)]
    pub fn writes_through(&self, kernel: &Signature, parameter: usize) -> Option<bool> {
        let unit = self.unit();
        let index = unit.kernels.iter().position(|it| it.symbol == kernel.symbol)?;
        let usage = unit.parameter_uses.get(index)?.get(parameter)?;
        (usage.is_written || usage.can_fold_contents || !usage.is_used).then_some(usage.is_written)
    }
}

impl Type {
    pub(crate) fn new(ty: &anywarp_core::Type) -> Self {
        use anywarp_core::Type as Core;
        let field = |field: &anywarp_core::Field| Field {
            name: field.name.clone(),
            offset: field.offset,
            ty: Self::new(&field.ty),
        };
        match *ty {
            Core::Scalar(scalar) => Self::Scalar(scalar),
            Core::Pointer { element, pointee_align, read_only } => {
                Self::Pointer { element, pointee_align, read_only, slice_of: None }
            }
            Core::Length { .. } => Self::Scalar(Scalar::U64),
            Core::Opaque { size } => Self::Opaque { size },
            Core::Local { .. } => Self::Local {},
            Core::Vector { element, count, size } => Self::Vector { element, count, size },
            Core::Array { ref element, count } => {
                Self::Array { element: Box::new(Self::new(element)), count }
            }
            Core::Struct { ref name, ref fields, size } => {
                let fields = fields.as_ref().map(|fields| fields.iter().map(field).collect());
                Self::Struct { name: name.clone(), fields, size }
            }
        }
    }

    /// Whether this is a pointer that a buffer made of `given` fits, as a launch would decide.
    pub fn takes_array_of(&self, given: Option<Scalar>) -> bool {
        match *self {
            Self::Pointer { element, pointee_align, .. } => {
                array_fits(given, element, pointee_align)
            }
            Self::Opaque { size } => size == 8,
            _ => false,
        }
    }

    /// The bytes that a parameter or field of this type takes.
    pub fn size(&self) -> u64 {
        match self {
            Self::Scalar(scalar) => scalar.size(),
            Self::Pointer { .. } => 8,
            Self::Local {} => 4,
            Self::Vector { size, .. } | Self::Struct { size, .. } | Self::Opaque { size } => *size,
            Self::Array { element, count } => element.size().saturating_mul(*count),
        }
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parameters: Vec<_> = self.parameters.iter().map(Parameter::to_string).collect();
        write!(f, "{}({})", self.name, parameters.join(", "))
    }
}

impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let joined = self.name.is_empty() || self.type_name.ends_with(" *");
        write!(f, "{}{}{}", self.type_name, if joined { "" } else { " " }, self.name)
    }
}
