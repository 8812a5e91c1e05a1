//! Memory orders and scopes, and the barriers and fences that take them.
//!
//! An order or a scope is an ordinary argument, but part of an instruction. So a built-in gets a
//! copy for each set of constants that it is called with. For any other value it does the most that
//! could be meant.

use anywarp_llvm::{AttributePlace, Module, Ordering, Value};

use super::Definition;
use super::lanes::Lanes;
use super::mangling::BuiltIn;

pub(super) const RELAXED: Ordering = Ordering::LLVMAtomicOrderingMonotonic;
pub(super) const ACQUIRE: Ordering = Ordering::LLVMAtomicOrderingAcquire;
pub(super) const RELEASE: Ordering = Ordering::LLVMAtomicOrderingRelease;
pub(super) const BOTH: Ordering = Ordering::LLVMAtomicOrderingAcquireRelease;
pub(super) const STRONGEST: Ordering = Ordering::LLVMAtomicOrderingSequentiallyConsistent;

/// For each parameter that is an order or a scope, its value where that is known.
pub(super) type Constants = Vec<Option<u64>>;

/// Points the calls of `function` that have such constants at new declarations, and lists those.
pub(super) fn split_by_constants<'c>(
    module: &Module<'c>,
    function: Value<'c>,
    built_in: &BuiltIn<'_>,
) -> Vec<(Value<'c>, Constants)> {
    // Only a compare-and-exchange has two orders.
    let has = |name| usize::from(built_in.parameters.contains(name));
    let orders = has("memory_order") << usize::from(built_in.name.contains("compare_exchange"));
    let (count, mut copies) = (orders + has("memory_scope"), Vec::<(Value, Constants)>::new());
    let is_call = |user: &Value<'c>| {
        user.callee() == Some(function) && user.called_type() == function.value_type()
    };
    for call in function.users().into_iter().filter(is_call).filter(|_| count > 0) {
        let arguments = call.arguments();
        let known = |(at, value): (usize, &Value<'c>)| {
            value.as_u64().filter(|_| at + count >= arguments.len())
        };
        let constants: Constants = arguments.iter().enumerate().map(known).collect();
        let earlier = copies.iter().find(|copy| copy.1 == constants).map(|copy| copy.0);
        let copy = earlier.unwrap_or_else(|| {
            // LLVM adds a number to the name.
            let copy = module.add_function(&function.name(), function.value_type());
            copy.set_calling_convention(function.calling_convention());
            let place = AttributePlace::Function;
            function.attributes(place).into_iter().for_each(|it| copy.add_attribute(place, it));
            copies.push((copy, constants));
            copy
        });
        call.set_operand(call.operand_count() - 1, copy);
    }
    copies
}

impl<'c> Definition<'_, 'c> {
    /// The order that the parameter at `index` gives, if there is one.
    pub(super) fn order(&self, index: usize) -> Ordering {
        match self.constants.get(index).copied().flatten() {
            Some(0) => RELAXED,
            Some(2) => ACQUIRE,
            Some(3) => RELEASE,
            Some(4) => BOTH,
            _ => STRONGEST,
        }
    }

    /// Portable IR's name for the scope that the last parameter gives, if that is one.
    pub(super) fn scope(&self) -> Option<&'static str> {
        let scope = match self.constants.last().copied().flatten() {
            // A work-item, a work-group and a sub-group.
            Some(0 | 1 | 4) => "block",
            Some(2) => "device",
            _ => "",
        };
        self.parameters.contains("memory_scope").then_some(scope)
    }

    pub(super) fn wait_for_work_group(&self) -> Value<'c> {
        self.together("barrier", self.context.void(), &[])
    }

    pub(super) fn barrier(&self) -> Value<'c> {
        // Portable IR's barriers order memory only among the threads that they wait for.
        let wider = self.scope().filter(|_| self.constants.last() != Some(&Some(4)));
        let is_sub_group = self.name == "sub_group_barrier";
        let wider = wider.filter(|&scope| is_sub_group || scope != "block");
        let fence = || wider.map(|scope| self.builder.fence(BOTH, self.context.sync_scope(scope)));
        fence();
        let wait = match is_sub_group {
            true => self.together("warp.sync", self.context.void(), &[Lanes::all(self).mask]),
            false => self.wait_for_work_group(),
        };
        fence().unwrap_or(wait)
    }

    /// OpenCL 1.x's fences take no scope, and programs expect them to reach the device.
    pub(super) fn fence(&self) -> Value<'c> {
        let scope = self.context.sync_scope(self.scope().unwrap_or("device"));
        match self.order(1) {
            RELAXED => self.nothing(),
            order => self.builder.fence(order, scope),
        }
    }
}
