//! Writes each address that is a constant away from an earlier one of its block as just that.
//!
//! `x[3 * i]` and `x[3 * i + 1]` are then seen to be fields of one record, and share their index
//! arithmetic and their run-time tests.

use anywarp_llvm::{Builder, Module, Opcode, Value};
use rustc_hash::FxHashMap;

use crate::analysis::linear::Linear;
use crate::ir;

pub fn run<'c>(module: &Module<'c>, kernel: Value<'c>) {
    let mut numbers = FxHashMap::default();
    for block in kernel.blocks() {
        let mut earlier = FxHashMap::default();
        for access in block.instructions() {
            let Some((address, _)) = ir::accessed(access) else { continue };
            let Linear { mut terms, constant, .. } = Linear::of(address, module.layout());
            terms.sort_by_cached_key(|&(term, _, scale)| {
                let next = numbers.len();
                (*numbers.entry(term).or_insert(next), scale)
            });
            // The first address has been used by now, so it is not poison and its sum is exact.
            let &mut (first, offset) = earlier.entry(terms).or_insert((address, constant));
            if first != address {
                let builder = Builder::before(module.context(), access);
                let near = builder.add_constant_bytes(first, constant.wrapping_sub(offset));
                access.set_operand(access.is(Opcode::LLVMStore).into(), near);
            }
        }
    }
}
