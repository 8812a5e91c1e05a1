//! Makes a kernel return at each barrier, and go on from there when it is resumed.
//!
//! A thread that waits inside a hook costs two mispredicted returns and a stack. This keeps only the
//! live values, in a frame that LLVM's coroutine passes lay out.

use std::mem::offset_of;

use anywarp_core::CompileError;
use anywarp_core::stepped_abi::{Hook, Place};
use anywarp_llvm::{AttributePlace, Builder, Module, Opcode, Type, Value};

use super::hooks::Hooks;
use crate::ir;

/// Those passes take memory for each pair of blocks.
const MOST_BLOCKS: usize = 4000;

pub fn is_worthwhile<'c>(hooks: &Hooks<'_, 'c>, kernel: Value<'c>) -> bool {
    let barriers = barriers(hooks.module);
    !barriers.is_empty()
        && barriers.iter().all(|it| it.block().function() == kernel)
        && kernel.blocks().len() <= MOST_BLOCKS
}

fn barriers<'c>(module: &Module<'c>) -> Vec<Value<'c>> {
    module.function(&Hook::Barrier.symbol()).map(ir::calls_of).unwrap_or_default()
}

pub fn run<'c>(hooks: &Hooks<'_, 'c>, kernel: Value<'c>) -> Result<(), CompileError> {
    let (module, context) = (hooks.module, hooks.module.context());
    let (pointer, long, no) = (context.pointer(0), context.int(64), context.const_bool(false));
    let intrinsic = |name: &str| module.intrinsic(&format!("llvm.coro.{name}"), &[]);
    let returns = kernel.instructions().into_iter().filter(|it| it.is(Opcode::LLVMRet));
    let returns = Vec::from_iter(returns);

    let start = hooks.at_start_of(kernel);
    let (builder, null) = (&start.builder, pointer.zero());
    let id = builder.call(intrinsic("id"), &[context.const_i32(0), null, null, null]);
    let [bytes, align] = ["llvm.coro.size", "llvm.coro.align"]
        .map(|name| builder.call(module.intrinsic(name, &[long]), &[]));
    let arguments =
        [start.place_field(offset_of!(Place, run), pointer), context.const_i32(0), bytes, align];
    let memory = call_hook(module, builder, Hook::Frame, pointer, &arguments);
    let frame = builder.call(intrinsic("begin"), &[id, memory]);

    let (exit, no_token) = (kernel.append_block(), id.ty().zero());
    builder.move_to_end(exit);
    builder.call(intrinsic("end"), &[frame, no, no_token]);
    builder.ret(None);
    for old in returns {
        Builder::before(context, old).jump(exit);
        old.erase();
    }
    for barrier in barriers(module) {
        let builder = Builder::before(context, barrier);
        call_hook(module, &builder, Hook::Arrive, context.void(), &barrier.arguments());
        let after = barrier.block();
        builder.split_before(barrier);
        let outcome = builder.call(intrinsic("suspend"), &[no_token, no]);
        builder.switch(outcome, exit).add_case(outcome.ty().zero(), after);
        let votes = hooks.before(barrier).place_field(offset_of!(Place, answer), barrier.ty());
        barrier.replace_with(votes);
    }
    kernel.add_attribute(AttributePlace::Function, context.attribute("presplitcoroutine", 0));
    let passes = "coro-early,cgscc(coro-split),coro-cleanup";
    module.run_passes(passes, None).map_err(CompileError::internal)
}

/// It has no site of its own.
fn call_hook<'c>(
    module: &Module<'c>,
    builder: &Builder<'c>,
    hook: Hook,
    result: Type<'c>,
    arguments: &[Value<'c>],
) -> Value<'c> {
    let types = Vec::from_iter(arguments.iter().map(|argument| argument.ty()));
    builder.call(module.declare(&hook.symbol(), result.function(&types)), arguments)
}
