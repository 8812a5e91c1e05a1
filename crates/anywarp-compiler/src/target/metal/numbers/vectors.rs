//! Leaves vectors only in the loads and stores that Metal has. Its arithmetic is scalar anyway.

use anywarp_core::CompileError;
use anywarp_llvm::{Module, Opcode, Type, TypeKind, Value, ValueKind};
use anywarp_simt::portable::accessed;

use crate::target::metal::code::{Code, align_at, rewrite_each};
use crate::target::metal::optimise;

pub(in crate::target::metal) fn run<'c>(
    module: &Module<'c>,
    function: Value<'c>,
) -> Result<(), CompileError> {
    let has_vector = |value: &Value<'_>| value.ty().is_vector();
    // Reading one lane of an argument is all that most kernels do.
    let needs_work = |it: &Value<'_>| {
        has_vector(it)
            || it
                .operands()
                .iter()
                .any(|it| has_vector(it) && it.kind() != ValueKind::LLVMArgumentValueKind)
    };
    let is_needed = function.instructions().iter().any(needs_work);
    rewrite_each(module, function, split_access);
    if !is_needed {
        return Ok(());
    }
    rewrite_each(module, function, split_cast);
    optimise(module, "expand-reductions,scalarizer,instsimplify,adce")
}

fn lane<'c>(code: &Code<'_, 'c>, vector: Value<'c>, index: u64) -> Value<'c> {
    if vector.ty().is_vector() {
        code.extract_element(vector, code.context().const_i64(index))
    } else {
        vector
    }
}

fn gather<'c>(code: &Code<'_, 'c>, ty: Type<'c>, lane: impl Fn(u64) -> Value<'c>) -> Value<'c> {
    let Some(count) = ty.member_count() else { return lane(0) };
    let add =
        |vector, index| code.insert_element(vector, lane(index), code.context().const_i64(index));
    (0..count).fold(ty.poison(), add)
}

/// A `bitcast` to or from a vector, as shifts.
fn split_cast<'c>(code: &Code<'_, 'c>, old: Value<'c>) -> Option<Value<'c>> {
    let source = old.is(Opcode::LLVMBitCast).then(|| old.operand(0))?;
    (source.ty().is_vector() || old.ty().is_vector()).then(|| recast(code, source, old.ty()))
}

fn recast<'c>(code: &Code<'_, 'c>, source: Value<'c>, to: Type<'c>) -> Value<'c> {
    let [from_bits, to_bits] =
        [source.ty(), to].map(|ty| code.module.layout().bits_of(ty.scalar()));
    let integer = code.int(to_bits as u32);
    gather(code, to, |index| {
        let start = index * to_bits;
        let parts = (start / from_bits..(start + to_bits).div_ceil(from_bits)).map(|part| {
            let (bits, first) = (code.bits(lane(code, source, part)), part * from_bits);
            let bits = code.shift_right(bits, start.saturating_sub(first) as u32);
            code.shift_left(code.resize(bits, integer), first.saturating_sub(start) as u32)
        });
        code.with_bits(to.scalar(), parts.fold(integer.zero(), |all, part| code.or(part, all)))
    })
}

/// A load or store of a type that Metal's memory does not hold.
fn split_access<'c>(code: &Code<'_, 'c>, old: Value<'c>) -> Option<Value<'c>> {
    let (address, ty) = accessed(old)?;
    let (layout, element) = (code.module.layout(), ty.scalar());
    let is_whole = element.int_bits().is_none_or(|bits| [8, 16, 32, 64].contains(&bits));
    let is_native = matches!(
        element.kind(),
        TypeKind::LLVMIntegerTypeKind | TypeKind::LLVMHalfTypeKind | TypeKind::LLVMFloatTypeKind
    );
    let lanes = match ty.member_count() {
        None if is_whole => return None,
        Some(2..=4) if is_whole && is_native => return None,
        lanes => lanes.unwrap_or(1),
    };
    let is_load = old.is(Opcode::LLVMLoad);
    let access = |ty, offset: u64, value: Option<Value<'c>>| {
        let address = code.add_constant_bytes(address, offset as i64);
        let new = value.map_or_else(|| code.load(ty, address), |value| code.store(value, address));
        new.set_alignment(align_at(old.alignment(), offset));
        new.set_volatile(old.is_volatile());
        new
    };
    if is_whole {
        let offset = |index| layout.offset_of(ty, index);
        if is_load {
            return Some(gather(code, ty, |index| access(element, offset(index), None)));
        }
        for index in 0..lanes {
            access(element, offset(index), Some(lane(code, old.operand(0), index)));
        }
        return Some(old);
    }
    // Booleans and odd widths are packed, and padded to whole bytes.
    let (byte, bytes) = (code.int(8), layout.stored_size_of(ty));
    if is_load {
        let loaded = gather(code, byte.vector(bytes as u32), |offset| access(byte, offset, None));
        return Some(recast(code, loaded, ty));
    }
    let packed = recast(code, old.operand(0), code.bits_type(ty));
    let part = |offset: u64| code.resize(code.shift_right(packed, 8 * offset as u32), byte);
    for offset in 0..bytes {
        access(byte, offset, Some(part(offset)));
    }
    Some(old)
}
