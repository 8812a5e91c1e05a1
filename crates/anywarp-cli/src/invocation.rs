//! What `run` and `bench` share: the options that describe one launch, and getting it ready.

use std::ffi::OsString;
use std::time::{Duration, Instant};

use anyhow::Result;
use anywarp::{Device, Extent, Launch, Options, Source, TargetFamily};
use clap::Args;

use crate::arguments::{Arguments, Builder, Home};
use crate::callee::Callee;
use crate::output::Outputs;
use crate::printing::{self, Diversion};
use crate::progress;
use crate::report::{self, usage};
use crate::source::SourceOptions;
use crate::supervisor::{self, Deadline};
use crate::timer::Timer;

pub const ARGUMENT_FORMS: &str = "\
Each ARG is one of:
  42  -0x1f  2.5  inf  true     a scalar, typed by its parameter
  {1,2.5,{3,4}}                 a struct or vector by value
  in:x.npy                      an array that is read
  inout:y.npy                   an array that is read, and written back on success
  out:z.npy:DTYPE:COUNT         an array that starts as zeros, and is written on success
  [1,2,3]  zeros:N  iota:N      an array with no file, printed afterwards unless it is const
  int32:[1,2]  zeros:int32:N    the same, where the pointer does not tell the type
  local:BYTES                   an OpenCL __local pointer
  null                          a null pointer";

#[derive(Args)]
pub struct Invocation {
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
    /// How a launch is timed
    #[arg(long, value_enum, default_value_t)]
    timer: Timer,
    /// Stop a launch that takes longer than this, and fail
    #[arg(long, value_name = "SECONDS", value_parser = seconds, allow_negative_numbers = true)]
    time_limit: Option<Duration>,
    /// Compile this parameter's value into the kernel; give it again for more
    #[arg(long = "const", value_name = "INDEX|NAME")]
    pub constants: Vec<String>,
    #[command(flatten)]
    pub source: SourceOptions,
    /// One for each of the kernel's parameters
    #[arg(last = true, value_name = "ARG", help_heading = None::<&str>)]
    pub arguments: Vec<OsString>,
}

/// What a command adds to an [`Invocation`].
pub struct Manner<'a> {
    pub options: Options,
    /// The parameters to fold.
    pub constants: &'a [String],
    /// Whether the options fold every argument.
    pub folds_all: bool,
    /// Whether the options or the environment ask for checked launches.
    pub is_checked: bool,
    /// Whether what the user's code prints goes to standard error.
    pub keeps_stdout: bool,
    /// Why only a kernel will do, if so.
    pub needs_kernel: Option<&'a str>,
}

/// A callee that is compiled, and its arguments.
pub struct Ready {
    pub device: Device,
    pub callee: Callee,
    pub arguments: Arguments,
    pub outputs: Outputs,
    /// From opening the device until the code was ready, without the time to read arguments.
    pub compile_time: Duration,
    pub diversion: Option<Diversion>,
    timer: Timer,
    /// The time limit, where the device cannot keep it.
    outer_limit: Option<Duration>,
}

impl Invocation {
    /// Reports bad usage before any work, where the command line alone shows it.
    pub fn read_source(&self, manner: &Manner<'_>) -> Result<Source> {
        if !self.source.is_compiled() {
            self.launch(self.source.is_for_host()?, manner)?;
        }
        self.source.read([&self.kernel])
    }

    /// Runs the constructors too.
    pub fn get_ready(&self, source: Source, manner: &Manner<'_>) -> Result<Ready> {
        let opened = Instant::now();
        let device = Device::open_with(&self.device, &self.options(manner))?;
        let progress = progress::begin(device.compiler(), self.source.file.display(), 2);
        let program = device.compiler().build_for(source, &device.target())?;
        let is_for_host = match self.source.is_compiled() {
            true => program.bundle_info().is_some_and(|bundle| bundle.for_host),
            false => self.source.is_for_host()?,
        };
        let launch = self.launch(is_for_host, manner)?;
        let diversion = (manner.keeps_stdout && is_for_host).then(Diversion::begin).transpose()?;
        report::warnings(program.warnings());
        // Host code's constructors would print over the bar.
        let progress = (!is_for_host).then_some(progress);
        let is_cpu_kernel = !is_for_host && device.target().family() == TargetFamily::Cpu;
        if !is_for_host && !manner.is_checked {
            report::suggest_checking(is_cpu_kernel);
        }
        supervisor::blame(Some("a constructor"));
        let module = device.load_program(&program)?;
        supervisor::blame(None);
        let callee = Callee::find(&module, &self.kernel, launch)?;
        let constants = callee.constants(manner.constants)?;
        let folds = !constants.is_empty() || manner.folds_all;
        if !folds {
            callee.prepare(None)?;
        }
        let mut compile_time = opened.elapsed();
        drop(progress);
        report::warnings(module.warnings());
        callee.report_warnings();

        let mut outputs = Outputs::new(self.source.files());
        let language = self.source.language_of(&program)?;
        let home = Home { device: &device, is_checked: manner.is_checked && is_cpu_kernel };
        let mut builder = Builder::new(language, home, &mut outputs);
        self.globals.iter().try_for_each(|setting| builder.set_global(setting, &module))?;
        let mut arguments = builder.read(&self.arguments, &callee)?;
        constants.iter().try_for_each(|&index| arguments.mark_constant(index, &device))?;
        if folds {
            let started = Instant::now();
            let progress = progress::begin(device.compiler(), callee.subject(), 1);
            callee.prepare(Some(&arguments.list()))?;
            drop(progress);
            compile_time += started.elapsed();
            callee.report_warnings();
        }
        supervisor::blame(Some(&callee.subject()));
        let (timer, outer_limit) = (self.timer, self.time_limit.filter(|_| !is_cpu_kernel));
        Ok(Ready {
            device,
            callee,
            arguments,
            outputs,
            compile_time,
            diversion,
            timer,
            outer_limit,
        })
    }

    pub fn names_cpu(&self) -> bool {
        self.device == "cpu"
    }

    /// `None` for a host function.
    fn launch(&self, is_for_host: bool, manner: &Manner<'_>) -> Result<Option<Launch>> {
        if is_for_host {
            if let Some(reason) = manner.needs_kernel {
                return Err(usage(format_args!("{reason}, and this is a host function")));
            }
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

    fn options(&self, manner: &Manner<'_>) -> Options {
        let options = manner.options.clone().on_print(printing::sink(manner.keeps_stdout));
        let options = self.heap.into_iter().fold(options, Options::heap_bytes);
        let on_cpu = self.time_limit.filter(|_| self.names_cpu());
        let options = on_cpu.into_iter().fold(options, Options::launch_time_limit);
        self.printf_buffer.into_iter().fold(options, Options::printf_bytes)
    }
}

impl Ready {
    /// The first launch or call. Gives the line that shows a host function's result.
    pub fn call(&self) -> Result<Option<String>> {
        let _deadline = self.deadline(1);
        Callee::finish_call(self.callee.call(&self.arguments.list())?)
    }

    /// Milliseconds for each of `count` more.
    pub fn time(&self, count: u32) -> Result<Vec<f64>> {
        let _deadline = self.deadline(count.saturating_add(1));
        self.timer.repeat(count, &self.device, &self.callee, &self.arguments.list())
    }

    /// Runs the destructors.
    pub fn close(&self) -> Result<()> {
        supervisor::blame(Some(&format!("{} or a destructor", self.callee.subject())));
        let _deadline = self.deadline(1);
        self.device.clone().close()?;
        printing::flush_c_streams()
    }

    fn deadline(&self, launches: u32) -> Option<Deadline> {
        self.outer_limit.map(|limit| Deadline::after(limit.saturating_mul(launches)))
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let limit = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    limit.filter(|limit| !limit.is_zero()).ok_or("it must be a number above 0, such as 10 or 0.5")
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
