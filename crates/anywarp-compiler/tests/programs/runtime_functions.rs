//! Runtime functions and host symbols that an embedder registers for kernels.

use anywarp_core::ValueType::{self, Pointer};
use anywarp_core::{
    Definition, HostSymbol, Library, Prototype, RuntimeFunction, Scalar, TargetFamily, TargetTest,
    UnitJob,
};

use crate::support::*;

const LONG: ValueType = ValueType::Scalar(Scalar::I64);
const FLOAT: ValueType = ValueType::Scalar(Scalar::F32);

fn function(
    name: &str,
    prototype: Prototype,
    definitions: &[(Option<TargetTest>, &Library)],
) -> RuntimeFunction {
    let definitions =
        definitions.iter().map(|&(target, it)| Definition { target, library: it.clone() });
    RuntimeFunction { name: name.into(), prototype, definitions: definitions.collect() }
}

fn with(mut job: UnitJob, functions: impl Into<Vec<RuntimeFunction>>) -> UnitJob {
    job.links.functions = functions.into();
    job
}

fn on(family: TargetFamily, version: u32) -> Option<TargetTest> {
    Some(TargetTest { family, version })
}

#[test]
fn a_pointer_may_be_passed_as_an_integer_and_any_language_may_define() {
    let first = library("first.cl", "long first(global long *p) { return *p + 40; }");
    let second = library("second.cu", "__device__ long second(long p) { return ((long *)p)[1]; }");
    let functions = [("first", &first), ("second", &second)]
        .map(|(name, it)| function(name, prototype(Some(LONG), &[Pointer]), &[(None, it)]));
    let source = r#"extern "C" __device__ long first(size_t);
        __device__ long second(long *);
        __global__ void k(long *out) { out[1] = first(size_t(out)), out[0] = second(out) + 2; }"#;
    assert_eq!(Loaded::new(&with(job("k.cu", source), functions)).run("k"), [42, 40]);
}

#[test]
fn a_disagreement_shows_both_types() {
    let registered =
        |it: &Library| [function("f", prototype(Some(FLOAT), &[FLOAT]), &[(None, it)])];
    let wrong = library("f.cu", "\n__device__ double f(int x) { return x; }");
    assert_eq!(
        unit_error(&with(job("k.cu", ""), registered(&wrong))),
        "f.cu:2: error: `f` is registered as `float32 (float32)`, but f.cu defines it as `float64 (int32)`"
    );
    let right = library("f.cu", "__device__ float f(float x) { return x; }");
    let call = "__device__ float f(float, int);\n__global__ void k() { f(1, 2); }";
    assert_eq!(
        unit_error(&with(job("k.cu", call), registered(&right))),
        "k.cu:2:23: error: `f` is registered as `float32 (float32)`, but k.cu calls it as `float32 (float32, int32)`"
    );
    let lacking = unit_error(&with(job("k.cu", ""), registered(&library("f.cu", ""))));
    assert_has(&lacking, "does not define the runtime function `f`");
    let own = job("k.cu", r#"extern "C" __device__ float f(float) { return 0; }"#);
    assert_has(&unit_error(&with(own, registered(&right))), "`f` is defined twice");
}

#[test]
fn a_target_takes_its_most_specific_definition_or_refuses_the_call() {
    use TargetFamily::{Cpu, Nvidia};
    let giving = |n: u32| library("f.ll", format!("define i64 @f() {{ ret i64 {n} }}"));
    let foreign = library("f.cu", r#"__device__ long f() { asm("pmevent 1;"); return 9; }"#);
    let source = "__device__ long f();\n__global__ void k(long *out) { *out = f(); }";
    let program = |definitions: &[_]| {
        with(job("k.cu", source), [function("f", prototype(Some(LONG), &[]), definitions)])
    };
    let (any, cpu, level, other) = (giving(1), giving(2), giving(3), giving(4));
    let all = [
        (on(Cpu, 2), &level),
        (on(Cpu, 0), &cpu),
        (None, &any),
        (on(Cpu, 4), &other),
        (on(Nvidia, 0), &foreign),
    ];
    for (skipped, expected) in [3, 2, 1].into_iter().enumerate() {
        assert_eq!(Loaded::new(&program(&all[skipped..])).run("k"), [expected]);
    }
    for absent in [&all[3..], &[]] {
        let expected =
            "k.cu:2:39: error: the runtime function `f` has no definition for this target";
        assert_has(&refusal(&unit(&program(absent)), "k"), expected);
    }
}

#[test]
fn ours_can_be_replaced_and_remain_for_other_targets() {
    let source = r#"__device__ long arena[8], used, calls;
        extern "C" __device__ void *malloc(size_t n) { calls++; return &arena[used++]; }
        extern "C" __device__ void free(void *) { calls += 10; }
        extern "C" __device__ int vprintf(const char *, int *values) { return calls + values[0]; }"#;
    let own = library("own.cu", source);
    let math = library(
        "math.ll",
        "define float @sinf(float %x) { ret float 7.0 } define float @sqrtf(float %x) { ret float 8.0 }",
    );
    let kernel = r#"__global__ void k(long *out) {
          delete new long;
          out[0] = printf("%d", 100), out[1] = sinf(out[1]), out[2] = sqrtf(out[2]);
        }"#;
    let program = |target, replace_root: bool| {
        let int = Some(ValueType::Scalar(Scalar::I32));
        let mut functions = vec![
            function("malloc", prototype(Some(Pointer), &[LONG]), &[(target, &own)]),
            function("free", prototype(None, &[Pointer]), &[(target, &own)]),
            function("vprintf", prototype(int, &[Pointer; 2]), &[(target, &own)]),
            function("sinf", prototype(Some(FLOAT), &[FLOAT]), &[(target, &math)]),
        ];
        functions.extend(
            replace_root
                .then(|| function("sqrtf", prototype(Some(FLOAT), &[FLOAT]), &[(target, &math)])),
        );
        Loaded::new(&with(job("k.cu", kernel), functions))
    };
    let replaced = program(None, true);
    assert_eq!((replaced.run("k"), replaced.unit.state.runtime), ([111, 7, 8], None));
    let elsewhere = program(on(TargetFamily::Amd, 0), false);
    assert_eq!((elsewhere.run("k"), elsewhere.printed()), ([1, 0, 0], "100".into()));
}

#[test]
fn an_unused_function_leaves_nothing_in_the_unit() {
    let noisy = library("f.cu", r#"__device__ int n = printf("loaded"); __device__ void f() {}"#);
    let unit = unit(&with(
        job("k.cu", "__global__ void k() {}"),
        [function("f", prototype(None, &[]), &[(None, &noisy)])],
    ));
    assert_eq!((unit.state.size, unit.constructor), (0, None));
}

#[test]
fn a_kernel_calls_a_host_symbol_once_per_thread() {
    extern "C" fn combine(small: i8, factor: f32, value: &i64) -> i64 {
        i64::from(small) + (factor * *value as f32) as i64
    }
    let source = "__device__ long fma(char, float, long *);
        __global__ void k(long *out) { if (threadIdx.x % 2) out[threadIdx.x] = fma(-threadIdx.x, 3.f, out + threadIdx.x); }";
    let program = |prototype| {
        let mut job = job("k.cu", source);
        job.links.host_symbols = vec![HostSymbol { name: "fma".into(), prototype }];
        job
    };
    let right = prototype(Some(LONG), &[ValueType::Scalar(Scalar::I8), FLOAT, Pointer]);
    for prototype in [None, Some(right)] {
        let (mut loaded, mut data) = (Loaded::new(&program(prototype)), [10; 40]);
        loaded.symbols.insert("fma".into(), (combine as *const ()).expose_provenance());
        ok(loaded.try_run("k", [1, 40], &mut data));
        assert_eq!(
            data,
            std::array::from_fn(|lane| if lane % 2 == 1 { 30 - lane as i64 } else { 10 })
        );
    }
    assert_has(
        &unit_error(&program(Some(prototype(None, &[])))),
        "`fma` is registered as `void ()`, but k.cu calls it as",
    );
}

#[test]
fn a_host_symbol_replaces_ours() {
    extern "C" fn first_argument(_format: *const u8, values: &i32) -> i32 {
        *values
    }
    let mut job = job("k.cu", r#"__global__ void k(long *out) { *out = printf("%d", 42); }"#);
    job.links.host_symbols = vec![HostSymbol { name: "vprintf".into(), prototype: None }];
    let mut loaded = Loaded::new(&job);
    loaded.symbols.insert("vprintf".into(), (first_argument as *const ()).expose_provenance());
    assert_eq!((loaded.run("k"), loaded.unit.state.runtime), ([42], None));
}
