//! Finds the barriers and warp operations at which lanes would have to wait for others that took
//! another branch. Lanes in lockstep cannot.
//!
//! It takes the usual ways of naming a warp, such as `threadIdx.x / 32`, to be the same in all its lanes.

use anywarp_core::CompileError;
use anywarp_core::limits::WARP_LANES;
use anywarp_llvm::{IntTest, Module, Opcode, Value};
use anywarp_simt::portable::{Builtin, Cfg, Shuffle, WarpOp, accessed, is_per_thread};
use rustc_hash::{FxHashMap, FxHashSet};

/// Which threads share a program counter.
#[derive(Clone, Copy)]
pub(super) struct Lockstep {
    /// Whether the lanes of a warp differ only in x.
    pub rows_fill_warps: bool,
    /// Whether two warps share one.
    pub pairs_warps: bool,
}

/// How a value differs between threads.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Spread {
    #[default]
    Same,
    /// The same in the lanes of a warp.
    ByWarp,
    /// The thread's index, plus something that is the same in its warp.
    Consecutive,
    Any,
}

/// An operation that a lane may reach next, and the loop of which it is then in a later pass.
type Stop<'c> = (Value<'c>, Option<usize>);

/// The operations at which only some of the lanes that must meet may arrive.
pub(super) fn find<'c>(
    module: &Module<'c>,
    lockstep: Lockstep,
) -> Result<Vec<Value<'c>>, CompileError> {
    let mut found = Vec::new();
    for function in module.functions() {
        if !is_per_thread(function) && function.instructions().into_iter().any(waits) {
            (module.run_function_passes(function, "lower-switch,fix-irreducible", None))
                .map_err(CompileError::internal)?;
            found.extend(across_branches(&Cfg::new(function), lockstep));
        }
    }
    Ok(found)
}

fn across_branches<'c>(cfg: &Cfg<'c>, lockstep: Lockstep) -> Vec<Value<'c>> {
    let (spreads, mut found) = (spreads(cfg, lockstep), Vec::new());
    for (id, block) in cfg.blocks.iter().enumerate() {
        let Some(&spread) = block.terminator().and_then(|it| spreads.get(&it)) else { continue };
        let is_parted =
            |stop| spread > Spread::ByWarp || lockstep.pairs_warps && mask(stop).is_none();
        let sides = Vec::from_iter(cfg.successors[id].iter().map(|&to| next_stops(cfg, id, to)));
        for (own, other) in sides.iter().flat_map(|own| sides.iter().map(move |other| (own, other)))
        {
            let skipped = own.iter().filter(|&stop| waits(stop.0) && !other.contains(stop));
            let meets = |&&stop: &&Stop<'c>| {
                is_parted(stop.0) && other.iter().any(|&it| must_meet(cfg, stop, it))
            };
            found.extend(skipped.filter(meets).map(|stop| stop.0));
        }
    }
    found
}

fn waits(instruction: Value<'_>) -> bool {
    Builtin::called_by(instruction).is_some_and(Builtin::synchronises)
}

/// `None` for a barrier.
fn mask(operation: Value<'_>) -> Option<Value<'_>> {
    matches!(Builtin::called_by(operation), Some(Builtin::Warp(_))).then(|| operation.operand(0))
}

fn must_meet<'c>(cfg: &Cfg<'c>, (first, a): Stop<'c>, (second, b): Stop<'c>) -> bool {
    // A barrier also waits for what a thread does before it returns.
    if second.is(Opcode::LLVMRet) {
        return mask(first).is_none();
    }
    if first.callee() != second.callee() {
        return false;
    }
    let Some((own, other)) = mask(first).zip(mask(second)) else { return true };
    // A vote names the lanes that are here together, and in a loop only those of one pass.
    let is_vote = |mask| {
        matches!(
            Builtin::called_by(mask),
            Some(Builtin::ActiveLanes | Builtin::Warp(WarpOp::Ballot))
        )
    };
    let is_in_loop = || cfg.id(own.block()).is_some_and(|at| cfg.innermost_loop[at].is_some());
    match own == other {
        true => !(a != b && is_vote(own) && is_in_loop()),
        false => !(is_vote(own) || is_vote(other) || own.is_constant() && other.is_constant()),
    }
}

/// The first operation on each path that starts with the edge from `branch` to `start`. A return counts
/// as one if the path has accessed memory.
fn next_stops<'c>(cfg: &Cfg<'c>, branch: usize, start: usize) -> Vec<Stop<'c>> {
    let (mut seen, mut stops) = (FxHashSet::default(), Vec::new());
    let mut pending = vec![(branch, start, None, false)];
    while let Some((from, block, repeated, has_accessed)) = pending.pop() {
        let repeats =
            block <= from && cfg.loops.contains_key(&block) && cfg.loop_contains(block, branch);
        let repeated = if repeats { Some(block) } else { repeated };
        let repeated = repeated.filter(|&header| cfg.loop_contains(header, block));
        if !seen.insert((block, repeated, has_accessed)) {
            continue;
        }
        let instructions = cfg.blocks[block].instructions();
        let has_accessed = has_accessed || instructions.iter().any(|&it| accessed(it).is_some());
        let is_stop = |&it: &Value<'_>| waits(it) || has_accessed && it.is(Opcode::LLVMRet);
        match instructions.into_iter().find(is_stop) {
            Some(stop) => stops.push((stop, repeated)),
            None => {
                let next = cfg.successors[block].iter();
                pending.extend(next.map(|&to| (block, to, repeated, has_accessed)));
            }
        }
    }
    stops
}

/// Leaves out the values, and the branches, that are the same in every thread.
fn spreads<'c>(cfg: &Cfg<'c>, lockstep: Lockstep) -> FxHashMap<Value<'c>, Spread> {
    // The branches that decide which of its values a phi takes, or how many times.
    let choosers = |id: usize| -> Vec<_> {
        if cfg.loops.contains_key(&id) {
            return cfg.exit_branches(id).map(|(_, branch)| branch).collect();
        }
        let above = (0..id).rev().find(|&above| cfg.dominates(above, id));
        let predecessors =
            cfg.predecessors[id].iter().copied().filter(|&it| cfg.successors[it].len() > 1);
        above.into_iter().chain(predecessors).filter_map(|at| cfg.blocks[at].terminator()).collect()
    };
    let mut known = FxHashMap::default();
    let mut is_settled = false;
    while !std::mem::replace(&mut is_settled, true) {
        for (id, block) in cfg.blocks.iter().enumerate() {
            let branches = if block.phis().is_empty() { Vec::new() } else { choosers(id) };
            for instruction in block.instructions() {
                let of = |value| known.get(&value).copied().unwrap_or_default();
                let chosen = branches.iter().filter(|_| instruction.is(Opcode::LLVMPHI));
                let spread =
                    chosen.map(|&it| of(it)).fold(spread(instruction, of, lockstep), Spread::max);
                if spread > of(instruction) {
                    known.insert(instruction, spread);
                    is_settled = false;
                }
            }
        }
    }
    known
}

fn spread<'c>(
    instruction: Value<'c>,
    of: impl Fn(Value<'c>) -> Spread,
    lockstep: Lockstep,
) -> Spread {
    use Opcode::*;
    let widest = instruction.operands().into_iter().map(&of).max().unwrap_or_default();
    let lanes = u64::from(WARP_LANES);
    let constant = || instruction.operand(1).as_u64();
    let is_whole_warps =
        |bias: u64| constant().is_some_and(|it| it.wrapping_add(bias) % lanes == 0);
    let by_warp = |operand| of(instruction.operand(operand)).max(Spread::ByWarp);
    match (Builtin::called_by(instruction), instruction.opcode()) {
        (Some(Builtin::ThreadId(0) | Builtin::LaneId), _) => Spread::Consecutive,
        (Some(Builtin::ThreadId(_)), _) if lockstep.rows_fill_warps => Spread::ByWarp,
        (Some(Builtin::ThreadId(_)), _) => Spread::Any,
        (Some(Builtin::Warp(WarpOp::Ballot)), _) => by_warp(0),
        (Some(Builtin::Warp(WarpOp::Shuffle(Shuffle::Index))), _)
            if instruction.operand(3).as_u64() == Some(lanes) =>
        {
            by_warp(2)
        }
        (Some(Builtin::ActiveLanes), _) => Spread::ByWarp,
        (Some(Builtin::BarrierCount), _) => Spread::Same,
        (_, Some(LLVMAtomicRMW | LLVMAtomicCmpXchg | LLVMAlloca)) => Spread::Any,
        _ if instruction.callee().is_some_and(|callee| !callee.is_declaration()) => Spread::Any,
        _ if widest != Spread::Consecutive => widest,
        (_, Some(LLVMAdd | LLVMOr | LLVMZExt | LLVMSExt | LLVMTrunc | LLVMPHI | LLVMFreeze)) => {
            widest
        }
        (_, Some(LLVMLShr | LLVMAShr)) if constant() >= Some(lanes.ilog2().into()) => {
            Spread::ByWarp
        }
        (_, Some(LLVMUDiv | LLVMSDiv | LLVMAnd)) if is_whole_warps(0) => Spread::ByWarp,
        (_, Some(LLVMICmp)) => match instruction.int_test() {
            IntTest::LLVMIntULT | IntTest::LLVMIntSLT if is_whole_warps(0) => Spread::ByWarp,
            IntTest::LLVMIntUGT | IntTest::LLVMIntSGT if is_whole_warps(1) => Spread::ByWarp,
            _ => Spread::Any,
        },
        _ => Spread::Any,
    }
}
