//! Keeps LLVM from unrolling large loops, which it takes long even to decide against.

use anywarp_llvm::Module;

use crate::analysis::cfg::Cfg;
use crate::code::keep_rolled;

const MOST_INSTRUCTIONS: usize = 100;
/// Unrolling one loop makes LLVM forget what it knew of all the others.
const MOST_LOOPS: usize = 128;

/// `module` is the vectoriser's output, in SSA form.
pub fn limit_unrolling(module: &Module<'_>) {
    for cfg in module.functions().into_iter().filter(|it| !it.is_declaration()).map(Cfg::new) {
        let sizes = Vec::from_iter(cfg.blocks.iter().map(|block| block.instructions().len()));
        for found in cfg.loops.values() {
            let size: usize = found.blocks.iter().map(|&block| sizes[block]).sum();
            if size > MOST_INSTRUCTIONS || cfg.loops.len() > MOST_LOOPS {
                let latches = found.latches.iter().filter_map(|&it| cfg.blocks[it].terminator());
                latches.for_each(keep_rolled);
            }
        }
    }
}
