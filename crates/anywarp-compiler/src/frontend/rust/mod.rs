//! Rust, through the installed stable rustc.
//!
//! rustc compiles for the host, and must not optimise: it would copy a barrier into both sides of a
//! branch. What it gives is linked with the bitcode in its own `core` and `alloc`, and everything
//! that belongs to the host is then taken out.

mod crates;
mod describe;
mod entries;
mod host_code;
mod inlining;
mod messages;
mod panics;
mod placeholders;
mod rustc;
mod template;
pub(crate) mod toolkit;

use std::path::Path;

use anywarp_core::{CompileError, Location, Manifest, Switch, UnitJob};
use anywarp_llvm::{AttributePlace, Context, Module, Value};

use super::Parsed;
use crate::object::{in_file, symbols};

/// Starts the names of what `anywarp-device` defines for this front end.
const HOOK: &str = "__anywarp_";
/// Takes away the layers that unoptimised Rust has, so that pointers can be traced. It also joins the
/// branches of a short `a && b`, so that a loop has one exit. No pass copies a `convergent` call.
const FLATTEN: &str = "function(lower-invoke,lower-expect),\
    cgscc(inline,function(sroa<modify-cfg>,instsimplify,simplifycfg<bonus-inst-threshold=4>)),globaldce";

pub(super) fn parse<'c>(
    context: &'c Context,
    job: &UnitJob,
    file: Location,
) -> Result<(Parsed<'c>, Manifest), CompileError> {
    let inputs = job.options.rust.as_ref();
    let inputs = inputs.ok_or_else(|| CompileError::internal("the job names no rustc"))?;
    let (mut warnings, mut manifest) = Default::default();
    let module = Module::new(context, "rust");
    let mut build = || {
        if inputs.crates.is_empty() {
            let toolkit = toolkit::Toolkit::of(inputs)?;
            let bitcode;
            (bitcode, warnings, manifest) = rustc::compile_file(job, &inputs.rustc, &toolkit)?;
            crates::link_bitcode(&module, &bitcode)?;
            crates::link_rlib(&module, &toolkit.device_crate)?;
        }
        inputs.crates.iter().try_for_each(|rlib| crates::link_rlib(&module, &rlib.0))?;
        let (kernels, variables) = (entries::build(&module)?, describe::variables(&module));
        if !job.options.switches.contains(&Switch::Debug) {
            run_passes(&module, "strip-nonlinetable-debuginfo")?;
            // With checksums, an edit to a comment would change the unit and miss the cache of images.
            module.rename_files(|directory, name| match inputs.crates.is_empty() {
                true => name.into(),
                // Every crate has a `src/lib.rs`.
                false => Path::new(directory).join(name).display().to_string(),
            });
        }
        make_portable(&module, job, &inputs.rustc)?;
        Ok((kernels, variables))
    };
    let (kernels, variables) = build().map_err(|error| in_file(error, &file))?;
    let (functions, aliases) = Default::default();
    Ok((Parsed { module, file, kernels, variables, functions, aliases, warnings }, manifest))
}

fn make_portable(
    module: &Module<'_>,
    job: &UnitJob,
    rustc: &anywarp_core::rust::Rustc,
) -> Result<(), CompileError> {
    // `core` and `alloc` call the panic handler and the allocator.
    hide(module, |symbol| is_mangled(symbol) && !path_of(symbol).starts_with("__rustc::"))?;
    let precompiled = crates::link_sysroot(module, rustc)?;
    let precompiled = Vec::from_iter(precompiled.into_iter().map(Value::name));
    placeholders::replace(module)?;
    host_code::remove(module)?;
    let sinks = messages::Sinks::hold(module);
    hide(module, is_mangled)?;
    run_passes(module, "function(sroa<modify-cfg>)")?;
    inlining::choose(module, &precompiled);
    run_passes(module, FLATTEN)?;
    sinks.defer_to_host(module);
    hide(module, |symbol| symbol.name().starts_with(HOOK))?;
    // A formatter's address must go with the array that held it, or the function would stay.
    run_passes(module, FLATTEN)?;
    panics::trap_at_callers(module, &precompiled);
    run_passes(module, "globaldce")?;
    if job.options.fast_math && !job.options.switches.contains(&Switch::NoFastMath) {
        let instructions = module.functions().into_iter().flat_map(Value::instructions);
        instructions.for_each(Value::allow_approximation);
    }
    placeholders::explain_undefined(module);
    Ok(())
}

/// Drops the definitions that match and are not used, and keeps the rest from other files.
fn hide(module: &Module<'_>, matches: impl Fn(Value<'_>) -> bool) -> Result<(), CompileError> {
    let defined = symbols(module).into_iter().filter(|symbol| !symbol.is_declaration());
    defined.filter(|&symbol| matches(symbol)).for_each(Value::internalise);
    run_passes(module, "globaldce")
}

fn mark(module: &Module<'_>, function: Value<'_>, attribute: &str) {
    function.add_attribute(AttributePlace::Function, module.context().attribute(attribute, 0));
}

fn is_mangled(symbol: Value<'_>) -> bool {
    rustc_demangle::try_demangle(&symbol.name()).is_ok()
}

/// Such as `core::panicking::panic_fmt`. A name that is not mangled stays as it is.
fn path_of(symbol: Value<'_>) -> String {
    format!("{:#}", rustc_demangle::demangle(&symbol.name()))
}

fn run_passes(module: &Module<'_>, pipeline: &str) -> Result<(), CompileError> {
    module.run_passes(pipeline, None).map_err(CompileError::internal)
}
