//! Traces each pointer back to where it came from, so that an access is checked against that and
//! not against whatever lies at its address.

use anywarp_core::AddressSpace;
use anywarp_core::stepped_abi::{Hook, Origin, SiteKind};
use anywarp_llvm::{Builder, Opcode, Value};
use rustc_hash::FxHashMap;

use super::hooks::Hooks;
use super::marks::Mark;
use super::variables::Variables;
use crate::analysis::cfg::reverse_post_order;
use crate::intrinsic;

/// How far integer arithmetic is searched for the pointer in it.
const INTEGER_STEPS: u32 = 6;

pub struct Origins<'a, 'c> {
    hooks: &'a Hooks<'a, 'c>,
    variables: &'a Variables<'c>,
    known: FxHashMap<Value<'c>, Value<'c>>,
}

/// The pointers that `pointer` is computed from. A *root* has none.
fn sources(pointer: Value<'_>) -> Vec<Value<'_>> {
    use Opcode::*;
    match pointer.opcode().or_else(|| pointer.constant_opcode()) {
        Some(LLVMGetElementPtr | LLVMAddrSpaceCast | LLVMBitCast | LLVMFreeze) => {
            vec![pointer.operand(0)]
        }
        Some(LLVMPHI) => pointer.operands(),
        Some(LLVMSelect) => pointer.operands().split_off(1),
        // A shared address may have been cut to 32 bits, and completed from any other.
        Some(LLVMIntToPtr) if pointer.ty().address_space() != Some(AddressSpace::Shared as u32) => {
            Some(pointers_in(pointer.operand(0), INTEGER_STEPS))
                .filter(|it| it.len() == 1)
                .unwrap_or_default()
        }
        Some(LLVMCall) if intrinsic::name_of(pointer).as_deref() == Some("llvm.ptrmask") => {
            vec![pointer.operand(0)]
        }
        _ => Vec::new(),
    }
}

/// The pointers that `integer` is an offset from. One that is subtracted counts twice, since the
/// result then comes from none of them alone.
fn pointers_in(integer: Value<'_>, steps: u32) -> Vec<Value<'_>> {
    use Opcode::*;
    let within = |index| pointers_in(integer.operand(index), steps - 1);
    match integer.opcode().or_else(|| integer.constant_opcode()).filter(|_| steps > 0) {
        Some(LLVMPtrToInt) if integer.ty().int_bits() == Some(64) => vec![integer.operand(0)],
        Some(LLVMAdd) => [within(0), within(1)].concat(),
        Some(LLVMSub) => [within(0), within(1), within(1)].concat(),
        Some(LLVMAnd) if integer.operand(1).as_i64().is_some_and(|mask| mask < 0) => within(0),
        _ => Vec::new(),
    }
}

/// All that `pointer` may have come from.
pub fn roots<'c>(pointers: impl IntoIterator<Item = Value<'c>>) -> Vec<Value<'c>> {
    let mut all = reverse_post_order(pointers, sources);
    all.retain(|&it| sources(it).is_empty() && !it.is_undef() && !it.is_zero());
    all
}

/// What `pointer` is a fixed or varying distance from, on every path.
pub fn base(mut pointer: Value<'_>) -> Value<'_> {
    while let ([source], false) = (&sources(pointer)[..], pointer.is(Opcode::LLVMPHI)) {
        pointer = *source;
    }
    pointer
}

impl<'a, 'c> Origins<'a, 'c> {
    pub fn new(hooks: &'a Hooks<'a, 'c>, variables: &'a Variables<'c>) -> Self {
        Self { hooks, variables, known: FxHashMap::default() }
    }

    /// Before a function's instructions are erased.
    pub fn forget(&mut self) {
        self.known.clear();
    }

    pub fn variable(&self, root: Value<'c>) -> Option<u32> {
        match Mark::called_by(root) {
            Some(Mark::Variable) => root.operand(1).as_u64().map(|index| index as u32),
            _ => self.variables.index_of(root),
        }
    }

    /// The bits of the [`Origin`] of a pointer of `function`, available wherever that is.
    pub fn of(&mut self, pointer: Value<'c>, function: Value<'c>) -> Value<'c> {
        let context = self.hooks.module.context();
        let new_sources = |it: Value<'c>| {
            Vec::from_iter(sources(it).into_iter().filter(|it| !self.known.contains_key(it)))
        };
        let start = Some(pointer).filter(|it| !self.known.contains_key(it));
        let values = reverse_post_order(start, new_sources);
        // Phis come first and are completed last, since only they can be in a cycle.
        let (phis, others): (Vec<_>, Vec<_>) =
            values.into_iter().partition(|it| it.is(Opcode::LLVMPHI));
        for &phi in &phis {
            self.known.insert(phi, Builder::before(context, phi).phi(context.int(64), &[]));
        }
        let without_phis = |it: Value<'c>| {
            Vec::from_iter(sources(it).into_iter().filter(|it| !self.known.contains_key(it)))
        };
        for value in reverse_post_order(others, without_phis).into_iter().rev() {
            let origin = match sources(value)[..] {
                [source] => self.known[&source],
                [yes, no] => Builder::before(context, value).select(
                    value.operand(0),
                    self.known[&yes],
                    self.known[&no],
                ),
                _ => self.of_root(value, function),
            };
            self.known.insert(value, origin);
        }
        for phi in phis {
            for (value, from) in phi.incoming() {
                self.known[&phi].add_incoming(self.known[&value], from);
            }
        }
        self.known[&pointer]
    }

    fn of_root(&self, root: Value<'c>, function: Value<'c>) -> Value<'c> {
        let context = self.hooks.module.context();
        if let Some(index) = self.variable(root) {
            return context.const_i64(Origin::Variable(index).to_bits());
        }
        let after = match root.is_instruction().then(|| root.next_instruction()).flatten() {
            Some(next) => self.hooks.before(next),
            None => self.hooks.at_start_of(function),
        };
        match root.opcode() {
            // A vector's lanes are traced no further than their own values.
            _ if !root.ty().is_pointer() || root.is_undef() => context.const_i64(0),
            Some(Opcode::LLVMLoad) => {
                after.call(Hook::Recall, SiteKind::Other, &[root, root.operand(0)])
            }
            _ => after.builder.pointer_cast(root, context.int(64)),
        }
    }
}
