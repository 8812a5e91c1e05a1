//! Fetches ahead for accesses that jump through memory, which the processor does not follow by itself.
//!
//! In a loop that fills a buffer or strides by the grid, a warp fetches what the next warp will need. In a block of several
//! rows, it fetches for a later block, which it takes to be as far on as this one was from the last. A
//! wrong guess costs only time: a prefetch never faults.

use anywarp_llvm::{Opcode, Value};

use super::Widener;
use crate::analysis::cfg::{BlockId, reverse_post_order};
use crate::builtin::Builtin;
use crate::ir;

/// How many of a kernel's accesses are considered. Each takes a walk through its address.
pub const SPARE_PREFETCHES: u32 = 128;

const CACHE_LINE: u32 = 64;
const BLOCKS_AHEAD: i64 = 2;

impl<'c> Widener<'_, 'c> {
    /// A loop that only reads tends to come back to its data, and then finds it in the cache.
    fn fills_buffer(&self, header: BlockId) -> bool {
        let cfg = &self.region.cfg;
        let mut body =
            cfg.loops[&header].blocks.iter().flat_map(|&it| cfg.blocks[it].instructions());
        body.any(|it| it.is(Opcode::LLVMStore) && !ir::is_block_local(it.operand(1)))
    }

    /// `access` is about to move `bytes` from each of `starts`.
    pub fn prefetch(&self, access: Value<'c>, starts: &[Value<'c>], bytes: u32) {
        let code = self.code;
        let Some((pointer, _)) = ir::accessed(access) else { return };
        let spare = &self.frame.spare_prefetches;
        if spare.get() == 0 || code.is_cold() || ir::is_block_local(pointer) {
            return;
        }
        spare.set(spare.get() - 1);
        let (cfg, i64) = (&self.region.cfg, code.int(64));
        let header = cfg.id(access.block()).and_then(|id| cfg.innermost_loop[id]);
        let is_in_loop = header.is_some();
        let ahead = if header.is_some_and(|it| self.fills_buffer(it) || strides_by_grid(pointer)) {
            i64.constant(bytes.max(CACHE_LINE).into())
        } else if !is_in_loop && self.frame.fetches_for_later_blocks {
            let of_each_warp = i64.array(self.frame.plan.threads.most_warps().into());
            let last = code.element(code.lasting_variable(of_each_warp), self.warp.index);
            let now = code.freeze(code.pointer_cast(starts[0], i64));
            let step = code.sub(now, code.get(last));
            code.set(last, now);
            code.mul(step, i64.constant(BLOCKS_AHEAD))
        } else {
            return;
        };
        let generic = code.context().pointer(0);
        for &start in starts {
            let start = code.add_bytes(code.pointer_cast(start, generic), ahead);
            for line in (0..i64::from(bytes)).step_by(CACHE_LINE as usize) {
                let [read, keep, data] = [0, 3, 1].map(|flag| code.i32(flag));
                let address = code.add_constant_bytes(start, line);
                code.intrinsic("llvm.prefetch", &[address, read, keep, data]);
            }
        }
    }
}

/// Whether the address depends on a loop variable that depends on the size of the grid.
fn strides_by_grid(pointer: Value<'_>) -> bool {
    fn sources(value: Value<'_>) -> Vec<Value<'_>> {
        reverse_post_order([value], |it| match it.is_instruction() && !it.is(Opcode::LLVMLoad) {
            true => ir::data_operands(it),
            false => Vec::new(),
        })
    }
    let has = |values: &[Value<'_>], test: fn(Builtin) -> bool| {
        values.iter().any(|&it| Builtin::called_by(it).is_some_and(test))
    };
    sources(pointer).into_iter().filter(|it| it.is(Opcode::LLVMPHI)).any(|phi| {
        let steps = phi.operands().into_iter().filter(|it| it.is(Opcode::LLVMAdd));
        let steps = steps.flat_map(Value::operands).filter(|&it| it != phi);
        steps.map(sources).any(|step| {
            has(&step, |it| matches!(it, Builtin::GridDim(_)))
                && !has(&step, |it| matches!(it, Builtin::BlockId(_)))
        })
    })
}
