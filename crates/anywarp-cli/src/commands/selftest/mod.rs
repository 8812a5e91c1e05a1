//! `anywarp selftest`

mod bundles;
mod runner;
mod verdict;

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;
use std::{env, fs, io};

use anyhow::{Context, Result, ensure};
use anywarp::Target;
use clap::Args;
use include_dir::{Dir, include_dir};
use tempfile::TempDir;

use self::bundles::Bundles;
use self::runner::Runner;
use self::verdict::Tally;
use crate::kernel_tests::{Outcome, TestFile};
use crate::report::{self, usage};

static EMBEDDED: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/tests/kernels");

const EXAMPLES: &str = "\
Examples:
  anywarp selftest votes.cu
  anywarp selftest --device cuda";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Selftest {
    /// Where to run; see `anywarp devices`
    #[arg(long, default_value = "cpu")]
    device: String,
    /// Stop a run as hung after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 120)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    timeout: u64,
    /// Run the tests in this folder, in place of anywarp's own
    #[arg(long, value_name = "DIR")]
    tests: Option<PathBuf>,
    /// Take the tests' code from this folder of bundles, so that no compiler is needed
    #[arg(long, value_name = "DIR")]
    bundles: Option<PathBuf>,
    /// Run nothing, and write such a folder for the targets
    #[arg(long, value_name = "DIR", requires = "targets", conflicts_with_all = ["bundles", "device"])]
    write_bundles: Option<PathBuf>,
    /// For --write-bundles; give it again for more
    #[arg(long = "target", value_name = "T", requires = "write_bundles")]
    targets: Vec<String>,
    /// Take only the tests whose file name contains one of these
    #[arg(value_name = "PATTERN")]
    patterns: Vec<String>,
}

/// Gives each run a process of its own, so that a hang or a crash ends only that one.
struct Processes {
    scratch: TempDir,
    limit: Duration,
}

impl Selftest {
    pub fn execute(self) -> Result<()> {
        let scratch = TempDir::new().context("cannot create a temporary folder")?;
        let processes = Processes { scratch, limit: Duration::from_secs(self.timeout) };
        let files = self.files(&processes.scratch)?;
        let mut tally = Tally::default();
        if let Some(directory) = &self.write_bundles {
            let targets = self.targets.iter().map(|name| name.parse());
            let targets = targets.collect::<Result<Vec<Target>, _>>()?;
            bundles::write(directory, &targets, &files, &processes, &mut tally)?;
        } else {
            let runner = Runner::introduce(&self.device, self.bundles.as_deref(), &processes)?;
            for file in &files {
                tally.report(file, |number| runner.try_run(file, number))?;
            }
        }
        report::print(|out| writeln!(out, "\n{tally}"))?;
        ensure!(tally.failed == 0, "the self-test failed");
        Ok(())
    }

    fn files(&self, scratch: &TempDir) -> Result<Vec<TestFile>> {
        let directory = self.tests.clone().unwrap_or_else(|| scratch.path().join("kernels"));
        if self.tests.is_none() {
            let unpacked = fs::create_dir(&directory).and_then(|()| EMBEDDED.extract(&directory));
            unpacked.context("cannot write the tests to a temporary folder")?;
        }
        let mut files = TestFile::read_all(&std::path::absolute(&directory)?)?;
        ensure!(!files.is_empty(), "{} holds no test", directory.display());
        let matches = |file: &TestFile, pattern: &String| file.name.contains(pattern);
        let is_unused = |pattern: &&String| !files.iter().any(|file| matches(file, pattern));
        if let Some(unused) = self.patterns.iter().find(is_unused) {
            return Err(usage(format_args!("no test's file name contains `{unused}`")));
        }
        if !self.patterns.is_empty() {
            files.retain(|file| self.patterns.iter().any(|pattern| matches(file, pattern)));
        }
        Ok(files)
    }
}

impl Processes {
    /// Runs this program again, with a cache that is the self-test's own.
    fn run(&self, prepare: impl FnOnce(&mut Command)) -> io::Result<Outcome> {
        let mut command = Command::new(env::current_exe()?);
        command.env("ANYWARP_CACHE_DIR", self.scratch.path().join("cache"));
        prepare(command.env_remove("ANYWARP_CACHE_URL"));
        Outcome::within(self.limit, &mut command)
    }
}
