//! anywarp's compiler: front ends, portable IR and back ends.
//!
//! LLVM can crash, or end the process, on input that it did not foresee, and clang recurses as
//! deeply as its input nests. The `anywarp` crate therefore calls this one in a child process,
//! `anywarp-compiler`, on a large stack.

mod frontend;
mod host;
mod import;
mod library;
mod link;
mod lld;
mod object;
mod passes;
mod runtime_library;
mod scratch;
mod shim;
mod stages;
mod target;

use anywarp_core::protocol::{Request, Response};
use anywarp_core::{
    CompileError, Diagnostic, Domain, Image, ImageJob, Manifest, Switch, Unit, UnitJob,
};
use anywarp_llvm::Context;

use crate::object::{Object, in_file};
use crate::stages::Stages;
#[doc(hidden)]
pub use crate::target::prepare_cpu_generator;

/// Does any job, as the `anywarp-compiler` program would.
pub fn respond(request: &Request) -> Response {
    respond_in_stages(request, &Stages::default())
}

/// Compiles source to a unit, and lists all that the result depends on in the file system.
#[doc(hidden)]
pub fn compile_unit(job: &UnitJob) -> Result<(Unit, Manifest), CompileError> {
    build_unit(job, &Stages::default())
}

/// Compiles some of a unit's kernels, or all of its host functions, for one target.
#[doc(hidden)]
pub fn compile_image(job: &ImageJob) -> Result<Image, CompileError> {
    target::compile(job, &Stages::default())
}

fn respond_in_stages(request: &Request, stages: &Stages) -> Response {
    let outcome = match request {
        Request::Unit(job) => build_unit(job, stages).map(|(it, seen)| Response::Unit(it, seen)),
        Request::Image(job) => target::compile(job, stages).map(Response::Image),
        Request::Explain(job) => target::explain(job, stages).map(Response::Explained),
        Request::Library(job) => {
            library::build(job, stages).map(|(it, seen)| Response::Library(it, seen))
        }
        Request::Runtime(target) => runtime_library::build(*target, stages)
            .map(|library| Response::Library(library, Manifest::default())),
        Request::RustToolkit(rustc) => frontend::rust::toolkit::build(rustc)
            .map(|library| Response::Library(library, Manifest::default())),
        Request::Reflect { request, with_ir } => {
            let stages = Stages::new(*with_ir);
            let response = respond_in_stages(request, &stages).into();
            Ok(Response::Reflected { response, stages: stages.into_list() })
        }
    };
    outcome.unwrap_or_else(Response::Failed)
}

fn build_unit(job: &UnitJob, stages: &Stages) -> Result<(Unit, Manifest), CompileError> {
    let context = Context::default();
    let has_libraries = !job.links.libraries.is_empty() || !job.links.functions.is_empty();
    let Imported { mut object, mut warnings, manifest } =
        import_file(&context, job, has_libraries, stages)?;
    let file = object.interface.location();
    if has_libraries {
        object = stages.run("link", "", || link::link(object, &job.links, job.domain))?;
        stages.gave(&object.module);
        link::add_warnings(&job.links, &mut warnings);
    }
    let Object { module, interface } = object;
    if job.options.double_as_float && job.domain == Domain::Device {
        passes::double_as_float::run(&module);
    }
    let unit = stages.change("close", "", &module, || match job.domain {
        Domain::Device => import::close(&module, interface, &job.links.host_symbols),
        Domain::Host => host::close(&module, interface, &job.links.host_symbols),
    });
    let unit = unit.map_err(|error| in_file(error, &file))?;
    let parameter_uses = passes::parameter_uses::run(&module, &unit.kernels)?;
    let has_debug_info = job.options.switches.contains(&Switch::Debug);
    Ok((Unit { warnings, parameter_uses, has_debug_info, ..unit }, manifest))
}

struct Imported<'c> {
    object: Object<'c>,
    warnings: Vec<Diagnostic>,
    manifest: Manifest,
}

/// `is_linked` says whether the file may share symbols with others.
fn import_file<'c>(
    context: &'c Context,
    job: &UnitJob,
    is_linked: bool,
    stages: &Stages,
) -> Result<Imported<'c>, CompileError> {
    let subject = job.path.to_string_lossy();
    let (mut parsed, manifest) =
        stages.run("parse", &subject, || frontend::parse(context, job, is_linked))?;
    stages.gave(&parsed.module);
    let (file, warnings) = (parsed.file.clone(), std::mem::take(&mut parsed.warnings));
    let object = stages.run("import", &subject, || match job.domain {
        Domain::Device => import::import(parsed, job.language),
        Domain::Host => host::import(parsed, job.language),
    });
    let object = object.map_err(|error| in_file(error, &file))?;
    stages.gave(&object.module);
    Ok(Imported { object, warnings, manifest })
}
