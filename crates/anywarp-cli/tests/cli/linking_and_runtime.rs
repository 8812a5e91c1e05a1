//! `printf`, `--link`, host functions and `stages`.

use std::fs;

use crate::support::Sandbox;
use crate::{one_thread, sandbox};

const HELLO: &str = r#"
    __attribute__((destructor)) __device__ void last() { printf("bye\n"); assert(FINE); }
    __global__ void hello(int *out) { printf("hello %d\n", ++*out); }"#;

fn hello(options: &str, array: &str) -> String {
    one_thread(&format!("hello {options}"), array)
}

fn sandbox_with(name: &str, source: &str) -> Sandbox {
    let sandbox = sandbox();
    sandbox.write(name, source);
    sandbox
}

#[test]
fn json_moves_printf_to_standard_error() {
    let sandbox = sandbox_with("k.cu", HELLO);
    assert_eq!(sandbox.run(&hello("-D FINE", "zeros:1")).success(), "hello 1\nout = [1]\nbye\n");
    let outcome = sandbox.run(&hello("-D FINE --json --repeat 1", "zeros:1"));
    assert_eq!(outcome.stderr, "hello 1\nout = [1]\nhello 2\nbye\n");
    assert_eq!(outcome.json()["cache"], "hit");
}

#[test]
fn a_failed_destructor_fails_the_command_and_changes_no_file() {
    let line = hello("-D FINE=0 --json", "out:new.npy:int32:1");
    sandbox_with("k.cu", HELLO).refuses(&line, 1, &["bye\n", "k.cu:2: a destructor failed"]);
}

#[test]
fn a_damaged_runtime_library_is_rebuilt_with_a_warning() {
    let sandbox = sandbox_with("k.cu", HELLO);
    let stderr = |variant: u32| {
        let outcome = sandbox.run(&hello(&format!("-D FINE -D out=out{variant}"), "zeros:1"));
        assert!(outcome.stdout.starts_with("hello 1"), "{outcome:?}");
        outcome.stderr
    };
    assert_eq!(stderr(1), "");
    let paths = fs::read_dir(sandbox.cache()).unwrap().map(|entry| entry.unwrap().path());
    let libraries = Vec::from_iter(paths.filter(|path| path.extension().unwrap() == "runtime"));
    assert_eq!(libraries.len(), 1);
    fs::write(&libraries[0], &fs::read(&libraries[0]).unwrap()[..500]).unwrap();
    let warning = stderr(2);
    assert!(warning.starts_with("warning: rebuilding the device runtime library"), "{warning}");
    assert_eq!(stderr(3), "");
    assert!(sandbox.run("cache clear").success().contains("libraries deleted: 1"));
    assert!(!libraries[0].exists());
}

#[test]
fn a_linked_file_is_part_of_the_key_and_is_never_overwritten() {
    let sandbox =
        sandbox_with("k.cu", "__device__ int f(); __global__ void k(int *out) { *out = f(); }");
    let line = one_thread("k --json -D N=5 --link 'é lib.cu'", "zeros:1");
    for (factor, array, cache) in [(1, "5", "miss"), (1, "5", "hit"), (2, "10", "miss")] {
        sandbox.write(
            "é lib.cu",
            format!("\u{feff}__device__ int f()\r\n{{ return N * {factor}; }}\r\n"),
        );
        let outcome = sandbox.run(&line);
        assert_eq!(outcome.stderr, format!("out = [{array}]\n"));
        assert_eq!(outcome.json()["cache"], cache);
    }
    sandbox.refuses(
        "compile k.cu --link 'é lib.cu' --target cpu -o 'é lib.cu'",
        1,
        &["source file"],
    );
    sandbox.refuses("inspect k.cu --link gone.cu", 1, &["cannot read gone.cu"]);
    sandbox.refuses("inspect k.cu --link lib.so", 1, &["language of lib.so"]);
    sandbox.write("bad.a", "!<arch>\nnonsense");
    sandbox.refuses("inspect k.cu --link bad.a", 1, &["bad.a"]);
}

const HOST: &str = r#"
    int printf(const char *, ...);
    __attribute__((destructor)) static void last(void) { printf("bye\n"); }
    float total(int n, float *values) {
        printf("%d values\n", n);
        for (int i = 1; i < n; i++) values[i] += values[i - 1];
        return values[n - 1];
    }"#;

#[test]
fn a_host_function_is_called_and_its_result_printed() {
    let sandbox = sandbox_with("f.c", HOST);
    let text = sandbox.run("run f.c --function total -- 3 '[1,2,3.5]'").success();
    assert_eq!(text, "3 values\nvalues = [1.0, 3.0, 6.5]\nresult = 6.5\nbye\n");
    let outcome = sandbox.run("run f.c --kernel total --grid 1 --block 1 --json -- 3 '[1,2,3.5]'");
    assert_eq!(outcome.stderr, text);
    assert_eq!(outcome.json()["cache"], "hit");

    assert!(sandbox.run("inspect f.c").success().contains("function total: float (int, float *)"));
    assert!(
        sandbox
            .run("compile f.c --target cpu --emit asm -o /dev/stdout")
            .success()
            .contains("total:")
    );
    sandbox.refuses("run f.c --function total --grid 2 --block 1 -- 1 null", 2, &["called once"]);
    sandbox.refuses("run f.c --function total --json -- 2 null", 1, &["function `total` crashed"]);

    sandbox.write(
        "f.cpp",
        "template <int N> long long shift(long long x) { return x << N; }
         template long long shift<4>(long long);",
    );
    assert_eq!(sandbox.run("run f.cpp --function 'shift<4>' -- 3").success(), "result = 48\n");
    sandbox.write("f.ll", "define i32 @negate(i32 %x) { %y = sub i32 0, %x ret i32 %y }");
    assert_eq!(sandbox.run("run f.ll --host --function negate -- 3").success(), "result = -3\n");
}

#[test]
fn host_code_writes_the_component_that_a_swizzle_names() {
    let source = "typedef int Four __attribute__((ext_vector_type(4)));
        void set(int *p, int i) { Four v = {0}; v.odd[i] = 9; __builtin_memcpy(p, &v, 16); }";
    let outcome = sandbox_with("f.c", source).run("run f.c --function set -- zeros:4 1");
    assert_eq!(outcome.success(), "p = [0, 0, 0, 9]\n");
}

#[test]
fn stages_gives_times_ir_assembly_and_the_target() {
    let sandbox = sandbox();
    let stages = |options: &str| {
        sandbox.run(&format!("stages k.cu --kernel saxpy --target x86-64-v3 {options}"))
    };
    let report = stages("--json").json();
    assert_eq!(report["target"], "x86-64-v3");
    assert_eq!(report["assembly"], stages("--show asm").success());
    let table = stages("").success();
    assert!(table.starts_with("target x86-64-v3\n"), "{table}");
    let all = report["stages"].as_array().unwrap();
    assert_eq!(table.lines().count(), all.len() + 2);
    let (name, ir) = (all[0]["name"].as_str().unwrap(), all[0]["ir"].as_str().unwrap());
    assert!(ir.contains("@saxpy") && stages(&format!("--show {name}")).success().contains(ir));
    stages("--show nothing").assert_failure(1, &["`nothing`", name, "asm"]);
}

#[test]
fn a_host_function_that_never_returns_fails_the_command_with_the_cause() {
    let source = "
        void exit(int), abort(void);
        int leave(int status, int *out) { exit(status); }
        int stop(int unused, int *out) { abort(); }
        int divide(int by, int *out) { return 100 / by; }
        int trap(int unused, int *out) { __builtin_trap(); }";
    let sandbox = sandbox_with("f.c", source);
    for (function, number, text) in [
        ("leave", 0, "called exit instead of returning (exit status: 0)"),
        ("leave", 2, "called exit instead of returning (exit status: 2)"),
        ("leave", 7, "called exit instead of returning (exit status: 7)"),
        ("stop", 0, "on abort"),
        ("divide", 0, "division by zero"),
        ("trap", 0, "on a trap"),
    ] {
        let line = format!("run f.c --function {function} -- {number} out:new.npy:int32:1");
        sandbox.refuses(&line, 1, &[&format!("function `{function}`"), text]);
    }
}
