//! The intrinsics of NVIDIA's own NVVM IR that LLVM spells otherwise. Numba calls them.

use anywarp_llvm::{Builder, Module, Value};

use crate::import::{declarations, direct_calls, refusal};

/// By the number of the mode.
const SHUFFLES: [&str; 4] = ["idx", "up", "down", "bfly"];
const VOTES: [&str; 4] = ["all", "any", "uni", "ballot"];

pub(super) fn respell(module: &Module<'_>) {
    let context = module.context();
    let (word, bit) = (context.int(32), context.int(1));
    let pair = context.struct_of(&[word, bit]);
    for function in declarations(module) {
        let symbol = function.name();
        let parameters = match symbol.strip_prefix("llvm.nvvm.") {
            Some("shfl.sync.i32") => vec![word; 5],
            Some("vote.sync") => vec![word, word, bit],
            Some("match.all.sync.i32") => vec![word, word],
            Some("match.all.sync.i64") => vec![word, context.int(64)],
            _ => continue,
        };
        if function.value_type() != pair.function(&parameters) {
            continue;
        }
        refusal::explain(
            module,
            function,
            &format!("the mode of `{symbol}` must be a constant from 0 to 3"),
        );
        for call in direct_calls(function) {
            if let Some(result) = build(module, &symbol, call) {
                call.replace_with(result);
            }
        }
    }
}

fn build<'c>(module: &Module<'c>, symbol: &str, call: Value<'c>) -> Option<Value<'c>> {
    let (builder, mut arguments) = (Builder::before(module.context(), call), call.arguments());
    let intrinsic =
        |name: String, arguments: &[_]| builder.call(module.intrinsic(&name, &[]), arguments);
    if symbol.contains("match") {
        return Some(intrinsic(format!("{symbol}p"), &arguments));
    }
    let mode = usize::try_from(arguments.remove(1).as_u64()?).ok()?;
    if symbol.contains("shfl") {
        return Some(intrinsic(
            format!("llvm.nvvm.shfl.sync.{}.i32p", SHUFFLES.get(mode)?),
            &arguments,
        ));
    }
    // A ballot is the pair's first member, and any other vote its second.
    let vote = intrinsic(format!("llvm.nvvm.vote.{}.sync", VOTES.get(mode)?), &arguments);
    Some(builder.insert_value(call.ty().zero(), vote, (VOTES[mode] != "ballot").into()))
}
