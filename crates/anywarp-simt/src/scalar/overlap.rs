//! Keeps the regions' total size in proportion to the kernel's.
//!
//! The region after a pause holds all code up to the next one that cannot be avoided. With many
//! conditional pauses in a row, each region would copy the rest of the kernel. Such a kernel gets extra
//! pauses where too many regions run into each other, and pays with the slower scheduler.

use anywarp_llvm::{Builder, Module, Value};

use crate::analysis::cfg::{BlockId, Cfg, reverse_post_order};
use crate::builtin::Builtin;

/// How many regions may share a block once the overlap is limited.
const SHARING_REGIONS: usize = 2;
/// Overlap is left alone up to this many times the kernel's instructions, plus the constant below.
const GROWTH: usize = 4;
const FREE_INSTRUCTIONS: usize = 2000;

fn blocks_that_pause(cfg: &Cfg<'_>) -> Vec<bool> {
    let pauses = |call| Builtin::called_by(call).is_some_and(Builtin::is_pause);
    cfg.blocks.iter().map(|block| block.instructions().into_iter().any(pauses)).collect()
}

pub fn is_excessive(kernel: Value<'_>) -> bool {
    let cfg = Cfg::new(kernel);
    let pauses = blocks_that_pause(&cfg);
    let sizes: Vec<_> = cfg.blocks.iter().map(|block| block.instructions().len()).collect();
    let onward =
        |block: BlockId| if pauses[block] { Vec::new() } else { cfg.successors[block].clone() };
    let budget = GROWTH * sizes.iter().sum::<usize>() + FREE_INSTRUCTIONS;
    let starts = (0..cfg.blocks.len()).filter(|&block| pauses[block]);
    let mut copied =
        starts.flat_map(|start| reverse_post_order(cfg.successors[start].clone(), onward));
    copied.try_fold(budget, |left, block| left.checked_sub(sizes[block])).is_none()
}

/// Every warp operation must already be a meeting, since the new pauses can part a warp's lanes.
pub fn limit<'c>(module: &Module<'c>, kernel: Value<'c>) {
    let cfg = Cfg::new(kernel);
    let pauses = blocks_that_pause(&cfg);
    // The regions that run at the end of each block, named by the blocks in which they start.
    let mut running: Vec<Vec<BlockId>> = Vec::new();
    for (block, mut starts_one) in pauses.into_iter().enumerate() {
        let earlier = cfg.predecessors[block].iter().filter_map(|&from| running.get(from));
        let mut regions: Vec<_> = earlier.flatten().copied().collect();
        regions.sort_unstable();
        regions.dedup();
        if let Some(first) =
            cfg.blocks[block].first_ordinary().filter(|_| regions.len() > SHARING_REGIONS)
        {
            let builder = Builder::before(module.context(), first);
            Builtin::Yield.call(module, &builder, module.context().void(), &[]);
            starts_one = true;
        }
        running.push(if starts_one || block == 0 { vec![block] } else { regions });
    }
}
