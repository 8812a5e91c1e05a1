//! The error of every math function against glibc's 113-bit ones, fused and unfused.
//!
//! `ANYWARP_MATH_SAMPLES` sets how many random arguments each gets; `--nocapture` shows the errors.

use std::f64::consts::{FRAC_PI_2, PI};

use anywarp_llvm::{Context, Module};
use fastrand::Rng;

use crate::host;

/// A name; a signature, with `T` for a float and `i` for an integer and the result first; the range
/// of most interest for the first argument; and the largest errors allowed for f32 and f64, in ulps.
type Function = (&'static str, &'static str, (f64, f64), [f64; 2]);

const EXACT: [f64; 2] = [0.0; 2];

#[rustfmt::skip]
pub const FUNCTIONS: &[Function] = &[
    ("exp", "TT", (-750.0, 750.0), [2.0, 1.0]),
    ("exp2", "TT", (-1100.0, 1100.0), [2.0, 1.0]),
    ("exp10", "TT", (-330.0, 330.0), [1.0, 1.0]),
    ("expm1", "TT", (-750.0, 750.0), [1.5, 1.5]),
    ("log", "TT", (0.0, 4.0), [1.0, 1.0]),
    ("log2", "TT", (0.0, 4.0), [1.0, 1.0]),
    ("log10", "TT", (0.0, 4.0), [1.0, 1.0]),
    ("log1p", "TT", (-1.0, 4.0), [1.0, 1.0]),
    ("pow", "TTT", (-4.0, 4.0), [2.0, 2.0]),
    ("powr", "TTT", (0.0, 4.0), [2.0, 2.0]),
    ("pown", "TTi", (-4.0, 4.0), [2.0, 2.0]),
    ("rootn", "TTi", (-4.0, 4.0), [1.0, 1.0]),
    ("rsqrt", "TT", (0.0, 4.0), [1.5, 1.5]),
    ("cbrt", "TT", (-8.0, 8.0), [1.0, 1.0]),
    ("rcbrt", "TT", (-8.0, 8.0), [1.0, 1.0]),
    ("hypot", "TTT", (-4.0, 4.0), [1.5, 1.5]),
    ("rhypot", "TTT", (-4.0, 4.0), [1.0, 1.0]),
    ("norm4d", "TTTTT", (-4.0, 4.0), [2.0, 2.0]),
    ("rnorm4d", "TTTTT", (-4.0, 4.0), [1.0, 1.0]),
    ("sin", "TT", (-4e4, 4e4), [1.5, 1.5]),
    ("cos", "TT", (-4e4, 4e4), [1.5, 1.5]),
    ("tan", "TT", (-4e4, 4e4), [4.0, 2.0]),
    ("sinpi", "TT", (-4.0, 4.0), [1.5, 1.5]),
    ("cospi", "TT", (-4.0, 4.0), [1.5, 1.5]),
    ("tanpi", "TT", (-4.0, 4.0), [4.0, 4.0]),
    ("asin", "TT", (-1.0, 1.0), [2.0, 2.0]),
    ("acos", "TT", (-1.0, 1.0), [2.0, 2.0]),
    ("atan", "TT", (-4.0, 4.0), [2.0, 2.0]),
    ("atan2", "TTT", (-4.0, 4.0), [2.0, 2.0]),
    ("sinh", "TT", (-750.0, 750.0), [1.5, 1.5]),
    ("cosh", "TT", (-750.0, 750.0), [1.0, 1.0]),
    ("tanh", "TT", (-20.0, 20.0), [1.5, 1.5]),
    ("asinh", "TT", (-4.0, 4.0), [2.0, 2.0]),
    ("acosh", "TT", (1.0, 4.0), [2.5, 2.5]),
    ("atanh", "TT", (-1.0, 1.0), [2.0, 2.0]),
    ("erf", "TT", (-6.0, 6.0), [2.0, 2.0]),
    ("erfc", "TT", (-6.0, 28.0), [3.0, 3.0]),
    ("erfcx", "TT", (-27.0, 28.0), [3.0, 3.0]),
    ("normcdf", "TT", (-40.0, 9.0), [4.0, 4.0]),
    ("erfinv", "TT", (-1.0, 1.0), [2.5, 4.0]),
    ("erfcinv", "TT", (0.0, 2.0), [4.0, 4.0]),
    ("normcdfinv", "TT", (0.0, 1.0), [5.0, 5.0]),
    ("tgamma", "TT", (-190.0, 180.0), [3.0, 3.0]),
    ("lgamma", "TT", (-40.0, 40.0), [4.0, 4.0]),
    ("lgamma_sign", "iT", (-40.0, 40.0), EXACT),
    ("ldexp", "TTi", (-4.0, 4.0), [0.5, 0.5]),
    ("frexp", "TT", (-4.0, 4.0), EXACT),
    ("frexp_exponent", "iT", (-4.0, 4.0), EXACT),
    ("logb", "TT", (-4.0, 4.0), EXACT),
    ("ilogb", "iT", (-4.0, 4.0), EXACT),
    ("nextafter", "TTT", (-4.0, 4.0), EXACT),
    ("fmod", "TTT", (-1e9, 1e9), EXACT),
    ("remainder", "TTT", (-1e9, 1e9), EXACT),
    ("remquo_quotient", "iTT", (-1e9, 1e9), EXACT),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Float {
    F32,
    F64,
}

impl Float {
    fn pick<T>(self, single: T, double: T) -> T {
        if self == Self::F32 { single } else { double }
    }

    fn round(self, x: f64) -> f64 {
        self.pick(x as f32 as f64, x)
    }

    /// The positive number `steps` floats away from |x|.
    fn step(self, x: f64, steps: i32) -> f64 {
        let single = f32::from_bits((x.abs() as f32).to_bits().saturating_add_signed(steps));
        self.pick(
            single.into(),
            f64::from_bits(x.abs().to_bits().saturating_add_signed(steps.into())),
        )
    }

    fn edges(self) -> Vec<f64> {
        let least_normal = self.pick(f32::MIN_POSITIVE.into(), f64::MIN_POSITIVE);
        let whole = self.pick(2f64.powi(24), 2f64.powi(53));
        let centres = [0.0, least_normal, 0.5, 1.0, 2.0, 3.0, FRAC_PI_2, whole, f64::INFINITY];
        let near = centres.into_iter().flat_map(|x| [-1, 0, 1].map(|steps| self.step(x, steps)));
        // The last two are the numbers of each format that come closest to a multiple of pi/2.
        let others =
            [1.5, 8.0, 10.0, 16367173.0 * 2f64.powi(72), 6381956970095103.0 * 2f64.powi(797)];
        let positive =
            near.chain(others).map(|x| if x.is_nan() { f64::NAN } else { self.round(x) });
        positive.flat_map(|x| [x, -x]).collect()
    }

    fn sample(self, rng: &mut Rng, (low, high): (f64, f64)) -> f64 {
        let sign = if rng.bool() { 1.0 } else { -1.0 };
        let uniform = low + (high - low) * rng.f64();
        let x = match rng.u8(..8) {
            0 | 1 => self.pick(f32::from_bits(rng.u32(..)).into(), f64::from_bits(rng.u64(..))),
            2 | 3 => uniform,
            4 => uniform * 0.5f64.powi(rng.i32(0..12)),
            5 => sign * (rng.f64() * 6.0 - 3.0).exp2(),
            6 => sign * (1.0 + (rng.f64() - 0.5) * 0.5f64.powi(rng.i32(0..self.pick(24, 53)))),
            _ if rng.bool() => sign * self.step(f64::from(rng.u8(..40)) / 2.0, rng.i32(-3..4)),
            _ => sign * self.step(f64::from(rng.u32(..) >> rng.u8(..32)) * FRAC_PI_2, 0),
        };
        if x.is_nan() { f64::NAN } else { self.round(x) }
    }
}

/// Defines `double @NAME_(ptr)` for each function, which reads its arguments as doubles.
pub fn wrappers(float: Float) -> String {
    let (ty, suffix) = float.pick(("float", "f32"), ("double", "f64"));
    let describe = |letter| match letter {
        'i' => ("i32", "fptosi", "sitofp"),
        _ => (ty, float.pick("fptrunc", "bitcast"), float.pick("fpext", "bitcast")),
    };
    let mut text = format!("target datalayout = \"{}\"\n", anywarp_core::portable::DATA_LAYOUT);
    for (name, signature, ..) in FUNCTIONS {
        let (result, _, widen) = describe(signature.chars().next().unwrap());
        let mut arguments = Vec::new();
        text += &format!("define double @{name}_(ptr %in) {{\n");
        for (i, (ty, narrow, _)) in signature.chars().skip(1).map(describe).enumerate() {
            text += &format!(
                "%p{i} = getelementptr double, ptr %in, i64 {i}
                 %d{i} = load double, ptr %p{i}
                 %a{i} = {narrow} double %d{i} to {ty}\n"
            );
            arguments.push(format!("{ty} %a{i}"));
        }
        let call = format!("{result} @anywarp.math.{name}.{suffix}({})", arguments.join(", "));
        text += &format!(
            "%r = call {call}\n%out = {widen} {result} %r to double\nret double %out\n}}
             declare {call}\n"
        );
    }
    text
}

/// Every pair of edge values, then random arguments.
fn arguments(float: Float, function: &Function) -> Vec<[f64; 4]> {
    let &(name, signature, range, _) = function;
    let samples = std::env::var("ANYWARP_MATH_SAMPLES").map_or(4000, |n| n.parse().unwrap());
    let seconds = match &signature[2..] {
        "" => vec![0.0],
        "i" => [0, 1, -1, 2, -2, 3, -3, 16777217, i32::MAX, i32::MIN].map(f64::from).to_vec(),
        _ => float.edges(),
    };
    let edges =
        float.edges().into_iter().flat_map(|x| seconds.iter().map(move |&y| [x, y, 0.0, y]));
    let mut rng = Rng::with_seed(1);
    let random = (0..samples).map(|_| {
        let [x, mut y, z, w] =
            [range, (-4.0, 4.0), range, range].map(|r| float.sample(&mut rng, r));
        // Aim at results all over the format's range, where a power's error is greatest.
        let exponent = (rng.f64() * 2.0 - 1.0) * float.pick(155.0, 1080.0);
        match name {
            "pow" | "powr" if rng.bool() => y = float.round(exponent / x.abs().log2()),
            "pown" => y = exponent / x.abs().log2(),
            "ldexp" => y = exponent * 2.0,
            _ => {}
        }
        [x, if signature.ends_with('i') { f64::from(y as i32) } else { y }, z, w]
    });
    let all = edges.chain(random);
    // Only the absolute error is small near these zeros, and CUDA promises nothing there.
    let near_zeros = |x: f64| name == "lgamma" && x < -2.2637 && x > float.pick(-10.001, -23.0001);
    all.filter(|arguments| !near_zeros(arguments[0])).collect()
}

type Wrapper = extern "C" fn(&[f64; 4]) -> f64;

/// The math for a processor without FMA, and for one with it if the host can run that.
fn load(float: Float) -> Vec<libloading::Library> {
    let context = Context::default();
    let module = Module::parse(&context, wrappers(float).as_bytes(), "wrappers").unwrap();
    anywarp_library::link_math(&module).unwrap();
    let mut libraries = vec![host::load_portable(&module, "x86-64-v2")];
    if is_x86_feature_detected!("fma") && is_x86_feature_detected!("avx2") {
        libraries.push(host::load_portable(&module, "x86-64-v3"));
    } else {
        eprintln!("skipping fused multiply-adds: this processor has none");
    }
    libraries
}

fn check_accuracy(float: Float) {
    type Check = extern "C" fn(&[f64; 4], *mut f64, i32, i32);
    let (reference, libraries) = (host::load_c(include_str!("reference.c")), load(float));
    let mut failures = Vec::new();
    for function @ (name, _, _, limits) in FUNCTIONS {
        // SAFETY: reference.c's REFERENCE macro gives this type, and `reference` outlives the loop.
        let check: Check = unsafe { host::function(&reference, &format!("check_{name}")) };
        // SAFETY: `wrappers` gives this type, and `libraries` outlives the loop.
        let find = |library| unsafe { host::function(library, &format!("{name}_")) };
        let variants: Vec<Wrapper> = libraries.iter().map(find).collect();
        let mut worst = (0.0, [0.0; 4], 0.0);
        for arguments in arguments(float, function) {
            let mut errors: Vec<f64> = variants.iter().map(|variant| variant(&arguments)).collect();
            check(&arguments, errors.as_mut_ptr(), errors.len() as i32, float.pick(24, 53));
            for (error, variant) in errors.into_iter().zip(&variants) {
                if error > worst.0 {
                    worst = (error, arguments, variant(&arguments));
                }
            }
        }
        let (error, arguments, result) = worst;
        println!("{name}.{} {error:.2}", float.pick("f32", "f64"));
        if error > limits[float as usize] {
            failures.push(format!("{name}{arguments:?} = {result:?} is {error:.2} ulps off"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    check_exact_results(&libraries, float);
}

/// Programs truncate these to integers, so being within an ulp is not enough.
fn check_exact_results(libraries: &[libloading::Library], float: Float) {
    let whole = float.pick(2f64.powi(24), 2f64.powi(53));
    for library in libraries {
        let call = |name: &str, x: f64, y: f64| {
            // SAFETY: `wrappers` gives this type.
            let function: Wrapper = unsafe { host::function(library, &format!("{name}_")) };
            function(&[x, y, 0.0, 0.0])
        };
        for base in (2..200).map(f64::from) {
            let powers = (0..).map(|n| (f64::from(n), base.powi(n)));
            for (n, power) in powers.take_while(|&(_, power)| power < whole) {
                assert_eq!(call("pow", base, n), power, "{base}^{n}");
                assert_eq!(call("pown", base, n), power, "{base}^{n}");
                if base == 2.0 || base == 10.0 {
                    assert_eq!(call(&format!("exp{base}"), n, 0.0), power);
                    assert_eq!(call(&format!("log{base}"), power, 0.0), n);
                }
            }
            assert_eq!(call("pow", base * base, 0.5), base);
            assert_eq!(call("cbrt", base.powi(3), 0.0), base);
        }
        assert_eq!(4.0 * call("atan", 1.0, 0.0), float.round(PI));
        assert_eq!(call("acos", -1.0, 0.0), float.round(PI));
        let mut factorial = 1.0;
        for n in (1..12).map(f64::from) {
            assert_eq!(call("tgamma", n, 0.0), factorial);
            factorial *= n;
        }
    }
}

#[test]
fn f32_is_accurate() {
    check_accuracy(Float::F32);
}

#[test]
fn f64_is_accurate() {
    check_accuracy(Float::F64);
}
