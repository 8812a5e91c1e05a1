//! Runs a loop a slice of the warp at a time, where all 32 lanes would not fit the registers.
//!
//! A warp of `float` fills four of AVX2's 16 registers, so a few live values make LLVM spill at every
//! step. Each lane does the same operations in the same order, so no result changes. Slicing
//! straight code gains nothing, since its values do not last.

mod loops;

use anywarp_core::CompileError;
use anywarp_llvm::{AttributePlace, Builder, Module, Opcode, Value};
use rustc_hash::FxHashMap;

use crate::intrinsic::{self, Overloads};
use crate::{LANES, Simd, ir};

/// Marks a function in which a test of a whole mask may be the program's own vote.
pub const OBSERVES_WARP: &str = "anywarp-observes-warp";

/// `module` is the vectoriser's output, optimised.
pub fn run(module: &Module<'_>, simd: Simd) -> Result<(), CompileError> {
    let passes = |names| module.run_passes(names, None).map_err(CompileError::internal);
    passes("function(loop-simplify,lcssa)")?;
    for function in module.functions().into_iter().filter(|it| !it.is_declaration()) {
        let observes_warp = function.attribute(AttributePlace::Function, OBSERVES_WARP).is_some();
        loops::run(module, function, simd, observes_warp);
    }
    passes("function(simplifycfg,early-cse,adce)")
}

fn is_wide(value: Value<'_>) -> bool {
    value.ty().is_vector() && ir::length(value) == LANES
}

/// The scalar in every lane, if `value` is made that way.
fn splat_of(value: Value<'_>) -> Option<Value<'_>> {
    let is_splat =
        value.is(Opcode::LLVMShuffleVector) && value.shuffle_mask().iter().all(|&it| it == Some(0));
    let first = is_splat.then(|| value.operand(0))?;
    (first.is(Opcode::LLVMInsertElement) && first.operand(2).is_zero()).then(|| first.operand(1))
}

/// Whether it has no effect, and each lane of its result depends only on that lane of its operands.
fn is_lanewise(instruction: Value<'_>) -> bool {
    use Opcode::*;
    let operands = ir::data_operands(instruction);
    is_wide(instruction)
        && match instruction.opcode() {
            Some(LLVMSelect) => true,
            Some(LLVMCall) => intrinsic::is_lanewise(instruction),
            Some(LLVMPHI | LLVMShuffleVector | LLVMGetElementPtr) => false,
            _ => !operands.is_empty() && operands.into_iter().all(is_wide),
        }
}

/// How many registers a value holds on to. One that is the same in all lanes is loaded as needed.
fn registers(value: Value<'_>, simd: Simd) -> u32 {
    if !is_wide(value) || value.is_constant() || splat_of(value).is_some() {
        return 0;
    }
    let mask_bytes = if simd.has_mask_registers { 0 } else { 4 };
    (8 * ir::lane_bytes(value.ty().scalar()).unwrap_or(mask_bytes) * LANES)
        .div_ceil(simd.register_bits)
}

/// The most registers that are in use at once while `instructions` run in order. `lasts` says
/// which values are needed after them.
fn pressure<'c>(instructions: &[Value<'c>], simd: Simd, lasts: impl Fn(Value<'c>) -> bool) -> u32 {
    let mut spans = FxHashMap::default();
    for (at, &instruction) in instructions.iter().enumerate() {
        for value in ir::data_operands(instruction).into_iter().chain([instruction]) {
            spans.entry(value).or_insert(at..at).end = at;
        }
    }
    let mut changes = vec![0_i64; instructions.len() + 1];
    for (value, span) in spans {
        let size = i64::from(registers(value, simd));
        changes[span.start] += size;
        changes[if lasts(value) { instructions.len() } else { span.end }] -= size;
    }
    let live = changes.into_iter().scan(0, |live, change| {
        *live += change;
        Some(*live)
    });
    live.max().unwrap_or(0) as u32
}

/// Into how many slices to cut code that needs `needed` registers. A slice keeps two registers of
/// `float`, since one alone leaves the processor waiting for each result, unless there are many `chains`
/// of results.
fn slice_count(needed: u32, chains: usize, simd: Simd) -> u32 {
    const ENOUGH_CHAINS: usize = 8;
    let least_registers = if chains < ENOUGH_CHAINS { 2 } else { 1 };
    let most = (32 * LANES / simd.register_bits / least_registers).max(1);
    needed.div_ceil(simd.registers).next_power_of_two().min(most)
}

/// Copies of instructions for one slice of the lanes.
struct Slice<'m, 'c> {
    module: &'m Module<'c>,
    builder: Builder<'c>,
    first_lane: u32,
    lanes: u32,
    copies: FxHashMap<Value<'c>, Value<'c>>,
}

impl<'m, 'c> Slice<'m, 'c> {
    fn new(module: &'m Module<'c>, builder: Builder<'c>, index: u32, count: u32) -> Self {
        let lanes = LANES / count;
        Self { module, builder, first_lane: index * lanes, lanes, copies: FxHashMap::default() }
    }

    fn type_of(&self, value: Value<'c>) -> anywarp_llvm::Type<'c> {
        if is_wide(value) { value.ty().scalar().vector(self.lanes) } else { value.ty() }
    }

    fn of(&self, value: Value<'c>) -> Value<'c> {
        match (self.copies.get(&value), splat_of(value)) {
            (Some(&copy), _) => copy,
            _ if !is_wide(value) => value,
            (_, Some(scalar)) => self.builder.splat(self.of(scalar), self.lanes),
            _ => self.builder.permute(value, self.first_lane..self.first_lane + self.lanes),
        }
    }

    /// `instruction` must be [lane-wise](is_lanewise).
    fn copy(&mut self, instruction: Value<'c>) {
        use Opcode::*;
        let (b, ty) = (&self.builder, self.type_of(instruction));
        let x = Vec::from_iter(ir::data_operands(instruction).into_iter().map(|it| self.of(it)));
        let Some(opcode) = instruction.opcode() else { return };
        let copy = match (opcode, &x[..]) {
            (LLVMCall, _) => {
                let name = intrinsic::name_of(instruction).unwrap_or_default();
                let has_result =
                    intrinsic::lanewise_overloads(&name) == Some(Overloads::ResultAndArgument);
                let types = [ty, x[0].ty()];
                b.call(self.module.intrinsic(&name, &types[usize::from(!has_result)..]), &x)
            }
            (LLVMSelect, &[condition, yes, no]) => b.select(condition, yes, no),
            (LLVMICmp, &[left, right]) => b.icmp(instruction.int_test(), left, right),
            (LLVMFCmp, &[left, right]) => b.fcmp(instruction.float_test(), left, right),
            (LLVMFNeg, &[value]) => b.fneg(value),
            (LLVMFreeze, &[value]) => b.freeze(value),
            (_, &[value]) => b.cast(opcode, value, ty),
            _ => b.binary(opcode, x[0], x[1]),
        };
        self.copies.insert(instruction, copy);
    }
}

/// The vector whose slices are `parts`, of which there is a power of two.
fn join<'c>(builder: &Builder<'c>, parts: &[Value<'c>]) -> Value<'c> {
    if let [whole] = *parts {
        return whole;
    }
    let (low, high) = parts.split_at(parts.len() / 2);
    let (low, high) = (join(builder, low), join(builder, high));
    builder.shuffle(low, high, (0..2 * ir::length(low)).map(Some))
}
