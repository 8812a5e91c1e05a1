//! Lets the host stop a kernel in the middle of a loop, by having the loop look at the fault record.
//!
//! This comes last, so that no optimisation has to deal with the added exits.

use std::mem::offset_of;

use anywarp_core::cpu_abi::{Fault, Launch};
use anywarp_llvm::{AttributePlace, Block, Builder, IntTest, Module, Opcode, Value};

use crate::analysis::cfg::{BlockId, Cfg};

/// Marks a function whose first parameter is the [`Launch`], and that may return at any time.
pub const RUNS_BLOCKS: &str = "anywarp-runs-blocks";

/// A counted loop of at most this many instructions would be slowed by looking, and ends within
/// seconds even if it counts through all 32 bits.
const TIGHT_INSTRUCTIONS: usize = 64;
/// A loop with a constant count up to this is as good as straight code.
const FEW_ROUNDS: u64 = 1024;

pub fn run(module: &Module<'_>) {
    let runs_blocks =
        |it: &Value<'_>| it.attribute(AttributePlace::Function, RUNS_BLOCKS).is_some();
    for function in module.functions().into_iter().filter(runs_blocks) {
        let cfg = Cfg::new(function);
        let headers = (0..cfg.blocks.len()).filter(|it| cfg.loops.contains_key(it));
        let edges = headers.filter(|&header| !ends_soon(&cfg, header)).flat_map(|header| {
            let mut latches = cfg.loops[&header].latches.clone();
            latches.dedup();
            latches.into_iter().map(move |latch| (latch, header))
        });
        let edges = Vec::from_iter(edges.map(|(from, to)| (cfg.blocks[from], cfg.blocks[to])));
        if let Some(entry_end) = function.entry_block().and_then(Block::terminator) {
            add_looks(module, entry_end, &edges);
        }
    }
}

fn add_looks<'c>(module: &Module<'c>, entry_end: Value<'c>, edges: &[(Block<'c>, Block<'c>)]) {
    let (context, function) = (module.context(), entry_end.block().function());
    if edges.is_empty() {
        return;
    }
    let builder = Builder::before(context, entry_end);
    let field = builder.add_constant_bytes(function.parameter(0), offset_of!(Launch, fault) as i64);
    let record = builder.load(field.ty(), field);
    record.mark("invariant.load");
    let site = builder.add_constant_bytes(record, offset_of!(Fault, site) as i64);
    let stop = function.append_block();
    Builder::at_end(context, stop).ret(None);
    for &(latch, header) in edges {
        let builder = Builder::at_end(context, crate::ir::split_edge(module, latch, header));
        let jump = builder.block().terminator();
        jump.into_iter().for_each(Value::erase);
        let seen = builder.load(context.int(32), site);
        seen.set_volatile(true);
        builder.weighted_branch(builder.is_non_zero(seen), stop, header, [1, 1 << 20]);
    }
}

/// Whether a counter ends the loop, and it is either short or tight.
fn ends_soon(cfg: &Cfg<'_>, header: BlockId) -> bool {
    let body = &cfg.loops[&header];
    let is_tight = body.blocks.iter().all(|&block| cfg.innermost_loop[block] == Some(header))
        && body.blocks.iter().map(|&it| cfg.blocks[it].instructions().len()).sum::<usize>()
            <= TIGHT_INSTRUCTIONS;
    let in_every_round = |block| body.latches.iter().all(|&latch| cfg.dominates(block, latch));
    let tests = cfg.exit_branches(header).filter(|&(block, _)| in_every_round(block));
    let mut rounds = tests.filter_map(|(_, branch)| most_rounds(cfg, header, branch));
    rounds.any(|rounds| rounds <= FEW_ROUNDS || is_tight && rounds <= 1 << 32)
}

/// For an exit that compares a counter with a value from outside the loop.
fn most_rounds<'c>(cfg: &Cfg<'c>, header: BlockId, branch: Value<'c>) -> Option<u64> {
    use IntTest::*;
    let is_inside = |block| cfg.id(block).is_some_and(|it| cfg.loop_contains(header, it));
    let test = branch.branch_condition().filter(|it| it.is(Opcode::LLVMICmp))?;
    let (tested, bound) = (test.operand(0), test.operand(1));
    let counter = if tested.is(Opcode::LLVMAdd) { tested.operand(0) } else { tested };
    let is_counter = counter.is(Opcode::LLVMPHI) && counter.block() == cfg.blocks[header];
    if !is_counter || bound.is_instruction() && is_inside(bound.block()) {
        return None;
    }
    let (steps, starts): (Vec<_>, Vec<_>) =
        counter.incoming().into_iter().partition(|it| is_inside(it.1));
    let &[(next, _)] = &steps[..] else { return None };
    let is_step =
        next.is(Opcode::LLVMAdd) && next.operand(0) == counter && [counter, next].contains(&tested);
    let step = is_step.then(|| next.operand(1).as_i64())??;
    let stays_if_true = is_inside(branch.successors()[0]);
    let is_equality =
        matches!((test.int_test(), stays_if_true), (LLVMIntNE, true) | (LLVMIntEQ, false));
    let is_below = matches!((test.int_test(), stays_if_true), (LLVMIntSLT | LLVMIntULT, true));
    if let ([(start, _)], Some(end)) = (&starts[..], bound.as_u64())
        && let Some(distance) = start.as_u64().and_then(|start| end.checked_sub(start))
        && step > 0
        && (is_below && end < 1 << 30 || is_equality && distance > 0 && distance % step as u64 == 0)
    {
        return Some(distance / step as u64 + 1);
    }
    // A step of one passes every value, and so the bound.
    let is_strict =
        is_below || matches!((test.int_test(), stays_if_true), (LLVMIntSGT | LLVMIntUGT, true));
    let bits = counter
        .ty()
        .int_bits()
        .filter(|_| step.unsigned_abs() == 1 && (is_equality || is_strict))?;
    1_u64.checked_shl(bits)
}
