//! Constants. All belong to the module, and are numbered after its variables and functions.

use anywarp_llvm::{Opcode, Value, ValueKind};
use rustc_hash::FxHashMap;

use super::Writer;
use super::codes::{self, block, constant};
use super::stream::{Record, Stream, signed};
use super::types::TypeId;
use crate::{Error, refuse};

/// The number of a variable, function or constant.
pub(super) type ValueId = u64;

pub(super) struct Constants<'c> {
    globals: FxHashMap<Value<'c>, ValueId>,
    /// Operands come before their users.
    table: Vec<(TypeId, Record)>,
    ids: FxHashMap<(TypeId, Record), ValueId>,
    seen: FxHashMap<(Value<'c>, TypeId), ValueId>,
}

impl<'c> Constants<'c> {
    pub fn new(globals: &[Value<'c>]) -> Self {
        let globals = globals.iter().copied().zip(0..).collect();
        Self { globals, table: Vec::new(), ids: Default::default(), seen: Default::default() }
    }

    /// The number after the last constant's.
    pub fn end(&self) -> ValueId {
        (self.globals.len() + self.table.len()) as u64
    }

    fn intern(&mut self, ty: TypeId, record: Record) -> ValueId {
        let next = self.end();
        *self.ids.entry((ty, record)).or_insert_with_key(|key| {
            self.table.push(key.clone());
            next
        })
    }

    pub fn write(&self, stream: &mut Stream) {
        if self.table.is_empty() {
            return;
        }
        stream.block(block::CONSTANTS, |stream| {
            let mut current = None;
            for (ty, (code, operands)) in &self.table {
                if current.replace(*ty) != Some(*ty) {
                    stream.record(constant::SET_TYPE, &[*ty]);
                }
                stream.record(*code, operands);
            }
        });
    }
}

impl<'c> Writer<'c> {
    pub(super) fn plain_constant(&mut self, value: Value<'c>) -> Result<ValueId, Error> {
        let ty = self.types.plain(value.ty())?;
        self.constant(value, ty)
    }

    /// `value` with the type `ty`, which differs from its own in pointees at most.
    pub(super) fn constant(&mut self, value: Value<'c>, ty: TypeId) -> Result<ValueId, Error> {
        if let Some(&id) = self.constants.seen.get(&(value, ty)) {
            return Ok(id);
        }
        let own = self.types.of(value)?;
        let id = if value.kind() == ValueKind::LLVMPoisonValueKind {
            self.constants.intern(ty, (constant::POISON, vec![]))
        } else if value.is_undef() {
            self.constants.intern(ty, (constant::UNDEF, vec![]))
        } else if value.is_zero() {
            self.constants.intern(ty, (constant::NULL, vec![]))
        } else if own != ty {
            let operands = vec![codes::BITCAST, own, self.constant(value, own)?];
            self.constants.intern(ty, (constant::CAST, operands))
        } else if let Some(&id) = self.constants.globals.get(&value) {
            id
        } else {
            let record = self.constant_record(value)?;
            self.constants.intern(ty, record)
        };
        self.constants.seen.insert((value, ty), id);
        Ok(id)
    }

    /// The mask of a `shufflevector`, which is an operand in bitcode.
    pub(super) fn shuffle_mask(&mut self, lanes: &[Option<u32>]) -> ValueId {
        let int = self.types.integer(32);
        let lane = |lane: &Option<u32>| match *lane {
            Some(index) => {
                self.constants.intern(int, (constant::INTEGER, vec![signed(index.into())]))
            }
            None => self.constants.intern(int, (constant::UNDEF, vec![])),
        };
        let members = lanes.iter().map(lane).collect();
        let ty = self.types.vector(lanes.len() as u64, int);
        self.constants.intern(ty, (constant::AGGREGATE, members))
    }

    fn constant_record(&mut self, value: Value<'c>) -> Result<Record, Error> {
        let unknown = || refuse(format!("the constant `{value}`"));
        if let Some(opcode) = value.constant_opcode() {
            return self.expression(value, opcode);
        }
        if let Some(number) = value.as_i64().filter(|_| !value.ty().is_vector()) {
            return Ok((constant::INTEGER, vec![signed(number)]));
        }
        if let Some(bits) = value.literal_bits() {
            return Ok((constant::FLOAT, vec![bits as u64]));
        }
        let Some(count) = value.ty().member_count() else { return unknown() };
        if let Some(bytes) = value.raw_data() {
            let element =
                |bytes: &[u8]| bytes.iter().rfold(0, |high, &low| high << 8 | u64::from(low));
            let elements = bytes.chunks(bytes.len() / count as usize).map(element);
            return Ok((constant::DATA, elements.collect()));
        }
        let member = |index| match value.constant_member(index) {
            Some(member) => self.plain_constant(member),
            None => refuse(format!("the constant `{value}`")),
        };
        Ok((constant::AGGREGATE, (0..count as u32).map(member).collect::<Result<_, _>>()?))
    }

    fn expression(&mut self, value: Value<'c>, opcode: Opcode) -> Result<Record, Error> {
        let first = value.operand(0);
        if let Some(cast) = codes::cast(opcode) {
            let from = self.types.plain(first.ty())?;
            return Ok((constant::CAST, vec![cast, from, self.constant(first, from)?]));
        }
        if let Some(binary) = codes::binary(opcode) {
            let operands = [self.plain_constant(first)?, self.plain_constant(value.operand(1))?];
            return Ok((constant::BINARY, vec![binary, operands[0], operands[1]]));
        }
        if opcode != Opcode::LLVMGetElementPtr {
            return refuse(format!("the constant `{value}`"));
        }
        let (base, indexed) = self.types.indexing(value)?;
        let mut operands = vec![indexed, base, self.constant(first, base)?];
        for index in value.operands().into_iter().skip(1) {
            operands.extend([self.types.plain(index.ty())?, self.plain_constant(index)?]);
        }
        Ok((
            if value.stays_in_bounds() { constant::IN_BOUNDS_GEP } else { constant::GEP },
            operands,
        ))
    }
}
