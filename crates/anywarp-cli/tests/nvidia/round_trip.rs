//! The NVVM IR that we emit, imported again, gives each kernel test's results on the CPU.
//!
//! `anywarp run --device cuda` runs on the stand-in driver, so the hidden parameter, the state and
//! the fault record are as a GPU would get them. `relay` makes CPU code from each image's NVVM IR,
//! and `executor` runs that when the driver is asked to launch the image's PTX.

use std::process::Command;
use std::sync::{Arc, LazyLock};

use anywarp::TargetFamily;
use anywarp_cli::kernel_tests::{Run, TestFile};
use libtest_mimic::{Failed, Trial};

use crate::support::{self, Outcome, Sandbox, finish};

/// The variable that names the folder through which the relay hands code to the executor.
pub const FOLDER: &str = "ROUND_TRIP_FOLDER";

/// The runs in which the CPU cannot stand in for a GPU: a file, a part of the line, and why.
const BEYOND_THE_CPU: &[(&str, &str, &str)] = &[
    (
        "recursion.cu",
        "2000000000",
        "the stack check measures from the kernel's frame, which on the CPU is not on the stack",
    ),
    (
        "atomics_in_recursion.cu",
        "count",
        "once the loop is optimised, the CPU takes it for a wait, and refuses it",
    ),
    (
        "rust_formatting.rs",
        "--kernel",
        "NVVM IR has no mark for the runtime's atomics, so the CPU takes them for a wait in recursion",
    ),
    ("half_types.cu", "bytes", "the importer does not translate conversions of 8-bit floats"),
    ("target_test.cu", "portable", "it reads `%smid`, which only an NVIDIA GPU has"),
];

static DRIVERS: LazyLock<String> = LazyLock::new(|| {
    let script = support::repository().join("crates/anywarp-runtime/standin/build.sh");
    Outcome::of(&mut Command::new(script)).success().trim().into()
});

/// One trial for the file, and an ignored one for each run that is left out.
pub fn trials(file: TestFile) -> Vec<Trial> {
    let name = format!("round_trip::{}", file.name);
    let (file, mut trials, mut runs) = (Arc::new(file), Vec::new(), Vec::new());
    for (number, run) in (1..).zip(&file.runs) {
        let is_this = |it: &&(&str, &str, &str)| it.0 == file.name && run.line.contains(it.1);
        match run.skip(TargetFamily::Nvidia).or(BEYOND_THE_CPU.iter().find(is_this).map(|it| it.2))
        {
            Some(why) => {
                let (file, run) = (Arc::clone(&file), run.clone());
                let trial = Trial::test(format!("{name}::{number}"), move || check(&file, &[run]));
                trials.push(trial.with_ignored_flag(true).with_kind(why));
            }
            None => runs.push(run.clone()),
        }
    }
    if !runs.is_empty() {
        trials.push(Trial::test(name, move || check(&file, &runs)));
    }
    trials
}

fn check(file: &TestFile, runs: &[Run]) -> Result<(), Failed> {
    let (sandbox, myself) = (Sandbox::new(), std::env::current_exe()?);
    let mut failures = Vec::new();
    for (number, run) in (file.name.len()..).zip(runs) {
        // The general image, and the one with every fact folded in.
        let turns = (0..).zip(["off", "all"]).filter(|it| support::has_turn(number, it.0, 2));
        let results = turns.map(|(_, specialize)| {
            let mut command = crate::anywarp(&sandbox, "run --device cuda");
            command.arg(&file.path).args(file.arguments(run));
            command.env("ANYWARP_SPECIALIZE", specialize).env("ANYWARP_COMPILER", &myself);
            command.env("LD_LIBRARY_PATH", &*DRIVERS).env("STANDIN_CUDA_DEVICES", "90");
            command.env("STANDIN_EXECUTOR", r#"exec "$ANYWARP_COMPILER" execute"#);
            let outcome = finish(command.env(FOLDER, sandbox.path("")));
            run.check(&outcome)
                .map_err(|why| format!("{}\n  specialize {specialize}: {why}", run.line))
        });
        let results = Vec::from_iter(results);
        match &results[..] {
            [Ok(general), Ok(special)] if general != special => {
                failures.push(format!("{}\n  the images differ", run.line));
            }
            _ => failures.extend(results.into_iter().filter_map(Result::err)),
        }
    }
    if failures.is_empty() { Ok(()) } else { Err(failures.join("\n").into()) }
}
