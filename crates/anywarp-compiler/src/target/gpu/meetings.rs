//! Finds the barriers and warp operations at which lanes would have to wait for others that took
//! another branch. Lanes in lockstep cannot.
//!
//! This is for warnings: it takes the usual ways of naming a warp, such as `threadIdx.x / 32`, to be
//! the same in all its lanes.

use anywarp_core::CompileError;
use anywarp_core::limits::WARP_LANES;
use anywarp_llvm::{IntTest, Module, Opcode, Value};
use anywarp_simt::portable::{Builtin, Cfg, Refusals, Shuffle, WarpOp, is_per_thread};
use rustc_hash::{FxHashMap, FxHashSet};

/// How a value differs between the lanes of a warp.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Spread {
    #[default]
    Same,
    /// The thread's index, plus something that is the same.
    Consecutive,
    Any,
}

/// An operation that a lane may reach next, and whether it is then in a later pass of a loop.
type Stop<'c> = (Value<'c>, bool);

pub(super) fn warn<'c>(
    module: &Module<'c>,
    place: &str,
    warnings: &mut Refusals<'c>,
) -> Result<(), CompileError> {
    for function in module.functions() {
        if is_per_thread(function) || !function.instructions().into_iter().any(waits) {
            continue;
        }
        (module.run_function_passes(function, "lower-switch,fix-irreducible", None))
            .map_err(CompileError::internal)?;
        for operation in across_branches(function) {
            let message = format!(
                "only some lanes of a warp may get here while the others go on to a like \
                 operation; on {place} they do not wait for each other"
            );
            warnings.add(operation, message);
        }
    }
    Ok(())
}

/// The operations of `function` at which only some of the lanes that must meet may arrive.
fn across_branches(function: Value<'_>) -> Vec<Value<'_>> {
    let cfg = Cfg::new(function);
    let spreads = spreads(&cfg);
    let mut found = Vec::new();
    for (id, block) in cfg.blocks.iter().enumerate() {
        if block.terminator().is_none_or(|branch| !spreads.contains_key(&branch)) {
            continue;
        }
        let sides = Vec::from_iter(cfg.successors[id].iter().map(|&to| next_stops(&cfg, id, to)));
        for (own, other) in sides.iter().flat_map(|own| sides.iter().map(move |other| (own, other)))
        {
            // A lane that skips an operation is the one that waits elsewhere.
            let skipped = own.iter().filter(|&stop| !stop.1 && !other.contains(stop));
            let meets = |&&(stop, _): &&Stop<'_>| other.iter().any(|&it| must_meet(&cfg, stop, it));
            found.extend(skipped.filter(meets).map(|&(stop, _)| stop));
        }
    }
    found
}

fn waits(instruction: Value<'_>) -> bool {
    Builtin::called_by(instruction).is_some_and(Builtin::synchronises)
}

fn must_meet<'c>(cfg: &Cfg<'c>, first: Value<'c>, (second, is_later): Stop<'c>) -> bool {
    if first.callee() != second.callee() {
        return false;
    }
    if !matches!(Builtin::called_by(first), Some(Builtin::Warp(_))) {
        return true;
    }
    // A mask that is made anew in each pass names only the lanes of that pass.
    let mask = first.operand(0);
    let is_in_loop = || cfg.id(mask.block()).is_some_and(|at| cfg.innermost_loop[at].is_some());
    mask == second.operand(0) && !(is_later && mask.is_instruction() && is_in_loop())
}

/// The first operation on each path that starts with the edge from `branch` to `start`.
fn next_stops<'c>(cfg: &Cfg<'c>, branch: usize, start: usize) -> Vec<Stop<'c>> {
    let (mut pending, mut seen, mut stops) =
        (vec![(branch, start, None)], FxHashSet::default(), Vec::new());
    while let Some((from, block, repeated)) = pending.pop() {
        let repeats =
            block <= from && cfg.loops.contains_key(&block) && cfg.loop_contains(block, branch);
        let repeated = if repeats { Some(block) } else { repeated };
        let repeated = repeated.filter(|&header| cfg.loop_contains(header, block));
        if !seen.insert((block, repeated)) {
            continue;
        }
        match cfg.blocks[block].instructions().into_iter().find(|&it| waits(it)) {
            Some(stop) => stops.push((stop, repeated.is_some())),
            None => pending.extend(cfg.successors[block].iter().map(|&to| (block, to, repeated))),
        }
    }
    stops
}

/// Leaves out the values, and the branches, that are the same in every lane.
fn spreads<'c>(cfg: &Cfg<'c>) -> FxHashMap<Value<'c>, Spread> {
    let mut known = FxHashMap::default();
    let mut is_settled = false;
    while !std::mem::replace(&mut is_settled, true) {
        for (id, block) in cfg.blocks.iter().enumerate() {
            let chooser = || (0..id).rev().find(|&above| cfg.dominates(above, id));
            let merges = !cfg.loops.contains_key(&id) && !block.phis().is_empty();
            let branch = merges.then(chooser).flatten().and_then(|at| cfg.blocks[at].terminator());
            let lanes_rejoin = branch.is_some_and(|branch| known.contains_key(&branch));
            for instruction in block.instructions() {
                let of = |value| known.get(&value).copied().unwrap_or_default();
                let spread = match instruction.is(Opcode::LLVMPHI) && lanes_rejoin {
                    true => Spread::Any,
                    false => spread(instruction, of),
                };
                if spread > of(instruction) {
                    known.insert(instruction, spread);
                    is_settled = false;
                }
            }
        }
    }
    known
}

fn spread<'c>(instruction: Value<'c>, of: impl Fn(Value<'c>) -> Spread) -> Spread {
    use Opcode::*;
    let widest = instruction.operands().into_iter().map(&of).max().unwrap_or_default();
    let lanes = u64::from(WARP_LANES);
    let constant = || instruction.operand(1).as_u64();
    let is_whole_warps =
        |bias: u64| constant().is_some_and(|it| it.wrapping_add(bias) % lanes == 0);
    match (Builtin::called_by(instruction), instruction.opcode()) {
        (Some(Builtin::ThreadId(0) | Builtin::LaneId), _) => Spread::Consecutive,
        (Some(Builtin::Warp(WarpOp::Ballot)), _) => of(instruction.operand(0)),
        (Some(Builtin::Warp(WarpOp::Shuffle(Shuffle::Index))), _) => of(instruction.operand(2)),
        (Some(Builtin::BarrierCount | Builtin::ActiveLanes), _) => Spread::Same,
        (_, Some(LLVMAtomicRMW | LLVMAtomicCmpXchg | LLVMAlloca)) => Spread::Any,
        _ if widest != Spread::Consecutive => widest,
        (_, Some(LLVMAdd | LLVMOr | LLVMZExt | LLVMSExt | LLVMTrunc | LLVMPHI | LLVMFreeze)) => {
            widest
        }
        (_, Some(LLVMLShr | LLVMAShr)) if constant() >= Some(lanes.ilog2().into()) => Spread::Same,
        (_, Some(LLVMUDiv | LLVMSDiv | LLVMAnd)) if is_whole_warps(0) => Spread::Same,
        (_, Some(LLVMICmp)) => match instruction.int_test() {
            IntTest::LLVMIntULT | IntTest::LLVMIntSLT if is_whole_warps(0) => Spread::Same,
            IntTest::LLVMIntUGT | IntTest::LLVMIntSGT if is_whole_warps(1) => Spread::Same,
            _ => Spread::Any,
        },
        _ => Spread::Any,
    }
}
