//! The scopes of atomics and fences: a block, the device, or the whole system.

use anywarp_core::portable::HEADER_DIRECTORY;
use anywarp_llvm::{Module, Opcode, Ordering, Value};

use super::{all_instructions, names};

/// The dialects' names for scopes no wider than a block, and than a device.
const BLOCK: &str = "block singlethread singlethread-one-as subgroup wavefront wavefront-one-as \
    workgroup workgroup-one-as";
const DEVICE: &str = "device cluster cluster-one-as agent agent-one-as";

/// Any other scope becomes the whole system.
pub(super) fn unify(module: &Module<'_>) {
    let context = module.context();
    for atomic in all_instructions(module).filter(|&it| is_atomic(it)) {
        let is_among =
            |names: &str| names.split(' ').any(|it| context.sync_scope(it) == atomic.sync_scope());
        let scope = [("block", BLOCK), ("device", DEVICE)].into_iter().find(|it| is_among(it.1));
        atomic.set_sync_scope(context.sync_scope(scope.map_or("", |it| it.0)));
    }
}

/// clang gives every atomic the whole system, so those of our headers are told by their names:
/// `atomicAdd_block`, `atomicAdd` and `atomicAdd_system`.
pub(super) fn narrow_in_headers(module: &Module<'_>) {
    for function in module.functions().into_iter().filter(|it| !it.is_declaration()) {
        if function.definition_line().is_some_and(|at| at.file.starts_with(HEADER_DIRECTORY)) {
            let name = names::source_name(function);
            match name.split('<').next().unwrap_or_default() {
                name if name.ends_with("_system") => {}
                name if name.ends_with("_block") => narrow(module, function, "block"),
                _ => narrow(module, function, "device"),
            }
        }
    }
}

/// Gives `scope` to the function's atomics and fences that reach the whole system.
pub(super) fn narrow(module: &Module<'_>, function: Value<'_>, scope: &str) {
    let (system, scope) = (module.context().sync_scope(""), module.context().sync_scope(scope));
    for atomic in function.instructions() {
        if is_atomic(atomic) && atomic.sync_scope() == system {
            atomic.set_sync_scope(scope);
        }
    }
}

fn is_atomic(instruction: Value<'_>) -> bool {
    match instruction.opcode() {
        Some(Opcode::LLVMFence | Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg) => true,
        Some(Opcode::LLVMLoad | Opcode::LLVMStore) => {
            instruction.ordering() != Ordering::LLVMAtomicOrderingNotAtomic
        }
        _ => false,
    }
}
