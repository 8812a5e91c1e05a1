//! NVVM intrinsics that have a portable meaning. The others stay, for a back end to refuse.

mod arithmetic;
mod instructions;
mod libnvvm;
mod threads;

use anywarp_core::limits::WARP_LANES;
use anywarp_core::portable::KERNEL_ATTRIBUTE;
use anywarp_core::{NvidiaTarget, TargetFamily, TargetTest};
use anywarp_llvm::{AttributePlace, Builder, IntTest, Module, Opcode, Ordering, Value};

pub(super) use self::arithmetic::flush;
use super::builtins::Builtins;
use super::{declarations, direct_calls, replace_call};

/// A kernel's attribute `nvvm.NAME` is kept as this and `NAME`, for NVIDIA's targets alone.
pub(crate) const KEPT: &str = "anywarp-nvvm.";

/// Keeps the directives that a signature does not record.
pub(super) fn keep_directives<'c>(module: &Module<'c>, from: Value<'c>, kernel: Value<'c>) {
    for name in ["minctasm", "maxnreg", "cluster_dim", "maxclusterrank"] {
        let given = from.attribute(AttributePlace::Function, &format!("nvvm.{name}"));
        if let Some((_, value)) = given.and_then(|attribute| attribute.as_string()) {
            let kept = module.context().string_attribute(&format!("{KEPT}{name}"), &value);
            kernel.add_attribute(AttributePlace::Function, kept);
        }
    }
}

/// Answers libdevice's questions: subnormals are kept, and `/` and `sqrt` are correctly rounded.
/// Without a target, `__CUDA_ARCH` is found by target tests, and is 0 on other vendors' processors.
pub(crate) fn answer_reflection(module: &Module<'_>, target: Option<NvidiaTarget>) {
    let functions = ["__nvvm_reflect", "__nvvm_reflect_ocl", "llvm.nvvm.reflect"];
    let declared = functions.into_iter().filter_map(|name| module.function(name));
    for call in declared.filter(|it| it.is_declaration()).flat_map(direct_calls) {
        let Some(&(mut text)) = call.arguments().first() else { continue };
        while text.constant_opcode().is_some() || text.is(Opcode::LLVMAddrSpaceCast) {
            text = text.operand(0);
        }
        let question = text.is_global_variable().then(|| text.initialiser()?.raw_data()).flatten();
        let Some(question) = question.filter(|_| call.ty().int_bits() == Some(32)) else {
            continue;
        };
        let (builder, int) =
            (Builder::before(module.context(), call), |it| module.context().const_i32(it));
        let tested = |other, NvidiaTarget { sm, .. }| {
            let test = TargetTest { family: TargetFamily::Nvidia, version: sm };
            builder.select(super::test_target(module, &builder, test), int(sm * 10), other)
        };
        call.replace_with(match (&question[..], target) {
            (b"__CUDA_ARCH\0", Some(target)) => int(target.sm * 10),
            (b"__CUDA_ARCH\0", None) => NvidiaTarget::all().fold(int(0), tested),
            (b"__CUDA_PREC_SQRT\0" | b"__CUDA_PREC_DIV\0", _) => int(1),
            _ => int(0),
        });
    }
}

pub(super) fn translate(module: &Module<'_>) {
    answer_reflection(module, None);
    libnvvm::respell(module);
    super::ptx::translate(module);
    for function in declarations(module).filter(|function| function.is_intrinsic()) {
        let symbol = function.name();
        if symbol.starts_with("llvm.arithmetic.fence.") {
            // A back end reassociates nothing, and adds its own.
            direct_calls(function).into_iter().for_each(|call| call.replace_with(call.operand(0)));
        }
        let Some(name) = symbol.strip_prefix("llvm.nvvm.") else { continue };
        let parts: Vec<&str> = name.split('.').collect();
        for call in direct_calls(function) {
            match build(&Builtins::before(module, call), &parts, call) {
                Some(result) => replace_call(call, result),
                None if name == "exit" => return_instead(module, call),
                None => threads::translate(module, &parts, call),
            }
        }
    }
    arithmetic::translate(module);
}

/// In a kernel itself, to exit is to return.
fn return_instead<'c>(module: &Module<'c>, exit: Value<'c>) {
    let (function, place) = (exit.block().function(), AttributePlace::Function);
    let end = exit.next_instruction().filter(|next| next.is(Opcode::LLVMUnreachable));
    if let Some(end) = end.filter(|_| function.attribute(place, KERNEL_ATTRIBUTE).is_some()) {
        Builder::before(module.context(), end).ret(None);
        function.remove_attribute(place, "noreturn");
        [end, exit].into_iter().for_each(Value::erase);
    }
}

/// The verifier has checked the arguments of `call` against the intrinsic that `name` spells.
fn build<'c>(builtins: &Builtins<'_, 'c>, name: &[&str], call: Value<'c>) -> Option<Value<'c>> {
    let (builder, arguments) = (&builtins.builder, call.arguments());
    let fence = |scope| {
        let order = Ordering::LLVMAtomicOrderingSequentiallyConsistent;
        builder.fence(order, builder.context().sync_scope(scope))
    };
    // The forms without `sync` take no mask, and act on the lanes that happen to be together.
    let with_active_mask = || [&[builtins.call("warp.active", &[])], &arguments[..]].concat();
    Some(match name {
        ["read", "ptx", "sreg", register @ ..] => special_register(builtins, register)?,
        // All threads take part, so it does not matter which of the block's barriers this is.
        ["barrier", "cta", "sync", .., "all"] => builtins.call("barrier", &[]),
        ["barrier", "cta", "red", reduction, .., "all"] => {
            let count = |predicate| builtins.call("barrier.count", &[predicate]);
            match *reduction {
                "popc" => count(arguments[1]),
                "or" => builder.is_non_zero(count(arguments[1])),
                "and" => builder.not(builder.is_non_zero(count(builder.not(arguments[1])))),
                _ => return None,
            }
        }
        ["bar", "warp", "sync"] => builtins.call("warp.sync", &arguments),
        ["activemask"] => builtins.call("warp.active", &[]),
        ["membar", "cta"] => fence("block"),
        ["membar", "gl"] => fence("device"),
        ["membar", "sys"] => fence(""),
        ["vote", mode, "sync"] => vote(builtins, mode, &arguments)?,
        ["vote", mode] => vote(builtins, mode, &with_active_mask())?,
        ["shfl", "sync", mode, _] => shuffle(builtins, mode, &arguments, call)?,
        ["shfl", mode, _] => shuffle(builtins, mode, &with_active_mask(), call)?,
        _ => return None,
    })
}

fn special_register<'c>(builtins: &Builtins<'_, 'c>, register: &[&str]) -> Option<Value<'c>> {
    let (builder, context) = (&builtins.builder, builtins.builder.context());
    let read = |name: &str| builtins.call(name, &[]);
    let from_lane = |bits: u32| builder.shl(context.const_i32(bits), read("lane.id"));
    Some(match register {
        [kind, axis @ ("x" | "y" | "z")] => match *kind {
            "tid" => read(&format!("thread.id.{axis}")),
            "ntid" => read(&format!("block.dim.{axis}")),
            "ctaid" => read(&format!("block.id.{axis}")),
            "nctaid" => read(&format!("grid.dim.{axis}")),
            _ => return None,
        },
        ["laneid"] => read("lane.id"),
        ["warpsize"] => context.const_i32(WARP_LANES),
        ["dynamic_smem_size"] => read("shared.dynamic.size"),
        ["lanemask", "eq"] => from_lane(1),
        ["lanemask", "ge"] => from_lane(!0),
        ["lanemask", "gt"] => from_lane(!1),
        ["lanemask", "lt"] => builder.not(from_lane(!0)),
        ["lanemask", "le"] => builder.not(from_lane(!1)),
        _ => return None,
    })
}

fn vote<'c>(builtins: &Builtins<'_, 'c>, mode: &str, arguments: &[Value<'c>]) -> Option<Value<'c>> {
    let (builder, &[mask, predicate]) = (&builtins.builder, arguments) else { return None };
    let ballot = |predicate| builtins.call("warp.ballot", &[mask, predicate]);
    let any = |predicate| builder.is_non_zero(ballot(predicate));
    Some(match mode {
        "ballot" => ballot(predicate),
        "any" => any(predicate),
        "all" => builder.not(any(builder.not(predicate))),
        "uni" => builder.not(builder.and(any(predicate), any(builder.not(predicate)))),
        _ => return None,
    })
}

/// PTX's `shfl`. Bits 8 to 12 of `control` select a lane's segment, and bits 0 to 4 clamp the
/// source within it. The result may be paired with whether the source was in range.
fn shuffle<'c>(
    builtins: &Builtins<'_, 'c>,
    mode: &str,
    arguments: &[Value<'c>],
    call: Value<'c>,
) -> Option<Value<'c>> {
    let (builder, &[mask, value, n, control]) = (&builtins.builder, arguments) else { return None };
    let int = |value| builder.context().const_i32(value);
    let bits = builder.bitcast(value, builder.context().int(32));
    let exchange = |mode: &str, n, width| {
        let moved = builtins.call(&format!("warp.shuffle.{mode}"), &[mask, bits, n, int(width)]);
        builder.bitcast(moved, value.ty())
    };

    let clamp = if mode == "up" { 0 } else { 31 };
    let is_width = |width: &u32| control.as_u64() == Some((((32 - width) << 8) | clamp).into());
    let width = [1, 2, 4, 8, 16, 32].into_iter().find(is_width);
    if let Some(width) = width.filter(|_| call.ty() == value.ty()) {
        return Some(exchange(if mode == "bfly" { "xor" } else { mode }, n, width));
    }

    let (lane, n) = (builtins.call("lane.id", &[]), builder.and(n, int(31)));
    let segment_mask = builder.and(builder.lshr(control, int(8)), int(31));
    let first = builder.and(lane, segment_mask);
    let in_segment =
        |offset| builder.or(first, builder.and(offset, builder.xor(segment_mask, int(31))));
    let (source, test) = match mode {
        "up" => (builder.sub(lane, n), IntTest::LLVMIntSGE),
        "down" => (builder.add(lane, n), IntTest::LLVMIntSLE),
        "bfly" => (builder.xor(lane, n), IntTest::LLVMIntSLE),
        "idx" => (in_segment(n), IntTest::LLVMIntSLE),
        _ => return None,
    };
    let in_range = builder.icmp(test, source, in_segment(control));
    let result = exchange("idx", builder.select(in_range, source, lane), WARP_LANES);
    Some(match call.ty() == value.ty() {
        true => result,
        false => {
            builder.insert_value(builder.insert_value(call.ty().poison(), result, 0), in_range, 1)
        }
    })
}
