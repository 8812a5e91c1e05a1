//! Our definitions of libdevice's and ocml's functions, on the CPU and against glibc.

use std::hint::black_box;
use std::process::Command;

use anywarp::{Device, Launch, Options, Source};

use crate::support::{self, Outcome, Sandbox};

pub const TESTS: &[(&str, fn())] = &[
    ("vendor_calls::all_of_libdevice_links", all_of_libdevice_links),
    ("vendor_calls::all_that_hip_declares_of_ocml_links", all_that_hip_declares_of_ocml_links),
    ("vendor_calls::directed_rounding_is_exact", directed_rounding_is_exact),
    ("vendor_calls::bessel_functions_are_accurate", bessel_functions_are_accurate),
];

unsafe extern "C" {
    fn fesetround(mode: i32) -> i32;
    safe fn jn(order: i32, x: f64) -> f64;
    safe fn yn(order: i32, x: f64) -> f64;
}

/// Calls each function of the real library, with the type that it has there.
fn all_of_libdevice_links() {
    let sandbox = Sandbox::new();
    let mut disassemble = Command::new("llvm-dis-22");
    let library = Outcome::of(disassemble.arg(crate::libdevice()).args(["-o", "-"])).success();
    let (mut declarations, mut calls) = (Vec::new(), String::new());
    for line in
        library.lines().filter(|line| line.starts_with("define ") && line.contains("@__nv_"))
    {
        let (head, parameters) = line[..line.rfind(')').unwrap()].split_once('(').unwrap();
        let [.., result, name] = head.split(' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let types: Vec<_> = parameters.split(", ").filter_map(|it| it.split(' ').next()).collect();
        let arguments: Vec<_> = types.iter().map(|ty| format!("{ty} %{ty}")).collect();
        declarations.push(format!("declare {result} {name}({})\n", types.join(", ")));
        calls += &format!("call {result} {name}({})\n", arguments.join(", "));
    }
    assert!(declarations.len() > 300);
    let parameters = "ptr %ptr, i16 %i16, i32 %i32, i64 %i64, float %float, double %double";
    let kernel = format!("define ptx_kernel void @k({parameters}) {{\n{calls}ret void\n}}\n");
    sandbox.write("k.ll", kernel + &declarations.concat());
    sandbox.run("compile k.ll --target cpu --emit llvm-ir -o out.ll").success();
}

/// Calls each function as clang's own HIP header declares it.
fn all_that_hip_declares_of_ocml_links() {
    let folder = Outcome::of(Command::new("clang-22").arg("-print-resource-dir")).success();
    let path = format!("{}/include/__clang_hip_libdevice_declares.h", folder.trim());
    let header = std::fs::read_to_string(path).unwrap();
    let (mut declarations, mut calls) = (String::new(), Vec::new());
    for statement in header.split(';').filter(|it| !it.contains('{') && !it.contains('}')) {
        let Some((before, after)) = statement.rsplit_once("__ocml_") else { continue };
        let (name, parameters) = after.split_once('(').unwrap();
        let result = before.split_whitespace().last().unwrap();
        let parameters = parameters.replace("__PRIVATE_AS", "");
        declarations += &format!("__device__ {result} __ocml_{name}({parameters};\n");
        calls.push(format!(
            "__ocml_{name}({});\n",
            vec!["{}"; parameters.split(',').count()].join(",")
        ));
    }
    assert!(calls.len() > 200);
    let pairs = "typedef _Float16 __2f16 __attribute__((ext_vector_type(2)));
        typedef short __2i16 __attribute__((ext_vector_type(2)));";
    let (sandbox, calls) = (Sandbox::new(), calls.concat());
    sandbox.write(
        "k.cu",
        format!("{pairs} extern \"C\" {{ {declarations} }} __global__ void k() {{ {calls} }}"),
    );
    sandbox.run("compile k.cu --target cpu --emit llvm-ir -o out.ll").success();
}

/// Runs `out[i] = expression` of `x`, `y` and `z`, which are the i-th of `inputs`.
fn evaluate(declarations: &str, expressions: &[String], inputs: &[[f64; 3]]) -> Vec<f64> {
    let (sandbox, count) = (Sandbox::new(), expressions.len());
    let stores: String = expressions.iter().map(|it| format!("*out++ = {it};\n")).collect();
    let source = format!(
        "extern \"C\" {{ {declarations} }}
        __global__ void k(const double *in, double *out) {{
            in += 3 * blockIdx.x, out += {count} * blockIdx.x;
            double x = in[0], y = in[1], z = in[2];
            {stores}
        }}"
    );
    let options = Options::new().compiler(support::compiler()).cache_directory(sandbox.cache());
    let device = Device::open_with("cpu", &options.specialize(false)).unwrap();
    let kernel = device.load(Source::cuda(source)).unwrap().kernel("k").unwrap();
    let input = device.upload(inputs.as_flattened()).unwrap();
    let mut output = device.upload(&vec![0.0; count * inputs.len()]).unwrap();
    // SAFETY: each block has its own three inputs and `count` outputs.
    unsafe { kernel.launch(Launch::new(inputs.len() as u32, 1), (&input, &mut output)) }.unwrap();
    output.to_vec().unwrap()
}

macro_rules! operations {
    ($float:ty) => {
        [
            (|x, y, _| (x as $float + y as $float).into()) as fn(f64, f64, f64) -> f64,
            |x, y, _| (x as $float * y as $float).into(),
            |x, y, _| (x as $float / y as $float).into(),
            |x, _, _| (x as $float).sqrt().into(),
            |x, y, z| (x as $float).mul_add(y as $float, z as $float).into(),
        ]
    };
}

fn directed_rounding_is_exact() {
    // glibc's numbers for the modes.
    let modes = match cfg!(target_arch = "x86_64") {
        true => [("rz", 0xc00), ("ru", 0x800), ("rd", 0x400)],
        false => [("rz", 0xc0_0000), ("ru", 0x40_0000), ("rd", 0x80_0000)],
    };
    let mut random = fastrand::Rng::with_seed(4);
    for (ty, prefix, suffix, operations) in
        [("float", "f", "f", operations!(f32)), ("double", "d", "", operations!(f64))]
    {
        let narrow = |x: f64| if ty == "float" { (x as f32).into() } else { x };
        let (least, most) =
            if ty == "float" { (1e-45, f32::MAX.into()) } else { (5e-324, f64::MAX) };
        let edges =
            [0.0, -0.0, 1.0, -1.0, 3.0, least, -least, most, -most, f64::INFINITY, f64::NAN];
        let number = |random: &mut fastrand::Rng| match random.u8(..4) {
            0 => narrow(edges[random.usize(..edges.len())]),
            1 => narrow(random.f64() * 4.0 - 2.0),
            _ if ty == "float" => f32::from_bits(random.u32(..)).into(),
            _ => f64::from_bits(random.u64(..)),
        };
        let triple = |at| {
            let [x, y, z] = [(); 3].map(|()| number(&mut random));
            [x, y, if at % 3 == 0 { narrow(-x * y) } else { z }]
        };
        let inputs: Vec<_> = (0..20_000).map(triple).collect();
        let forms = [("add", 2), ("mul", 2), ("div", 2), ("sqrt", 1), ("fma", 3)];
        let (mut declarations, mut expressions, mut references) =
            (String::new(), Vec::new(), Vec::new());
        for ((name, count), operation) in forms.into_iter().zip(operations) {
            for (mode, code) in modes {
                let stem =
                    if name == "fma" { format!("fma{suffix}") } else { format!("{prefix}{name}") };
                declarations +=
                    &format!("__device__ {ty} __nv_{stem}_{mode}({});", vec![ty; count].join(","));
                expressions
                    .push(format!("__nv_{stem}_{mode}({})", ["x", "y", "z"][..count].join(",")));
                references.push((code, operation));
            }
        }
        let results = evaluate(&declarations, &expressions, &inputs);
        for (&[x, y, z], results) in inputs.iter().zip(results.chunks(expressions.len())) {
            for ((&actual, &(mode, operation)), call) in
                results.iter().zip(&references).zip(&expressions)
            {
                // SAFETY: only the opaque operation runs in the other mode, and it is one instruction.
                let expected = unsafe {
                    fesetround(mode);
                    let result = black_box(operation)(x, y, z);
                    fesetround(0);
                    result
                };
                let same = actual.to_bits() == expected.to_bits()
                    || (actual.is_nan() && expected.is_nan());
                assert!(same, "{call} of {x:e}, {y:e}, {z:e} is {actual:e}, not {expected:e}");
            }
        }
    }
}

fn bessel_functions_are_accurate() {
    let declarations = "__device__ double __nv_jn(int, double), __nv_yn(int, double),
        __nv_cyl_bessel_i0(double), __nv_cyl_bessel_i1(double);";
    let calls = ["jn(y, x)", "yn(y, x)", "cyl_bessel_i0(x)", "cyl_bessel_i1(x)"]
        .map(|it| format!("__nv_{it}"));
    let edges = [0.0, 1e-300, 1e-13, 1e-11, 1e-3, 25.0, 25.01, 700.0, 1e9, -3.0, -40.0];
    let arguments = edges.into_iter().chain((1..200).map(|step| f64::from(step) * 0.37));
    let inputs: Vec<_> =
        arguments.flat_map(|x| [0.0, 1.0, 2.0, 7.0, 40.0].map(|n| [x, n, 0.0])).collect();
    // The trapezoidal rule converges geometrically on the periodic integral that defines I.
    let modified = |order: f64, x: f64| {
        let angles = (0..512).map(|step| std::f64::consts::PI * (f64::from(step) + 0.5) / 512.0);
        angles.map(|angle| (x * angle.cos()).exp() * (order * angle).cos() / 512.0).sum::<f64>()
    };
    for (&[x, n, _], results) in
        inputs.iter().zip(evaluate(declarations, &calls, &inputs).chunks(4))
    {
        let expected = [jn(n as i32, x), yn(n as i32, x), modified(0.0, x), modified(1.0, x)];
        let checked = if x < 1e9 { 4 } else { 2 };
        for ((&actual, expected), call) in results.iter().zip(expected).zip(&calls).take(checked) {
            let is_close = (actual - expected).abs() <= 2e-15 + 1e-13 * expected.abs();
            let is_same = actual == expected || (actual.is_nan() && expected.is_nan());
            assert!(is_close || is_same, "{call} of {x:e} and {n} is {actual:e}, not {expected:e}");
        }
    }
}
