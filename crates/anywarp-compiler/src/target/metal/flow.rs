//! Control flow as Metal's own language, which has no `goto`, would give it.

use anywarp_core::CompileError;
use anywarp_llvm::{Block, Module, Opcode, Value};
use anywarp_simt::portable::reverse_post_order;
use rustc_hash::FxHashSet;

use super::code::{Code, rewrite_each};

/// Apple's GPUs hang on a trap, and on `unreachable`, which becomes one.
pub(super) fn remove_unreachable<'c>(module: &Module<'c>, kernel: Value<'c>) {
    let leave = |code: &Code<'_, 'c>, old: Value<'c>| {
        old.is(Opcode::LLVMUnreachable).then(|| code.ret(None))
    };
    rewrite_each(module, kernel, leave);
}

/// Gives every loop one entry.
pub(super) fn make_reducible<'c>(
    module: &Module<'c>,
    kernel: Value<'c>,
) -> Result<(), CompileError> {
    if is_reducible(kernel) {
        Ok(())
    } else {
        super::optimise(module, "lower-switch,fix-irreducible")
    }
}

/// Whether each edge that goes backwards starts where only its own target leads.
fn is_reducible<'c>(function: Value<'c>) -> bool {
    let (entry, mut seen) = (function.entry_block(), FxHashSet::default());
    reverse_post_order(entry, Block::successors).into_iter().all(|block| {
        seen.insert(block);
        block.successors().into_iter().filter(|it| seen.contains(it)).all(|header| {
            let before = |it: Block<'c>| if it == header { Vec::new() } else { it.predecessors() };
            !reverse_post_order([block], before).iter().any(|&it| Some(it) == entry)
        })
    })
}
