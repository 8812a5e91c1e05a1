//! Fences, orderings and `volatile`, from Metal's relaxed atomics.
//!
//! Plain accesses of device memory are coherent only within a threadgroup, and atomics across the
//! device. So a `volatile` access of it is made of atomics, and so is every access of it in a kernel
//! that orders memory between blocks.

use anywarp_core::{Diagnostic, MetalTarget, Severity};
use anywarp_llvm::{Module, Opcode, Ordering, Type, Value};
use anywarp_simt::portable::{Refusals, accessed};

use super::atomics::{self, is_atomic};
use crate::target::metal::air::{
    ALL_MEMORY, DEVICE_SCOPE, SEQUENTIALLY_CONSISTENT, THREADGROUP_SCOPE,
};
use crate::target::metal::builtins::barrier;
use crate::target::metal::code::{Code, align_at, replace};
use crate::target::metal::pointers::Targets;

const FIRST_MACOS_WITH_FENCES: u32 = 15;

/// Needs the line tables. The runtime library's functions are not yet part of `kernel`.
pub(in crate::target::metal) fn fence_warning<'c>(
    module: &Module<'c>,
    kernel: Value<'c>,
    target: MetalTarget,
) -> Vec<Diagnostic> {
    let mut warnings = Refusals::new(kernel);
    let first = kernel.instructions().into_iter().find(|&it| orders_blocks(module, it));
    if let Some(instruction) = first.filter(|_| target.macos < FIRST_MACOS_WITH_FENCES) {
        let message = format!(
            "macOS {} has no fence that orders memory between blocks, so Metal promises this order \
             only within one; the target `metal-macos{FIRST_MACOS_WITH_FENCES}` has one",
            target.macos
        );
        warnings.add(instruction, message);
    }
    let warn = |diagnostic| Diagnostic { severity: Severity::Warning, ..diagnostic };
    warnings.into_diagnostics().into_iter().map(warn).collect()
}

/// Leaves only atomics that [`atomics::call`] takes, and no fence.
pub(in crate::target::metal) fn run<'c>(
    module: &Module<'c>,
    function: Value<'c>,
    target: MetalTarget,
) {
    let mut instructions = function.instructions();
    let is_coherent = instructions.iter().any(|&it| orders_blocks(module, it));
    instructions.retain(|&it| {
        it.is(Opcode::LLVMFence)
            || accessed(it).is_some() && (is_coherent || it.is_volatile() || is_atomic(it))
    });
    if instructions.is_empty() {
        return;
    }
    // Rewriting replaces addresses that were loaded, so all are looked up first.
    let targets = Targets::of(module, function);
    let places = |&it: &Value<'c>| accessed(it).map(|(address, _)| targets.of_pointer(address));
    let places: Vec<_> = instructions.iter().map(places).collect();

    for (old, places) in instructions.into_iter().zip(places) {
        let code = Code::before(module, old);
        let scope = if orders_blocks(module, old) { DEVICE_SCOPE } else { THREADGROUP_SCOPE };
        let Some(places) = places else {
            fence(&code, scope, target);
            old.erase();
            continue;
        };
        if is_atomic(old) {
            let (releases, acquires) = effects(old);
            releases.then(|| fence(&code, scope, target));
            let new = atomics::narrow(&code, old, places.is_only_device());
            acquires.then(|| fence(&code, scope, target));
            replace(old, new);
        } else if places.has_device() && old.is(Opcode::LLVMLoad) {
            old.replace_with(load(&code, old.ty(), old.operand(0), old.alignment()));
        } else if places.has_device() {
            store(&code, old, old.operand(0), old.operand(1), old.alignment());
            old.erase();
        }
    }
}

/// Whether an instruction releases, and whether it acquires.
fn effects(instruction: Value<'_>) -> (bool, bool) {
    use Ordering::*;
    let orderings = match instruction.opcode() {
        Some(Opcode::LLVMAtomicCmpXchg) => instruction.exchange_orderings(),
        Some(Opcode::LLVMLoad | Opcode::LLVMStore | Opcode::LLVMAtomicRMW | Opcode::LLVMFence) => {
            [instruction.ordering(); 2]
        }
        _ => return (false, false),
    };
    let has = |one_way| {
        let strong =
            [one_way, LLVMAtomicOrderingAcquireRelease, LLVMAtomicOrderingSequentiallyConsistent];
        orderings.iter().any(|ordering| strong.contains(ordering))
    };
    (has(LLVMAtomicOrderingRelease), has(LLVMAtomicOrderingAcquire))
}

fn orders_blocks<'c>(module: &Module<'c>, instruction: Value<'c>) -> bool {
    let is_scope = |name: &&str| instruction.sync_scope() == module.context().sync_scope(name);
    effects(instruction) != (false, false) && !["block", "singlethread"].iter().any(is_scope)
}

/// Without fences, the SIMD-group's barrier orders the caller's accesses, and waits for no other group.
fn fence<'c>(code: &Code<'_, 'c>, scope: u32, target: MetalTarget) -> Value<'c> {
    if target.macos < FIRST_MACOS_WITH_FENCES {
        return barrier(code, "simdgroup.barrier");
    }
    let operands =
        [ALL_MEMORY, SEQUENTIALLY_CONSISTENT, scope].map(|n| code.context().const_i32(n));
    code.air("atomic.fence", code.context().void(), &operands)
}

/// The offset and integer type of each aligned piece of a scalar, none wider than a word.
fn pieces<'c>(code: &Code<'_, 'c>, ty: Type<'c>, align: u32) -> Vec<(u32, Type<'c>)> {
    let bytes = code.module.layout().stored_size_of(ty);
    let step = align_at(align.min(4), bytes);
    (0..bytes as u32).step_by(step as usize).map(|at| (at, code.int(8 * step))).collect()
}

/// The index, address and alignment of each lane of a vector.
fn lanes<'c>(
    code: &Code<'_, 'c>,
    ty: Type<'c>,
    address: Value<'c>,
    align: u32,
) -> Vec<(Value<'c>, Value<'c>, u32)> {
    let lane = |index| {
        let at = code.module.layout().offset_of(ty, index);
        let address = code.add_constant_bytes(address, at as i64);
        (code.context().const_i64(index), address, align_at(align, at))
    };
    (0..ty.member_count().unwrap_or(0)).map(lane).collect()
}

fn load<'c>(code: &Code<'_, 'c>, ty: Type<'c>, address: Value<'c>, align: u32) -> Value<'c> {
    if ty.is_vector() {
        let add = |vector, (index, address, align)| {
            code.insert_element(vector, load(code, ty.scalar(), address, align), index)
        };
        return lanes(code, ty, address, align).into_iter().fold(ty.poison(), add);
    }
    let whole = code.bits_type(ty);
    let add = |bits, (at, piece): (u32, _)| {
        let value = atomics::load(code, piece, code.add_constant_bytes(address, at.into()));
        code.or(code.shift_left(code.resize(value, whole), 8 * at), bits)
    };
    code.with_bits(ty, pieces(code, ty, align).into_iter().fold(whole.zero(), add))
}

fn store<'c>(code: &Code<'_, 'c>, at: Value<'c>, value: Value<'c>, address: Value<'c>, align: u32) {
    if value.ty().is_vector() {
        for (index, address, align) in lanes(code, value.ty(), address, align) {
            store(code, at, code.extract_element(value, index), address, align);
        }
        return;
    }
    let bits = code.bits(value);
    for (offset, piece) in pieces(code, value.ty(), align) {
        let part = code.resize(code.shift_right(bits, 8 * offset), piece);
        atomics::store(code, at, part, code.add_constant_bytes(address, offset.into()));
    }
}
