//! Runs an inner loop that only computes once for each slice, so that its state stays in registers.
//!
//! The vectoriser's code is right for any set of active lanes, so a slice may test its own part of a
//! mask, and leave a divergent loop as soon as its own lanes have.

use anywarp_llvm::{Block, Builder, IntTest, Module, Opcode, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Slice, is_lanewise, is_wide, join, pressure, slice_count, splat_of};
use crate::analysis::cfg::Cfg;
use crate::{Simd, intrinsic, ir};

/// A loop in LLVM's simple and closed forms, whose one exit's phis are all that it gives.
struct Loop<'c> {
    /// The header comes first.
    blocks: Vec<Block<'c>>,
    before: Block<'c>,
    exit: Block<'c>,
}

pub(super) fn run<'c>(module: &Module<'c>, function: Value<'c>, simd: Simd, observes_warp: bool) {
    let cfg = Cfg::new(function);
    for header in 0..cfg.blocks.len() {
        let Some(found) = cfg.loops.get(&header) else { continue };
        let is_inner = found.blocks.iter().all(|&it| cfg.innermost_loop[it] == Some(header));
        let is_dedicated =
            |exit: usize| cfg.predecessors[exit].iter().all(|it| found.blocks.contains(it));
        // An earlier loop's exit may be this one's way in, which stays the same block.
        let entries =
            Vec::from_iter(cfg.predecessors[header].iter().filter(|&&from| from < header));
        let (&[&before], &[exit], true) = (&entries[..], &found.exits[..], is_inner) else {
            continue;
        };
        let blocks = Vec::from_iter(found.blocks.iter().map(|&it| cfg.blocks[it]));
        let found = Loop { blocks, before: cfg.blocks[before], exit: cfg.blocks[exit] };
        let count = found.slice_count(simd, observes_warp);
        if count > 1 && is_dedicated(exit) && cfg.successors[before].len() == 1 {
            found.slice(module, count);
        }
    }
}

/// Whether it turns a mask into bits, only to see if none or all are set.
fn is_mask_test(instruction: Value<'_>) -> bool {
    let is_test = |user: Value<'_>| {
        user.is(Opcode::LLVMICmp)
            && user.block() == instruction.block()
            && matches!(user.int_test(), IntTest::LLVMIntEQ | IntTest::LLVMIntNE)
            && matches!(user.operand(1).as_i64(), Some(0 | -1))
    };
    instruction.is(Opcode::LLVMBitCast)
        && is_wide(instruction.operand(0))
        && instruction.ty().int_bits() == Some(crate::LANES)
        && instruction.users().into_iter().all(is_test)
}

fn is_part_of_splat(instruction: Value<'_>) -> bool {
    splat_of(instruction).is_some()
        || instruction.is(Opcode::LLVMInsertElement)
            && instruction.users().into_iter().all(|user| splat_of(user).is_some() && is_wide(user))
}

/// The loads, insertions and shuffles that put a warp's vector together from pieces. Each slice repeats
/// them, and LLVM drops the parts that it does not use.
fn assembling<'c>(instructions: &[Value<'c>]) -> FxHashSet<Value<'c>> {
    use Opcode::*;
    let (inside, mut found) = (FxHashSet::from_iter(instructions), FxHashSet::default());
    for &instruction in instructions.iter().filter(|it| it.ty().is_vector()) {
        let is_at_hand =
            |it: &Value<'c>| !it.ty().is_vector() || !inside.contains(it) || found.contains(it);
        let moves = match instruction.opcode() {
            Some(LLVMLoad) => ir::is_plain_access(instruction),
            opcode => matches!(opcode, Some(LLVMInsertElement | LLVMShuffleVector)),
        };
        if moves && instruction.operands().iter().all(is_at_hand) {
            found.insert(instruction);
        }
    }
    found
}

fn can_slice(instruction: Value<'_>) -> bool {
    use Opcode::*;
    let is_scalar = |value: &Value<'_>| !value.ty().is_vector();
    let has_only_scalars = is_scalar(&instruction) && instruction.operands().iter().all(is_scalar);
    match instruction.opcode() {
        _ if is_lanewise(instruction) || is_mask_test(instruction) => true,
        _ if is_wide(instruction) && is_part_of_splat(instruction) => true,
        Some(LLVMLoad) if is_wide(instruction) => {
            ir::is_plain_access(instruction) && ir::lane_bytes(instruction.ty().scalar()).is_some()
        }
        Some(LLVMLoad) => ir::is_plain_access(instruction) && has_only_scalars,
        Some(LLVMPHI) => is_wide(instruction) || has_only_scalars,
        Some(LLVMCall) => has_only_scalars && intrinsic::is_lanewise(instruction),
        Some(LLVMStore | LLVMFence | LLVMAtomicRMW | LLVMAtomicCmpXchg | LLVMAlloca) => false,
        _ => has_only_scalars,
    }
}

impl<'c> Loop<'c> {
    fn instructions(&self) -> Vec<Value<'c>> {
        self.blocks.iter().flat_map(|block| block.instructions()).collect()
    }

    fn slice_count(&self, simd: Simd, observes_warp: bool) -> u32 {
        let (instructions, results) = (self.instructions(), self.exit.phis());
        let assembling = assembling(&instructions);
        let is_divergent = instructions.iter().any(|&it| is_mask_test(it));
        // Each slice of a divergent loop would end with scalars of its own.
        let can_give = |phi: &Value<'_>| is_wide(*phi) || !phi.ty().is_vector() && !is_divergent;
        if is_divergent && observes_warp
            || !results.iter().all(can_give)
            || !instructions.iter().all(|it| can_slice(*it) || assembling.contains(it))
        {
            return 1;
        }
        let inside = FxHashSet::from_iter(instructions.iter().copied());
        let (phis, steps): (Vec<Value<'_>>, Vec<_>) =
            instructions.iter().partition(|it| it.is(Opcode::LLVMPHI));
        let carried = FxHashSet::from_iter(phis.iter().flat_map(|phi| phi.operands()));
        // What the loop only reads is read from memory at little cost, but what it carries is not.
        let lasts = |value| inside.contains(&value) && carried.contains(&value);
        let kept: u32 =
            self.blocks[0].phis().into_iter().map(|it| super::registers(it, simd)).sum();
        let chains = self.blocks[0].phis().into_iter().filter(|&it| is_wide(it)).count();
        slice_count(pressure(&steps, simd, lasts).max(kept + kept / 2), chains, simd)
    }

    fn slice(&self, module: &Module<'c>, count: u32) {
        let (context, results) = (module.context(), self.exit.phis());
        let (mut from, mut parts) = (self.before, vec![Vec::new(); results.len()]);
        self.before.terminator().into_iter().for_each(Value::erase);
        for index in 0..count {
            let mut slice = Slice::new(module, Builder::at_end(context, from), index, count);
            let given;
            (from, given) = self.copy(&mut slice, from, &results);
            parts.iter_mut().zip(given).for_each(|(parts, part)| parts.push(part));
        }
        let builder = Builder::at_end(context, from);
        for (phi, parts) in results.into_iter().zip(parts) {
            phi.replace_with(if is_wide(phi) { join(&builder, &parts) } else { parts[0] });
        }
        builder.jump(self.exit);
        let old = self.instructions();
        old.iter()
            .filter(|it| it.is_used())
            .for_each(|it| it.replace_all_uses_with(it.ty().poison()));
        old.into_iter().for_each(Value::erase);
        self.blocks.iter().for_each(|block| block.erase());
    }

    /// Ends `from` with a copy of the loop. Gives the open block after it, and its part of `results`.
    fn copy(
        &self,
        slice: &mut Slice<'_, 'c>,
        from: Block<'c>,
        results: &[Value<'c>],
    ) -> (Block<'c>, Vec<Value<'c>>) {
        let new_block = |&old: &Block<'c>| {
            let new = from.function().append_block();
            new.move_before(self.exit);
            (old, new)
        };
        let mut blocks =
            FxHashMap::from_iter(self.blocks.iter().chain([&self.exit]).map(new_block));
        let (instructions, after) = (self.instructions(), blocks[&self.exit]);
        let inside = FxHashSet::from_iter(instructions.iter().copied());
        for input in instructions.iter().chain(results).flat_map(|it| it.operands()) {
            if is_wide(input) && !inside.contains(&input) && !slice.copies.contains_key(&input) {
                slice.copies.insert(input, slice.of(input));
            }
        }
        slice.builder.jump(blocks[&self.blocks[0]]);
        let (assembling, mut wholes) = (assembling(&instructions), FxHashMap::default());
        for &instruction in &instructions {
            slice.builder.move_to_end(blocks[&instruction.block()]);
            if assembling.contains(&instruction) {
                let whole = slice.builder.insert(instruction.clone_instruction());
                for (index, it) in (0..).zip(instruction.operands()) {
                    let scalar = slice.copies.get(&it).filter(|_| !it.ty().is_vector());
                    whole.set_operand(index, *wholes.get(&it).or(scalar).unwrap_or(&it));
                }
                wholes.insert(instruction, whole);
                if !is_wide(instruction) || !can_slice(instruction) {
                    slice.copies.insert(instruction, slice.of(whole));
                    continue;
                }
            }
            copy_instruction(slice, instruction, &blocks);
        }
        slice.builder.move_to_end(after);
        results.iter().for_each(|&phi| copy_instruction(slice, phi, &blocks));
        blocks.insert(self.before, from);
        for &phi in instructions.iter().chain(results).filter(|it| it.is(Opcode::LLVMPHI)) {
            for (value, block) in phi.incoming() {
                slice.copies[&phi].add_incoming(slice.of(value), blocks[&block]);
            }
        }
        (after, results.iter().map(|&phi| slice.of(phi)).collect())
    }
}

/// Leaves a phi without its incoming values.
fn copy_instruction<'c>(
    slice: &mut Slice<'_, 'c>,
    old: Value<'c>,
    blocks: &FxHashMap<Block<'c>, Block<'c>>,
) {
    let (builder, ty) = (&slice.builder, slice.type_of(old));
    let new = match old.opcode() {
        Some(Opcode::LLVMPHI) => builder.phi(ty, &[]),
        _ if is_lanewise(old) => return slice.copy(old),
        _ if is_mask_test(old) => {
            builder.bitcast(slice.of(old.operand(0)), builder.context().int(slice.lanes))
        }
        Some(Opcode::LLVMICmp) if is_mask_test(old.operand(0)) => {
            let bits = slice.of(old.operand(0));
            builder.icmp(
                old.int_test(),
                bits,
                bits.ty().constant(old.operand(1).as_i64().unwrap_or(0)),
            )
        }
        Some(Opcode::LLVMInsertElement) => return,
        Some(Opcode::LLVMShuffleVector) => slice.of(old),
        Some(Opcode::LLVMLoad) if is_wide(old) => {
            let bytes = ir::lane_bytes(ty.scalar()).unwrap_or(1);
            let start = builder
                .add_constant_bytes(slice.of(old.operand(0)), (slice.first_lane * bytes).into());
            builder.load_aligned(ty, start, old.alignment().min(bytes))
        }
        _ => {
            let new = builder.insert(old.clone_instruction());
            for (index, operand) in (0..).zip(old.operands()) {
                let block = operand.as_block().map(|block| blocks[&block].as_value());
                new.set_operand(index, block.unwrap_or_else(|| slice.of(operand)));
            }
            new
        }
    };
    slice.copies.insert(old, new);
}
