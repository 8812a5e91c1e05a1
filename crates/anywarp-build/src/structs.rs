//! The host's copies of the structs that kernels take, with the same layout.

use anywarp::{Field, Scalar, Type};

#[derive(Default)]
pub(crate) struct Structs {
    known: Vec<(Type, String)>,
    pub definitions: String,
}

/// The types that the generated module defines for itself.
const RESERVED: [&str; 3] = ["Kernels", "BUNDLE", "launchers"];

impl Structs {
    /// A type of which any bytes are a value, so a `bool` is a `u8` and a pointer a `u64`.
    pub fn spell(&mut self, ty: &Type) -> String {
        match ty {
            Type::Scalar(scalar) => plain(*scalar).into(),
            Type::Pointer { .. } => "u64".into(),
            Type::Array { element, count, .. } => format!("[{}; {count}]", self.spell(element)),
            Type::Vector { element, size, .. } => {
                format!("[{}; {}]", plain(*element), size / element.size())
            }
            Type::Struct { name, fields: Some(fields), .. } => {
                match self.known.iter().find(|(known, _)| known == ty) {
                    Some((_, name)) => name.clone(),
                    None => self.define(ty, name, fields),
                }
            }
            _ => format!("[u8; {}]", ty.size()),
        }
    }

    fn define(&mut self, ty: &Type, source_name: &str, fields: &[Field]) -> String {
        let (mut members, mut parameters, mut values) = (String::new(), Vec::new(), Vec::new());
        let (mut end, mut names) = (0, Vec::new());
        for (index, field) in fields.iter().map(Some).chain([None]).enumerate() {
            let gap = field.map_or(ty.size(), |field| field.offset).saturating_sub(end);
            if gap > 0 {
                members += &format!("    __padding{index}: [u8; {gap}],\n");
                values.push(format!("__padding{index}: [0; {gap}]"));
            }
            let Some(field) = field else { break };
            let name = unused(&field.name, "field", |name| names.iter().any(|it| it == name));
            let declaration = format!("{name}: {}", self.spell(&field.ty));
            members += &format!("    pub {declaration},\n");
            parameters.push(declaration);
            values.push(name.clone());
            names.push(name);
            end = field.offset + field.ty.size();
        }
        let is_taken = |name: &str| {
            RESERVED.contains(&&name[2..]) || self.known.iter().any(|(_, known)| known == name)
        };
        let name = unused(source_name, "Struct", is_taken);
        let packed = if is_packed(ty) { ", packed" } else { "" };
        let (size, parameters, values) = (ty.size(), parameters.join(", "), values.join(", "));
        self.definitions += &format!(
            "
/// The kernels' struct of this name.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C{packed})]
#[allow(warnings, clippy::all)]
pub struct {name} {{
{members}}}

#[allow(warnings, clippy::all)]
impl {name} {{
    /// Takes the fields in order.
    pub const fn new({parameters}) -> Self {{
        Self {{ {values} }}
    }}
}}

const _: () = assert!(::core::mem::size_of::<{name}>() == {size});
// SAFETY: it is made of numbers, and its size shows that there are no gaps between them.
unsafe impl ::anywarp::bytemuck::Zeroable for {name} {{}}
// SAFETY: as above.
unsafe impl ::anywarp::bytemuck::Pod for {name} {{}}
impl ::anywarp::Element for {name} {{}}
"
        );
        self.known.push((ty.clone(), name.clone()));
        name
    }
}

/// Whether `#[repr(C)]` would add gaps of its own.
fn is_packed(ty: &Type) -> bool {
    let Type::Struct { fields: Some(fields), size, .. } = ty else { return false };
    fields.iter().any(|field| (field.offset | size) % align(&field.ty) != 0)
}

/// Of the type that [`Structs::spell`] gives.
fn align(ty: &Type) -> u64 {
    match ty {
        Type::Scalar(element) | Type::Vector { element, .. } => element.size(),
        Type::Pointer { .. } => 8,
        Type::Array { element, .. } => align(element),
        Type::Struct { fields: Some(fields), .. } if !is_packed(ty) => {
            fields.iter().map(|field| align(&field.ty)).fold(1, u64::max)
        }
        _ => 1,
    }
}

pub(crate) fn plain(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::I8 => "i8",
        Scalar::I16 => "i16",
        Scalar::U16 | Scalar::F16 | Scalar::BF16 => "u16",
        Scalar::I32 => "i32",
        Scalar::U32 => "u32",
        Scalar::I64 => "i64",
        Scalar::U64 => "u64",
        Scalar::I128 => "i128",
        Scalar::U128 => "u128",
        Scalar::F32 => "f32",
        Scalar::F64 => "f64",
        _ => "u8",
    }
}

/// A raw identifier as close to `text` as can be. `Pair<a::B>` gives `r#Pair_a_B`.
pub(crate) fn unused(text: &str, if_empty: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let words = text.split(|it: char| !it.is_alphanumeric() && it != '_');
    let stem = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
    let mut name = match stem.as_str() {
        "" | "_" => format!("r#{if_empty}"),
        "self" | "Self" | "super" | "crate" => format!("r#{stem}_"),
        _ if stem.starts_with(char::is_numeric) => format!("r#_{stem}"),
        _ => format!("r#{stem}"),
    };
    while is_taken(&name) {
        name.push('_');
    }
    name
}
