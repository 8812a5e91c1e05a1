//! Where each math function comes from: the hardware's instructions, ROCm's ocml, or the portable
//! library. docs/amd.md has the instruction counts behind the lists.
//!
//! This works on the unit, so that what it adds has its roundings settled like all other code.

use std::f64::consts::{LN_2, LOG2_10, LOG2_E, LOG10_2};

use anywarp_core::{AmdTarget, CompileError, ImageJob};
use anywarp_llvm::{Builder, FloatTest, Module, Value};
use anywarp_simt::portable::calls_of;

use crate::target::vendor_math;

/// What ocml does in fewer instructions than we do, and within CUDA's error limits.
const FROM_OCML: [(&str, &str); 2] = [
    ("f32", "exp10 expm1 asin acos atan tanh erfc hypot"),
    ("f64", "exp exp2 exp10 expm1 rsqrt cbrt erfc hypot"),
];

/// LLVM's intrinsics that this module or ocml calls. The importer leaves none of a program's own.
pub(super) const INTRINSICS: &[&str] = &[
    "llvm.exp",
    "llvm.exp2",
    "llvm.exp10",
    "llvm.log2",
    "llvm.sin",
    "llvm.cos",
    "llvm.ldexp",
    "llvm.frexp",
];

pub(super) fn choose(
    unit: &Module<'_>,
    job: &ImageJob,
    target: AmdTarget,
) -> Result<(), CompileError> {
    for function in unit.functions() {
        let symbol = function.name();
        let name = symbol.strip_prefix("anywarp.math.").and_then(|it| it.strip_suffix(".f32"));
        for (name, call) in name
            .into_iter()
            .flat_map(|it| calls_of(function).into_iter().map(move |call| (it, call)))
        {
            let hardware = Hardware { unit, builder: Builder::before(unit.context(), call), call };
            // `--fast-math` makes `sinf` into `__sinf`. `__powf` has no result for a negative base.
            let allowed = (call.may_approximate() && name != "pow").then_some(name);
            let fast = name.strip_prefix("fast_").or(allowed).and_then(|name| hardware.fast(name));
            if let Some(result) = fast.or_else(|| hardware.accurate(name)) {
                call.replace_with(result);
            }
        }
    }
    let Some(ocml) = &job.vendor.math else { return Ok(()) };
    for (ty, names) in FROM_OCML {
        for name in names.split(' ') {
            vendor_math::redirect(unit, &format!("{name}.{ty}"), &format!("__ocml_{name}_{ty}"));
        }
    }
    vendor_math::link(unit, ocml, "__ocml_")?;
    define_controls(unit, target);
    Ok(())
}

/// ocml reads its options from constants that whoever links it defines.
fn define_controls(unit: &Module<'_>, AmdTarget { gfx, .. }: AmdTarget) {
    let major = 10 * (gfx >> 12) + (gfx >> 8 & 0xf);
    let controls = [
        ("ISA_version", 1000 * major + 100 * (gfx >> 4 & 0xf) + (gfx & 0xf)),
        ("correctly_rounded_sqrt32", 1),
        ("daz_opt", 0),
        ("finite_only_opt", 0),
        ("unsafe_math_opt", 0),
    ];
    for (name, value) in controls {
        let control = unit.global(&format!("__oclc_{name}"));
        if let Some(control) = control.filter(|it| it.value_type().int_bits().is_some()) {
            control.set_initialiser(control.value_type().constant(value.into()));
            control.set_read_only(true);
            control.internalise();
        }
    }
}

/// Writes one call of a `float` function with the transcendental unit's instructions.
struct Hardware<'m, 'c> {
    unit: &'m Module<'c>,
    builder: Builder<'c>,
    call: Value<'c>,
}

impl<'c> Hardware<'_, 'c> {
    /// The instructions are good to one unit in the last place, and LLVM scales subnormals for them.
    fn accurate(&self, name: &str) -> Option<Value<'c>> {
        let x = self.call.operand(0);
        Some(match name {
            "exp" | "exp2" => self.apply(name, x),
            "rsqrt" => {
                let least_normal = self.number(f32::MIN_POSITIVE.into());
                let is_tiny = self.builder.fcmp(FloatTest::LLVMRealOLT, x, least_normal);
                let scale_tiny =
                    |value, by| self.builder.select(is_tiny, self.times(value, by), value);
                scale_tiny(self.apply("amdgcn.rsq", scale_tiny(x, 4096.0 * 4096.0)), 4096.0)
            }
            _ => return None,
        })
    }

    fn fast(&self, name: &str) -> Option<Value<'c>> {
        let (x, y) = (self.call.operand(0), || self.call.operand(1));
        let divide = |x, y| self.builder.fmul(x, self.apply("amdgcn.rcp", y));
        Some(match name {
            "exp" => self.apply("exp2", self.times(x, LOG2_E)),
            "exp10" => self.apply("exp2", self.times(x, LOG2_10)),
            "log" => self.times(self.apply("log2", x), LN_2),
            "log10" => self.times(self.apply("log2", x), LOG10_2),
            "log2" | "sin" | "cos" => self.apply(name, x),
            "tan" => divide(self.apply("sin", x), self.apply("cos", x)),
            "pow" => self.apply("exp2", self.builder.fmul(y(), self.apply("log2", x))),
            "divide" => divide(x, y()),
            _ => return None,
        })
    }

    fn apply(&self, name: &str, x: Value<'c>) -> Value<'c> {
        self.builder.call(self.unit.intrinsic(&format!("llvm.{name}"), &[x.ty()]), &[x])
    }

    fn times(&self, x: Value<'c>, factor: f64) -> Value<'c> {
        self.builder.fmul(x, self.number(factor))
    }

    fn number(&self, value: f64) -> Value<'c> {
        self.unit.context().f32().float_constant(value)
    }
}
