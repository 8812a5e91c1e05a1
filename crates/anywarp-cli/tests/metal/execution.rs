//! The kernel tests, through `anywarp run`.

use std::path::Path;

use anywarp::TargetFamily;
use anywarp_cli::kernel_tests::TestFile;
use libtest_mimic::{Failed, Trial};

use crate::support::{Outcome, Sandbox, finish, has_turn};
use crate::{Tests, anywarp, harness};

pub const TESTS: Tests =
    &[("harness::notices_what_a_gpu_would_punish", notices_what_a_gpu_would_punish)];

pub fn trials() -> Vec<Trial> {
    let tests = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests");
    let files = TestFile::read_all(&tests.join("kernels")).unwrap();
    let trial = |file: TestFile| {
        let skips = file.runs.iter().map(|run| run.skip(TargetFamily::Metal));
        let reason = skips.collect::<Option<Vec<_>>>().map(|reasons| reasons[0].to_owned());
        Trial::test(format!("kernels::{}", file.name), move || test_file(&file))
            .with_ignored_flag(reason.is_some())
            .with_kind(reason.unwrap_or_default())
    };
    files.into_iter().map(trial).collect()
}

fn test_file(file: &TestFile) -> Result<(), Failed> {
    let (sandbox, mut failures) = (Sandbox::new(), Vec::new());
    let runs = file.runs.iter().filter(|run| run.skip(TargetFamily::Metal).is_none());
    for (number, run) in (file.name.len()..).zip(runs) {
        // The systems differ in their fences.
        let turns = (0..).zip([("on", "14"), ("off", "15")]);
        for (_, (specialize, macos)) in turns.filter(|it| has_turn(number, it.0, 2)) {
            let mut command = anywarp(&sandbox, "run --device metal");
            command.arg(&file.path).args(file.arguments(run));
            command.env("ANYWARP_SPECIALIZE", specialize).env(harness::MACOS, macos);
            if let Err(why) = run.check(&finish(&mut command)) {
                failures.push(format!("{}\n  specialize {specialize}: {why}", run.line));
                break;
            }
        }
    }
    if failures.is_empty() { Ok(()) } else { Err(failures.join("\n").into()) }
}

fn notices_what_a_gpu_would_punish() {
    let sandbox = Sandbox::new();
    let source = "
        __global__ void global(int *out) { out[threadIdx.x * 512] = 1; }
        __global__ void shared(int *out) {
            extern __shared__ volatile int slots[];
            *out = slots[threadIdx.x];
        }
        __global__ void race(int *out) {
            __shared__ volatile int last;
            if (threadIdx.x == 127) last = 7;
            BARRIER;
            if (threadIdx.x == 0) *out = last;
        }
        __global__ void parted(int *out) {
            if (threadIdx.x < 32) { out[0] = 1; __syncthreads(); out[1] = 1; }
            else { atomicAdd(out + 2, __syncthreads_count(1)); }
        }";
    sandbox.write("k.cu", source);
    let run = |options: &str| {
        let line = format!("run k.cu --device metal --grid 1 --block 128 {options} -- zeros:128");
        Outcome::of(&mut anywarp(&sandbox, &line))
    };
    for kernel in ["global", "shared --shared 496"] {
        run(&format!("-D BARRIER= --kernel {kernel}")).assert_failure(1, &["crashed"]);
    }
    run("-D BARRIER= --kernel parted").assert_failure(1, &["wait at different barriers"]);
    assert!(run("--kernel race -D BARRIER=__syncthreads()").success().starts_with("out = [7, "));
    assert!(run("--kernel race -D BARRIER=").success().starts_with("out = [-559038737, "));
}
