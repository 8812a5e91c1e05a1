//! The other compilers, which build the images of these tests.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::Sandbox;

pub fn target_directory() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target")
}

#[track_caller]
pub fn output(command: &mut Command) -> String {
    let ran = command.output().unwrap();
    assert!(ran.status.success(), "{command:?}\n{}", String::from_utf8_lossy(&ran.stderr));
    String::from_utf8(ran.stdout).unwrap()
}

/// Runs a script in the sandbox, with NVIDIA's tools on the path.
#[track_caller]
pub fn shell(sandbox: &Sandbox, script: &str) {
    let path = r#"PATH=$(echo "$TOOLS"/lib/python3*/site-packages/nvidia/cu13/bin):$PATH"#;
    let mut command = Command::new("sh");
    command.current_dir(sandbox.path("")).env("TOOLS", target_directory().join("tools"));
    output(command.args(["-ec", &format!("{path}\n{script}")]));
}
