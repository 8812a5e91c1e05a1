//! A folder of the tests' code, compiled in advance.
//!
//! For each run that its family does not skip there is `FAMILY/FILE.N.awb`. If the run expects an
//! error and the compiler gave it, there is `FAMILY/FILE.N.refused`, with the message. The bundles
//! hold no IR, so what runs is their code even where a compiler is installed.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use anywarp::{Compiler, Source, Target, TargetFamily};

use super::Processes;
use super::verdict::{Tally, Verdict};
use crate::kernel_tests::{FAMILIES, TestFile};
use crate::report;

/// One family's folder.
pub struct Bundles(PathBuf);

impl Bundles {
    pub fn open(directory: &Path, family: TargetFamily) -> Result<Self> {
        let named = FAMILIES.into_iter().find(|&(_, known)| known == family);
        let (name, _) = named.context("the tests do not know this kind of device")?;
        let folder = directory.join(name);
        ensure!(folder.is_dir(), "{} has no bundles for {name}", directory.display());
        Ok(Self(std::path::absolute(folder)?))
    }

    /// Completes "with code ...".
    pub fn describe(&self, compiler: &Compiler) -> Result<String> {
        let paths = fs::read_dir(&self.0)?.filter_map(|entry| Some(entry.ok()?.path()));
        let first = paths.filter(|path| path.extension() == Some("awb".as_ref())).min();
        let first = first.with_context(|| format!("{} holds no bundle", self.0.display()))?;
        let program = compiler.build(Source::file(first)?)?;
        let bundle = program.bundle_info().context("a bundle does not describe itself")?;
        Ok(format!("from bundles that {} made for {}", bundle.producer, bundle.targets.join(" ")))
    }

    /// The run's bundle, or what becomes of a run that has none.
    pub fn find(&self, file: &TestFile, number: usize) -> Result<PathBuf, Verdict> {
        let Ok(message) = fs::read_to_string(self.path(file, number, "refused")) else {
            return Ok(self.path(file, number, "awb"));
        };
        Err(match is_expected(file, number, &message) {
            true => Verdict::Skipped(
                "it expects an error from the compiler, which gave it when the bundles were made"
                    .into(),
            ),
            false => Verdict::Failed(format!("the compiler refused it: {message}")),
        })
    }

    fn path(&self, file: &TestFile, number: usize, extension: &str) -> PathBuf {
        self.0.join(format!("{}.{}.{extension}", file.name, number + 1))
    }

    fn compile(
        &self,
        file: &TestFile,
        number: usize,
        targets: &[&Target],
        processes: &Processes,
    ) -> Result<Verdict> {
        let (run, bundle) = (&file.runs[number], self.path(file, number, "awb"));
        let refusal = self.path(file, number, "refused");
        for stale in [&bundle, &refusal].into_iter().filter(|path| path.exists()) {
            fs::remove_file(stale)?;
        }
        // A run that must fail may do so because of its block, and that is for the launch to find.
        let block = run.option("--block").filter(|_| run.errors.is_empty());
        let outcome = processes.run(|command| {
            command.arg("compile").arg(&file.path).args(file.source_options(run));
            command.args(run.option("--kernel").map(|name| format!("--kernel={name}")));
            command.args(block.map(|block| format!("--block={block}")));
            command.args(run.option("--global-offset").map(|_| "--global-offsets"));
            command.args(targets.iter().map(|target| format!("--target={target}")));
            command.args(["--emit=bundle", "--no-ir", "-o"]).arg(&bundle);
        })?;
        if outcome.status.success() {
            return Ok(Verdict::Passed);
        }
        fs::write(refusal, &outcome.stderr)?;
        Ok(match outcome.status.code() == Some(1) && is_expected(file, number, &outcome.stderr) {
            true => Verdict::Passed,
            false => Verdict::Failed(outcome.stderr),
        })
    }
}

fn is_expected(file: &TestFile, number: usize, message: &str) -> bool {
    let run = &file.runs[number];
    !run.errors.is_empty() && run.check_messages(message).is_ok()
}

pub fn write(
    directory: &Path,
    targets: &[Target],
    files: &[TestFile],
    processes: &Processes,
    tally: &mut Tally,
) -> Result<()> {
    for (name, family) in FAMILIES {
        let targets: Vec<_> = targets.iter().filter(|it| it.family() == family).collect();
        if targets.is_empty() {
            continue;
        }
        let folder = directory.join(name);
        fs::create_dir_all(&folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
        let bundles = Bundles::open(directory, family)?;
        report::print(|out| writeln!(out, "compiling for {name}"))?;
        for file in files {
            tally.report(file, |number| match file.runs[number].skip(family) {
                Some(reason) => Verdict::Skipped(reason.into()),
                None => (bundles.compile(file, number, &targets, processes))
                    .unwrap_or_else(|error| Verdict::Failed(format!("{error:#}"))),
            })?;
        }
    }
    Ok(())
}
