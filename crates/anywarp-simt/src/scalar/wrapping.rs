//! Makes signed overflow wrap, except where an index is computed.
//!
//! Kernels hash with `int`, and expect what a GPU's arithmetic gives. But the promise that an index
//! does not overflow is what shows `x[i - 1]` to be consecutive, and an index that did overflow would
//! be out of bounds anyway.

use anywarp_llvm::{Builder, Module, Opcode, Value};
use rustc_hash::FxHashSet;

use crate::analysis::cfg::reverse_post_order;

/// `function` must be in SSA form, and not yet optimised.
pub fn run(function: Value<'_>) {
    use Opcode::*;
    fn linear_inputs(value: Value<'_>) -> Vec<Value<'_>> {
        match value.opcode() {
            Some(
                LLVMGetElementPtr | LLVMAdd | LLVMSub | LLVMMul | LLVMShl | LLVMSExt | LLVMPHI,
            ) => value.operands(),
            _ => Vec::new(),
        }
    }
    let instructions = function.instructions();
    let addresses =
        instructions.iter().copied().filter(|instruction| instruction.is(LLVMGetElementPtr));
    let indices = FxHashSet::from_iter(reverse_post_order(addresses, linear_inputs));
    for instruction in instructions.into_iter().filter(|instruction| !indices.contains(instruction))
    {
        if matches!(instruction.opcode(), Some(LLVMAdd | LLVMSub | LLVMMul | LLVMShl)) {
            instruction.allow_signed_wrap();
        }
    }
}

/// Runs `passes` so that they cannot regroup an index's sums, which would lose the promise. LLVM
/// regroups only what has one use, so each inner sum gets a second.
pub fn keeping_sums<'c, T>(
    module: &Module<'c>,
    kernel: Value<'c>,
    passes: impl FnOnce() -> T,
) -> T {
    use Opcode::*;
    let is_exact = |it: Value<'c>| {
        matches!(it.opcode(), Some(LLVMAdd | LLVMSub | LLVMMul | LLVMShl))
            && it.has_no_signed_wrap()
    };
    let keep = module.intrinsic("llvm.fake.use", &[]);
    let is_part = |it: Value<'c>| is_exact(it) || it.is(LLVMOr) && it.is_disjoint();
    for part in kernel.instructions().into_iter().filter(|&it| is_part(it)) {
        if let [user] = part.users()[..]
            && is_part(user)
        {
            Builder::before(module.context(), user).call(keep, &[part]);
        }
    }
    let result = passes();
    keep.users().into_iter().for_each(Value::erase);
    result
}
