//! Front ends: a job's source to LLVM IR in that source's own dialect.

mod arguments;
mod files;
mod headers;
mod hints;
mod llvm_ir;
mod opencl;
mod report;

use std::ffi::{CString, OsStr};
use std::os::unix::ffi::OsStrExt;

use anywarp_core::{
    CompileError, Diagnostic, Domain, HostFunction, Language, Location, Manifest, UnitJob, limits,
};
use anywarp_llvm::{Context, Module};

use crate::object::Variable;
use crate::{library, shim};
pub(crate) use report::{KernelSource, ParameterSource};

/// What a front end hands to the importer.
pub(crate) struct Parsed<'c> {
    pub module: Module<'c>,
    /// The source file as a whole, for messages that have no better place.
    pub file: Location,
    /// What the source says about its symbols. IR has no source, so there these are empty.
    pub kernels: Vec<KernelSource>,
    pub variables: Vec<Variable>,
    pub functions: Vec<HostFunction>,
    pub warnings: Vec<Diagnostic>,
}

/// `is_linked` says whether the file may share symbols with others.
pub(crate) fn parse<'c>(
    context: &'c Context,
    job: &UnitJob,
    is_linked: bool,
) -> Result<(Parsed<'c>, Manifest), CompileError> {
    let path = match job.path.as_bytes() {
        b"" => OsStr::new("<source>"),
        // clang would read standard input.
        b"-" => OsStr::new("./-"),
        _ => &job.path,
    };
    let file = Location { file: path.to_string_lossy().into_owned(), line: 0, column: 0 };
    check_source(&job.source, &file)?;
    check_kind(job, &file)?;
    if job.language == Language::LlvmIr {
        let module = llvm_ir::parse(context, &job.source, &file)?;
        let (kernels, variables, functions, warnings) = Default::default();
        let parsed = Parsed { module, file, kernels, variables, functions, warnings };
        return Ok((parsed, Manifest::default()));
    }

    let command = arguments::command_for(job, is_linked)?;
    let mut files = files::Files::new(job, path, &command.generated_headers);
    if matches!(job.language, Language::Cuda | Language::Hip) {
        files.select_named_parts(&command.arguments, path.as_bytes());
    }
    let mut run = |arguments: &[CString]| {
        files.compile(|look_up| shim::run_clang(context, arguments, path.as_bytes(), look_up))
    };
    let (mut module, mut report) = run(&command.arguments);
    if module.is_none()
        && let Some(arguments) = command.older_opencl(job)
        && let older @ (Some(_), _) = run(&arguments)
    {
        (module, report) = older;
    }
    let manifest = files.into_manifest()?;
    let (report::Report { kernels, variables, functions, .. }, mut warnings) =
        report::read(&report)?;
    if matches!(job.language, Language::Cuda | Language::Hip) {
        hints::explain_host_code(&mut warnings);
    }
    match module {
        Some(module) => {
            Ok((Parsed { module, file, kernels, variables, functions, warnings }, manifest))
        }
        None => Err(report::failure(warnings)),
    }
}

fn check_kind(job: &UnitJob, file: &Location) -> Result<(), CompileError> {
    let message = match (job.language, job.domain) {
        _ if library::is_archive(job) => {
            "an archive is not a source, but it can be linked with one"
        }
        (Language::C | Language::Cpp, Domain::Device) => {
            "C and C++ are for host functions; kernels are written in CUDA, HIP, OpenCL C or LLVM IR"
        }
        (Language::Cuda | Language::Hip | Language::OpenCl, Domain::Host) => {
            "host functions are written in C, C++ or LLVM IR"
        }
        _ => return Ok(()),
    };
    Err(CompileError::invalid(Some(file.clone()), message))
}

pub(crate) fn check_size(source: &[u8], file: &Location) -> Result<(), CompileError> {
    match source.len() as u64 > limits::SOURCE_BYTES {
        true => Err(too_large(file.clone())),
        false => Ok(()),
    }
}

fn check_source(source: &[u8], file: &Location) -> Result<(), CompileError> {
    check_size(source, file)?;
    // Left to the parsers, such text gives a warning for each of its NUL bytes and no cause.
    match source {
        [0xFF, 0xFE, ..]
        | [0xFE, 0xFF, ..]
        | [1..=255, 0, 1..=255, 0, ..]
        | [0, 1..=255, 0, 1..=255, ..] => {
            let message = "the source is encoded as UTF-16 or UTF-32; save it as UTF-8";
            Err(CompileError::invalid(Some(file.clone()), message))
        }
        _ => Ok(()),
    }
}

fn too_large(file: Location) -> CompileError {
    let message = format!("a source file may have at most {} MiB", limits::SOURCE_BYTES >> 20);
    CompileError::limit(Some(file), message)
}
