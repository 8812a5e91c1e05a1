//! Atomics from Metal's, which are relaxed and work on one 32-bit word.

use anywarp_llvm::{AtomicOp, IntTest, Module, Opcode, Ordering, Type, Value};
use anywarp_simt::portable::accessed;

use crate::target::metal::air::{DEVICE_SCOPE, RELAXED, Space, THREADGROUP_SCOPE};
use crate::target::metal::code::{Code, rewrite_each};

const MONOTONIC: Ordering = Ordering::LLVMAtomicOrderingMonotonic;

pub(in crate::target::metal) fn is_atomic(instruction: Value<'_>) -> bool {
    match instruction.opcode() {
        Some(Opcode::LLVMLoad | Opcode::LLVMStore) => {
            instruction.ordering() != Ordering::LLVMAtomicOrderingNotAtomic
        }
        opcode => matches!(opcode, Some(Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg)),
    }
}

/// Metal's name for an operation on words.
fn name_of(operation: AtomicOp) -> Option<&'static str> {
    use AtomicOp::*;
    Some(match operation {
        LLVMAtomicRMWBinOpXchg => "xchg.i32",
        LLVMAtomicRMWBinOpAdd => "add.u.i32",
        LLVMAtomicRMWBinOpSub => "sub.u.i32",
        LLVMAtomicRMWBinOpAnd => "and.u.i32",
        LLVMAtomicRMWBinOpOr => "or.u.i32",
        LLVMAtomicRMWBinOpXor => "xor.u.i32",
        LLVMAtomicRMWBinOpMin => "min.s.i32",
        LLVMAtomicRMWBinOpMax => "max.s.i32",
        LLVMAtomicRMWBinOpUMin => "min.u.i32",
        LLVMAtomicRMWBinOpUMax => "max.u.i32",
        _ => return None,
    })
}

/// What an `atomicrmw` stores.
fn apply<'c>(
    code: &Code<'_, 'c>,
    operation: AtomicOp,
    old: Value<'c>,
    value: Value<'c>,
) -> Value<'c> {
    use AtomicOp::*;
    let ty = old.ty();
    match operation {
        LLVMAtomicRMWBinOpXchg => value,
        LLVMAtomicRMWBinOpAdd => code.add(old, value),
        LLVMAtomicRMWBinOpSub => code.sub(old, value),
        LLVMAtomicRMWBinOpAnd => code.and(old, value),
        LLVMAtomicRMWBinOpNand => code.not(code.and(old, value)),
        LLVMAtomicRMWBinOpOr => code.or(old, value),
        LLVMAtomicRMWBinOpXor => code.xor(old, value),
        LLVMAtomicRMWBinOpMin => code.pick(IntTest::LLVMIntSLT, old, value),
        LLVMAtomicRMWBinOpMax => code.pick(IntTest::LLVMIntSGT, old, value),
        LLVMAtomicRMWBinOpUMin => code.pick(IntTest::LLVMIntULT, old, value),
        LLVMAtomicRMWBinOpUMax => code.pick(IntTest::LLVMIntUGT, old, value),
        LLVMAtomicRMWBinOpFAdd => code.fadd(old, value),
        LLVMAtomicRMWBinOpFSub => code.binary(Opcode::LLVMFSub, old, value),
        LLVMAtomicRMWBinOpFMin => code.intrinsic("llvm.minnum", &[old, value]),
        LLVMAtomicRMWBinOpFMax => code.intrinsic("llvm.maxnum", &[old, value]),
        LLVMAtomicRMWBinOpFMinimum => code.intrinsic("llvm.minimum", &[old, value]),
        LLVMAtomicRMWBinOpFMaximum => code.intrinsic("llvm.maximum", &[old, value]),
        LLVMAtomicRMWBinOpUIncWrap => {
            code.select(code.below(old, value), code.add(old, ty.constant(1)), ty.zero())
        }
        LLVMAtomicRMWBinOpUDecWrap => {
            let less_one = code.sub(old, ty.constant(1));
            code.select(code.below(less_one, value), less_one, value)
        }
        LLVMAtomicRMWBinOpUSubCond => {
            code.select(code.below(old, value), old, code.sub(old, value))
        }
        LLVMAtomicRMWBinOpUSubSat => code.intrinsic("llvm.usub.sat", &[old, value]),
    }
}

/// Builds, before the atomic `old`, relaxed atomics on words that do the same.
pub(super) fn narrow<'c>(
    code: &Code<'_, 'c>,
    old: Value<'c>,
    is_in_device_memory: bool,
) -> Value<'c> {
    let Some((address, ty)) = accessed(old) else { return old };
    let is_word = code.bits_type(ty) == code.int(32);
    match old.opcode() {
        Some(Opcode::LLVMLoad) => load(code, ty, address),
        Some(Opcode::LLVMStore) => store(code, old, old.operand(0), address),
        Some(Opcode::LLVMAtomicCmpXchg) => {
            let (expected, desired) = (old.operand(1), old.operand(2));
            let found = match is_word {
                true => exchange(code, address, expected, desired),
                false => update(code, old, ty, address, |found| {
                    code.select(code.equal(found, expected), desired, found)
                }),
            };
            code.pair(found, code.equal(found, expected))
        }
        _ => match (old.atomic_op(), old.operand(1)) {
            (operation, value) if is_word && name_of(operation).is_some() => {
                code.with_bits(ty, code.atomic_rmw(operation, address, code.bits(value), MONOTONIC))
            }
            (add @ AtomicOp::LLVMAtomicRMWBinOpFAdd, value) if is_word && is_in_device_memory => {
                code.atomic_rmw(add, address, value, MONOTONIC)
            }
            (operation, value) => {
                update(code, old, ty, address, |found| apply(code, operation, found, value))
            }
        },
    }
}

/// Gives what was found.
fn exchange<'c>(
    code: &Code<'_, 'c>,
    address: Value<'c>,
    old: Value<'c>,
    new: Value<'c>,
) -> Value<'c> {
    code.extract_value(code.compare_exchange(address, old, new), 0)
}

/// The address of the word that holds an aligned scalar, and the scalar's first bit in it.
fn word_of<'c>(code: &Code<'_, 'c>, ty: Type<'c>, address: Value<'c>) -> (Value<'c>, Value<'c>) {
    if code.bits_type(ty) == code.int(32) {
        return (address, code.int(32).zero());
    }
    let byte = code.mask(code.bits(address), 3);
    let word = code.add_bytes(address, code.sub(byte.ty().zero(), byte));
    (word, code.shift_left(code.resize(byte, code.int(32)), 3))
}

fn load_word<'c>(code: &Code<'_, 'c>, address: Value<'c>) -> Value<'c> {
    let word = code.load(code.int(32), address);
    word.set_ordering(MONOTONIC);
    word
}

/// Of an aligned scalar of up to 32 bits.
pub(super) fn load<'c>(code: &Code<'_, 'c>, ty: Type<'c>, address: Value<'c>) -> Value<'c> {
    let (address, shift) = word_of(code, ty, address);
    code.with_bits(ty, code.lshr(load_word(code, address), shift))
}

/// Of an aligned scalar of up to 32 bits. The builder is before `at`.
pub(super) fn store<'c>(
    code: &Code<'_, 'c>,
    at: Value<'c>,
    value: Value<'c>,
    address: Value<'c>,
) -> Value<'c> {
    if code.bits_type(value.ty()) != code.int(32) {
        return update(code, at, value.ty(), address, |_| value);
    }
    let store = code.store(code.bits(value), address);
    store.set_ordering(MONOTONIC);
    store
}

/// Replaces a scalar with `change` of it, and gives the old one. A pass fails only when another
/// thread's has succeeded, so the loop ends in lockstep too.
fn update<'c>(
    code: &Code<'_, 'c>,
    at: Value<'c>,
    ty: Type<'c>,
    address: Value<'c>,
    change: impl FnOnce(Value<'c>) -> Value<'c>,
) -> Value<'c> {
    let (address, shift) = word_of(code, ty, address);
    let scalar = |word| code.with_bits(ty, code.lshr(word, shift));
    let last_seen = code.repeat(at, load_word(code, address), |seen| {
        let old = scalar(seen);
        let difference =
            code.resize(code.xor(code.bits(old), code.bits(change(old))), code.int(32));
        let found = exchange(code, address, seen, code.xor(seen, code.shl(difference, shift)));
        (found, code.equal(found, seen))
    });
    scalar(last_seen)
}

/// Turns narrowed atomics into calls, once their addresses have AIR's spaces.
pub(in crate::target::metal) fn call<'c>(module: &Module<'c>, function: Value<'c>) {
    let mut slot = None;
    rewrite_each(module, function, |code, old| {
        let (address, ty) = accessed(old).filter(|_| is_atomic(old))?;
        let (memory, scope) = match address.ty().address_space()? {
            space if space == Space::Device as u32 => ("global", DEVICE_SCOPE),
            space if space == Space::Threadgroup as u32 => ("local", THREADGROUP_SCOPE),
            _ => return unshared(code, old, address, ty),
        };
        let context = code.context();
        let (order, is_volatile) = (context.const_i32(RELAXED), context.const_bool(true));
        let call = |name: &str, result, operands: &[Value<'c>]| {
            let last = [order, context.const_i32(scope), is_volatile];
            code.air(
                &format!("atomic.{memory}.{name}"),
                result,
                &[&[address], operands, &last].concat(),
            )
        };
        Some(match old.opcode()? {
            Opcode::LLVMLoad => call("load.i32", ty, &[]),
            Opcode::LLVMStore => call("store.i32", context.void(), &[old.operand(0)]),
            Opcode::LLVMAtomicRMW => {
                call(name_of(old.atomic_op()).unwrap_or("add.f32"), ty, &[old.operand(1)])
            }
            // AIR's exchange has no flag of success: it fails by leaving another value in the slot.
            _ => {
                if slot.is_none() {
                    slot = Some(Code::at_start(module, function)?.alloca(ty));
                }
                code.store(old.operand(1), slot?);
                call("cmpxchg.weak.i32", ty, &[slot?, old.operand(2), order]);
                let found = code.load(ty, slot?);
                code.pair(found, code.equal(found, old.operand(1)))
            }
        })
    });
}

/// In memory that no other thread writes.
fn unshared<'c>(
    code: &Code<'_, 'c>,
    old: Value<'c>,
    address: Value<'c>,
    ty: Type<'c>,
) -> Option<Value<'c>> {
    if old.is(Opcode::LLVMStore) {
        return Some(code.store(old.operand(0), address));
    }
    let found = code.load(ty, address);
    match old.opcode()? {
        Opcode::LLVMAtomicRMW => {
            code.store(apply(code, old.atomic_op(), found, old.operand(1)), address);
        }
        Opcode::LLVMAtomicCmpXchg => {
            let is_expected = code.equal(found, old.operand(1));
            code.store(code.select(is_expected, old.operand(2), found), address);
            return Some(code.pair(found, is_expected));
        }
        _ => {}
    }
    Some(found)
}
