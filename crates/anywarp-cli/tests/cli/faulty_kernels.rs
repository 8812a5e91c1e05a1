//! `--check`, `--time-limit` and `-g`, as far as the command itself is concerned.

use std::process::Stdio;

use crate::support::Outcome;
use crate::{float_file, int_file, one_thread, sandbox};

const ADVICE: &str = "note: --check";

#[test]
fn checking_sees_where_an_array_ends_and_writes_no_file_after_a_finding() {
    let sandbox = sandbox();
    sandbox.write("y.npy", float_file(&[1.0; 3]));
    let line = |n| {
        format!("run k.cu --kernel saxpy --grid 1 --block 32 --check -- {n} 2 iota:4 inout:y.npy")
    };
    sandbox.refuses(&line(4), 1, &["k.cu:5:", "`y`"]);
    let mut by_variable = sandbox.command(&line(4).replace("--check", ""));
    let outcome = Outcome::of(by_variable.env("ANYWARP_CHECK", "1"));
    outcome.assert_failure(1, &["k.cu:5:"]);
    assert!(!outcome.stderr.contains(ADVICE), "{}", outcome.stderr);

    let outcome = sandbox.run(&line(3));
    assert_eq!(outcome.stderr, "");
    outcome.success();
    assert_eq!(sandbox.read("y.npy"), float_file(&[1.0, 3.0, 5.0]));
}

#[test]
fn what_cannot_be_checked_is_refused() {
    let sandbox = sandbox();
    sandbox.write("f.c", "void f(void) {}");
    sandbox.refuses("run f.c --function f --check", 2, &["--check", "host function"]);
    let line = "run k.cu --kernel count --grid 1 --block 1 --check --device cuda";
    sandbox.refuses(line, 2, &["--check", "CPU"]);
}

#[test]
fn a_fault_or_crash_suggests_checking() {
    let sandbox = sandbox();
    sandbox.write("kept.npy", int_file(0));
    sandbox.refuses(&one_thread("fail", "inout:kept.npy zeros:1"), 1, &["trap", ADVICE]);
    sandbox.refuses(&one_thread("fail", "inout:kept.npy null"), 1, &["crashed", ADVICE]);
}

#[test]
fn a_time_limit_stops_a_kernel_or_function_that_never_ends() {
    let sandbox = sandbox();
    sandbox.write("k.cu", "__global__ void spin(volatile int *stop) { while (!*stop) {} }");
    sandbox.write("f.c", "void spin(volatile int *stop) { while (!*stop) {} }");
    sandbox.write("kept.npy", int_file(0));
    for file in ["k.cu", "f.c", "f.c -g"] {
        let line = |seconds, stop| {
            format!("run {file} --kernel spin --grid 1 --block 1 --time-limit {seconds} -- {stop}")
        };
        sandbox.refuses(&line("0.05", "inout:kept.npy"), 1, &["time limit"]);
        assert_eq!(sandbox.run(&line("1e9", "[1]")).success(), "stop = [1]\n");
    }
    for bad in ["0", "-1", "nan", "inf", "soon"] {
        sandbox.refuses(&format!("run k.cu --kernel spin --time-limit {bad}"), 2, &["above 0"]);
    }
}

#[test]
fn with_g_the_code_runs_in_the_process_that_was_started() {
    let sandbox = sandbox();
    sandbox.write("f.c", "int getpid(void); int process(void) { return getpid(); }");
    for (option, is_same) in [("-g", true), ("", false)] {
        let mut command = sandbox.command(&format!("run f.c --function process {option}"));
        let child = command.stdout(Stdio::piped()).spawn().unwrap();
        let started = format!("result = {}\n", child.id());
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success());
        assert_eq!(output.stdout == started.as_bytes(), is_same);
    }
}

#[test]
fn with_g_an_abrupt_end_still_has_its_message_and_leaves_no_file() {
    let sandbox = sandbox();
    sandbox.write("k.cu", "__global__ void second(int *runs, int *p) { if (runs[0]++) *p = 1; }");
    let line =
        "run k.cu -g --kernel second --grid 1 --block 1 --repeat 1 -- out:n.npy:int32:1 null";
    sandbox.refuses(line, 1, &["`second` crashed", "SIGSEGV", ADVICE]);
    sandbox.write("f.c", "void exit(int); void leave(void) { exit(0); }");
    sandbox.refuses("run f.c -g --function leave", 1, &["`leave` called exit"]);
}
