//! What IR says about a kernel's parameters: their types, attributes and OpenCL's `kernel_arg`
//! metadata. An integer is signed unless something says otherwise.

use anywarp_core::{AddressSpace, CompileError, Field, Scalar, Type, limits};
use anywarp_llvm::{AttributePlace, DataLayout, Module, Type as IrType, TypeKind, Value};

use super::names;
use super::state::DYNAMIC_SHARED_ALIGN;
use crate::frontend::{KernelSource, ParameterSource};

/// Deeper aggregates are described as raw bytes, so that a reader's recursion is bounded.
const MAX_DEPTH: u32 = 20;

const OPENCL_SCALARS: &[(&str, Scalar)] = &[
    ("char", Scalar::I8),
    ("uchar", Scalar::U8),
    ("short", Scalar::I16),
    ("ushort", Scalar::U16),
    ("int", Scalar::I32),
    ("uint", Scalar::U32),
    ("long", Scalar::I64),
    ("ulong", Scalar::U64),
    ("half", Scalar::F16),
    ("float", Scalar::F32),
    ("double", Scalar::F64),
];

/// One parameter's `kernel_arg` metadata; a missing entry is empty.
struct Notes {
    name: String,
    type_name: String,
    base_type: String,
    qualifiers: String,
}

impl Notes {
    /// The scalar in a base type such as `uint`, `float4*` or `int __attribute__((...))*`.
    fn element(&self) -> Option<Scalar> {
        let word = self.base_type.split([' ', '*']).next()?;
        let word = word.trim_end_matches(|c: char| c.is_ascii_digit());
        let found = OPENCL_SCALARS.iter().find(|(name, _)| *name == word);
        found.filter(|_| !self.base_type.ends_with("**")).map(|(_, scalar)| *scalar)
    }

    fn handle_kind(&self, ty: IrType<'_>) -> Option<&'static str> {
        let base = self.base_type.as_str();
        if base.starts_with("image") && base.ends_with("_t") {
            Some("images")
        } else if base == "sampler_t" {
            Some("samplers")
        } else if self.qualifiers.contains("pipe") {
            Some("pipes")
        } else {
            (ty.kind() == TypeKind::LLVMTargetExtTypeKind).then_some("opaque handles")
        }
    }
}

pub(super) fn describe<'c>(
    module: &Module<'c>,
    kernel: Value<'c>,
) -> Result<KernelSource, CompileError> {
    let (name, location) = (names::source_name(kernel), names::definition(kernel));
    let lists = ["name", "type", "base_type", "type_qual"]
        .map(|kind| kernel.attached_operands(&format!("kernel_arg_{kind}")));
    let mut parameters = Vec::new();
    for (index, value) in (0..).zip(kernel.parameters()) {
        let text = |list: &Vec<Option<Value<'_>>>| (*list.get(index as usize)?)?.as_metadata_text();
        let [own_name, type_name, base_type, qualifiers] =
            lists.each_ref().map(|l| text(l).unwrap_or_default());
        let notes = Notes { name: own_name, type_name, base_type, qualifiers };
        parameters.push(parameter(module.layout(), kernel, index, notes).ok_or_else(|| {
            let ty = value.ty();
            let message = format!("parameter {index} of `{name}` has the unsupported type `{ty}`");
            CompileError::unsupported(location.clone(), message)
        })?);
    }
    Ok(KernelSource { name, symbol: kernel.name(), location, parameters, return_lines: None })
}

fn parameter(
    layout: DataLayout<'_>,
    kernel: Value<'_>,
    index: u32,
    notes: Notes,
) -> Option<ParameterSource> {
    let value = kernel.parameter(index);
    let attribute = |name| kernel.attribute(AttributePlace::Parameter(index), name);
    let stated_align = attribute("align").map(|align| align.number());
    let in_memory = attribute("byval").or(attribute("byref")).map(|pointee| pointee.ty());
    let ir_type = in_memory.unwrap_or(value.ty());
    let handle_kind = notes.handle_kind(ir_type);
    let mut describer = Describer { layout, fields_left: limits::ARGUMENT_BYTES };

    let (ty, align) = if handle_kind.is_some() {
        (unknown_pointer(), 8)
    } else if in_memory.is_some() {
        let ty = match describer.describe(ir_type, 0) {
            // The signature must show that this is passed as bytes.
            ty @ (Type::Scalar(_) | Type::Pointer { .. }) => {
                Type::Array { element: ty.into(), count: 1 }
            }
            ty => ty,
        };
        (ty, stated_align.unwrap_or(layout.align_of(ir_type).into()))
    } else if ir_type.address_space() == Some(AddressSpace::Shared as u32) {
        (Type::Local { pointee_align: stated_align.unwrap_or(DYNAMIC_SHARED_ALIGN) }, 4)
    } else if let Some(space) = ir_type.address_space() {
        let read_only = space == AddressSpace::Constant as u32
            || attribute("readonly").is_some()
            || notes.qualifiers.contains("const");
        let pointee_align = stated_align.unwrap_or(1);
        (Type::Pointer { element: notes.element(), pointee_align, read_only }, 8)
    } else {
        scalar(ir_type)
            .map(drop)
            .or(ir_type.member_count().filter(|_| ir_type.is_sized()).map(drop))?;
        let mut ty = describer.describe(ir_type, 0);
        if let Type::Scalar(element) | Type::Vector { element, .. } = &mut ty
            && (attribute("zeroext").is_some() || notes.element() == Some(unsigned(*element)))
        {
            *element = unsigned(*element);
        }
        (ty, layout.align_of(ir_type).into())
    };
    let or_else = |text: String, other| if text.is_empty() { other } else { text };
    Some(ParameterSource {
        name: or_else(notes.name, value.name()),
        type_name: or_else(notes.type_name, type_name(ir_type)),
        ty,
        align,
        handle_kind: handle_kind.map(String::from),
    })
}

pub(super) fn describe_type(layout: DataLayout<'_>, ty: IrType<'_>) -> Type {
    Describer { layout, fields_left: limits::ARGUMENT_BYTES }.describe(ty, 0)
}

/// LLVM prints a named struct with its body.
pub(super) fn type_name(ty: IrType<'_>) -> String {
    let text = ty.to_string();
    text.split_once(" = type ").map_or(text.as_str(), |(name, _)| name).to_owned()
}

fn unknown_pointer() -> Type {
    Type::Pointer { element: None, pointee_align: 1, read_only: false }
}

pub(crate) fn scalar(ty: IrType<'_>) -> Option<Scalar> {
    Some(match (ty.kind(), ty.int_bits()) {
        (TypeKind::LLVMHalfTypeKind, _) => Scalar::F16,
        (TypeKind::LLVMBFloatTypeKind, _) => Scalar::BF16,
        (TypeKind::LLVMFloatTypeKind, _) => Scalar::F32,
        (TypeKind::LLVMDoubleTypeKind, _) => Scalar::F64,
        (_, Some(1)) => Scalar::Bool,
        (_, Some(8)) => Scalar::I8,
        (_, Some(16)) => Scalar::I16,
        (_, Some(32)) => Scalar::I32,
        (_, Some(64)) => Scalar::I64,
        (_, Some(128)) => Scalar::I128,
        _ => return None,
    })
}

pub(crate) fn unsigned(scalar: Scalar) -> Scalar {
    match scalar {
        Scalar::I8 => Scalar::U8,
        Scalar::I16 => Scalar::U16,
        Scalar::I32 => Scalar::U32,
        Scalar::I64 => Scalar::U64,
        Scalar::I128 => Scalar::U128,
        other => other,
    }
}

struct Describer<'m> {
    layout: DataLayout<'m>,
    /// Nested structs can name far more fields than their text has.
    fields_left: u64,
}

impl Describer<'_> {
    fn describe(&mut self, ty: IrType<'_>, depth: u32) -> Type {
        let (size, count) = (self.layout.size_of(ty), ty.member_count().unwrap_or(0));
        match (ty.kind(), scalar(ty.scalar())) {
            (TypeKind::LLVMPointerTypeKind, _) => unknown_pointer(),
            (TypeKind::LLVMVectorTypeKind, Some(element)) if element != Scalar::Bool => {
                Type::Vector { element, count: count as u32, size }
            }
            (TypeKind::LLVMArrayTypeKind, _) if depth < MAX_DEPTH => {
                Type::Array { element: self.describe(ty.member(0), depth + 1).into(), count }
            }
            (TypeKind::LLVMStructTypeKind, _) if depth < MAX_DEPTH && count <= self.fields_left => {
                self.fields_left -= count;
                let field = |index| Field {
                    name: String::new(),
                    offset: self.layout.offset_of(ty, index),
                    ty: self.describe(ty.member(index), depth + 1),
                };
                Type::Struct {
                    name: String::new(),
                    fields: Some((0..count).map(field).collect()),
                    size,
                }
            }
            _ => scalar(ty)
                .map_or(Type::Struct { name: String::new(), fields: None, size }, Type::Scalar),
        }
    }
}
