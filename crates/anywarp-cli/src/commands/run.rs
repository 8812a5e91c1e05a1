//! `anywarp run`

use std::ffi::OsString;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::time::Instant;

use anyhow::{Context, Result};
use anywarp::{Device, Extent, Launch, Options};
use clap::Args;

use crate::arguments::{Arguments, Builder};
use crate::callee::Callee;
use crate::output::Outputs;
use crate::printing::{self, Diversion};
use crate::report::{self, not_in_this_release, usage};
use crate::source::SourceOptions;
use crate::timer::Timer;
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
    /// The name or symbol of the kernel, or of the host function
    #[arg(long, visible_alias = "function", value_name = "NAME")]
    kernel: String,
    /// How many blocks to run; a kernel needs this and --block
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = extent, allow_hyphen_values = true)]
    grid: Option<Extent>,
    /// How many threads each block has
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = extent, allow_hyphen_values = true)]
    block: Option<Extent>,
    /// What OpenCL C's get_global_id counts from
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = offset, allow_hyphen_values = true)]
    global_offset: Option<[u64; 3]>,
    /// Dynamic shared memory per block
    #[arg(long, value_name = "BYTES", default_value_t = 0, allow_negative_numbers = true)]
    shared: usize,
    /// The size of the heap for malloc and new [default: 8 MiB]
    #[arg(long, value_name = "BYTES", allow_negative_numbers = true)]
    heap: Option<usize>,
    /// Room for one launch's printf calls [default: 8 MiB]
    #[arg(long, value_name = "BYTES", allow_negative_numbers = true)]
    printf_buffer: Option<usize>,
    /// Set a __device__ or __constant__ variable before the launch
    #[arg(long = "global", value_name = "NAME=ARG")]
    globals: Vec<OsString>,
    /// Where to run; see `anywarp devices`
    #[arg(long, default_value = "cpu")]
    device: String,
    /// After the launch that gives the results, time N more
    #[arg(long, value_name = "N", default_value_t = 0, allow_negative_numbers = true)]
    repeat: u32,
    /// How --repeat times a launch
    #[arg(long, value_enum, default_value_t)]
    timer: Timer,
    /// Print only the times, as JSON, on standard output, and move the rest to standard error
    #[arg(long)]
    json: bool,
    /// Compile this parameter's value into the kernel; give it again for more
    #[arg(long = "const", value_name = "INDEX|NAME")]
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
        // Bad usage is reported before any work, where the command line alone shows it.
        let is_for_host = (!self.source.is_compiled()).then(|| self.source.is_for_host());
        let launch = is_for_host.map(|is_for_host| self.launch(is_for_host?)).transpose()?;
        let source = self.source.read([&self.kernel])?;

        let opened = Instant::now();
        let device = Device::open_with(&self.device, &self.options())?;
        let program = device.compiler().build_for(source, &device.target())?;
        let is_for_host = program.bundle_info().is_some_and(|bundle| bundle.for_host);
        let launch = launch.map_or_else(|| self.launch(is_for_host), Ok)?;
        let diversion = (self.json && launch.is_none()).then(Diversion::begin).transpose()?;
        report::warnings(program.warnings());
        supervisor::blame(Some("a constructor"));
        let module = device.load_program(&program)?;
        supervisor::blame(None);
        let callee = Callee::find(&module, &self.kernel, launch)?;
        let constants = callee.constants(&self.constants)?;
        if constants.is_empty() {
            callee.prepare(None)?;
        }
        let mut compile_ms = milliseconds_since(opened);
        report::warnings(module.warnings());
        callee.report_warnings();

        let mut outputs = Outputs::new(self.source.files());
        let language = self.source.language_of(&program)?;
        let mut builder = Builder::new(language, &device, &mut outputs);
        self.globals.iter().try_for_each(|setting| builder.set_global(setting, &module))?;
        let mut arguments = builder.read(&self.arguments, &callee)?;
        constants.iter().try_for_each(|&index| arguments.mark_constant(index, &device))?;
        let list = arguments.list();
        if !constants.is_empty() {
            let started = Instant::now();
            callee.prepare(Some(&list))?;
            compile_ms += milliseconds_since(started);
            callee.report_warnings();
        }
        supervisor::blame(Some(&callee.subject()));
        let result = Callee::finish_call(callee.call(&list)?)?;
        arguments.warn_of_overruns()?;
        arguments.stage(&mut outputs)?;
        self.print_results(&arguments, result)?;

        let launch_ms = self.timer.repeat(self.repeat, &device, &callee, &list)?;
        let times =
            Times { compile_ms, cache_hit: device.compiler().compilations() == 0, launch_ms };
        supervisor::blame(Some(&format!("{} or a destructor", callee.subject())));
        device.close()?;
        printing::flush_c_streams()?;
        drop(diversion);
        report::print(|out| if self.json { times.write_json(out) } else { times.write_text(out) })?;
        Ok(outputs)
    }

    /// `None` for a host function.
    fn launch(&self, is_for_host: bool) -> Result<Option<Launch>> {
        if is_for_host {
            if self.timer == Timer::Device {
                return Err(usage("a host function is timed only on the wall clock"));
            }
            if self.global_offset.is_some() {
                return Err(usage("a host function has no global offset"));
            }
            let ones = [Extent::from(1), Extent::from([1; 2]), Extent::from([1; 3])];
            let is_single = self.grid.iter().chain(&self.block).all(|size| ones.contains(size));
            return (is_single && self.shared == 0).then_some(None).ok_or_else(|| {
                usage("a host function is called once, so it takes no --grid, --block or --shared")
            });
        }
        let (grid, block) =
            self.grid.zip(self.block).ok_or_else(|| usage("a kernel needs --grid and --block"))?;
        let launch = Launch::new(grid, block).shared_bytes(self.shared);
        Ok(Some(launch.global_offset(self.global_offset.unwrap_or_default())))
    }

    fn options(&self) -> Options {
        let options = Options::new().on_print(printing::sink(self.json));
        let options = self.heap.into_iter().fold(options, Options::heap_bytes);
        self.printf_buffer.into_iter().fold(options, Options::printf_bytes)
    }

    fn refuse_later_features(&self) -> Result<()> {
        let features = [
            (self.check, "--check"),
            (environment::asks_for_checking(), "checking (ANYWARP_CHECK)"),
        ];
        let wanted = features.into_iter().find(|&(is_wanted, _)| is_wanted);
        wanted.map_or(Ok(()), |(_, name)| Err(not_in_this_release(name)))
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
        let mut sorted = self.launch_ms.clone();
        sorted.sort_by(f64::total_cmp);
        let (Some(best), count) = (sorted.first(), sorted.len()) else { return Ok(()) };
        let median = sorted[(count - 1) / 2].midpoint(sorted[count / 2]);
        writeln!(out, "compile: {:.1} ms (cache {})", self.compile_ms, self.cache())?;
        writeln!(out, "launch: {median:.4} ms (median of {count}), {best:.4} ms at best")
    }
}

fn milliseconds_since(start: Instant) -> f64 {
    start.elapsed().as_secs_f64() * 1e3
}

pub fn extent(text: &str) -> Result<Extent, String> {
    let size = |size: &str| {
        size.trim().parse().map_err(|_| format!("`{size}` is not a whole number below 2^32"))
    };
    let sizes = text.split(',').map(size).collect::<Result<Vec<u32>, _>>()?;
    Extent::try_from(sizes.as_slice()).map_err(|error| error.to_string())
}

fn offset(text: &str) -> Result<[u64; 3], String> {
    let mut offset = [0; 3];
    for (axis, number) in text.split(',').enumerate() {
        let parsed = number.trim().parse();
        *offset.get_mut(axis).ok_or("a launch has 1 to 3 dimensions")? =
            parsed.map_err(|_| format!("`{number}` is not a whole number below 2^64"))?;
    }
    Ok(offset)
}
