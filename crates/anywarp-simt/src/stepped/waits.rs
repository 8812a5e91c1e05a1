//! Gives a hook to each place where a thread waits for others, gives way, or may be stopped.

use std::mem::offset_of;
use std::ops::Range;

use anywarp_core::stepped_abi::{Hook, Place, SiteKind};
use anywarp_llvm::Value;

use super::hooks::Hooks;
use super::order::{Order, observes_warp};
use crate::LANES;
use crate::analysis::cfg::BlockId;
use crate::builtin::{Builtin, WarpOp};

pub struct Waits<'a, 'c> {
    hooks: &'a Hooks<'a, 'c>,
    order: &'a Order<'c>,
    /// The number of each block's first site.
    starts: Vec<Option<u32>>,
    end: u32,
    barriers: Vec<(BlockId, Value<'c>, u32)>,
    replaced: Vec<(Value<'c>, Value<'c>)>,
    /// `None` unless the kernel is checked.
    shuffles: Option<Vec<Value<'c>>>,
}

impl<'a, 'c> Waits<'a, 'c> {
    pub fn new(hooks: &'a Hooks<'a, 'c>, order: &'a Order<'c>, checks: bool) -> Self {
        let starts = vec![None; order.blocks.len()];
        Self {
            hooks,
            order,
            starts,
            end: 0,
            barriers: Vec::new(),
            replaced: Vec::new(),
            shuffles: checks.then(Vec::new),
        }
    }

    /// Instructions must come in the function's [`Order`].
    pub fn visit(&mut self, block: BlockId, instruction: Value<'c>) {
        self.starts[block].get_or_insert(self.hooks.next_site());
        let before = self.hooks.before(instruction);
        let (builder, word) = (&before.builder, self.hooks.module.context().int(32));
        let call = |hook, arguments: &[Value<'c>]| before.call(hook, SiteKind::Other, arguments);
        let result = match Builtin::called_by(instruction) {
            Some(Builtin::Barrier | Builtin::BarrierCount) => {
                self.barriers.push((block, instruction, self.hooks.next_site()));
                let vote = instruction.arguments().pop().map(|it| builder.resize(it, word));
                Some(call(Hook::Barrier, &[vote.unwrap_or(word.zero())]))
            }
            Some(Builtin::Warp(operation)) => {
                let given = instruction.arguments().into_iter().map(|it| builder.resize(it, word));
                let arguments = Vec::from_iter(given.chain([word.zero(); 3]).take(4));
                let result = before.call(Hook::Warp, SiteKind::Warp(operation), &arguments);
                if let (WarpOp::Shuffle(_), Some(shuffles)) = (operation, &mut self.shuffles) {
                    shuffles.push(result);
                }
                Some(result)
            }
            Some(Builtin::ActiveLanes) if self.order.is_kernel => Some(call(Hook::Rejoin, &[])),
            Some(Builtin::ActiveLanes) => {
                let lane = before.place_field(offset_of!(Place, lane), word);
                Some(
                    builder.shl(
                        word.constant(1),
                        builder.and(lane, word.constant((LANES - 1).into())),
                    ),
                )
            }
            Some(Builtin::SpaceOf) => Some(call(Hook::Space, &instruction.arguments())),
            Some(Builtin::Fault) => Some(call(Hook::Trap, &instruction.arguments())),
            _ => None,
        };
        self.replaced.extend(result.map(|result| (instruction, result)));
        if result.is_none() && self.order.is_kernel && observes_warp(instruction) {
            call(Hook::Rejoin, &[]);
        }
        if instruction.callee().is_some_and(|callee| !callee.is_declaration()) {
            call(Hook::Pass, &[]);
        }
        if instruction.next_instruction().is_none() {
            for header in self.order.repeated_by(block) {
                match (self.order.waits(header), self.order.keeps_step(header)) {
                    (true, _) => call(Hook::Yield, &[]),
                    (false, true) => call(Hook::Rejoin, &[]),
                    // A barrier is a chance to stop, too.
                    _ if self.barriers.last().is_some_and(|it| it.0 == block) => continue,
                    (false, false) => call(Hook::Pass, &[]),
                };
            }
        }
        self.end = self.hooks.next_site();
    }

    pub fn finish(self) {
        for &(block, barrier, site) in &self.barriers {
            let (beyond, calls) = (self.sites_beyond(block), self.hooks.add_calls(barrier));
            self.hooks.set_kind(site, SiteKind::Barrier { beyond, calls });
        }
        for (old, new) in self.replaced {
            if old.ty().is_void() { old.erase() } else { old.replace_with(new) }
        }
        if let Some(shuffles) = self.shuffles.filter(|it| !it.is_empty()) {
            super::shuffles::follow(self.hooks, self.order, shuffles);
        }
    }

    fn sites_beyond(&self, barrier: BlockId) -> Vec<Range<u32>> {
        let (is_beyond, mut ranges) = (self.order.beyond(barrier), Vec::<Range<u32>>::new());
        let start = |&block: &BlockId| self.starts[block].unwrap_or(self.end);
        let ends = self.order.blocks.iter().skip(1).map(start).chain([self.end]);
        for (block, end) in self.order.blocks.iter().zip(ends).filter(|it| is_beyond[*it.0]) {
            match ranges.last_mut() {
                Some(last) if last.end == start(block) => last.end = end,
                _ => ranges.push(start(block)..end),
            }
        }
        ranges
    }
}
