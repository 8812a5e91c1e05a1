//! The warp operations that combine or compare the values of all lanes in a mask.

use anywarp_llvm::{AttributePlace, Value};

use super::values::Wide;
use super::{Mask, Widener};
use crate::LANES;
use crate::builtin::{AFTER_MEETING, Reduction};

impl<'c> Widener<'_, 'c> {
    pub(super) fn reduce(&self, how: Reduction, call: Value<'c>, mask: Mask<'c>) -> Wide<'c> {
        let code = self.code;
        let (offers, present) = (code.freeze(self.offers(call, mask)), self.present(call, mask));
        let total = |members| {
            let identity = offers.ty().constant(how.identity().into());
            let taken = Mask::from_bits(code, code.and(members, present));
            let name = format!("llvm.vector.reduce.{}", how.name());
            code.intrinsic(&name, &[taken.blend(code, offers, identity)])
        };
        match self.shape(call).is_uniform() {
            true => Wide::uniform(total(self.scalar(call.operand(0)))),
            false => Wide::varying(self.for_each_value(self.vector(call.operand(0)), mask, total)),
        }
    }

    pub(super) fn match_values(&self, call: Value<'c>, mask: Mask<'c>) -> Wide<'c> {
        let code = self.code;
        let (offers, present) = (code.freeze(self.offers(call, mask)), self.present(call, mask));
        // Each lane's comparison is independent, where a loop over distinct values would be serial.
        let peers = (0..LANES).fold(offers.ty().zero(), |peers, lane| {
            let is_same = code.equal(offers, code.permute(offers, [lane; LANES as usize]));
            code.select(is_same, code.or(peers, offers.ty().constant(1 << lane)), peers)
        });
        let members = code.and(self.vector(call.operand(0)), code.splat(present, LANES));
        Wide::varying(code.and(peers, members))
    }

    /// The bits of the lanes that have an offer.
    fn present(&self, call: Value<'c>, mask: Mask<'c>) -> Value<'c> {
        let has_met = call.attribute(AttributePlace::Function, AFTER_MEETING);
        match has_met.and(self.scheduler.meetings()) {
            Some(meetings) => meetings.present(self.code),
            None => mask.bits(self.code),
        }
    }

    /// Gives each lane of `mask` the `result` for its key, which is computed once per distinct key.
    fn for_each_value(
        &self,
        keys: Value<'c>,
        mask: Mask<'c>,
        result: impl Fn(Value<'c>) -> Value<'c>,
    ) -> Value<'c> {
        let (code, keys) = (self.code, self.code.freeze(keys));
        let (results, left) =
            (code.variable_from(keys.ty().zero()), code.variable_from(mask.bits(code)));
        code.if_then(code.is_non_zero(code.get(left)), || {
            code.repeat_while(|| {
                let key = code.extract_element(keys, code.lowest_bit(code.get(left)));
                let group = Mask(code.equal(keys, code.splat(key, LANES)));
                code.update(results, |old| group.blend(code, code.splat(result(key), LANES), old));
                code.update(left, |left| code.and(left, code.not(group.bits(code))));
                code.is_non_zero(code.get(left))
            });
        });
        code.get(results)
    }
}
