//! Keeps masks as 32 bits per lane, for vector units with no mask registers.
//!
//! There a comparison fills each lane with its result, and a blend or masked move reads the lane's
//! sign. LLVM packs an `i1` vector into bytes wherever it is combined or outlives a block, and unpacks
//! it at each use. This pass must come last, since LLVM's optimiser would undo it.

use anywarp_core::CompileError;
use anywarp_llvm::{Builder, IntTest, Module, Opcode, Type, Value};
use rustc_hash::FxHashMap;

use crate::Simd;
use crate::analysis::cfg::reverse_post_order;
use crate::ir;

const LANE_BITS: u32 = 32;

pub fn widen_masks(module: &Module<'_>, simd: Simd) -> Result<(), CompileError> {
    for function in module.functions() {
        let blocks = reverse_post_order(function.entry_block(), anywarp_llvm::Block::successors);
        let instructions: Vec<_> =
            blocks.into_iter().flat_map(|block| block.instructions()).collect();
        let Some(&first) = instructions.first() else { continue };
        let builder = Builder::before(module.context(), first);
        let register_lanes = simd.register_bits / LANE_BITS;
        Rewriter { builder, register_lanes, wide: FxHashMap::default() }.run(&instructions);
    }
    module.run_passes("function(adce)", None).map_err(CompileError::internal)
}

fn is_mask(value: Value<'_>) -> bool {
    value.ty().is_vector() && value.ty().scalar().int_bits() == Some(1)
}

struct Rewriter<'c> {
    builder: Builder<'c>,
    register_lanes: u32,
    wide: FxHashMap<Value<'c>, Value<'c>>,
}

impl<'c> Rewriter<'c> {
    /// Each of `instructions` follows its operands, phis excepted.
    fn run(&mut self, instructions: &[Value<'c>]) {
        for &instruction in instructions {
            self.builder.move_before(instruction);
            if let Some(wide) = is_mask(instruction).then(|| self.combine(instruction)).flatten() {
                self.wide.insert(instruction, wide);
            } else if !self.test_whole_mask(instruction) {
                self.narrow_operands(instruction);
                if let Some(next) = instruction.next_instruction().filter(|_| is_mask(instruction))
                {
                    self.builder.move_before(next);
                    self.wide.insert(instruction, self.wide_of(instruction));
                }
            }
        }
        for &phi in instructions.iter().filter(|&&i| i.is(Opcode::LLVMPHI) && is_mask(i)) {
            for (value, from) in phi.incoming() {
                from.terminator().inspect(|&branch| self.builder.move_before(branch));
                self.wide[&phi].add_incoming(self.wide_of(value), from);
            }
        }
    }

    fn wide_type(&self, mask: Value<'c>) -> Type<'c> {
        self.builder.context().int(LANE_BITS).vector(ir::length(mask))
    }

    fn wide_of(&self, mask: Value<'c>) -> Value<'c> {
        let extend = || self.builder.resize_signed(mask, self.wide_type(mask));
        self.wide.get(&mask).copied().unwrap_or_else(extend)
    }

    fn signs(&self, wide: Value<'c>) -> Value<'c> {
        self.builder.icmp(IntTest::LLVMIntSLT, wide, wide.ty().zero())
    }

    /// The wide form of an instruction that makes a mask from masks.
    fn combine(&self, instruction: Value<'c>) -> Option<Value<'c>> {
        use Opcode::*;
        let builder = &self.builder;
        let wide = |index| self.wide_of(instruction.operand(index));
        Some(match instruction.opcode()? {
            LLVMPHI => builder.phi(self.wide_type(instruction), &[]),
            opcode @ (LLVMAnd | LLVMOr | LLVMXor) => builder.binary(opcode, wide(0), wide(1)),
            LLVMFreeze => builder.freeze(wide(0)),
            LLVMShuffleVector => builder.shuffle(wide(0), wide(1), instruction.shuffle_mask()),
            LLVMSelect if is_mask(instruction.operand(0)) => {
                builder.select(self.signs(wide(0)), wide(1), wide(2))
            }
            LLVMSelect => builder.select(instruction.operand(0), wide(1), wide(2)),
            _ => return None,
        })
    }

    fn narrow_operands(&mut self, instruction: Value<'c>) {
        for (index, operand) in (0..).zip(instruction.operands()) {
            let is_fresh_comparison =
                matches!(operand.opcode(), Some(Opcode::LLVMICmp | Opcode::LLVMFCmp))
                    && operand.block() == instruction.block();
            if let Some(&wide) = self.wide.get(&operand).filter(|_| !is_fresh_comparison) {
                let narrow = self.signs(wide);
                self.wide.insert(narrow, wide);
                instruction.set_operand(index, narrow);
            }
        }
    }

    /// Rewrites a test for no lanes or for all, so that it folds the registers together and reads the
    /// signs of one. Returns whether `instruction` is such a test.
    fn test_whole_mask(&self, instruction: Value<'c>) -> bool {
        let is_equality = instruction.is(Opcode::LLVMICmp)
            && matches!(instruction.int_test(), IntTest::LLVMIntEQ | IntTest::LLVMIntNE);
        if !is_equality || !instruction.operand(0).is(Opcode::LLVMBitCast) {
            return false;
        }
        let (mask, Some(expected @ (0 | -1))) =
            (instruction.operand(0).operand(0), instruction.operand(1).as_i64())
        else {
            return false;
        };
        if !is_mask(mask) || !ir::length(mask).is_power_of_two() {
            return false;
        }
        let builder = &self.builder;
        let mut folded = self.wide_of(mask);
        while ir::length(folded) > self.register_lanes {
            let half = ir::length(folded) / 2;
            let (low, high) =
                (builder.permute(folded, 0..half), builder.permute(folded, half..2 * half));
            folded = if expected == 0 { builder.or(low, high) } else { builder.and(low, high) };
        }
        let bits = builder.bitcast(self.signs(folded), builder.context().int(ir::length(folded)));
        instruction.replace_all_uses_with(builder.icmp(
            instruction.int_test(),
            bits,
            bits.ty().constant(expected),
        ));
        true
    }
}
