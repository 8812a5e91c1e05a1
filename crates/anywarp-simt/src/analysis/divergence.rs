//! Where a warp's lanes part and meet again, and with that the shape of every value.
//!
//! The function must be reducible, with two-way branches, simplified loops and LCSSA form.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use anywarp_llvm::{Opcode, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::cfg::{BlockId, Cfg, Node};
use super::shape::Shape;
use super::shape_rules::{Inputs, Shapes};

pub struct Divergence<'c> {
    pub shapes: Shapes<'c>,
    /// Blocks whose branch, and loops whose exits, the lanes of a warp may take differently.
    pub divergent: FxHashSet<Node>,
    /// Blocks that lanes reach along different paths, or after different numbers of iterations.
    pub joins: FxHashSet<BlockId>,
    /// For each node that only some lanes reach, the last node of its level at which others left.
    narrowed_by: FxHashMap<Node, Node>,
}

impl<'c> Divergence<'c> {
    pub fn new(cfg: &Cfg<'c>, inputs: &Inputs<'_>) -> Self {
        let mut analysis = Self {
            shapes: Shapes::default(),
            divergent: FxHashSet::default(),
            joins: FxHashSet::default(),
            narrowed_by: FxHashMap::default(),
        };
        let instructions: Vec<_> = cfg.blocks.iter().map(|block| block.instructions()).collect();
        // Only phis and divergence carry facts backwards, and both only ever get less precise.
        while analysis.sweep(cfg, inputs, &instructions) {}
        analysis
    }

    /// Whether `child` is reached by all the lanes that ran its `parent`, or else by none.
    pub fn keeps_lanes(&self, parent: Node, child: Node) -> bool {
        self.narrowed_by.get(&child).is_none_or(|&source| source < parent)
    }

    /// Whether only some of the lanes that entered the function may reach `block` together.
    pub fn is_narrowed(&self, cfg: &Cfg<'c>, block: BlockId) -> bool {
        let enclosing = |&node: &Node| cfg.level(node).map(Node::whole_loop);
        std::iter::successors(Some(Node::block(block)), enclosing).any(|node| {
            self.narrowed_by.contains_key(&node) || node.is_loop() && self.divergent.contains(&node)
        })
    }

    /// Returns whether another sweep is needed.
    fn sweep(&mut self, cfg: &Cfg<'c>, inputs: &Inputs<'_>, code: &[Vec<Value<'c>>]) -> bool {
        let mut changed = false;
        for (block, instructions) in code.iter().enumerate() {
            for &instruction in instructions {
                if instruction.is(Opcode::LLVMPHI) {
                    let shape = match self.joins.contains(&block) {
                        true => Shape::Varying,
                        false => self.shapes.of_phi(instruction),
                    };
                    changed |= self.shapes.set(instruction, shape);
                } else if let Some(condition) = instruction.branch_condition() {
                    if !self.shapes.of(condition).is_uniform() {
                        changed |= self.diverge_at(cfg, Node::block(block));
                    }
                } else if !instruction.ty().is_void() {
                    self.shapes.set(instruction, self.shapes.derive(instruction, inputs));
                }
            }
        }
        changed
    }

    /// Follows the lanes that part at `source` until they must have met. Returns whether it is new.
    fn diverge_at(&mut self, cfg: &Cfg<'c>, source: Node) -> bool {
        if !self.divergent.insert(source) {
            return false;
        }
        if source.is_loop() {
            self.joins.extend(cfg.targets(source));
        }
        // Each node is labelled with the last node that all paths to it from `source` share.
        let mut labels: BTreeMap<_, _> = cfg.next_nodes(source).flatten().map(|n| (n, n)).collect();
        let meeting = cfg.post_dominator(source);
        while let Some((node, label)) = labels.pop_first().filter(|&(n, _)| Some(n) != meeting) {
            let latest = self.narrowed_by.entry(node).or_insert(source);
            *latest = source.max(*latest);
            for next in cfg.next_nodes(node).flatten() {
                match labels.entry(next) {
                    Entry::Vacant(entry) => _ = entry.insert(label),
                    Entry::Occupied(mut entry) if *entry.get() != label => {
                        entry.insert(next);
                        self.joins.insert(next.first_block());
                    }
                    Entry::Occupied(_) => {}
                }
            }
        }
        if let (None, Some(header)) = (meeting, cfg.level(source)) {
            self.diverge_at(cfg, Node::whole_loop(header));
        }
        true
    }
}
