//! Moves the barrier that ends a loop's body to the loop's top and to its exit.
//!
//! The regions before and after the barrier would otherwise both hold the start of the body and the code
//! after the loop, and each copy takes time to compile. Threads that enter the loop, or skip it, gain a
//! barrier, so this is done only where the whole block goes the same way.

use anywarp_llvm::{Builder, Module, Opcode, Value};

use crate::analysis::cfg::{BlockId, Cfg, Node};
use crate::analysis::divergence::Divergence;
use crate::analysis::shape_rules::Inputs;
use crate::builtin::Builtin;
use crate::{intrinsic, ir};

/// `kernel` is in canonical form, and stays so.
pub fn run<'c>(module: &Module<'c>, kernel: Value<'c>, inputs: &Inputs<'_>) {
    let cfg = Cfg::new(kernel);
    let found = Vec::from_iter((0..cfg.blocks.len()).filter_map(|it| ending_barrier(&cfg, it)));
    // Otherwise two warps may read different values from one address.
    let is_quiet = |it: Value<'_>| match it.opcode() {
        Some(Opcode::LLVMFence) => false,
        Some(Opcode::LLVMLoad) => ir::is_plain_access(it),
        _ => !matches!(Builtin::called_by(it), Some(Builtin::Warp(_) | Builtin::ActiveLanes)),
    };
    if found.is_empty() || !kernel.instructions().into_iter().all(is_quiet) {
        return;
    }
    // With no pattern in the indices, what is uniform in a warp is so in the block.
    let divergence = Divergence::new(&cfg, &Inputs { is_whole_block: true, ..*inputs });
    let is_together = |block: BlockId| !divergence.is_narrowed(&cfg, block);
    for (barrier, header, mut exit) in found {
        while let [next] = cfg.successors[exit][..]
            && cfg.blocks[exit].first_ordinary() == cfg.blocks[exit].terminator()
            && !cfg.loops.contains_key(&next)
            && is_together(next)
        {
            exit = next;
        }
        if divergence.divergent.contains(&Node::whole_loop(header))
            || ![header, exit].into_iter().all(is_together)
        {
            continue;
        }
        barrier.erase();
        for start in [header, exit].into_iter().filter_map(|it| cfg.blocks[it].first_ordinary()) {
            let builder = Builder::before(module.context(), start);
            Builtin::Barrier.call(module, &builder, module.context().void(), &[]);
        }
    }
}

/// A barrier after which `latch` only computes, with the loop's header and the latch's way out.
fn ending_barrier<'c>(cfg: &Cfg<'c>, latch: BlockId) -> Option<(Value<'c>, BlockId, BlockId)> {
    let header = cfg.innermost_loop[latch]?;
    let exit = match cfg.successors[latch][..] {
        [top, exit] | [exit, top] if top == header && !cfg.loop_contains(header, exit) => exit,
        _ => return None,
    };
    let has_effect = |it: &Value<'c>| {
        ir::accessed(*it).is_some()
            || it.is(Opcode::LLVMFence)
            || it.is(Opcode::LLVMCall) && !intrinsic::is_lanewise(*it)
    };
    let last = cfg.blocks[latch].instructions().into_iter().rfind(has_effect)?;
    (Builtin::called_by(last) == Some(Builtin::Barrier)).then_some((last, header, exit))
}
