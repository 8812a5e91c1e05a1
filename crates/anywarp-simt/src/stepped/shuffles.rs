//! Computes a [`Doubt`](anywarp_core::stepped_abi::Doubt) beside each value that comes of a shuffle, up
//! to where the value matters. Code may read an inactive lane and then drop the result, as a reduction
//! over a partial warp does.

use anywarp_core::stepped_abi::{Hook, SiteKind};
use anywarp_llvm::{Block, Builder, Opcode, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::hooks::Hooks;
use super::order::Order;
use crate::intrinsic;

/// The operand of a shuffle's hook that is passed to another lane.
const SHUFFLED: usize = 3;

/// `shuffles` are the calls of their hook in one function.
pub fn follow<'c>(hooks: &Hooks<'_, 'c>, order: &Order<'c>, shuffles: Vec<Value<'c>>) {
    let (derived, shuffles) = (derived_from(&shuffles), FxHashSet::from_iter(shuffles));
    let mut doubts = Doubts { hooks, of: FxHashMap::default() };
    let mut phis = Vec::new();
    for (_, instruction) in order.instructions() {
        let mut operands = instruction.operands();
        if instruction.is(Opcode::LLVMPHI) {
            if derived.contains(&instruction) {
                let doubt = hooks.before(instruction).builder.phi(doubts.none().ty(), &[]);
                doubts.of.insert(instruction, doubt);
                phis.push((instruction, doubt));
            }
        } else if shuffles.contains(&instruction) {
            doubts.shuffle(instruction, operands.remove(SHUFFLED));
            doubts.matter(instruction, &operands);
        } else if derived.contains(&instruction) {
            doubts.compute(instruction, &operands);
        } else if join_of_choice(instruction).is_none() {
            doubts.matter(instruction, &operands);
        }
    }
    for (phi, doubt) in phis {
        // A block that comes twice must bring the same value.
        let mut brought = FxHashMap::default();
        for (value, from) in phi.incoming() {
            let incoming = brought.entry(from).or_insert_with(|| {
                let condition = choice_on_edge(from, phi.block());
                let sources = Vec::from_iter(condition.into_iter().chain([value]));
                let greatest = |end| doubts.greatest(&hooks.before(end).builder, &sources);
                from.terminator().and_then(greatest).unwrap_or(doubts.none())
            });
            doubt.add_incoming(*incoming, from);
        }
    }
}

struct Doubts<'a, 'c> {
    hooks: &'a Hooks<'a, 'c>,
    of: FxHashMap<Value<'c>, Value<'c>>,
}

impl<'c> Doubts<'_, 'c> {
    fn none(&self) -> Value<'c> {
        self.hooks.module.context().const_i64(0)
    }

    fn get(&self, value: Value<'c>) -> Value<'c> {
        self.of.get(&value).copied().unwrap_or(self.none())
    }

    fn greater(&self, builder: &Builder<'c>, one: Value<'c>, other: Value<'c>) -> Value<'c> {
        builder.call(self.hooks.module.intrinsic("llvm.umax", &[one.ty()]), &[one, other])
    }

    fn greatest(&self, builder: &Builder<'c>, values: &[Value<'c>]) -> Option<Value<'c>> {
        let doubts = values.iter().filter_map(|it| self.of.get(it).copied());
        doubts.reduce(|one, other| self.greater(builder, one, other))
    }

    fn shuffle(&mut self, shuffle: Value<'c>, shuffled: Value<'c>) {
        self.hooks.before(shuffle).call(Hook::Give, SiteKind::Other, &[self.get(shuffled)]);
        if let Some(next) = shuffle.next_instruction() {
            self.of.insert(shuffle, self.hooks.before(next).call(Hook::Take, SiteKind::Other, &[]));
        }
    }

    fn compute(&mut self, instruction: Value<'c>, operands: &[Value<'c>]) {
        let builder = &self.hooks.before(instruction).builder;
        let doubt = match *operands {
            [choice, yes, no] if instruction.is(Opcode::LLVMSelect) && !choice.ty().is_vector() => {
                // The host decodes a doubt, so it may not be poison.
                let chosen = builder.select(builder.freeze(choice), self.get(yes), self.get(no));
                Some(self.greater(builder, self.get(choice), chosen))
            }
            _ => self.greatest(builder, operands),
        };
        self.of.extend(doubt.map(|doubt| (instruction, doubt)));
    }

    fn matter(&self, user: Value<'c>, operands: &[Value<'c>]) {
        if operands.iter().any(|it| self.of.contains_key(it)) {
            let before = self.hooks.before(user);
            let doubt = self.greatest(&before.builder, operands).unwrap_or(self.none());
            before.call(Hook::Use, SiteKind::Other, &[doubt]);
        }
    }
}

/// The values that are computed or chosen from the shuffles' results.
fn derived_from<'c>(shuffles: &[Value<'c>]) -> FxHashSet<Value<'c>> {
    let (mut pending, mut derived) = (shuffles.to_vec(), FxHashSet::default());
    while let Some(value) = pending.pop() {
        for user in value.users() {
            let results = match join_of_choice(user) {
                Some(join) => join.phis(),
                None => Vec::from_iter(only_computes(user).then_some(user)),
            };
            pending.extend(results.into_iter().filter(|&it| derived.insert(it)));
        }
    }
    derived
}

fn only_computes(instruction: Value<'_>) -> bool {
    use Opcode::*;
    match instruction.opcode() {
        Some(LLVMCall) => intrinsic::is_lanewise(instruction),
        Some(LLVMLoad | LLVMAtomicRMW | LLVMAtomicCmpXchg | LLVMAlloca) => false,
        _ => !instruction.ty().is_void(),
    }
}

/// Where the arms of a branch meet, if it only chooses between values, as in `a > b ? a : b`.
fn join_of_choice(branch: Value<'_>) -> Option<Block<'_>> {
    branch.is(Opcode::LLVMBr).then_some(())?;
    let [yes, no] = branch.successors()[..] else { return None };
    let [yes, no] = [yes, no].map(|it| after_arm(it).unwrap_or(it));
    (yes == no).then_some(yes)
}

/// Where a block leads, if it has one way in, one way out and no effect.
fn after_arm(block: Block<'_>) -> Option<Block<'_>> {
    let ([next], [_]) = (&block.successors()[..], &block.predecessors()[..]) else { return None };
    let has_no_effect = |it: Value<'_>| only_computes(it) || Some(it) == block.terminator();
    block.instructions().into_iter().all(has_no_effect).then_some(*next)
}

/// The condition of the choice that ends with this edge.
fn choice_on_edge<'c>(from: Block<'c>, join: Block<'c>) -> Option<Value<'c>> {
    let start = if after_arm(from).is_some() { from.predecessors()[0] } else { from };
    start.terminator().filter(|&it| join_of_choice(it) == Some(join))?.branch_condition()
}
