//! The size of OpenCL's sub-groups: a warp, or the part of one that a kernel requires.

use anywarp_core::Signature;
use anywarp_core::limits::WARP_LANES;
use anywarp_core::portable::{KERNEL_ATTRIBUTE, SUB_GROUP_SIZE};
use anywarp_llvm::{AttributePlace, Module, Value};

use super::{direct_calls, refusal};
use crate::passes::pass_down;

/// Every call in the module must be direct.
pub(super) fn settle_size(module: &Module<'_>, kernels: &[Signature]) {
    let Some(query) = module.function(SUB_GROUP_SIZE) else { return };
    let size_of = |symbol: &str| {
        // A kernel that was wrapped for its parameters has left its metadata on its body.
        let functions = [symbol, &format!("{symbol}.body")].map(|name| module.function(name));
        let required = |function: Value<'_>| {
            (*function.attached_operands("intel_reqd_sub_group_size").first()?)?.as_u64()
        };
        functions.into_iter().flatten().find_map(required).unwrap_or(WARP_LANES.into())
    };
    if kernels.iter().any(|kernel| size_of(&kernel.symbol) != u64::from(WARP_LANES)) {
        pass_down::run(module, query, |function| {
            function.attribute(AttributePlace::Function, KERNEL_ATTRIBUTE).is_some()
        });
    }
    for call in direct_calls(query) {
        let size = size_of(&call.block().function().name());
        if !size.is_power_of_two() || size > WARP_LANES.into() {
            let message = format!(
                "the kernel requires sub-groups of {size} work-items, but a sub-group has 1, 2, 4, \
                 8, 16 or {WARP_LANES}"
            );
            refusal::at(module, call, &message);
        }
        call.replace_with(call.ty().constant(size as i64));
    }
}
