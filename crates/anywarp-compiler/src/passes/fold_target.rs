//! Answers the target test, so that the branches for other targets are gone before validation.

use anywarp_core::Target;
use anywarp_llvm::{Builder, Module};

pub(crate) const TARGET_TEST: &str = "anywarp.target.is";

pub(crate) fn run(module: &Module<'_>, target: Target) {
    let Some(test) = module.function(TARGET_TEST) else { return };
    let (context, ours) = (module.context(), target.exact_test());
    for call in test.users().into_iter().filter(|user| user.callee() == Some(test)) {
        let builder = Builder::before(context, call);
        let matches = |index, number| {
            let is = |number| builder.equal(call.operand(index), context.const_i32(number));
            builder.or(is(0), is(number))
        };
        call.replace_with(builder.and(matches(0, ours.family as u32), matches(1, ours.version)));
    }
}
