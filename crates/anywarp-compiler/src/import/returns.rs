//! Tells the checker which jumps are `return` statements. In IR, a thread that leaves a kernel early
//! looks like one that goes round a barrier.

use anywarp_core::portable::RETURN_STATEMENT;
use anywarp_llvm::{Module, Value};
use rustc_hash::FxHashSet;

use crate::frontend::KernelSource;

/// Goes by the line alone, since a mark too many only excuses a thread.
pub(super) fn mark(module: &Module<'_>, kernels: &[KernelSource]) {
    let lines =
        FxHashSet::from_iter(kernels.iter().flat_map(|it| it.return_lines.iter().flatten()));
    if lines.is_empty() {
        return;
    }
    let procedures =
        module.functions().into_iter().filter(|it| it.value_type().return_type().is_void());
    for end in procedures.flat_map(Value::blocks).filter_map(|block| block.terminator()) {
        if end.successors().len() <= 1
            && end.source_lines().first().is_some_and(|it| lines.contains(&it.line))
        {
            end.mark(RETURN_STATEMENT);
        }
    }
}
