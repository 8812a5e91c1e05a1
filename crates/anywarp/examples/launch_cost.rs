//! Prints the time of a launch that does next to nothing, for each way of finding its code.
//!
//! `cargo run --release --example launch_cost`

use std::io::Write;
use std::time::Instant;

use anywarp::{Argument, Device, Launch, Options, Source, constant};

const SOURCE: &str = "
    __global__ void empty() {}
    __global__ void put(int n, float a, const float *table, float *out) { *out = n * a * *table; }";

const ROUNDS: u32 = 200;
const LAUNCHES: u32 = 10_000;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut report = std::io::stdout();
    writeln!(report, "{:<24}{:>8}{:>8}", "ns per launch", "off", "on")?;
    for (label, name, constants) in [
        ("no arguments", "empty", 0),
        ("four arguments", "put", 0),
        ("two constant scalars", "put", 2),
        ("and a constant array", "put", 3),
    ] {
        let [off, on] = [false, true].map(|is_on| nanoseconds(name, constants, is_on));
        writeln!(report, "{label:<24}{:>8.0}{:>8.0}", off?, on?)?;
    }
    Ok(())
}

/// The best round, with the first `constants` arguments marked.
fn nanoseconds(name: &str, constants: usize, specialize: bool) -> anywarp::Result<f64> {
    let device = Device::open_with("cpu", &Options::new().specialize(specialize))?;
    let kernel = device.load(Source::cuda(SOURCE))?.kernel(name)?;
    let (table, out) = (device.upload(&[2.0f32; 49])?, device.zeros::<f32>(1)?);
    let mut all: [Argument<'_>; 4] = [3.into(), 0.5f32.into(), (&table).into(), (&out).into()];
    all[..constants].iter_mut().for_each(|argument| *argument = constant(*argument));
    let arguments = &all[..kernel.signature().parameters.len()];
    let mut best = f64::INFINITY;
    for _ in 0..ROUNDS {
        let start = Instant::now();
        for _ in 0..LAUNCHES {
            // SAFETY: the kernel touches the first element of each buffer.
            unsafe { kernel.launch(Launch::new(1, 1), arguments)? };
        }
        best = best.min(start.elapsed().as_secs_f64() * 1e9 / f64::from(LAUNCHES));
    }
    Ok(best)
}
