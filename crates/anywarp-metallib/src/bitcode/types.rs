//! The table of types, and the pointee that each pointer is given.
//!
//! A type's *plain* form has `i8` behind every pointer. Memory, parameters and results hold plain
//! types. Globals, `alloca` and `getelementptr` have the pointee that LLVM 14 gives them, so those
//! values are cast where another type is needed.

use anywarp_llvm::{Opcode, Type, TypeKind, Value};
use rustc_hash::FxHashMap;

use super::codes::{block, ty};
use super::stream::{Record, Stream, characters};
use super::symbols;
use crate::{Error, refuse};

/// An index into the table.
pub(super) type TypeId = u64;

#[derive(Default)]
pub(super) struct Types<'c> {
    /// Members come before what holds them. A struct may have a name.
    table: Vec<(Record, Option<String>)>,
    ids: FxHashMap<(Record, Option<String>), TypeId>,
    plain: FxHashMap<Type<'c>, TypeId>,
    values: FxHashMap<Value<'c>, TypeId>,
}

impl<'c> Types<'c> {
    fn intern(&mut self, record: Record, name: Option<String>) -> TypeId {
        *self.ids.entry((record, name)).or_insert_with_key(|key| {
            self.table.push(key.clone());
            self.table.len() as u64 - 1
        })
    }

    pub fn integer(&mut self, bits: u32) -> TypeId {
        self.intern((ty::INTEGER, vec![bits.into()]), None)
    }

    pub fn vector(&mut self, count: u64, lane: TypeId) -> TypeId {
        self.intern((ty::VECTOR, vec![count, lane]), None)
    }

    /// A pointer, or vector of pointers, like `shape`, that points to `pointee`.
    pub fn pointer_to(&mut self, pointee: TypeId, shape: Type<'c>) -> TypeId {
        let space = shape.scalar().address_space().unwrap_or(0);
        let pointer = self.intern((ty::POINTER, vec![pointee, space.into()]), None);
        shape.member_count().map_or(pointer, |count| self.vector(count, pointer))
    }

    pub fn plain(&mut self, of: Type<'c>) -> Result<TypeId, Error> {
        use TypeKind::*;
        if let Some(&id) = self.plain.get(&of) {
            return Ok(id);
        }
        let count = of.member_count().unwrap_or(0);
        let id = match of.kind() {
            LLVMVoidTypeKind => self.intern((ty::VOID, vec![]), None),
            LLVMHalfTypeKind => self.intern((ty::HALF, vec![]), None),
            LLVMBFloatTypeKind => self.intern((ty::BFLOAT, vec![]), None),
            LLVMFloatTypeKind => self.intern((ty::FLOAT, vec![]), None),
            LLVMDoubleTypeKind => self.intern((ty::DOUBLE, vec![]), None),
            LLVMIntegerTypeKind => match of.int_bits() {
                Some(bits @ ..=64) => self.integer(bits),
                _ => return refuse(format!("the type `{of}`")),
            },
            LLVMPointerTypeKind => {
                let byte = self.integer(8);
                self.pointer_to(byte, of)
            }
            LLVMVectorTypeKind => {
                let lane = self.plain(of.member(0))?;
                self.vector(count, lane)
            }
            LLVMArrayTypeKind => {
                let element = self.plain(of.member(0))?;
                self.intern((ty::ARRAY, vec![count, element]), None)
            }
            LLVMStructTypeKind if of.is_sized() => {
                let mut operands = vec![of.has_packed_fields().into()];
                for field in 0..count {
                    operands.push(self.plain(of.member(field))?);
                }
                let name = of.struct_identifier();
                let code = if name.is_some() { ty::NAMED_STRUCT } else { ty::LITERAL_STRUCT };
                self.intern((code, operands), name)
            }
            _ => return refuse(format!("the type `{of}`")),
        };
        self.plain.insert(of, id);
        Ok(id)
    }

    /// The types of the parameters of a function of type `of`, whose pointers point to `pointee`.
    pub fn parameters(
        &mut self,
        of: Type<'c>,
        pointee: Option<Type<'c>>,
    ) -> Result<Vec<TypeId>, Error> {
        let pointee = pointee.map(|pointee| self.plain(pointee)).transpose()?;
        let convert = |parameter: Type<'c>| match pointee {
            Some(pointee) if parameter.is_pointer() => Ok(self.pointer_to(pointee, parameter)),
            _ => self.plain(parameter),
        };
        of.parameter_types().into_iter().map(convert).collect()
    }

    pub fn function(&mut self, of: Type<'c>, pointee: Option<Type<'c>>) -> Result<TypeId, Error> {
        if of.is_variadic() {
            return refuse(format!("the variadic function type `{of}`"));
        }
        let mut operands = vec![0, self.plain(of.return_type())?];
        operands.extend(self.parameters(of, pointee)?);
        Ok(self.intern((ty::FUNCTION, operands), None))
    }

    /// What a variable holds, or a function's signature.
    pub fn contents(&mut self, global: Value<'c>) -> Result<TypeId, Error> {
        match global.is_function() {
            true => self.function(global.value_type(), symbols::required_pointee(global)?),
            false => self.plain(global.value_type()),
        }
    }

    /// The type with which `value` is defined.
    pub fn of(&mut self, value: Value<'c>) -> Result<TypeId, Error> {
        if !value.ty().scalar().is_pointer() {
            return self.plain(value.ty());
        }
        if let Some(&id) = self.values.get(&value) {
            return Ok(id);
        }
        let pointee = match value.opcode().or_else(|| value.constant_opcode()) {
            Some(Opcode::LLVMAlloca) => self.plain(value.allocated_type())?,
            Some(Opcode::LLVMGetElementPtr) => self.plain(addressed_type(value))?,
            _ if value.is_function() || value.is_global_variable() => self.contents(value)?,
            _ => self.integer(8),
        };
        let id = self.pointer_to(pointee, value.ty());
        self.values.insert(value, id);
        Ok(id)
    }

    /// The type that the base of a `getelementptr` must have, and the type that it indexes.
    pub fn indexing(&mut self, gep: Value<'c>) -> Result<(TypeId, TypeId), Error> {
        let indexed = self.plain(gep.indexed_type())?;
        Ok((self.pointer_to(indexed, gep.operand(0).ty()), indexed))
    }

    pub fn write(&self, stream: &mut Stream) {
        stream.block(block::TYPES, |stream| {
            stream.record(ty::COUNT, &[self.table.len() as u64]);
            for ((code, operands), name) in &self.table {
                if let Some(name) = name {
                    stream.record(ty::STRUCT_NAME, &characters(name));
                }
                stream.record(*code, operands);
            }
        });
    }
}

/// What the result of a `getelementptr` points to.
fn addressed_type(gep: Value<'_>) -> Type<'_> {
    gep.operands().into_iter().skip(2).fold(gep.indexed_type(), |ty, index| {
        // A field's number is a constant, or a vector of equal ones; other indices do not matter.
        let is_field = ty.kind() == TypeKind::LLVMStructTypeKind;
        let scalar =
            if is_field && index.ty().is_vector() { index.constant_member(0) } else { None };
        ty.member(scalar.unwrap_or(index).as_u64().unwrap_or(0))
    })
}
