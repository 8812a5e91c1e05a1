//! What the tests share.

use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};

use anywarp::{
    Arguments, Compiler, Device, ErrorKind, Kernel, Launch, Module, Options, Printed, Source,
};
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

/// What a device's kernels have printed. A warning is a line that starts with `! `.
#[derive(Clone, Default)]
pub struct Capture(Arc<Mutex<Vec<u8>>>);

impl Capture {
    pub fn attach(&self, options: Options) -> Options {
        let text = Arc::clone(&self.0);
        options.on_print(move |printed| {
            match printed {
                Printed::Text(bytes) => text.lock().unwrap().extend(bytes),
                Printed::Warning(line) => {
                    text.lock().unwrap().extend(format!("! {line}\n").bytes())
                }
                other => panic!("{other:?}"),
            }
            Ok(())
        })
    }

    pub fn take(&self) -> String {
        String::from_utf8(std::mem::take(&mut self.0.lock().unwrap())).unwrap()
    }
}

/// Runs a test on an empty cache, and then on a new device that must compile nothing.
pub fn cold_and_warm(test: impl Fn(&Device, &Capture)) {
    cold_and_warm_with(|options| options, test);
}

pub fn cold_and_warm_with(adjust: impl Fn(Options) -> Options, test: impl Fn(&Device, &Capture)) {
    let sandbox = Sandbox::new();
    for is_warm in [false, true] {
        let printed = Capture::default();
        let device = open(adjust(printed.attach(sandbox.options())));
        test(&device, &printed);
        assert_eq!(device.compiler().compilations() == 0, is_warm);
    }
}

/// Runs one thread of a kernel.
pub fn run_once<'a>(module: &Module, name: &str, with: impl Arguments<'a>) -> anywarp::Result<()> {
    run(&module.kernel(name)?, Launch::new(1, 1), with)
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
