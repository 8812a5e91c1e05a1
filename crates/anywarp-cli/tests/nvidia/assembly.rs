//! ptxas assembles every kernel test, for three generations of GPU.

use anywarp::TargetFamily;
use anywarp_cli::kernel_tests::{Run, TestFile};
use libtest_mimic::{Failed, Trial};

use crate::support::{Sandbox, finish, has_turn};

/// The middle one takes its math from libdevice; the round trip assembles for it without.
const TARGETS: [(&str, bool); 3] = [("sm_80", false), ("sm_90", true), ("sm_120", false)];

pub fn trial((number, file): (usize, TestFile)) -> Trial {
    let skips: Option<Vec<_>> =
        file.runs.iter().map(|run| run.skip(TargetFamily::Nvidia)).collect();
    let skip = skips.map(|reasons| reasons[0].to_owned());
    let trial = Trial::test(format!("assembles::{}", file.name), move || check(number, &file));
    trial.with_ignored_flag(skip.is_some()).with_kind(skip.unwrap_or_default())
}

fn check(number: usize, file: &TestFile) -> Result<(), Failed> {
    let sandbox = Sandbox::new();
    let turns = (0..TARGETS.len()).filter(|&turn| has_turn(number, turn, TARGETS.len()));
    for (target, with_libdevice) in turns.map(|turn| TARGETS[turn]) {
        let compile = |run: &Run, kernel: Option<&str>| {
            let line = format!("compile --target {target} --emit binary -o k.cubin");
            let mut command = crate::anywarp(&sandbox, &line);
            command.arg(&file.path).args(file.source_options(run));
            command.args(kernel.into_iter().flat_map(|name| ["--kernel", name]));
            if with_libdevice {
                command.env("ANYWARP_LIBDEVICE", crate::libdevice());
            }
            let outcome = finish(&mut command);
            if !outcome.status.success() {
                return Err(outcome.stderr);
            }
            assert!(sandbox.read("k.cubin").starts_with(b"\x7fELF"));
            assert!(!outcome.stderr.contains("from ptxas"), "{}", outcome.stderr);
            Ok(())
        };
        let mut whole_files = Vec::new();
        for run in file.runs.iter().filter(|run| run.skip(TargetFamily::Nvidia).is_none()) {
            if whole_files.contains(&file.source_options(run)) || compile(run, None).is_ok() {
                whole_files.push(file.source_options(run));
            } else if let Err(stderr) = compile(run, run.option("--kernel")) {
                // Only a kernel whose run expects this very refusal may fail.
                if run.errors.is_empty() || run.check_messages(&stderr).is_err() {
                    return Err(format!("{} for {target}: {stderr}", run.line).into());
                }
            }
        }
    }
    Ok(())
}
