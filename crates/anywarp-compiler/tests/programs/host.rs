//! Host functions.

use std::ffi::c_void;
use std::sync::Mutex;

use anywarp_compiler::{compile_image, compile_unit};
use anywarp_core::{Domain, Emit, HostSymbol, Observed, Scalar, Unit, UnitJob, ValueType};
use anywarp_runtime::{HostCode, HostSymbols};

use crate::support::*;

fn load(unit: &Unit, symbols: &HostSymbols) -> HostCode {
    let image = ok(compile_image(&image_job(unit, &[], Emit::Binary)));
    ok(device().load_host(&image, symbols))
}

/// Calls the function `name`, which must have the type `long (long)`.
fn call(unit: &Unit, code: &HostCode, name: &str, argument: i64) -> i64 {
    let function = unit.functions.iter().find(|it| it.name == name).unwrap();
    assert_eq!(function.prototype.as_ref().unwrap().to_string(), "int64 (int64)");
    // SAFETY: the function has just been seen to have this type, and `code` keeps it mapped.
    let function = unsafe {
        std::mem::transmute::<*const c_void, extern "C" fn(i64) -> i64>(ok(
            code.function(&function.symbol)
        ))
    };
    function(argument)
}

fn ir(source: &str) -> UnitJob {
    UnitJob { domain: Domain::Host, ..job("f.ll", source) }
}

#[test]
fn c_uses_system_headers_the_c_library_and_other_files() {
    let source = r#"#include <math.h>
        #include <stdint.h>
        #include <stdio.h>
        #include <stdlib.h>
        int64_t twice(int64_t);
        static int calls;
        long f(long n) {
          char text[32];
          snprintf(text, sizeof text, "%.0f", cbrt(n));
          return twice(atol(text)) + calls++ + 100 * __anywarp_target_is(__ANYWARP_CPU, 2);
        }"#;
    let twice = ir("@environ = external dso_local global ptr
        define i64 @twice(i64 %x) { load volatile ptr, ptr @environ  %y = add i64 %x, %x  ret i64 %y }");
    let twice = ok(try_library(&anywarp_core::protocol::Request::Library(twice)));
    let (unit, manifest) = ok(compile_unit(&linked(job("f.c", source), [twice])));
    let read = manifest.dependencies.iter().filter(|it| matches!(it.observed, Observed::File(_)));
    assert!(read.into_iter().any(|it| it.path.to_string_lossy().ends_with("/stdio.h")));
    let code = load(&unit, &HostSymbols::new());
    assert_eq!([27, 1000].map(|n| call(&unit, &code, "f", n)), [106, 121]);
    assert_eq!(call(&unit, &code, "twice", 4), 8);
}

#[test]
fn cpp_runs_its_constructors_and_destructors_and_calls_host_symbols() {
    static LOG: Mutex<Vec<i64>> = Mutex::new(Vec::new());
    extern "C" fn note(number: i64) {
        LOG.lock().unwrap().push(number);
    }
    let source = "#include <cstdlib>
        #include <numeric>
        #include <vector>
        void note(long);
        struct Noisy { long n; Noisy(long n) : n(n) { note(n); } ~Noisy() { note(-n); } } a(2), b(3);
        __attribute__((constructor(101))) static void first() { note(1); }
        __attribute__((destructor(101))) static void last() { note(-1); }
        std::vector<long> kept{1, 2, 3};
        namespace n { long sum(long x) {
          static Noisy once(4);
          std::atexit([] { note(-5); });
          kept.push_back(x);
          return std::accumulate(kept.begin(), kept.end(), 0L);
        } }";
    let mut job = job("f.cpp", source);
    let registered = |parameter| {
        let prototype = Some(prototype(None, &[ValueType::Scalar(parameter)]));
        vec![HostSymbol { name: "note".into(), prototype }]
    };
    job.links.host_symbols = registered(Scalar::I64);
    let unit = unit(&job);
    let code = load(&unit, &[("note".into(), (note as *const ()).expose_provenance())].into());
    assert_eq!(call(&unit, &code, "n::sum", 10), 16);
    drop(code);
    assert_eq!(*LOG.lock().unwrap(), [1, 2, 3, 4, -5, -4, -3, -2, -1]);
    job.links.host_symbols = registered(Scalar::F32);
    assert_has(
        &unit_error(&job),
        "`note` is registered as `void (float32)`, but f.cpp calls it as `void (int64)`",
    );
}

#[test]
fn only_plain_functions_have_a_prototype() {
    let source = "struct S { int a; int method(); };
        int S::method() { return a; }
        bool plain(unsigned char small, const float *values, S &s) { return small; }
        int by_value(S s) { return s.a; }
        void variadic(int, ...) {}
        static void hidden() {}";
    let unit = unit(&job("f.cpp", source));
    let found: Vec<_> = unit
        .functions
        .iter()
        .map(|it| (&*it.name, it.prototype.as_ref().map(|it| it.to_string())))
        .collect();
    let plain = Some("bool (uint8, pointer, pointer)".into());
    assert_eq!(
        found,
        [("S::method", None), ("plain", plain), ("by_value", None), ("variadic", None)]
    );
    let values = &unit.functions[1].parameters[1];
    assert_eq!((&*values.name, &*values.type_name), ("values", "const float *"));
}

#[test]
fn what_the_host_cannot_run_is_refused() {
    let as_device = |job| UnitJob { domain: Domain::Device, ..job };
    let as_host = |job| UnitJob { domain: Domain::Host, ..job };
    for (job, expected) in [
        (
            job("f.c", "_Thread_local int n;\nint f(void) { return n++; }"),
            "f.c:2:22: error: `n` is thread-local",
        ),
        (job("f.cpp", "void f() { throw 1; }"), "f.cpp:1:12: error: cannot use 'throw'"),
        (ir("target triple = \"nvptx64\""), "IR for `nvptx64` cannot run on the host"),
        (ir("declare i32 @anywarp.lane.id()"), "a built-in of kernels"),
        (as_device(job("f.c", "")), "C and C++ are for host functions"),
        (as_host(job("f.cu", "")), "host functions are written in C, C++ or LLVM IR"),
    ] {
        assert_has(&unit_error(&job), expected);
    }
    let assembly = unit(&job("f.c", "void f(void) { __asm__(\"nonsense\"); }"));
    let error = compile_image(&image_job(&assembly, &[], Emit::Binary)).unwrap_err();
    assert_has(&error.to_string(), "nonsense");
}
