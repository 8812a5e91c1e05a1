//! Finding a global variable by name, and checking the type that the host gives it.

use std::any::type_name;
use std::ops::Range;

use anywarp_core::{Access, Domain, Global, StateLayout, Type, Unit};

use crate::lookup::{self, Named};
use crate::packing::elements_agree;
use crate::{Element, Error, ErrorKind, Result, Scalar};

pub(crate) fn visible(state: &StateLayout) -> impl Iterator<Item = &Global> {
    state.globals.iter().filter(|global| global.access != Access::Hidden)
}

/// The variable, if it can be replaced by `len` elements of `T`.
pub(crate) fn writable<'a, T: Element>(
    unit: &'a Unit,
    name: &str,
    len: usize,
) -> Result<&'a Global> {
    let global = readable::<T>(unit, name)?;
    let wanted = global.size / size_of::<T>() as u64;
    if global.access == Access::ReadOnly {
        return Err(refuse(global, "which is const".into()));
    }
    if len as u64 != wanted {
        let element = type_name::<T>();
        return Err(refuse(global, format!("which takes {wanted} of {element}, not {len}")));
    }
    Ok(global)
}

/// The variable's place among the [`visible`] ones.
pub(crate) fn index(unit: &Unit, name: &str) -> Result<usize> {
    if unit.domain == Domain::Host {
        let message =
            format!("cannot reach `{name}`: host code gives its variables through functions");
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    lookup::find(&Vec::from_iter(visible(&unit.state)), unit.resolve(name))
}

/// The variable, if it can be read as elements of `T`.
pub(crate) fn readable<'a, T: Element>(unit: &'a Unit, name: &str) -> Result<&'a Global> {
    const { assert!(size_of::<T>() > 0, "a variable's elements must have a size") };
    let global = Vec::from_iter(visible(&unit.state))[index(unit, name)?];
    let size = size_of::<T>() as u64;
    let fits = match T::SCALAR {
        Some(Scalar::U8) => true,
        Some(scalar) => is_made_of(&global.ty, scalar),
        None if matches!(global.ty, Type::Opaque { .. }) => true,
        None => struct_size(&global.ty).is_some_and(|each| size.checked_rem(each) == Some(0)),
    };
    if fits && global.size % size == 0 {
        return Ok(global);
    }
    let (bytes, element) = (global.size, type_name::<T>());
    Err(refuse(global, format!("of {bytes} bytes, which is not made of {element}")))
}

fn is_made_of(ty: &Type, scalar: Scalar) -> bool {
    match ty {
        &Type::Scalar(element) | &Type::Vector { element, .. } => elements_agree(scalar, element),
        Type::Pointer { .. } => elements_agree(scalar, Scalar::U64),
        Type::Array { element, .. } => is_made_of(element, scalar),
        Type::Struct { fields: Some(fields), .. } => {
            fields.iter().all(|field| is_made_of(&field.ty, scalar))
        }
        Type::Struct { fields: None, .. } | Type::Local { .. } | Type::Length { .. } => false,
        Type::Opaque { .. } => true,
    }
}

/// The size of a struct or vector, or of each in an array of them.
fn struct_size(ty: &Type) -> Option<u64> {
    match ty {
        Type::Array { element, .. } => struct_size(element),
        &Type::Struct { size, .. } | &Type::Vector { size, .. } => Some(size),
        _ => None,
    }
}

pub(crate) fn place(global: &Global) -> Range<usize> {
    global.offset as usize..global.offset.saturating_add(global.size) as usize
}

fn refuse(global: &Global, problem: String) -> Error {
    let Global { name, type_name, .. } = global;
    Error::new(ErrorKind::InvalidArgument, format!("`{name}` is `{type_name}`, {problem}"))
}

impl Named for &Global {
    const NOUN: &'static str = "global";
    const UNKNOWN: ErrorKind = ErrorKind::UnknownSymbol;

    fn names(&self) -> (&str, &str) {
        (&self.name, &self.symbol)
    }

    fn describe(&self) -> String {
        self.type_name.clone()
    }
}
