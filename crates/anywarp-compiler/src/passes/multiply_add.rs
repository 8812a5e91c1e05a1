//! Decides once whether `llvm.fmuladd` is fused. Left to LLVM, a folded constant, a scalar and a
//! vector could each round differently, and variants of a kernel would disagree.

use anywarp_llvm::{Builder, Module};

pub(crate) fn run(module: &Module<'_>, fuse: bool) {
    let declarations = module.functions().into_iter();
    for function in declarations.filter(|f| f.intrinsic_name().as_deref() == Some("llvm.fmuladd")) {
        for call in function.users() {
            let builder = Builder::before(module.context(), call);
            let [a, b, c] = [0, 1, 2].map(|index| call.operand(index));
            let result = match fuse {
                true => builder.call(module.intrinsic("llvm.fma", &[call.ty()]), &[a, b, c]),
                false => builder.fadd(builder.fmul(a, b), c),
            };
            result.copy_fast_math_from(call);
            call.replace_with(result);
        }
    }
}
