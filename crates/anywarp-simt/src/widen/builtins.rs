//! Thread indices, warp operations and the built-ins that talk to the scheduler.

use anywarp_llvm::{AttributePlace, IntTest, Value};

use super::foresight::Foresight;
use super::per_lane::LaneArray;
use super::values::{Wide, lane_constants};
use super::{Mask, Widener};
use crate::LANES;
use crate::builtin::{AFTER_MEETING, Builtin, Shuffle, WarpOp};

impl<'c> Widener<'_, 'c> {
    pub fn builtin(&self, builtin: Builtin, call: Value<'c>, mask: Mask<'c>) -> Wide<'c> {
        let (code, environment) = (self.code, &self.frame.environment);
        let abandon = || _ = code.jump(self.frame.abandon);
        match builtin {
            Builtin::ThreadId(dimension) => return self.thread_id(call, dimension),
            Builtin::LaneId => return Wide::uniform(code.i32(0)),
            Builtin::LinearThreadId => return Wide::uniform(self.first_thread()),
            Builtin::Private => return Wide::uniform(self.warp.private),
            Builtin::CallContext => return Wide::uniform(self.frame.call_context),
            Builtin::ActiveLanes => return Wide::uniform(mask.bits(code)),
            Builtin::IsLive => return self.live_lanes(call),
            Builtin::Restore(slot) => return self.restore(slot),
            Builtin::Warp(WarpOp::Ballot) => return self.ballot(call, mask),
            Builtin::Warp(WarpOp::Shuffle(mode)) => return self.shuffle(mode, call, mask),
            Builtin::Warp(WarpOp::Match) => return self.match_values(call, mask),
            Builtin::Warp(WarpOp::Reduce(how)) => return self.reduce(how, call, mask),
            Builtin::Save(slot) => self.save(slot, call.operand(0), mask),
            Builtin::Suspend => {
                self.scheduler.suspend(mask, call.operand(0).as_u64().unwrap_or(0) as usize)
            }
            Builtin::Meet => {
                let vectors = [0, 1, 2].map(|index| self.vector(call.operand(index)));
                self.scheduler.meetings().inspect(|meetings| meetings.offer(code, mask, vectors));
            }
            Builtin::Fault => {
                let thread = code.add(self.first_thread(), code.lowest_bit(mask.bits(code)));
                environment.record_fault(code, call.operand(0), thread);
                abandon();
                code.move_to_end(code.new_block());
            }
            Builtin::StopOnFault => code.if_then(environment.has_fault(code), abandon),
            // The region ends here, or the lanes are together and their accesses already in order.
            Builtin::Barrier | Builtin::Yield | Builtin::Warp(WarpOp::Sync) => {}
            _ => {
                return Wide::from_bases(Vec::from_iter(environment.query(
                    code,
                    builtin,
                    call.ty(),
                )));
            }
        }
        Wide::default()
    }

    pub fn first_thread(&self) -> Value<'c> {
        self.code.mul(self.warp.index, self.code.i32(LANES))
    }

    fn thread_id(&self, call: Value<'c>, dimension: usize) -> Wide<'c> {
        let (code, environment, shape) = (self.code, &self.frame.environment, self.shape(call));
        let first = self.first_thread();
        let of_lane =
            |lane| environment.thread_id(code, dimension, code.add(first, code.i32(lane)));
        let mut wide = Wide::from_bases(
            shape.pattern().iter().flat_map(|p| p.first_lanes()).map(of_lane).collect(),
        );
        if shape.certain_pattern().is_none() {
            let linear =
                code.add(code.splat(first, LANES), lane_constants(code.int(32), |lane| lane));
            wide.leaves = vec![environment.thread_id(code, dimension, linear)];
            // The pattern holds unless the warp runs over the end of a row.
            wide.holds = shape.pattern().map(|pattern| {
                let end = code.intrinsic(
                    "llvm.umin",
                    &[code.add(first, code.i32(LANES)), environment.thread_count(code)],
                );
                let row_of = |thread| {
                    environment.run_of(code, dimension + usize::from(pattern.stride != 0), thread)
                };
                code.equal(row_of(first), row_of(code.sub(end, code.i32(1))))
            });
        }
        wide
    }

    fn live_lanes(&self, call: Value<'c>) -> Wide<'c> {
        let code = self.code;
        if self.shape(call).is_uniform() {
            return Wide::uniform(code.context().const_bool(true));
        }
        let always = Some(code.equal(self.warp.lanes, code.i32(u32::MAX)));
        let lanes = Wide::varying(Mask::from_bits(code, self.warp.lanes).0);
        Wide { foresight: Foresight { always, never: None }, ..lanes }
    }

    /// Every lane's second argument of a warp operation, and 0 for the lanes that are not there.
    pub(super) fn offers(&self, call: Value<'c>, mask: Mask<'c>) -> Value<'c> {
        let code = self.code;
        match call.attribute(AttributePlace::Function, AFTER_MEETING).and(self.scheduler.meetings())
        {
            Some(meetings) => {
                code.resize(meetings.exchanged(code), call.operand(1).ty().vector(LANES))
            }
            None => {
                let own = self.vector(call.operand(1));
                mask.blend(code, own, own.ty().zero())
            }
        }
    }

    fn ballot(&self, call: Value<'c>, mask: Mask<'c>) -> Wide<'c> {
        let code = self.code;
        let votes = Mask(code.freeze(self.offers(call, mask))).bits(code);
        match self.shape(call).is_uniform() {
            true => Wide::uniform(code.and(votes, self.scalar(call.operand(0)))),
            false => {
                Wide::varying(code.and(code.splat(votes, LANES), self.vector(call.operand(0))))
            }
        }
    }

    fn shuffle(&self, mode: Shuffle, call: Value<'c>, mask: Mask<'c>) -> Wide<'c> {
        let (code, offers) = (self.code, self.offers(call, mask));
        if self.shape(call).is_uniform() {
            let source = code.and(self.scalar(call.operand(2)), code.i32(LANES - 1));
            return Wide::uniform(code.extract_element(offers, source));
        }
        let constant = |value: u32| offers.ty().constant(value.into());
        let own = lane_constants(code.int(32), |lane| lane);
        let operand = code.and(self.vector(call.operand(2)), constant(LANES - 1));
        let within =
            code.and(code.sub(self.vector(call.operand(3)), constant(1)), constant(LANES - 1));
        let (first, last) = (code.and(own, code.not(within)), code.or(own, within));
        let or_own = |source, test, bound| code.select(code.icmp(test, source, bound), source, own);
        let sources = match mode {
            Shuffle::Index => code.or(first, code.and(operand, within)),
            Shuffle::Up => or_own(code.sub(own, operand), IntTest::LLVMIntSGE, first),
            Shuffle::Down => or_own(code.add(own, operand), IntTest::LLVMIntSLE, last),
            Shuffle::Xor => or_own(code.xor(own, operand), IntTest::LLVMIntSLE, last),
        };
        Wide::varying(self.permute(offers, sources))
    }

    /// Lane `i` of the result is lane `sources[i]` of `vector`.
    fn permute(&self, vector: Value<'c>, sources: Value<'c>) -> Value<'c> {
        let code = self.code;
        let known = |lane| Some(sources.constant_member(lane)?.as_u64()? as u32);
        let known =
            sources.is_constant().then(|| (0..LANES).map(known).collect::<Option<Vec<_>>>());
        if let Some(known) = known.flatten() {
            return code.permute(vector, known);
        }
        // An inactive lane's source is still read, and so must be in range.
        let sources = code.and(code.freeze(sources), sources.ty().constant((LANES - 1).into()));
        let table = LaneArray::holding(code, vector);
        let pick = |result, lane| {
            let value = table.get(code, code.extract_element(sources, lane));
            code.insert_element(result, value, lane)
        };
        (0..LANES).map(|lane| code.i32(lane)).fold(vector.ty().poison(), pick)
    }
}
