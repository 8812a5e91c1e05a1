//! `--const`, for `run` and for `compile`.

use crate::sandbox;

const SAXPY: &str = "run k.cu --kernel saxpy --grid 1 --block 2";

#[test]
fn only_a_new_constant_is_a_miss() {
    let sandbox = sandbox();
    for (arguments, cache, result) in [
        ("2 2 [1,2] [0,0]", "miss", "y = [2.0, 4.0]"),
        ("1 2 [1,2] [5,5]", "hit", "y = [7.0, 5.0]"),
        ("2 3 [1,2] [0,0]", "miss", "y = [3.0, 6.0]"),
        ("2 2 [1,7] [0,0]", "miss", "y = [2.0, 14.0]"),
        ("2 2 [1,2] [1,1]", "hit", "y = [3.0, 5.0]"),
    ] {
        let outcome = sandbox.run(&format!("{SAXPY} --const a --const 2 --json -- {arguments}"));
        assert!(outcome.stderr.contains(result), "{arguments}: {}", outcome.stderr);
        assert_eq!(outcome.json()["cache"], cache, "{arguments}");
    }
}

#[test]
fn a_warm_run_that_compiles_in_the_background_is_a_hit() {
    let sandbox = sandbox();
    let spin = "__global__ void spin(int n, unsigned *x) { while (n--) *x = *x * *x + 1; }";
    sandbox.write("spin.cu", spin);
    let run = |repeat: u32| {
        let line = "run spin.cu --kernel spin --grid 1 --block 1 --json --repeat";
        let mut command = sandbox.command(&format!("{line} {repeat} -- 10000000 [0]"));
        crate::support::Outcome::of(command.env("ANYWARP_LOG", "info"))
    };
    assert_eq!(run(0).json()["cache"], "miss");
    let mut runs = (5..12).map(|power| run(1 << power));
    let compiling = runs.find(|outcome| outcome.stderr.contains("compiled job=")).unwrap();
    assert_eq!(compiling.json()["cache"], "hit");
}

#[test]
fn compile_folds_values_and_the_block() {
    let sandbox = sandbox();
    let line = "compile k.cu --target sm_90 --kernel saxpy -o k.ptx";
    sandbox.run(&format!("{line} --block 96 --const n=12345 --const 1=-0.5")).success();
    let ptx = String::from_utf8(sandbox.read("k.ptx")).unwrap();
    for text in ["1234", "0fBF000000", ".reqntid 96"] {
        assert!(ptx.contains(text), "{text} is not in {ptx}");
    }
}

#[test]
fn bad_constants_are_refused() {
    let sandbox = sandbox();
    let compile = "compile k.cu --target cpu --kernel saxpy";
    for (line, status, text) in [
        (format!("{SAXPY} --const b -- 1 1 [1] [1]"), 1, "`b`"),
        (format!("{SAXPY} --const 4 -- 1 1 [1] [1]"), 1, "no such parameter"),
        (format!("{SAXPY} --const x -- 1 1 zeros:1025 [1]"), 1, "at most 4096"),
        (format!("{compile} -o k.s --const n"), 2, "NAME=VALUE"),
        (format!("{compile} -o k.s --const n=1.5"), 1, "`int n`"),
        (format!("{compile} -o k.s --const x=[1]"), 1, "only `run` takes an array"),
        (format!("{compile} -o k.s --block 2000"), 1, "at most 1024 threads"),
        (format!("{compile} -o k.awb --const n=1"), 2, "a bundle holds no constants"),
        ("compile k.cu --target cpu -o k.s --const n=1".into(), 2, "--kernel"),
    ] {
        sandbox.refuses(&line, status, &[text]);
    }
}
