//! Building the command for other machines.

use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;

use super::{Sandbox, compiler, repository};

/// Runs `.ci/cross-cargo` on the command, and asserts that it succeeds.
pub fn cargo(arguments: &str) {
    let mut cargo = Command::new(repository().join(".ci/cross-cargo"));
    cargo.args(arguments.split(' ')).args(["--locked", "--package", "anywarp-cli"]);
    let output = cargo.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

/// `anywarp` for AArch64 Linux, under qemu. It starts this machine's own compiler.
pub fn emulated(sandbox: &Sandbox) -> Command {
    static PROGRAM: OnceLock<PathBuf> = OnceLock::new();
    let program = PROGRAM.get_or_init(|| {
        cargo("build --target aarch64-unknown-linux-gnu --no-default-features");
        repository().join("target/cross/aarch64-unknown-linux-gnu/debug/anywarp")
    });
    let mut command = sandbox.program("qemu-aarch64");
    // The oldest processor that the target allows.
    command.args(["-cpu", "cortex-a53", "-L", "/usr/aarch64-linux-gnu"]).arg(program);
    command.env("ANYWARP_COMPILER", compiler());
    command
}
