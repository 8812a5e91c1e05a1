//! A reducible function's blocks, dominators and loops, and the acyclic view that masking needs.
//!
//! Each loop body, and the function itself, is a *level*: an acyclic graph whose nodes are its own
//! blocks and its directly nested loops. Back edges and exits leave the level.

use anywarp_llvm::{Block, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// A block's position in reverse post-order. A loop is named by its header's.
pub type BlockId = usize;

/// A block or a whole loop. Nodes of one level are ordered topologically.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node(usize);

impl Node {
    pub fn block(block: BlockId) -> Self {
        Self(2 * block + 1)
    }

    pub fn whole_loop(header: BlockId) -> Self {
        Self(2 * header)
    }

    pub fn first_block(self) -> BlockId {
        self.0 / 2
    }

    pub fn is_loop(self) -> bool {
        self.0.is_multiple_of(2)
    }
}

#[derive(Default)]
pub struct Loop {
    pub parent: Option<BlockId>,
    /// In order, those of nested loops included.
    pub blocks: Vec<BlockId>,
    pub latches: Vec<BlockId>,
    /// The blocks outside that it branches to.
    pub exits: Vec<BlockId>,
}

pub struct Cfg<'c> {
    /// The reachable blocks.
    pub blocks: Vec<Block<'c>>,
    pub successors: Vec<Vec<BlockId>>,
    pub predecessors: Vec<Vec<BlockId>>,
    pub loops: FxHashMap<BlockId, Loop>,
    pub innermost_loop: Vec<Option<BlockId>>,
    ids: FxHashMap<Block<'c>, BlockId>,
    dominator: Vec<BlockId>,
    post_dominator: Vec<Option<Node>>,
    children: Vec<Vec<Node>>,
}

impl<'c> Cfg<'c> {
    pub fn new(function: Value<'c>) -> Self {
        let blocks = reverse_post_order(function.entry_block(), Block::successors);
        let ids: FxHashMap<_, _> = blocks.iter().copied().zip(0..).collect();
        let successors: Vec<Vec<_>> = blocks
            .iter()
            .map(|block| block.successors().iter().map(|s| ids[s]).collect())
            .collect();
        let mut predecessors = vec![Vec::new(); blocks.len()];
        for (block, targets) in successors.iter().enumerate() {
            targets.iter().for_each(|&target| predecessors[target].push(block));
        }
        let mut cfg = Self {
            innermost_loop: vec![None; blocks.len()],
            dominator: vec![0; blocks.len()],
            post_dominator: vec![None; 2 * blocks.len()],
            children: vec![Vec::new(); 2 * blocks.len()],
            loops: FxHashMap::default(),
            blocks,
            successors,
            predecessors,
            ids,
        };
        cfg.find_dominators();
        cfg.find_loops();
        cfg.find_post_dominators();
        cfg.find_children();
        cfg
    }

    /// `None` for an unreachable block.
    pub fn id(&self, block: Block<'c>) -> Option<BlockId> {
        self.ids.get(&block).copied()
    }

    pub fn dominates(&self, above: BlockId, mut block: BlockId) -> bool {
        while block > above {
            block = self.dominator[block];
        }
        block == above
    }

    pub fn loop_contains(&self, header: BlockId, block: BlockId) -> bool {
        self.loops[&header].blocks.binary_search(&block).is_ok()
    }

    pub fn leaves_loop(&self, header: BlockId, block: BlockId) -> bool {
        self.successors[block].iter().any(|&target| !self.loop_contains(header, target))
    }

    /// The branches that can leave a loop, with their blocks.
    pub fn exit_branches(&self, header: BlockId) -> impl Iterator<Item = (BlockId, Value<'c>)> {
        let exiting =
            self.loops[&header].blocks.iter().filter(move |&&b| self.leaves_loop(header, b));
        exiting.filter_map(|&block| Some((block, self.blocks[block].terminator()?)))
    }

    /// The node through which `block` is entered from before it.
    pub fn entry_node(&self, block: BlockId) -> Node {
        if self.loops.contains_key(&block) { Node::whole_loop(block) } else { Node::block(block) }
    }

    /// The loop whose level holds `node`.
    pub fn level(&self, node: Node) -> Option<BlockId> {
        match node.is_loop() {
            true => self.loops[&node.first_block()].parent,
            false => self.innermost_loop[node.first_block()],
        }
    }

    pub fn targets(&self, node: Node) -> &[BlockId] {
        match node.is_loop() {
            true => &self.loops[&node.first_block()].exits,
            false => &self.successors[node.first_block()],
        }
    }

    /// The successors of `node` in its level; `None` stands for leaving the level.
    pub fn next_nodes(&self, node: Node) -> impl Iterator<Item = Option<Node>> {
        let level = self.level(node);
        self.targets(node).iter().map(move |&target| {
            let leaves = level.is_some_and(|l| target == l || !self.loop_contains(l, target));
            (!leaves).then(|| self.entry_node(target))
        })
    }

    /// The first node of the level through which every path from `node` goes.
    pub fn post_dominator(&self, node: Node) -> Option<Node> {
        self.post_dominator[node.0]
    }

    /// The nodes of the level that `node` immediately dominates, in order.
    pub fn children(&self, node: Node) -> &[Node] {
        &self.children[node.0]
    }

    /// In a reducible graph, forward edges alone decide dominance, so one pass is enough.
    fn find_dominators(&mut self) {
        for block in 1..self.blocks.len() {
            let common = |mut a: BlockId, mut b: BlockId| {
                while a != b {
                    if a > b { a = self.dominator[a] } else { b = self.dominator[b] }
                }
                a
            };
            let earlier = self.predecessors[block].iter().copied().filter(|&from| from < block);
            self.dominator[block] = earlier.reduce(common).unwrap_or(0);
        }
    }

    fn find_loops(&mut self) {
        for header in 0..self.blocks.len() {
            let latches: Vec<_> =
                self.predecessors[header].iter().copied().filter(|&from| from >= header).collect();
            if latches.is_empty() {
                continue;
            }
            let mut inside = FxHashSet::from_iter([header]);
            let mut pending = latches.clone();
            while let Some(block) = pending.pop() {
                if inside.insert(block) {
                    pending.extend(&self.predecessors[block]);
                }
            }
            let mut blocks = Vec::from_iter(inside.iter().copied());
            blocks.sort_unstable();
            let targets = blocks.iter().flat_map(|&block| &self.successors[block]).copied();
            let mut exits: Vec<_> = targets.filter(|target| !inside.contains(target)).collect();
            exits.sort_unstable();
            exits.dedup();
            let parent = self.innermost_loop[header];
            blocks.iter().for_each(|&block| self.innermost_loop[block] = Some(header));
            self.loops.insert(header, Loop { parent, blocks, latches, exits });
        }
    }

    fn find_post_dominators(&mut self) {
        for node in (0..self.post_dominator.len()).rev().map(Node) {
            if node.is_loop() && !self.loops.contains_key(&node.first_block()) {
                continue;
            }
            let common = |a: Option<Node>, b: Option<Node>| {
                let (mut a, mut b) = (a?, b?);
                while a != b {
                    if a < b { a = self.post_dominator(a)? } else { b = self.post_dominator(b)? }
                }
                Some(a)
            };
            self.post_dominator[node.0] = self.next_nodes(node).reduce(common).flatten();
        }
    }

    fn find_children(&mut self) {
        for block in 1..self.blocks.len() {
            let node = self.entry_node(block);
            let mut parent = Node::block(self.dominator[block]);
            while let Some(header) = self.level(parent).filter(|&l| Some(l) != self.level(node)) {
                parent = Node::whole_loop(header);
            }
            self.children[parent.0].push(node);
        }
    }
}

/// The items reachable from `roots`, each before those it leads to, except along cycles.
pub fn reverse_post_order<T: Copy + Eq + std::hash::Hash>(
    roots: impl IntoIterator<Item = T>,
    successors: impl Fn(T) -> Vec<T>,
) -> Vec<T> {
    let (mut order, mut seen) = (Vec::new(), FxHashSet::default());
    let mut stack = vec![(None, Vec::from_iter(roots))];
    while let Some((item, pending)) = stack.last_mut() {
        match pending.pop() {
            Some(next) if seen.insert(next) => stack.push((Some(next), successors(next))),
            Some(_) => {}
            None => {
                order.extend(*item);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}
