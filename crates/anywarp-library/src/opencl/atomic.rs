//! OpenCL C 1.x's atomics, which are relaxed, and C11's.

use anywarp_llvm::{AtomicOp, Ordering, Value};

use super::ordering::{ACQUIRE, BOTH, RELAXED, RELEASE, STRONGEST};
use super::{Definition, Element};

/// The order of an access that only reads, or only writes, and cannot have the `other` side's.
fn one_sided(order: Ordering, other: Ordering) -> Ordering {
    if order == other || order == BOTH { STRONGEST } else { order }
}

impl<'c> Definition<'_, 'c> {
    pub(super) fn atomic(&self) -> Option<Value<'c>> {
        let name = self.name.strip_prefix("atomic_").or(self.name.strip_prefix("atom_"))?;
        let name = name.strip_suffix("_explicit").unwrap_or(name);
        let (builder, (&address, operands)) = (&self.builder, self.arguments.split_first()?);
        let ty = self.scalar_type().filter(|_| self.width == 1)?;
        // Local memory is seen only by its block.
        let is_local = address.ty().address_space()? == 3;
        let scope = if is_local { "block" } else { self.scope().unwrap_or("device") };
        let scope = self.context.sync_scope(scope);
        let scoped = |instruction: Value<'c>| {
            instruction.set_sync_scope(scope);
            instruction
        };
        let ordered = |access: Value<'c>, order| {
            access.set_ordering(order);
            scoped(access)
        };
        let store =
            |value, order| ordered(builder.store(value, address), one_sided(order, ACQUIRE));
        let operand = |index: usize| operands.get(index).copied().filter(|value| value.ty() == ty);
        let update = |name, value, ordering| {
            Some(scoped(builder.atomic_rmw(self.operation(name)?, address, value, ordering)))
        };
        let bits = self.bits_type(ty)?;
        let compare_exchange = |old, new, orders| {
            let [old, new] = [old, new].map(|value| builder.bitcast(value, bits));
            let pair = scoped(builder.compare_exchange(address, old, new));
            pair.set_exchange_orderings(orders);
            (builder.bitcast(builder.extract_value(pair, 0), ty), builder.extract_value(pair, 1))
        };
        match name {
            "inc" if ty == bits => update("add", ty.constant(1), RELAXED),
            "dec" if ty == bits => update("sub", ty.constant(1), RELAXED),
            "cmpxchg" => Some(compare_exchange(operand(0)?, operand(1)?, [RELAXED; 2]).0),
            "init" => Some(builder.store(operand(0)?, address)),
            "load" => Some(ordered(builder.load(ty, address), one_sided(self.order(1), RELEASE))),
            "store" => Some(store(operand(0)?, self.order(2))),
            "exchange" => update("xchg", operand(0)?, self.order(2)),
            "flag_clear" => Some(store(ty.zero(), self.order(1))),
            "flag_test_and_set" if ty == bits => {
                Some(builder.is_non_zero(update("xchg", ty.constant(1), self.order(1))?))
            }
            "compare_exchange_strong" | "compare_exchange_weak" => {
                let expected = *operands.first().filter(|value| value.ty().is_pointer())?;
                let orders = [self.order(3), one_sided(self.order(4), RELEASE)];
                let (seen, swapped) =
                    compare_exchange(builder.load(ty, expected), operand(1)?, orders);
                builder.store(seen, expected);
                Some(swapped)
            }
            _ => match name.strip_prefix("fetch_") {
                Some(name) => update(name, operand(0)?, self.order(2)),
                None => update(name, operand(0)?, RELAXED),
            },
        }
    }

    fn operation(&self, name: &str) -> Option<AtomicOp> {
        use AtomicOp::*;
        Some(match (name, self.element?) {
            ("xchg", _) => LLVMAtomicRMWBinOpXchg,
            ("add", Element::Float(_)) => LLVMAtomicRMWBinOpFAdd,
            ("sub", Element::Float(_)) => LLVMAtomicRMWBinOpFSub,
            ("min", Element::Float(_)) => LLVMAtomicRMWBinOpFMin,
            ("max", Element::Float(_)) => LLVMAtomicRMWBinOpFMax,
            (_, Element::Float(_)) => return None,
            ("add", _) => LLVMAtomicRMWBinOpAdd,
            ("sub", _) => LLVMAtomicRMWBinOpSub,
            ("and", _) => LLVMAtomicRMWBinOpAnd,
            ("or", _) => LLVMAtomicRMWBinOpOr,
            ("xor", _) => LLVMAtomicRMWBinOpXor,
            ("min", Element::Signed(_)) => LLVMAtomicRMWBinOpMin,
            ("max", Element::Signed(_)) => LLVMAtomicRMWBinOpMax,
            ("min", _) => LLVMAtomicRMWBinOpUMin,
            ("max", _) => LLVMAtomicRMWBinOpUMax,
            _ => return None,
        })
    }
}
