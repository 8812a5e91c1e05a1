//! Rust's types as the host sees them, from the layout that rustc really chose.

use anywarp_core::{Field, Scalar, Type, limits};
use anywarp_llvm::{DebugKind, DebugType, Module, Value};

use super::{HOOK, is_mangled};
use crate::object::{Variable, is_local};

/// Deeper types are refused, so that a reader's recursion is bounded.
const MAX_DEPTH: u32 = 20;

/// An error says why the host cannot give a value of the type.
pub(super) type Described<T> = Result<T, String>;

pub(super) struct Slice {
    pub pointer: Type,
    pub element: Type,
    pub element_name: String,
    /// Of the address and of the length.
    pub offsets: [u64; 2],
}

/// The `#[no_mangle]` statics whose types the host can have.
pub(super) fn variables(module: &Module<'_>) -> Vec<Variable> {
    let describe = |variable: Value<'_>| {
        let (symbol, source) = (variable.name(), variable.debug_variable_type()?);
        let is_named = !is_mangled(variable) && !is_local(variable) && !symbol.starts_with(HOOK);
        let ty = value(source).ok().filter(|_| is_named && !variable.is_declaration())?;
        let (name, type_name, read_only) = (symbol.clone(), name(source), variable.is_read_only());
        Some(Variable { name, symbol, type_name, ty, read_only })
    };
    module.globals().into_iter().filter_map(describe).collect()
}

pub(super) fn name(ty: DebugType<'_>) -> String {
    match ty.base().filter(|_| ty.kind() == DebugKind::Array) {
        Some(element) => format!("[{}; {}]", name(element), ty.size() / element.size().max(1)),
        None => ty.name(),
    }
}

pub(super) fn value(ty: DebugType<'_>) -> Described<Type> {
    Describer::new().describe(ty, 0)
}

/// `None` if the type is no slice.
pub(super) fn slice(mut ty: DebugType<'_>) -> Option<Described<Slice>> {
    let members = |ty: DebugType<'_>| ty.kind() == DebugKind::Struct;
    while members(ty) && ty.namespace() == "anywarp_device::slices" {
        ty = ty.members().first()?.base()?;
    }
    let [address, length] = members(ty).then(|| ty.members())?[..] else { return None };
    let spelling = ty.name();
    let (kind, _) = spelling.split_once('[').filter(|_| spelling.ends_with(']'))?;
    let element = address.base().filter(|it| it.kind() == DebugKind::Pointer)?.base()?;
    let is_shared = match kind {
        "&mut " => {
            let advice = "every thread would have the same `&mut`; use `Output<T>`, whose threads \
                          each own some elements, or `SharedSlice<T>`";
            return Some(Err(advice.into()));
        }
        "&" | "*const " => true,
        "*mut " => false,
        _ => return None,
    };
    let mut describer = Describer::new();
    Some(describer.describe(element, 0).and_then(|described| match element.size() {
        0 => Err("its elements have no size".into()),
        _ => Ok(Slice {
            pointer: Type::Pointer {
                element: made_of(&described),
                pointee_align: element.align(),
                read_only: is_shared && !describer.has_atomics,
            },
            element: described,
            element_name: name(element),
            offsets: [address.offset(), length.offset()],
        }),
    }))
}

fn made_of(ty: &Type) -> Option<Scalar> {
    match ty {
        Type::Scalar(scalar) => Some(*scalar),
        Type::Array { element, .. } => made_of(element),
        _ => None,
    }
}

struct Describer {
    /// Nested structs can name far more fields than their text has.
    fields_left: u64,
    has_atomics: bool,
}

impl Describer {
    fn new() -> Self {
        Self { fields_left: limits::ARGUMENT_BYTES, has_atomics: false }
    }

    fn describe(&mut self, ty: DebugType<'_>, depth: u32) -> Described<Type> {
        let (name, size) = (name(ty), ty.size());
        let unsupported = || format!("the host has no way to give a `{name}`");
        if depth > MAX_DEPTH {
            return Err(format!("its types are nested more than {MAX_DEPTH} deep"));
        }
        match ty.kind() {
            DebugKind::Basic if size == 0 => Ok(Type::Struct { name, fields: Some(vec![]), size }),
            DebugKind::Basic => scalar(&name).map(Type::Scalar).ok_or_else(unsupported),
            DebugKind::Enumeration => self.describe(ty.base().ok_or_else(unsupported)?, depth + 1),
            DebugKind::Array => {
                let element = ty.base().ok_or_else(unsupported)?;
                let count = size / element.size().max(1);
                Ok(Type::Array { element: self.describe(element, depth + 1)?.into(), count })
            }
            DebugKind::Pointer if name.starts_with('*') => Ok(pointer(ty)),
            DebugKind::Union => Ok(Type::Struct { name, fields: None, size }),
            _ if name.starts_with('&') => Err(format!(
                "`{name}` is a reference, and only a slice that is a whole parameter can be one"
            )),
            DebugKind::Struct => self.describe_struct(ty, depth),
            _ => Err(unsupported()),
        }
    }

    fn describe_struct(&mut self, ty: DebugType<'_>, depth: u32) -> Described<Type> {
        let (name, namespace, members) = (ty.name(), ty.namespace(), ty.members());
        if matches!(namespace.as_str(), "core::sync::atomic" | "anywarp_device::atomic") {
            self.has_atomics = true;
            return self.describe_atomic(ty, depth);
        }
        if namespace == "core::cell" {
            return Err(format!("threads cannot share a `{name}`; use an atomic type"));
        }
        if namespace == "anywarp_device::slices" {
            return Err(format!("`{name}` must be a whole parameter"));
        }
        if members.iter().any(|member| member.kind() != DebugKind::Member) {
            return Err(format!("`{name}` is an enum with fields, which has no fixed layout"));
        }
        let members = Vec::from_iter(members.into_iter().filter(|member| member.size() > 0));
        if !members.is_sorted_by_key(|member| member.offset()) {
            return Err(format!(
                "rustc has reordered the fields of `{name}`; make it `#[repr(C)]`"
            ));
        }
        let left = self.fields_left.checked_sub(members.len() as u64);
        self.fields_left = left.ok_or("its types have too many fields")?;
        let field = |member: DebugType<'_>| {
            let ty = self.describe(member.base().ok_or("a field has no type")?, depth + 1)?;
            // A tuple's fields are `__0` and so on.
            let name = member.name();
            let number = name.strip_prefix("__").filter(|it| it.parse::<u32>().is_ok());
            Ok(Field { name: number.unwrap_or(&name).into(), offset: member.offset(), ty })
        };
        let fields = members.into_iter().map(field).collect::<Described<_>>()?;
        Ok(Type::Struct { name, fields: Some(fields), size: ty.size() })
    }

    /// As the plain value inside its wrappers.
    fn describe_atomic(&mut self, mut ty: DebugType<'_>, depth: u32) -> Described<Type> {
        match ty.name().as_str() {
            "AtomicF32" => return Ok(Type::Scalar(Scalar::F32)),
            "AtomicF64" => return Ok(Type::Scalar(Scalar::F64)),
            "AtomicBool" | "Atomic<bool>" => return Ok(Type::Scalar(Scalar::Bool)),
            _ => {}
        }
        while ty.kind() == DebugKind::Struct {
            ty = ty.members().first().and_then(|it| it.base()).ok_or("an atomic has no value")?;
        }
        self.describe(ty, depth + 1)
    }
}

/// A struct is not looked into, since it may lead back here.
fn pointer(ty: DebugType<'_>) -> Type {
    let mut target = ty.base();
    let pointee_align = target.map_or(1, DebugType::align);
    while let Some(array) = target.filter(|it| it.kind() == DebugKind::Array) {
        target = array.base();
    }
    let basic = target.filter(|it| it.kind() == DebugKind::Basic);
    let element = basic.and_then(|it| scalar(&it.name()));
    Type::Pointer { element, pointee_align, read_only: ty.name().starts_with("*const") }
}

fn scalar(name: &str) -> Option<Scalar> {
    Some(match name {
        "bool" => Scalar::Bool,
        "i8" => Scalar::I8,
        "u8" => Scalar::U8,
        "i16" => Scalar::I16,
        "u16" => Scalar::U16,
        "i32" => Scalar::I32,
        "u32" | "char" => Scalar::U32,
        "i64" | "isize" => Scalar::I64,
        "u64" | "usize" => Scalar::U64,
        "i128" => Scalar::I128,
        "u128" => Scalar::U128,
        "f32" => Scalar::F32,
        "f64" => Scalar::F64,
        _ => return None,
    })
}
