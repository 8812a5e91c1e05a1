//! Tests of `compile_unit` and of the compiler process. Kernels run on the reference executor, so
//! these tests need no back end.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, reason = "helpers of tests")]

mod directives;
mod files;
mod options;
mod process;
mod rules;
mod signatures;

use anywarp_core::{CompileError, Language, SourceOptions, Unit, UnitJob};

fn job(path: &str, source: impl AsRef<[u8]>) -> UnitJob {
    let language = match path.rsplit('.').next() {
        Some("hip") => Language::Hip,
        Some("cl") => Language::OpenCl,
        Some("ll" | "bc") => Language::LlvmIr,
        _ => Language::Cuda,
    };
    UnitJob {
        language,
        path: path.into(),
        working_directory: "/nowhere".into(),
        source: source.as_ref().to_vec(),
        options: SourceOptions::default(),
        domain: Default::default(),
        links: Default::default(),
    }
}

/// Also checks that the unit keeps the rules of portable IR.
fn compile(job: &UnitJob) -> Result<Unit, CompileError> {
    let (unit, _) = anywarp_compiler::compile_unit(job)?;
    rules::check(&unit);
    Ok(unit)
}

#[track_caller]
fn unit(job: &UnitJob) -> Unit {
    compile(job).unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
fn assert_fails(job: &UnitJob, expected: &str) {
    let error = compile(job).map(drop).expect_err(expected).to_string();
    assert!(error.contains(expected), "expected {expected:?} in:\n{error}");
}
