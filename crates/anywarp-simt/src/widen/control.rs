//! Control flow under masks.
//!
//! A node is written first, and then the nodes that it immediately dominates, in order. Lanes get from
//! one to another in one of two ways. If all the lanes that could arrive do so at once, the edge is
//! *direct*: a real jump. Otherwise it is *deferred*: the lanes are added to the target's mask, and the
//! target runs, if any have arrived, when control falls through to it. Uniform control flow thus
//! keeps its shape, and divergent control flow is laid out in a line with each part skippable.
//!
//! Phis become variables, so nothing else leaves a subtree of the dominator tree. A subtree can
//! therefore be written twice: without masks for a full warp, and with them for the rest.

use anywarp_llvm::{Block, Value};
use rustc_hash::FxHashMap;

use super::values::{PhiParts, Wide};
use super::{Mask, Widener};
use crate::analysis::cfg::{BlockId, Node};
use crate::code::{LIKELY, Variable};
use crate::ir;
use crate::remarks::Slowness;

/// How many of a kernel's instructions may be written a second time.
pub const SPARE_INSTRUCTIONS: usize = 2000;

/// Branch weights that keep a warp whose lanes disagree out of the way of one whose lanes agree.
const FORESEEN: [u32; 2] = [4, 1];

pub fn write(widener: Widener<'_, '_>) {
    let code = widener.code;
    let end = code.new_block();
    let mut writer =
        Writer { widener, landings: FxHashMap::default(), phis: FxHashMap::default(), end };
    writer.write_node(Node::block(0), Mask::full(code));
    code.continue_in(end);
}

/// The ways in which lanes have been sent to a node that is yet to be written, or to the top of a loop.
#[derive(Clone, Copy)]
struct Landing<'c> {
    /// All the lanes that could arrive.
    candidates: Mask<'c>,
    direct: Option<Block<'c>>,
    arrived: Variable<'c>,
    has_deferred: bool,
}

struct Writer<'a, 'c> {
    widener: Widener<'a, 'c>,
    landings: FxHashMap<Node, Landing<'c>>,
    phis: FxHashMap<Value<'c>, Vec<Variable<'c>>>,
    end: Block<'c>,
}

/// What a subtree holds, for deciding whether to write it twice.
#[derive(Default)]
struct Weight {
    instructions: usize,
    masked_accesses: usize,
}

impl<'c> Writer<'_, 'c> {
    fn write_node(&mut self, node: Node, mask: Mask<'c>) {
        let cfg = &self.widener.region.cfg;
        if let Some((blocks, exit)) = self.widener.scalar_side(node.first_block()) {
            if !self.widener.is_rare(blocks[0]) {
                let start = cfg.blocks[blocks[0]].first_ordinary();
                start.inspect(|&it| self.widener.remark(it, Slowness::Side));
            }
            return self.write_lane_by_lane(&blocks, &[exit], mask);
        }
        for &child in cfg.children(node) {
            self.open_landing(child, mask);
            // Else the last iteration's values would seem to be needed.
            for phi in cfg.blocks[child.first_block()].phis() {
                for variable in self.variables_of(phi) {
                    self.widener.code.set(variable, variable.ty.poison());
                }
            }
        }
        match node.is_loop() {
            true => self.write_loop(node.first_block(), mask),
            false => self.write_block(node.first_block(), mask),
        }
        for &child in cfg.children(node) {
            self.write_child(node, child);
        }
    }

    fn open_landing(&mut self, node: Node, candidates: Mask<'c>) {
        let arrived = self.widener.code.variable_from(candidates.0.ty().zero());
        self.landings
            .insert(node, Landing { candidates, direct: None, arrived, has_deferred: false });
    }

    fn write_child(&mut self, parent: Node, child: Node) {
        let (code, region) = (self.widener.code, self.widener.region);
        let Landing { candidates, direct, arrived, has_deferred } = self.landings[&child];
        let is_certain = region.cfg.post_dominator(parent) == Some(child);
        let keeps_lanes = !has_deferred || region.divergence.keeps_lanes(parent, child);
        let (body, after) = (code.new_block(), code.new_block());

        if has_deferred && !is_certain {
            let any = Mask(code.get(arrived)).any(code);
            match self.widener.is_rare(child.first_block()) {
                true => code.weighted_branch(code.not(any), after, body, LIKELY),
                false => code.branch(any, body, after),
            };
        } else if code.is_open() {
            code.jump(if has_deferred { body } else { after });
        }
        if let Some(direct) = direct {
            code.move_to_end(direct);
            if !keeps_lanes && candidates.is_full() && self.can_afford_twice(child) {
                self.write_node(child, candidates);
                code.continue_in(after);
            } else {
                code.set(arrived, candidates.0);
                code.jump(body);
            }
        }
        code.move_to_end(body);
        self.write_node(child, if keeps_lanes { candidates } else { Mask(code.get(arrived)) });
        code.continue_in(after);
    }

    fn write_loop(&mut self, header: BlockId, mut mask: Mask<'c>) {
        let (code, cfg) = (self.widener.code, &self.widener.region.cfg);
        let after = code.new_block();
        if !self.widener.region.divergence.divergent.contains(&Node::whole_loop(header)) {
            let top = self.start_iteration();
            self.write_iteration(header, mask, top, top, after);
            return code.move_to_end(after);
        }
        if self.widener.is_faster_lane_by_lane(header, mask) {
            let body = &cfg.loops[&header];
            let exit = cfg.exit_branches(header).next();
            exit.inspect(|&(_, branch)| self.widener.remark(branch, Slowness::Loop));
            self.write_lane_by_lane(&body.blocks, &body.exits, mask);
            return code.continue_in(after);
        }
        if mask.is_full()
            && self.widener.foresees_exits(header)
            && self.can_afford_twice(Node::block(header))
        {
            // Iterate without a mask until the first lane leaves.
            let (top, rest) = (self.start_iteration(), code.new_block());
            let Some(remaining) = self.write_iteration(header, mask, top, rest, after) else {
                code.move_to_end(rest);
                code.unreachable();
                return code.move_to_end(after);
            };
            code.move_to_end(rest);
            mask = remaining;
        }
        let running = code.variable_from(mask.0);
        let (top, again) = (self.start_iteration(), code.new_block());
        let remaining = self.write_iteration(header, Mask(code.get(running)), top, again, after);
        code.move_to_end(again);
        remaining.inspect(|remaining| code.set(running, remaining.0));
        code.jump(top);
        code.move_to_end(after);
    }

    fn write_lane_by_lane(&mut self, blocks: &[BlockId], exits: &[BlockId], mask: Mask<'c>) {
        self.read_phis(blocks[0]);
        for (exit, lanes, values) in self.widener.run_lane_by_lane(blocks, exits, mask) {
            self.send(self.widener.region.cfg.entry_node(exit), lanes, false, &values);
        }
    }

    fn start_iteration(&self) -> Block<'c> {
        let top = self.widener.code.new_block();
        self.widener.code.continue_in(top);
        top
    }

    /// Goes to `top` if all lanes of `mask` iterate again, to `some` if fewer may, and else to `none`.
    /// Returns the lanes for `some`, if it can be reached.
    fn write_iteration(
        &mut self,
        header: BlockId,
        mask: Mask<'c>,
        top: Block<'c>,
        some: Block<'c>,
        none: Block<'c>,
    ) -> Option<Mask<'c>> {
        let (code, node) = (self.widener.code, Node::block(header));
        self.open_landing(node, mask);
        self.landings.entry(node).and_modify(|landing| landing.direct = Some(top));
        self.write_node(node, mask);
        let landing = self.landings[&node];
        if !landing.has_deferred {
            code.continue_in(none);
            return None;
        }
        let remaining = Mask(code.get(landing.arrived));
        code.branch(remaining.any(code), some, none);
        Some(remaining)
    }

    /// Returns how many there are.
    fn read_phis(&mut self, block: BlockId) -> usize {
        let phis = self.widener.region.cfg.blocks[block].phis();
        for &phi in &phis {
            let parts =
                self.variables_of(phi).into_iter().map(|v| self.widener.code.get(v)).collect();
            self.widener.values.insert(phi, Wide::from_parts(self.widener.shape(phi), parts));
        }
        phis.len()
    }

    fn write_block(&mut self, block: BlockId, mask: Mask<'c>) {
        let (code, cfg) = (self.widener.code, &self.widener.region.cfg);
        let mut instructions = cfg.blocks[block].instructions().split_off(self.read_phis(block));
        let condition = instructions.pop().and_then(Value::branch_condition);
        self.widener.write_instructions(&instructions, mask);
        match (condition, cfg.successors[block].as_slice()) {
            (Some(condition), &[yes, no]) => self.write_branch(block, condition, [yes, no], mask),
            (_, &[only]) => self.write_edge(block, only, mask),
            _ if mask.is_full() => _ = code.jump(self.end),
            _ => {}
        }
    }

    fn write_branch(
        &mut self,
        from: BlockId,
        condition: Value<'c>,
        to: [BlockId; 2],
        mask: Mask<'c>,
    ) {
        let code = self.widener.code;
        let after = code.new_block();
        if self.widener.shape(condition).is_uniform() {
            let sides = [code.new_block(), code.new_block()];
            code.branch(self.widener.scalar(condition), sides[0], sides[1]);
            for (side, target) in sides.into_iter().zip(to) {
                code.move_to_end(side);
                self.write_edge(from, target, mask);
                code.continue_in(after);
            }
            return;
        }
        let foresight = self.widener.foresight_of(condition);
        for (all_go, target) in [foresight.always, foresight.never].into_iter().zip(to) {
            let Some(all_go) = all_go else { continue };
            let (taken, otherwise) = (code.new_block(), code.new_block());
            code.weighted_branch(all_go, taken, otherwise, FORESEEN);
            code.move_to_end(taken);
            self.write_edge(from, target, mask);
            code.continue_in(after);
            code.move_to_end(otherwise);
        }
        let condition = code.freeze(self.widener.vector(condition));
        self.write_edge(from, to[0], mask.and(code, condition));
        self.write_edge(from, to[1], mask.and(code, code.not(condition)));
        code.continue_in(after);
    }

    fn write_edge(&mut self, from: BlockId, to: BlockId, mask: Mask<'c>) {
        let (widener, cfg) = (&self.widener, &self.widener.region.cfg);
        let parts = |phi: Value<'c>| {
            let (value, _) =
                phi.incoming().into_iter().find(|&(_, block)| block == cfg.blocks[from])?;
            Some((phi, widener.parts(value, widener.shape(phi))))
        };
        let values: Vec<_> = cfg.blocks[to].phis().into_iter().filter_map(parts).collect();
        let is_back_edge = to <= from;
        self.send(
            if is_back_edge { Node::block(to) } else { cfg.entry_node(to) },
            mask,
            is_back_edge,
            &values,
        );
    }

    /// Sends the lanes of `mask`, which may be none, to `node` with the parts of each of its phis.
    fn send(&mut self, node: Node, mask: Mask<'c>, is_back_edge: bool, values: &[PhiParts<'c>]) {
        let (code, mut landing) = (self.widener.code, self.landings[&node]);
        let is_direct = mask == landing.candidates;
        // A loop has one back edge, and the lanes that have left it no longer need its phis.
        let is_only_writer = is_direct || is_back_edge;
        for (phi, parts) in values {
            for (variable, &part) in self.variables_of(*phi).into_iter().zip(parts) {
                match is_only_writer || self.widener.shape(*phi).pattern().is_some() {
                    true => code.set(variable, part),
                    false => code.update(variable, |old| mask.blend(code, part, old)),
                }
            }
        }
        if is_direct {
            code.jump(*landing.direct.get_or_insert_with(|| code.new_block()));
        } else {
            code.update(landing.arrived, |earlier| code.or(earlier, mask.0));
            landing.has_deferred = true;
        }
        self.landings.insert(node, landing);
    }

    fn variables_of(&mut self, phi: Value<'c>) -> Vec<Variable<'c>> {
        let (code, shape) = (self.widener.code, self.widener.shape(phi));
        let declare = || {
            Wide::part_types(code, phi.ty(), shape)
                .into_iter()
                .map(|ty| code.variable(ty))
                .collect()
        };
        self.phis.entry(phi).or_insert_with(declare).clone()
    }

    /// Decides whether a subtree gains enough from an unmasked copy, and if so pays for it.
    fn can_afford_twice(&self, node: Node) -> bool {
        let spare = &self.widener.frame.spare_instructions;
        let mut weight = Weight::default();
        let affordable = self.weigh(node, spare.get(), &mut weight) && weight.masked_accesses > 0;
        if affordable {
            spare.set(spare.get() - weight.instructions);
        }
        affordable
    }

    /// Returns false as soon as the subtree is seen to exceed `limit` instructions.
    fn weigh(&self, node: Node, limit: usize, weight: &mut Weight) -> bool {
        let cfg = &self.widener.region.cfg;
        if node.is_loop() {
            if !self.weigh(Node::block(node.first_block()), limit, weight) {
                return false;
            }
        } else {
            let instructions = cfg.blocks[node.first_block()].instructions();
            let addresses =
                instructions.iter().filter_map(|&instruction| ir::accessed(instruction));
            weight.masked_accesses +=
                addresses.filter(|&(a, _)| !self.widener.shape(a).is_uniform()).count();
            weight.instructions += instructions.len();
        }
        weight.instructions <= limit
            && cfg.children(node).iter().all(|&c| self.weigh(c, limit, weight))
    }
}
