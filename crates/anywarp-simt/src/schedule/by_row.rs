//! The scheduler for kernels whose threads have nothing to do with each other, in blocks narrower than a warp.
//!
//! Each warp in turn runs for a whole run of neighbouring blocks. Memory is then walked along its rows,
//! which the processor prefetches, and what depends only on the row is computed once for the run.

use anywarp_llvm::{Opcode, Value};
use rustc_hash::FxHashSet;

use super::{Frame, Plan, Scheduler};
use crate::analysis::cfg::reverse_post_order;
use crate::builtin::Builtin;
use crate::widen::Mask;
use crate::{LANES, intrinsic, ir};

/// The threads of one row of a run. A few such rows of several arrays fit the first-level cache.
pub const RUN_THREADS: u32 = 512;

/// There is one region, so no lane is ever suspended.
struct Straight;

impl<'c> Scheduler<'c> for Straight {
    fn suspend(&self, _: Mask<'c>, _: usize) {}
}

pub fn suits(plan: &Plan<'_>) -> bool {
    let ([region], Some([x, y, z])) = (&plan.regions[..], plan.threads.block) else { return false };
    // With these, the order of blocks could be seen, or they would need memory of their own.
    let is_independent = |it: Value<'_>| match (it.opcode(), Builtin::called_by(it)) {
        (_, Some(Builtin::StaticShared | Builtin::DynamicShared | Builtin::Fault)) => false,
        (Some(Opcode::LLVMCall), None) => intrinsic::is_lanewise(it) || ir::is_check(it),
        (Some(Opcode::LLVMLoad | Opcode::LLVMStore), _) => ir::is_plain_access(it),
        _ => ir::accessed(it).is_none(),
    };
    // A loop that walks down columns finds them in the cache only if the block's rows run together.
    let instructions = region.function.instructions();
    let [on_x, on_y, on_z] = [0, 1, 2].map(|dimension| {
        let is_index =
            |&it: &Value<'_>| Builtin::called_by(it) == Some(Builtin::ThreadId(dimension));
        let indices = instructions.iter().copied().filter(is_index);
        FxHashSet::from_iter(reverse_post_order(indices, Value::users))
    });
    let reads_columns = |it| {
        on_x.contains(&it) && !on_y.contains(&it) && !on_z.contains(&it) && it.is(Opcode::LLVMLoad)
    };
    let blocks = region.cfg.blocks.iter().zip(&region.cfg.innermost_loop);
    let mut in_loops = blocks.filter(|(_, it)| it.is_some()).flat_map(|(it, _)| it.instructions());
    x < LANES
        && y * z > 1
        && plan.threads.most_warps() > 1
        && instructions.iter().copied().all(is_independent)
        && !in_loops.any(reads_columns)
}

/// Runs the frame's block and those after it in its row of the grid: `count` in all, at least one.
pub fn write_run<'c>(frame: &mut Frame<'_, 'c>, count: Value<'c>) {
    let (code, first) = (frame.code, frame.environment.block_id[0]);
    code.count_to(frame.environment.warp_count(code), |warp| {
        let lanes = frame.existing_lanes(warp);
        code.count_to(count, |block| {
            frame.environment.block_id[0] = code.add(first, block);
            frame.run_region(0, warp, lanes, &Straight);
        });
    });
}
