//! The `anywarp` command; docs/command-line.md is its manual.
//!
//! It ends with status 0, 1 (the input, build or launch failed) or 2 (usage), and with no other.
//!
//! This library is internal: it lets tests act as the command or its parser, and read the kernel tests.

#![doc(hidden)]

mod arguments;
mod callee;
mod colour;
mod commands;
mod constants;
mod environment;
mod invocation;
pub mod kernel_tests;
mod npy;
mod number;
mod output;
mod printing;
mod progress;
mod report;
mod source;
mod supervisor;
mod timer;

use std::ffi::OsString;
use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;

use anyhow::Result;
use clap::builder::styling::{AnsiColor, Styles};
use clap::error::ErrorKind;
use clap::{Args, CommandFactory, FromArgMatches, Parser};

use crate::invocation::Invocation;

const EXAMPLES: &str = "\
Examples:
  anywarp run saxpy.cu --kernel saxpy --grid 1 --block 32 -- 3 2.5 '[1,2,3]' zeros:3
  anywarp compile saxpy.cu --target sm_90 -o saxpy.ptx
  anywarp inspect saxpy.cu

Each command's --help has more.";

const STYLES: Styles = Styles::styled()
    .header(AnsiColor::Green.on_default().bold())
    .usage(AnsiColor::Green.on_default().bold())
    .literal(AnsiColor::Cyan.on_default().bold())
    .placeholder(AnsiColor::Cyan.on_default());

/// Runs CUDA, HIP and OpenCL kernels, and LLVM IR, without a GPU or a vendor's toolkit.
#[derive(Parser)]
// Deferring builds only the options of the command that is given, which a warm start notices.
#[command(name = "anywarp", version, styles = STYLES, after_help = EXAMPLES, defer = true)]
enum Command {
    /// Compile a kernel and launch it, or call a host function
    Run(commands::run::Run),
    /// Time a kernel's general code beside its specialised code
    Bench(commands::bench::Bench),
    /// Compile kernels to a bundle, or to one target's code
    Compile(commands::compile::Compile),
    /// List a source's kernels, parameters, globals and targets
    Inspect(commands::inspect::Inspect),
    /// Show the time and the IR of each stage of a compilation
    Stages(commands::stages::Stages),
    /// List what can run here, and why the rest can't
    Devices,
    /// Run the kernel tests on a device, and print a report
    Selftest(commands::selftest::Selftest),
    /// Show or empty the cache of compiled code
    #[command(subcommand)]
    Cache(commands::cache::Action),
    /// Print a script that completes this command in a shell
    Completions(commands::completions::Completions),
}

/// Does what the process's arguments say. `selftest` starts the current program again, with `run`
/// or `compile` as its first argument.
///
/// # Safety
///
/// The process must have no other thread.
pub unsafe fn main() -> ExitCode {
    panic::set_hook(Box::new(|panic| {
        // The thread may hold the progress bar's lock, which `report::note` takes.
        let _ = writeln!(io::stderr(), "error: anywarp has a bug: {panic}");
    }));
    status_of(|| {
        let command = match parse(&Vec::from_iter(std::env::args_os())) {
            Ok(command) => command,
            Err(error) => match error.downcast_ref::<clap::Error>() {
                Some(help) if !help.use_stderr() => {
                    return report::print(|_| help.print()).map(|()| ExitCode::SUCCESS);
                }
                _ => return Err(error),
            },
        };
        let is_for_debugger = command.invocation().is_some_and(|it| it.source.debug);
        let work = || status_of(|| command.execute().map(|()| ExitCode::SUCCESS));
        // SAFETY: the caller's promise is passed on, and parsing starts no thread.
        unsafe {
            match is_for_debugger {
                true => supervisor::supervise_in_place(work),
                false => supervisor::supervise(work),
            }
        }
    })
}

/// Parses a command line, the program's name first, and the syntax of its `ARG`s. It reads no file,
/// prints nothing and runs nothing. A request for help is an error too.
pub fn parse_only(words: &[OsString]) -> Result<()> {
    let command = parse(words)?;
    let mut texts = command.invocation().into_iter().flat_map(|it| &it.arguments);
    texts.try_for_each(|text| arguments::input_files(text).map(drop))
}

fn status_of(work: impl FnOnce() -> Result<ExitCode>) -> ExitCode {
    match panic::catch_unwind(AssertUnwindSafe(work)) {
        Ok(result) => result.unwrap_or_else(|error| report::failure(&error)),
        Err(_) => ExitCode::FAILURE,
    }
}

impl Command {
    fn invocation(&self) -> Option<&Invocation> {
        match self {
            Self::Run(run) => Some(&run.invocation),
            Self::Bench(bench) => Some(&bench.invocation),
            _ => None,
        }
    }

    fn execute(self) -> Result<()> {
        environment::apply()?;
        match self {
            Self::Run(run) => run.execute(),
            Self::Bench(bench) => bench.execute(),
            Self::Compile(compile) => compile.execute(),
            Self::Inspect(inspect) => inspect.execute(),
            Self::Stages(stages) => stages.execute(),
            Self::Devices => commands::devices::execute(),
            Self::Selftest(selftest) => selftest.execute(),
            Self::Cache(action) => action.execute(),
            Self::Completions(completions) => completions.execute(Self::command()),
        }
    }
}

fn parse(words: &[OsString]) -> Result<Command> {
    match Command::try_parse_from(words) {
        Err(error) if error.kind() == ErrorKind::MissingRequiredArgument => {
            parse_with_one_target(words)
        }
        command => Ok(command?),
    }
}

/// `compile --target` takes all the words after it, and the last of them may have been FILE.
fn parse_with_one_target(words: &[OsString]) -> Result<Command> {
    let parser = Command::command().mut_subcommand("compile", |_deferred| {
        let compile = commands::compile::Compile::augment_args(clap::Command::new("compile"));
        compile.mut_arg("targets", |targets| targets.num_args(1))
    });
    match parser.try_get_matches_from(words) {
        Err(error) if error.kind() == ErrorKind::UnknownArgument => Err(report::usage(
            "every word after --target is taken for a target; with several, put FILE first",
        )),
        matches => Ok(Command::from_arg_matches(&matches?)?),
    }
}
