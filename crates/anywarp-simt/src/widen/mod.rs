//! Writes a region's code for one warp.
//!
//! Two rules hold throughout. Code runs only while at least one lane is active, so a uniform
//! instruction can simply be copied. And an inactive lane may hold anything, poison included, so
//! nothing that can fault or be observed may depend on one.

mod address;
mod arithmetic;
mod atomics;
mod builtins;
mod checks;
mod collectives;
mod contiguous;
mod control;
mod conversions;
mod divide;
mod fields;
mod fieldwise;
mod foresight;
mod gather;
mod groups;
mod interleaved;
mod mask;
mod memory;
mod per_lane;
mod prefetch;
mod records;
mod regularity;
mod scalar_choice;
mod scalar_copy;
mod slots;
mod values;

use std::cell::RefCell;

use anywarp_llvm::{Opcode, Value};
use rustc_hash::FxHashMap;

use crate::analysis::guess::Guesses;
use crate::analysis::shape::Shape;
use crate::builtin::Builtin;
use crate::code::Code;
use crate::intrinsic;
use crate::remarks::Slowness;
use crate::schedule::{Frame, RegionPlan, Scheduler};
pub use control::SPARE_INSTRUCTIONS;
pub use gather::SPARE_GATHERS;
pub use mask::Mask;
pub use prefetch::SPARE_PREFETCHES;
pub use slots::Slots;
use values::Wide;

#[derive(Clone, Copy)]
pub struct Warp<'c> {
    pub index: Value<'c>,
    /// The lanes that run the region, as bits.
    pub lanes: Value<'c>,
    pub private: Value<'c>,
}

/// Leaves the builder in an open block, which follows the region.
pub fn write_region<'c>(
    frame: &Frame<'_, 'c>,
    region: &RegionPlan<'c>,
    warp: Warp<'c>,
    scheduler: &dyn Scheduler<'c>,
) {
    let arguments = frame.arguments.iter().map(|&argument| Wide::uniform(argument));
    let values = region.function.parameters().into_iter().zip(arguments).collect();
    let (loaded_fields, guesses) = Default::default();
    control::write(Widener {
        code: frame.code,
        frame,
        region,
        warp,
        scheduler,
        values,
        loaded_fields,
        guesses,
    });
}

struct Widener<'a, 'c> {
    code: &'a Code<'a, 'c>,
    frame: &'a Frame<'a, 'c>,
    region: &'a RegionPlan<'c>,
    warp: Warp<'c>,
    scheduler: &'a dyn Scheduler<'c>,
    /// The code for each scalar value. Where a block is written twice, the later entries win.
    values: FxHashMap<Value<'c>, Wide<'c>>,
    loaded_fields: FxHashMap<Value<'c>, fieldwise::LoadedField<'c>>,
    guesses: RefCell<Guesses<'c>>,
}

impl<'c> Widener<'_, 'c> {
    fn shape(&self, value: Value<'c>) -> Shape {
        self.region.divergence.shapes.of(value)
    }

    /// Code that seldom runs is not worth a remark.
    fn remark(&self, instruction: Value<'c>, slowness: Slowness) {
        if let Some(remarks) = self.frame.remarks.filter(|_| !self.code.is_cold()) {
            remarks.add(crate::ir::location(instruction), slowness);
        }
    }

    /// Writes the instructions of one block, between its phis and its terminator.
    fn write_instructions(&mut self, instructions: &[Value<'c>], mask: Mask<'c>) {
        let mut groups = self.groups(instructions);
        for &instruction in instructions {
            match groups.remove(&instruction) {
                Some(Some(group)) => self.access_group(&group, mask),
                Some(None) => {}
                None => {
                    let wide = self.write_instruction(instruction, mask);
                    self.values.insert(instruction, wide);
                    self.loaded_fields.remove(&instruction);
                }
            }
        }
    }

    fn write_instruction(&self, instruction: Value<'c>, mask: Mask<'c>) -> Wide<'c> {
        if let Some(builtin) = Builtin::called_by(instruction) {
            return self.builtin(builtin, instruction, mask);
        }
        match instruction.opcode() {
            Some(Opcode::LLVMLoad) => self.load(instruction, mask),
            Some(Opcode::LLVMStore) => {
                self.store(instruction, mask);
                Wide::default()
            }
            Some(Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg) => {
                self.atomic(instruction, mask)
            }
            Some(Opcode::LLVMFence) => Wide::uniform(self.copy_uniform(instruction)),
            _ if intrinsic::name_of(instruction).is_some_and(|it| intrinsic::is_hint(&it)) => {
                Wide::default()
            }
            _ if crate::ir::is_check(instruction) => {
                self.check(instruction, mask);
                Wide::default()
            }
            _ if instruction.ty().is_void() => self.copy_per_lane(instruction, mask),
            _ => self.compute(instruction, mask),
        }
    }
}
