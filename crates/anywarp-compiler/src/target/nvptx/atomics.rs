//! Atomic updates that have an ordering, or reach the whole system.
//!
//! LLVM 22 writes each `atomicrmw` that PTX has as a bare `atom`, which is relaxed and reaches one
//! GPU, whatever its ordering and scope. It is right about the other atomic instructions, and about
//! the updates that it expands to `cmpxchg`.

use anywarp_core::AddressSpace;
use anywarp_llvm::{AtomicOp, Builder, Module, Opcode, Ordering, Value};

/// NVVM's address space for a thread's own memory, where LLVM makes an atomic a plain update.
const LOCAL: u32 = 5;

pub(super) fn lower(module: &Module<'_>) {
    let instructions = module.functions().into_iter().flat_map(Value::instructions);
    for update in instructions.filter(|it| it.is(Opcode::LLVMAtomicRMW)) {
        if let Some(lowered) = spell_out(module, update) {
            update.replace_with(lowered);
        }
    }
}

fn spell_out<'c>(module: &Module<'c>, update: Value<'c>) -> Option<Value<'c>> {
    let (context, address, ty) = (module.context(), update.operand(0), update.ty());
    let space = address.ty().address_space().filter(|&space| space != LOCAL)?;
    let is_shared = space == AddressSpace::Shared as u32;
    let scope = match update.sync_scope() {
        scope if scope == context.sync_scope("block") => "cta",
        scope if scope == context.sync_scope("device") || is_shared => "gpu",
        _ => "sys",
    };
    let semantics = match update.ordering() {
        Ordering::LLVMAtomicOrderingMonotonic if scope != "sys" => return None,
        Ordering::LLVMAtomicOrderingMonotonic => "relaxed",
        Ordering::LLVMAtomicOrderingAcquire => "acquire",
        Ordering::LLVMAtomicOrderingRelease => "release",
        _ => "acq_rel",
    };
    let builder = Builder::before(context, update);
    let (bits, mut value) = (module.layout().bits_of(ty), update.operand(1));
    if bits == 16 && update.atomic_op() == AtomicOp::LLVMAtomicRMWBinOpFAdd {
        // No `atom` subtracts floats, so LLVM expands this one.
        let subtract = AtomicOp::LLVMAtomicRMWBinOpFSub;
        let expanded =
            builder.atomic_rmw(subtract, address, builder.fneg(value), update.ordering());
        expanded.set_sync_scope(update.sync_scope());
        return Some(expanded);
    }
    let operation = operation(update.atomic_op(), bits).filter(|_| !ty.is_vector())?;
    if update.atomic_op() == AtomicOp::LLVMAtomicRMWBinOpSub {
        value = builder.sub(ty.zero(), value);
    }
    if update.ordering() == Ordering::LLVMAtomicOrderingSequentiallyConsistent {
        builder.fence(update.ordering(), update.sync_scope());
    }
    let space = if is_shared {
        ".shared"
    } else if space == 0 {
        ""
    } else {
        ".global"
    };
    let text = format!("atom.{semantics}.{scope}{space}.{operation}{bits} $0, [$1], $2;");
    let register = match (ty.is_float(), bits) {
        (true, 32) => 'f',
        (true, _) => 'd',
        (false, 32) => 'r',
        (false, _) => 'l',
    };
    let signature = ty.function(&[address.ty(), ty]);
    let assembly = signature.assembly(&text, &format!("={register},l,{register},~{{memory}}"));
    Some(builder.call_address(signature, assembly, &[address, value]))
}

/// The operation and the letter of its type, if `atom` has it.
fn operation(op: AtomicOp, bits: u64) -> Option<&'static str> {
    use AtomicOp::*;
    Some(match op {
        _ if bits != 32 && bits != 64 => return None,
        LLVMAtomicRMWBinOpXchg => "exch.b",
        LLVMAtomicRMWBinOpAdd | LLVMAtomicRMWBinOpSub => "add.u",
        LLVMAtomicRMWBinOpAnd => "and.b",
        LLVMAtomicRMWBinOpOr => "or.b",
        LLVMAtomicRMWBinOpXor => "xor.b",
        LLVMAtomicRMWBinOpMax => "max.s",
        LLVMAtomicRMWBinOpMin => "min.s",
        LLVMAtomicRMWBinOpUMax => "max.u",
        LLVMAtomicRMWBinOpUMin => "min.u",
        LLVMAtomicRMWBinOpFAdd => "add.f",
        LLVMAtomicRMWBinOpUIncWrap if bits == 32 => "inc.u",
        LLVMAtomicRMWBinOpUDecWrap if bits == 32 => "dec.u",
        _ => return None,
    })
}
