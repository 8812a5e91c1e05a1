//! Notes the alignment that a cast of an array demands, for the checker.
//!
//! In `*(int *)(bytes + n)`, where `bytes` is declared nearby, clang asks only for the array's own
//! alignment. anywarp's code then works at any `n`, but a vendor's compiler trusts the cast.

use anywarp_core::portable::CAST_ALIGNMENT;
use anywarp_llvm::{AttributePlace, Module, Opcode, TypeKind, Value};
use anywarp_simt::portable::accessed;

use super::all_instructions;

/// `module` is as clang wrote it.
pub(super) fn note_casts(module: &Module<'_>) {
    for instruction in all_instructions(module) {
        if let Some((pointer, ty)) = accessed(instruction) {
            if instruction.alignment() < module.layout().align_of(ty) && is_in_plain_array(pointer)
            {
                instruction.mark(CAST_ALIGNMENT);
            }
        } else if instruction.callee().and_then(Value::intrinsic_name).as_deref()
            == Some("llvm.memcpy")
        {
            note_copy(module, instruction);
        }
    }
}

/// A copy names no type, but its other side is aligned as the type is, unless that is a member.
fn note_copy<'c>(module: &Module<'c>, copy: Value<'c>) {
    let align =
        |side| copy.attribute(AttributePlace::Parameter(side), "align").map_or(1, |it| it.number());
    for (side, other) in [(0, 1), (1, 0)] {
        let is_whole = |pointer: Value<'c>| {
            let is_member = pointer.is(Opcode::LLVMGetElementPtr) && pointer.operand_count() > 2;
            !is_member && !pointer.is_constant() && !is_in_plain_array(pointer)
        };
        let fits = copy.operand(2).as_u64().is_some_and(|bytes| bytes % align(other) == 0);
        if align(side) < align(other)
            && fits
            && is_in_plain_array(copy.operand(side))
            && is_whole(copy.operand(other))
        {
            let note = module.context().string_attribute(CAST_ALIGNMENT, &align(other).to_string());
            copy.add_attribute(AttributePlace::Parameter(side), note);
        }
    }
}

/// Whether it is an offset into a declared array, with no struct on the way that could be packed.
fn is_in_plain_array(mut pointer: Value<'_>) -> bool {
    let is_plain = |mut ty: anywarp_llvm::Type<'_>| {
        while ty.kind() == TypeKind::LLVMArrayTypeKind {
            ty = ty.member(0);
        }
        ty.kind() != TypeKind::LLVMStructTypeKind
    };
    loop {
        let ty = match pointer.opcode().or_else(|| pointer.constant_opcode()) {
            Some(Opcode::LLVMGetElementPtr) if !is_plain(pointer.indexed_type()) => return false,
            Some(Opcode::LLVMGetElementPtr | Opcode::LLVMAddrSpaceCast) => {
                pointer = pointer.operand(0);
                continue;
            }
            Some(Opcode::LLVMAlloca) => pointer.allocated_type(),
            _ if pointer.is_global_variable() => pointer.value_type(),
            _ => return false,
        };
        return ty.kind() == TypeKind::LLVMArrayTypeKind && is_plain(ty);
    }
}
