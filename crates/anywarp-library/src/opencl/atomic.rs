//! OpenCL C 1.x's atomics, which are relaxed, and C11's.
//!
//! A C11 order or scope is an ordinary argument, so those are always sequentially consistent and
//! system-wide, which is at least what was asked. Local memory needs only the block's scope.

use anywarp_llvm::{AtomicOp, Ordering, Type, Value};

use super::{Definition, Element, scalar_bits};

const STRONGEST: Ordering = Ordering::LLVMAtomicOrderingSequentiallyConsistent;

impl<'c> Definition<'_, 'c> {
    pub(super) fn atomic(&self) -> Option<Value<'c>> {
        let name = self.name.strip_prefix("atomic_").or(self.name.strip_prefix("atom_"))?;
        let name = name.strip_suffix("_explicit").unwrap_or(name);
        let (builder, (&address, operands)) = (&self.builder, self.arguments.split_first()?);
        let ty = self.atomic_type()?;
        // Only an explicit form can ask for more than the device.
        let widest = if self.name.ends_with("_explicit") { "" } else { "device" };
        let is_local = address.ty().address_space()? == 3;
        let scope = self.context.sync_scope(if is_local { "block" } else { widest });
        let scoped = |instruction: Value<'c>| {
            instruction.set_sync_scope(scope);
            instruction
        };
        let ordered = |access: Value<'c>| {
            access.set_ordering(STRONGEST);
            scoped(access)
        };
        let operand = |index: usize| operands.get(index).copied().filter(|value| value.ty() == ty);
        let update = |name, value, ordering| {
            Some(scoped(builder.atomic_rmw(self.operation(name)?, address, value, ordering)))
        };
        let bits = self.bits_type(ty)?;
        let compare_exchange = |old, new, is_relaxed: bool| {
            let [old, new] = [old, new].map(|value| builder.bitcast(value, bits));
            let pair = scoped(builder.compare_exchange(address, old, new));
            is_relaxed.then(|| pair.relax_compare_exchange());
            (builder.bitcast(builder.extract_value(pair, 0), ty), builder.extract_value(pair, 1))
        };
        let relaxed = Ordering::LLVMAtomicOrderingMonotonic;
        match name {
            "inc" if ty == bits => update("add", ty.constant(1), relaxed),
            "dec" if ty == bits => update("sub", ty.constant(1), relaxed),
            "cmpxchg" => Some(compare_exchange(operand(0)?, operand(1)?, true).0),
            "init" => Some(builder.store(operand(0)?, address)),
            "load" => Some(ordered(builder.load(ty, address))),
            "store" => Some(ordered(builder.store(operand(0)?, address))),
            "exchange" => update("xchg", operand(0)?, STRONGEST),
            "flag_clear" => Some(ordered(builder.store(ty.zero(), address))),
            "flag_test_and_set" if ty == bits => {
                Some(builder.is_non_zero(update("xchg", ty.constant(1), STRONGEST)?))
            }
            "compare_exchange_strong" | "compare_exchange_weak" => {
                let expected = *operands.first().filter(|value| value.ty().is_pointer())?;
                let (seen, swapped) =
                    compare_exchange(builder.load(ty, expected), operand(1)?, false);
                builder.store(seen, expected);
                Some(swapped)
            }
            _ => match name.strip_prefix("fetch_") {
                Some(name) => update(name, operand(0)?, STRONGEST),
                None => update(name, operand(0)?, relaxed),
            },
        }
    }

    fn atomic_type(&self) -> Option<Type<'c>> {
        let ty = match self.element? {
            Element::Float(32) => self.context.f32(),
            Element::Float(64) => self.context.f64(),
            Element::Float(_) => return None,
            integer => self.context.int(integer.bits()),
        };
        (self.width == 1 && scalar_bits(ty)? >= 32).then_some(ty)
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
