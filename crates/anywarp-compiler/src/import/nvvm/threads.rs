//! NVVM's intrinsics for matches, reductions, clocks, address spaces and special memory accesses.

use anywarp_core::{AddressSpace, TargetFamily, TargetTest};
use anywarp_llvm::{AtomicOp, Builder, Module, Ordering, Value};

use crate::import::builtins::Builtins;
use crate::import::{refusal, replace_call, test_target};

/// Leaves any other call as it is.
pub(super) fn translate<'c>(module: &Module<'c>, name: &[&str], call: Value<'c>) {
    let (builtins, arguments) = (Builtins::before(module, call), call.arguments());
    let (builder, context) = (&builtins.builder, module.context());
    let is_in = |space: AddressSpace| {
        builder.equal(builtins.call("space.of", &arguments), context.const_i32(space as u32))
    };
    let replacement = match *name {
        ["redux", "sync", how @ ("min" | "max")] => {
            builtins.call(&format!("warp.reduce.s{how}"), &[arguments[1], arguments[0]])
        }
        ["redux", "sync", how @ ("add" | "and" | "or" | "xor" | "umin" | "umax")] => {
            builtins.call(&format!("warp.reduce.{how}"), &[arguments[1], arguments[0]])
        }
        ["isspacep", "global"] => is_in(AddressSpace::Global),
        ["isspacep", "shared"] => is_in(AddressSpace::Shared),
        ["isspacep", "local"] => is_in(AddressSpace::Generic),
        ["ldu", "global", ..] => {
            let align = arguments[1].as_u64().map(|it| it as u32).filter(|it| it.is_power_of_two());
            builder.load_aligned(call.ty(), arguments[0], align.unwrap_or(1))
        }
        ["atomic", operation, "gen", _, scope, ..] => {
            let scope = context.sync_scope(if scope == "cta" { "block" } else { "" });
            let Some(old) = update(builder, operation, scope, &arguments) else { return };
            old
        }
        _ => return keep_for_nvidia(module, name, call),
    };
    replace_call(call, replacement);
}

fn update<'c>(
    builder: &Builder<'c>,
    operation: &str,
    scope: u32,
    arguments: &[Value<'c>],
) -> Option<Value<'c>> {
    use AtomicOp::*;
    let relaxed = Ordering::LLVMAtomicOrderingMonotonic;
    let operation = match (operation, arguments) {
        ("cas", &[address, expected, new]) => {
            let exchange = builder.compare_exchange(address, expected, new);
            exchange.set_exchange_orderings([relaxed; 2]);
            exchange.set_sync_scope(scope);
            return Some(builder.extract_value(exchange, 0));
        }
        ("add", [_, value]) if value.ty().is_float() => LLVMAtomicRMWBinOpFAdd,
        ("add", _) => LLVMAtomicRMWBinOpAdd,
        ("exch", _) => LLVMAtomicRMWBinOpXchg,
        ("and", _) => LLVMAtomicRMWBinOpAnd,
        ("or", _) => LLVMAtomicRMWBinOpOr,
        ("xor", _) => LLVMAtomicRMWBinOpXor,
        // The intrinsics do not say whether these are signed. LLVM writes the signed instruction.
        ("min", _) => LLVMAtomicRMWBinOpMin,
        ("max", _) => LLVMAtomicRMWBinOpMax,
        ("inc", _) => LLVMAtomicRMWBinOpUIncWrap,
        ("dec", _) => LLVMAtomicRMWBinOpUDecWrap,
        _ => return None,
    };
    let update = builder.atomic_rmw(operation, arguments[0], arguments[1], relaxed);
    update.set_sync_scope(scope);
    Some(update)
}

/// What the other targets do in place of a call, and its result if it has one.
type Portable = for<'c> fn(&Module<'c>, &Builtins<'_, 'c>, &[&str], Value<'c>) -> Option<Value<'c>>;

/// For the intrinsics that do more on NVIDIA's GPUs than portable IR can say, or do it faster.
fn keep_for_nvidia<'c>(module: &Module<'c>, name: &[&str], call: Value<'c>) {
    let portable: Portable = match name {
        ["match", ..] => matching,
        ["elect", "sync"] => elect,
        ["read", "ptx", "sreg", "clock" | "clock64"] => clock,
        ["cp", "async", "ca" | "cg", "shared", "global", ..] => copy,
        // A sleep may take no time, and a copy is over when it returns.
        ["nanosleep"]
        | ["prefetch" | "prefetchu", "L1" | "L2" | "global" | "local", ..]
        | ["cp", "async", "commit" | "wait", "group" | "all"] => |_, _, _, _| None,
        _ => return,
    };
    let builtins = Builtins::before(module, call);
    let (builder, function) = (&builtins.builder, call.block().function());
    let is_nvidia = is_target(module, builder, TargetFamily::Nvidia);
    let [native, other] = [(); 2].map(|()| function.append_block());
    builder.split_before(call);
    builder.branch(is_nvidia, native, other);
    builder.move_to_end(native);
    let kept = builder.insert(call.clone_instruction());
    builder.jump(call.block());
    builder.move_to_end(other);
    let (result, end) = (portable(module, &builtins, name, call), builder.block());
    builder.jump(call.block());
    builder.move_before(call);
    match result {
        Some(result) => call.replace_with(builder.phi(call.ty(), &[(kept, native), (result, end)])),
        None => call.erase(),
    }
}

fn is_target<'c>(module: &Module<'c>, builder: &Builder<'c>, family: TargetFamily) -> Value<'c> {
    test_target(module, builder, TargetTest { family, version: 0 })
}

fn pair<'c>(builder: &Builder<'c>, call: Value<'c>, [first, second]: [Value<'c>; 2]) -> Value<'c> {
    builder.insert_value(builder.insert_value(call.ty().poison(), first, 0), second, 1)
}

fn matching<'c>(
    module: &Module<'c>,
    builtins: &Builtins<'_, 'c>,
    name: &[&str],
    call: Value<'c>,
) -> Option<Value<'c>> {
    let (builder, mask, value) = (&builtins.builder, call.operand(0), call.operand(1));
    let word = |bits| builtins.call("warp.match", &[mask, builder.resize(bits, mask.ty())]);
    let mut peers = word(value);
    if value.ty() != mask.ty() {
        peers = builder.and(peers, word(builder.lshr(value, value.ty().constant(32))));
    }
    if name[1] == "any" {
        return Some(peers);
    }
    let present = builtins.call("warp.ballot", &[mask, module.context().const_bool(true)]);
    let all_agree = builder.equal(peers, present);
    Some(pair(builder, call, [builder.select(all_agree, peers, mask.ty().zero()), all_agree]))
}

fn elect<'c>(
    module: &Module<'c>,
    builtins: &Builtins<'_, 'c>,
    _: &[&str],
    call: Value<'c>,
) -> Option<Value<'c>> {
    let (builder, yes) = (&builtins.builder, module.context().const_bool(true));
    let present = builtins.call("warp.ballot", &[call.operand(0), yes]);
    let leader = builder.call(module.intrinsic("llvm.cttz", &[present.ty()]), &[present, yes]);
    Some(pair(builder, call, [leader, builder.equal(leader, builtins.call("lane.id", &[]))]))
}

fn clock<'c>(
    module: &Module<'c>,
    builtins: &Builtins<'_, 'c>,
    _: &[&str],
    call: Value<'c>,
) -> Option<Value<'c>> {
    let (builder, function) = (&builtins.builder, call.block().function());
    let [metal, others] = [(); 2].map(|()| function.append_block());
    builder.branch(is_target(module, builder, TargetFamily::Metal), metal, others);
    builder.move_to_end(metal);
    refusal::insert(module, builder, "reading the clock is not supported on Metal");
    builder.unreachable();
    builder.move_to_end(others);
    let cycles = builder.call(module.intrinsic("llvm.readcyclecounter", &[]), &[]);
    Some(builder.resize(cycles, call.ty()))
}

/// A third argument is how many bytes to read. The rest are zeros.
fn copy<'c>(
    module: &Module<'c>,
    builtins: &Builtins<'_, 'c>,
    name: &[&str],
    call: Value<'c>,
) -> Option<Value<'c>> {
    let (builder, context) = (&builtins.builder, module.context());
    let (to, from, plain) = (call.operand(0), call.operand(1), context.const_bool(false));
    let size = context.const_i32(name[5].parse().ok()?);
    let copied = call.arguments().get(2).copied().unwrap_or(size);
    let fill = module.intrinsic("llvm.memset", &[to.ty(), size.ty()]);
    builder.call(fill, &[to, context.int(8).zero(), size, plain]);
    let copy = module.intrinsic("llvm.memcpy", &[to.ty(), from.ty(), size.ty()]);
    builder.call(copy, &[to, from, copied, plain]);
    None
}
