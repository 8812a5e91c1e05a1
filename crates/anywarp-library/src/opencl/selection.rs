//! `any`, `all`, `select`, `bitselect` and the shuffles.

use anywarp_llvm::{IntTest, Value};

use super::{Definition, lane_count};

impl<'c> Definition<'_, 'c> {
    /// Whether the top bit of each lane is set; `None` unless the lanes are integers.
    pub(super) fn top_bit(&self, value: Value<'c>) -> Option<Value<'c>> {
        value.ty().scalar().int_bits()?;
        Some(self.builder.icmp(IntTest::LLVMIntSLT, value, value.ty().zero()))
    }

    pub(super) fn any_or_all(&self) -> Option<Value<'c>> {
        let &[value] = &self.arguments[..] else { return None };
        let set = self.top_bit(value)?;
        let lanes = (0..lane_count(value.ty())).map(|index| self.lane(set, index));
        let answer = lanes.reduce(|left, right| match self.name {
            "any" => self.builder.or(left, right),
            _ => self.builder.and(left, right),
        })?;
        Some(self.builder.resize(answer, self.context.int(32)))
    }

    pub(super) fn select(&self) -> Option<Value<'c>> {
        let &[no, yes, test] = &self.arguments[..] else { return None };
        if no.ty() != yes.ty() || Some(test.ty()) != self.bits_type(no.ty()) {
            return None;
        }
        let condition = match test.ty().is_vector() {
            true => self.top_bit(test)?,
            false => self.builder.is_non_zero(test),
        };
        Some(self.builder.select(condition, yes, no))
    }

    pub(super) fn bitselect(&self) -> Option<Value<'c>> {
        let &[no, yes, mask] = &self.arguments[..] else { return None };
        if self.arguments.iter().any(|argument| argument.ty() != self.result) {
            return None;
        }
        let (builder, bits) = (&self.builder, self.bits_type(self.result)?);
        let [no, yes, mask] = [no, yes, mask].map(|value| builder.bitcast(value, bits));
        let mixed = builder.or(builder.and(no, builder.not(mask)), builder.and(yes, mask));
        Some(builder.bitcast(mixed, self.result))
    }

    pub(super) fn shuffle(&self) -> Option<Value<'c>> {
        let (source, mask) = match self.arguments[..] {
            [source, mask] => (source, mask),
            [low, high, mask] if low.ty().is_vector() && low.ty() == high.ty() => {
                (self.builder.shuffle(low, high, (0..2 * lane_count(low.ty())).map(Some)), mask)
            }
            _ => return None,
        };
        if !source.ty().is_vector() || Some(mask.ty()) != self.bits_type(self.result) {
            return None;
        }
        let last = mask.ty().scalar().constant(i64::from(lane_count(source.ty())) - 1);
        self.assemble(self.result, |index| {
            Some(
                self.builder
                    .extract_element(source, self.builder.and(self.lane(mask, index), last)),
            )
        })
    }
}
