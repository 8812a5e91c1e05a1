//! `anywarp run`

use std::ffi::OsString;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::time::Instant;

use anyhow::{Context, Result};
use anywarp::{Device, Extent, Kernel, Launch};
use clap::Args;

use crate::arguments::Arguments;
use crate::output::Outputs;
use crate::report::{self, not_in_this_release};
use crate::source::SourceOptions;
use crate::{environment, supervisor};

const ARGUMENT_FORMS: &str = "\
Each ARG is one of:
  42  -0x1f  2.5  inf  true     a scalar, typed by its parameter
  {1,2.5,{3,4}}                 a struct or vector by value
  in:x.npy                      an array that is read
  inout:y.npy                   an array that is read, and written back on success
  out:z.npy:DTYPE:COUNT         an array that starts as zeros, and is written on success
  [1,2,3]  zeros:N  iota:N      an array with no file, printed afterwards unless it is const
  int32:[1,2]  zeros:int32:N    the same, where the pointer does not tell the type
  local:BYTES                   an OpenCL __local pointer
  null                          a null pointer

Example:
  anywarp run saxpy.cu --kernel saxpy --grid 1 --block 32 -- 3 2.5 '[1,2,3]' zeros:3";

#[derive(Args)]
#[command(after_help = ARGUMENT_FORMS)]
pub struct Run {
    /// The kernel's name, or its symbol
    #[arg(long, value_name = "NAME")]
    kernel: String,
    /// How many blocks to run
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = extent, allow_hyphen_values = true)]
    grid: Extent,
    /// How many threads each block has
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = extent, allow_hyphen_values = true)]
    block: Extent,
    /// Dynamic shared memory per block
    #[arg(long, value_name = "BYTES", default_value_t = 0, allow_negative_numbers = true)]
    shared: usize,
    /// Where to run; see `anywarp devices`
    #[arg(long, default_value = "cpu")]
    device: String,
    /// After the launch that gives the results, time N more
    #[arg(long, value_name = "N", default_value_t = 0, allow_negative_numbers = true)]
    repeat: u32,
    /// Print only the times, as JSON, on standard output
    #[arg(long)]
    json: bool,
    #[arg(long = "const", hide = true, value_name = "INDEX|NAME")]
    constants: Vec<String>,
    #[arg(long, hide = true)]
    check: bool,
    #[command(flatten)]
    source: SourceOptions,
    /// One for each of the kernel's parameters
    #[arg(last = true, value_name = "ARG", help_heading = None::<&str>)]
    arguments: Vec<OsString>,
}

struct Times {
    compile_ms: f64,
    cache_hit: bool,
    launch_ms: Vec<f64>,
}

impl Run {
    pub fn execute(self) -> Result<()> {
        self.refuse_later_features()?;
        // Files change last, after the device is closed, so that no other failure can follow.
        self.launch_and_stage()?.commit()
    }

    fn launch_and_stage(&self) -> Result<Outputs> {
        let source = self.source.read()?;
        let launch = Launch::new(self.grid, self.block).shared_bytes(self.shared);

        let opened = Instant::now();
        let device = Device::open(&self.device)?;
        let module = device.load(source)?;
        report::warnings(module.program().warnings());
        let kernel = module.kernel(&self.kernel)?;
        kernel.prepare(launch)?;
        let compile_ms = milliseconds_since(opened);
        report::warnings(&kernel.warnings());

        let mut outputs = Outputs::new(&self.source.file);
        let language = self.source.language()?;
        let arguments =
            Arguments::read(&self.arguments, kernel.signature(), language, &device, &mut outputs)?;
        let list = arguments.list();
        supervisor::blame_kernel(&kernel.signature().name);
        timed_launch(&kernel, launch, &list)?;
        arguments.warn_of_overruns()?;
        arguments.stage(&mut outputs)?;
        self.print_arrays(&arguments)?;

        let launch_ms = (1..=self.repeat).map(|count| {
            timed_launch(&kernel, launch, &list).with_context(|| format!("timed launch {count}"))
        });
        let launch_ms = launch_ms.collect::<Result<_>>()?;
        let times =
            Times { compile_ms, cache_hit: device.compiler().compilations() == 0, launch_ms };
        report::print(|out| if self.json { times.write_json(out) } else { times.write_text(out) })?;
        Ok(outputs)
    }

    fn refuse_later_features(&self) -> Result<()> {
        let features = [
            (!self.constants.is_empty(), "--const"),
            (self.check, "--check"),
            (environment::asks_for_checking(), "checking (ANYWARP_CHECK)"),
        ];
        let wanted = features.into_iter().find(|&(is_wanted, _)| is_wanted);
        wanted.map_or(Ok(()), |(_, name)| Err(not_in_this_release(name)))
    }

    fn print_arrays(&self, arguments: &Arguments) -> Result<()> {
        if !self.json {
            return report::print(|out| arguments.print(out, io::stdout().is_terminal()));
        }
        let mut stderr = BufWriter::new(io::stderr());
        let printed = arguments.print(&mut stderr, io::stderr().is_terminal());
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
        let mut sorted = self.launch_ms.clone();
        sorted.sort_by(f64::total_cmp);
        let (Some(best), count) = (sorted.first(), sorted.len()) else { return Ok(()) };
        let median = sorted[(count - 1) / 2].midpoint(sorted[count / 2]);
        writeln!(out, "compile: {:.1} ms (cache {})", self.compile_ms, self.cache())?;
        writeln!(out, "launch: {median:.4} ms (median of {count}), {best:.4} ms at best")
    }
}

fn timed_launch(kernel: &Kernel, launch: Launch, list: &[anywarp::Argument<'_>]) -> Result<f64> {
    let started = Instant::now();
    // SAFETY: nothing here reads a buffer during a launch. Staying inside the buffers is up to the
    // user's kernel, as in any program that they run; `supervisor` reports one that crashes.
    unsafe { kernel.launch(launch, list) }?;
    Ok(milliseconds_since(started))
}

fn milliseconds_since(start: Instant) -> f64 {
    start.elapsed().as_secs_f64() * 1e3
}

fn extent(text: &str) -> Result<Extent, String> {
    let size = |size: &str| {
        size.trim().parse().map_err(|_| format!("`{size}` is not a whole number below 2^32"))
    };
    let sizes = text.split(',').map(size).collect::<Result<Vec<u32>, _>>()?;
    Extent::try_from(sizes.as_slice()).map_err(|error| error.to_string())
}
