//! The math that is not the portable library's keeps CUDA's error limits, given instructions that
//! round correctly. The reference is the host's libm, in `double`.

use crate::gpu::Gpu;
use crate::support::Outcome;
use crate::{installed, sandbox};

const SAMPLES: usize = 256;

unsafe extern "C" {
    safe fn erfc(x: f64) -> f64;
    safe fn exp10(x: f64) -> f64;
}

/// A CUDA expression in `x`, its value, a range, and the limit in units of the last place.
type Case = (&'static str, fn(f64) -> f64, [f64; 2], u64);

const FLOATS: &[Case] = &[
    ("expf(x)", f64::exp, [-110.0, 90.0], 2),
    ("exp2f(x)", f64::exp2, [-155.0, 130.0], 2),
    ("exp10f(x)", |x| exp10(x), [-47.0, 40.0], 2),
    ("expm1f(x)", f64::exp_m1, [-3.0, 3.0], 1),
    ("rsqrtf(x)", |x| 1.0 / x.sqrt(), [0.0, 3e-38], 2),
    ("asinf(x)", f64::asin, [-1.0, 1.0], 2),
    ("acosf(x)", f64::acos, [-1.0, 1.0], 2),
    ("atanf(x)", f64::atan, [-9.0, 9.0], 2),
    ("tanhf(x)", f64::tanh, [-3.0, 3.0], 2),
    ("erfcf(x)", |x| erfc(x), [-3.0, 9.0], 4),
    ("hypotf(x, 3)", |x| x.hypot(3.0), [-9.0, 9.0], 3),
    ("__expf(x)", f64::exp, [-1.0, 1.0], 3),
    ("__exp10f(x)", |x| exp10(x), [-1.0, 1.0], 4),
    ("__logf(x)", f64::ln, [3.0, 99.0], 3),
    ("__log2f(x)", f64::log2, [0.0, 3e-38], 2),
    ("__log10f(x)", f64::log10, [3.0, 99.0], 3),
    ("__sinf(x)", f64::sin, [0.8, 2.0], 6),
    ("__cosf(x)", f64::cos, [-0.8, 0.8], 7),
    ("__tanf(x)", f64::tan, [0.5, 1.0], 16),
    ("__powf(x, 3)", |x| x.powi(3), [0.5, 2.0], 8),
    ("__fdividef(x, 3)", |x| x / 3.0, [-9.0, 9.0], 2),
];

/// Each limit has one more unit, for the reference's own error.
const DOUBLES: &[Case] = &[
    ("exp(x)", f64::exp, [-750.0, 712.0], 2),
    ("exp2(x)", f64::exp2, [-1080.0, 1030.0], 2),
    ("exp10(x)", |x| exp10(x), [-330.0, 310.0], 2),
    ("expm1(x)", f64::exp_m1, [-3.0, 3.0], 2),
    ("rsqrt(x)", |x| 1.0 / x.sqrt(), [0.0, 9.0], 2),
    ("cbrt(x)", f64::cbrt, [-9.0, 9.0], 2),
    ("erfc(x)", |x| erfc(x), [-3.0, 26.0], 6),
    ("hypot(x, 3.0)", |x| x.hypot(3.0), [-9.0, 9.0], 3),
];

/// Returns all the results' bits.
fn check(gpu: &Gpu, ocml: &str, ty: &str, cases: &[Case]) -> Vec<u64> {
    let is_float = ty == "float";
    let bits = |x: f64| if is_float { u64::from((x as f32).to_bits()) } else { x.to_bits() };
    let round = |x: f64| if is_float { f64::from(x as f32) } else { x };
    let sample =
        |[low, high]: [f64; 2], i| round(low + (high - low) * i as f64 / (SAMPLES - 1) as f64);
    let inputs = cases.iter().flat_map(|case| (0..SAMPLES).map(|i| sample(case.2, i)));
    let arms =
        cases.iter().enumerate().map(|(i, case)| format!("case {i}: x = {}; break;", case.0));
    let source = format!(
        "__global__ void k({ty} *all) {{
            {ty} &x = all[blockIdx.x * {SAMPLES} + threadIdx.x];
            switch (blockIdx.x) {{ {} }}
        }}",
        arms.collect::<String>()
    );
    let (sandbox, size) = (sandbox("k.cu", &source), if is_float { 4 } else { 8 });
    let shape = cases.len() * SAMPLES;
    let header = format!("{{'descr': '<f{size}', 'fortran_order': False, 'shape': ({shape},), }}");
    let mut file = [b"\x93NUMPY\x01\x00\x76\x00", format!("{header:117}\n").as_bytes()].concat();
    file.extend(inputs.clone().flat_map(|x| bits(x).to_le_bytes().into_iter().take(size)));
    sandbox.write("x.npy", file);
    let line = format!(
        "run k.cu --device hip --kernel k --grid {} --block {SAMPLES} -- inout:x.npy",
        cases.len()
    );
    Outcome::of(gpu.command(&sandbox, &line).env("ANYWARP_OCML", ocml)).success();

    let file = sandbox.read("x.npy");
    let number = |bytes: &[u8]| bytes.iter().rev().fold(0, |sum, &byte| sum << 8 | u64::from(byte));
    let results = Vec::from_iter(file[file.len() - shape * size..].chunks(size).map(number));
    for (index, (x, &result)) in inputs.zip(&results).enumerate() {
        let (expression, exact, _, limit) = cases[index / SAMPLES];
        let error = result.abs_diff(bits(exact(x)));
        assert!(error <= limit, "{expression} is off by {error} at {x:e}, with ocml {ocml}");
    }
    results
}

#[test]
fn results_are_accurate_with_ocml_and_without() {
    let (gpu, ocml) = (Gpu::new("gfx942"), installed("conda/ocml/lib/amdgcn/bitcode/ocml.bc"));
    for (ty, cases) in [("float", FLOATS), ("double", DOUBLES)] {
        let [ours, theirs] = ["off", ocml.to_str().unwrap()].map(|it| check(&gpu, it, ty, cases));
        assert_ne!(ours, theirs, "ocml was not used for {ty}");
    }
}
