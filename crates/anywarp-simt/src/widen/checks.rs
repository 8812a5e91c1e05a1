//! [Checks](crate::scalar::checks): the first lane that fails reports it, and the block ends.

use anywarp_llvm::Value;

use super::{Mask, Widener};

impl<'c> Widener<'_, 'c> {
    pub fn check(&self, call: Value<'c>, mask: Mask<'c>) {
        let (code, fails) = (self.code, call.operand(0));
        let unless_passed = |passes, otherwise: &dyn Fn()| {
            code.if_likely(passes, Vec::new, || {
                otherwise();
                Vec::new()
            });
        };
        let test_lanes = || {
            let failing = mask.and(code, code.freeze(self.vector(fails)));
            unless_passed(code.not(failing.any(code)), &|| {
                let lane = code.lowest_bit(failing.bits(code));
                let in_lane = |&it: &Value<'c>| {
                    if it == fails { it.ty().all_ones() } else { self.lane_reader(it)(lane) }
                };
                self.fail(call, Vec::from_iter(call.arguments().iter().map(in_lane)), lane);
            });
        };
        match self.foresight_of(fails).never {
            Some(never) => unless_passed(never, &test_lanes),
            None => test_lanes(),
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
