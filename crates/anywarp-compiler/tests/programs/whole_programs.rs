//! Leaving host code out must never change what a kernel means, or hide its errors.

use anywarp_core::UnitJob;

use crate::support::*;

const MAIN: &str = "\n#include <iostream>\nint main() { std::cout << 1; }";

fn program(source: &str) -> UnitJob {
    job("k.cu", format!("{source}{MAIN}"))
}

#[test]
fn device_code_that_needs_what_is_left_out_fails() {
    let kernel = "__global__ void k(int *p) { *p = VALUE; }";
    for (declarations, value, message) in [
        ("struct S { std::string s; int n; };", "sizeof(S)", "left out as host code"),
        ("struct S : Absent { int n; };", "sizeof(S)", "incomplete type"),
        ("struct S { virtual void f(Absent); int n; };", "sizeof(S)", "incomplete type"),
        ("const int N = ABSENT;", "N", "undeclared identifier 'ABSENT'"),
        (
            "template <class> struct S { enum { n }; }; template <> struct S<int> { enum { n = ABSENT }; };",
            "S<int>::n",
            "incomplete type",
        ),
        (
            "template <class> const int n = 1; template <> const int n<int> = ABSENT;",
            "n<int>",
            "ABSENT",
        ),
        (
            "constexpr int f(int) { return 1; } constexpr int f(long) { return ABSENT; }",
            "[] { constexpr int n = f(1L); return n; }()",
            "constant expression",
        ),
        ("static_assert(sizeof(int) == 2);", "1", "static assertion failed"),
        (
            "struct S { int n; virtual std::string f() { return 0; } };",
            "sizeof(S)",
            "incomplete type",
        ),
        ("struct S { int n; ALIGN(16) float v[4]; };", "sizeof(S)", "incomplete type"),
        ("struct S { int n; float v[4] ALIGN(N); };", "sizeof(S)", "incomplete type"),
        (
            "const int n = 1; namespace a { const int n = ABSENT; __device__ int f() { return n; } }",
            "1",
            "ABSENT",
        ),
        ("struct A { using T = int; }; struct B : A { using T = flaot; };", "B::T(1)", "flaot"),
        (
            "constexpr int f(int) { return 1; } constexpr int f(Absent) { return 2; }",
            "f(1.5)",
            "Absent",
        ),
        (
            "struct R { int n; constexpr R(int) : n(1) {} constexpr R(float) : n(ABSENT) {} };",
            "R(1.f).n",
            "ABSENT",
        ),
        (
            "template <class> struct S { enum { n }; }; template <Real T> struct S<T> {};",
            "S<float>::n",
            "Real",
        ),
        (
            "__device__ int f(double) { return 1; } __devce__ int f(float) { return 2; }",
            "f(1.f)",
            "__devce__",
        ),
        (
            "__device__ int f(double) { return 1; } BOTH int f(float) { return 2; }",
            "f(1.f)",
            "BOTH",
        ),
        ("_global_ void other() {}", "1", "_global_"),
        ("void launch() { static_assert(sizeof(int) == 2); }", "1", "static assertion failed"),
        ("#error stop", "1", "error: stop"),
        ("", "absent", "undeclared identifier 'absent'"),
        ("__globl__ void other(int *p) { p[threadIdx.x] = 1; }", "1", "__globl__"),
    ] {
        let source = format!("{declarations}\n#define VALUE {value}\n{kernel}");
        let error = unit_error(&program(&source));
        assert!(error.contains(message) && !error.contains("cout"), "{declarations}: {error}");
    }
}

#[test]
fn a_file_with_no_host_function_gets_no_leniency() {
    assert_has(&unit_error(&job("k.cu", "#include \"mine.h\"")), "error: 'mine.h' file not found");
    assert_has(&unit_error(&job("k.cu", "int x = cube;")), "undeclared identifier 'cube'");
}

#[test]
fn launches_in_broken_host_code_still_instantiate() {
    let source = "template <class T, int N> __global__ void k(T *p) { *p = N; }
        template <class T> void launch(T *p, cudaStream_t stream) { k<T, 3><<<1, 1, 0, stream>>>(p); }
        void run(std::string name) { float *p; CHECK(cudaMalloc(&p, 4)); launch(p, 0); }
        void other(int *p) { Timer timer; k<int, 4><<<1, 1>>>(p); k<long, 5><<<1, 1>>>(timer.at); }";
    let unit = unit(&program(source));
    let mut names = Vec::from_iter(unit.kernels.iter().map(|kernel| &kernel.name));
    names.sort();
    assert_eq!(names, ["k<float, 3>", "k<int, 4>", "k<long, 5>"]);
    assert_eq!(unit.warnings, []);
}

#[test]
fn what_nvcc_includes_needs_no_include() {
    let source = "__global__ void k(long *p) { *p = std::is_same<int32_t, int>::value * INT_MAX; }";
    assert_eq!(Loaded::new(&job("k.cu", source)).run("k"), [i64::from(i32::MAX)]);
}

#[test]
fn a_macro_that_a_missing_header_might_define_is_named() {
    let unit = unit(&program("#include <cudnn.h>\n#if CUDNN_MAJOR >= 8\n#endif"));
    assert_has(&unit.warnings[0].to_string(), "k.cu:2:5: warning: 'CUDNN_MAJOR' is not defined");
}

#[test]
fn a_kernel_means_the_same_whether_or_not_the_host_code_compiles() {
    let kernel = "__global__ void k(long *p) {\n#ifdef CUDART_VERSION\n*p = 1;\n#endif\n}";
    for main in ["int main() {}", "int main() { cudaFree(0); }"] {
        assert_eq!(Loaded::new(&job("k.cu", format!("{kernel}{main}"))).run("k"), [1]);
    }
}

#[test]
fn a_kernel_that_needs_a_missing_library_leaves_the_others() {
    let source = "#include <curand_kernel.h>
        __global__ void seeds(curandState *states) {}
        __global__ void draws(long *p) { curandState state; *p = curand(&state); }
        __global__ void k(long *p) { *p = 7; }";
    let loaded = Loaded::new(&job("k.cu", source));
    assert_eq!(loaded.run("k"), [7]);
    let warnings = Vec::from_iter(loaded.unit.warnings.iter().map(|it| it.to_string())).concat();
    assert_has(&warnings, "k.cu:2:31: warning: unknown type name 'curandState'");
    assert_has(&warnings, "k.cu:3:42: warning: unknown type name 'curandState'");
}
