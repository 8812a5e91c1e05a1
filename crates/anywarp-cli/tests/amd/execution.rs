//! The kernel tests, through `anywarp selftest`: everyone's, and those in `kernels/` beside this file.

use std::path::Path;
use std::process::Command;

use anywarp::TargetFamily;
use anywarp_cli::kernel_tests::TestFile;

use crate::gpu::Gpu;
use crate::sandbox;
use crate::support::{Outcome, Sandbox, has_turn};

/// `share` is a turn, and the number of turns.
fn self_test(mut command: Command, folder: &str, family: TargetFamily, share: Option<[usize; 2]>) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(folder);
    let mut files = TestFile::read_all(&folder).unwrap();
    if let Some([turn, turns]) = share {
        let own = files.iter().enumerate().filter(|it| has_turn(it.0, turn, turns));
        let names = Vec::from_iter(own.map(|it| it.1.name.clone()));
        files.retain(|file| names.iter().any(|name| file.name.contains(name)));
        command.args(names);
    }
    let runs = files.iter().flat_map(|file| &file.runs);
    let wanted = runs.filter(|run| run.skip(family).is_none()).count();
    let output = command.arg("--tests").arg(folder).output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(report.contains(&format!("\n{wanted} passed, 0 failed")), "{report}");
    assert!(output.status.success());
}

fn pass_on(target: &str, specialisation: &str, share: Option<[usize; 2]>) {
    let (gpu, sandbox) = (Gpu::new(target), Sandbox::new());
    for (folder, share) in [("kernels", share), ("amd/kernels", None)] {
        let mut command = gpu.command(&sandbox, "selftest --device hip");
        command.env("ANYWARP_SPECIALIZE", specialisation);
        self_test(command, folder, TargetFamily::Amd, share);
    }
}

#[test]
fn kernel_tests_pass_on_gfx942() {
    pass_on("gfx942:sramecc+:xnack-", "on", Some([0, 2]));
}

#[test]
fn kernel_tests_pass_on_gfx1100() {
    pass_on("gfx1100", "all", Some([1, 2]));
}

/// With the two above, each kind of image runs on some wave size.
#[test]
fn kernel_tests_pass_on_other_processors_and_images() {
    pass_on("gfx942:sramecc+:xnack-", "off", Some([1, 8]));
    pass_on("gfx1201", "off", Some([2, 8]));
    pass_on("gfx90a:sramecc+:xnack-", "on", Some([3, 8]));
}

#[test]
fn the_cpu_agrees_and_ignores_what_is_only_for_amd() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command("selftest --device cpu");
    command.env("ANYWARP_SPECIALIZE", "on");
    self_test(command, "amd/kernels", TargetFamily::Cpu, None);
}

#[test]
fn the_interpreter_notices_overruns_and_a_missing_barrier() {
    let source = "
        __global__ void global(int *out) { out[threadIdx.x << 20] = 1; }
        __global__ void shared(int *out) {
            extern __shared__ volatile int slots[];
            *out = slots[threadIdx.x];
        }
        __global__ void race(int *out) {
            __shared__ volatile int last;
            if (threadIdx.x == 127) last = 7;
            BARRIER;
            if (threadIdx.x == 0) *out = last;
        }";
    let (gpu, sandbox) = (Gpu::new("gfx942"), sandbox("k.cu", source));
    let run = |options: &str| {
        let line = format!("run k.cu --device hip --grid 1 --block 128 {options} -- zeros:127");
        Outcome::of(&mut gpu.command(&sandbox, &line))
    };
    for kernel in ["global", "shared --shared 508"] {
        let outcome = run(&format!("-D BARRIER= --kernel {kernel}"));
        outcome.assert_failure(1, &["invalid memory access of 4 bytes"]);
    }
    assert!(run("--kernel race -D BARRIER=__syncthreads()").success().starts_with("out = [7, "));
    assert!(run("--kernel race -D BARRIER=").success().starts_with("out = [-559038737, "));
}
