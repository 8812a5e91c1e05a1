//! Metal libraries that others built. `calibration` launches more of them.

use anywarp::{Compiler, ErrorKind, Options, Source};

use crate::support::{Outcome, Sandbox};
use crate::{Tests, anywarp, mlx};

pub const TESTS: Tests = &[
    ("foreign::all_of_mlx_is_described", all_of_mlx_is_described),
    ("foreign::arguments_are_checked", arguments_are_checked),
    ("foreign::our_own_library_is_one_too", our_own_library_is_one_too),
    ("foreign::damage_gives_an_error", damage_gives_an_error),
];

fn all_of_mlx_is_described() {
    let listing = Outcome::of(Sandbox::new().command("inspect").arg(mlx::path())).success();
    for kernel in [
        "arangefloat32(float start, float step, float *out)",
        "block_softmax_float32(const float *in, float *out, int axis_size)",
    ] {
        assert!(listing.contains(kernel), "no `{kernel}` in: {}", &listing[..2000]);
    }
    assert_eq!(listing.matches('(').count(), 17_912);
}

fn arguments_are_checked() {
    const WITH_CONSTANTS: &str = "seq_gated_delta_vjp_float_128_128_16_16_1";
    let sandbox = Sandbox::new();
    sandbox.write("mlx.metallib", mlx::library(&["arangefloat32", WITH_CONSTANTS]));
    sandbox.write("k.ptx", ".version 7.0\n.target sm_75\n.address_size 64\n.entry k() { ret; }\n");
    let run =
        |line: &str| Outcome::of(&mut anywarp(&sandbox, &format!("run --grid 1 --block 3 {line}")));
    let arange = |rest| run(&format!("mlx.metallib --kernel arangefloat32 {rest}"));
    assert_eq!(arange("--device metal -- 2 0.5 zeros:3").success(), "out = [2.0, 2.5, 3.0]\n");
    arange("--device metal -- 2 0.5 zeros:int32:3")
        .assert_failure(1, &["`float *out`", "not of int32"]);
    arange("--device cpu -- 2 0.5 zeros:3").assert_failure(1, &["needs a `metal` device"]);
    run("k.ptx --kernel k --device metal").assert_failure(1, &["needs a `cuda` device"]);
    let arguments = format!("{}1{}", "null ".repeat(8), " null".repeat(6));
    run(&format!("mlx.metallib --device metal --kernel {WITH_CONSTANTS} -- {arguments}"))
        .assert_failure(1, &["has function constants"]);
}

fn our_own_library_is_one_too() {
    let sandbox = Sandbox::new();
    let source = r#"
        extern "C" __global__ __launch_bounds__(4) void mirror(int *data, int add) {
            extern __shared__ int tile[];
            tile[threadIdx.x + 4] = data[threadIdx.x];
            __syncthreads();
            data[threadIdx.x] = tile[7 - threadIdx.x] + add;
        }"#;
    sandbox.write("k.cu", source);
    sandbox.run("compile k.cu --target metal -o k.metallib").success();
    let run = |block, local| {
        let line = format!(
            "run k.metallib --device metal --kernel mirror --grid 1 --block {block} -- \
             iota:int32:4 {{int64:0,int32:10}} local:{local}"
        );
        Outcome::of(&mut anywarp(&sandbox, &line))
    };
    assert_eq!(run(4, 32).success(), "data = [13, 12, 11, 10]\n");
    run(4, 16).assert_failure(1, &["crashed"]);
    run(5, 32).assert_failure(1, &["at most 4"]);
}

fn damage_gives_an_error() {
    let (library, compiler) = (mlx::library(&["arangefloat32"]), Compiler::new(&Options::new()));
    let read = |bytes: &[u8]| compiler.as_ref().unwrap().build(Source::image(bytes));
    read(&library).unwrap();
    for length in (4..library.len()).step_by(37) {
        assert_eq!(read(&library[..length]).unwrap_err().kind(), ErrorKind::InvalidSource);
    }
    let (mut random, mut refusals) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..2000 {
        let mut damaged = library.clone();
        damaged[random.usize(4..library.len())] = random.u8(..);
        if let Err(error) = read(&damaged) {
            assert_eq!(error.kind(), ErrorKind::InvalidSource, "{error}");
            refusals += 1;
        }
    }
    assert!(refusals > 100, "{refusals}");
}
