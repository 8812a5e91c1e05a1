//! Checking that the layouts in a bundle are possible. Our compiler's are, so the rest of anywarp
//! takes that for granted.

use anywarp_core::{Parameter, Signature, Type, Unit, limits};

pub(super) fn are_sound(unit: &Unit) -> bool {
    let mut entries = unit.kernels.iter().chain(&unit.constructor).chain(&unit.destructor);
    let (state, mut globals) = (&unit.state, unit.state.globals.iter());
    entries.all(is_sound_signature)
        && globals.all(|it| fits(it.offset, it.size, state.size) && holds(it.size, 0, &it.ty))
}

fn is_sound_signature(signature: &Signature) -> bool {
    let is_sound = |Parameter { ty, offset, align, .. }: &Parameter| {
        *align <= limits::ARGUMENT_BYTES
            && fits(*offset, ty.size(), 2 * limits::ARGUMENT_BYTES)
            && holds(signature.argument_bytes, *offset, ty)
    };
    signature.argument_bytes <= limits::ARGUMENT_BYTES && signature.parameters.iter().all(is_sound)
}

/// Whether `room` has space for a value at `offset`, and that value for each of its parts.
fn holds(room: u64, offset: u64, ty: &Type) -> bool {
    let has_room_for_parts = match ty {
        Type::Vector { element, count, size } => element.size() * u64::from(*count) <= *size,
        Type::Array { element, .. } | Type::Length { element, .. } => {
            holds(element.size(), 0, element)
        }
        Type::Struct { fields: Some(fields), size, .. } => {
            fields.iter().all(|field| holds(*size, field.offset, &field.ty))
        }
        _ => true,
    };
    has_room_for_parts && (fits(offset, ty.size(), room) || is_empty(ty))
}

/// In C++ such a value has a size, and yet may lie at the very end of what holds it.
fn is_empty(ty: &Type) -> bool {
    matches!(ty, Type::Struct { fields: Some(fields), .. } if fields.iter().all(|it| is_empty(&it.ty)))
}

fn fits(offset: u64, size: u64, room: u64) -> bool {
    offset.checked_add(size).is_some_and(|end| end <= room)
}
