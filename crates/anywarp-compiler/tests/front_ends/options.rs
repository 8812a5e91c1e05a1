//! Definitions, standards and the other options of a source.

use anywarp_core::{Define, UnitJob};

use crate::{assert_fails, job, rules, unit};

fn defining(path: &str, source: &str, defines: &[(&str, Option<&str>)]) -> UnitJob {
    let mut job = job(path, source);
    let define = |&(name, value): &(&str, Option<&str>)| Define {
        name: name.into(),
        value: value.map(Into::into),
    };
    job.options.defines = defines.iter().map(define).collect();
    job
}

#[test]
fn definitions_come_after_the_prelude() {
    // Each of these would break the prelude.
    let defines = [("T", Some("float")), ("x", Some("7")), ("value", None), ("N", Some("2 + 2"))];
    let source = "static_assert(sizeof(T) == 4 && x == 7 && value == 1 && N == 4);";
    assert_eq!(unit(&defining("k.cu", source, &defines)).warnings, []);
    unit(&defining(
        "k.cl",
        "constant int n[x == 7 ? 1 : -1] = {0};",
        &[("x", Some("7")), ("st", None)],
    ));
}

#[test]
fn a_definition_may_take_parameters_be_empty_or_be_repeated() {
    let defines = [("F(a, ...)", Some("a * 2")), ("E", Some("")), ("N", None), ("N", Some("5"))];
    assert_eq!(unit(&defining("k.cu", "E static_assert(F(N) == 10);", &defines)).warnings, []);
}

#[test]
fn a_definition_stays_text() {
    let with = |name, value| {
        defining("k.cu", "static_assert(B == 2);", &[(name, Some(value)), ("B", Some("2"))])
    };
    assert_fails(&with("A", "1\n#error injected"), "its value must be one line");
    assert_fails(&with("A", "/*"), "<command line>:1:11: error: unterminated /* comment");
    for name in ["", "1A", "A B", "A\n", "A(/*)", "A(x"] {
        assert_fails(&with(name, "1"), "it is not a macro name");
    }
    unit(&with("A", "\\"));
    unit(&with("A", "-include \"x\" // y"));
}

#[test]
fn ndebug_removes_assertions() {
    let source = "__global__ void k(int n) { assert(n > 0); }";
    assert_eq!(unit(&defining("k.cu", source, &[])).runtime_users, [0]);
    assert_eq!(unit(&defining("k.cu", source, &[("NDEBUG", None)])).state.runtime, None);
}

#[test]
fn every_standard_is_selected_and_takes_the_headers() {
    let headers =
        "#include <cmath>\n#include <cstdio>\n#include <cuda.h>\n#include <hip/hip_runtime.h>\n";
    let cpp = [
        ("c++11", 201103),
        ("c++14", 201402),
        ("c++17", 201703),
        ("c++20", 202002),
        ("c++23", 202302),
    ];
    let opencl = [("CL1.1", 110), ("cl1.2", 120), ("CL2.0", 200), ("CL3.0", 300)];
    for (path, start, version, standards) in [
        ("k.cu", headers, "__cplusplus", &cpp[..]),
        ("k.hip", headers, "__cplusplus", &cpp),
        ("k.cl", "", "__OPENCL_C_VERSION__", &opencl),
    ] {
        for (standard, value) in standards {
            let mut job = job(path, format!("{start}#if {version} != {value}\n#error\n#endif"));
            job.options.standard = Some(standard.to_string());
            assert_eq!(unit(&job).warnings, []);
        }
    }
    let mut wrong = job("k.cl", "");
    wrong.options.standard = Some("c++17".into());
    assert_fails(
        &wrong,
        "unknown standard \"c++17\"; use one of CL3.0, CL1.0, CL1.1, CL1.2, CL2.0",
    );
}

#[test]
fn every_header_that_compiles_does_so_with_device_as_the_default() {
    let folder =
        std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../anywarp-headers/include");
    let headers = folder.read_dir().unwrap().map(|it| it.unwrap().path()).filter(|it| it.is_file());
    let line =
        |it: std::path::PathBuf| format!("#include <{}>\n", it.file_name().unwrap().display());
    let compiles = |line: &String| anywarp_compiler::compile_unit(&job("k.cu", line)).is_ok();
    let source: String = headers.map(line).filter(compiles).collect();
    assert!(source.contains("<cuda_runtime.h>"));
    let mut job = job("k.cu", source);
    job.options.switches.extend([anywarp_core::Switch::DeviceByDefault]);
    assert_eq!(unit(&job).warnings, []);
}

#[test]
fn the_prelude_declares_what_cuda_has_at_that_architecture() {
    let source = "static_assert(__CUDA_ARCH__ == 520);
        __device__ double atomicAdd(double *, double) { return 0; }";
    let mut job = job("k.cu", source);
    job.options.cuda_arch = Some(520);
    unit(&job);
    job.options.cuda_arch = None;
    assert_fails(&job, "redefinition of 'atomicAdd'");
}

#[test]
fn only_fast_math_loosens_division() {
    for (path, source) in [
        ("k.cu", "__global__ void k(float *p) { p[0] /= p[1]; }"),
        ("k.cl", "kernel void k(global float *p) { p[0] /= p[1]; }"),
    ] {
        let mut job = job(path, source);
        let exact = rules::text(&unit(&job));
        assert!(exact.contains("fdiv float") && !exact.contains("!fpmath"), "{exact}");
        job.options.fast_math = true;
        assert!(rules::text(&unit(&job)).contains("fdiv arcp afn float"));
    }
}
