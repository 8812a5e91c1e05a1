//! `printf`, `assert`, and the small functions of the runtime.

use anywarp_compiler::compile_image;
use anywarp_core::runtime::{Needs, Sizes};
use anywarp_core::{Emit, ImageJob};

use crate::support::*;

fn printed_by(path: &str, source: &str) -> String {
    let loaded = Loaded::new(&job(path, source));
    loaded.run::<0>("k");
    loaded.printed()
}

#[test]
fn cuda_formats() {
    let source = r#"extern "C" __device__ int printf(const char *, ...);
        __global__ void k(long *results) {
          char text[] = {'a', 'b', 'c', 0};
          results[0] = printf("%d|%5.2f|%s|%c|%llx|%%|%*d|%.*s|%.2s\n", -3, 1.5f, text, 'z',
                              1ull << 40, 4, 7, 1, text, text);
          text[0] = 'X';
          results[1] = printf("plain\n");
          results[2] = printf(nullptr);
          printf("%d %d %s\n", sizeof(int), 2, text);
        }"#;
    let loaded = Loaded::new(&job("k.cu", source));
    assert_eq!(loaded.run("k"), [10, 0, -1]);
    assert_eq!(loaded.printed(), "-3| 1.50|abc|z|10000000000|%|   7|a|ab\nplain\n4 2 Xbc\n");
}

#[test]
fn opencl_formats() {
    let source = r#"kernel void k(global long *results) {
          results[0] = printf("%v4hld|%.1v3hlf|%v2hhx|%s|%lu\n", (int4)(1, 2, 3, -4),
                              (float3)(0.5f, 1, 2), (uchar2)(255, 16), "text", get_global_size(0));
        }"#;
    let loaded = Loaded::new(&job("k.cl", source));
    assert_eq!(loaded.run("k"), [0]);
    assert_eq!(loaded.printed(), "1,2,3,-4|0.5,1.0,2.0|ff,10|text|1\n");
}

#[test]
fn vprintf_reads_its_arguments_by_the_format() {
    let source = r#"target triple = "nvptx64-nvidia-cuda"
        @format = private constant [19 x i8] c"%d %ld %c %g %s %u\00"
        @text = private constant [3 x i8] c"hi\00"
        declare i32 @vprintf(ptr, ptr)
        define ptx_kernel void @k() {
          %buffer = alloca {i32, i64, i32, double, ptr, i32}
          store {i32, i64, i32, double, ptr, i32}
                {i32 -1, i64 5000000000, i32 65, double 0.25, ptr @text, i32 7}, ptr %buffer
          call i32 @vprintf(ptr @format, ptr %buffer)
          ret void
        }"#;
    assert_eq!(printed_by("k.ll", source), "-1 5000000000 A 0.25 hi 7");
}

#[test]
fn lines_stay_whole_and_a_full_buffer_is_reported() {
    let source = r#"__global__ void k() { printf("%d:%s:%d\n", blockIdx.x, "and", threadIdx.x); }
        __global__ void fills(long *results) {
          for (int i = 0; i < 3; i++) results[i] = printf("%d....................\n", i);
        }"#;
    let loaded = Loaded::new(&job("k.cu", source));
    ok(loaded.try_run("k", [50, 70], &mut []));
    let mut lines: Vec<_> = loaded.printed().lines().map(String::from).collect();
    let mut expected: Vec<_> = (0..3500).map(|n| format!("{}:and:{}", n / 70, n % 70)).collect();
    lines.sort();
    expected.sort();
    assert_eq!(lines, expected);

    let small =
        Loaded::with_sizes(&job("k.cu", source), Sizes { output_bytes: 100, heap_bytes: 0 });
    for _ in 0..2 {
        assert_eq!(small.run("fills"), [1, 1, -2]);
        assert_eq!(small.printed(), "0....................\n1....................\n<warning>");
    }
}

#[test]
fn printf_refuses_what_it_cannot_copy() {
    let source = r#"declare i32 @printf(ptr, ...)
        define void @k(ptr %p) "anywarp-kernel" {
          call i32 (ptr, ...) @printf(ptr %p, {i32, i32} zeroinitializer)
          ret void
        }"#;
    assert_has(
        &refusal(&unit(&job("k.ll", source)), "k"),
        "argument 2 of `printf` is not a number",
    );
}

#[test]
fn an_assertion_names_its_place_and_the_module_stays_usable() {
    let source = "__device__ void check(int n) {
          assert(n != 170 && \"unlucky\");
        }
        __global__ void k(long *out) { check(blockIdx.x * 64 + threadIdx.x); __syncthreads(); *out = 1; }";
    let loaded = Loaded::new(&job("k.cu", source));
    for _ in 0..2 {
        let fault = loaded.try_run("k", [4, 64], &mut [0]).unwrap_err();
        for part in
            ["k.cu:2:", "n != 170 && \"unlucky\"", "`check`", "block (2,0,0)", "thread (42,0,0)"]
        {
            assert_has(&fault, part);
        }
        assert_eq!(loaded.run("k"), [1]);
    }
}

#[test]
fn only_what_a_kernel_uses_is_linked() {
    let source = r#"struct Shape { __device__ virtual ~Shape() {} };
        __global__ void quiet(long *out) { *out = 1; }
        __global__ void prints() { printf("hello"); }
        __global__ void destroys(Shape *shape) { shape->~Shape(); Shape own; }"#;
    let unit = unit(&job("k.cu", source));
    assert_eq!(unit.runtime_users, [1]);
    assert_eq!(unit.state.runtime, Some(Needs { output: true, heap: false }));

    let code = |unit, kernel| ok(compile_image(&image_job(unit, &[kernel], Emit::Assembly))).code;
    let alone =
        crate::support::unit(&job("k.cu", "__global__ void quiet(long *out) { *out = 1; }"));
    assert_eq!((alone.state.size, code(&alone, 0)), (0, code(&unit, 0)));
    let printing = image_job(&unit, &[1], Emit::LlvmIr);
    let ir = ok(compile_image(&printing)).code;
    assert!(!String::from_utf8_lossy(&ir).contains("atomicrmw xchg"), "the heap's lock is linked");
    assert_eq!(ok(compile_image(&ImageJob { runtime: None, ..printing })).code, ir);
}

#[test]
fn memory_functions() {
    let body = r#"__global__ void k(long *out) {
          char text[16] = "abcdefgh";
          size_t n = out[0] + 4;
          memmove(text + 1, text, n), memset(text + 6, '-', n / 4), memcpy(text + 8, text, n);
          printf("%s", text);
          out[1] = memcmp(text, "aabd", n) < 0, out[2] = memcmp(text, "aabc", n);
          out[3] = memcmp("\xff", text, n / 4) > 0;
        }"#;
    let declared = r#"extern "C" __device__ void *memmove(void *, const void *, size_t);
        extern "C" __device__ int memcmp(const void *, const void *, size_t);"#;
    for declarations in ["", declared] {
        let loaded = Loaded::new(&job("k.cu", format!("{declarations}{body}")));
        assert_eq!(loaded.run("k"), [0, 1, 0, 1]);
        assert_eq!(loaded.printed(), "aabcdf-haabc");
    }
}

#[test]
fn wide_arithmetic() {
    let source = r#"typedef unsigned __int128 wide;
        extern "C" __device__ wide __umodti3(wide, wide);
        __global__ void k(long *out) {
          out += 6 * threadIdx.x;
          wide x = (wide)out[0] << 64 | 12345, y = (wide)out[1] << 20;
          out[0] = x / y, out[1] = (-(__int128)x % (__int128)y), out[2] = x * y >> 64;
          out[3] = (double)x / 0x1p64, out[4] = (wide)(out[3] * 0x1p70) >> 80, out[5] = __umodti3(x, y);
        }"#;
    let inputs = |lane: i64| (1_000_003 * (lane + 1), 987_654_321_987 + lane);
    let mut data: Vec<_> = (0..40).map(inputs).flat_map(|(x, y)| [x, y, 0, 0, 0, 0]).collect();
    ok(Loaded::new(&job("k.cu", source)).try_run("k", [1, 40], &mut data));
    for (row, (high, y)) in data.chunks(6).zip((0..).map(inputs)) {
        let (x, y) = (i128::from(high) << 64 | 12345, i128::from(y) << 20);
        let expected =
            [x / y, -x % y, x.wrapping_mul(y) >> 64, high.into(), (high >> 10).into(), x % y];
        assert_eq!(row, expected.map(|it| it as i64));
    }
}
