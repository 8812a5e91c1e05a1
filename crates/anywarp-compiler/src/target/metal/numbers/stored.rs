//! `double` and `bfloat` as integers of their size, which can be moved, compared and converted.
//!
//! Each new value is cast back to the old type, and each use casts it again; tidying removes the pairs.

use anywarp_llvm::{Module, Opcode, Type, Value};
use rustc_hash::FxHashMap;

use super::formats::{Format, float_to_double, integer_to_double};
use crate::target::metal::code::{Code, rewrite_each, sign_bit};

fn is_stored(ty: Type<'_>) -> bool {
    matches!(Format::of(ty), Some(Format::DOUBLE | Format::BFLOAT))
}

pub(super) fn run<'c>(module: &Module<'c>, function: Value<'c>) {
    let mut rounded = FxHashMap::default();
    rewrite_each(module, function, |code, old| {
        let is_rounding = old.is(Opcode::LLVMFPTrunc) && old.ty() == code.context().f32();
        (is_rounding && is_merge(old.operand(0))).then(|| round(code, old.operand(0), &mut rounded))
    });

    let mut phis = function.instructions();
    phis.retain(|it| it.is(Opcode::LLVMPHI) && is_stored(it.ty()));
    for old in phis {
        let code = Code::before(module, old);
        let new = code.phi(code.bits_type(old.ty()), &[]);
        Code::fill_phi(module, new, old, |code, value| code.bits(value));
        old.block().first_ordinary().inspect(|&first| code.move_before(first));
        old.replace_with(code.with_bits(old.ty(), new));
    }
    rewrite_each(module, function, |code, old| {
        let new = on_bits(code, old)?;
        Some(if new.ty().is_void() { new } else { code.with_bits(old.ty(), new) })
    });
}

fn is_merge(value: Value<'_>) -> bool {
    value.is(Opcode::LLVMPHI) || value.is(Opcode::LLVMSelect)
}

/// A `double` as a `float`. Rounding before a phi keeps the variables of loops in `float`, where
/// `double` is computed as that.
fn round<'c>(
    code: &Code<'_, 'c>,
    value: Value<'c>,
    done: &mut FxHashMap<Value<'c>, Value<'c>>,
) -> Value<'c> {
    let float = code.context().f32();
    if value.is(Opcode::LLVMFPExt) {
        return code.cast(Opcode::LLVMFPExt, value.operand(0), float);
    }
    if !is_merge(value) {
        return code.cast(Opcode::LLVMFPTrunc, value, float);
    }
    if let Some(&new) = done.get(&value) {
        return new;
    }
    let code = Code::before(code.module, value);
    if value.is(Opcode::LLVMSelect) {
        let [yes, no] = [1, 2].map(|index| round(&code, value.operand(index), done));
        let new = code.select(value.operand(0), yes, no);
        done.insert(value, new);
        return new;
    }
    let new = code.phi(float, &[]);
    done.insert(value, new);
    Code::fill_phi(code.module, new, value, |code, incoming| round(code, incoming, done));
    new
}

/// The bits of the result.
fn on_bits<'c>(code: &Code<'_, 'c>, old: Value<'c>) -> Option<Value<'c>> {
    use Opcode::*;
    let first = (old.operand_count() > 0).then(|| old.operand(0))?;
    if !is_stored(old.ty()) && !is_stored(first.ty()) {
        return None;
    }
    let bits = |index| code.bits(old.operand(index));
    let like_old = |access: Value<'c>| {
        access.set_alignment(old.alignment());
        access.set_volatile(old.is_volatile());
        access
    };
    Some(match old.opcode()? {
        LLVMLoad => like_old(code.load(code.bits_type(old.ty()), first)),
        LLVMStore => like_old(code.store(bits(0), old.operand(1))),
        LLVMSelect => code.select(first, bits(1), bits(2)),
        LLVMFreeze => code.freeze(bits(0)),
        LLVMFNeg => {
            let ty = code.bits_type(old.ty());
            code.xor(bits(0), ty.constant(sign_bit(ty)))
        }
        // Between `half` and `bfloat`, there is no pair of casts for tidying to remove.
        LLVMBitCast if old.ty().is_float() && first.ty().is_float() => bits(0),
        LLVMFCmp => Format::of(first.ty())?.compare(code, old.float_test(), [bits(0), bits(1)]),
        LLVMFPTrunc => Format::of(first.ty())?.narrow(code, bits(0), Format::of(old.ty())?),
        LLVMFPExt => {
            let float = match Format::of(first.ty())? {
                Format::BFLOAT => code.shift_left(code.resize(bits(0), code.int(32)), 16),
                _ => code.bits(code.cast(LLVMFPExt, first, code.context().f32())),
            };
            if is_stored(old.ty()) { float_to_double(code, float) } else { float }
        }
        opcode @ (LLVMSIToFP | LLVMUIToFP) => integer_to_double(code, first, opcode == LLVMSIToFP),
        _ => return None,
    })
}
