//! Runs a loop, or a side of a branch, as scalar code for one lane after another.

use anywarp_llvm::{Block, Opcode, Value};
use rustc_hash::FxHashMap;

use super::per_lane::LaneArray;
use super::values::{PhiParts, take_apart};
use super::{Mask, Widener};
use crate::analysis::cfg::BlockId;
use crate::ir;

impl<'c> Widener<'_, 'c> {
    /// `inside` is in order, and is entered only at its first block, whose phis must hold their first
    /// values. Returns each exit, with its lanes and phis.
    pub fn run_lane_by_lane(
        &self,
        inside: &[BlockId],
        exits: &[BlockId],
        mask: Mask<'c>,
    ) -> Vec<(BlockId, Mask<'c>, Vec<PhiParts<'c>>)> {
        let (code, cfg) = (self.code, &self.region.cfg);
        let header = inside[0];
        let is_inside =
            |block: Block<'c>| cfg.id(block).is_some_and(|id| inside.binary_search(&id).is_ok());
        let exit_phis: Vec<_> = exits.iter().map(|&exit| cfg.blocks[exit].phis()).collect();
        let instructions = inside.iter().flat_map(|&block| cfg.blocks[block].instructions());
        let first_phis = cfg.blocks[header].phis();

        let mut readers = Vec::new();
        let mut seen = rustc_hash::FxHashSet::default();
        let from_inside =
            |phi: &Value<'c>| phi.incoming().into_iter().filter(|&(_, from)| is_inside(from));
        let used = instructions.flat_map(|instruction| match instruction.is(Opcode::LLVMPHI) {
            true => from_inside(&instruction).map(|(value, _)| value).collect(),
            false => instruction.operands(),
        });
        let used =
            used.chain(exit_phis.iter().flatten().flat_map(from_inside).map(|(value, _)| value));
        let is_outer = |v: &Value<'c>| {
            self.values.contains_key(v) && !(v.is_instruction() && is_inside(v.block()))
        };
        for value in used.filter(is_outer).chain(first_phis.iter().copied()) {
            if seen.insert(value) {
                readers.push((value, self.lane_reader(value)));
            }
        }
        let arrays = |phi: &Value<'c>| {
            ir::leaf_types(phi.ty()).into_iter().map(|ty| LaneArray::new(code, ty)).collect()
        };
        let results: FxHashMap<_, Vec<_>> =
            exit_phis.iter().flatten().map(|phi| (*phi, arrays(phi))).collect();
        let exits_taken = LaneArray::new(code, code.int(32));

        self.for_each_lane(mask, |lane| {
            let mut copies: FxHashMap<_, _> =
                readers.iter().map(|(value, read)| (*value, read(lane))).collect();
            let starts: Vec<_> = first_phis.iter().map(|phi| (copies[phi], code.block())).collect();
            let all_blocks = || inside.iter().chain(exits).map(|&id| cfg.blocks[id]);
            let blocks: FxHashMap<_, _> =
                all_blocks().map(|block| (block, code.new_block())).collect();
            copies.extend(blocks.iter().map(|(old, new)| (old.as_value(), new.as_value())));
            code.jump(blocks[&cfg.blocks[header]]);
            // A check cuts its block in two.
            let mut ends = FxHashMap::default();
            for block in all_blocks() {
                code.move_to_end(blocks[&block]);
                for instruction in
                    if is_inside(block) { block.instructions() } else { block.phis() }
                {
                    let copy = match instruction.is(Opcode::LLVMPHI) {
                        true => code.phi(instruction.ty(), &[]),
                        false => {
                            let operands = instruction
                                .operands()
                                .into_iter()
                                .map(|o| *copies.get(&o).unwrap_or(&o));
                            let operands = Vec::from_iter(operands);
                            if let (true, [arguments @ .., _]) =
                                (ir::is_check(instruction), &operands[..])
                            {
                                self.check_in_lane(instruction, arguments, lane);
                                continue;
                            }
                            self.copy_with(instruction, &operands)
                        }
                    };
                    copies.insert(instruction, copy);
                }
                ends.insert(block, code.block());
            }
            for phi in all_blocks().flat_map(Block::phis) {
                for (value, from) in from_inside(&phi) {
                    copies[&phi].add_incoming(*copies.get(&value).unwrap_or(&value), ends[&from]);
                }
            }
            for (phi, (value, from)) in first_phis.iter().zip(starts) {
                copies[phi].add_incoming(value, from);
            }
            let finished = code.new_block();
            for (index, (&exit, phis)) in (0..).zip(exits.iter().zip(&exit_phis)) {
                code.move_to_end(blocks[&cfg.blocks[exit]]);
                for phi in phis {
                    for (array, scalar) in results[phi].iter().zip(take_apart(code, copies[phi])) {
                        array.set(code, lane, scalar);
                    }
                }
                exits_taken.set(code, lane, code.i32(index));
                code.jump(finished);
            }
            code.move_to_end(finished);
        });

        let taken = code.freeze(exits_taken.vector(code));
        let outcome = |(index, (&exit, phis)): (i64, (&BlockId, &Vec<Value<'c>>))| {
            let lanes = match exits.len() {
                1 => mask,
                _ => mask.and(code, code.equal(taken, taken.ty().constant(index))),
            };
            let parts = |phi: &Value<'c>| {
                (*phi, results[phi].iter().map(|array| array.vector(code)).collect())
            };
            (exit, lanes, phis.iter().map(parts).collect())
        };
        (0..).zip(exits.iter().zip(&exit_phis)).map(outcome).collect()
    }
}
