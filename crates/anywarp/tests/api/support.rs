//! What the tests share.

use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::process::Command;

use anywarp::{Arguments, Compiler, Device, ErrorKind, Kernel, Launch, Options, Source};
use tempfile::TempDir;

/// Each thread writes `VALUE` plus its index.
pub const FILL: &str = "
    #ifndef VALUE
    #define VALUE 0
    #endif
    __global__ void fill(int *out) { out[threadIdx.x] = VALUE + threadIdx.x; }";

/// A directory with a cache of its own. Each device or compiler stands for a new process.
pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::Builder::new().prefix("anywarp tést ").tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn options(&self) -> Options {
        Options::new().cache_directory(self.path("cache")).threads(2).specialize(true)
    }

    pub fn device(&self) -> Device {
        open(self.options())
    }

    pub fn compiler(&self) -> Compiler {
        Compiler::new(&self.options()).unwrap()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, contents).unwrap();
        path
    }

    /// A shell script that runs in this directory, where `./real` is the real compiler.
    pub fn script(&self, name: &str, body: &str) -> PathBuf {
        _ = std::os::unix::fs::symlink(real_compiler(), self.path("real"));
        let text = self.write("script", format!("#!/bin/sh\ncd \"${{0%/*}}\"\n{body}\n"));
        // A file that this process wrote could not be run while another test's fork held it open.
        assert!(Command::new("install").args([text, self.path(name)]).status().unwrap().success());
        self.path(name)
    }
}

pub fn real_compiler() -> PathBuf {
    let beside = || std::env::current_exe().unwrap().with_file_name("../anywarp-compiler");
    let path = std::env::var_os("ANYWARP_COMPILER").map_or_else(beside, PathBuf::from);
    path.canonicalize().expect("run `cargo build -p anywarp-compiler` first")
}

pub fn open(options: Options) -> Device {
    Device::open_with("cpu", &options).unwrap()
}

pub fn kernel(device: &Device, source: Source, name: &str) -> Kernel {
    device.load(source).unwrap().kernel(name).unwrap()
}

pub fn run<'a>(kernel: &Kernel, launch: Launch, with: impl Arguments<'a>) -> anywarp::Result<()> {
    // SAFETY: every kernel of these tests stays inside the buffers that its test gives it.
    unsafe { kernel.launch(launch, with) }
}

/// Runs a variation of [`FILL`], and returns its `VALUE`.
pub fn fill_value(device: &Device, source: Source) -> i32 {
    let mut out = device.zeros::<i32>(2).unwrap();
    run(&kernel(device, source, "fill"), Launch::new(1, 2), (&mut out,)).unwrap();
    let out = out.to_vec().unwrap();
    assert_eq!(out[1], out[0] + 1);
    out[0]
}

#[track_caller]
pub fn assert_error<T: Debug>(result: anywarp::Result<T>, kind: ErrorKind, words: &[&str]) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    for word in words {
        assert!(error.to_string().contains(word), "`{word}` is not in: {error}");
    }
}

const CHILD_VARIABLE: &str = "ANYWARP_TEST_CHILD";

/// What [`rerun`] was told to say, in a process that it started.
pub fn child_message() -> Option<String> {
    std::env::var(CHILD_VARIABLE).ok()
}

/// A command that runs the current test alone, in `program`, which is a copy of this one.
pub fn rerun_in(program: &Path, message: &str) -> Command {
    let mut command = Command::new(program);
    command.args(["--exact", std::thread::current().name().unwrap()]).env(CHILD_VARIABLE, message);
    command
}

pub fn rerun(message: &str) -> Command {
    rerun_in(&std::env::current_exe().unwrap(), message)
}

#[track_caller]
pub fn assert_passes(command: &mut Command) {
    let output = command.output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && text.contains(" 1 passed"), "{command:?}\n{text}");
}
