//! Front ends: a job's source to LLVM IR in that source's own dialect.

mod arguments;
mod expressions;
mod files;
mod headers;
mod llvm_ir;
mod opencl;
mod outline;
mod remedies;
mod report;
pub(crate) mod rust;
mod salvage;

use std::ffi::{CString, OsStr};
use std::os::unix::ffi::OsStrExt;

use anywarp_core::{
    Alias, CompileError, Diagnostic, Domain, HostFunction, Language, Location, Manifest, Switch,
    UnitJob, limits,
};
use anywarp_headers::Selection;
use anywarp_llvm::{Context, Module, Opcode, Value};

use crate::import::names;
use crate::library;
use crate::object::Variable;
use crate::shim::{self, Edit};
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
    pub aliases: Vec<Alias>,
    pub warnings: Vec<Diagnostic>,
}

/// One run of clang. It has a module unless there was an error.
struct Run<'c> {
    module: Option<Module<'c>>,
    report: report::Report,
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
    if job.language == Language::Rust {
        return rust::parse(context, job, file);
    }
    let expressions = expressions::text_for(job)?;
    if job.language == Language::LlvmIr {
        let module = llvm_ir::parse(context, &job.source, &file)?;
        check_assembly(&module, &file)?;
        let (kernels, variables, functions, aliases, warnings) = Default::default();
        let parsed = Parsed { module, file, kernels, variables, functions, aliases, warnings };
        return Ok((parsed, Manifest::default()));
    }

    let command = arguments::command_for(job, is_linked)?;
    let mut files = files::Files::new(job, path, &command.generated_headers);
    files.epilogue = expressions;
    let run = compile(context, job, &command, path, &mut files);
    let manifest = files.into_manifest()?;
    let Run { module, mut report } = run?;
    let mut warnings = Vec::from_iter(report.messages.drain(..).map(|(message, _)| message));
    warnings.iter_mut().for_each(expressions::reword);
    let Some(module) = module else { return Err(report::failure(warnings)) };
    check_assembly(&module, &file)?;
    let aliases = expressions::aliases(job, &report)?;
    let report::Report { kernels, variables, functions, .. } = report;
    Ok((Parsed { module, file, kernels, variables, functions, aliases, warnings }, manifest))
}

fn compile<'c>(
    context: &'c Context,
    job: &UnitJob,
    command: &arguments::Command,
    path: &OsStr,
    files: &mut files::Files<'_>,
) -> Result<Run<'c>, CompileError> {
    let run = |files: &mut files::Files<'_>, arguments: &[CString], edits: Option<&[Edit]>| {
        let look_up = &mut |at: &[u8]| files.look_up(at);
        let (module, json) = shim::run_clang(context, arguments, path.as_bytes(), edits, look_up);
        let report = serde_json::from_slice(&json).map_err(CompileError::internal)?;
        Ok::<_, CompileError>(Run { module, report })
    };
    let is_cpp_for_device = matches!(job.language, Language::Cuda | Language::Hip);
    let salvage = |files: &mut files::Files<'_>| {
        let (arguments, expressions) = (command.lenient()?, files.epilogue.clone());
        // With that option, no function is the host's.
        let may_have_host_code = !job.options.switches.contains(&Switch::DeviceByDefault);
        let salvaged = salvage::compile(may_have_host_code, |edits, instances| {
            files.epilogue = [&expressions, instances].concat();
            run(files, &arguments, Some(edits))
        });
        files.epilogue = expressions;
        salvaged
    };
    let names = is_cpp_for_device.then(|| files.list_names(&command.arguments, path.as_bytes()));
    if let Some(names) = names.flatten() {
        let names = || names.split(|&byte| byte == b' ');
        // Its kernels must mean the same whether or not its host code compiles.
        if names().any(|name| name == b"<<<" || name == b"main")
            && let Some(whole @ Run { module: Some(_), .. }) = salvage(files)?
        {
            return Ok(whole);
        }
        files.selection = Some(Selection::reachable_from(names()));
        let quick = run(files, &command.arguments, None)?;
        if quick.module.is_some() {
            return Ok(quick);
        }
    }
    if job.language == Language::OpenCl {
        let quick = run(files, &command.first_opencl_attempt(), None)?;
        if quick.module.is_some() {
            return Ok(quick);
        }
    }
    // With all of our headers, messages may suggest any name.
    files.selection = None;
    let strict = run(files, &command.arguments, None)?;
    let second = if strict.module.is_some() {
        None
    } else if is_cpp_for_device {
        salvage(files)?
    } else if job.language == Language::OpenCl {
        let mut runs = command.for_other_opencl(job).into_iter().map(|it| run(files, &it, None));
        runs.find(|run| !matches!(run, Ok(Run { module: None, .. }))).transpose()?
    } else {
        None
    };
    Ok(second.unwrap_or(strict))
}

/// The assembler would read such a file behind the manifest's back, and a cached image would go stale.
fn check_assembly(module: &Module<'_>, file: &Location) -> Result<(), CompileError> {
    let calls = module.functions().into_iter().flat_map(Value::instructions);
    let inline = calls
        .filter(|it| it.is(Opcode::LLVMCall))
        .filter_map(|call| Some((call.called_value().assembly_parts()?.0, names::location(call))));
    for (text, location) in inline.chain([(module.top_level_assembly(), None)]) {
        let text = text.to_ascii_lowercase();
        if let Some(directive) = [".incbin", ".include"].into_iter().find(|it| text.contains(it)) {
            let message =
                format!("`{directive}` is not supported in assembly; use #embed or #include");
            return Err(CompileError::unsupported(
                location.or_else(|| Some(file.clone())),
                message,
            ));
        }
    }
    Ok(())
}

fn check_kind(job: &UnitJob, file: &Location) -> Result<(), CompileError> {
    let message = match (job.language, job.domain) {
        _ if library::is_archive(job) => {
            "an archive is not a source, but it can be linked with one"
        }
        (Language::C | Language::Cpp, Domain::Device) => {
            "C and C++ are for host functions; kernels are written in CUDA, HIP, OpenCL C, Rust or \
             LLVM IR"
        }
        (Language::Cuda | Language::Hip | Language::OpenCl | Language::Rust, Domain::Host) => {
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
