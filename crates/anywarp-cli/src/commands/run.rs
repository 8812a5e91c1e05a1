//! `anywarp run`

use std::io::{self, BufWriter, IsTerminal, Write};

use anyhow::{Context, Result};
use anywarp::Options;
use clap::Args;

use crate::arguments::Arguments;
use crate::invocation::{ARGUMENT_FORMS, Invocation, Manner};
use crate::output::Outputs;
use crate::report::{self, usage};
use crate::{environment, timer};

const EXAMPLES: &str = "\
Examples:
  anywarp run saxpy.cu --kernel saxpy --grid 1 --block 32 -- 3 2.5 '[1,2,3]' zeros:3
  anywarp run saxpy.cu --kernel saxpy --grid 4 --block 256 -- 1000 2.5 in:x.npy inout:y.npy
  anywarp run saxpy.cu --kernel saxpy --grid 1 --block 32 --check -- 3 2.5 iota:3 zeros:3";

#[derive(Args)]
#[command(after_help = format!("{ARGUMENT_FORMS}\n\n{EXAMPLES}"))]
pub struct Run {
    /// Find bad memory accesses, data races and misused barriers, on the CPU [env: ANYWARP_CHECK]
    #[arg(long, display_order = 100)]
    check: bool,
    /// After the launch that gives the results, time N more
    #[arg(long, value_name = "N", default_value_t = 0, allow_negative_numbers = true)]
    #[arg(display_order = 100)]
    repeat: u32,
    /// Print only the times, as JSON, on standard output, and move the rest to standard error
    #[arg(long, display_order = 100)]
    json: bool,
    #[command(flatten)]
    pub invocation: Invocation,
}

struct Times {
    compile_ms: f64,
    cache_hit: bool,
    launch_ms: Vec<f64>,
}

impl Run {
    pub fn execute(self) -> Result<()> {
        if self.check && !self.invocation.names_cpu() {
            return Err(usage("--check runs a kernel on the CPU, so it takes no other --device"));
        }
        // Files change last, after the device is closed, so that no other failure can follow.
        self.launch_and_stage()?.commit()
    }

    fn launch_and_stage(&self) -> Result<Outputs> {
        let manner = Manner {
            options: if self.check { Options::new().check(true) } else { Options::new() },
            constants: &self.invocation.constants,
            folds_all: false,
            is_checked: self.check || environment::asks_for_checking(),
            keeps_stdout: self.json,
            needs_kernel: self.check.then_some("--check is for kernels"),
        };
        let source = self.invocation.read_source(&manner)?;
        let mut ready = self.invocation.get_ready(source, &manner)?;
        let result = ready.call()?;
        if ready.arguments.warn_of_overruns()? {
            report::advise();
        }
        ready.arguments.stage(&mut ready.outputs)?;
        self.print_results(&ready.arguments, result)?;

        let times = Times {
            launch_ms: ready.time(self.repeat)?,
            compile_ms: ready.compile_time.as_secs_f64() * 1e3,
            cache_hit: ready.device.compiler().compilations() == 0,
        };
        ready.close()?;
        drop(ready.diversion);
        report::print(|out| if self.json { times.write_json(out) } else { times.write_text(out) })?;
        Ok(ready.outputs)
    }

    fn print_results(&self, arguments: &Arguments, result: Option<String>) -> Result<()> {
        let print = |out: &mut dyn Write, abridge| {
            arguments.print(out, abridge)?;
            result.iter().try_for_each(|line| writeln!(out, "{line}"))
        };
        if !self.json {
            return report::print(|out| print(out, io::stdout().is_terminal()));
        }
        let mut stderr = BufWriter::new(io::stderr());
        let printed = print(&mut stderr, io::stderr().is_terminal());
        printed.and_then(|()| stderr.flush()).context("cannot write to standard error")
    }
}

impl Times {
    fn cache(&self) -> &'static str {
        if self.cache_hit { "hit" } else { "miss" }
    }

    fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let launch_ms: Vec<String> = self.launch_ms.iter().map(|ms| format!("{ms:.6}")).collect();
        writeln!(
            out,
            r#"{{"compile_ms": {:.6}, "cache": "{}", "launch_ms": [{}]}}"#,
            self.compile_ms,
            self.cache(),
            launch_ms.join(", ")
        )
    }

    /// Writes nothing unless launches were timed.
    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let Some((median, best)) = timer::median_and_best(&self.launch_ms) else { return Ok(()) };
        let count = self.launch_ms.len();
        writeln!(out, "compile: {:.1} ms (cache {})", self.compile_ms, self.cache())?;
        writeln!(out, "launch: {median:.4} ms (median of {count}), {best:.4} ms at best")
    }
}
