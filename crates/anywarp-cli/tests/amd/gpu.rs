//! A GPU made of the stand-in driver and the interpreter.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use crate::python;
use crate::support::{Outcome, Sandbox, repository};

pub struct Gpu {
    target: String,
    driver: String,
    directory: TempDir,
    interpreter: Child,
}

impl Gpu {
    pub fn new(target: &str) -> Self {
        let build = repository().join("crates/anywarp-runtime/standin/build.sh");
        let driver = Outcome::of(&mut Command::new(build)).success().trim_end().to_owned();
        let directory = TempDir::new().unwrap();
        let mut interpreter = Command::new(python())
            .args(["-m", "amd_interpreter"])
            .arg(directory.path().join("socket"))
            .current_dir(repository().join("tools"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut line = String::new();
        BufReader::new(interpreter.stdout.take().unwrap()).read_line(&mut line).unwrap();
        assert_eq!(line, "ready\n", "the interpreter did not start");
        Self { target: target.into(), driver, directory, interpreter }
    }

    /// `anywarp` with the words of `line`, on a machine that has this GPU and no ROCm.
    pub fn command(&self, sandbox: &Sandbox, line: &str) -> Command {
        let quoted = |path: &Path| shlex::try_quote(path.to_str().unwrap()).unwrap().into_owned();
        let executor = format!(
            "{} -I -S {} {}",
            quoted(&python()),
            quoted(&repository().join("tools/amd_interpreter/connect.py")),
            quoted(&self.directory.path().join("socket")),
        );
        let mut command = sandbox.command(line);
        command.env("LD_LIBRARY_PATH", &self.driver).env("ANYWARP_OCML", "off");
        command.env("STANDIN_HIP_DEVICES", &self.target).env("STANDIN_EXECUTOR", executor);
        command
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        // This first closes its input, which ends it.
        self.interpreter.wait().unwrap();
    }
}
