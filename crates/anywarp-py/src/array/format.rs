//! Element types, as the buffer protocol and the array interfaces spell them.

use anywarp::Scalar;

use super::{objects, swapped};
use crate::error::Fit;

const _: () = assert!(cfg!(target_endian = "little"));

/// The one scalar type in a format of the `struct` module, which may describe a record.
pub fn element(format: &[u8]) -> Fit<Option<Scalar>> {
    let (mut first, mut is_mixed) = (None, false);
    let is_padded = visit(format, |scalar| is_mixed |= *first.get_or_insert(scalar) != scalar)?;
    Ok(first.flatten().filter(|_| !is_mixed && !is_padded))
}

/// Shows `each` the type of each field, or `None` if that is no scalar. Says whether there is padding.
pub fn visit(format: &[u8], mut each: impl FnMut(Option<Scalar>)) -> Fit<bool> {
    let (mut is_swapped, mut has_native_sizes, mut is_padded) = (false, true, false);
    // Every other piece is a field's name.
    for &code in format.split(|&it| it == b':').step_by(2).flatten() {
        let scalar = match code {
            b'@' | b'^' | b'=' | b'<' | b'>' | b'!' => {
                is_swapped = matches!(code, b'>' | b'!');
                has_native_sizes = matches!(code, b'@' | b'^');
                continue;
            }
            // Counts, shapes, records, and the mark of a complex number.
            b'0'..=b'9' | b'(' | b')' | b',' | b' ' | b'T' | b'{' | b'}' | b'Z' => continue,
            b'O' => return Err(objects()),
            b'x' => {
                is_padded = true;
                continue;
            }
            b'?' => Some(Scalar::Bool),
            b'b' => Some(Scalar::I8),
            b'B' | b'c' | b's' => Some(Scalar::U8),
            b'h' => Some(Scalar::I16),
            b'H' => Some(Scalar::U16),
            b'l' if has_native_sizes => Some(Scalar::I64),
            b'L' if has_native_sizes => Some(Scalar::U64),
            b'i' | b'l' => Some(Scalar::I32),
            b'I' | b'L' => Some(Scalar::U32),
            b'q' | b'n' => Some(Scalar::I64),
            b'Q' | b'N' => Some(Scalar::U64),
            b'e' => Some(Scalar::F16),
            b'f' | b'F' => Some(Scalar::F32),
            b'd' | b'D' => Some(Scalar::F64),
            _ => None,
        };
        if is_swapped && scalar.is_none_or(|it| it.size() > 1) {
            return Err(swapped());
        }
        each(scalar);
    }
    Ok(is_padded)
}

/// The scalar type of items of one of NumPy's kinds.
pub fn of_kind(kind: u8, item_bytes: i64) -> Option<Scalar> {
    Some(match (kind, item_bytes) {
        (b'b', 1) => Scalar::Bool,
        (b'i', 1) => Scalar::I8,
        (b'u', 1) => Scalar::U8,
        (b'i', 2) => Scalar::I16,
        (b'u', 2) => Scalar::U16,
        (b'i', 4) => Scalar::I32,
        (b'u', 4) => Scalar::U32,
        (b'i', 8) => Scalar::I64,
        (b'u', 8) => Scalar::U64,
        (b'f', 2) | (b'c', 4) => Scalar::F16,
        (b'f', 4) | (b'c', 8) => Scalar::F32,
        (b'f', 8) | (b'c', 16) => Scalar::F64,
        _ => return None,
    })
}
