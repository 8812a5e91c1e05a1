//! Settings of a device or compiler, and the environment variables behind them.

use std::ffi::OsString;
use std::io;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anywarp_core::runtime::Sizes;
use anywarp_core::{CpuLevel, limits};

use crate::cache::CacheOptions;
use crate::output::Sink;
use crate::{Error, ErrorKind, Printed, Result, Specialize};

const MOST_THREADS: usize = 4096;
const STACK_BYTES: u32 = 16 << 10;
const COMPILE_TIME_LIMIT: Duration = Duration::from_secs(600);

/// Settings for [`Device::open_with`](crate::Device::open_with),
/// [`Compiler::new`](crate::Compiler::new) and [`Cache::open`](crate::Cache::open).
///
/// A setting that is not made here comes from its environment variable, if that is set and not
/// empty. Values are checked when the options are used.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    threads: Option<usize>,
    pub(crate) cache: CacheOptions,
    compiler: Option<PathBuf>,
    compile_time_limit: Option<Duration>,
    compile_bytes: Option<u64>,
    compile_jobs: Option<usize>,
    cpu_level: Option<String>,
    specialize: Option<Specialize>,
    check: Option<bool>,
    pub(crate) launch_time_limit: Option<Duration>,
    heap_bytes: Option<usize>,
    printf_bytes: Option<usize>,
    stack_bytes: Option<u32>,
    sink: Sink,
}

impl Options {
    /// Options with no setting made.
    pub fn new() -> Self {
        Self::default()
    }

    /// How many threads run blocks on the CPU, the launching thread included: 1 to 4,096
    /// (`ANYWARP_THREADS`). The default is the parallelism available to the process.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// The path of `anywarp-compiler` (`ANYWARP_COMPILER`). The default is to look beside the
    /// program or library that holds this code, then on `PATH`.
    pub fn compiler(self, path: impl Into<PathBuf>) -> Self {
        Self { compiler: Some(path.into()), ..self }
    }

    /// How long one compilation may take before it is stopped as hung. The default is ten minutes.
    pub fn compile_time_limit(self, limit: Duration) -> Self {
        Self { compile_time_limit: Some(limit), ..self }
    }

    /// How much memory one compiler process and the tools that it runs may hold before they are
    /// stopped (`ANYWARP_COMPILE_BYTES`). The default is 8 GiB.
    pub fn compile_bytes(self, bytes: u64) -> Self {
        Self { compile_bytes: Some(bytes), ..self }
    }

    /// How many compiler processes may work at a time, when threads or [`Task`](crate::Task)s ask for
    /// different code: 1 to 4,096 (`ANYWARP_COMPILE_JOBS`). The default is the parallelism available
    /// to the process. Background specialisation has one more.
    pub fn compile_jobs(self, jobs: usize) -> Self {
        Self { compile_jobs: Some(jobs), ..self }
    }

    /// The instructions that the CPU device and the target `cpu` use: `x86-64-v2`, `x86-64-v3` or
    /// `x86-64-v4` (`ANYWARP_CPU_LEVEL`). The default, and the most allowed, is the host's level.
    pub fn cpu_level(self, level: impl Into<String>) -> Self {
        Self { cpu_level: Some(level.into()), ..self }
    }

    /// What code may assume besides explicit constants (`ANYWARP_SPECIALIZE`). `true` stands for
    /// the default, [`Specialize::On`], and `false` for `Off`. Results are the same with each.
    pub fn specialize(self, specialize: impl Into<Specialize>) -> Self {
        Self { specialize: Some(specialize.into()), ..self }
    }

    /// Checks every launch for bugs (`ANYWARP_CHECK`); one that has any gives
    /// [`ErrorKind::Check`]. Only the CPU can, so [`Device::best_with`](crate::Device::best_with)
    /// chooses it, and a GPU cannot be opened. Warnings go where [printed text](Self::on_print) does.
    pub fn check(self, check: bool) -> Self {
        Self { check: Some(check), ..self }
    }

    /// Stops a launch that has run for this long, with [`ErrorKind::Cancelled`]. As with
    /// [`check`](Self::check), only the CPU can. The default is no limit.
    pub fn launch_time_limit(self, limit: Duration) -> Self {
        Self { launch_time_limit: Some(limit), ..self }
    }

    /// The size of each module's heap, for `malloc` and `new`, up to 16 GiB. The default is 8 MiB.
    pub fn heap_bytes(self, bytes: usize) -> Self {
        Self { heap_bytes: Some(bytes), ..self }
    }

    /// The size of the buffer that holds one launch's `printf` calls, up to 16 GiB. A call takes
    /// the room of its format and its arguments. The default is 8 MiB.
    pub fn printf_bytes(self, bytes: usize) -> Self {
        Self { printf_bytes: Some(bytes), ..self }
    }

    /// The stack of each thread of a recursive kernel on a GPU (`ANYWARP_STACK_BYTES`). The default
    /// is 16 KiB, which is also the most on AMD's. NVIDIA's driver sets that much aside for every
    /// thread that the GPU can hold.
    pub fn stack_bytes(self, bytes: u32) -> Self {
        Self { stack_bytes: Some(bytes), ..self }
    }

    /// Receives what kernels print, in place of standard output. It is called as each launch ends,
    /// even with a fault, and its error is the launch's. It may be called on a stream's thread, and
    /// must not use the device.
    pub fn on_print(
        self,
        sink: impl Fn(Printed<'_>) -> io::Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self { sink: Sink(Arc::new(sink)), ..self }
    }

    pub(crate) fn sink(&self) -> Sink {
        self.sink.clone()
    }

    pub(crate) fn resolve_sizes(&self) -> Result<Sizes> {
        let size = |what: &str, given: Option<usize>, default| match given.map(|it| it as u64) {
            Some(bytes) if bytes > limits::STATE_BYTES => {
                let most = limits::STATE_BYTES >> 30;
                let message = format!("{what} of {bytes} bytes is past the limit of {most} GiB");
                Err(Error::new(ErrorKind::InvalidOption, message))
            }
            bytes => Ok(bytes.unwrap_or(default)),
        };
        let default = Sizes::default();
        Ok(Sizes {
            output_bytes: size("a printf buffer", self.printf_bytes, default.output_bytes)?,
            heap_bytes: size("a heap", self.heap_bytes, default.heap_bytes)?,
        })
    }

    pub(crate) fn resolve_stack_bytes(&self) -> Result<u32> {
        let given = self.stack_bytes.map(|bytes| bytes.to_string());
        let setting = Setting::find("the option `stack_bytes`", given, "ANYWARP_STACK_BYTES");
        setting
            .map_or(Ok(STACK_BYTES), |it| it.parse("a number of bytes", |text| text.parse().ok()))
    }

    pub(crate) fn resolve_threads(&self) -> Result<NonZeroUsize> {
        parallelism("the option `threads`", self.threads, "ANYWARP_THREADS").map(or_available)
    }

    /// The default takes several files to find out, which a warm start need not read.
    pub(crate) fn resolve_compile_jobs(&self) -> Result<Option<NonZeroUsize>> {
        parallelism("the option `compile_jobs`", self.compile_jobs, "ANYWARP_COMPILE_JOBS")
    }

    /// `None` if the host runs no level.
    pub(crate) fn resolve_cpu_level(&self) -> Result<Option<CpuLevel>> {
        let host = CpuLevel::of_host();
        let given = self.cpu_level.clone();
        let Some(setting) = Setting::find("the option `cpu_level`", given, "ANYWARP_CPU_LEVEL")
        else {
            return Ok(host);
        };
        let runnable = || CpuLevel::ALL.into_iter().filter(|&level| Some(level) <= host);
        let names: Vec<_> = runnable().map(CpuLevel::name).collect();
        let expected = format!("a level that this CPU runs ({})", names.join(", "));
        setting.parse(&expected, |text| runnable().find(|level| level.name() == text)).map(Some)
    }

    pub(crate) fn resolve_specialize(&self) -> Result<Specialize> {
        match (self.specialize, Setting::from_environment("ANYWARP_SPECIALIZE")) {
            (Some(specialize), _) => Ok(specialize),
            (None, None) => Ok(Specialize::On),
            (None, Some(setting)) => setting.parse("`on`, `off` or `all`", |text| match text {
                "on" | "1" => Some(Specialize::On),
                "off" | "0" => Some(Specialize::Off),
                "all" => Some(Specialize::All),
                _ => None,
            }),
        }
    }

    pub(crate) fn resolve_check(&self) -> Result<bool> {
        self.check.map_or_else(|| switch("ANYWARP_CHECK"), Ok)
    }

    pub(crate) fn resolve_compiler(&self) -> Option<Setting> {
        Setting::find("the option `compiler`", self.compiler.clone(), "ANYWARP_COMPILER")
    }

    pub(crate) fn resolve_compile_bytes(&self) -> Result<u64> {
        let given = self.compile_bytes.map(|bytes| bytes.to_string());
        let setting = Setting::find("the option `compile_bytes`", given, "ANYWARP_COMPILE_BYTES");
        let parse = |it: Setting| it.parse("a number of bytes", |text| text.parse().ok());
        setting.map_or(Ok(limits::COMPILE_BYTES), parse)
    }

    pub(crate) fn resolve_compile_time_limit(&self) -> Duration {
        self.compile_time_limit.unwrap_or(COMPILE_TIME_LIMIT)
    }
}

/// A variable that is off unless it is set.
pub(crate) fn switch(variable: &'static str) -> Result<bool> {
    let parse = |text: &str| match text {
        "1" | "on" | "true" => Some(true),
        "0" | "off" | "false" => Some(false),
        _ => None,
    };
    Setting::from_environment(variable).map_or(Ok(false), |it| it.parse("`1` or `0`", parse))
}

fn parallelism(
    option: &'static str,
    given: Option<usize>,
    variable: &'static str,
) -> Result<Option<NonZeroUsize>> {
    let parse = |setting: Setting| {
        setting.parse(&format!("a whole number from 1 to {MOST_THREADS}"), |text| {
            text.parse().ok().filter(|count: &NonZeroUsize| count.get() <= MOST_THREADS)
        })
    };
    Setting::find(option, given.map(|count| count.to_string()), variable).map(parse).transpose()
}

/// The default for a number of threads or processes.
pub(crate) fn or_available(count: Option<NonZeroUsize>) -> NonZeroUsize {
    count.unwrap_or_else(|| std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN))
}

/// A value, with the name of the option or variable that gave it.
pub(crate) struct Setting {
    pub origin: &'static str,
    pub value: OsString,
}

impl Setting {
    pub fn find(
        option: &'static str,
        given: Option<impl Into<OsString>>,
        variable: &'static str,
    ) -> Option<Self> {
        let given = given.map(|value| Self { origin: option, value: value.into() });
        given.or_else(|| Self::from_environment(variable))
    }

    pub fn from_environment(variable: &'static str) -> Option<Self> {
        let value = std::env::var_os(variable).filter(|value| !value.is_empty())?;
        Some(Self { origin: variable, value })
    }

    pub fn parse<T>(&self, expected: &str, parse: impl FnOnce(&str) -> Option<T>) -> Result<T> {
        self.value.to_str().and_then(parse).ok_or_else(|| {
            let (origin, value) = (self.origin, self.value.display());
            let message = format!("{origin} is `{value}`, but must be {expected}");
            Error::new(ErrorKind::InvalidOption, message)
        })
    }
}
