//! Cuts a kernel into regions at the places where a thread waits.
//!
//! A region is a scalar function with the kernel's parameters. It holds all that a thread can run
//! from the kernel's start, or from one such place, until it returns or waits again. Regions may
//! overlap. Values that outlive a region are recomputed if that is cheap, and otherwise go through
//! numbered slots.

use anywarp_core::CompileError;
use anywarp_llvm::{AttributePlace, Block, Builder, Module, Opcode, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::simplify::BY_VALUE;
use crate::analysis::cfg::{Cfg, reverse_post_order};
use crate::builtin::Builtin;
use crate::{intrinsic, ir};

/// The form that the analyses need.
pub const CANONICAL_FORM: &str = "lower-switch,fix-irreducible,loop-simplify,lcssa";

/// The most instructions that are repeated rather than save their result.
const RECOMPUTED_INSTRUCTIONS: u32 = 32;

pub struct Region<'c> {
    pub function: Value<'c>,
    /// What its lanes waited at: a barrier, yield or meeting. `None` for the kernel's start.
    pub follows: Option<Builtin>,
    /// The block through which every lane goes that does not return.
    pub suspended: Block<'c>,
}

pub struct Regions<'c> {
    pub regions: Vec<Region<'c>>,
    pub slot_types: Vec<Type<'c>>,
}

pub fn run<'c>(module: &Module<'c>, kernel: Value<'c>) -> Result<Regions<'c>, CompileError> {
    let waits = |call: Value<'c>| {
        Some((call.next_instruction()?, Builtin::called_by(call).filter(|b| b.is_pause())?))
    };
    let in_order = Cfg::new(kernel).blocks.into_iter().flat_map(Block::instructions);
    let pauses: Vec<_> = in_order.filter_map(waits).collect();
    for &(next, _) in &pauses {
        let builder = Builder::before(module.context(), next);
        builder.split_before(next);
        builder.jump(next.block());
    }
    let starts: Vec<_> = (kernel.entry_block().map(|entry| (entry, None)).into_iter())
        .chain(pauses.into_iter().map(|(next, builtin)| (next.block(), Some(builtin))))
        .collect();
    let plan = Plan::new(module, kernel, starts.iter().map(|&(block, _)| block));
    let build = |(index, &(start, follows))| {
        let (function, suspended) = plan.build(index, start);
        let passes = format!("mem2reg,{CANONICAL_FORM}");
        module.run_function_passes(function, &passes, None).map_err(CompileError::internal)?;
        Ok(Region { function, follows, suspended })
    };
    let regions = starts.iter().enumerate().map(build).collect::<Result<_, _>>()?;
    let mut slots: Vec<_> = plan.slots.iter().map(|(value, &slot)| (slot, value.ty())).collect();
    slots.sort_unstable_by_key(|&(slot, _)| slot);
    Ok(Regions { regions, slot_types: slots.into_iter().map(|(_, ty)| ty).collect() })
}

struct Plan<'m, 'c> {
    module: &'m Module<'c>,
    kernel: Value<'c>,
    region_at: FxHashMap<Block<'c>, usize>,
    /// For each region, the values that it takes from earlier ones.
    inherited: Vec<Vec<Value<'c>>>,
    slots: FxHashMap<Value<'c>, usize>,
}

impl<'m, 'c> Plan<'m, 'c> {
    fn new(
        module: &'m Module<'c>,
        kernel: Value<'c>,
        starts: impl Iterator<Item = Block<'c>>,
    ) -> Self {
        let region_at: FxHashMap<_, _> = starts.zip(0..).collect();
        let inherited = vec![Vec::new(); region_at.len()];
        let mut plan = Self { module, kernel, region_at, inherited, slots: FxHashMap::default() };
        if plan.region_at.len() == 1 {
            return plan;
        }
        let cfg = Cfg::new(kernel);
        let mut costs = FxHashMap::default();
        for value in cfg.blocks.iter().flat_map(|block| block.instructions()) {
            if let Some(cost) = plan.cost_to_recompute(value, &costs) {
                costs.insert(value, cost);
            }
            for block in live_in_blocks(&cfg, value) {
                let Some(&region) = plan.region_at.get(&block) else { continue };
                plan.inherited[region].push(value);
                if !costs.contains_key(&value) {
                    let next = plan.slots.len();
                    plan.slots.entry(value).or_insert(next);
                }
            }
        }
        plan
    }

    /// For index arithmetic that gives the same result wherever it is done. Recomputing it also keeps
    /// its shape exact.
    fn cost_to_recompute(
        &self,
        value: Value<'c>,
        costs: &FxHashMap<Value<'c>, u32>,
    ) -> Option<u32> {
        use Opcode::*;
        let is_index = value.ty().is_pointer() || value.ty().int_bits().is_some();
        let repeatable = match value.opcode()? {
            LLVMAdd | LLVMSub | LLVMMul | LLVMShl | LLVMLShr | LLVMAShr | LLVMAnd | LLVMOr
            | LLVMXor | LLVMTrunc | LLVMZExt | LLVMSExt | LLVMPtrToInt | LLVMIntToPtr
            | LLVMAddrSpaceCast | LLVMGetElementPtr | LLVMICmp | LLVMSelect => is_index,
            LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem => value.operand(1).as_i64() > Some(0),
            LLVMLoad => self.is_argument_field(value.operand(0)),
            LLVMCall => match Builtin::called_by(value) {
                Some(builtin) => builtin.is_query(),
                None => is_index && intrinsic::is_lanewise(value),
            },
            _ => false,
        };
        let mut operands = ir::data_operands(value).into_iter().filter(|o| o.is_instruction());
        let cost =
            repeatable.then(|| operands.try_fold(1, |sum, o| Some(sum + costs.get(&o)?)))??;
        (cost <= RECOMPUTED_INSTRUCTIONS).then_some(cost)
    }

    fn is_argument_field(&self, pointer: Value<'c>) -> bool {
        if pointer.is(Opcode::LLVMGetElementPtr) {
            let (_, variable_terms) = self.module.layout().address_terms(pointer);
            return variable_terms.is_empty() && self.is_argument_field(pointer.operand(0));
        }
        let position = self.kernel.parameters().iter().position(|&parameter| parameter == pointer);
        let place = position.map(|index| AttributePlace::Parameter(index as u32));
        place.is_some_and(|place| self.kernel.attribute(place, BY_VALUE).is_some())
    }

    /// The region that a thread waits for at the end of `block`.
    fn region_after(&self, block: Block<'c>) -> Option<usize> {
        block.successors().first().and_then(|next| self.region_at.get(next).copied())
    }

    /// Returns the region's function and its [`Region::suspended`] block.
    fn build(&self, region: usize, start: Block<'c>) -> (Value<'c>, Block<'c>) {
        let (module, context) = (self.module, self.module.context());
        let function = module.add_function("region", self.kernel.value_type());
        let [entry, restore, suspended, finished] = [(); 4].map(|()| function.append_block());
        let within =
            |b: Block<'c>| if self.region_after(b).is_some() { Vec::new() } else { b.successors() };
        let blocks = reverse_post_order([start], within);
        let mut copier = Copier {
            builder: Builder::at_end(context, entry),
            copies: self.kernel.parameters().into_iter().zip(function.parameters()).collect(),
            blocks: blocks.iter().map(|&block| (block, function.append_block())).collect(),
            variables: FxHashMap::default(),
        };
        let (saved, recomputed): (Vec<_>, Vec<_>) =
            self.inherited[region].iter().partition(|value| self.slots.contains_key(value));
        for &value in &saved {
            copier.variables.insert(value, copier.builder.alloca(value.ty()));
        }
        let is_live = Builtin::IsLive.call(module, &copier.builder, context.int(1), &[]);
        copier.builder.branch(is_live, restore, finished);

        copier.builder.move_to_end(restore);
        for &value in &saved {
            let restored =
                Builtin::Restore(self.slots[&value]).call(module, &copier.builder, value.ty(), &[]);
            copier.builder.store(restored, copier.variables[&value]);
        }
        let operands =
            |v: Value<'c>| v.operands().into_iter().filter(|o| o.is_instruction()).collect();
        for value in reverse_post_order(recomputed, operands).into_iter().rev() {
            copier.copy(value);
        }
        copier.builder.jump(copier.blocks[&start]);

        for &block in &blocks {
            copier.copy_body(block);
            match (self.region_after(block), block.terminator()) {
                (Some(next), _) => {
                    for &value in &self.inherited[next] {
                        // A value that this region cannot have changed is already in its slot.
                        let is_set_here = copier.blocks.contains_key(&value.block());
                        if let Some(&slot) = self.slots.get(&value).filter(|_| is_set_here) {
                            let current = [copier.current(value)];
                            Builtin::Save(slot).call(
                                module,
                                &copier.builder,
                                context.void(),
                                &current,
                            );
                        }
                    }
                    let next = [context.const_i32(next as u32)];
                    Builtin::Suspend.call(module, &copier.builder, context.void(), &next);
                    copier.builder.jump(suspended);
                }
                (None, Some(branch)) if !block.successors().is_empty() => copier.copy(branch),
                _ => _ = copier.builder.jump(finished),
            }
        }
        blocks.iter().for_each(|&block| copier.complete_phis(block));
        for end in [suspended, finished] {
            Builder::at_end(context, end).ret(None);
        }
        (function, suspended)
    }
}

/// The blocks at whose start `value` has been computed and is still needed.
fn live_in_blocks<'c>(cfg: &Cfg<'c>, value: Value<'c>) -> Vec<Block<'c>> {
    let home = cfg.id(value.block());
    let uses = value.users().into_iter().flat_map(|user| match user.is(Opcode::LLVMPHI) {
        true => {
            user.incoming().into_iter().filter(|&(v, _)| v == value).map(|(_, from)| from).collect()
        }
        false => vec![user.block()],
    });
    let mut pending: Vec<_> = uses.filter_map(|block| cfg.id(block)).collect();
    let mut live = FxHashSet::default();
    while let Some(block) = pending.pop() {
        if Some(block) != home && live.insert(block) {
            pending.extend(&cfg.predecessors[block]);
        }
    }
    live.into_iter().map(|block| cfg.blocks[block]).collect()
}

struct Copier<'c> {
    builder: Builder<'c>,
    copies: FxHashMap<Value<'c>, Value<'c>>,
    blocks: FxHashMap<Block<'c>, Block<'c>>,
    /// Restored values, which the region may also compute anew.
    variables: FxHashMap<Value<'c>, Value<'c>>,
}

impl<'c> Copier<'c> {
    fn current(&self, value: Value<'c>) -> Value<'c> {
        match (value.as_block(), self.variables.get(&value)) {
            (Some(block), _) => self.blocks[&block].as_value(),
            (_, Some(&variable)) => self.builder.load(value.ty(), variable),
            _ => self.copies.get(&value).copied().unwrap_or(value),
        }
    }

    fn copy(&mut self, instruction: Value<'c>) {
        let copy = instruction.clone_instruction();
        for (index, operand) in (0..).zip(instruction.operands()) {
            copy.set_operand(index, self.current(operand));
        }
        self.copies.insert(instruction, self.builder.insert(copy));
        self.assign(instruction);
    }

    fn assign(&self, original: Value<'c>) {
        if let Some(&variable) = self.variables.get(&original) {
            self.builder.store(self.copies[&original], variable);
        }
    }

    /// Copies all but the terminator, and what the region's start has recomputed.
    fn copy_body(&mut self, block: Block<'c>) {
        self.builder.move_to_end(self.blocks[&block]);
        let phis = block.phis();
        for &phi in &phis {
            self.copies.insert(phi, self.builder.phi(phi.ty(), &[]));
        }
        phis.into_iter().for_each(|phi| self.assign(phi));
        for instruction in block.instructions() {
            if !self.copies.contains_key(&instruction) && Some(instruction) != block.terminator() {
                self.copy(instruction);
            }
        }
    }

    fn complete_phis(&self, block: Block<'c>) {
        for phi in block.phis() {
            for (value, from) in phi.incoming() {
                let Some(&from) = self.blocks.get(&from) else { continue };
                from.terminator().inspect(|&branch| self.builder.move_before(branch));
                self.copies[&phi].add_incoming(self.current(value), from);
            }
        }
    }
}
