//! The scheduler for kernels whose lanes may wait at different places.
//!
//! Each lane has its own place. In a warp's turn every ready lane runs one region, together with the
//! others that are at the same one. So a thread that yields runs again only after all others have had
//! a turn. A barrier opens when no lane of the block is ready.

use anywarp_llvm::{IntTest, Value};

use super::{Frame, Scheduler};
use crate::LANES;
use crate::builtin::Builtin;
use crate::code::{Code, Variable};
use crate::widen::Mask;

/// One warp's state. The sets of lanes are bits; a lane that is in none has returned.
struct Lanes<'a, 'c> {
    frame: &'a Frame<'a, 'c>,
    ready: Variable<'c>,
    at_barrier: Variable<'c>,
    in_meeting: Variable<'c>,
    /// A vector of each lane's next region.
    regions: Variable<'c>,
    meetings: Meetings<'c>,
}

/// What the lanes of one warp bring to their warp operations, as vectors.
pub struct Meetings<'c> {
    operations: Variable<'c>,
    masks: Variable<'c>,
    offered: Variable<'c>,
    /// The offers as they were when the meeting ended. A lane may reach its next meeting before
    /// another has read this one's.
    exchanged: Variable<'c>,
    /// The bits of the lanes that made those offers.
    present: Variable<'c>,
}

impl<'c> Meetings<'c> {
    /// `vectors` are the arguments of [`Builtin::Meet`].
    pub fn offer(&self, code: &Code<'_, 'c>, mask: Mask<'c>, vectors: [Value<'c>; 3]) {
        for (variable, new) in [self.operations, self.masks, self.offered].into_iter().zip(vectors)
        {
            code.update(variable, |old| mask.blend(code, new, old));
        }
    }

    /// Every lane's offer; 0 from a lane that was not waiting.
    pub fn exchanged(&self, code: &Code<'_, 'c>) -> Value<'c> {
        code.get(self.exchanged)
    }

    pub fn present(&self, code: &Code<'_, 'c>) -> Value<'c> {
        code.get(self.present)
    }
}

impl<'c> Scheduler<'c> for Lanes<'_, 'c> {
    fn suspend(&self, mask: Mask<'c>, region: usize) {
        let code = self.frame.code;
        code.update(self.regions, |old| mask.blend(code, old.ty().constant(region as i64), old));
        let set = match self.frame.plan.regions[region].follows {
            Some(Builtin::Barrier) => self.at_barrier,
            Some(Builtin::Meet) => self.in_meeting,
            _ => self.ready,
        };
        code.update(set, |lanes| code.or(lanes, mask.bits(code)));
    }

    fn meetings(&self) -> Option<&Meetings<'c>> {
        Some(&self.meetings)
    }
}

impl<'c> Lanes<'_, 'c> {
    /// The entry of the lowest of `lanes`, and those of `lanes` that have the same.
    fn agreeing(&self, vector: Variable<'c>, lanes: Value<'c>) -> (Value<'c>, Value<'c>) {
        let code = self.frame.code;
        let entries = code.freeze(code.get(vector));
        let first = code.extract_element(entries, code.lowest_bit(lanes));
        let same = Mask(code.equal(entries, code.splat(first, LANES)));
        (first, code.and(lanes, same.bits(code)))
    }

    /// Calls `take` until it has returned all of `lanes`, giving it those that are left.
    fn for_each_group(&self, lanes: Value<'c>, take: impl FnOnce(Value<'c>) -> Value<'c>) {
        let code = self.frame.code;
        code.if_then(code.is_non_zero(lanes), || {
            let left = code.variable_from(lanes);
            code.repeat_while(|| {
                let before = code.get(left);
                let after = code.xor(before, take(before));
                code.set(left, after);
                code.is_non_zero(after)
            });
        });
    }

    fn run_ready(&self, warp: Value<'c>) {
        let code = self.frame.code;
        let ready = code.get(self.ready);
        code.set(self.ready, code.i32(0));
        self.for_each_group(ready, |left| {
            let (region, group) = self.agreeing(self.regions, left);
            let ran = code.new_block();
            let switch = code.switch(region, ran);
            for region in 0..self.frame.plan.regions.len() {
                let start = code.new_block();
                switch.add_case(code.i32(region as u32), start);
                code.move_to_end(start);
                self.frame.run_region(region, warp, group, self);
                code.jump(ran);
            }
            code.move_to_end(ran);
            group
        });
    }

    /// Makes ready the lanes whose whole mask waits at the same operation, or has returned.
    fn end_meetings(&self) {
        let code = self.frame.code;
        let waiting = code.get(self.in_meeting);
        let alive = code.or(waiting, code.or(code.get(self.ready), code.get(self.at_barrier)));
        let offered = code.get(self.meetings.offered);
        let offered = Mask::from_bits(code, waiting).blend(code, offered, offered.ty().zero());
        code.set(self.meetings.exchanged, offered);
        code.set(self.meetings.present, waiting);
        self.for_each_group(waiting, |left| {
            let (mask, same_mask) = self.agreeing(self.meetings.masks, left);
            let (_, group) = self.agreeing(self.meetings.operations, same_mask);
            let missing = code.and(code.and(mask, alive), code.not(group));
            let released = code.select(code.is_non_zero(missing), code.i32(0), group);
            code.update(self.ready, |ready| code.or(ready, released));
            code.update(self.in_meeting, |waiting| code.xor(waiting, released));
            group
        });
    }
}

pub fn write_block<'c>(frame: &Frame<'_, 'c>, deadlock_site: u32) {
    let code = frame.code;
    let per_warp = |ty: anywarp_llvm::Type<'c>| {
        code.variable(ty.array(frame.plan.threads.most_warps().into()))
    };
    let sets = [(); 4].map(|()| per_warp(code.int(32)));
    let vectors = [(); 5].map(|()| per_warp(code.int(32).vector(LANES)));
    let for_each_warp = |body: &dyn Fn(Value<'c>, &Lanes<'_, 'c>)| {
        code.count_to(frame.environment.warp_count(code), |warp| {
            let [ready, at_barrier, in_meeting, present] = sets.map(|set| code.element(set, warp));
            let [regions, operations, masks, offered, exchanged] =
                vectors.map(|v| code.element(v, warp));
            let meetings = Meetings { operations, masks, offered, exchanged, present };
            body(warp, &Lanes { frame, ready, at_barrier, in_meeting, regions, meetings });
        });
    };
    let has_meetings =
        frame.plan.regions.iter().any(|region| region.follows == Some(Builtin::Meet));

    for_each_warp(&|warp, lanes| {
        code.set(lanes.ready, frame.existing_lanes(warp));
        for variable in [lanes.at_barrier, lanes.in_meeting, lanes.regions] {
            code.set(variable, variable.ty.zero());
        }
    });
    code.repeat_while(|| {
        let any_ready = code.variable_from(code.i32(0));
        let note_ready = |lanes: &Lanes<'_, 'c>| {
            code.update(any_ready, |any| code.or(any, code.get(lanes.ready)))
        };
        for_each_warp(&|warp, lanes| {
            lanes.run_ready(warp);
            if has_meetings {
                lanes.end_meetings();
            }
            note_ready(lanes);
        });
        code.if_then(code.icmp(IntTest::LLVMIntEQ, code.get(any_ready), code.i32(0)), || {
            for_each_warp(&|warp, lanes| {
                let stuck = code.get(lanes.in_meeting);
                code.if_then(code.is_non_zero(stuck), || {
                    let thread = code.add(code.mul(warp, code.i32(LANES)), code.lowest_bit(stuck));
                    frame.environment.record_fault(code, code.i32(deadlock_site), thread);
                    code.jump(frame.abandon);
                });
                code.set(lanes.ready, code.get(lanes.at_barrier));
                code.set(lanes.at_barrier, code.i32(0));
                note_ready(lanes);
            });
        });
        code.is_non_zero(code.get(any_ready))
    });
}
