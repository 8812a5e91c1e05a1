//! Atomic updates of less than a word, which LLVM expands to a loop on the word around them.
//!
//! If LLVM 22 can work out that the address starts a word, although the update does not say so, the
//! loop computes every attempt from the value that it first read, and so loses other threads' updates.

use anywarp_llvm::{Builder, Module, Opcode, Value};

const WORD_BYTES: u32 = 4;

/// Passes each such address through an empty assembly text, in a register of class `register`.
/// `module` is already optimised.
pub(in crate::target) fn hide_addresses(module: &Module<'_>, register: char) {
    let instructions = module.functions().into_iter().flat_map(Value::instructions);
    let is_narrow = |it: &Value<'_>| it.is(Opcode::LLVMAtomicRMW) && it.alignment() < WORD_BYTES;
    for update in instructions.filter(is_narrow) {
        let (builder, address) = (Builder::before(module.context(), update), update.operand(0));
        let signature = address.ty().function(&[address.ty()]);
        let identity = signature.assembly("", &format!("={register},0"));
        update.set_operand(0, builder.call_address(signature, identity, &[address]));
    }
}
