//! Ending a launch without the hardware's trap, as `gpu_abi` describes.

use std::mem::offset_of;

use anywarp_core::gpu_abi::Fault;
use anywarp_core::{FaultKind, FaultSite};
use anywarp_llvm::{AttributePlace, Builder, IntTest, Module, Opcode, Ordering, Value};
use anywarp_simt::portable::{
    Builtin, FaultSites, callees, calls_of, first_location, location, private_bytes,
    reverse_post_order,
};
use rustc_hash::FxHashMap;

use super::Wait;
use super::hidden::Field;

/// `void ()`, followed by `unreachable`: ends the thread, and may end the rest of its warp.
pub(in crate::target) const EXIT: &str = "anywarp.exit";

/// Room for the registers that the deepest frames save, which only the code generator knows.
const SPILL_BYTES: u64 = 2048;

pub(super) fn run<'c>(module: &Module<'c>, waits: &[Wait<'c>]) -> Vec<FaultSite> {
    let (context, mut sites) = (module.context(), FaultSites::default());
    let is_trap = |&function: &Value<'_>| Builtin::of_function(function) == Some(Builtin::Trap);
    let traps: Vec<_> = module.functions().into_iter().filter(is_trap).flat_map(calls_of).collect();
    let recursive: Vec<_> = module.functions().into_iter().filter(|&f| calls_itself(f)).collect();
    if traps.is_empty() && recursive.is_empty() {
        return Vec::new();
    }

    for wait in waits {
        exit_if(module, wait.start, None, |builder| {
            let site = builder.load(context.int(32), Field::Fault.read(module, builder));
            site.set_ordering(Ordering::LLVMAtomicOrderingMonotonic);
            builder.is_non_zero(site)
        });
    }
    for trap in traps {
        let site = sites.add(FaultKind::Trap, location(trap));
        exit_if(module, trap, Some(site), |_| context.const_bool(true));
        trap.erase();
    }
    if !recursive.is_empty() {
        guard_stack(module, &recursive, &mut sites);
    }
    sites.0
}

fn calls_itself(function: Value<'_>) -> bool {
    reverse_post_order(callees(function), callees).contains(&function)
}

/// The variables on the deepest chain of calls from `function` up to the next test of the stack.
fn bytes_until_next_test<'c>(
    module: &Module<'c>,
    function: Value<'c>,
    recursive: &[Value<'c>],
) -> u64 {
    let frame = |it: Value<'c>| private_bytes(module, &it.instructions());
    let untested =
        |it| Vec::from_iter(callees(it).into_iter().filter(|it| !recursive.contains(it)));
    let mut depths = FxHashMap::default();
    for caller in reverse_post_order([function], untested).into_iter().rev() {
        let depth = |callee| depths.get(&callee).copied().unwrap_or_else(|| frame(callee));
        let deepest = callees(caller).into_iter().map(depth).max().unwrap_or(0);
        depths.insert(caller, frame(caller).saturating_add(deepest));
    }
    depths[&function]
}

/// A frame is checked only once it exists, so each test leaves room for all that can precede the next.
fn guard_stack<'c>(module: &Module<'c>, recursive: &[Value<'c>], sites: &mut FaultSites) {
    let context = module.context();
    let all: Vec<_> = module.functions().into_iter().flat_map(Value::instructions).collect();
    let all_frames = private_bytes(module, &all);
    for &function in recursive {
        let variables = bytes_until_next_test(module, function, recursive).min(all_frames);
        let reserve = variables.saturating_mul(2).saturating_add(SPILL_BYTES);
        let site = sites.add(FaultKind::StackOverflow, first_location(function));
        let Some((start, here)) = frame_address(module, function) else { continue };
        exit_if(module, start, Some(site), |builder| {
            // NVIDIA's stack grows down, and AMD's up.
            let distance = builder.sub(here, Field::StackStart.read(module, builder));
            let absolute = module.intrinsic("llvm.abs", &[distance.ty()]);
            let used = builder.call(absolute, &[distance, context.const_bool(false)]);
            let wide = |value| builder.resize(value, context.int(64));
            let needed = builder.add(wide(used), context.const_i64(reserve));
            builder.icmp(IntTest::LLVMIntUGT, needed, wide(Field::StackBytes.read(module, builder)))
        });
    }
}

/// The low half of an address in a function's frame, and the instruction before which it is known.
/// The function's variables all come before that instruction.
pub(super) fn frame_address<'c>(
    module: &Module<'c>,
    function: Value<'c>,
) -> Option<(Value<'c>, Value<'c>)> {
    let context = module.context();
    let (allocas, others): (Vec<_>, Vec<_>) = function
        .entry_block()?
        .instructions()
        .into_iter()
        .partition(|it| it.is(Opcode::LLVMAlloca));
    let start = *others.first()?;
    let builder = Builder::before(context, start);
    for alloca in allocas {
        alloca.detach();
        builder.insert(alloca);
    }
    let marker = builder.alloca(context.int(32));
    Some((start, builder.cast(Opcode::LLVMPtrToInt, marker, context.int(32))))
}

/// Ends the thread before `at` if `condition` holds, after recording `site` if there is one.
pub(in crate::target) fn exit_if<'c>(
    module: &Module<'c>,
    at: Value<'c>,
    site: Option<u32>,
    condition: impl FnOnce(&Builder<'c>) -> Value<'c>,
) {
    let (context, function) = (module.context(), at.block().function());
    let builder = Builder::before(context, at);
    builder.split_before(at);
    let ending = function.append_block();
    builder.branch(condition(&builder), ending, at.block());
    builder.move_to_end(ending);
    if let Some(site) = site {
        record(module, &builder, site);
    }
    let exit = module.declare(EXIT, context.void().function(&[]));
    for name in ["noreturn", "nounwind", "cold"] {
        exit.add_attribute(AttributePlace::Function, context.attribute(name, 0));
    }
    builder.call(exit, &[]);
    builder.unreachable();
}

fn record<'c>(module: &Module<'c>, builder: &Builder<'c>, site: u32) {
    let (context, function) = (module.context(), builder.block().function());
    let fault = Field::Fault.read(module, builder);
    let claim = builder.compare_exchange(fault, context.const_i32(0), context.const_i32(site));
    claim.relax_compare_exchange();
    let [first, done] = [(); 2].map(|()| function.append_block());
    builder.branch(builder.extract_value(claim, 1), first, done);
    builder.move_to_end(first);
    for dimension in 0..3 {
        for (offset, builtin) in [
            (offset_of!(Fault, block), Builtin::BlockId(dimension)),
            (offset_of!(Fault, thread), Builtin::ThreadId(dimension)),
        ] {
            let index = builtin.call(module, builder, context.int(32), &[]);
            builder
                .store(index, builder.add_constant_bytes(fault, (offset + 4 * dimension) as i64));
        }
    }
    builder.jump(done);
    builder.move_to_end(done);
}
