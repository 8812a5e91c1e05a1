//! `anywarp selftest`, and the kit that carries it to a machine with no compiler.

use crate::sandbox;
use crate::support::{ANYWARP, Outcome, Sandbox, is_thorough, repository};

const RUN: &str = "// run: --kernel k --grid 1 --block 1 -- zeros:1";

fn write_test(sandbox: &Sandbox, name: &str, comments: &str, body: &str) {
    let text = format!("{comments}\n__global__ void k(volatile int *out) {{ {body} }}\n");
    sandbox.write(format!("tests/{name}"), text);
}

#[track_caller]
fn assert_report(outcome: &Outcome, status: i32, texts: &[&str]) {
    assert_eq!(outcome.status.code(), Some(status), "{}{}", outcome.stdout, outcome.stderr);
    for text in texts {
        assert!(outcome.stdout.contains(text), "no `{text}` in: {}", outcome.stdout);
    }
}

#[test]
fn a_crash_or_a_wrong_value_fails_only_its_own_test() {
    let sandbox = sandbox();
    let expect_7 = format!("{RUN}\n// expect: out = 7");
    write_test(&sandbox, "a_crash.cu", &expect_7, "out[1L << 44] = 7;");
    write_test(&sandbox, "b_wrong.cu", &expect_7, "*out = 8;");
    write_test(&sandbox, "c_no_error.cu", &format!("{RUN}\n// error: trap"), "");
    write_test(&sandbox, "d_skip.cu", &format!("// skip: amd, cpu: too: far\n{expect_7}"), "");
    let two = format!("{expect_7}\n// skip: metal: no\n{RUN}\n// skip: cpu: wet\n// prints: x");
    write_test(
        &sandbox,
        "e_fine.cu",
        &format!("\u{feff}{}", two.replace('\n', "\r\n")),
        "*out = 7;",
    );
    let texts = [
        concat!("anywarp ", env!("CARGO_PKG_VERSION"), " on "),
        "testing cpu, whose target is ",
        "FAILED  a_crash.cu",
        "kernel `k` crashed",
        "out[0] is 8, not 7",
        "FAILED  c_no_error.cu",
        "skipped d_skip.cu: too: far\n",
        "ok      e_fine.cu\n  skipped `--kernel k --grid 1 --block 1 -- zeros:1`\n    wet\n",
        "1 passed, 3 failed, 2 skipped",
    ];
    assert_report(&sandbox.run("selftest --tests tests"), 1, &texts);
    assert_report(&sandbox.run("selftest --tests tests fine skip"), 0, &["1 passed, 0 failed"]);
}

#[test]
fn a_hang_a_lost_bundle_and_a_refusal_are_failures() {
    let sandbox = sandbox();
    let expect_0 = format!("{RUN}\n// expect: out = 0");
    write_test(&sandbox, "a_hang.cu", &expect_0, "while (*out == 0) {}");
    write_test(&sandbox, "b_lost.cu", &expect_0, "");
    write_test(&sandbox, "c_refused.cu", &expect_0, "undeclared;");
    write_test(&sandbox, "d_meant.cu", &format!("{RUN}\n// error: undeclared"), "undeclared;");
    write_test(&sandbox, "e_fine.cu", &expect_0, "");
    let written = sandbox.run("selftest --tests tests --write-bundles out --target cpu");
    assert_report(&written, 1, &["FAILED  c_refused.cu", "4 passed, 1 failed"]);
    std::fs::remove_file(sandbox.path("out/cpu/b_lost.cu.1.awb")).unwrap();
    let texts = [
        "stopped as hung after 3 s",
        "FAILED  b_lost.cu",
        "the compiler refused it",
        "skipped d_meant.cu: it expects an error from the compiler",
        "1 passed, 3 failed, 1 skipped",
    ];
    assert_report(&sandbox.run("selftest --tests tests --bundles out --timeout 3"), 1, &texts);
}

#[test]
fn what_would_fail_every_test_is_said_once() {
    let sandbox = sandbox();
    sandbox.refuses("selftest no_such_test", 2, &["no_such_test"]);
    sandbox.refuses("selftest --device abacus", 2, &["abacus"]);
    sandbox.refuses("selftest --bundles .", 1, &["no bundles for cpu"]);
    sandbox.refuses("selftest --write-bundles out", 2, &["--target"]);
    let mut command = sandbox.command("selftest");
    Outcome::of(command.env("ANYWARP_COMPILER", "absent")).assert_failure(1, &["--bundles"]);
    for (comments, text) in [
        ("// skip: intel: why".into(), "not `intel`"),
        ("// skip: cpu".into(), "FAMILY"),
        (format!("{RUN}\n// expects: out = 1"), "`expects:`"),
        (RUN.into(), "needs `expect:`"),
    ] {
        write_test(&sandbox, "bad.cu", &comments, "");
        sandbox.refuses("selftest --tests tests", 1, &["bad.cu", text]);
    }
}

#[test]
fn the_kit_runs_the_self_test_and_the_benchmark_with_no_compiler() {
    let sandbox = sandbox();
    let python = repository().join("target/tools/bin/python");
    assert!(python.exists(), "{} is missing: run `.ci/setup --test`", python.display());
    let mut pack = sandbox.program(&python);
    pack.arg(repository().join("bench/kit.py")).args(["--anywarp", ANYWARP, "-o", "kit.tar.gz"]);
    // Every test's name has a dot.
    let tests = if is_thorough() { "." } else { "barriers syntax_error linking rust_formatting" };
    pack.arg("--tests").args(tests.split(' '));
    Outcome::of(pack.args(["--target", "cpu", "--only", "matmul_tiled", "reduction"])).success();
    Outcome::of(sandbox.program("tar").args(["xzf", "kit.tar.gz"])).success();

    let in_kit = |program: &std::path::Path, line: &str| {
        let mut command = sandbox.program(program);
        command.current_dir(sandbox.path("anywarp-kit")).env("PATH", "");
        Outcome::of(command.args(line.split(' ')))
    };
    let anywarp = sandbox.path("anywarp-kit/anywarp");
    in_kit(&anywarp, "selftest").assert_failure(1, &["cannot find anywarp-compiler"]);
    let texts =
        ["ok      barriers.cu", "skipped syntax_error.cu: it expects an error", " 0 failed"];
    assert_report(&in_kit(&anywarp, &format!("selftest --bundles selftest {tests}")), 0, &texts);

    let bench = "bench/gpu.py --anywarp anywarp --bundles bench/bundles --device cpu --rounds 1 \
                 --repeat 2 --only matmul_tiled reduction";
    assert_report(&in_kit(&python, bench), 0, &["\nmatmul_tiled ", "\nreduction ", "failed 0"]);
    let kernel = "anywarp-kit/bench/kernels/reduction.cu";
    sandbox.write(kernel, "__global__ void reduction(int, const float *, float *) {}");
    let wrong = format!("compile {kernel} --target cpu -o anywarp-kit/bench/bundles/reduction.awb");
    sandbox.run(&wrong).success();
    assert_report(&in_kit(&python, bench), 1, &["FAILED", "failed 1"]);
}
