//! The options of `clBuildProgram`, and those that vendors add to tune their own compilers.

use anywarp_core::Switch;

use super::Effect::{Does, Ignored, IgnoredValue, Sets, Value};
use super::Flag;

pub(super) const FLAGS: &[Flag] = &[
    Flag("-cl-std", Value(super::standard)),
    Flag("-cl-fast-relaxed-math", Does(|options| options.fast_math = true)),
    Flag("-cl-fp32-correctly-rounded-divide-sqrt", Sets(Switch::NoFastMath)),
    Flag("-cl-single-precision-constant", Sets(Switch::FloatLiterals)),
    // Each only permits something, and the results without it are within what it permits.
    Flag(
        "-cl-denorms-are-zero -cl-mad-enable -cl-no-signed-zeros -cl-finite-math-only \
         -cl-unsafe-math-optimizations -cl-strict-aliasing -cl-uniform-work-group-size \
         -cl-no-subgroup-ifp",
        Ignored,
    ),
    // Results do not depend on optimisation, and every kernel describes its arguments.
    Flag("-cl-opt-disable -cl-kernel-arg-info -O4 -O5", Ignored),
    Flag(
        "-cl-nv-verbose -cl-intel-greater-than-4GB-buffer-required -cl-intel-256-GRF-per-thread \
         -cl-intel-no-prera-scheduling -fno-bin-source -fno-bin-llvmir -fno-bin-amdil",
        Ignored,
    ),
    Flag("-cl-nv-maxrregcount -cl-nv-opt-level", IgnoredValue),
];
