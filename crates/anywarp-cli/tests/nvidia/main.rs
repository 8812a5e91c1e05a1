//! The NVIDIA back end's checks that need no GPU. They need the tools of `.ci/setup --test`.

#![cfg(test)]

mod assembly;
mod code;
mod executor;
mod relay;
mod round_trip;
#[path = "../support/mod.rs"]
mod support;
mod tools;
mod vendor_calls;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anywarp_cli::kernel_tests::TestFile;
use libtest_mimic::{Arguments, Trial};

use support::Sandbox;

fn main() -> ExitCode {
    // In a round trip, this program is also the compiler and the stand-in driver's executor.
    if let Some(folder) = std::env::var_os(round_trip::FOLDER) {
        match std::env::args().nth(1).as_deref() {
            Some("execute") => executor::serve(Path::new(&folder)),
            _ => relay::serve(Path::new(&folder)),
        }
        return ExitCode::SUCCESS;
    }
    let kernel_tests = || TestFile::read_all(&tests_folder().join("kernels")).unwrap().into_iter();
    let mut trials: Vec<_> = kernel_tests().enumerate().map(assembly::trial).collect();
    trials.extend(kernel_tests().flat_map(round_trip::trials));
    trials.extend(code::trials());
    for &(name, test) in [tools::TESTS, vendor_calls::TESTS].concat().iter() {
        trials.push(Trial::test(name, move || {
            test();
            Ok(())
        }));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn tests_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests")
}

/// The Python environment that has NVIDIA's wheels.
fn environment() -> PathBuf {
    support::repository().join("target/tools")
}

fn toolkit() -> PathBuf {
    let pythons = environment().join("lib").read_dir().into_iter().flatten().flatten();
    let mut toolkits = pythons.map(|python| python.path().join("site-packages/nvidia/cu13"));
    toolkits.find(|it| it.join("bin/ptxas").exists()).expect("no ptxas: run `.ci/setup --test`")
}

fn libdevice() -> PathBuf {
    toolkit().join("nvvm/libdevice/libdevice.10.bc")
}

/// `anywarp`, with the wheel's ptxas and no libdevice, whatever this machine has installed.
fn anywarp(sandbox: &Sandbox, line: &str) -> Command {
    let mut command = sandbox.command(line);
    command.env("ANYWARP_PTXAS", toolkit().join("bin/ptxas")).env("ANYWARP_LIBDEVICE", "off");
    command
}
