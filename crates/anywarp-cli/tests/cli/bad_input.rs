//! Bad sources, kernels, shapes and settings: a message, status 1 or 2, and no changed file.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::Outcome;
use crate::{int_file, one_thread, sandbox};

const COUNT: &str = "--kernel count --grid 1 --block 1 -- inout:kept.npy out:new.npy:int32:1";

#[test]
fn bad_sources() {
    let sandbox = sandbox();
    sandbox.write("kept.npy", int_file(5));
    sandbox.write("syntax.cu", "__global__ void count() {\n  int x = ;\n}");
    sandbox.write("syntax.cl", "kernel void count() {\n  nothing();\n}");
    sandbox.write("syntax.ll", "define void @count() {\n  nonsense\n}");
    sandbox.write("include.hip", "#include \"absent.h\"");
    sandbox.write("damaged.bc", [&b"BC\xc0\xde\x35\x14\0\0\x05\0\0\0"[..], &[0x62; 52]].concat());
    sandbox.write("empty.cu", "");
    sandbox.write("notes.txt", "");
    for (file, texts) in [
        ("syntax.cu", &["syntax.cu:2:11: error: expected expression"][..]),
        ("syntax.cl", &["syntax.cl:2:3: error:", "nothing"]),
        ("syntax.ll", &["syntax.ll:2:3: error:"]),
        ("include.hip", &["absent.h", "not found"]),
        ("damaged.bc", &["damaged.bc", "bitcode"]),
        ("empty.cu", &["`count`", "defines none"]),
        ("notes.txt", &["notes.txt", "--language"]),
        ("absent.cu", &["cannot read absent.cu", "No such file"]),
    ] {
        sandbox.refuses(&format!("run {file} {COUNT}"), 1, texts);
    }
    sandbox.refuses("compile syntax.cu --target cpu -o kept.npy", 1, &["syntax.cu:2:11"]);
    sandbox.refuses("inspect syntax.cu --json", 1, &["syntax.cu:2:11"]);
}

#[test]
fn an_unknown_kernel_lists_those_that_exist() {
    let sandbox = sandbox();
    let texts = ["`saxy`", "copy, count, fail, saxpy"];
    sandbox.refuses(&one_thread("saxy", ""), 1, &texts);
    sandbox.refuses("compile k.cu --target cpu --kernel saxy -o k.so", 1, &texts);
}

#[test]
fn impossible_launch_shapes() {
    let sandbox = sandbox();
    sandbox.write("kept.npy", int_file(5));
    for (shape, status, text) in [
        ("--grid 0 --block 1", 1, "at least 1"),
        ("--grid 1 --block 4,0", 1, "at least 1"),
        ("--grid 1 --block 1025", 1, "at most 1024 threads"),
        ("--grid 1 --block 65536,65536", 1, "at most 1024 threads"),
        ("--grid 4294967295 --block 1", 1, "at most 2147483647 blocks"),
        ("--grid 1 --block 1 --shared 4294967296", 1, "shared memory"),
        ("--grid 1,1,1,1 --block 1", 2, "1 to 3 dimensions"),
        ("--grid -1 --block 1", 2, "`-1` is not a whole number"),
        ("--grid 1 --block 2x2", 2, "`2x2` is not a whole number"),
        ("--grid 1", 2, "--block"),
    ] {
        let line = format!("run k.cu --kernel count {shape} -- inout:kept.npy zeros:1");
        sandbox.refuses(&line, status, &[text]);
    }
}

#[test]
fn a_kernel_that_traps_or_crashes_changes_no_file() {
    let sandbox = sandbox();
    sandbox.write("kept.npy", int_file(0));
    sandbox.refuses(
        &one_thread("fail", "inout:kept.npy out:new.npy:int32:1"),
        1,
        &["k.cu:", "trap"],
    );
    sandbox.refuses(&one_thread("fail", "inout:kept.npy null"), 1, &["`fail` crashed"]);
}

#[test]
fn running_past_an_array_is_a_warning_or_a_crash_with_its_message() {
    let sandbox = sandbox();
    sandbox
        .write("k.cu", "__global__ void fill(int *y) { y[blockIdx.x * 256L + threadIdx.x] = 7; }");
    let line = |blocks| format!("run k.cu --kernel fill --block 256 --grid {blocks} -- zeros:2");
    let outcome = sandbox.run(&line(4));
    let warning = "warning: the kernel wrote past the end of `y`\nnote: --check";
    assert!(outcome.stderr.starts_with(warning), "{}", outcome.stderr);
    assert_eq!(outcome.success(), "y = [7, 7]\n");
    sandbox.refuses(
        &line(100_000_000),
        1,
        &["error: kernel `fill` crashed", "invalid memory access"],
    );
}

#[test]
fn a_crash_in_a_timed_launch_leaves_no_staged_file() {
    let sandbox = sandbox();
    sandbox.write("k.cu", "__global__ void second(int *runs, int *p) { if (runs[0]++) *p = 1; }");
    let line = "run k.cu --kernel second --grid 1 --block 1 --repeat 1 -- out:n.npy:int32:1 null";
    sandbox.refuses(line, 1, &["`second` crashed"]);
}

#[test]
fn a_crash_in_llvm_is_an_error() {
    let sandbox = sandbox();
    sandbox.write("kept.npy", int_file(5));
    // LLVM's parser recurses once for each level, with no limit but the stack.
    sandbox.write("deep.ll", format!("@deep = external global {}", "[1 x ".repeat(4_000_000)));
    sandbox.refuses(&format!("run deep.ll {COUNT}"), 1, &["anywarp-compiler", "crashed"]);
}

#[test]
fn a_missing_or_crashing_compiler_is_an_error() {
    let sandbox = sandbox();
    sandbox.write("crashing", "#!/bin/sh\necho 'LLVM ERROR: last words' >&2\nkill -KILL $$\n");
    fs::set_permissions(sandbox.path("crashing"), fs::Permissions::from_mode(0o755)).unwrap();
    for (path, texts) in
        [("./absent", ["ANYWARP_COMPILER", "install"]), ("./crashing", ["SIGKILL", "last words"])]
    {
        let mut command = sandbox.command("inspect k.cu");
        Outcome::of(command.env("ANYWARP_COMPILER", path)).assert_failure(1, &texts);
    }
}

#[test]
fn bad_settings_are_bad_usage() {
    let sandbox = sandbox();
    for (name, value) in [
        ("ANYWARP_CHECK", "maybe"),
        ("ANYWARP_THREADS", "0"),
        ("ANYWARP_SPECIALIZE", "maybe"),
        ("ANYWARP_LOG", "loud"),
    ] {
        let mut command = sandbox.command(&one_thread("count", "zeros:1 zeros:1"));
        Outcome::of(command.env(name, value)).assert_failure(2, &[name]);
    }
    sandbox.refuses(&format!("run k.cu --device abacus {COUNT}"), 2, &["abacus"]);
    sandbox.refuses("compile k.cu --target abacus -o k.so", 2, &["abacus", "x86-64-v3"]);
    sandbox.refuses("", 2, &["Usage"]);
    sandbox.refuses("cache", 2, &["stats", "clear"]);
}
