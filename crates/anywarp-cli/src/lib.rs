//! The `anywarp` command; docs/command-line.md is its manual.
//!
//! It ends with status 0, 1 (the input, build or launch failed) or 2 (usage), and with no other.
//!
//! This library is internal: it lets tests act as the command, and read the kernel tests.

#![doc(hidden)]

mod arguments;
mod callee;
mod commands;
mod constants;
mod environment;
pub mod kernel_tests;
mod npy;
mod number;
mod output;
mod printing;
mod report;
mod source;
mod supervisor;
mod timer;

use std::panic;
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{CommandFactory, FromArgMatches, Parser};

/// Runs CUDA, HIP and OpenCL kernels, and LLVM IR, without a GPU or a vendor's toolkit.
#[derive(Parser)]
#[command(name = "anywarp", version)]
enum Command {
    /// Compile a kernel and launch it, or call a host function
    Run(commands::run::Run),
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
}

/// Does what the process's arguments say. `selftest` starts the current program again, with `run`
/// or `compile` as its first argument.
///
/// # Safety
///
/// The process must have no other thread.
pub unsafe fn main() -> ExitCode {
    // SAFETY: the caller's promise is passed on.
    unsafe { supervisor::supervise(work) }.unwrap_or_else(|error| report::failure(&error))
}

fn work() -> ExitCode {
    panic::set_hook(Box::new(|panic| {
        report::note(format_args!("error: anywarp has a bug: {panic}"))
    }));
    match panic::catch_unwind(execute) {
        Ok(Ok(())) => ExitCode::SUCCESS,
        Ok(Err(error)) => report::failure(&error),
        Err(_) => ExitCode::FAILURE,
    }
}

fn execute() -> anyhow::Result<()> {
    let command = match Command::try_parse() {
        Err(help) if !help.use_stderr() => return report::print(|_| help.print()),
        Err(error) if error.kind() == ErrorKind::MissingRequiredArgument => {
            parse_with_one_target()?
        }
        command => command?,
    };
    environment::apply()?;
    match command {
        Command::Run(run) => run.execute(),
        Command::Compile(compile) => compile.execute(),
        Command::Inspect(inspect) => inspect.execute(),
        Command::Stages(stages) => stages.execute(),
        Command::Devices => commands::devices::execute(),
        Command::Selftest(selftest) => selftest.execute(),
        Command::Cache(action) => action.execute(),
    }
}

/// `compile --target` takes all the words after it, and the last of them may have been FILE.
fn parse_with_one_target() -> anyhow::Result<Command> {
    let parser = Command::command().mut_subcommand("compile", |compile| {
        compile.mut_arg("targets", |targets| targets.num_args(1))
    });
    match parser.try_get_matches() {
        Err(error) if error.kind() == ErrorKind::UnknownArgument => Err(report::usage(
            "every word after --target is taken for a target; with several, put FILE first",
        )),
        matches => Ok(Command::from_arg_matches(&matches?)?),
    }
}
