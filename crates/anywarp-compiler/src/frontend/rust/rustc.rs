//! Running rustc on one file, and reading what it says.

use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{fs, io};

use anywarp_core::rust::{FLAGS, Rustc, remedy};
use anywarp_core::{
    CompileError, CompileErrorKind, Dependency, Diagnostic, Digest, Location, Manifest, Observed,
    Severity, SourceOptions, Switch, UnitJob,
};
use serde::Deserialize;

use super::toolkit::{DEVICE_CRATE, Toolkit};

const EDITIONS: [&str; 3] = ["2018", "2021", "2024"];

/// The part of rustc's JSON that we use.
#[derive(Deserialize)]
struct Message {
    message: String,
    level: String,
    spans: Vec<Span>,
    rendered: Option<String>,
}

#[derive(Deserialize)]
struct Span {
    file_name: String,
    line_start: u32,
    column_start: u32,
    is_primary: bool,
}

/// Gives the file's bitcode and warnings.
pub(super) fn compile_file(
    job: &UnitJob,
    rustc: &Rustc,
    toolkit: &Toolkit,
) -> Result<(Vec<u8>, Vec<Diagnostic>, Manifest), CompileError> {
    let (options, working_directory) = (arguments_for(&job.options)?, &job.working_directory);
    let scratch = crate::scratch::directory().map_err(io_error)?;
    toolkit.write_to(scratch.path())?;
    let started = scratch.path().metadata().map_err(io_error)?;
    let compile = |directory: &Path, input: &[String]| {
        let mut command = command(rustc, directory);
        command.args(["--crate-type=rlib", "--crate-name=kernels", "--emit=llvm-bc,dep-info"]);
        let mut device_crate = std::ffi::OsString::from("--extern=anywarp_device=");
        device_crate.push(scratch.path().join(DEVICE_CRATE));
        command.arg(device_crate).arg("-L").arg(scratch.path());
        run(command.arg("--out-dir").arg(scratch.path()).args(FLAGS).args(&options).args(input))
    };

    // Only a file that is really at its path can have its modules and includes found.
    let on_disk = Path::new(working_directory).join(&job.path);
    let is_there = || on_disk.is_file() && fs::read(&on_disk).is_ok_and(|it| it == job.source);
    let in_place = job.path.to_str().filter(|_| is_there()).map(|path| {
        let guard = if path.starts_with(['-', '@']) { "./" } else { "" };
        // rustc would cut the working directory off an absolute path's line tables.
        let directory =
            if path.starts_with('/') { scratch.path() } else { working_directory.as_ref() };
        compile(directory, &[format!("{guard}{path}")])
    });
    let (warnings, is_in_place) = match in_place.filter(|_| is_there()) {
        Some(outcome) => (outcome?, true),
        None => {
            let sources = tempfile::tempdir_in(scratch.path()).map_err(io_error)?;
            fs::write(sources.path().join("source"), &job.source).map_err(io_error)?;
            // rustc splits the option at its last `=`.
            let name = job.path.to_string_lossy().replace('=', "_");
            let input = ["source".into(), format!("--remap-path-prefix=source={name}")];
            (compile(sources.path(), &input)?, false)
        }
    };

    let read = |name| fs::read(scratch.path().join(name)).map_err(io_error);
    let rules = String::from_utf8_lossy(&read("kernels.d")?).into_owned();
    let mut manifest = Manifest::default();
    // After the outputs' rules comes an empty one for each input, of which the first is the source.
    for path in rules.lines().filter_map(|line| line.strip_suffix(':')).skip(1) {
        let path = path.replace("\\ ", " ");
        let base = if is_in_place { Path::new(working_directory) } else { scratch.path() };
        let observed = observe(&base.join(&path), &started);
        manifest.dependencies.push(Dependency { path: path.into(), observed });
    }
    Ok((read("kernels.bc")?, warnings, manifest))
}

/// A file that may have changed since rustc read it gets a digest that no contents have.
fn observe(path: &Path, started: &fs::Metadata) -> Observed {
    let changed = |file: &fs::Metadata| (file.ctime(), file.ctime_nsec());
    let digest = fs::read(path).map(|contents| Digest::of_bytes(&contents)).ok();
    let is_settled = path.metadata().is_ok_and(|file| changed(&file) <= changed(started));
    Observed::File(digest.filter(|_| is_settled).unwrap_or(Digest([0; 32])))
}

fn arguments_for(options: &SourceOptions) -> Result<Vec<String>, CompileError> {
    let invalid = |message: String| Err(CompileError::invalid(None, message));
    let edition = options.standard.as_deref().unwrap_or("2024");
    if !EDITIONS.contains(&edition) {
        return invalid(format!("`{edition}` is not one of the editions {}", EDITIONS.join(", ")));
    }
    if !options.name_expressions.is_empty() || !options.pre_includes.is_empty() {
        return invalid("name expressions and headers are for C++, not for Rust".into());
    }
    let mut arguments = vec![format!("--edition={edition}")];
    for define in &options.defines {
        let (name, value) = (&define.name, define.value.as_deref().unwrap_or("1"));
        if name.is_empty() || !name.chars().all(|it| it == '_' || it.is_alphanumeric()) {
            return invalid(format!("`{name}` cannot be the name of a `cfg`"));
        }
        arguments.push(format!("--cfg={name}={value:?}"));
        arguments.extend((value == "1").then(|| format!("--cfg={name}")));
    }
    let switches = [(Switch::NoWarnings, "-Awarnings"), (Switch::WarningsAreErrors, "-Dwarnings")];
    let chosen = switches.into_iter().filter(|(switch, _)| options.switches.contains(switch));
    arguments.extend(chosen.map(|(_, argument)| argument.into()));
    Ok(arguments)
}

/// The environment is empty, because no key holds it.
pub(super) fn command(rustc: &Rustc, directory: &Path) -> Command {
    let mut command = Command::new(&rustc.program);
    command.env_clear().current_dir(directory).stdin(Stdio::null()).arg("--error-format=json");
    let end_with_us = || {
        // SAFETY: the call touches no memory.
        unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong) };
        Ok(())
    };
    // SAFETY: the closure makes one system call, and does not allocate.
    unsafe { command.pre_exec(end_with_us) };
    command
}

/// Gives the warnings.
pub(super) fn run(command: &mut Command) -> Result<Vec<Diagnostic>, CompileError> {
    let output = command.output().map_err(|error| {
        let program = command.get_program().display();
        CompileError::invalid(None, format!("cannot run {program}: {error}"))
    })?;
    let (stderr, mut diagnostics) = (String::from_utf8_lossy(&output.stderr), Vec::new());
    let mut other_lines = Vec::new();
    for line in stderr.lines() {
        match serde_json::from_str(line) {
            Ok(message) => diagnostics.extend(diagnostic(message)),
            Err(_) => other_lines.push(line),
        }
    }
    if output.status.success() {
        return Ok(diagnostics);
    }
    if diagnostics.iter().all(|it| it.severity != Severity::Error) {
        let error = Diagnostic::error(None, format!("rustc failed ({})", output.status));
        diagnostics.push(Diagnostic { detail: other_lines.join("\n"), ..error });
    }
    Err(CompileError { kind: CompileErrorKind::Invalid, diagnostics })
}

/// `None` for rustc's closing counts and advice.
fn diagnostic(Message { message, level, spans, rendered }: Message) -> Option<Diagnostic> {
    let is_count = message.starts_with("aborting due to") || message.ends_with(" emitted");
    let severity = match level.as_str() {
        _ if is_count && spans.is_empty() => return None,
        "warning" => Severity::Warning,
        _ if level.starts_with("error") => Severity::Error,
        _ => return None,
    };
    let location = spans.into_iter().find(|span| span.is_primary).map(|span| Location {
        file: span.file_name,
        line: span.line_start,
        column: span.column_start,
    });
    let mut detail = rendered.unwrap_or_default().trim_end().to_owned();
    if let Some(remedy) = remedy(&detail).filter(|_| severity == Severity::Error) {
        detail += &format!("\n{remedy}");
    }
    Some(Diagnostic { severity, location, message: message.lines().next()?.into(), detail })
}

pub(super) fn io_error(error: io::Error) -> CompileError {
    let directory = std::env::temp_dir();
    let message = format!("cannot use temporary files in {}: {error}", directory.display());
    CompileError::invalid(None, message)
}
