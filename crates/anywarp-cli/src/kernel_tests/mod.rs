//! The kernel tests: source files whose comments say how to run them and what must come out.
//! `anywarp selftest` and the tests of every back end share this reading of them.
//!
//! ```text
//! // run: --kernel NAME --grid 1 --block 8 -- zeros:8     what follows `anywarp run FILE`
//! // expect: out = 7 0*3 1..4                             a printed array: 7 0 0 0 1 2 3 4
//! // expect: out ~ 1e-6 = 0.1 0.2                         the same, within a relative error
//! // prints: TEXT                                         the next line that printf gives
//! // prints-in-any-order: TEXT                            the same, with all lines compared sorted
//! // warning: TEXT                                        TEXT on standard error
//! // error: TEXT                                          status 1, and TEXT in the message
//! // finds: TEXT                                          the same, but only with `--check`
//! // skip: nvidia,metal: REASON                           not for cpu, nvidia, amd or metal
//! //     a line that is indented continues the one above
//! ```
//!
//! A `skip:` before the first `run:` leaves out the whole file. `{libraries}` stands for the folder
//! `libraries` beside the file. Expected values are worked out without anywarp; never paste its
//! output.

mod expected;
mod outcome;
mod parse;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use anywarp::TargetFamily;

pub use self::expected::Expected;
pub use self::outcome::Outcome;

/// As `skip:` names them.
pub const FAMILIES: [(&str, TargetFamily); 4] = [
    ("cpu", TargetFamily::Cpu),
    ("nvidia", TargetFamily::Nvidia),
    ("amd", TargetFamily::Amd),
    ("metal", TargetFamily::Metal),
];

pub struct TestFile {
    pub path: PathBuf,
    /// Such as `barriers.cu`.
    pub name: String,
    pub runs: Vec<Run>,
}

/// One `run:` line, with the lines that follow it.
#[derive(Clone, Debug, Default)]
pub struct Run {
    pub line: String,
    pub arrays: Vec<Expected>,
    pub lines: Vec<String>,
    pub any_order: bool,
    pub warnings: Vec<String>,
    /// If there is any, the command must fail.
    pub errors: Vec<String>,
    /// If there is any, the kernel breaks a rule on purpose, and the command must fail with `--check`.
    pub findings: Vec<String>,
    words: Vec<String>,
    /// The file's, then the run's own.
    skips: Vec<(TargetFamily, String)>,
}

impl TestFile {
    /// Every file at the top of the folder, by name.
    pub fn read_all(directory: &Path) -> Result<Vec<Self>> {
        let list = || fs::read_dir(directory)?.map(|entry| Ok(entry?.path())).collect();
        let paths: std::io::Result<Vec<PathBuf>> = list();
        let mut paths = paths.with_context(|| format!("cannot read {}", directory.display()))?;
        paths.retain(|path| path.is_file());
        paths.sort();
        paths.iter().map(|path| Self::read(path)).collect()
    }

    pub fn read(path: &Path) -> Result<Self> {
        let text = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        let name = path.file_name().unwrap_or_default().display().to_string();
        let runs = parse::runs(&String::from_utf8_lossy(&text)).with_context(|| name.clone())?;
        Ok(Self { path: path.into(), name, runs })
    }

    /// What follows `anywarp run FILE` for one of this file's runs.
    pub fn arguments(&self, run: &Run) -> Vec<OsString> {
        let expand = |word: &String| match word.split_once("{libraries}") {
            Some((before, after)) => {
                let libraries = self.path.with_file_name("libraries");
                [before.as_ref(), libraries.as_os_str(), after.as_ref()].into_iter().collect()
            }
            None => word.into(),
        };
        run.words.iter().map(expand).collect()
    }

    /// The part of [`arguments`](Self::arguments) that is about the source, as `anywarp compile`
    /// takes it.
    pub fn source_options(&self, run: &Run) -> Vec<OsString> {
        self.sort_arguments(run).0
    }

    /// The other part, which is all that a bundle takes.
    pub fn launch_arguments(&self, run: &Run) -> Vec<OsString> {
        self.sort_arguments(run).1
    }

    fn sort_arguments(&self, run: &Run) -> (Vec<OsString>, Vec<OsString>) {
        const FOR_THE_LAUNCH: &str = "--kernel --function --grid --block --shared --heap \
                                      --printf-buffer --global --repeat --timer --const \
                                      --global-offset";
        let mut words = self.arguments(run).into_iter();
        let (mut source, mut launch) = (Vec::new(), Vec::new());
        while let Some(word) = words.next() {
            if word == "--" {
                launch.extend([word].into_iter().chain(&mut words));
            } else if FOR_THE_LAUNCH.split(' ').any(|name| word == name) {
                launch.extend([word].into_iter().chain(words.next()));
            } else {
                source.push(word);
            }
        }
        (source, launch)
    }
}

impl Run {
    /// The word after an option such as `--kernel`.
    pub fn option(&self, name: &str) -> Option<&str> {
        self.words.iter().skip_while(|word| *word != name).nth(1).map(String::as_str)
    }

    /// Why this run is left out for the family, if it is.
    pub fn skip(&self, family: TargetFamily) -> Option<&str> {
        self.skips.iter().find(|(skipped, _)| *skipped == family).map(|(_, why)| why.as_str())
    }

    /// Judges what `anywarp run` did. Returns the expected arrays as they were printed.
    pub fn check(&self, outcome: &Outcome) -> Result<Vec<String>, String> {
        let status = if self.errors.is_empty() { 0 } else { 1 };
        if outcome.status.code() != Some(status) {
            let Outcome { status: actual, stdout, stderr } = outcome;
            return Err(format!("{actual}, where status {status} is expected: {stdout}{stderr}"));
        }
        self.check_messages(&outcome.stderr)?;
        self.check_output(&outcome.stdout)
    }

    /// Judges standard error alone.
    pub fn check_messages(&self, stderr: &str) -> Result<(), String> {
        let missing = self.errors.iter().chain(&self.warnings).find(|it| !stderr.contains(*it));
        missing.map_or(Ok(()), |text| Err(format!("no `{text}` in: {stderr}")))
    }

    /// Judges standard output alone.
    pub fn check_output(&self, stdout: &str) -> Result<Vec<String>, String> {
        let is_array = |line: &&str| line.contains(" = [") && line.ends_with(']');
        let mut printed: Vec<_> = stdout.lines().filter(|line| !is_array(line)).collect();
        let mut expected: Vec<_> = self.lines.iter().map(String::as_str).collect();
        if self.any_order {
            printed.sort_unstable();
            expected.sort_unstable();
        }
        if printed != expected {
            return Err(format!("printed {printed:#?}, not {expected:#?}"));
        }
        self.arrays.iter().map(|array| array.check(stdout)).collect()
    }
}
