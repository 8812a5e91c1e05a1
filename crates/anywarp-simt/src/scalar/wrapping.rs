//! Makes signed overflow wrap, except where an index is computed.
//!
//! Kernels hash with `int`, and expect what a GPU's arithmetic gives. But the promise that an index
//! does not overflow is what shows `x[i - 1]` to be consecutive, and an index that did overflow would
//! be out of bounds anyway.

use anywarp_llvm::{Opcode, Value};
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
