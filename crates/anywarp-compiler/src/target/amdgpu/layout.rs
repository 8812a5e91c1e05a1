//! Keeping portable IR's sizes and offsets under AMDGPU's data layout.
//!
//! That layout gives shared pointers 32 bits and aligns wide integers to 8 bytes. So wherever memory
//! is described by a type that holds either, this describes it in bytes instead.

use anywarp_core::CompileError;
use anywarp_llvm::{Builder, Module, Opcode, Type, TypeKind, Value};

use super::all_instructions;
use super::spaces::{is_shared_pointer, replace_variable};
use crate::import::initialiser::Initialiser;
use crate::shim;

fn differs(ty: Type<'_>) -> bool {
    match ty.kind() {
        TypeKind::LLVMStructTypeKind => {
            (0..ty.member_count().unwrap_or(0)).any(|index| differs(ty.member(index)))
        }
        TypeKind::LLVMArrayTypeKind => differs(ty.member(0)),
        _ => is_shared_pointer(ty) || ty.scalar().int_bits() > Some(64),
    }
}

fn is_aggregate(ty: Type<'_>) -> bool {
    matches!(ty.kind(), TypeKind::LLVMStructTypeKind | TypeKind::LLVMArrayTypeKind)
}

/// `module` must still have the portable layout.
pub(super) fn fix(module: &Module<'_>) -> Result<(), CompileError> {
    module.globals().into_iter().for_each(shim::expand_constant_users);
    for instruction in all_instructions(module) {
        let builder = || Builder::before(module.context(), instruction);
        let is_split = |ty| is_aggregate(ty) && differs(ty);
        match instruction.opcode() {
            Some(Opcode::LLVMGetElementPtr) if differs(instruction.indexed_type()) => {
                instruction.replace_with(address_in_bytes(module, &builder(), instruction)?);
            }
            Some(Opcode::LLVMAlloca) if differs(instruction.allocated_type()) => {
                let count = instruction.operand(0).as_u64().unwrap_or(1);
                let bytes =
                    builder().alloca(bytes_of(module, instruction.allocated_type().array(count)));
                bytes.set_alignment(instruction.alignment());
                instruction.replace_with(bytes);
            }
            Some(Opcode::LLVMLoad) if is_split(instruction.ty()) => {
                let parts = Parts { module, builder: builder(), whole: instruction };
                instruction.replace_with(parts.load(instruction.ty(), 0));
            }
            Some(Opcode::LLVMStore) if is_split(instruction.operand(0).ty()) => {
                Parts { module, builder: builder(), whole: instruction }
                    .store(instruction.operand(0), 0);
                instruction.erase();
            }
            _ => {}
        }
    }
    for variable in module.globals().into_iter().filter(|it| differs(it.value_type())) {
        variable_in_bytes(module, variable)?;
    }
    Ok(())
}

fn bytes_of<'c>(module: &Module<'c>, ty: Type<'c>) -> Type<'c> {
    module.context().int(8).array(module.layout().size_of(ty))
}

fn address_in_bytes<'c>(
    module: &Module<'c>,
    builder: &Builder<'c>,
    gep: Value<'c>,
) -> Result<Value<'c>, CompileError> {
    if gep.ty().is_vector() {
        let ty = gep.indexed_type();
        let message = format!("a vector of addresses of `{ty}` is not supported on AMD GPUs");
        return Err(CompileError::unsupported(None, message));
    }
    let (i64, (constant, terms)) = (module.context().int(64), module.layout().address_terms(gep));
    let offset = terms.into_iter().fold(i64.constant(constant), |sum, (index, scale)| {
        builder.add(sum, builder.mul(builder.resize_signed(index, i64), i64.constant(scale)))
    });
    Ok(builder.add_bytes(gep.operand(0), offset))
}

fn variable_in_bytes<'c>(module: &Module<'c>, variable: Value<'c>) -> Result<(), CompileError> {
    let (ty, Some(value)) = (variable.value_type(), variable.initialiser()) else { return Ok(()) };
    let contents = if value.is_undef() {
        bytes_of(module, ty).undef()
    } else {
        let numbers = Initialiser::of(module.layout(), value).ok();
        let numbers = numbers.filter(|it| it.addresses.is_empty());
        let mut bytes = numbers.ok_or(CompileError::internal("a constant holds an address"))?.bytes;
        bytes.resize(module.layout().size_of(ty) as usize, 0);
        module.context().const_bytes(&bytes)
    };
    replace_variable(module, variable, contents, variable.ty().address_space().unwrap_or(0));
    Ok(())
}

/// Does the work of one load or store of an aggregate, a scalar at a time.
struct Parts<'m, 'c> {
    module: &'m Module<'c>,
    builder: Builder<'c>,
    whole: Value<'c>,
}

impl<'c> Parts<'_, 'c> {
    fn load(&self, ty: Type<'c>, offset: u64) -> Value<'c> {
        if !is_aggregate(ty) {
            return self.like_whole(self.builder.load(ty, self.address(0, offset)), offset);
        }
        self.members(ty, offset).fold(ty.poison(), |value, (index, offset)| {
            self.builder.insert_value(value, self.load(ty.member(index.into()), offset), index)
        })
    }

    fn store(&self, value: Value<'c>, offset: u64) {
        if !is_aggregate(value.ty()) {
            self.like_whole(self.builder.store(value, self.address(1, offset)), offset);
            return;
        }
        for (index, offset) in self.members(value.ty(), offset) {
            self.store(self.builder.extract_value(value, index), offset);
        }
    }

    fn members(&self, ty: Type<'c>, start: u64) -> impl Iterator<Item = (u32, u64)> {
        let layout = self.module.layout();
        (0..ty.member_count().unwrap_or(0))
            .map(move |at| (at as u32, start + layout.offset_of(ty, at)))
    }

    fn address(&self, operand: u32, offset: u64) -> Value<'c> {
        self.builder.add_constant_bytes(self.whole.operand(operand), offset as i64)
    }

    fn like_whole(&self, access: Value<'c>, offset: u64) -> Value<'c> {
        access.set_alignment(1 << (u64::from(self.whole.alignment()) | offset).trailing_zeros());
        access.set_volatile(self.whole.is_volatile());
        access
    }
}
