//! Machines of a made-up cluster. Each has a working directory and a disk tier of its own.

use std::cell::Cell;
use std::ffi::OsStr;
use std::fs;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{self, ANYWARP, Outcome, Sandbox};

/// Takes one job for its unit and one for its image, and compiles quickly.
const SMALL: &str = "#include \"value.h\"\nkernel void k(global int *out) { *out = VALUE; }";
pub const RUN: &str = "run k.cl --kernel k --grid 1 --block 1 --json -- zeros:1";

pub struct Cluster {
    pub sandbox: Sandbox,
    /// Stands for the cloud's metadata services in every process, so that none can reach a real one.
    pub metadata: TcpListener,
    nodes: Cell<usize>,
}

impl Cluster {
    pub fn new() -> Self {
        support::compiler();
        let metadata = TcpListener::bind("127.0.0.1:0").unwrap();
        Self { sandbox: Sandbox::new(), metadata, nodes: Cell::new(0) }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.sandbox.path(name)
    }

    /// The URL of a folder, whose name needs escapes.
    pub fn folder_url(&self) -> String {
        format!("file://{}", self.path("shared%20%C3%A9").display())
    }

    pub fn folder(&self) -> PathBuf {
        self.path("shared é")
    }

    /// The directory of a machine that has compiled nothing.
    pub fn new_node(&self) -> PathBuf {
        let name = format!("node{}", self.nodes.replace(self.nodes.get() + 1));
        self.sandbox.write(format!("{name}/k.cl"), SMALL);
        self.sandbox.write(format!("{name}/value.h"), "#define VALUE 42\n");
        self.path(&name)
    }

    pub fn program(&self, program: impl AsRef<OsStr>, node: &Path, url: &str) -> Command {
        let mut command = self.sandbox.program(program);
        for (name, _) in std::env::vars_os() {
            let upper = name.to_string_lossy().to_uppercase();
            if upper.starts_with("AWS_") || upper.ends_with("_PROXY") {
                command.env_remove(name);
            }
        }
        let metadata = format!("http://{}", self.metadata.local_addr().unwrap());
        command.env("AWS_EC2_METADATA_SERVICE_ENDPOINT", metadata);
        command.current_dir(node).env("HOME", node).env("ANYWARP_CACHE_DIR", "cache");
        command.env("ANYWARP_CACHE_URL", url);
        command
    }

    pub fn command(&self, node: &Path, url: &str, line: &str) -> Command {
        let mut command = self.program(ANYWARP, node, url);
        command.args(line.split(' '));
        command
    }

    /// [`RUN`] on a new node.
    pub fn job(&self, url: &str) -> Command {
        self.command(&self.new_node(), url, RUN)
    }

    /// A compiler that runs a shell command in the cluster's directory before it starts.
    pub fn compiler_after(&self, command: &str) -> PathBuf {
        let real = shlex::try_quote(support::compiler().to_str().unwrap()).unwrap().into_owned();
        self.sandbox
            .write("script", format!("#!/bin/sh\ncd \"${{0%/*}}\"\n{command}\nexec {real}\n"));
        // A file that this process wrote could not be run while another test's fork held it open.
        Outcome::of(self.sandbox.program("install").args(["script", "compiler"])).success();
        self.path("compiler")
    }
}

/// Runs a job that must write `value`, and returns `hit` or `miss`, and its warnings.
#[track_caller]
pub fn finish(job: &mut Command, value: i32) -> (String, Vec<String>) {
    let outcome = Outcome::of(job);
    assert!(outcome.stderr.ends_with(&format!("out = [{value}]\n")), "{outcome:?}");
    let warnings = outcome.stderr.lines().filter(|line| line.starts_with("warning: "));
    let warnings = warnings.map(String::from).collect();
    (outcome.json()["cache"].as_str().unwrap().into(), warnings)
}

#[track_caller]
pub fn assert_quiet(job: &mut Command, cache: &str) {
    assert_eq!(finish(job, 42), (cache.into(), vec![]));
}

#[track_caller]
pub fn assert_warns_once(job: &mut Command, cache: &str, words: &str) {
    let (found, warnings) = finish(job, 42);
    assert!(warnings.len() == 1 && warnings[0].contains(words), "not one `{words}`: {warnings:?}");
    assert_eq!(found, cache);
}

/// Everything in a tier's folder but its bookkeeping, ordered by extension.
pub fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = paths.filter(|path| path.file_stem().unwrap() != "anywarp").collect();
    files.sort_by_key(|path| path.extension().map(OsStr::to_owned));
    files
}
