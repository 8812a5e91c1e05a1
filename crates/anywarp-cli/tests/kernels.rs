//! Runs every file in `kernels/` as its comments say: on each CPU level that the host has and on
//! AArch64 under qemu, with the image for the block's shape, with the general one, checked, and again
//! from the cache, though not each way on each level. Adding a test means adding a file;
//! `anywarp_cli::kernel_tests` describes the comments.

#![cfg(test)]

mod support;

use std::path::Path;
use std::process::ExitCode;

use anywarp::{Device, Options, Target, TargetFamily};
use anywarp_cli::kernel_tests::{Run, TestFile};
use libtest_mimic::{Arguments, Failed, Trial};

use support::Sandbox;

fn main() -> ExitCode {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/kernels");
    // The levels share it, so that a file is parsed once.
    let (cache, mut trials) = (tempfile::tempdir().unwrap(), Vec::new());
    for level in cpu_levels() {
        let missing = !is_emulated(&level)
            && Device::open_with("cpu", &Options::new().cpu_level(&level)).is_err();
        for (number, file) in TestFile::read_all(&directory).unwrap().into_iter().enumerate() {
            // These two have vectors of one width.
            let turn = ["x86-64-v2", "aarch64"].iter().position(|&it| it == level);
            let is_the_hosts = level == "aarch64" && !is_emulated(&level);
            if !is_the_hosts && turn.is_some_and(|turn| !support::has_turn(number, turn, 2)) {
                continue;
            }
            let skips = file.runs.iter().map(|run| run.skip(TargetFamily::Cpu));
            let reason = match skips.collect::<Option<Vec<_>>>() {
                _ if missing => "this CPU lacks the level".into(),
                Some(reasons) => reasons[0].to_owned(),
                None => String::new(),
            };
            let (name, level) = (format!("{}::{level}", file.name), level.clone());
            let cache = cache.path().join(&file.name);
            let trial = Trial::test(name, move || test_file(&file, &level, &cache));
            trials.push(trial.with_ignored_flag(!reason.is_empty()).with_kind(reason));
        }
    }
    assert!(trials.iter().any(|trial| !trial.has_ignored_flag()), "no CPU level can be opened");
    trials.sort_by(|a, b| a.name().cmp(b.name()));
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn cpu_levels() -> impl Iterator<Item = String> {
    let cpus = Target::all().into_iter().filter(|target| target.family() == TargetFamily::Cpu);
    cpus.map(|target| target.to_string()).filter(|name| name != "cpu")
}

fn is_emulated(level: &str) -> bool {
    level == "aarch64" && cfg!(target_arch = "x86_64")
}

fn test_file(file: &TestFile, level: &str, cache: &Path) -> Result<(), Failed> {
    support::compiler();
    let sandbox = Sandbox::new();
    // Folding and the cache do not depend on the level, so one level per architecture shows them.
    let folds = matches!(level, "x86-64-v3" | "aarch64") && !is_emulated(level);
    let mut failures = Vec::new();
    let runs = file.runs.iter().filter(|run| run.skip(TargetFamily::Cpu).is_none());
    for (number, run) in runs.enumerate() {
        let mut results = Vec::new();
        let mut modes = vec![("on", false), ("off", false)];
        if !folds && !support::is_thorough() {
            modes.remove((number + file.name.len()) % 2);
        }
        let warm = folds.then_some(("on", true));
        for (specialize, is_warm) in
            modes.into_iter().chain(warm).chain(folds.then_some(("all", false)))
        {
            let mut command = match is_emulated(level) {
                true => support::cross::emulated(&sandbox),
                false => sandbox.command(""),
            };
            command.arg("run").env("ANYWARP_CACHE_DIR", cache);
            command.arg(&file.path).args(file.arguments(run)).env("ANYWARP_LOG", "info");
            command.env("ANYWARP_CPU_LEVEL", level).env("ANYWARP_SPECIALIZE", specialize);
            let outcome = support::finish(&mut command);
            // A failed build is not cached.
            if is_warm && run.errors.is_empty() && outcome.stderr.contains("compiled job=") {
                failures.push(format!("{}\n  missed the cache: {}", run.line, outcome.stderr));
            }
            match run.check(&outcome) {
                Ok(printed) => results.push(printed),
                Err(why) => {
                    failures.push(format!("{}\n  specialize {specialize}: {why}", run.line))
                }
            }
        }
        if folds && run.errors.is_empty() {
            match run_checked(file, run, &sandbox, cache, level) {
                Ok(printed) => results.extend(printed),
                Err(why) => failures.push(format!("{}\n  checked: {why}", run.line)),
            }
        }
        if results.windows(2).any(|pair| pair[0] != pair[1]) {
            failures.push(format!("{}\n  the runs differ: {results:?}", run.line));
        }
    }
    if failures.is_empty() { Ok(()) } else { Err(failures.join("\n").into()) }
}

/// Gives the printed arrays, unless the run is meant to have findings.
fn run_checked(
    file: &TestFile,
    run: &Run,
    sandbox: &Sandbox,
    cache: &Path,
    level: &str,
) -> Result<Option<Vec<String>>, String> {
    let mut command = sandbox.command("run --check");
    command.arg(&file.path).args(file.arguments(run));
    let outcome =
        support::finish(command.env("ANYWARP_CACHE_DIR", cache).env("ANYWARP_CPU_LEVEL", level));
    if run.findings.is_empty() {
        return run.check(&outcome).map(Some);
    }
    let is_found = run.findings.iter().all(|text| outcome.stderr.contains(text));
    (is_found && outcome.status.code() == Some(1)).then_some(None).ok_or(outcome.stderr)
}
