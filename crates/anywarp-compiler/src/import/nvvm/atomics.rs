//! Inline PTX that is one `atom`, which is how LLVM's users spell an ordering or a scope.

use anywarp_llvm::{AtomicOp, Builder, Module, Opcode, Ordering, Value};

use crate::import::all_instructions;

pub(super) fn translate(module: &Module<'_>) {
    for call in all_instructions(module).filter(|it| it.is(Opcode::LLVMCall)) {
        if let Some(update) = as_update(module, call) {
            call.replace_with(update);
        }
    }
}

fn as_update<'c>(module: &Module<'c>, call: Value<'c>) -> Option<Value<'c>> {
    use {AtomicOp::*, Ordering::*};
    let (text, _) = call.called_value().assembly_parts()?;
    let text: String = text.split_whitespace().collect();
    let mut words: Vec<_> =
        text.strip_prefix("atom.")?.strip_suffix("$0,[$1],$2;")?.split('.').collect();
    let (kind, bits) = words.pop()?.split_at_checked(1)?;
    let [address, value] = call.arguments()[..] else { return None };
    let (ty, space) = (call.ty(), address.ty().address_space()?);
    let is_number = ty.is_float() || ty.is_pointer() || ty.int_bits().is_some();
    if !is_number || value.ty() != ty || module.layout().bits_of(ty).to_string() != bits {
        return None;
    }
    let (mut op, mut ordering, mut scope, mut named_space) =
        (None, LLVMAtomicOrderingMonotonic, "device", 0);
    let is_integer = ty.int_bits().is_some();
    for word in words {
        match (word, kind) {
            ("relaxed" | "gpu", _) => {}
            ("acquire", _) => ordering = LLVMAtomicOrderingAcquire,
            ("release", _) => ordering = LLVMAtomicOrderingRelease,
            ("acq_rel", _) => ordering = LLVMAtomicOrderingAcquireRelease,
            ("cta", _) => scope = "block",
            ("sys", _) => scope = "",
            ("global", _) => named_space = 1,
            ("shared", _) => named_space = 3,
            ("exch", "b") => op = Some(LLVMAtomicRMWBinOpXchg),
            ("add", "f") if ty.is_float() => op = Some(LLVMAtomicRMWBinOpFAdd),
            _ if !is_integer => return None,
            ("add", "u" | "s") => op = Some(LLVMAtomicRMWBinOpAdd),
            ("and", "b") => op = Some(LLVMAtomicRMWBinOpAnd),
            ("or", "b") => op = Some(LLVMAtomicRMWBinOpOr),
            ("xor", "b") => op = Some(LLVMAtomicRMWBinOpXor),
            ("max", "s") => op = Some(LLVMAtomicRMWBinOpMax),
            ("min", "s") => op = Some(LLVMAtomicRMWBinOpMin),
            ("max", "u") => op = Some(LLVMAtomicRMWBinOpUMax),
            ("min", "u") => op = Some(LLVMAtomicRMWBinOpUMin),
            ("inc", "u") => op = Some(LLVMAtomicRMWBinOpUIncWrap),
            ("dec", "u") => op = Some(LLVMAtomicRMWBinOpUDecWrap),
            _ => return None,
        }
    }
    // A global address is also a generic one.
    if space != named_space && (space == 3 || named_space == 3) {
        return None;
    }
    let update = Builder::before(module.context(), call).atomic_rmw(op?, address, value, ordering);
    update.set_sync_scope(module.context().sync_scope(scope));
    Some(update)
}
