//! `anywarp bench`
//!
//! Each kind of code has a device and arrays of its own. They take turns in short rounds, so that a
//! change in the machine's load falls on both.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use anyhow::Result;
use anywarp::{Options, Specialize};
use clap::Args;
use serde_json::{Value, json};

use crate::callee::Callee;
use crate::invocation::{ARGUMENT_FORMS, Invocation, Manner, Ready};
use crate::report::{self, usage};
use crate::{arguments, timer};

const EXAMPLES: &str = "\
Examples:
  anywarp bench saxpy.cu --kernel saxpy --grid 4 --block 256 -- 1000 2.5 iota:1000 zeros:1000
  anywarp bench saxpy.cu --kernel saxpy --grid 4 --block 256 --const n -- 1000 2.5 in:x.npy in:y.npy";

const ROUNDS: u32 = 10;
/// Without `--repeat`, a round is as many launches as take about this long, up to a limit.
const ROUND_TIME: Duration = Duration::from_millis(50);
const LONGEST_ROUND: u32 = 1000;

#[derive(Args)]
#[command(after_help = format!("{ARGUMENT_FORMS}\n\nNo file is written.\n\n{EXAMPLES}"))]
pub struct Bench {
    /// How many launches of each to time [default: about half a second's worth, 10 to 10,000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    #[arg(allow_negative_numbers = true, display_order = 100)]
    repeat: Option<u32>,
    /// Print JSON, with every launch's time
    #[arg(long, display_order = 100)]
    json: bool,
    #[command(flatten)]
    pub invocation: Invocation,
}

struct Contender {
    name: &'static str,
    ready: Ready,
    launch_ms: Vec<f64>,
}

impl Bench {
    pub fn execute(self) -> Result<()> {
        self.refuse_pipes()?;
        let constants = &self.invocation.constants;
        let (general, specialised) = (manner(&[], false), manner(constants, constants.is_empty()));
        let source = self.invocation.read_source(&general)?;
        let enter = |name, manner| -> Result<_> {
            let ready = self.invocation.get_ready(source.clone(), manner)?;
            ready.call()?;
            if ready.arguments.warn_of_overruns()? {
                report::advise();
            }
            Ok(Contender { name, ready, launch_ms: Vec::new() })
        };
        let mut contenders = [enter("general", &general)?, enter("specialised", &specialised)?];

        let count = self.repeat.map_or_else(|| fitting_count(&contenders[0].ready), Ok)?;
        for round in 0..ROUNDS {
            let launches = count / ROUNDS + u32::from(round < count % ROUNDS);
            for contender in &mut contenders {
                contender.launch_ms.extend(contender.ready.time(launches)?);
            }
        }
        let results = contenders.iter().map(Contender::result).collect::<Result<Vec<_>>>()?;
        contenders.iter().try_for_each(|contender| contender.ready.close())?;
        let speedup = results[0].median_ms / results[1].median_ms;
        report::print(|out| match self.json {
            true => {
                let [general, specialised] = [0, 1].map(|at| results[at].to_json());
                let all =
                    json!({"general": general, "specialised": specialised, "speedup": speedup});
                writeln!(out, "{all}")
            }
            false => write_table(out, &results, speedup, count),
        })
    }

    fn refuse_pipes(&self) -> Result<()> {
        // An argument that does not parse is refused later, with its parameter's name.
        let inputs = self.invocation.arguments.iter().flat_map(|it| arguments::input_files(it));
        match inputs.flatten().find(|path| path.metadata().is_ok_and(|it| !it.is_file())) {
            Some(path) => Err(usage(format_args!(
                "bench reads each input twice, so {} must be a plain file",
                path.display()
            ))),
            None => Ok(()),
        }
    }
}

/// Neither way lets automatic specialisation change the code while it is timed.
fn manner(constants: &[String], folds_all: bool) -> Manner<'_> {
    let specialize = if folds_all { Specialize::All } else { Specialize::Off };
    Manner {
        options: Options::new().specialize(specialize).check(false),
        constants,
        folds_all,
        is_checked: false,
        keeps_stdout: true,
        needs_kernel: Some("bench compares a kernel's variants"),
    }
}

fn fitting_count(ready: &Ready) -> Result<u32> {
    let started = Instant::now();
    ready.call()?;
    let in_a_round = ROUND_TIME.div_duration_f64(started.elapsed()) as u32;
    Ok(in_a_round.clamp(1, LONGEST_ROUND) * ROUNDS)
}

struct Timed<'a> {
    name: &'static str,
    launch_ms: &'a [f64],
    median_ms: f64,
    best_ms: f64,
    block: Option<[u32; 3]>,
    constants: Vec<String>,
}

impl Contender {
    /// What the code assumes is read from the kernel, since a bundle may hold less than was asked.
    fn result(&self) -> Result<Timed<'_>> {
        let (mut block, mut constants) = (None, Vec::new());
        if let Callee::Kernel(kernel, _) = &self.ready.callee
            && let Some(variant) =
                kernel.variants()?.into_iter().max_by_key(|it| (it.constants.len(), it.block))
        {
            let name = |&at: &usize| match kernel.signature().parameters.get(at) {
                Some(parameter) if !parameter.name.is_empty() => parameter.name.clone(),
                _ => at.to_string(),
            };
            (block, constants) = (variant.block, variant.constants.iter().map(name).collect());
        }
        let (median_ms, best_ms) = timer::median_and_best(&self.launch_ms).unwrap_or_default();
        Ok(Timed {
            name: self.name,
            launch_ms: &self.launch_ms,
            median_ms,
            best_ms,
            block,
            constants,
        })
    }
}

impl Timed<'_> {
    fn to_json(&self) -> Value {
        let Self { median_ms, best_ms, block, constants, launch_ms, .. } = self;
        json!({
            "median_ms": median_ms,
            "best_ms": best_ms,
            "block": block,
            "constants": constants,
            "launch_ms": launch_ms,
        })
    }

    fn assumptions(&self) -> String {
        let block = self.block.map(|[x, y, z]| format!("block {x}x{y}x{z}"));
        let all: Vec<_> = block.iter().chain(&self.constants).map(String::as_str).collect();
        if all.is_empty() { "nothing".into() } else { all.join(", ") }
    }
}

fn write_table(
    out: &mut dyn Write,
    rows: &[Timed<'_>],
    speedup: f64,
    count: u32,
) -> io::Result<()> {
    writeln!(out, "{:11} {:>12} {:>12}  assumes", "code", "median ms", "best ms")?;
    for row @ Timed { name, median_ms, best_ms, .. } in rows {
        writeln!(out, "{name:11} {median_ms:12.4} {best_ms:12.4}  {}", row.assumptions())?;
    }
    writeln!(
        out,
        "specialised is {speedup:.2} times as fast, by the medians of {count} launches each"
    )
}
