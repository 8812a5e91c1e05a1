//! Runs a divergent loop as scalar code, for one lane after another.
//!
//! A loop that mostly reads scattered addresses, such as one over a row of a sparse matrix, gains
//! nothing from vectors, and a warp would run it for as long as its slowest lane.

use anywarp_llvm::{Block, Opcode, Value};
use rustc_hash::FxHashMap;

use super::per_lane::LaneArray;
use super::values::{PhiParts, take_apart};
use super::{Mask, Widener};
use crate::analysis::cfg::BlockId;
use crate::{LANES, intrinsic, ir};

/// How many lanes are taken to be active in an average iteration of a divergent loop.
const ACTIVE_LANES: u32 = 20;
/// Costs are in scalar instructions. A scattered access moves its index and its value through memory.
const SCATTERED_ACCESS: u32 = 4 * LANES;
/// A branch on a lane's own data is often mispredicted.
const UNPREDICTABLE_BRANCH: u32 = 12;

impl<'c> Widener<'_, 'c> {
    pub fn is_faster_lane_by_lane(&self, header: BlockId) -> bool {
        use Opcode::*;
        let (cfg, body) = (&self.region.cfg, &self.region.cfg.loops[&header]);
        let registers = 32 * LANES / self.frame.simd.register_bits;
        let (mut scalar, mut vector) = (0, 0);
        for &block in &body.blocks {
            let leaves_loop = cfg.leaves_loop(header, block);
            for instruction in cfg.blocks[block].instructions() {
                let is_uniform = |value| self.shape(value).is_uniform();
                let (as_scalar, as_vector) = match (instruction.opcode(), ir::accessed(instruction))
                {
                    // Lanes could tell that they no longer run together.
                    (Some(LLVMCall), _) if !intrinsic::is_lanewise(instruction) => return false,
                    (Some(LLVMLoad | LLVMStore), _) if !ir::is_plain_access(instruction) => {
                        return false;
                    }
                    (Some(LLVMAtomicRMW | LLVMAtomicCmpXchg | LLVMFence), _) => return false,
                    (_, Some((address, _))) if self.shape(address).pattern().is_none() => {
                        (1, SCATTERED_ACCESS)
                    }
                    (Some(LLVMPHI | LLVMGetElementPtr | LLVMSExt | LLVMZExt), _) => (0, 0),
                    (Some(LLVMBr), _)
                        if !leaves_loop
                            && !instruction.branch_condition().is_none_or(is_uniform) =>
                    {
                        (UNPREDICTABLE_BRANCH, registers)
                    }
                    _ => (1, registers),
                };
                scalar += as_scalar;
                vector += as_vector;
            }
        }
        scalar * ACTIVE_LANES < vector
    }

    /// The header's phis must hold their first values. Returns each exit, with its lanes and phis.
    pub fn run_loop_lane_by_lane(
        &self,
        header: BlockId,
        mask: Mask<'c>,
    ) -> Vec<(BlockId, Mask<'c>, Vec<PhiParts<'c>>)> {
        let (code, cfg) = (self.code, &self.region.cfg);
        let body = &cfg.loops[&header];
        let is_inside =
            |block: Block<'c>| cfg.id(block).is_some_and(|id| cfg.loop_contains(header, id));
        let exit_phis: Vec<_> = body.exits.iter().map(|&exit| cfg.blocks[exit].phis()).collect();
        let instructions = body.blocks.iter().flat_map(|&block| cfg.blocks[block].instructions());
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
            let all_blocks = || body.blocks.iter().chain(&body.exits).map(|&id| cfg.blocks[id]);
            let blocks: FxHashMap<_, _> =
                all_blocks().map(|block| (block, code.new_block())).collect();
            copies.extend(blocks.iter().map(|(old, new)| (old.as_value(), new.as_value())));
            code.jump(blocks[&cfg.blocks[header]]);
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
                            self.copy_with(instruction, &Vec::from_iter(operands))
                        }
                    };
                    copies.insert(instruction, copy);
                }
            }
            for phi in all_blocks().flat_map(Block::phis) {
                for (value, from) in from_inside(&phi) {
                    copies[&phi].add_incoming(*copies.get(&value).unwrap_or(&value), blocks[&from]);
                }
            }
            for (phi, (value, from)) in first_phis.iter().zip(starts) {
                copies[phi].add_incoming(value, from);
            }
            let finished = code.new_block();
            for (index, (&exit, phis)) in (0..).zip(body.exits.iter().zip(&exit_phis)) {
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
            let lanes = match body.exits.len() {
                1 => mask,
                _ => mask.and(code, code.equal(taken, taken.ty().constant(index))),
            };
            let parts = |phi: &Value<'c>| {
                (*phi, results[phi].iter().map(|array| array.vector(code)).collect())
            };
            (exit, lanes, phis.iter().map(parts).collect())
        };
        (0..).zip(body.exits.iter().zip(&exit_phis)).map(outcome).collect()
    }
}
