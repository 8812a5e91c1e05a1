//! The order in which a warp in lockstep would pass a function's blocks, and the loops in which its
//! lanes must wait for each other or give way.

use anywarp_core::CompileError;
use anywarp_llvm::{Module, Opcode, Value};
use rustc_hash::FxHashSet;

use crate::analysis::cfg::{BlockId, Cfg};
use crate::builtin::Builtin;
use crate::ir;
use crate::scalar::waiting::waiting_loops;

pub struct Order<'c> {
    pub cfg: Cfg<'c>,
    /// Each after those that lead to it, with a loop's blocks together.
    pub blocks: Vec<BlockId>,
    /// A function that stays a call runs for one lane at a time.
    pub is_kernel: bool,
    /// The headers of the loops that may wait for another thread.
    waiting: FxHashSet<BlockId>,
    /// The headers of the loops that depend on which lanes run together.
    in_step: FxHashSet<BlockId>,
}

impl<'c> Order<'c> {
    /// `is_ssa` says whether the function's scalar variables have become values.
    pub fn new(
        module: &Module<'c>,
        function: Value<'c>,
        is_kernel: bool,
        is_ssa: bool,
    ) -> Result<Self, CompileError> {
        let cfg = Cfg::new(function);
        let mut blocks = Vec::from_iter(0..cfg.blocks.len());
        blocks.sort_by_cached_key(|&block| {
            let mut path = Vec::from_iter([block].into_iter().chain(loops_around(&cfg, block)));
            path.reverse();
            path
        });
        let headers = |cfg: &Cfg<'_>| waiting_loops(cfg).iter().map(|it| it.header).collect();
        let waiting = match (is_kernel, is_ssa) {
            (false, _) => FxHashSet::default(),
            (true, true) => headers(&cfg),
            (true, false) => {
                let copy = module.clone();
                let passes = "function(sroa<preserve-cfg>)";
                copy.run_passes(passes, None).map_err(CompileError::internal)?;
                copy.function(&function.name()).map(|it| headers(&Cfg::new(it))).unwrap_or_default()
            }
        };
        let observing = (0..cfg.blocks.len()).filter(|&block| {
            is_kernel && cfg.blocks[block].instructions().into_iter().any(observes_warp)
        });
        let in_step = observing.flat_map(|block| loops_around(&cfg, block)).collect();
        Ok(Self { cfg, blocks, is_kernel, waiting, in_step })
    }

    pub fn instructions(&self) -> Vec<(BlockId, Value<'c>)> {
        let of = |&block: &BlockId| {
            self.cfg.blocks[block].instructions().into_iter().map(move |it| (block, it))
        };
        self.blocks.iter().flat_map(of).collect()
    }

    /// The headers of the loops that `block` repeats.
    pub fn repeated_by(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        self.cfg.successors[block].iter().copied().filter(move |&header| header <= block)
    }

    pub fn waits(&self, header: BlockId) -> bool {
        self.waiting.contains(&header)
    }

    pub fn keeps_step(&self, header: BlockId) -> bool {
        self.in_step.contains(&header)
    }

    pub fn polls(&self, block: BlockId, instruction: Value<'c>) -> bool {
        let observes = match instruction.opcode() {
            Some(Opcode::LLVMLoad) => !ir::is_plain_access(instruction),
            Some(Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg) => instruction.is_used(),
            _ => false,
        };
        observes && loops_around(&self.cfg, block).any(|header| self.waits(header))
    }

    /// For each block, whether it comes after `barrier` and can be reached without waiting there
    /// as often as others do: around it, or out of a loop that holds it.
    pub fn beyond(&self, barrier: BlockId) -> Vec<bool> {
        let cfg = &self.cfg;
        let (mut follows, mut avoids) =
            (vec![false; cfg.blocks.len()], vec![true; cfg.blocks.len()]);
        let mut is_exit = vec![false; cfg.blocks.len()];
        for header in loops_around(cfg, barrier) {
            cfg.loops[&header].exits.iter().for_each(|&exit| is_exit[exit] = true);
        }
        for block in 0..cfg.blocks.len() {
            let mut earlier = cfg.predecessors[block].iter().filter(|&&from| from < block);
            follows[block] =
                block == barrier || is_exit[block] || earlier.clone().any(|&from| follows[from]);
            avoids[block] = block != barrier
                && (block == 0 || is_exit[block] || earlier.any(|&from| avoids[from]));
        }
        follows.into_iter().zip(avoids).map(|(follows, avoids)| follows && avoids).collect()
    }
}

/// The innermost first.
fn loops_around(cfg: &Cfg<'_>, block: BlockId) -> impl Iterator<Item = BlockId> {
    std::iter::successors(cfg.innermost_loop[block], |header| cfg.loops[header].parent)
}

/// Whether its result depends on the warp's lanes running it together.
pub fn observes_warp(instruction: Value<'_>) -> bool {
    match instruction.opcode() {
        Some(Opcode::LLVMLoad | Opcode::LLVMStore) => instruction.is_volatile(),
        _ => Builtin::called_by(instruction) == Some(Builtin::ActiveLanes),
    }
}
