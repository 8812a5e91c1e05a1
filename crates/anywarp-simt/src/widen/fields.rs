//! Turns one record per lane into one vector per field, and back.

use anywarp_llvm::{Opcode, Type, Value};

use super::values::concatenate;
use crate::code::Code;
use crate::{LANES, ir};

/// Shuffles are cheapest within this part of a register.
pub const RECORD_BYTES: u32 = 16;

/// A vector for each field of the lanes' `records`, each of which has [`RECORD_BYTES`].
pub fn fields_of<'c>(code: &Code<'_, 'c>, records: &[Value<'c>]) -> Vec<Value<'c>> {
    let count = ir::length(records[0]) as usize;
    let column = |first: usize| {
        concatenate(code, &Vec::from_iter(records[first..].iter().step_by(count).copied()))
    };
    transpose(code, (0..count).map(column).collect())
}

/// The inverse of [`fields_of`].
pub fn records_of<'c>(code: &Code<'_, 'c>, fields: Vec<Value<'c>>) -> Vec<Value<'c>> {
    let (count, columns) = (fields.len() as u32, transpose(code, fields));
    let record = |lane: u32| {
        let start = lane - lane % count;
        code.permute(columns[(lane % count) as usize], start..start + count)
    };
    (0..LANES).map(record).collect()
}

/// Transposes each square whose side is the number of `rows`, a power of two.
fn transpose<'c>(code: &Code<'_, 'c>, mut rows: Vec<Value<'c>>) -> Vec<Value<'c>> {
    let (side, length) = (rows.len() as u32, ir::length(rows[0]));
    for _ in 0..side.ilog2() {
        let zip = |row: u32| {
            let source = |at: u32| {
                let (square, within) = (at - at % side, at % side);
                Some(square + row % 2 * side / 2 + within / 2 + within % 2 * length)
            };
            let [a, b] = [row / 2, row / 2 + side / 2].map(|at| rows[at as usize]);
            code.shuffle(a, b, (0..length).map(source))
        };
        rows = (0..side).map(zip).collect();
    }
    rows
}

pub fn pick_field<'c>(
    code: &Code<'_, 'c>,
    records: Value<'c>,
    field: u32,
    count: u32,
) -> Value<'c> {
    code.permute(records, (0..LANES).map(|lane| lane * count + field))
}

/// For records that fit a 32-bit lane, whose fields shifts reach more cheaply than shuffles: the lanes'
/// type, and the bits of a field.
fn as_words<'c>(code: &Code<'_, 'c>, field: Type<'c>, count: u32) -> Option<(Type<'c>, i64)> {
    let bits = field.int_bits().filter(|bits| count > 1 && matches!(bits * count, 16 | 32))?;
    Some((code.int(bits * count).vector(LANES), bits.into()))
}

/// A vector for each of the `count` fields of one record per lane.
pub fn split_fields<'c>(code: &Code<'_, 'c>, records: Value<'c>, count: u32) -> Vec<Value<'c>> {
    let element = records.ty().scalar();
    let field = |field: u32| match as_words(code, element, count) {
        Some((words, bits)) => {
            let shift = words.constant(bits * i64::from(field));
            code.resize(code.lshr(code.bitcast(records, words), shift), element.vector(LANES))
        }
        None => pick_field(code, records, field, count),
    };
    (0..count).map(field).collect()
}

/// The inverse of [`split_fields`].
pub fn join_fields<'c>(code: &Code<'_, 'c>, fields: &[Value<'c>]) -> Value<'c> {
    let (element, count) = (fields[0].ty().scalar(), fields.len() as u32);
    let Some((words, bits)) = as_words(code, element, count) else {
        let earliest = |field: u32| {
            fields.iter().position(|&it| it == fields[field as usize]).map_or(field, |at| at as u32)
        };
        let sources = (0..LANES * count).map(|at| earliest(at % count) * LANES + at / count);
        return code.permute(concatenate(code, fields), sources);
    };
    // A field that was never set must not spoil the others.
    let placed =
        |(at, &field)| code.shl(code.resize(code.freeze(field), words), words.constant(at * bits));
    let all = (0..).zip(fields).map(placed).fold(words.zero(), |all, field| code.or(all, field));
    code.bitcast(all, element.vector(LANES * count))
}

/// Between vectors whose elements have the same size.
pub fn reinterpret<'c>(code: &Code<'_, 'c>, vector: Value<'c>, to: Type<'c>) -> Value<'c> {
    match (vector.ty().scalar().is_pointer(), to.scalar().is_pointer()) {
        (true, _) => code.pointer_cast(vector, to),
        (false, true) => code.cast(Opcode::LLVMIntToPtr, vector, to),
        (false, false) => code.bitcast(vector, to),
    }
}
