//! Turns a branch whose one side only reports a failure, and traps, into one instruction.
//!
//! As control flow, each bounds check or `assert` would part a warp's lanes: what follows would need
//! masks, and a loop around it would count as divergent. But a trap ends the launch, so either all
//! lanes go on or none does. The side becomes a function, and the branch a *check*: a call of it whose
//! first argument says whether the thread fails.

use anywarp_llvm::{AttributePlace, Block, Builder, Module, Opcode, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::cfg::reverse_post_order;
use crate::builtin::Builtin;
use crate::ir;

/// Control flow must have only two-way branches. Returns whether it has changed.
pub fn run<'c>(module: &Module<'c>, kernel: Value<'c>) -> bool {
    let sides = Vec::from_iter(kernel.blocks().into_iter().filter(|&block| only_fails(block)));
    let all_sides = FxHashSet::from_iter(sides.iter().copied());
    let mut has_changed = false;
    for side in sides {
        let mut branches = Vec::from_iter(side.predecessors().into_iter().map(Block::terminator));
        let goes_on = |branch: &Option<Value<'c>>| {
            branch.is_some_and(|it| it.successors().iter().any(|to| !all_sides.contains(to)))
        };
        if branches.is_empty() || !branches.iter().all(goes_on) {
            continue;
        }
        let (function, inputs) = outline(module, side, &all_sides);
        for branch in branches.drain(..).flatten() {
            let (builder, from) = (Builder::before(module.context(), branch), branch.block());
            let (Some(condition), &[yes, no]) =
                (branch.branch_condition(), &branch.successors()[..])
            else {
                continue;
            };
            let (fails, onward) =
                if yes == side { (condition, no) } else { (builder.not(condition), yes) };
            let given = |&input: &Value<'c>| {
                let incoming =
                    (input.is(Opcode::LLVMPHI) && input.block() == side).then(|| input.incoming());
                incoming.into_iter().flatten().find(|it| it.1 == from).map_or(input, |it| it.0)
            };
            builder.call(
                function,
                &Vec::from_iter([fails].into_iter().chain(inputs.iter().map(given))),
            );
            builder.jump(onward);
            branch.erase();
        }
        side.instructions().into_iter().rev().for_each(Value::erase);
        Builder::at_end(module.context(), side).unreachable();
        has_changed = true;
    }
    has_changed
}

/// Whether the block ends in a trap, and needs no other thread before that.
fn only_fails(block: Block<'_>) -> bool {
    let instructions = block.instructions();
    let [.., trap, end] = instructions[..] else { return false };
    let needs_others = |it: Value<'_>| {
        Builtin::called_by(it).is_some_and(|it| it.synchronises() || it == Builtin::ActiveLanes)
    };
    end.is(Opcode::LLVMUnreachable)
        && Builtin::called_by(trap) == Some(Builtin::Trap)
        && !instructions.into_iter().any(needs_others)
}

/// Gives a function that does what `side` does, and the values that it takes after the condition.
fn outline<'c>(
    module: &Module<'c>,
    side: Block<'c>,
    all_sides: &FxHashSet<Block<'c>>,
) -> (Value<'c>, Vec<Value<'c>>) {
    let is_own =
        |it: Value<'c>| it.is_instruction() && it.block() == side && !it.is(Opcode::LLVMPHI);
    let (mut inputs, mut repeated, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
    let body = Vec::from_iter(side.instructions().into_iter().filter(|&it| is_own(it)));
    for operand in body.iter().flat_map(|it| it.operands()) {
        match fixed_address(operand, all_sides) {
            _ if is_own(operand) || operand.is_constant() => {}
            Some(steps) => repeated.extend(steps.into_iter().filter(|&it| seen.insert(it))),
            None => inputs.extend(seen.insert(operand).then_some(operand)),
        }
    }
    let context = module.context();
    let types = Vec::from_iter([context.int(1)].into_iter().chain(inputs.iter().map(|it| it.ty())));
    let function = module.add_function("check", context.void().function(&types));
    function.internalise();
    function.add_attribute(AttributePlace::Function, context.string_attribute(ir::CHECK, ""));
    let builder = Builder::at_end(context, function.append_block());
    let mut copies =
        FxHashMap::from_iter(inputs.iter().copied().zip(function.parameters().split_off(1)));
    for original in repeated.into_iter().chain(body) {
        let copy = original.clone_instruction();
        for (index, operand) in (0..).zip(original.operands()) {
            copies.get(&operand).inspect(|&&it| copy.set_operand(index, it));
        }
        copies.insert(original, builder.insert(copy));
    }
    (function, inputs)
}

/// The steps that compute an address in the module's state, or in a variable that only failing sides
/// use. The function can take them itself, so that the kernel holds nothing for it.
fn fixed_address<'c>(address: Value<'c>, sides: &FxHashSet<Block<'c>>) -> Option<Vec<Value<'c>>> {
    let is_step = |it: Value<'c>| {
        (it.is(Opcode::LLVMGetElementPtr) || it.is(Opcode::LLVMAddrSpaceCast))
            && it.operands()[1..].iter().all(|index| index.is_constant())
    };
    let back = |&it: &Value<'c>| is_step(it).then(|| it.operand(0));
    let mut steps = Vec::from_iter(std::iter::successors(Some(address), back));
    steps.reverse();
    let is_for_failing = |variable: Value<'c>| {
        let onward =
            |it: Value<'c>| if it == variable || is_step(it) { it.users() } else { vec![] };
        let mut uses = reverse_post_order([variable], onward).into_iter().skip(1);
        uses.all(|it| is_step(it) || sides.contains(&it.block()) && !it.is(Opcode::LLVMPHI))
    };
    let base = *steps.first()?;
    let is_fixed = Builtin::called_by(base) == Some(Builtin::State)
        || base.is(Opcode::LLVMAlloca) && is_for_failing(base);
    is_fixed.then_some(steps)
}
