//! Times the Metal back end beside NVIDIA's, from one unit to a metallib and to PTX.
//!
//! `cargo run --release -p anywarp-compiler --example metal_beside_ptx -- bench/kernels/*.cu`

use std::error::Error;
use std::io::Write;
use std::time::{Duration, Instant};

use anywarp_core::{ImageJob, Language, Target, Unit, UnitJob};

/// The two alternate, and each is given its fastest round.
const ROUNDS: usize = 30;

fn main() -> Result<(), Box<dyn Error>> {
    let paths: Vec<_> = std::env::args().skip(1).collect();
    if paths.is_empty() {
        return Err("usage: FILE.cu...".into());
    }
    let mut out = std::io::stdout();
    writeln!(out, "{:>10} {:>10} {:>6}", "metal (ms)", "sm_90 (ms)", "ratio")?;
    for path in paths {
        let (unit, _) = anywarp_compiler::compile_unit(&UnitJob {
            language: Language::Cuda,
            path: path.as_str().into(),
            working_directory: std::env::current_dir()?.into(),
            source: std::fs::read(&path)?,
            options: Default::default(),
            domain: Default::default(),
            links: Default::default(),
        })?;
        let jobs = [job(&unit, "metal")?, job(&unit, "sm_90")?];
        let mut fastest = [Duration::MAX; 2];
        for _ in 0..ROUNDS {
            for (job, fastest) in jobs.iter().zip(&mut fastest) {
                let start = Instant::now();
                anywarp_compiler::compile_image(job)?;
                *fastest = start.elapsed().min(*fastest);
            }
        }
        let [metal, ptx] = fastest.map(|time| time.as_secs_f64() * 1e3);
        writeln!(out, "{metal:10.2} {ptx:10.2} {:6.2}  {path}", metal / ptx)?;
    }
    Ok(())
}

fn job(unit: &Unit, target: &str) -> Result<ImageJob, Box<dyn Error>> {
    let target = Target::parse(target).ok_or("unknown target")?;
    Ok(ImageJob {
        kernels: (0..unit.kernels.len() as u32).collect(),
        unit: unit.clone(),
        target,
        facts: Default::default(),
        emit: target.loaded_form(),
        runtime: None,
        vendor: Default::default(),
    })
}
