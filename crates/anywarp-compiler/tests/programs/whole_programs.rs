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
            "undefined template",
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
        void other(int *p) { Timer timer; k<int, 4><<<1, 1>>>(p); }";
    let unit = unit(&program(source));
    let mut names = Vec::from_iter(unit.kernels.iter().map(|kernel| &kernel.name));
    names.sort();
    assert_eq!(names, ["k<float, 3>", "k<int, 4>"]);
    assert_eq!(unit.warnings, []);
}

#[test]
fn what_nvcc_includes_needs_no_include() {
    let source = "__global__ void k(long *p) { *p = std::is_same<int32_t, int>::value * INT_MAX; }";
    assert_eq!(Loaded::new(&job("k.cu", source)).run("k"), [i64::from(i32::MAX)]);
}
