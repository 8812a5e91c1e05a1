//! Images that other compilers built, on the stand-in NVIDIA driver.

use std::process::Command;

use crate::support::{Outcome, Sandbox, repository};

const PTX: &str = "
    .version 7.0
    .target sm_80
    .address_size 64
    .global .align 4 .b8 table[8];
    .entry k(.param .u32 n, .param .b16 half, .param .align 4 .b8 pair[8], .param .u64 wide) { ret; }";

/// The executor saves the launch that it is given.
fn run(sandbox: &Sandbox, rest: &str) -> Outcome {
    let build = repository().join("crates/anywarp-runtime/standin/build.sh");
    let driver = Outcome::of(&mut Command::new(build)).success();
    let line = format!("run k.ptx --device cuda --kernel k --grid 1 --block 1 {rest}");
    Outcome::of(sandbox.command(&line).envs([
        ("LD_LIBRARY_PATH", driver.trim_end()),
        ("STANDIN_CUDA_DEVICES", "80"),
        ("STANDIN_EXECUTOR", "head -n 1 >launch.json; echo ok"),
        ("ANYWARP_COMPILER", "/none/is/needed"),
    ]))
}

#[test]
fn arguments_name_the_types_that_the_image_does_not() {
    let sandbox = Sandbox::new();
    sandbox.write("k.ptx", PTX);
    run(
        &sandbox,
        "--global table=int16:[1,2,3,4] -- 4294967295 float16:1 {int8:7,float32:2} int64:-2",
    )
    .success();
    let launch: serde_json::Value = serde_json::from_slice(&sandbox.read("launch.json")).unwrap();
    let expected = ["ffffffff", "003c0000", "07000000", "00000040", "feffffffffffffff"];
    assert_eq!(launch["arguments"], expected.concat());
    let printed = run(&sandbox, "-- int32:1 uint16:2 float64:3 int8:[4,5]").success();
    assert_eq!(printed, "wide = [4, 5]\n");

    for (rest, words) in [
        ("-- 1 2 float64:3 null", ["parameter 1", "2 bytes with their type"]),
        ("-- float32:1 int16:2 float64:3 null", ["parameter 0", "one int32, not one float32"]),
        ("-- 1 int16:2 {int8:1,int8:2} null", ["has 8 bytes", "these members have 2"]),
        ("-- 1 int16:2 {1,2} null", ["parameter 2", "needs its type"]),
        ("-- 1 int16:2 float64:3 [1]", ["parameter 3", "no element type"]),
        ("--global table=[1,2] -- 1 int16:2 float64:3 null", ["table", "gives no type"]),
    ] {
        run(&sandbox, rest).assert_failure(1, &words);
    }
}

#[test]
fn an_image_is_inspected_with_no_driver_and_never_compiled() {
    let sandbox = Sandbox::new();
    sandbox.write("k.ptx", PTX);
    let expected = "kernel k(.u32 n, .b16 half, <8 bytes> pair, .u64 wide)\n\
        global table (8 bytes): <8 bytes>\ntargets sm_80\n";
    assert_eq!(sandbox.run("inspect k.ptx").success(), expected);
    sandbox.refuses("compile k.ptx --target sm_90 -o k.cubin", 1, &["compiled already"]);
    sandbox.refuses("inspect k.ptx -D A", 2, &["takes no -D"]);
    sandbox.refuses("run k.ptx --kernel k --grid 1 --block 1", 1, &["needs a `cuda` device"]);
}
