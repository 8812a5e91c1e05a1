//! Tells which memory a pointer is in from its address, as `cpu_abi` lays out the arena and the stack.

use anywarp_core::AddressSpace;
use anywarp_core::cpu_abi::{STACK_BYTES, STACK_RESERVE_BYTES};
use anywarp_llvm::{Builder, IntTest, Module, Value};

use crate::builtin::Builtin;
use crate::ir;

pub fn run(module: &Module<'_>, static_shared_bytes: u64) {
    let context = module.context();
    let is_query = |&it: &Value<'_>| Builtin::of_function(it) == Some(Builtin::SpaceOf);
    for call in module.functions().into_iter().filter(is_query).flat_map(ir::calls_of) {
        let (builder, long) = (Builder::before(context, call), context.int(64));
        let ask = |builtin: Builtin, ty| builtin.call(module, &builder, ty, &[]);
        let start_of = |builtin, space: AddressSpace| {
            builder.pointer_cast(ask(builtin, context.pointer(space as u32)), long)
        };
        let address = builder.pointer_cast(call.operand(0), long);
        let is_within =
            |start, bytes| builder.icmp(IntTest::LLVMIntULT, builder.sub(address, start), bytes);

        let arena = start_of(Builtin::StaticShared, AddressSpace::Shared);
        let dynamic = start_of(Builtin::DynamicShared, AddressSpace::Shared);
        let dynamic_bytes = builder.resize(ask(Builtin::DynamicSharedSize, context.int(32)), long);
        let is_shared = builder.or(
            is_within(arena, context.const_i64(static_shared_bytes)),
            is_within(dynamic, dynamic_bytes),
        );
        let stack_limit = start_of(Builtin::StackLimit, AddressSpace::Generic);
        let stack = builder.sub(stack_limit, context.const_i64(STACK_RESERVE_BYTES as u64));
        let is_own = builder.or(
            is_within(arena, builder.sub(dynamic, arena)),
            is_within(stack, context.const_i64(STACK_BYTES as u64)),
        );
        call.replace_with(crate::builtin::space_number(&builder, is_shared, is_own));
    }
}
