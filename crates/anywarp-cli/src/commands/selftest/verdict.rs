//! The body of the self-test's report.

use std::fmt;

use anyhow::Result;

use crate::kernel_tests::TestFile;
use crate::report;

/// A failure's text is cut here, so that the report stays fit to paste.
const SHOWN_CHARACTERS: usize = 2000;

pub enum Verdict {
    Passed,
    Failed(String),
    Skipped(String),
}

/// Counts runs.
#[derive(Default)]
pub struct Tally {
    passed: usize,
    pub failed: usize,
    skipped: usize,
}

impl Tally {
    /// Judges each of the file's runs by its number, and prints the file's part of the report.
    pub fn report(&mut self, file: &TestFile, judge: impl Fn(usize) -> Verdict) -> Result<()> {
        let (mut failures, mut skips) = (Vec::new(), Vec::new());
        for (number, run) in file.runs.iter().enumerate() {
            match judge(number) {
                Verdict::Passed => {}
                Verdict::Failed(why) => failures.push(("failed", &run.line, abridge(&why))),
                Verdict::Skipped(why) => skips.push(("skipped", &run.line, why)),
            }
        }
        let passed = file.runs.len() - failures.len() - skips.len();
        self.passed += passed;
        self.failed += failures.len();
        self.skipped += skips.len();
        let word = match (failures.len(), passed) {
            (1.., _) => "FAILED",
            (0, 0) => "skipped",
            (0, _) => "ok",
        };
        report::print(|out| {
            write!(out, "{word:8}{}", file.name)?;
            if word == "skipped" && skips.iter().all(|skip| skip.2 == skips[0].2) {
                return writeln!(out, ": {}", skips[0].2);
            }
            writeln!(out)?;
            let mut notes = failures.iter().chain(&skips);
            notes.try_for_each(|(word, line, why)| writeln!(out, "  {word} `{line}`\n    {why}"))
        })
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
