//! Adds the places, other than barriers, at which some lanes must stop so that others can run.
//!
//! A warp normally runs the two sides of a branch one after the other and meets again after them.
//! That is not enough for a loop that waits for a lane which has not had its turn, or for warp
//! operations that are reached from different places. Both get a pause, and the kernel then runs
//! under the scheduler that tracks each lane.

use anywarp_llvm::{AttributePlace, Builder, Module, Value};
use rustc_hash::FxHashSet;

use super::overlap;
use super::waiting::waiting_loops;
use crate::analysis::cfg::{BlockId, Cfg, Node, reverse_post_order};
use crate::analysis::divergence::Divergence;
use crate::analysis::shape_rules::Inputs;
use crate::builtin::{AFTER_MEETING, Builtin, WarpOp};
use crate::ir;

pub fn run<'c>(module: &Module<'c>, kernel: Value<'c>, inputs: &Inputs<'_>) {
    let context = module.context();
    let cfg = Cfg::new(kernel);
    let sync = Synchronisation::new(&cfg);
    // The blocks after which a warp's lanes may be at different places.
    let mut partings = Vec::new();

    for waiting in waiting_loops(&cfg) {
        let body = &cfg.loops[&waiting.header];
        let Some(start) = cfg.blocks[waiting.header].first_ordinary() else { continue };
        // The block that it waits for may have been stopped by a fault.
        Builtin::StopOnFault.call(module, &Builder::before(context, start), context.void(), &[]);
        for &latch in &body.latches {
            let takes_turns = |&b: &BlockId| sync.has_barrier(b) && cfg.dominates(b, latch);
            if !body.blocks.iter().any(takes_turns) {
                yield_on_edge(module, &cfg, latch, waiting.header);
                partings.push(latch);
            }
        }
    }
    if sync.calls.iter().flatten().any(|&(_, builtin)| builtin != Builtin::Barrier) {
        partings.extend(sync.reached_apart(&cfg, &Divergence::new(&cfg, inputs)));
    }
    sync.meet_after(module, &cfg, partings);
    if overlap::is_excessive(kernel) {
        sync.meet_after(module, &cfg, vec![0]);
        overlap::limit(module, kernel);
    }
}

fn yield_on_edge<'c>(module: &Module<'c>, cfg: &Cfg<'c>, latch: BlockId, header: BlockId) {
    let context = module.context();
    if let Some(jump) = ir::split_edge(module, cfg.blocks[latch], cfg.blocks[header]).terminator() {
        Builtin::Yield.call(module, &Builder::before(context, jump), context.void(), &[]);
    }
}

fn meet_before<'c>(module: &Module<'c>, call: Value<'c>, operation: WarpOp) {
    let context = module.context();
    let builder = Builder::before(context, call);
    let offered = match operation {
        WarpOp::Sync => context.const_i32(0),
        _ => builder.resize(call.operand(1), context.int(32)),
    };
    let arguments = [context.const_i32(operation.code()), call.operand(0), offered];
    Builtin::Meet.call(module, &builder, context.void(), &arguments);
    call.add_attribute(AttributePlace::Function, context.string_attribute(AFTER_MEETING, ""));
}

/// The barriers and warp operations of each block, in order.
struct Synchronisation<'c> {
    calls: Vec<Vec<(Value<'c>, Builtin)>>,
}

impl<'c> Synchronisation<'c> {
    fn new(cfg: &Cfg<'c>) -> Self {
        let synchronising = |call: Value<'c>| {
            Builtin::called_by(call).filter(|builtin| builtin.synchronises()).map(|b| (call, b))
        };
        let calls =
            cfg.blocks.iter().map(|b| b.instructions().into_iter().filter_map(synchronising));
        Self { calls: calls.map(Iterator::collect).collect() }
    }

    /// Makes every warp operation that can follow `partings` a meeting.
    fn meet_after(&self, module: &Module<'c>, cfg: &Cfg<'c>, partings: Vec<BlockId>) {
        for block in reverse_post_order(partings, |block| cfg.successors[block].clone()) {
            for &(call, builtin) in &self.calls[block] {
                if let Builtin::Warp(operation) = builtin
                    && call.attribute(AttributePlace::Function, AFTER_MEETING).is_none()
                {
                    meet_before(module, call, operation);
                }
            }
        }
    }

    fn has_barrier(&self, block: BlockId) -> bool {
        self.calls[block].iter().any(|&(_, builtin)| builtin == Builtin::Barrier)
    }

    /// The operations at which a lane can first wait, on its way from `start` to `stop` or a barrier.
    /// One whose mask is the lanes that are running its block has nobody to wait for.
    fn ahead(
        &self,
        cfg: &Cfg<'c>,
        start: BlockId,
        stop: Option<BlockId>,
    ) -> Vec<(BlockId, Builtin)> {
        let next = |block: BlockId| match Some(block) == stop || self.has_barrier(block) {
            true => Vec::new(),
            false => cfg.successors[block].clone(),
        };
        let mut found = Vec::new();
        for block in reverse_post_order([start], next).into_iter().filter(|&b| Some(b) != stop) {
            for &(call, builtin) in &self.calls[block] {
                if builtin == Builtin::Barrier {
                    found.push((block, builtin));
                    break;
                } else if Builtin::called_by(call.operand(0)) != Some(Builtin::ActiveLanes)
                    || call.operand(0).block() != call.block()
                {
                    found.push((block, builtin));
                }
            }
        }
        found
    }

    /// The blocks where lanes on one side of a branch may wait for lanes that took the other.
    fn reached_apart(&self, cfg: &Cfg<'c>, divergence: &Divergence<'c>) -> Vec<BlockId> {
        let mut blocks = Vec::new();
        for &node in divergence.divergent.iter().filter(|node| !node.is_loop()) {
            let enclosing = |&node: &Node| cfg.level(node).map(Node::whole_loop);
            let mut levels = std::iter::successors(Some(node), enclosing);
            let meeting = levels.find_map(|node| cfg.post_dominator(node)).map(Node::first_block);
            let &[first, second] = cfg.targets(node) else { continue };
            for (running, parked) in [(first, second), (second, first)] {
                let here = self.ahead(cfg, running, meeting);
                let there =
                    if here.is_empty() { Vec::new() } else { self.ahead(cfg, parked, None) };
                let [kinds_here, kinds_there] = [&here, &there]
                    .map(|list| FxHashSet::from_iter(list.iter().map(|&(_, kind)| kind)));
                let shared =
                    |(_, kind): &(_, _)| kinds_here.contains(kind) && kinds_there.contains(kind);
                blocks.extend(here.into_iter().chain(there).filter(shared).map(|(block, _)| block));
            }
        }
        blocks.sort_unstable();
        blocks
    }
}
