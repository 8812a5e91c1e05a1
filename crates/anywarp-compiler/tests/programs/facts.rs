//! Which facts a kernel can use, and what they do to each target's code.

use anywarp_compiler::compile_image;
use anywarp_core::{Emit, Facts, ImageJob, KnownBytes, ParameterUse, Target};

use crate::support::{assert_has, image_job, job, ok, unit};

/// For each of `a` and `b`: `w`ritten, `c`ontents can be folded, can be `d`istinct; `-` if unused.
#[test]
fn uses_follow_pointers_through_calls_and_give_up_where_they_must() {
    let cases = [
        ("*b = *a;", "cd wd"),
        ("(void)a; *b = 1;", "- wd"),
        ("put(next(b), get(a + 1));", "cd wd"),
        ("*(*a ? a : b) = 1;", "wd wd"),
        ("memcpy(b, a, 400);", "cd wd"),
        ("for (int *p = a; p < a + 4; p++) *b += *p;", "cd wd"),
        ("if (a) *b = *a;", "cd wd"),
        ("*b = a == b;", "d wd"),
        ("*b = (long)a;", "d wd"),
        ("kept = a; *b = 1;", "d wd"),
        ("*b = *kept + *a;", "cd w"),
        ("*kept = *a + *b;", " "),
        ("*(int *)(long)*b = *a;", " "),
        ("*b = *a; printf(\"%d\", *a);", "cd w"),
        ("*b = *a; __syncthreads();", "cd w"),
        ("*b = __shfl_sync(~0u, *a, 0);", "cd w"),
        ("atomicAdd(b, *a);", "c w"),
        ("*b = *a; __threadfence();", "c w"),
        ("*b = *(volatile int *)a;", " w"),
        ("*b = *a; unknown();", " w"),
        ("*b = *a; asm volatile(\"pmevent 1;\");", " w"),
    ];
    let mut source = String::from(
        "__device__ int *kept;
         __device__ void unknown();
         __device__ int *next(int *p) { return p + 1; }
         __device__ int get(int *p) { return *p; }
         __device__ void put(int *p, int v) { *p = v; }\n",
    );
    for (number, (body, _)) in cases.iter().enumerate() {
        source += &format!("__global__ void k{number}(int *a, int *b) {{ {body} }}\n");
    }
    let unit = unit(&job("k.cu", source));
    let letters = |usage: &ParameterUse| -> String {
        let ParameterUse { is_used, is_written, can_fold_contents, can_be_distinct } = *usage;
        let flags = [(is_written, 'w'), (can_fold_contents, 'c'), (can_be_distinct, 'd')];
        if is_used { flags.iter().filter(|it| it.0).map(|it| it.1).collect() } else { "-".into() }
    };
    assert_eq!(unit.parameter_uses.len(), cases.len());
    for (uses, (body, expected)) in unit.parameter_uses.iter().zip(cases) {
        assert_eq!(uses.iter().map(letters).collect::<Vec<_>>().join(" "), expected, "{body}");
    }
}

fn assembly(source: &str, target: &str, facts: Facts) -> String {
    let job = image_job(&unit(&job("k.cu", source)), &[0], Emit::Assembly);
    let target = Target::parse(target).unwrap();
    String::from_utf8(ok(compile_image(&ImageJob { target, facts, ..job })).code).unwrap()
}

#[test]
fn an_array_and_the_grid_are_folded_on_every_target() {
    let source = "
        __global__ void k(const int *table, int *out) {
            int sum = 0;
            for (int i = 0; i < 3; i++) sum += table[i] * gridDim.x;
            out[threadIdx.x] = blockIdx.x < 7 ? sum : 0;
        }";
    let bytes = [1000u32, 700, 64].into_iter().flat_map(u32::to_le_bytes).collect();
    let arrays = vec![KnownBytes { parameter: 0, offset: 0, bytes }];
    let facts = Facts { grid: Some([7, 1, 1]), arrays, ..Facts::of_block(Some([32, 1, 1])) };
    for (target, sum) in
        [("x86-64-v3", "12348"), ("sm_90", "12348"), ("gfx942", "0x303c"), ("metal", "12348")]
    {
        assert_has(&assembly(source, target, facts.clone()), sum);
    }
}

#[test]
fn aligned_and_distinct_buffers_get_wide_and_cached_loads() {
    let source = "
        __global__ void k(const float *in, float *out) {
            for (int i = 0; i < 4; i++) out[4 * threadIdx.x + i] = in[4 * threadIdx.x + i] + 1;
        }";
    let known = Facts { aligned: 0b11, distinct: 0b11, ..Facts::default() };
    assert_has(&assembly(source, "sm_90", known), "ld.global.nc.v");
    let general = assembly(source, "sm_90", Facts::default());
    assert!(!general.contains(".nc") && !general.contains("global.v"), "{general}");
}

#[test]
fn approximations_stay_on_the_hardware() {
    let source = "__global__ void k(float x, float *out) { *out = __sinf(x) + __expf(x); }";
    let values = vec![KnownBytes { parameter: 0, offset: 0, bytes: 3f32.to_le_bytes().into() }];
    let facts = Facts { values, ..Facts::default() };
    let [nvidia, amd] = ["sm_90", "gfx942"].map(|target| assembly(source, target, facts.clone()));
    ["sin.approx", "ex2.approx", "%dynamic_smem_size"]
        .iter()
        .for_each(|text| assert_has(&nvidia, text));
    ["v_sin_f32", "v_exp_f32"].iter().for_each(|text| assert_has(&amd, text));
    assert!(!assembly(source, "sm_90", Facts::default()).contains("%dynamic_smem_size"));
}

#[test]
fn facts_that_a_kernel_cannot_use_are_refused() {
    let unit = unit(&job("k.cu", "__global__ void k(int n, int *out) { atomicAdd(out, n); }"));
    let known = |parameter, size| vec![KnownBytes { parameter, offset: 0, bytes: vec![1; size] }];
    for facts in [
        Facts { values: known(0, 2), ..Facts::default() },
        Facts { values: known(1, 8), ..Facts::default() },
        Facts { values: known(2, 4), ..Facts::default() },
        Facts { arrays: known(1, 4), ..Facts::default() },
        Facts { aligned: 0b01, ..Facts::default() },
        Facts { distinct: 0b10, ..Facts::default() },
    ] {
        let job = ImageJob { facts, ..image_job(&unit, &[0], Emit::LlvmIr) };
        assert_has(&compile_image(&job).unwrap_err().to_string(), "do not fit");
    }
}
