//! Runs every file in `kernels/` as its comments say: on each CPU level that the host has, with the
//! image for the block's shape, with the general one, and again from the cache. Adding a test means
//! adding a file. `{libraries}` stands for the folder `kernels/libraries`.
//!
//! ```text
//! // run: --kernel NAME --grid 1 --block 8 -- zeros:8     what follows `anywarp run FILE`
//! // expect: out = 7 0*3 1..4                             a printed array: 7 0 0 0 1 2 3 4
//! // expect: out ~ 1e-6 = 0.1 0.2                         the same, within a relative error
//! // prints: TEXT                                         the next line that printf gives
//! // prints-in-any-order: TEXT                            the same, with all lines compared sorted
//! // warning: TEXT                                        TEXT on standard error
//! // error: TEXT                                          status 1, and TEXT in the message
//! //     a line that is indented continues the one above
//! ```
//!
//! Expected values are worked out without anywarp; never paste its output.

#![cfg(test)]

mod support;

use std::fs;
use std::path::Path;
use std::process::ExitCode;

use anywarp::{Device, Options, Target};
use libtest_mimic::{Arguments, Failed, Trial};

use support::{Outcome, Sandbox};

#[derive(Default)]
struct Run {
    line: String,
    arrays: Vec<Expected>,
    lines: Vec<String>,
    any_order: bool,
    warnings: Vec<String>,
    errors: Vec<String>,
}

struct Expected {
    name: String,
    tolerance: Option<f64>,
    values: Vec<String>,
}

fn main() -> ExitCode {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/kernels");
    let mut trials = Vec::new();
    for entry in fs::read_dir(directory).unwrap() {
        let path = entry.unwrap().path();
        for level in cpu_levels().filter(|_| path.is_file()) {
            let name = format!("{}::{level}", path.file_name().unwrap().display());
            let options = Options::new().cpu_level(&level);
            let missing = Device::open_with("cpu", &options).is_err();
            let path = path.clone();
            let trial = Trial::test(name, move || test_file(&path, &level));
            let kind = if missing { "this CPU lacks the level" } else { "" };
            trials.push(trial.with_kind(kind).with_ignored_flag(missing));
        }
    }
    assert!(trials.iter().any(|trial| !trial.has_ignored_flag()), "no CPU level can be opened");
    trials.sort_by(|a, b| a.name().cmp(b.name()));
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn cpu_levels() -> impl Iterator<Item = String> {
    let names = Target::all().into_iter().map(|target| target.to_string());
    names.filter(|name| name.starts_with("x86-64"))
}

fn test_file(path: &Path, level: &str) -> Result<(), Failed> {
    support::compiler();
    let sandbox = Sandbox::new();
    let mut failures = Vec::new();
    for run in parse(&fs::read_to_string(path)?) {
        let mut results = Vec::new();
        let libraries = path.with_file_name("libraries").display().to_string();
        let words = shlex::split(&run.line).ok_or("unmatched quote")?;
        for (specialize, is_warm) in [("on", false), ("off", false), ("on", true)] {
            let mut command = sandbox.command("run");
            command.arg(path).args(words.iter().map(|it| it.replace("{libraries}", &libraries)));
            command.env("ANYWARP_LOG", "info");
            command.env("ANYWARP_CPU_LEVEL", level).env("ANYWARP_SPECIALIZE", specialize);
            let outcome = Outcome::of(&mut command);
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
        if results.windows(2).any(|pair| pair[0] != pair[1]) {
            failures.push(format!("{}\n  the runs differ: {results:?}", run.line));
        }
    }
    if failures.is_empty() { Ok(()) } else { Err(failures.join("\n").into()) }
}

fn parse(source: &str) -> Vec<Run> {
    let mut lines: Vec<String> = Vec::new();
    for comment in
        source.lines().filter_map(|line| line.strip_prefix("//").or(line.strip_prefix(';')))
    {
        match lines.last_mut() {
            Some(previous) if comment.starts_with("  ") => *previous += comment,
            _ => lines.push(comment.trim().into()),
        }
    }
    let mut runs: Vec<Run> = Vec::new();
    for (key, value) in lines.iter().filter_map(|line| line.split_once(": ")) {
        let misplaced = "a `run:` line should come first";
        match key {
            "run" => runs.push(Run { line: value.into(), ..Run::default() }),
            "expect" => runs.last_mut().expect(misplaced).arrays.push(Expected::parse(value)),
            "prints" | "prints-in-any-order" => {
                let run = runs.last_mut().expect(misplaced);
                run.lines.push(value.into());
                run.any_order |= key != "prints";
            }
            "warning" => runs.last_mut().expect(misplaced).warnings.push(value.into()),
            "error" => runs.last_mut().expect(misplaced).errors.push(value.into()),
            _ => assert!(key.contains(' '), "unknown directive `{key}:`"),
        }
    }
    assert!(!runs.is_empty(), "the file has no `run:` line");
    for run in &runs {
        let counts = (run.arrays.len(), run.errors.len(), run.lines.len());
        let is_sound = matches!(counts, (1.., 0, _) | (0, 1.., _) | (0, 0, 1..));
        assert!(is_sound, "`{}` needs `expect:` or `error:` lines, or only `prints:`", run.line);
    }
    runs
}

impl Run {
    /// Returns the expected arrays as they were printed.
    fn check(&self, outcome: &Outcome) -> Result<Vec<String>, String> {
        let status = if self.errors.is_empty() { 0 } else { 1 };
        if outcome.status.code() != Some(status) {
            return Err(format!("{}: {}{}", outcome.status, outcome.stdout, outcome.stderr));
        }
        let mut texts = self.errors.iter().chain(&self.warnings);
        if let Some(text) = texts.find(|text| !outcome.stderr.contains(*text)) {
            return Err(format!("no `{text}` in: {}", outcome.stderr));
        }
        let is_array = |line: &&str| line.contains(" = [") && line.ends_with(']');
        let mut printed: Vec<_> = outcome.stdout.lines().filter(|line| !is_array(line)).collect();
        let mut expected: Vec<_> = self.lines.iter().map(String::as_str).collect();
        if self.any_order {
            printed.sort_unstable();
            expected.sort_unstable();
        }
        if printed != expected {
            return Err(format!("printed {printed:#?}, not {expected:#?}"));
        }
        self.arrays.iter().map(|array| array.check(&outcome.stdout)).collect()
    }
}

impl Expected {
    fn parse(text: &str) -> Self {
        let (name, tokens) = text.split_once(" = ").expect("`expect:` should have ` = `");
        let (name, tolerance) = match name.split_once(" ~ ") {
            Some((name, tolerance)) => (name, Some(tolerance.parse().unwrap())),
            None => (name, None),
        };
        let mut values = Vec::new();
        for token in tokens.split_whitespace() {
            if let Some((value, count)) = token.split_once('*') {
                values.extend(vec![value.to_owned(); count.parse().unwrap()]);
            } else if let Some((first, last)) = token.split_once("..") {
                let range = first.parse::<i128>().unwrap()..=last.parse().unwrap();
                values.extend(range.map(|value| value.to_string()));
            } else {
                values.push(token.into());
            }
        }
        Self { name: name.into(), tolerance, values }
    }

    fn check(&self, stdout: &str) -> Result<String, String> {
        let (name, prefix) = (&self.name, format!("{} = [", self.name));
        let printed = stdout.lines().find_map(|line| line.strip_prefix(&prefix)?.strip_suffix(']'));
        let printed = printed.ok_or_else(|| format!("`{name}` is not in: {stdout}"))?;
        let actual: Vec<&str> = printed.split(", ").collect();
        if actual.len() != self.values.len() {
            return Err(format!("{name} has {} values, not {}", actual.len(), self.values.len()));
        }
        match (0..actual.len()).find(|&at| !self.matches(actual[at], &self.values[at])) {
            Some(at) => {
                Err(format!("{name}[{at}] is {}, not {}: {printed}", actual[at], self.values[at]))
            }
            None => Ok(printed.into()),
        }
    }

    fn matches(&self, actual: &str, expected: &str) -> bool {
        match (self.tolerance, actual.parse::<f64>(), expected.parse::<f64>()) {
            (Some(tolerance), Ok(actual), Ok(expected)) if expected.is_finite() => {
                (actual - expected).abs() <= tolerance * expected.abs()
            }
            _ => actual == expected,
        }
    }
}
