//! The AMD back end, with no GPU: its code objects run on tools/amd_interpreter behind the stand-in
//! HIP driver, and AMD's comgr reads them.

#![cfg(test)]

mod code_objects;
mod device;
mod execution;
mod gpu;
mod math;
mod refusals;
#[path = "../support/mod.rs"]
mod support;

use std::path::PathBuf;

use support::Sandbox;

/// Something that `.ci/setup --test` installs under target/.
fn installed(path: &str) -> PathBuf {
    let path = support::repository().join("target").join(path);
    assert!(path.exists(), "{} is missing: run `.ci/setup --test`", path.display());
    path
}

fn python() -> PathBuf {
    installed("tools/bin/python")
}

/// A sandbox that holds one source file.
fn sandbox(name: &str, source: &str) -> Sandbox {
    support::compiler();
    let sandbox = Sandbox::new();
    sandbox.write(name, source);
    sandbox
}
