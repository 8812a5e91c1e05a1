//! `anywarp stages`

use std::io::{self, Write};

use anyhow::{Result, bail};
use anywarp::{Compiler, Options, Reflection, Stage};
use clap::Args;
use serde_json::{Value, json};

use crate::source::SourceOptions;
use crate::{progress, report};

const EXAMPLES: &str = "\
Examples:
  anywarp stages saxpy.cu
  anywarp stages saxpy.cu --target gfx942 --show asm";

/// What `--show` calls the assembly, as `compile --emit` does.
const ASSEMBLY: &str = "asm";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Stages {
    /// cpu (this host), a CPU level such as x86-64-v3, sm_90, gfx942, metal and so on
    #[arg(long, value_name = "T", default_value = "cpu")]
    target: String,
    /// Compile only this kernel
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// Print the IR after the stage of this name, or the assembly for `asm`
    #[arg(long, value_name = "STAGE", conflicts_with = "json")]
    show: Option<String>,
    /// Print JSON, with every stage's IR and the assembly
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    source: SourceOptions,
}

impl Stages {
    /// The stages before a failure are printed too.
    pub fn execute(self) -> Result<()> {
        let (target, source) = (self.target.parse()?, self.source.read(&self.kernel)?);
        let compiler = Compiler::new(&Options::new())?;
        let progress = progress::begin(&compiler, self.source.file.display(), 2);
        let seen = compiler.reflect(source, &target, self.kernel.as_deref())?;
        drop(progress);
        match &self.show {
            Some(name) => show(&seen, name)?,
            None if self.json => report::print(|out| writeln!(out, "{:#}", to_json(&seen)))?,
            None => report::print(|out| write_times(out, &seen))?,
        }
        Ok(seen.assembly().map(drop)?)
    }
}

fn show(seen: &Reflection, name: &str) -> Result<()> {
    let with_ir = || seen.stages().iter().filter_map(|stage| Some((stage, stage.ir()?)));
    if name != ASSEMBLY && with_ir().any(|(stage, _)| stage.name() == name) {
        return report::print(|out| {
            let mut named = with_ir().filter(|(stage, _)| stage.name() == name);
            named.try_for_each(|(stage, ir)| write!(out, "; after {}\n{ir}", title(stage)))
        });
    }
    let assembly = seen.assembly()?;
    if name == ASSEMBLY {
        return report::print(|out| out.write_all(assembly.as_bytes()));
    }
    let mut names = Vec::new();
    for name in with_ir().map(|(stage, _)| stage.name()).chain([ASSEMBLY]) {
        names.extend((!names.contains(&name)).then_some(name));
    }
    bail!("there is nothing to show for `{name}`; the choices are: {}", names.join(", "))
}

fn title(stage: &Stage) -> String {
    format!("{} {}", stage.name(), stage.subject().unwrap_or_default().escape_debug())
        .trim_end()
        .into()
}

fn milliseconds(stage: &Stage) -> f64 {
    stage.time().as_secs_f64() * 1e3
}

fn write_times(out: &mut dyn Write, seen: &Reflection) -> io::Result<()> {
    writeln!(out, "target {}", seen.target())?;
    for stage in seen.stages() {
        writeln!(out, "{:9.2} ms  {}", milliseconds(stage), title(stage))?;
    }
    writeln!(out, "{:9.2} ms  in all", seen.stages().iter().map(milliseconds).sum::<f64>())
}

fn stage_json(stage: &Stage) -> Value {
    let subject = stage.subject().unwrap_or_default();
    json!({"name": stage.name(), "subject": subject, "ms": milliseconds(stage), "ir": stage.ir()})
}

fn to_json(seen: &Reflection) -> Value {
    json!({
        "target": seen.target().to_string(),
        "stages": seen.stages().iter().map(stage_json).collect::<Value>(),
        "assembly": seen.assembly().ok(),
    })
}
