//! The Metal back end and the `metal` device, with `harness` in the place of Apple's GPU.

#![cfg(test)]

mod calibration;
mod device;
mod execution;
mod foreign;
mod harness;
mod mlx;
#[path = "../support/mod.rs"]
mod support;

use std::env;
use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Trial};

use support::Sandbox;

type Tests = &'static [(&'static str, fn())];

fn main() -> ExitCode {
    anywarp_runtime::metal::substitute(harness::open);
    // Started by a test, this program is the `anywarp` command.
    if env::var_os(harness::FOLDER).is_some() {
        // SAFETY: no thread has been started yet.
        return unsafe { anywarp_cli::main() };
    }
    let folder = tempfile::tempdir().unwrap();
    harness::prepare(folder.path());
    // SAFETY: no thread has been started yet.
    unsafe {
        env::set_var(harness::FOLDER, folder.path());
        env::set_var("ANYWARP_COMPILER", support::compiler());
        env::set_var("ANYWARP_CACHE_DIR", folder.path().join("cache"));
    }
    let mut trials = execution::trials();
    for &(name, test) in
        [calibration::TESTS, device::TESTS, execution::TESTS, foreign::TESTS].concat().iter()
    {
        trials.push(Trial::test(name, move || {
            test();
            Ok(())
        }));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

/// `anywarp` with the words of `line`, on a machine that has the harness for a GPU.
fn anywarp(sandbox: &Sandbox, line: &str) -> Command {
    let mut command = sandbox.program(env::current_exe().unwrap());
    command.args(shlex::split(line).unwrap()).env("ANYWARP_COMPILER", support::compiler());
    command
}

fn device() -> anywarp::Device {
    anywarp::Device::open("metal").unwrap()
}
