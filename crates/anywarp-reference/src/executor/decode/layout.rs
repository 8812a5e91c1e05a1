//! Types as lists of scalars, and constants as bits and bytes.

use anywarp_llvm::{DataLayout, Type, Value};

use super::Decoded;

/// A limit on one value, so that a huge array type cannot exhaust memory.
const SCALARS_PER_VALUE: usize = 1 << 16;

#[derive(Clone, Copy)]
pub struct Scalar {
    /// In bytes, from the start of the value in memory.
    pub offset: u32,
    pub bits: u32,
}

/// The width of a scalar type, or of a vector's elements.
pub fn scalar_bits(layout: DataLayout<'_>, ty: Type<'_>) -> Decoded<u32> {
    let ty = ty.scalar();
    let is_known = ty.is_float() || ty.is_pointer() || ty.int_bits().is_some_and(|n| n <= 128);
    if is_known { Ok(layout.bits_of(ty) as u32) } else { Err(format!("the type `{ty}`")) }
}

/// In memory order; `void` has none.
pub fn scalars(layout: DataLayout<'_>, ty: Type<'_>) -> Decoded<Vec<Scalar>> {
    let Some(count) = ty.member_count() else {
        return Ok(match ty.is_void() {
            true => Vec::new(),
            false => vec![Scalar { offset: 0, bits: scalar_bits(layout, ty)? }],
        });
    };
    let mut all = Vec::new();
    for member in 0..count {
        let start = layout.offset_of(ty, member) as u32;
        let parts = scalars(layout, ty.member(member))?.into_iter();
        all.extend(parts.map(|part| Scalar { offset: start + part.offset, ..part }));
        if all.len().max(member as usize) > SCALARS_PER_VALUE {
            return Err(format!("a value as large as `{ty}`"));
        }
    }
    Ok(all)
}

/// Refuses a vector such as `<8 x i1>`, whose elements are packed tighter than [`scalars`] says.
pub fn check_storable(layout: DataLayout<'_>, ty: Type<'_>) -> Decoded<()> {
    if ty.is_vector() && layout.bits_of(ty.scalar()) != 8 * layout.size_of(ty.scalar()) {
        return Err(format!("`{ty}` in memory"));
    }
    Ok(())
}

/// The bits of a scalar constant. `undef` and `poison` are 0.
pub fn literal(value: Value<'_>) -> Decoded<u128> {
    if value.is_constant() && (value.is_undef() || value.is_zero()) {
        return Ok(0);
    }
    value.literal_bits().ok_or_else(|| match value.is_function() {
        true => format!("the address of `{}`", value.name()),
        false => format!("the value `{value}`"),
    })
}

/// Writes an initialiser over zeros.
pub fn constant_bytes(layout: DataLayout<'_>, value: Value<'_>, bytes: &mut [u8]) -> Decoded<()> {
    let ty = value.ty();
    check_storable(layout, ty)?;
    let Some(count) = ty.member_count() else {
        let size = scalar_bits(layout, ty)?.div_ceil(8) as usize;
        bytes[..size].copy_from_slice(&literal(value)?.to_le_bytes()[..size]);
        return Ok(());
    };
    (0..count).try_for_each(|index| {
        let member = value.constant_member(index as u32).ok_or_else(|| format!("`{value}`"))?;
        constant_bytes(layout, member, &mut bytes[layout.offset_of(ty, index) as usize..])
    })
}
