//! Runs one piglit file, unedited, and judges it.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use anywarp::{
    Argument, Device, ErrorKind, Extent, Language, Launch, Module, Signature, Source, Type,
    UntypedBuffer,
};

use crate::errata;
use crate::header::{Header, Section};
use crate::values::Values;

/// An output starts as this, so that a kernel which writes nothing cannot pass for writing zeros.
const UNWRITTEN: u8 = 0xa5;
const LARGEST_CHOSEN_BLOCK: u32 = 256;
/// This permits flushing subnormals to zero, and a device is free not to.
const MAY_FLUSH: &str = "-cl-denorms-are-zero";

/// From best to worst.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Passed,
    /// Uses images, or is only for AMD's devices.
    Excluded(String),
    /// Needs something that anywarp lacks, and that this names.
    Refused(String),
    /// Ended in any other error.
    Failed(String),
    Wrong(String),
}

/// The name and verdict of each of the file's tests.
pub fn run_file(device: &Device, path: &Path) -> Vec<(String, Verdict)> {
    let Header { config, tests } = Header::read(path).unwrap();
    let module = source(path, &config).and_then(|source| Ok(device.load(source)?));
    let run = |test: &Section| match (config.get("device_regex"), &module) {
        (Some(pattern), _) => Verdict::Excluded(format!("only for devices named {pattern}")),
        (_, Err(error)) => judge(error),
        (_, Ok(module)) => run_test(device, module, test).unwrap_or_else(|error| judge(&error)),
    };
    tests.iter().map(|test| (test.get("name").unwrap_or_default().into(), run(test))).collect()
}

fn judge(error: &anyhow::Error) -> Verdict {
    match error.downcast_ref::<anywarp::Error>().map(anywarp::Error::kind) {
        Some(ErrorKind::Unsupported | ErrorKind::InvalidLaunch) => {
            let message = error.to_string();
            let reason = message.split_once("error: ").map_or(message.as_str(), |(_, rest)| rest);
            let reason = reason.lines().next().unwrap_or_default().to_owned();
            let needs_images = ["image", "sampler"].iter().any(|it| reason.contains(it));
            if needs_images { Verdict::Excluded(reason) } else { Verdict::Refused(reason) }
        }
        _ => Verdict::Failed(format!("{error:#}")),
    }
}

fn source(path: &Path, config: &Section) -> Result<Source> {
    let named = config.get("program_source_file").map(|name| path.with_file_name(name));
    let mut source = Source::file_as(named.as_deref().unwrap_or(path), Language::OpenCl)?;
    let version: u32 = config.get("clc_version_min").unwrap_or("10").parse()?;
    source = source.standard(if version <= 12 { "CL1.2" } else { "CL3.0" });
    Ok(source.option_line(config.get("build_options").unwrap_or_default()))
}

fn run_test(device: &Device, module: &Module, test: &Section) -> Result<Verdict> {
    let kernel = module.kernel(test.get("kernel_name").context("no kernel_name")?)?;
    let launch = launch(test, kernel.signature())?;
    // Before the arguments are read, so that it is anywarp that refuses images and samplers.
    kernel.prepare(launch)?;

    let read = |key| test.all(key).map(Values::parse).collect::<Result<Vec<_>>>();
    let (inputs, mut outputs) = (read("arg_in")?, read("arg_out")?);
    ensure!(!outputs.is_empty(), "the test checks nothing");
    errata::correct(&kernel.signature().name, test, &mut outputs)?;
    let mut bound: Vec<(&Type, &Values, Option<UntypedBuffer>)> = Vec::new();
    for (index, parameter) in kernel.signature().parameters.iter().enumerate() {
        let input = inputs.iter().find(|values| values.index == index);
        let values = input.or(outputs.iter().find(|values| values.index == index));
        let values = values.with_context(|| format!("no argument {index}"))?;
        let buffer = match parameter.ty {
            // An OpenCL buffer has no type of its own, so it takes that of the pointer.
            Type::Pointer { element, .. } if values.is_buffer && !values.is_null => {
                let mut buffer = device.zeros_untyped(element, values.bytes.len())?;
                buffer.modify(|bytes| match input {
                    Some(input) => bytes.copy_from_slice(&input.bytes),
                    None => bytes.fill(UNWRITTEN),
                })?;
                Some(buffer)
            }
            _ => None,
        };
        bound.push((&parameter.ty, values, buffer));
    }
    let arguments = bound.iter().map(|(ty, values, buffer)| argument(ty, values, buffer.as_ref()));
    let arguments: Vec<Argument<'_>> = arguments.collect();
    // SAFETY: the buffers have the sizes that the kernel's author gave them.
    unsafe { kernel.launch(launch, &arguments) }?;

    let may_flush = test.get("build_options").is_some_and(|options| options.contains(MAY_FLUSH));
    let mut verdict = Verdict::Passed;
    for expected in &outputs {
        let buffer = bound.get(expected.index).and_then(|(_, _, buffer)| buffer.as_ref());
        let buffer = buffer.context("an output is not a buffer")?;
        let actual = buffer.read(<[u8]>::to_vec)?;
        verdict = verdict.max(match expected.difference(&actual) {
            None => Verdict::Passed,
            Some(_) if may_flush && expected.difference(&expected.flushed(&actual)).is_none() => {
                Verdict::Refused(format!(
                    "it relies on {MAY_FLUSH}, and subnormals are always kept"
                ))
            }
            Some(difference) => Verdict::Wrong(difference),
        });
    }
    Ok(verdict)
}

fn argument<'a>(ty: &Type, values: &'a Values, buffer: Option<&'a UntypedBuffer>) -> Argument<'a> {
    match (ty, buffer) {
        (_, Some(buffer)) => buffer.into(),
        (Type::Local { .. }, _) if values.is_null => Argument::local(values.bytes.len()),
        (Type::Pointer { .. }, _) if values.is_null => Argument::null(),
        (&Type::Scalar(scalar), _) if scalar.size() == values.bytes.len() as u64 => {
            let bits = values.bytes.iter().rfold(0, |high, &byte| high << 8 | u128::from(byte));
            Argument::scalar_bits(scalar, bits)
        }
        _ => Argument::bytes(&values.bytes),
    }
}

fn launch(test: &Section, kernel: &Signature) -> Result<Launch> {
    let dimensions: usize = test.get("dimensions").unwrap_or("1").parse()?;
    let sizes = |text: &str| -> Result<Vec<u32>> {
        text.split_whitespace().take(dimensions).map(|size| Ok(size.parse()?)).collect()
    };
    let items = sizes(test.get("global_size").unwrap_or("1 1 1"))?;
    let block = match (test.get("local_size"), kernel.required_block) {
        (Some(given), _) => sizes(given)?,
        (None, Some(required)) => required[..dimensions].into(),
        (None, None) if errata::races_in_a_block(&kernel.name) => vec![1; dimensions],
        (None, None) => largest_block(&items),
    };
    let pairs = || items.iter().zip(&block);
    ensure!(pairs().all(|(n, size)| n.checked_rem(*size) == Some(0)), "uneven local_size");
    let grid: Vec<u32> = pairs().map(|(n, size)| n / size).collect();
    let mut offset = [0; 3];
    for (axis, start) in
        sizes(test.get("global_offset").unwrap_or_default())?.into_iter().enumerate()
    {
        offset[axis] = start.into();
    }
    Ok(Launch::new(Extent::try_from(&grid[..])?, Extent::try_from(&block[..])?)
        .global_offset(offset))
}

/// The largest block that divides the work, filling x first.
fn largest_block(items: &[u32]) -> Vec<u32> {
    let mut room = LARGEST_CHOSEN_BLOCK;
    let choose = |&count: &u32| {
        let size = (1..=room).rfind(|size| count % size == 0).unwrap_or(1);
        room /= size;
        size
    };
    items.iter().map(choose).collect()
}
