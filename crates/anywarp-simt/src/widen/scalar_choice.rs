//! Which code runs as scalar code, for one lane after another.
//!
//! A loop that mostly reads scattered addresses, such as one over a row of a sparse matrix, gains
//! nothing from vectors, and a warp would run it for as long as its slowest lane. Code that is said to be
//! rare is not worth the time and the registers that its vector form would take.

use anywarp_llvm::{Opcode, Value};

use super::{Mask, Widener};
use crate::analysis::cfg::{BlockId, Node, reverse_post_order};
use crate::analysis::guess::Guess;
use crate::{LANES, intrinsic, ir};

/// A side of a branch is rare if the other's weight is this many times its own.
const RARITY: u64 = 1000;
/// With more, the address arithmetic is worth vectors.
const INSTRUCTIONS_PER_MOVE: usize = 5;
/// Shorter rare code is cheap enough as vectors.
const SHORTEST_RARE_CODE: usize = 40;
/// How many lanes are taken to be active in an average iteration of a divergent loop, if part of a
/// warp enters it and if all does.
const ACTIVE_LANES: [u32; 2] = [14, 20];
/// Costs are in scalar instructions. A scattered access moves its index and its value through memory.
const SCATTERED_ACCESS: u32 = 4 * LANES;
/// Addresses up to this many bytes apart share vector moves.
const NEAR: u64 = 32;
/// A branch on a lane's own data is often mispredicted.
const UNPREDICTABLE_BRANCH: u32 = 12;

impl<'c> Widener<'_, 'c> {
    pub fn is_faster_lane_by_lane(&self, header: BlockId, mask: Mask<'c>) -> bool {
        use Opcode::*;
        let (cfg, body) = (&self.region.cfg, &self.region.cfg.loops[&header]);
        let registers = 32 * LANES / self.frame.simd.register_bits;
        let stays_together = self.foresees_exits(header);
        let (mut scalar, mut vector) = (0, 0);
        for &block in &body.blocks {
            let leaves_loop = cfg.leaves_loop(header, block);
            for instruction in cfg.blocks[block].instructions() {
                let is_uniform = |value| self.shape(value).is_uniform();
                let (as_scalar, as_vector) = match (instruction.opcode(), ir::accessed(instruction))
                {
                    _ if !is_private_work(instruction) => return false,
                    (_, Some((address, _))) => match self.guess(address) {
                        Guess::Stride(0) => (1, registers),
                        // A lane by itself would jump through memory that the warp reads in order.
                        Guess::Stride(it) if stays_together && it.unsigned_abs() <= NEAR => {
                            return false;
                        }
                        Guess::Computed if stays_together => (1, SCATTERED_ACCESS / 2),
                        _ if self.shape(address).pattern().is_some() => (1, registers),
                        _ => (1, SCATTERED_ACCESS),
                    },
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
        scalar * ACTIVE_LANES[usize::from(mask.is_full())] < vector
            && !(body.blocks.iter().flat_map(|&it| cfg.blocks[it].instructions()))
                .any(|it| it.is(LLVMLoad) && self.feeds_own_address(header, it))
    }

    /// Then a lane by itself would wait for each load in turn, where a warp waits for all at once.
    fn feeds_own_address(&self, header: BlockId, access: Value<'c>) -> bool {
        let cfg = &self.region.cfg;
        let is_inside = |it: &Value<'c>| {
            it.is_instruction()
                && cfg.id(it.block()).is_some_and(|id| cfg.loop_contains(header, id))
        };
        let inputs = |it| Vec::from_iter(ir::data_operands(it).into_iter().filter(is_inside));
        reverse_post_order(inputs(access), inputs).contains(&access)
    }

    /// Whether `first` starts a side of a branch that is said to be rare.
    pub fn is_rare(&self, first: BlockId) -> bool {
        let cfg = &self.region.cfg;
        let [from] = cfg.predecessors[first][..] else { return false };
        let side = usize::from(cfg.successors[from][0] != first);
        let weights = cfg.blocks[from].terminator().and_then(Value::branch_weights);
        weights.is_some_and(|it| it[side].saturating_mul(RARITY) <= it[1 - side])
    }

    /// Whether a side's loads and stores would each take the lanes apart, with little work between.
    fn only_moves_apart(&self, instructions: &[Value<'c>]) -> bool {
        let is_apart = |(address, ty)| match self.guess(address) {
            Guess::Stride(it) => it.unsigned_abs() > ir::lane_bytes(ty).unwrap_or(0).into(),
            _ => true,
        };
        let accesses = Vec::from_iter(instructions.iter().filter_map(|&it| ir::accessed(it)));
        let is_local = |&(address, _): &_| ir::is_block_local(address);
        instructions.iter().any(|it| it.is(Opcode::LLVMStore))
            && accesses.len() > 1
            && instructions.len() <= accesses.len() * INSTRUCTIONS_PER_MOVE
            && accesses.iter().all(is_local)
            && accesses.into_iter().all(is_apart)
    }

    /// If `first` starts a side of a divergent branch that is better scalar: the blocks of that side, in
    /// order, and the block after them.
    pub fn scalar_side(&self, first: BlockId) -> Option<(Vec<BlockId>, BlockId)> {
        let cfg = &self.region.cfg;
        let [from] = cfg.predecessors[first][..] else { return None };
        let is_rare = self.is_rare(first);
        if self.shape(cfg.blocks[from].terminator()?.branch_condition()?).is_uniform()
            || !is_rare && !cfg.children(Node::block(first)).is_empty()
        {
            return None;
        }
        let last = if is_rare { cfg.blocks.len() - 1 } else { first };
        let blocks = Vec::from_iter((first..=last).filter(|&it| cfg.dominates(first, it)));
        let mut exits = Vec::from_iter(blocks.iter().flat_map(|&it| cfg.successors[it].clone()));
        exits.retain(|exit| blocks.binary_search(exit).is_err());
        let [exit] = exits[..] else { return None };
        let instructions =
            Vec::from_iter(blocks.iter().flat_map(|&it| cfg.blocks[it].instructions()));
        let level = cfg.innermost_loop[from];
        let suits = exit > first
            && [first, exit].iter().all(|&it| cfg.innermost_loop[it] == level)
            && blocks.iter().all(|&it| {
                !cfg.successors[it].is_empty() && level.is_none_or(|l| cfg.loop_contains(l, it))
            })
            && cfg.blocks[exit].phis().into_iter().all(|phi| self.shape(phi).pattern().is_none())
            && match is_rare {
                true => instructions.len() >= SHORTEST_RARE_CODE,
                false => self.only_moves_apart(&instructions),
            }
            && instructions.into_iter().all(is_private_work);
        suits.then_some((blocks, exit))
    }
}

/// Otherwise lanes could tell that they no longer run together.
fn is_private_work(instruction: Value<'_>) -> bool {
    use Opcode::*;
    match instruction.opcode() {
        Some(LLVMCall) => intrinsic::is_lanewise(instruction) || ir::is_check(instruction),
        Some(LLVMLoad | LLVMStore) => ir::is_plain_access(instruction),
        opcode => !matches!(opcode, Some(LLVMAtomicRMW | LLVMAtomicCmpXchg | LLVMFence)),
    }
}
