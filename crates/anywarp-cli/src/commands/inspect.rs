//! `anywarp inspect`

use std::io::{self, Write};

use anyhow::Result;
use anywarp::{
    BundleInfo, Compiler, Extent, Field, FunctionSignature, Global, Options, Parameter, Program,
    Remark, Scalar, Signature, Target, Type,
};
use clap::Args;
use serde_json::{Value, json};

use crate::invocation::extent;
use crate::source::SourceOptions;
use crate::{progress, report};

const EXAMPLES: &str = "\
Examples:
  anywarp inspect saxpy.cu --block 256
  anywarp inspect saxpy.cu --json";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Inspect {
    /// Print JSON, with the layout of every parameter
    #[arg(long)]
    json: bool,
    /// Explain the CPU's code for this block, in place of the general code
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = extent)]
    block: Option<Extent>,
    /// Leave out what is slow on the CPU, which takes time to find in a large file
    #[arg(long, conflicts_with = "block")]
    brief: bool,
    #[command(flatten)]
    source: SourceOptions,
}

impl Inspect {
    pub fn execute(self) -> Result<()> {
        let source = self.source.read([])?;
        let compiler = Compiler::new(&Options::new())?;
        let progress = progress::begin(&compiler, self.source.file.display(), 1);
        let program = compiler.build(source)?;
        progress.expect_more(program.kernels().len());
        report::warnings(program.warnings());
        let is_source = program.bundle_info().is_none() && program.image_targets().is_none();
        let explain = |kernel: &Signature| {
            (is_source && !self.brief).then(|| program.explain(&kernel.symbol, self.block))
        };
        let explanations = Vec::from_iter(program.kernels().iter().map(explain));
        drop(progress);
        let mut errors = explanations.iter().flatten().filter_map(|it| it.as_ref().err());
        if let Some(error) = errors.find(|error| !is_refusal(error)) {
            return Err(error.clone().into());
        }
        report::print(|out| match self.json {
            true => writeln!(out, "{:#}", program_json(&program, &explanations)),
            false => write_text(out, &program, &explanations),
        })
    }
}

/// For one kernel. A kernel that the CPU refuses may still suit a GPU, so that is no failure.
type Explanation = Option<anywarp::Result<Vec<Remark>>>;

fn is_refusal(error: &anywarp::Error) -> bool {
    !error.diagnostics().is_empty() && error.kind() != anywarp::ErrorKind::Internal
}

fn write_explanation(out: &mut dyn Write, explanation: &Explanation) -> io::Result<()> {
    match explanation {
        None => Ok(()),
        Some(Ok(remarks)) if remarks.is_empty() => writeln!(out, "  fully vectorised on the CPU"),
        Some(Ok(remarks)) => remarks.iter().try_for_each(|it| writeln!(out, "  slow: {it}")),
        Some(Err(error)) => {
            let reason = error.to_string();
            writeln!(out, "  not for the CPU: {}", reason.lines().next().unwrap_or_default())
        }
    }
}

fn explanation_json(explanation: &Explanation) -> Value {
    let remark_json = |remark: &Remark| {
        let location = remark.location();
        json!({
            "kind": remark.kind(),
            "location": location.map(|at| json!({"file": at.file, "line": at.line, "column": at.column})),
            "message": remark.message(),
        })
    };
    match explanation {
        None => Value::Null,
        Some(Ok(remarks)) => json!({"slow": remarks.iter().map(remark_json).collect::<Value>()}),
        Some(Err(error)) => json!({"error": error.to_string()}),
    }
}

/// Those that a bundle or an image has code for, or that a source can be compiled for.
fn target_names(program: &Program) -> Vec<String> {
    if let Some(targets) = program.image_targets() {
        return targets.into();
    }
    let all = || Target::all().iter().map(Target::to_string).collect();
    program.bundle_info().map_or_else(all, |bundle| bundle.targets.clone())
}

fn write_bundle(out: &mut dyn Write, bundle: &BundleInfo) -> io::Result<()> {
    let ir = if bundle.has_ir { "with" } else { "without" };
    writeln!(out, "bundle in format {}, from {}, {ir} IR", bundle.format, bundle.producer)?;
    bundle.blocks.iter().try_for_each(|[x, y, z]| writeln!(out, "  code for --block {x},{y},{z}"))
}

fn bundle_json(bundle: &BundleInfo) -> Value {
    json!({
        "format": bundle.format,
        "producer": bundle.producer,
        "kernels": bundle.kernels,
        "blocks": bundle.blocks,
        "has_ir": bundle.has_ir,
    })
}

fn write_text(
    out: &mut dyn Write,
    program: &Program,
    explanations: &[Explanation],
) -> io::Result<()> {
    program.bundle_info().map_or(Ok(()), |bundle| write_bundle(out, bundle))?;
    if program.kernels().is_empty() && program.functions().is_empty() {
        writeln!(out, "no kernels")?;
    }
    for (kernel, explanation) in program.kernels().iter().zip(explanations) {
        writeln!(out, "kernel {kernel}")?;
        if let Some(location) = &kernel.location {
            writeln!(out, "  defined at {location}")?;
        }
        if kernel.symbol != kernel.name {
            writeln!(out, "  symbol {}", kernel.symbol)?;
        }
        if program.bundle_info().is_some_and(|bundle| !bundle.kernels.contains(&kernel.symbol)) {
            writeln!(out, "  not compiled")?;
        }
        if let Some([x, y, z]) = kernel.required_block {
            writeln!(out, "  requires --block {x},{y},{z}")?;
        }
        if let Some(threads) = kernel.max_block_threads {
            writeln!(out, "  at most {threads} threads in a block")?;
        }
        write_explanation(out, explanation)?;
    }
    for function in program.functions() {
        writeln!(out, "function {function}")?;
        if function.symbol != function.name {
            writeln!(out, "  symbol {}", function.symbol)?;
        }
    }
    for global in program.globals() {
        writeln!(out, "global {} ({} bytes): {}", global.name, global.size, global.type_name)?;
    }
    writeln!(out, "targets {}", target_names(program).join(" "))
}

fn program_json(program: &Program, explanations: &[Explanation]) -> Value {
    json!({
        "kernels": program.kernels().iter().zip(explanations).map(kernel_json).collect::<Value>(),
        "functions": program.functions().iter().map(function_json).collect::<Value>(),
        "globals": program.globals().iter().map(global_json).collect::<Value>(),
        "targets": target_names(program),
        "bundle": program.bundle_info().map(bundle_json),
    })
}

fn kernel_json((kernel, explanation): (&Signature, &Explanation)) -> Value {
    json!({
        "name": kernel.name,
        "symbol": kernel.symbol,
        "location": kernel.location.as_ref().map(|at| json!({"file": at.file, "line": at.line})),
        "parameters": kernel.parameters.iter().map(parameter_json).collect::<Value>(),
        "required_block": kernel.required_block,
        "max_block_threads": kernel.max_block_threads,
        "cpu": explanation_json(explanation),
    })
}

fn function_json(function: &FunctionSignature) -> Value {
    json!({
        "name": function.name,
        "symbol": function.symbol,
        "location": function.location.as_ref().map(|at| json!({"file": at.file, "line": at.line})),
        "type": function.type_name,
    })
}

fn global_json(global: &Global) -> Value {
    json!({
        "name": global.name,
        "symbol": global.symbol,
        "type": global.type_name,
        "size": global.size,
        "read_only": global.read_only,
        "layout": layout_json(&global.ty),
    })
}

fn parameter_json(parameter: &Parameter) -> Value {
    json!({
        "name": parameter.name,
        "type": parameter.type_name,
        "offset": parameter.offset,
        "align": parameter.align,
        "layout": layout_json(&parameter.ty),
    })
}

fn field_json(field: &Field) -> Value {
    json!({"name": field.name, "offset": field.offset, "layout": layout_json(&field.ty)})
}

fn layout_json(ty: &Type) -> Value {
    let mut layout = match ty {
        Type::Scalar(scalar) => json!({"kind": "scalar", "dtype": scalar.name()}),
        Type::Pointer { slice_of: Some(element), read_only, .. } => {
            json!({"kind": "slice", "element": layout_json(element), "read_only": read_only})
        }
        Type::Pointer { element, read_only, .. } => {
            json!({"kind": "pointer", "dtype": element.map(Scalar::name), "read_only": read_only})
        }
        Type::Local { .. } => json!({"kind": "local"}),
        Type::Vector { element, count, .. } => {
            json!({"kind": "vector", "dtype": element.name(), "count": count})
        }
        Type::Array { element, count, .. } => {
            json!({"kind": "array", "element": layout_json(element), "count": count})
        }
        Type::Struct { fields, .. } => {
            let fields = fields.as_ref().map(|all| all.iter().map(field_json).collect::<Value>());
            json!({"kind": "struct", "fields": fields})
        }
        Type::Opaque { .. } => json!({"kind": "opaque"}),
        _ => json!({"kind": "other"}),
    };
    layout["size"] = ty.size().into();
    layout
}
