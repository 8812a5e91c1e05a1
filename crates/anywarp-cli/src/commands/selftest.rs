//! `anywarp selftest`

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;
use std::{env, fmt};

use anyhow::{Context, Result, ensure};
use anywarp::{Device, Options, Target};
use clap::Args;
use include_dir::{Dir, include_dir};
use tempfile::TempDir;

use crate::kernel_tests::{Outcome, Run, TestFile};
use crate::report::{self, usage};

static EMBEDDED: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/tests/kernels");

/// A failure's text is cut here, so that the report stays fit to paste.
const SHOWN_CHARACTERS: usize = 2000;

#[derive(Args)]
pub struct Selftest {
    /// Where to run; see `anywarp devices`
    #[arg(long, default_value = "cpu")]
    device: String,
    /// Stop a run as hung after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 120)]
    timeout: u64,
    /// Run the tests in this folder, in place of anywarp's own
    #[arg(long, value_name = "DIR")]
    tests: Option<PathBuf>,
    /// Run only the tests whose file name contains one of these
    #[arg(value_name = "PATTERN")]
    patterns: Vec<String>,
}

#[derive(Default)]
struct Tally {
    passed: usize,
    failed: usize,
    skipped: usize,
}

impl Selftest {
    pub fn execute(self) -> Result<()> {
        let scratch = TempDir::new().context("cannot create a temporary folder")?;
        let files = self.files(&scratch)?;
        let target = self.introduce()?;
        let mut tally = Tally::default();
        for file in &files {
            let (mut failures, mut skips) = (Vec::new(), Vec::new());
            for run in &file.runs {
                if let Some(reason) = run.skip(target.family()) {
                    skips.push(format!("  skipped `{}`: {reason}", run.line));
                } else if let Err(why) = self.try_run(file, run, &scratch) {
                    failures.push(format!("  failed `{}`\n    {}", run.line, abridge(&why)));
                }
            }
            let passed = file.runs.len() - failures.len() - skips.len();
            tally.passed += passed;
            tally.failed += failures.len();
            tally.skipped += skips.len();
            let verdict = match (failures.len(), passed) {
                (1.., _) => "FAILED",
                (0, 0) => "skipped",
                (0, _) => "ok",
            };
            report::print(|out| {
                writeln!(out, "{verdict:8}{}", file.name)?;
                failures.iter().chain(&skips).try_for_each(|line| writeln!(out, "{line}"))
            })?;
        }
        report::print(|out| writeln!(out, "\n{tally}"))?;
        ensure!(tally.failed == 0, "the self-test failed on {}", self.device);
        Ok(())
    }

    fn files(&self, scratch: &TempDir) -> Result<Vec<TestFile>> {
        let directory = self.tests.clone().unwrap_or_else(|| scratch.path().join("kernels"));
        if self.tests.is_none() {
            let unpack = || std::fs::create_dir(&directory).and(EMBEDDED.extract(&directory));
            unpack().context("cannot write the tests to a temporary folder")?;
        }
        let mut files = TestFile::read_all(&directory)?;
        ensure!(!files.is_empty(), "{} holds no test", directory.display());
        let matches = |file: &TestFile, pattern: &String| file.name.contains(pattern);
        if let Some(unused) = self.patterns.iter().find(|it| !files.iter().any(|f| matches(f, it)))
        {
            return Err(usage(format_args!("no test's file name contains `{unused}`")));
        }
        if !self.patterns.is_empty() {
            files.retain(|file| self.patterns.iter().any(|pattern| matches(file, pattern)));
        }
        Ok(files)
    }

    /// Prints what a reader of the report needs to know of this machine.
    fn introduce(&self) -> Result<Target> {
        let device = Device::open(&self.device)?;
        let (target, name) = (device.target(), device.name().to_owned());
        device.close()?;
        let devices = Device::list(&Options::new())?;
        report::print(|out| {
            let (os, arch) = (env::consts::OS, env::consts::ARCH);
            writeln!(out, "anywarp {} on {os} {arch}", env!("CARGO_PKG_VERSION"))?;
            writeln!(out, "testing {name}, target {target}")?;
            for device in devices.iter().filter(|device| device.available) {
                writeln!(out, "device {}: {}", device.name, device.description)?;
            }
            writeln!(out)
        })?;
        Ok(target)
    }

    /// Each run has a process of its own, so that a hang or a crash ends only that one.
    fn try_run(&self, file: &TestFile, run: &Run, scratch: &TempDir) -> Result<(), String> {
        let modes = match env::var("ANYWARP_SPECIALIZE") {
            Ok(chosen) if !chosen.is_empty() => vec![chosen],
            _ => vec!["on".into(), "off".into()],
        };
        let mut results = Vec::new();
        for mode in modes {
            let mut command = Command::new(env::current_exe().map_err(|it| it.to_string())?);
            command.args(["run", "--device", &self.device]).arg(&file.path);
            command.args(file.arguments(run)).env("ANYWARP_SPECIALIZE", &mode);
            command.env("ANYWARP_CACHE_DIR", scratch.path().join("cache"));
            command.env_remove("ANYWARP_CACHE_URL");
            let outcome = Outcome::within(Duration::from_secs(self.timeout), &mut command);
            let result = outcome.map_err(|it| it.to_string()).and_then(|it| run.check(&it));
            results.push(result.map_err(|why| format!("with specialisation {mode}: {why}"))?);
        }
        match results.windows(2).find(|pair| pair[0] != pair[1]) {
            Some(pair) => Err(format!("specialisation changes the result: {pair:?}")),
            None => Ok(()),
        }
    }
}

fn abridge(text: &str) -> String {
    let shown: String = text.trim_end().chars().take(SHOWN_CHARACTERS).collect();
    let rest = if shown.len() < text.trim_end().len() { " ..." } else { "" };
    shown.replace('\n', "\n    ") + rest
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} passed, {} failed, {} skipped", self.passed, self.failed, self.skipped)
    }
}
