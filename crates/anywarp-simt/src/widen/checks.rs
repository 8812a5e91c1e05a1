//! [Checks](crate::scalar::checks): the first lane that fails reports it, and the block ends.

use anywarp_llvm::{Opcode, Value};
use rustc_hash::FxHashMap;

use super::{Mask, Widener};

impl<'c> Widener<'_, 'c> {
    pub fn check(&self, call: Value<'c>, mask: Mask<'c>) {
        let (code, fails) = (self.code, call.operand(0));
        let foreseen = self.foresight_of(fails).never;
        let passes = foreseen
            .unwrap_or_else(|| code.not(mask.and(code, code.freeze(self.vector(fails))).any(code)));
        // This is rare, so it is scalar: LLVM would hoist vector code, and hold registers for it.
        let lane_by_lane = || {
            let (arguments, mut readers) = (call.arguments(), FxHashMap::default());
            let steps = self.last_steps(fails);
            let inputs = steps.iter().flat_map(|step| step.operands()).chain(arguments.clone());
            for input in inputs.filter(|it| !steps.contains(it)) {
                readers.entry(input).or_insert_with(|| self.lane_reader(input));
            }
            self.for_each_lane(mask, |lane| {
                let mut known = FxHashMap::default();
                let mut in_lane = |it| *known.entry(it).or_insert_with(|| readers[&it](lane));
                let mut condition = None;
                for &step in &steps {
                    let mut operands = step.operands().into_iter();
                    let first = operands.next().map(|it| condition.unwrap_or_else(|| in_lane(it)));
                    let operands =
                        Vec::from_iter(first.into_iter().chain(operands.map(&mut in_lane)));
                    condition = Some(self.apply(step, &operands));
                }
                let condition = condition.unwrap_or_else(|| in_lane(fails));
                let others = arguments[1..].iter().map(|&it| in_lane(it));
                self.check_in_lane(
                    call,
                    &Vec::from_iter([condition].into_iter().chain(others)),
                    lane,
                );
            });
            Vec::new()
        };
        code.if_likely(passes, Vec::new, lane_by_lane);
    }

    /// The comparison that gives `condition`, and then its negation if there is one. Each lane takes
    /// these steps itself, so that a comparison of patterns never needs its vector form.
    fn last_steps(&self, condition: Value<'c>) -> Vec<Value<'c>> {
        let is_negation = condition.is(Opcode::LLVMXor) && condition.operand(1).as_u64() == Some(1);
        let inner = if is_negation { condition.operand(0) } else { condition };
        match inner.is(Opcode::LLVMICmp) && !self.shape(inner).is_uniform() {
            true => [inner].into_iter().chain(is_negation.then_some(condition)).collect(),
            false => Vec::new(),
        }
    }

    /// For code that runs for one lane, with these scalar arguments.
    pub fn check_in_lane(&self, call: Value<'c>, arguments: &[Value<'c>], lane: Value<'c>) {
        let report = || {
            self.fail(call, arguments.to_vec(), lane);
            Vec::new()
        };
        self.code.if_likely(self.code.not(arguments[0]), Vec::new, report);
    }

    /// A check leaves its last two arguments, the context and the thread, to this.
    fn fail(&self, call: Value<'c>, mut arguments: Vec<Value<'c>>, lane: Value<'c>) {
        let code = self.code;
        arguments.truncate(arguments.len() - 2);
        let context = self.frame.environment.to_call_context(code);
        arguments.extend([context, code.add(self.first_thread(), lane)]);
        code.call(call.called_value(), &arguments);
        code.jump(self.frame.abandon);
        code.move_to_end(code.new_block());
    }
}
