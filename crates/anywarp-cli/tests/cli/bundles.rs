//! Bundles through `compile`, `run` and `inspect`.

use serde_json::json;

use crate::sandbox;
use crate::support::{Outcome, Sandbox, repository};

const SAXPY: &str = "--kernel saxpy --grid 1 --block 32 -- 2 2.5 [1,2] [10,20]";

fn without_compiler(sandbox: &Sandbox, line: &str) -> Outcome {
    let mut command = sandbox.command(line);
    Outcome::of(command.env("ANYWARP_COMPILER", "absent").env("ANYWARP_CACHE_DIR", "unused"))
}

#[test]
fn a_bundle_for_every_family_runs_and_is_inspected_with_no_compiler() {
    let sandbox = sandbox();
    let targets = ["aarch64", "x86-64-v2", "sm_90", "gfx942", "metal"];
    let line = format!("compile k.cu --target {} --kernel saxpy -o 'é k.AWB'", targets.join(" "));
    assert_eq!(sandbox.run(&line).success(), "");
    std::fs::remove_file(sandbox.path("k.cu")).unwrap();
    let run = |line: &str| without_compiler(&sandbox, line);

    assert_eq!(run(&format!("run 'é k.AWB' {SAXPY}")).success(), "y = [12.5, 25.0]\n");
    assert_eq!(run(&format!("run 'é k.AWB' --json {SAXPY}")).json()["cache"], "hit");
    let report = run("inspect 'é k.AWB' --json").json();
    assert_eq!(report["targets"], json!(targets));
    assert_eq!(report["bundle"]["kernels"], json!(["saxpy"]));
    assert_eq!(report["kernels"][0]["parameters"][1]["type"], "float");
    assert_eq!(run("inspect 'é k.AWB'").success().matches("not compiled").count(), 3);

    for (target, output, start) in [
        ("sm_90", "k.ptx", &b"//"[..]),
        ("gfx942", "k.hsaco", b"\x7fELF"),
        ("metal", "k.metallib", b"MTLB"),
    ] {
        run(&format!("compile 'é k.AWB' --target {target} --kernel saxpy -o {output}")).success();
        assert!(sandbox.read(output).starts_with(start), "{output}");
    }
    assert!(!sandbox.path("unused").exists());
}

#[test]
fn general_code_warns_of_a_narrow_block() {
    let sandbox = sandbox();
    sandbox.run("compile k.cu --target cpu --kernel saxpy --block 4,2 -o k.awb").success();
    let warning = |block: &str| {
        let line = format!("run k.awb --kernel saxpy --grid 1 --block {block} -- 0 0 null null");
        let outcome = without_compiler(&sandbox, &line);
        assert!(outcome.status.success(), "{outcome:?}");
        outcome.stderr
    };
    assert!(warning("8,8").contains("compile the bundle with --block 8,8,1"));
    assert_eq!(["4,2", "8", "32,4"].map(warning), ["", "", ""]);
}

#[test]
fn a_bundle_keeps_its_language_and_its_warnings() {
    let sandbox = sandbox();
    sandbox.write("f.c", "#warning mind\ndouble half(double x) { return x / 2; }");
    assert_eq!(
        sandbox.run("compile f.c --target cpu -o f.awb").stderr.matches("warning:").count(),
        1
    );
    let outcome = without_compiler(&sandbox, "run f.awb --function half -- 3");
    assert!(outcome.stderr.contains("f.c:1:2: warning: mind"), "{outcome:?}");
    assert_eq!(outcome.success(), "result = 1.5\n");
    sandbox.refuses("run f.awb --function half --grid 2 -- 3", 2, &["called once"]);

    // Only in IR does an integer take both ranges.
    sandbox.write("f.ll", "define i8 @same(i8 %x) {\n  ret i8 %x\n}");
    sandbox.run("compile f.ll --host --target cpu -o f.awb").success();
    assert_eq!(sandbox.run("run f.awb --function same -- 255").success(), "result = -1\n");
}

#[test]
fn mistakes_are_named_and_change_nothing() {
    let sandbox = sandbox();
    sandbox.run("compile k.cu --target cpu --kernel saxpy -o k.awb").success();
    sandbox.write("cut.awb", &sandbox.read("k.awb")[..500]);
    sandbox.write("bad.cu", "__global__ void k() { asm(\"membar.gl; pmevent 1;\"); }");
    for (line, status, text) in [
        ("inspect cut.awb", 1, "cut.awb: the bundle is truncated"),
        ("inspect absent.awb", 1, "cannot read absent.awb"),
        ("inspect k.awb -D N=1", 2, "takes no -D"),
        ("inspect k.cu --link k.awb", 1, "cannot link k.awb"),
        ("stages k.awb", 1, "its source is needed"),
        ("run k.awb --kernel saxpy", 2, "--grid and --block"),
        ("compile k.cu --target cpu sm_90 -o k.ptx", 2, "only --emit bundle takes several targets"),
        ("compile k.cu --target cpu --block 8 -o k.so", 2, "only --emit bundle takes --block"),
        ("compile k.cu --target cpu --block 0 -o k.awb", 1, "at least 1"),
        ("compile bad.cu --target sm_90 gfx942 -o k.awb", 1, "bad.cu:1"),
    ] {
        sandbox.refuses(line, status, &[text]);
    }
}

#[test]
fn launches_are_timed_between_events() {
    let report =
        sandbox().run(&format!("run k.cu --repeat 3 --timer device --json {SAXPY}")).json();
    let times = report["launch_ms"].as_array().unwrap();
    assert!(times.len() == 3 && times.iter().all(|ms| ms.as_f64().unwrap() > 0.0), "{report}");
}

#[test]
fn a_constant_is_folded_on_arrival_only_where_there_is_a_compiler() {
    let sandbox = sandbox();
    sandbox.run("compile k.cu --target cpu --kernel saxpy --block 32 -o k.awb").success();
    let line = format!("run k.awb --json --const a {SAXPY}");
    for (outcome, cache) in
        [(without_compiler(&sandbox, &line), "hit"), (sandbox.run(&line), "miss")]
    {
        assert_eq!(outcome.stderr, "y = [12.5, 25.0]\n");
        assert_eq!(outcome.json()["cache"], cache);
    }
}

#[test]
fn compile_fills_the_shared_tier_from_a_warm_cache_too() {
    let sandbox = sandbox();
    let compile = "compile k.cu --target cpu --block 32 -o /dev/null";
    sandbox.run(compile).success();
    std::fs::create_dir(sandbox.path("shared")).unwrap();
    let with_tier = |line: &str| {
        let mut command = sandbox.command(line);
        command.env("ANYWARP_CACHE_URL", sandbox.path("shared"));
        command
    };
    Outcome::of(&mut with_tier(compile)).success();
    for (node, specialize) in [("first", "on"), ("second", "off")] {
        let mut run = with_tier(&format!("run k.cu --json {SAXPY}"));
        run.env("ANYWARP_CACHE_DIR", node).env("ANYWARP_SPECIALIZE", specialize);
        assert_eq!(Outcome::of(&mut run).json()["cache"], "hit", "{specialize}");
    }
}

/// The stand-in driver assembles and loads the PTX, and executes nothing.
#[test]
fn a_cuda_device_gets_its_own_arch_from_source_and_the_nearest_from_a_bundle() {
    let sandbox = sandbox();
    let build = repository().join("crates/anywarp-runtime/standin/build.sh");
    let drivers = Outcome::of(&mut sandbox.program(build)).success();
    sandbox.write("a.cu", "__device__ char arch[__CUDA_ARCH__]; __global__ void k() { ++*arch; }");
    sandbox.run("compile a.cu --target sm_80 sm_90 --no-ir -o a.awb").success();
    let run = |file: &str, sm: &str, arch: u32| {
        let options = format!("--kernel k --grid 1 --block 1 --global arch=zeros:{arch}");
        let mut command = sandbox.command(&format!("run {file} --device cuda {options}"));
        Outcome::of(command.env("LD_LIBRARY_PATH", drivers.trim()).env("STANDIN_CUDA_DEVICES", sm))
    };
    for (file, sm, arch) in [("a.cu", "86", 860), ("a.awb", "86", 800), ("a.awb", "120", 900)] {
        run(file, sm, arch).success();
    }
    run("a.cu", "86", 890).assert_failure(1, &["takes 860"]);
    run("a.awb", "75", 750).assert_failure(1, &["no code that runs on sm_75", "sm_80, sm_90"]);
}
