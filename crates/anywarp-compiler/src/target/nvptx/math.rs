//! Where each math function comes from: the hardware's approximations, libdevice, or the portable
//! library. `bench/sass.py --math` gives the counts behind the lists.

use anywarp_core::{CompileError, ImageJob, NvidiaTarget};
use anywarp_llvm::{Builder, Module};
use anywarp_simt::portable::calls_of;

use crate::import::{nvvm, vendor_calls};
use crate::target::vendor_math;

/// What `device/nvidia.cpp` of the device library has, in place of `anywarp.math.NAME`.
const ON_HARDWARE: [&str; 14] = [
    "exp.f32",
    "exp2.f32",
    "rsqrt.f32",
    "rsqrt.f64",
    "fast_exp.f32",
    "fast_exp10.f32",
    "fast_log.f32",
    "fast_log2.f32",
    "fast_log10.f32",
    "fast_sin.f32",
    "fast_cos.f32",
    "fast_tan.f32",
    "fast_pow.f32",
    "fast_divide.f32",
];

/// What libdevice gives, for both types, if it is installed.
const FROM_LIBDEVICE: &str = "exp exp2 exp10 expm1 log log2 log10 log1p cbrt rcbrt sin cos tan \
    sinpi cospi asin acos atan sinh cosh tanh asinh acosh atanh erf erfc erfcx normcdf erfinv \
    erfcinv normcdfinv tgamma lgamma pow atan2 hypot rhypot fmod remainder norm4d rnorm4d";

/// The exceptions, for which our usual path has no more instructions and registers than libdevice's.
const OURS_IS_AS_GOOD: [&str; 7] =
    ["exp.f32", "exp2.f32", "atan2.f32", "hypot.f32", "norm4d.f32", "sin.f64", "cos.f64"];

/// Renames the unit's declarations, so that the portable library leaves them to [`link`].
pub(super) fn choose(unit: &Module<'_>, job: &ImageJob) {
    use_fast_forms_where_allowed(unit);
    if job.vendor.math.is_some() {
        for name in FROM_LIBDEVICE.split(' ') {
            for (ours, suffix) in [(format!("{name}.f32"), "f"), (format!("{name}.f64"), "")] {
                if !OURS_IS_AS_GOOD.contains(&ours.as_str()) {
                    vendor_math::redirect(unit, &ours, &format!("__nv_{name}{suffix}"));
                }
            }
        }
        restore_bessel_calls(unit);
    }
    for name in ON_HARDWARE {
        vendor_math::redirect(unit, name, &format!("anywarp.nvidia.{name}"));
    }
}

/// The importer has given a program that calls these our own, which are much slower.
fn restore_bessel_calls(unit: &Module<'_>) {
    let names = ["j0", "j1", "jn", "y0", "y1", "yn", "cyl_bessel_i0", "cyl_bessel_i1"];
    for name in names.into_iter().flat_map(|name| ["", "f"].map(|f| format!("__nv_{name}{f}"))) {
        if let Some(ours) = unit.function(&format!("{}{name}", vendor_calls::OURS)) {
            ours.replace_all_uses_with(unit.declare(&name, ours.value_type()));
        }
    }
}

/// `--fast-math` makes `sinf` into `__sinf`, as nvcc's option does. `__powf` is left out, since it
/// has no result for a negative base.
fn use_fast_forms_where_allowed(unit: &Module<'_>) {
    for fast in ON_HARDWARE.into_iter().filter(|&name| name != "fast_pow.f32") {
        let accurate = fast.strip_prefix("fast_").map(|name| format!("anywarp.math.{name}"));
        let Some(accurate) = accurate.and_then(|name| unit.function(&name)) else { continue };
        for call in calls_of(accurate).into_iter().filter(|call| call.may_approximate()) {
            let function = unit.declare(&format!("anywarp.math.{fast}"), accurate.value_type());
            call.replace_with(
                Builder::before(unit.context(), call).call(function, &call.arguments()),
            );
        }
    }
}

pub(super) fn link(
    module: &Module<'_>,
    job: &ImageJob,
    target: NvidiaTarget,
) -> Result<(), CompileError> {
    anywarp_library::link_nvidia_math(module)?;
    if let Some(libdevice) = &job.vendor.math {
        vendor_math::link(module, libdevice, "__nv_")?;
    }
    nvvm::answer_reflection(module, Some(target));
    Ok(())
}
