//! Prints the code of a kernel's image for one block shape, and the time of each stage.
//!
//! `cargo run --example show_cpu_code -- FILE X,Y,Z x86-64-v3 asm|llvm-ir|stages`
//!
//! `stages` also shows the scalar kernel that the vectoriser starts from.

use std::error::Error;
use std::io::Write;
use std::path::Path;

use anywarp_core::{CpuLevel, Emit, Facts, ImageJob, Language, Target, UnitJob};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [path, block, level, form] = &arguments[..] else {
        return Err("usage: FILE X,Y,Z LEVEL asm|llvm-ir|stages".into());
    };
    let detail = if form == "stages" { tracing::Level::TRACE } else { tracing::Level::DEBUG };
    tracing_subscriber::fmt().with_max_level(detail).with_writer(std::io::stderr).init();

    let language = match Path::new(path).extension().and_then(|extension| extension.to_str()) {
        Some("cu") => Language::Cuda,
        Some("hip") => Language::Hip,
        Some("cl") => Language::OpenCl,
        _ => Language::LlvmIr,
    };
    let (unit, _) = anywarp_compiler::compile_unit(&UnitJob {
        language,
        path: path.into(),
        working_directory: std::env::current_dir()?.into(),
        source: std::fs::read(path)?,
        options: Default::default(),
        domain: Default::default(),
        links: Default::default(),
    })?;
    let block: Vec<u32> = block.split(',').map(str::parse).collect::<Result<_, _>>()?;
    let level = CpuLevel::ALL.into_iter().find(|known| known.name() == level);
    let image = anywarp_compiler::compile_image(&ImageJob {
        kernels: (0..unit.kernels.len() as u32).collect(),
        unit,
        target: Target::Cpu(level.ok_or("unknown CPU level")?),
        facts: Facts::of_block(Some(block.try_into().map_err(|_| "a block has three extents")?)),
        emit: if form == "asm" { Emit::Assembly } else { Emit::LlvmIr },
        runtime: None,
        vendor: Default::default(),
    })?;
    Ok(std::io::stdout().write_all(&image.code)?)
}
