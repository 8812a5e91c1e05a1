//! The entry point of an image: the loop over blocks, and within it one of three schedulers.

mod by_lane;
mod by_row;
mod by_warp;
mod plan;

use std::cell::Cell;
use std::mem::offset_of;

use anywarp_core::cpu_abi::Launch;
use anywarp_core::{CompileError, FaultKind, Signature};
use anywarp_llvm::{AttributePlace, Block, Module, Value};

use crate::builtin::Builtin;
use crate::cancelling::RUNS_BLOCKS;
use crate::code::Code;
use crate::environment::{Environment, launch_extent, launch_field};
use crate::remarks::{Remarks, Slowness};
use crate::scalar::simplify::BY_VALUE;
use crate::scalar::validate::FaultSites;
use crate::slices::OBSERVES_WARP;
use crate::widen::{self, Mask, Slots, Warp};
use crate::{Job, LANES, Simd};
pub use plan::{Arrival, Plan, RegionPlan};

/// The alignment of each part of the arena, unless a variable in it needs more.
const PART_ALIGN: u64 = 1024;

#[derive(Clone, Copy)]
pub struct Memory {
    pub shared_bytes: u64,
    /// Per warp.
    pub private_bytes: u64,
}

/// How a region's code hands its lanes back to the scheduler.
pub trait Scheduler<'c> {
    /// The lanes of `mask` next run `region`.
    fn suspend(&self, mask: Mask<'c>, region: usize);

    /// `None` where no lanes ever wait in a warp operation.
    fn meetings(&self) -> Option<&by_lane::Meetings<'c>> {
        None
    }
}

/// What all regions share while one block runs.
pub struct Frame<'a, 'c> {
    pub code: &'a Code<'a, 'c>,
    pub plan: &'a Plan<'c>,
    pub simd: Simd,
    pub remarks: Option<&'a Remarks>,
    pub environment: Environment<'c>,
    pub call_context: Value<'c>,
    pub arguments: Vec<Value<'c>>,
    pub slots: Slots<'c>,
    /// Leaves the entry point, after a fault.
    pub abandon: Block<'c>,
    /// How many more instructions may be written twice, to give full warps their own code.
    pub spare_instructions: Cell<usize>,
    pub spare_gathers: Cell<u32>,
    pub spare_prefetches: Cell<u32>,
    /// Whether a block touches a little of many rows, once.
    pub fetches_for_later_blocks: bool,
    private: Value<'c>,
    private_stride: u64,
}

impl<'c> Frame<'_, 'c> {
    /// The lanes of a warp that are threads of the block, as bits.
    fn existing_lanes(&self, warp: Value<'c>) -> Value<'c> {
        let code = self.code;
        let all = code.i32(u32::MAX);
        if self.plan.threads.has_only_full_warps() {
            return all;
        }
        let end = code.mul(code.add(warp, code.i32(1)), code.i32(LANES));
        let missing = code.intrinsic("llvm.usub.sat", &[end, self.environment.thread_count(code)]);
        code.lshr(all, missing)
    }

    /// Writes the code that takes `lanes`, at least one, of a warp through a region.
    fn run_region(
        &self,
        region: usize,
        warp: Value<'c>,
        lanes: Value<'c>,
        scheduler: &dyn Scheduler<'c>,
    ) {
        let code = self.code;
        let stride = code.context().const_i64(self.private_stride);
        let private =
            code.add_bytes(self.private, code.mul(code.resize(warp, code.int(64)), stride));
        widen::write_region(
            self,
            &self.plan.regions[region],
            Warp { index: warp, lanes, private },
            scheduler,
        );
    }
}

/// Returns the size of the arena.
pub fn write_entry<'c>(
    module: &Module<'c>,
    job: &Job<'_>,
    kernel: Value<'c>,
    plan: &Plan<'c>,
    memory: Memory,
    sites: &mut FaultSites,
) -> Result<u64, CompileError> {
    let context = module.context();
    let (pointer, i64) = (context.pointer(0), context.int(64));
    // The arena's parts are separate parameters, so that LLVM can be told that none overlap.
    let parameters = [pointer, pointer, pointer, pointer, pointer, pointer, i64, i64];
    let blocks = module.add_function("run_blocks", context.void().function(&parameters));
    blocks.internalise();
    blocks.add_attribute(AttributePlace::Function, context.attribute("noinline", 0));
    blocks.add_attribute(AttributePlace::Function, context.string_attribute(RUNS_BLOCKS, ""));
    let is_of_warp =
        |it| matches!(Builtin::of_function(it), Some(Builtin::Warp(_) | Builtin::ActiveLanes));
    if module.functions().into_iter().any(|it| is_of_warp(it) && it.is_used()) {
        blocks.add_attribute(AttributePlace::Function, context.string_attribute(OBSERVES_WARP, ""));
    }
    for place in (0..5).map(AttributePlace::Parameter) {
        blocks.add_attribute(place, context.attribute("noalias", 0));
    }
    let launch_bytes = context.attribute("dereferenceable", size_of::<Launch>() as u64);
    blocks.add_attribute(AttributePlace::Parameter(0), launch_bytes);
    blocks.add_attribute(AttributePlace::Parameter(0), context.attribute("align", 8));

    // With a single region, each warp is finished before the next starts and can reuse its memory.
    let private_stride = if plan.regions.len() > 1 { memory.private_bytes } else { 0 };
    let warps = u64::from(plan.threads.most_warps());
    let slot_bytes =
        write_blocks(&Code::new(module, blocks), job, kernel, plan, private_stride, sites)?;
    let private_align =
        1 << memory.private_bytes.trailing_zeros().min(anywarp_core::cpu_abi::ALIGN.ilog2());
    let private_align = if memory.private_bytes == 0 { 1 } else { private_align };
    let slots = memory.shared_bytes.next_multiple_of(PART_ALIGN);
    let private = (slots + slot_bytes).next_multiple_of(PART_ALIGN.max(private_align));
    let end = private + memory.private_bytes + private_stride * (warps - 1);
    let dynamic = end.next_multiple_of(PART_ALIGN);

    let entry = module.add_function(job.entry, context.void().function(&parameters[3..]));
    let code = Code::new(module, entry);
    let [launch, arena, stack_limit, first, count] = [0, 1, 2, 3, 4].map(|i| entry.parameter(i));
    let [slots, private, dynamic_shared] =
        [slots, private, dynamic].map(|offset| code.add_constant_bytes(arena, offset as i64));
    code.if_then(code.is_non_zero(count), || {
        code.call(
            blocks,
            &[launch, arena, dynamic_shared, slots, private, stack_limit, first, count],
        );
    });
    code.ret(None);
    Ok(dynamic)
}

/// Returns the bytes that the slots take.
fn write_blocks<'c>(
    code: &Code<'_, 'c>,
    job: &Job<'_>,
    kernel: Value<'c>,
    plan: &Plan<'c>,
    private_stride: u64,
    sites: &mut FaultSites,
) -> Result<u64, CompileError> {
    let [launch, static_shared, dynamic_shared, slots, private, stack_limit, first, count] =
        [0, 1, 2, 3, 4, 5, 6, 7].map(|index| code.function.parameter(index));
    let buffer = launch_field(code, launch, offset_of!(Launch, arguments), launch.ty());
    let arguments = load_arguments(code, job.signature, kernel, buffer)?;
    let block_dim = match job.block {
        Some(block) => block.map(|extent| code.i32(extent)),
        None => launch_extent(code, launch, offset_of!(Launch, block)),
    };
    let grid = launch_extent(code, launch, offset_of!(Launch, grid));
    let mut rest = first;
    let position = grid.map(|extent| {
        let extent = code.resize(extent, code.int(64));
        let index = code.resize(code.urem(rest, extent), code.int(32));
        rest = code.udiv(rest, extent);
        code.variable_from(index)
    });
    let slots = Slots::new(code, plan, slots);
    let slot_bytes = slots.bytes;
    let abandon = code.new_block();

    let by_row = by_row::suits(plan);
    let has_rows = job.block.is_some_and(|[_, y, z]| y * z > 1);
    let left = code.variable_from(count);
    code.repeat_while(|| {
        let block_id = position.map(|index| code.get(index));
        let environment =
            Environment { launch, static_shared, dynamic_shared, stack_limit, block_id, block_dim };
        let mut frame = Frame {
            code,
            plan,
            simd: job.simd,
            remarks: job.remarks,
            environment,
            call_context: environment.to_call_context(code),
            arguments,
            slots,
            abandon,
            spare_instructions: Cell::new(widen::SPARE_INSTRUCTIONS),
            spare_prefetches: Cell::new(widen::SPARE_PREFETCHES),
            spare_gathers: Cell::new(widen::SPARE_GATHERS),
            fetches_for_later_blocks: has_rows && !by_row && !plan.repeats_a_region(),
            private,
            private_stride,
        };
        let mut done = code.i32(1);
        if by_row {
            let longest = code.udiv(code.i32(by_row::RUN_THREADS), block_dim[0]);
            let in_row = code.intrinsic("llvm.umin", &[code.sub(grid[0], block_id[0]), longest]);
            let run = [code.resize(in_row, count.ty()), code.get(left)];
            done = code.resize(code.intrinsic("llvm.umin", &run), code.int(32));
            by_row::write_run(&mut frame, done);
        } else if plan.keeps_warps_together() {
            by_warp::write_block(&frame);
        } else {
            job.remarks.inspect(|it| it.add(job.signature.location.clone(), Slowness::Scheduler));
            by_lane::write_block(
                &frame,
                sites.add(FaultKind::Deadlock, job.signature.location.clone()),
            );
        }
        let mut step = done;
        for (index, extent) in position.into_iter().zip(grid) {
            let next = code.add(code.get(index), step);
            let carry = code.equal(next, extent);
            code.set(index, code.select(carry, code.i32(0), next));
            step = code.resize(carry, code.int(32));
        }
        code.update(left, |left| code.sub(left, code.resize(done, left.ty())));
        code.is_non_zero(code.get(left))
    });
    code.continue_in(abandon);
    code.ret(None);
    Ok(slot_bytes)
}

pub fn load_arguments<'c>(
    code: &Code<'_, 'c>,
    signature: &Signature,
    kernel: Value<'c>,
    buffer: Value<'c>,
) -> Result<Vec<Value<'c>>, CompileError> {
    let types = kernel.value_type().parameter_types();
    if types.len() != signature.parameters.len() {
        return Err(CompileError::internal("a kernel's parameters differ from its signature"));
    }
    let load = |((index, ty), parameter): ((u32, _), &anywarp_core::Parameter)| {
        let address = code.add_constant_bytes(buffer, parameter.offset as i64);
        match kernel.attribute(AttributePlace::Parameter(index), BY_VALUE) {
            Some(_) => code.pointer_cast(address, ty),
            None if ty == code.int(1) => code.is_non_zero(code.load(code.int(8), address)),
            None => code.load_aligned(ty, address, 1),
        }
    };
    Ok((0..).zip(types).zip(&signature.parameters).map(load).collect())
}
