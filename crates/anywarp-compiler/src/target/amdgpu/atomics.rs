//! The scopes of atomics and fences.

use anywarp_core::AmdTarget;
use anywarp_llvm::{Module, Opcode, Ordering, Value};
use anywarp_simt::portable::{Refusals, accessed};

use super::all_instructions;

/// Portable IR's names, with AMDGPU's. The whole system has no name in either.
const SCOPES: [(&str, &str); 2] = [("block", "workgroup"), ("device", "agent")];

/// Without these, LLVM replaces most atomics with loops, in case they cross PCIe. HIP promises the
/// same by default; here only operations of the system's scope may reach such memory.
const ON_THE_DEVICE: [&str; 2] = ["amdgpu.no.fine.grained.memory", "amdgpu.no.remote.memory"];

fn is_atomic(instruction: Value<'_>) -> bool {
    match instruction.opcode() {
        Some(Opcode::LLVMLoad | Opcode::LLVMStore) => {
            instruction.ordering() != Ordering::LLVMAtomicOrderingNotAtomic
        }
        Some(Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg | Opcode::LLVMFence) => true,
        _ => false,
    }
}

pub(super) fn check<'c>(module: &Module<'c>, target: AmdTarget, refusals: &mut Refusals<'c>) {
    for atomic in all_instructions(module).into_iter().filter(|&it| is_atomic(it)) {
        let Some((_, ty)) = accessed(atomic) else { continue };
        let bytes = module.layout().stored_size_of(ty);
        let what = if bytes > 8 {
            format!("of {bytes} bytes")
        } else if u64::from(atomic.alignment()) < bytes {
            "that is not aligned to its size".into()
        } else if super::spaces::is_shared_pointer(ty)
            && matches!(atomic.opcode(), Some(Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg))
        {
            "that exchanges a pointer of address space 3".into()
        } else {
            continue;
        };
        let place = target.processor();
        refusals.add(atomic, format!("an atomic operation {what} is not supported on {place}"));
    }
}

pub(super) fn lower(module: &Module<'_>) {
    let context = module.context();
    let scopes =
        SCOPES.map(|(ours, theirs)| (context.sync_scope(ours), context.sync_scope(theirs)));
    for atomic in all_instructions(module).into_iter().filter(|&it| is_atomic(it)) {
        if let Some(&(_, scope)) = scopes.iter().find(|(ours, _)| *ours == atomic.sync_scope()) {
            atomic.set_sync_scope(scope);
            if atomic.is(Opcode::LLVMAtomicRMW) {
                ON_THE_DEVICE.into_iter().for_each(|promise| atomic.mark(promise));
            }
        }
    }
}
