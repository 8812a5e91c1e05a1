//! The scheduler for kernels that only wait at barriers, with each warp's lanes together.
//!
//! The warps take turns in order, each running one region. That alone is a barrier: a warp's next
//! turn comes only after all others have had theirs.

use anywarp_llvm::{Block, IntTest, Opcode, Value};

use super::{Arrival, Frame, Plan, Scheduler};
use crate::code::{Code, LIKELY, Variable};
use crate::widen::Mask;

/// In place of a region's number, for a warp that has returned.
const FINISHED: u32 = u32::MAX;

struct Turn<'a, 'c> {
    code: &'a Code<'a, 'c>,
    plan: &'a Plan<'c>,
    next_region: Variable<'c>,
    lanes: Variable<'c>,
}

impl<'c> Scheduler<'c> for Turn<'_, 'c> {
    fn suspend(&self, mask: Mask<'c>, region: usize) {
        self.code.set(self.next_region, self.code.i32(region as u32));
        if self.plan.regions[region].arrival != Arrival::Full {
            self.code.set(self.lanes, mask.bits(self.code));
        }
    }
}

/// Where all warps go after `region`, if that is known: to one region, or with `None` to their end.
fn only_successor(plan: &Plan<'_>, region: usize) -> Option<Option<usize>> {
    match (plan.regions[region].next.as_slice(), plan.regions[region].may_return) {
        ([], _) => Some(None),
        (&[next], false) => Some(Some(next)),
        _ => None,
    }
}

/// For each region, whether all warps are known to be at it whenever one is.
fn regions_in_step(plan: &Plan<'_>) -> Vec<bool> {
    let mut in_step = vec![true; plan.regions.len()];
    let mut pending: Vec<_> =
        (0..plan.regions.len()).filter(|&region| only_successor(plan, region).is_none()).collect();
    while let Some(region) = pending.pop() {
        for &next in &plan.regions[region].next {
            if std::mem::replace(&mut in_step[next], false) {
                pending.push(next);
            }
        }
    }
    in_step
}

/// LLVM would move the loads that all warps share out of their loop, however many, only to spill them.
fn keep_loads_in_turn(frame: &Frame<'_, '_>, region: usize) {
    let instructions = frame.plan.regions[region].function.instructions();
    let loads = instructions.into_iter().filter(|it| it.is(Opcode::LLVMLoad)).count();
    if loads >= frame.simd.registers as usize {
        frame.code.compiler_fence();
    }
}

pub fn write_block<'c>(frame: &Frame<'_, 'c>) {
    let (code, plan) = (frame.code, frame.plan);
    let per_warp = code.int(32).array(plan.threads.most_warps().into());
    let (regions, lanes) = (code.variable(per_warp), code.variable(per_warp));
    let warps = frame.environment.warp_count(code);
    let (warp, unfinished) = (code.variable_from(code.i32(0)), code.variable_from(warps));
    // One for all regions, since LLVM walks the whole function for each variable.
    let next_region = code.variable(code.int(32));
    let starts: Vec<Block<'c>> = plan.regions.iter().map(|_| code.new_block()).collect();
    let [new_round, dispatch, done] = [(); 3].map(|()| code.new_block());
    let in_step = regions_in_step(plan);
    let advance = |index: Value<'c>, more: Block<'c>, end_of_round: Block<'c>| {
        let next = code.add(index, code.i32(1));
        code.set(warp, next);
        code.branch(code.icmp(IntTest::LLVMIntULT, next, warps), more, end_of_round);
        next
    };

    for (region, &start) in starts.iter().enumerate() {
        code.continue_in(start);
        let index = code.get(warp);
        code.set(next_region, code.i32(FINISHED));
        let turn = Turn { code, plan, next_region, lanes: code.element(lanes, index) };
        let running = match plan.regions[region].arrival {
            Arrival::Full => code.i32(u32::MAX),
            _ if region == 0 => frame.existing_lanes(index),
            _ => code.get(turn.lanes),
        };
        keep_loads_in_turn(frame, region);
        frame.run_region(region, index, running, &turn);

        let known = only_successor(plan, region).filter(|_| in_step[region]);
        let known = known.filter(|next| next.is_none_or(|next| in_step[next]));
        if known.is_none() {
            let next = code.get(next_region);
            code.set(code.element(regions, index), next);
            let finished = code.resize(code.equal(next, code.i32(FINISHED)), code.int(32));
            code.update(unfinished, |count| code.sub(count, finished));
        }
        let (more, end_of_round) = (code.new_block(), code.new_block());
        let following = advance(index, more, end_of_round);
        code.move_to_end(more);
        if in_step[region] {
            code.jump(start);
        } else {
            let same =
                code.equal(code.get(code.element(regions, following)), code.i32(region as u32));
            code.weighted_branch(same, start, dispatch, LIKELY);
        }
        code.move_to_end(end_of_round);
        code.set(warp, code.i32(0));
        code.jump(known.map_or(new_round, |next| next.map_or(done, |next| starts[next])));
    }

    code.move_to_end(new_round);
    code.set(warp, code.i32(0));
    code.branch(code.is_non_zero(code.get(unfinished)), dispatch, done);

    code.move_to_end(dispatch);
    let (index, skip) = (code.get(warp), code.new_block());
    let switch = code.switch(code.get(code.element(regions, index)), skip);
    for region in (0..starts.len()).filter(|&region| !in_step[region]) {
        switch.add_case(code.i32(region as u32), starts[region]);
    }
    code.move_to_end(skip);
    advance(index, dispatch, new_round);
    code.move_to_end(done);
}
