//! Independent progress, in software, for the kernels that lockstep would hang or mislead.
//!
//! The kernel is cut at each barrier, warp operation and pass of a waiting loop. A lane that reaches a
//! cut notes what it needs and goes to one place that the whole wave shares. There the operations that
//! are complete take effect, and each lane that can goes on from its own cut.

use anywarp_core::limits::WARP_LANES;
use anywarp_core::{CompileError, Diagnostic, FaultKind, FaultSite, Severity};
use anywarp_llvm::{Block, Builder, IntTest, Module, Opcode, Value};
use anywarp_simt::portable::{Builtin, Refusals, Shuffle, WarpOp, is_per_thread, location};

use super::meetings::{self, Lockstep};
use super::{Lowered, exit_if};

/// Builds a GPU's own operations on a *wave*: the lanes that run in lockstep, one warp or two.
pub(in crate::target) trait Wave<'c> {
    fn parts(&self) -> (&Module<'c>, &Builder<'c>);

    /// The running lanes of the caller's warp whose `predicate` is true.
    fn ballot(&self, predicate: Value<'c>) -> Value<'c>;

    /// Whether `predicate` is true in some running lane of the whole wave.
    fn any(&self, predicate: Value<'c>) -> Value<'c>;

    /// The lane of the warp that a shuffle reads.
    fn source(&self, mode: Shuffle, n: Value<'c>, width: Value<'c>) -> Value<'c>;

    fn read_in_warp(&self, value: Value<'c>, lane: Value<'c>) -> Value<'c>;

    fn wave_barrier(&self);

    fn block_barrier(&self);
}

/// What a lane needs. A warp operation is `FIRST_WARP_OPERATION` plus its code.
const NOTHING: u32 = 0;
const RETURNED: u32 = 1;
const BARRIER: u32 = 2;
const FIRST_WARP_OPERATION: u32 = 3;

/// Rewrites the kernel if it needs that, and says why. Barriers that count must have been lowered.
pub(in crate::target) fn run<'c, W: Wave<'c>>(
    module: &Module<'c>,
    lowered: &mut Lowered<'c>,
    block: Option<[u32; 3]>,
    place: &str,
    wave_lanes: u32,
    new_wave: impl FnOnce(Builder<'c>) -> W,
) -> Result<Vec<Diagnostic>, CompileError> {
    let lockstep = Lockstep {
        rows_fill_warps: block.is_some_and(|[x, y, z]| x % WARP_LANES == 0 || y * z == 1),
        pairs_warps: wave_lanes > WARP_LANES,
    };
    let (kernel, meetings) = (lowered.kernel, meetings::find(module, lockstep)?);
    if meetings.is_empty() && lowered.waits.is_empty() {
        return Ok(Vec::new());
    }
    let mut functions = module.functions();
    functions.retain(|&function| !is_per_thread(function));
    let mut cuts: Vec<_> = functions.into_iter().flat_map(Value::instructions).collect();
    cuts.retain(|&call| Builtin::called_by(call).is_some_and(Builtin::synchronises));
    let starts =
        Vec::from_iter(lowered.waits.iter().filter_map(|(block, _)| block.first_ordinary()));
    let can_cut = cuts.iter().chain(&starts).all(|at| at.block().function() == kernel);

    let consequence = match can_cut {
        true => format!("so on {place} this kernel's lanes take turns, which is slower"),
        false => format!(
            "which the lanes of a wave cannot do on {place} when a function that is recursive or \
             too large to inline waits or synchronises"
        ),
    };
    let mut warnings = Refusals::new(kernel);
    for &meeting in &meetings {
        let message = format!("lanes may wait here for others in another branch, {consequence}");
        warnings.add(meeting, message);
    }
    if !can_cut && !meetings.is_empty() {
        // A wait that never ends shows itself, but a missed meeting gives wrong values.
        return warnings.into_result().map(|()| Vec::new());
    }
    let mut warnings = warnings.into_diagnostics();
    for (_, wait) in &lowered.waits {
        if warnings.iter().all(|known| known.location != wait.location) {
            warnings.push(Diagnostic {
                message: format!("{}, {consequence}", wait.message),
                ..wait.clone()
            });
        }
    }
    if can_cut {
        let is_warp_operation =
            |call: &&Value<'_>| Builtin::called_by(**call) != Some(Builtin::Barrier);
        let deadlock = cuts.iter().find(is_warp_operation).map(|&operation| {
            let location = location(meetings.first().copied().unwrap_or(operation));
            lowered.fault_sites.push(FaultSite { kind: FaultKind::Deadlock, location });
            lowered.fault_sites.len() as u32
        });
        take_turns(module, kernel, &starts, &cuts, deadlock, new_wave)?;
    }
    let warn = |diagnostic| Diagnostic { severity: Severity::Warning, ..diagnostic };
    Ok(warnings.into_iter().map(warn).collect())
}

/// The variables in which a lane leaves its request.
struct Request<'c> {
    need: Value<'c>,
    /// The number of the cut from which it goes on.
    resume: Value<'c>,
    mask: Value<'c>,
    /// What it offers to a warp operation, and afterwards the result.
    value: Value<'c>,
    /// The lane that a shuffle reads.
    source: Value<'c>,
}

fn take_turns<'c, W: Wave<'c>>(
    module: &Module<'c>,
    kernel: Value<'c>,
    loop_starts: &[Value<'c>],
    operations: &[Value<'c>],
    deadlock: Option<u32>,
    new_wave: impl FnOnce(Builder<'c>) -> W,
) -> Result<(), CompileError> {
    let context = module.context();
    let Some(entry) = kernel.entry_block() else { return Ok(()) };
    let (allocas, body): (Vec<_>, Vec<_>) =
        entry.instructions().into_iter().partition(|it| it.is(Opcode::LLVMAlloca));
    let Some(&start) = body.first() else { return Ok(()) };
    let wave = new_wave(Builder::before(context, start));
    let (_, builder) = wave.parts();
    for alloca in allocas {
        alloca.detach();
        builder.insert(alloca);
    }
    let [need, resume, mask, value, source] = [(); 5].map(|()| builder.alloca(context.int(32)));
    for slot in [need, resume, mask, value, source] {
        builder.store(context.const_i32(0), slot);
    }
    let request = Request { need, resume, mask, value, source };

    // Each cut is at first a plain jump, so that LLVM can put the values that cross it in memory.
    let mut jumps = Vec::new();
    let mut cut = |at: Value<'c>, needed: u32| {
        builder.split_before(at);
        builder.store(context.const_i32(needed), need);
        builder.store(context.const_i32(jumps.len() as u32), resume);
        jumps.push(builder.jump(at.block()));
    };
    [start].iter().chain(loop_starts).for_each(|&at| cut(at, NOTHING));
    for &call in operations {
        builder.move_before(call);
        cut(call, request.fill(&wave, call));
        builder.move_before(call);
        if call.is_used() {
            call.replace_all_uses_with(builder.load(call.ty(), value));
        }
        call.erase();
    }
    module.run_function_passes(kernel, "reg2mem", None).map_err(CompileError::internal)?;

    // Lanes rejoin in the loop's one latch, which LLVM cannot copy or remove.
    let [top, meeting] = [(); 2].map(|()| kernel.append_block());
    builder.move_to_end(meeting);
    wave.wave_barrier();
    builder.jump(top);
    for exit in kernel.instructions().into_iter().filter(|it| it.is(Opcode::LLVMRet)) {
        builder.move_before(exit);
        builder.store(context.const_i32(RETURNED), need);
        builder.jump(meeting);
        exit.erase();
    }
    let resumptions = Vec::from_iter(jumps.iter().flat_map(|jump| jump.successors()));
    for (index, jump) in jumps.iter().enumerate() {
        jump.set_successor(0, if index == 0 { top } else { meeting });
    }
    builder.move_to_end(top);
    if deadlock.is_some() {
        request.complete_warp_operations(&wave);
    }
    request.go_on(&wave, meeting, &resumptions, deadlock);
    Ok(())
}

impl<'c> Request<'c> {
    /// Stores the operands of `call`, and returns what the lane then needs.
    fn fill(&self, wave: &impl Wave<'c>, call: Value<'c>) -> u32 {
        let Some(Builtin::Warp(operation)) = Builtin::called_by(call) else { return BARRIER };
        let (_, builder) = wave.parts();
        builder.store(call.operand(0), self.mask);
        if operation != WarpOp::Sync {
            builder.store(builder.freeze(builder.resize(call.operand(1), call.ty())), self.value);
        }
        if let WarpOp::Shuffle(mode) = operation {
            builder.store(wave.source(mode, call.operand(2), call.operand(3)), self.source);
        }
        FIRST_WARP_OPERATION + operation.code()
    }

    /// Looks at one group of lanes with the same operation and mask at a time, in each warp.
    fn complete_warp_operations(&self, wave: &impl Wave<'c>) {
        let (module, builder) = wave.parts();
        let (i32, number) = (module.context().int(32), |n| module.context().const_i32(n));
        let read_lane = |value, lane| {
            let source = wave.source(Shuffle::Index, lane, number(WARP_LANES));
            wave.read_in_warp(value, source)
        };
        let [need, mask, value, source] =
            [self.need, self.mask, self.value, self.source].map(|slot| builder.load(i32, slot));
        let present = wave.ballot(builder.not(builder.equal(need, number(RETURNED))));
        let operates = builder.icmp(IntTest::LLVMIntUGE, need, number(FIRST_WARP_OPERATION));
        let all_waiting = wave.ballot(operates);
        let (votes, shuffled) = (wave.ballot(builder.is_non_zero(value)), read_lane(value, source));
        let votes = builder.and(votes, builder.and(mask, present));
        let is_ballot = builder.equal(need, number(FIRST_WARP_OPERATION + WarpOp::Ballot.code()));
        let result = builder.select(is_ballot, votes, shuffled);

        let before = builder.block();
        let [group, after] = [(); 2].map(|()| before.function().append_block());
        builder.jump(group);
        builder.move_to_end(group);
        let waiting = builder.phi(i32, &[(all_waiting, before)]);
        let first = [waiting, module.context().const_bool(false)];
        let leader = builder.call(module.intrinsic("llvm.cttz", &[i32]), &first);
        let [same_need, same_mask] =
            [need, mask].map(|it| builder.equal(it, read_lane(it, leader)));
        let is_member = builder.and(operates, builder.and(same_need, same_mask));
        let others = builder.not(wave.ballot(is_member));
        let is_missing_some = builder.is_non_zero(builder.and(builder.and(mask, present), others));
        let completes = builder.and(is_member, builder.not(is_missing_some));
        for (slot, new) in [(self.need, number(NOTHING)), (self.value, result)] {
            builder.store(builder.select(completes, new, builder.load(i32, slot)), slot);
        }
        let rest = builder.and(waiting, others);
        waiting.add_incoming(rest, group);
        builder.branch(wave.any(builder.is_non_zero(rest)), group, after);
        builder.move_to_end(after);
    }

    /// Resumes the lanes that need nothing. With none, the wave is at a barrier, has ended or is stuck.
    fn go_on(
        &self,
        wave: &impl Wave<'c>,
        meeting: Block<'c>,
        resumptions: &[Block<'c>],
        deadlock: Option<u32>,
    ) {
        let (module, builder) = wave.parts();
        let (i32, number) = (module.context().int(32), |n| module.context().const_i32(n));
        let [some_run, none_runs, barrier, end] =
            [(); 4].map(|()| meeting.function().append_block());
        let need = builder.load(i32, self.need);
        let [can_run, at_barrier] = [NOTHING, BARRIER].map(|it| builder.equal(need, number(it)));
        builder.branch(wave.any(can_run), some_run, none_runs);

        builder.move_to_end(some_run);
        let resume = builder.select(can_run, builder.load(i32, self.resume), number(u32::MAX));
        let switch = builder.switch(resume, meeting);
        (0..).zip(resumptions).for_each(|(index, &block)| switch.add_case(number(index), block));

        builder.move_to_end(barrier);
        wave.block_barrier();
        builder.store(builder.select(at_barrier, number(NOTHING), need), self.need);
        builder.jump(meeting);
        builder.move_to_end(end);
        builder.ret(None);

        builder.move_to_end(none_runs);
        let choice = builder.branch(wave.any(at_barrier), barrier, end);
        if deadlock.is_some() {
            exit_if(module, choice, deadlock, |builder| {
                builder.icmp(IntTest::LLVMIntUGE, need, number(FIRST_WARP_OPERATION))
            });
        }
    }
}
