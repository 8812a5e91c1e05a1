//! PTX's carry flag. Programs set it in one statement and read it in the next, often in another
//! function, so it is a variable of the kernel whose address goes to all that need it.

use anywarp_core::portable::KERNEL_ATTRIBUTE;
use anywarp_llvm::{AttributePlace, Builder, Module, Value};
use rustc_hash::FxHashMap;

use crate::import::direct_calls;
use crate::passes::pass_down;

/// `ptr ()`: the address of an `i1`.
const MARKER: &str = "anywarp.import.carry";

pub(super) fn flag<'c>(module: &Module<'c>, builder: &Builder<'c>) -> Value<'c> {
    builder.call(module.declare(MARKER, module.context().pointer(0).function(&[])), &[])
}

/// Every call must be direct.
pub(in crate::import) fn place(module: &Module<'_>) {
    let Some(marker) = module.function(MARKER) else { return };
    let context = module.context();
    pass_down::run(module, marker, |function| {
        function.attribute(AttributePlace::Function, KERNEL_ATTRIBUTE).is_some()
    });
    let mut flags = FxHashMap::default();
    for call in direct_calls(marker) {
        let kernel = call.block().function();
        let Some(start) = kernel.entry_block().and_then(|it| it.first_ordinary()) else { continue };
        let new = || {
            let builder = Builder::before(context, start);
            let flag = builder.alloca(context.int(1));
            builder.store(context.const_bool(false), flag);
            flag
        };
        call.replace_with(*flags.entry(kernel).or_insert_with(new));
    }
    marker.erase();
}
