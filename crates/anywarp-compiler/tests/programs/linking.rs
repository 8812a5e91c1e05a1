//! Libraries and archives.

use anywarp_core::protocol::Request;
use anywarp_llvm::{Context, Module};

use crate::support::*;

fn bitcode(ir: &str) -> Vec<u8> {
    Module::parse(&Context::default(), ir.as_bytes(), "member").unwrap().to_bitcode()
}

fn archive(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut bytes = b"!<arch>\n".to_vec();
    for (name, contents) in members {
        let (name, size) = (format!("{name}/"), contents.len());
        bytes.extend(format!("{name:<16}{0:<12}{0:<6}{0:<6}{1:<8}{size:<10}`\n", 0, 644).bytes());
        bytes.extend_from_slice(contents);
        bytes.resize(bytes.len().next_multiple_of(2), b'\n');
    }
    bytes
}

#[test]
fn languages_mix_and_a_library_serves_many_units() {
    let opencl =
        "extern global int base; long sum(global const long *p) { return p[0] + p[1] + base; }";
    let cuda = r#"__device__ int base = 100;
        struct Pair { int a; double b; };
        __device__ Pair swap(Pair p) { return {int(p.b), double(p.a)}; }
        template <class T> __device__ T twice(T x) { return x + x; }
        template __device__ int twice<int>(int);"#;
    let ir = "define internal i64 @negate(i64 %x) { %y = sub i64 0, %x  ret i64 %y }
        @minus = alias i64 (i64), ptr @negate
        @opposite = alias i64 (i64), ptr @negate";
    let libraries = [library("sum.cl", opencl), library("pair.cu", cuda), library("minus.ll", ir)];
    assert_eq!(library("pair.cu", cuda), libraries[1]);
    let main = r#"extern "C" __device__ long sum(const long *), minus(long), opposite(long);
        extern __device__ int base;
        struct Pair { int a; double b; };
        __device__ Pair swap(Pair);
        template <class T> __device__ T twice(T);
        __global__ void k(long *out) {
          out[0] = swap({1, 2}).a, out[1] = twice(base++);
          auto volatile through = sum;
          out[2] = through(out), out[3] = minus(5) + opposite(1);
        }"#;
    for _ in 0..2 {
        let loaded = Loaded::new(&linked(job("k.cu", main), libraries.clone()));
        assert_eq!(loaded.run("k"), [2, 200, 303, -6]);
    }
}

#[test]
fn statics_stay_apart_and_inline_definitions_merge() {
    let file = |name: &str, start: i32| {
        format!(
            "static __device__ int own = {start};
            inline __device__ int &shared() {{ static int n; return n; }}
            template <int> __global__ void common(long *out) {{ *out = shared(); }}
            template __global__ void common<1>(long *);
            static __global__ void same(long *out) {{ *out = own; }}
            void launch() {{ same<<<1, 1>>>(nullptr); }}
            __global__ void {name}(long *out) {{ *out = ++own, ++shared(); }}"
        )
    };
    let loaded = Loaded::new(&linked(job("a.cu", file("a", 10)), [library("b.cu", file("b", 20))]));
    let names: Vec<_> = loaded.unit.kernels.iter().map(|it| it.name.as_str()).collect();
    assert_eq!(names, ["common<1>", "same", "a", "same", "b"]);
    assert_eq!(loaded.unit.kernels[1].symbol, "_ZL4samePl.1");
    assert_eq!(["a", "b", "common<1>"].map(|kernel| loaded.run(kernel)), [[11], [21], [2]]);
    let mut seen = [0];
    ok(loaded.launch(3, [1, 1], &mut seen));
    assert_eq!(seen, [21]);
    assert_eq!(loaded.unit.state.globals.iter().filter(|it| it.name == "own").count(), 2);
}

#[test]
fn an_archive_gives_only_the_members_that_are_needed() {
    let inner = bitcode("define i64 @inner() { ret i64 7 }");
    let outer =
        bitcode("declare i64 @inner() define i64 @outer() { %x = call i64 @inner() ret i64 %x }");
    let unused = bitcode("@unused = global i32 1  define i64 @own() { ret i64 0 }");
    let bytes = archive(&[("inner.bc", &inner), ("unused.bc", &unused), ("outer.bc", &outer)]);
    let main = r#"extern "C" { __device__ long outer(); __device__ long own() { return 1; } }
        __global__ void k(long *out) { *out = outer() + own(); }"#;
    let loaded = Loaded::new(&linked(job("k.cu", main), [library("lib.a", &bytes)]));
    assert_eq!((loaded.run("k"), loaded.unit.state.size), ([8], 0));

    let failure =
        |bytes: &[u8]| try_library(&Request::Library(job("lib.a", bytes))).unwrap_err().to_string();
    assert_has(
        &failure(&archive(&[("x.o", b"\x7fELF")])),
        "lib.a(x.o): error: this member is not LLVM bitcode",
    );
    assert_has(&failure(&bytes[..bytes.len() - 40]), "lib.a: error: damaged archive");
    assert_has(&failure(b"!<thin>\n"), "a thin archive");
    assert_has(&unit_error(&job("lib.a", &bytes)), "an archive is not a source");
}

#[test]
fn conflicts_are_all_reported_with_their_files() {
    let main = r#"namespace n { __device__ int twice(int x) { return 2 * x; } }
        extern "C" __device__ float scale(float);
        extern __device__ int table[4], count;
        struct Big { int words[9]; };
        extern "C" __device__ int first(Big);
        __global__ void k(long *out) { *out = scale(table[0]) + count + first({}); }"#;
    let other = r#"namespace n { __device__ int twice(int x) { return x + x; } }
        extern "C" __device__ double scale(double x) { return x; }
        __device__ int table[8];
        __device__ float count;
        extern "C" __device__ int first(int *p) { return *p; }"#;
    let error = unit_error(&linked(job("a.cu", main), [library("b.cu", other)]));
    for expected in [
        "b.cu:1: error: `n::twice(int)` is defined twice: in a.cu and in b.cu",
        "a.cu:6:47: error: `scale` is declared as `float (float)` in a.cu, but defined as `double (double)` in b.cu",
        "`table` is declared as `[4 x i32]` in a.cu, but defined as `[8 x i32]` in b.cu",
        "`count` is declared as `i32` in a.cu, but defined as `float` in b.cu",
        "`i32 ({ [9 x i32] } in memory)` in a.cu, but defined as `i32 (ptr)` in b.cu",
    ] {
        assert_has(&error, expected);
    }
}

#[test]
fn an_undefined_function_refuses_its_kernels_and_names_a_near_miss() {
    let main = "__device__ int scale(int), missing(char *);
        __global__ void near(long *out) { *out = scale(1); }
        __global__ void far(long *out) { *out = missing(nullptr); }
        __global__ void fine(long *out) { *out = 1; }";
    let other = library("b.cu", "__device__ int scale(float x) { return x; }");
    let loaded = Loaded::new(&linked(job("a.cu", main), [other]));
    let expected = "a.cu:2:50: error: `scale(int)` is used but not defined: it is declared in a.cu, but b.cu defines `scale(float)`";
    assert_has(&refusal(&loaded.unit, "near"), expected);
    assert_has(&refusal(&loaded.unit, "far"), "`missing(char*)` is used but not defined");
    assert_eq!(loaded.run("fine"), [1]);
}

#[test]
fn warnings_and_domains_carry_over() {
    let warned = library("b.cu", "#warning careful\n");
    assert_has(
        &unit(&linked(job("a.cu", ""), [warned])).warnings[0].to_string(),
        "b.cu:1:2: warning: careful",
    );
    assert_has(
        &unit_error(&linked(job("a.cu", ""), [library("b.c", "")])),
        "built for host functions",
    );
}

#[test]
fn types_of_one_size_are_told_apart() {
    let main = r#"struct S { int a, b; };
        extern "C" __device__ int take(S), narrow(short);
        extern __device__ S pair;
        extern __device__ int fixed;
        __global__ void k(long *out) { fixed = take(pair) + narrow(-1); }"#;
    let other = r#"struct S { float a, b; };
        extern "C" __device__ int take(S s) { return s.a; }
        extern "C" __device__ int narrow(unsigned short n) { return n; }
        __device__ double pair = 1.1;
        extern __device__ const int fixed = 5;"#;
    let error = unit_error(&linked(job("a.cu", main), [library("b.cu", other)]));
    for expected in [
        "`take` is declared as `i32 ({ i32, i32 } in memory)` in a.cu",
        "parameter 1 of `narrow` is declared as signed in a.cu, but defined as unsigned in b.cu",
        "`pair` is declared as `{ i32, i32 }` in a.cu, but defined as `double` in b.cu",
        "`fixed` is declared as mutable in a.cu, but defined as constant in b.cu",
    ] {
        assert_has(&error, expected);
    }
    let callee = library("b.c", "int f(unsigned short n) { return n; }");
    let host = linked(job("a.c", "int f(short); int g(void) { return f(-1); }"), [callee]);
    assert_has(&unit_error(&host), "parameter 1 of `f` is declared as signed");
}

#[test]
fn an_initialiser_does_not_change_a_variables_type() {
    let declarations = "union U { double d; int i; };
        struct S { char c; U u; int low : 3, high : 20; int rest[100]; };
        extern __device__ S s;
        extern __device__ const S fixed;
        extern __device__ const int one;
        extern __constant__ int sparse[];";
    let other = format!(
        "{declarations} __device__ S s = {{1, {{.i = 2}}, 3, 4, {{5}}}};
        __device__ const S fixed = {{6}};
        __device__ const int one = 1;
        __constant__ int sparse[100] = {{7}};"
    );
    let main = format!(
        "{declarations} __global__ void k(long *out) {{
          out[0] = s.u.i + s.high + s.rest[0], out[1] = fixed.c + one + sparse[0];
        }}"
    );
    let loaded = Loaded::new(&linked(job("a.cu", main), [library("b.cu", other)]));
    assert_eq!(loaded.run("k"), [11, 14]);
}
