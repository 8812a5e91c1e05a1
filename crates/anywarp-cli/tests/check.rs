//! Runs every file in `checked/` with `--check`. Adding a test means adding a file.
//!
//! Its first line is `// run:` and what follows `anywarp run FILE`. A line that the report must
//! name ends in `// error: TEXT`, `// warning: TEXT` or `// note: TEXT`, or in several of them.
//! The report may name no other line.

#![cfg(test)]

mod support;

use std::fs;
use std::path::Path;
use std::process::ExitCode;

use libtest_mimic::{Arguments, Failed, Trial};

use support::Sandbox;

const SEVERITIES: [&str; 3] = ["error", "warning", "note"];

fn main() -> ExitCode {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/checked");
    let cache = tempfile::tempdir().unwrap();
    let trial = |entry: std::io::Result<fs::DirEntry>| {
        let (path, cache) = (entry.unwrap().path(), cache.path().to_owned());
        Trial::test(path.file_name().unwrap().display().to_string(), move || test(&path, &cache))
    };
    let mut trials = Vec::from_iter(fs::read_dir(directory).unwrap().map(trial));
    trials.sort_by(|a, b| a.name().cmp(b.name()));
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

/// A line's number, a severity and a text.
type Message<'a> = (usize, &'a str, &'a str);

fn expected<'a>(source: &'a str, comment: &'a str) -> Vec<Message<'a>> {
    let of_line = |(number, line): (usize, &'a str)| {
        let comments = line.split(comment).skip(1).filter_map(|it| it.trim().split_once(": "));
        comments.filter(|it| SEVERITIES.contains(&it.0)).map(move |it| (number, it.0, it.1))
    };
    (1..).zip(source.lines()).flat_map(of_line).collect()
}

fn reported<'a>(stderr: &'a str, file: &str) -> Vec<Message<'a>> {
    let parse = |line: &'a str| {
        let (place, rest) = line.split_once(&format!("{file}:"))?.1.split_once(": ")?;
        let is_warning = line.starts_with("warning: ");
        let (severity, text) = if is_warning { ("warning", rest) } else { rest.split_once(": ")? };
        Some((place.split(':').next()?.parse().ok()?, severity, text))
    };
    stderr.lines().filter_map(parse).collect()
}

fn test(path: &Path, cache: &Path) -> Result<(), Failed> {
    support::compiler();
    let (source, sandbox) = (fs::read_to_string(path)?, Sandbox::new());
    let (comment, run) = source.lines().next().and_then(|it| it.split_once(" run: ")).unwrap();
    let mut command = sandbox.command("run --check");
    command.arg(path).args(shlex::split(run).unwrap()).env("ANYWARP_CACHE_DIR", cache);
    let outcome = support::finish(&mut command);
    let expected = expected(&source, comment);
    let reported = reported(&outcome.stderr, path.file_name().unwrap().to_str().unwrap());
    let fits = |wanted: &Message, found: &Message| {
        (wanted.0, wanted.1) == (found.0, found.1) && found.2.contains(wanted.2)
    };
    let status = i32::from(expected.iter().any(|it| it.1 == "error"));
    let is_right = outcome.status.code() == Some(status)
        && expected.iter().all(|wanted| reported.iter().any(|found| fits(wanted, found)))
        && reported.iter().all(|found| expected.iter().any(|wanted| fits(wanted, found)));
    match is_right {
        true => Ok(()),
        false => {
            Err(format!("{}, and not {expected:?}:\n{}", outcome.status, outcome.stderr).into())
        }
    }
}
