//! What the vectoriser knows about LLVM's intrinsics.

use anywarp_llvm::Value;

/// The types by which the vector form of a lane-wise intrinsic is declared.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Overloads {
    /// The first argument's. Constant flags stay scalar.
    Argument,
    /// The result's, then the first argument's.
    ResultAndArgument,
}

/// For an intrinsic that works on each lane alone, has no effect and cannot trap.
pub fn lanewise_overloads(name: &str) -> Option<Overloads> {
    match name.strip_prefix("llvm.")? {
        "abs" | "bitreverse" | "bswap" | "canonicalize" | "ceil" | "copysign" | "ctlz"
        | "ctpop" | "cttz" | "fabs" | "floor" | "fma" | "fmuladd" | "fshl" | "fshr"
        | "is.fpclass" | "maximum" | "maximumnum" | "maxnum" | "minimum" | "minimumnum"
        | "minnum" | "nearbyint" | "rint" | "round" | "roundeven" | "sadd.sat"
        | "sadd.with.overflow" | "smax" | "smin" | "smul.with.overflow" | "sqrt" | "ssub.sat"
        | "ssub.with.overflow" | "trunc" | "uadd.sat" | "uadd.with.overflow" | "umax" | "umin"
        | "umul.with.overflow" | "usub.sat" | "usub.with.overflow" => Some(Overloads::Argument),
        "fptosi.sat" | "fptoui.sat" | "scmp" | "ucmp" => Some(Overloads::ResultAndArgument),
        _ => None,
    }
}

pub fn name_of(call: Value<'_>) -> Option<String> {
    call.callee()?.intrinsic_name()
}

pub fn is_lanewise(call: Value<'_>) -> bool {
    name_of(call).is_some_and(|name| lanewise_overloads(&name).is_some())
}

/// Hints to the scalar optimiser, which would be false of a whole warp.
pub fn is_hint(name: &str) -> bool {
    matches!(
        name,
        "llvm.assume"
            | "llvm.lifetime.start"
            | "llvm.lifetime.end"
            | "llvm.invariant.start"
            | "llvm.invariant.end"
            | "llvm.experimental.noalias.scope.decl"
            | "llvm.sideeffect"
            | "llvm.donothing"
            | "llvm.prefetch"
    )
}

/// Whether it can be compiled, if need be as one scalar call per lane.
pub fn is_supported(name: &str) -> bool {
    let families = ["llvm.memcpy", "llvm.memmove", "llvm.memset", "llvm.vector.reduce."];
    lanewise_overloads(name).is_some()
        || is_hint(name)
        || matches!(name, "llvm.ptrmask" | "llvm.readcyclecounter")
        || families.iter().any(|family| name.starts_with(family))
}
