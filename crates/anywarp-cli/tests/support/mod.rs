//! Runs the `anywarp` command in a scratch directory, with a cache of its own.

// Each test target uses its own part of this.
#![allow(dead_code)]

pub mod cross;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;
use std::{env, fs};

use anywarp_cli::kernel_tests;
use tempfile::TempDir;

/// Only so that a hung kernel fails its test instead of stalling the suite.
const HUNG_AFTER: Duration = Duration::from_secs(300);

pub const ANYWARP: &str = env!("CARGO_BIN_EXE_anywarp");

pub fn compiler() -> PathBuf {
    let path = Path::new(ANYWARP).with_file_name("anywarp-compiler");
    assert!(path.exists(), "{} is missing: run `cargo build --workspace` first", path.display());
    path
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

pub struct Sandbox {
    work: TempDir,
    cache: TempDir,
}

impl Sandbox {
    pub fn new() -> Self {
        Self { work: TempDir::new().unwrap(), cache: TempDir::new().unwrap() }
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.work.path().join(name)
    }

    pub fn cache(&self) -> &Path {
        self.cache.path()
    }

    pub fn write(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn read(&self, name: impl AsRef<Path>) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// The name and contents of everything at the top of the directory.
    pub fn snapshot(&self) -> Vec<(PathBuf, Option<Vec<u8>>)> {
        let paths = fs::read_dir(self.work.path()).unwrap().map(|entry| entry.unwrap().path());
        let mut files: Vec<_> = paths.map(|path| (path.clone(), fs::read(path).ok())).collect();
        files.sort();
        files
    }

    /// `anywarp` with the words of `line`, which are quoted as for a shell but never expanded.
    pub fn command(&self, line: &str) -> Command {
        let mut command = self.program(ANYWARP);
        command.args(shlex::split(line).expect("the quotes should match"));
        command
    }

    /// Any program, with the directory and environment that `anywarp` gets.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        for (name, _) in env::vars_os() {
            if name.as_encoded_bytes().starts_with(b"ANYWARP_") {
                command.env_remove(name);
            }
        }
        command.current_dir(self.work.path()).env("ANYWARP_CACHE_DIR", self.cache.path());
        command.stdin(Stdio::null());
        command
    }

    pub fn run(&self, line: &str) -> Outcome {
        Outcome::of(&mut self.command(line))
    }

    /// Asserts that the command fails with this status and these texts, and changes no file.
    #[track_caller]
    pub fn refuses(&self, line: &str, status: i32, texts: &[&str]) {
        let before = self.snapshot();
        self.run(line).assert_failure(status, texts);
        assert!(self.snapshot() == before, "`{line}` changed the directory");
    }
}

#[derive(Debug)]
pub struct Outcome {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let kernel_tests::Outcome { status, stdout, stderr } = finish(command);
        Self { status, stdout, stderr }
    }

    /// Asserts success, and returns standard output.
    #[track_caller]
    pub fn success(self) -> String {
        assert!(self.status.success(), "{}: {}", self.status, self.stderr);
        self.stdout
    }

    #[track_caller]
    pub fn json(self) -> serde_json::Value {
        serde_json::from_str(&self.success()).unwrap()
    }

    #[track_caller]
    pub fn assert_failure(&self, status: i32, texts: &[&str]) {
        assert_eq!(self.status.code(), Some(status), "{self:?}");
        assert_eq!(self.stdout, "");
        for text in texts {
            assert!(self.stderr.contains(text), "no `{text}` in: {}", self.stderr);
        }
    }
}

pub fn finish(command: &mut Command) -> kernel_tests::Outcome {
    kernel_tests::Outcome::within(HUNG_AFTER, command).unwrap()
}

/// Whether this is `make test-all`. Otherwise targets and images that differ little take turns at the
/// kernel tests, so that each test still runs on every back end.
pub fn is_thorough() -> bool {
    std::env::var_os("THOROUGH").is_some_and(|it| !it.is_empty())
}

/// Whether the test with this number falls to the `turn`th of `turns`.
pub fn has_turn(number: usize, turn: usize, turns: usize) -> bool {
    is_thorough() || number % turns == turn
}
