//! C programs, built against the tarball's layout through pkg-config.

#![cfg(test)]

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use tempfile::TempDir;

const CRATE: &str = env!("CARGO_MANIFEST_DIR");
const STRICT: [&str; 4] = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"];

/// The tarball's tree, made of this build's files.
static PREFIX: LazyLock<PathBuf> = LazyLock::new(|| {
    let program = env::current_exe().unwrap();
    let built = program.ancestors().nth(2).unwrap();
    assert!(built.join("libanywarp_c.so").exists(), "run `cargo build --workspace` first");
    let prefix = Path::new(env!("CARGO_TARGET_TMPDIR")).join("c-prefix");
    _ = fs::remove_dir_all(&prefix);
    let mut script = Command::new("python3");
    script.arg(format!("{CRATE}/../../tools/tarball.py"));
    output(script.arg("--built").arg(built).arg("--tree").arg(&prefix));
    prefix
});

#[track_caller]
fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?}: {}\n{stderr}", output.status);
    String::from_utf8(output.stdout).unwrap()
}

fn pkg_config(question: &str) -> Vec<String> {
    let mut command = Command::new("pkg-config");
    command.env("PKG_CONFIG_PATH", PREFIX.join("lib/pkgconfig")).args(question.split(' '));
    shlex::split(&output(command.arg("anywarp"))).unwrap()
}

/// A program with a cache of its own.
struct Program(TempDir);

impl Program {
    fn build(source: &str, flags: Vec<String>) -> Self {
        let folder = TempDir::new().unwrap();
        let mut cc = Command::new("cc");
        cc.arg("-std=c11").args(STRICT).arg("-pthread").arg(Path::new(CRATE).join(source));
        output(cc.arg("-o").arg(folder.path().join("program")).args(flags));
        Self(folder)
    }

    fn shared(source: &str) -> Self {
        let rpath = format!("-Wl,-rpath,{}", PREFIX.join("lib").display());
        Self::build(source, [pkg_config("--cflags --libs"), vec![rpath]].concat())
    }

    /// It has no `PATH`, so the library must find the compiler beside itself.
    fn command(&self) -> Command {
        // Only so that a hung kernel fails its test instead of stalling the suite.
        let mut command = Command::new("/usr/bin/timeout");
        command.arg("120").arg(self.0.path().join("program")).current_dir(self.0.path());
        command.env_clear().env("ANYWARP_CACHE_DIR", self.0.path().join("cache"));
        command
    }
}

fn run(test: &str) -> String {
    output(&mut Program::shared(&format!("tests/c/{test}.c")).command())
}

#[test]
fn bad_input_is_a_status() {
    run("bad_input");
}

#[test]
fn every_kind_of_argument_arrives() {
    run("launching");
}

#[test]
fn links_and_keys_work_and_printed_text_keeps_its_order() {
    assert_eq!(run("linking"), "before\nduring\nafter\n");
}

#[test]
fn a_launch_can_be_stopped() {
    run("stopping");
}

#[test]
fn a_launch_can_be_checked() {
    run("checking");
}

#[test]
fn the_example_runs_with_either_library() {
    const EXAMPLE: &str = "../../examples/c/polynomial.c";
    let results = "kernel: 3 3.16228 3.60555 4.24264 5\nhost:   3 3.16228 3.60555 4.24264 5\n";
    let shared = Program::shared(EXAMPLE);
    for origin in ["generated", "found by its key"] {
        let printed = output(shared.command().args(["1", "0", "9"]));
        assert!(printed.starts_with(&format!("{origin} for x86-64-v")), "{printed}");
        assert!(printed.ends_with(results), "{printed}");
    }

    let archive = |flag: String| if flag == "-lanywarp" { "-l:libanywarp.a".into() } else { flag };
    let flags = pkg_config("--static --cflags --libs").into_iter().map(archive);
    let linked_in = Program::build(EXAMPLE, flags.collect());
    let printed = output(linked_in.command().env("PATH", PREFIX.join("bin")).args(["1", "0", "9"]));
    assert!(printed.ends_with(results), "{printed}");
}

#[test]
fn the_library_exports_just_what_the_header_declares() {
    let header = fs::read_to_string(PREFIX.join("include/anywarp.h")).unwrap();
    let code = header.lines().filter(|line| !line.trim_start().starts_with("//"));
    let called = code.filter_map(|line| line.split_once('(')?.0.rsplit([' ', '*']).next());
    let mut declared = Vec::from_iter(called.filter(|name| name.starts_with("anywarp_")));
    declared.sort_unstable();
    let mut nm = Command::new("nm");
    nm.args(["--dynamic", "--defined-only", "--just-symbols"])
        .arg(PREFIX.join("lib/libanywarp.so"));
    let exported = output(&mut nm);
    let mut exported = Vec::from_iter(exported.lines());
    exported.sort_unstable();
    assert_eq!(exported, declared);
    assert_eq!(pkg_config("--modversion"), [env!("CARGO_PKG_VERSION")]);
}

#[test]
fn the_header_is_current_and_is_c99_and_cpp() {
    let config = cbindgen::Config::from_file(format!("{CRATE}/cbindgen.toml")).unwrap();
    let builder =
        cbindgen::Builder::new().with_config(config).with_src(format!("{CRATE}/src/lib.rs"));
    let mut generated = Vec::new();
    builder.generate().unwrap().write(&mut generated);
    let path = format!("{CRATE}/include/anywarp.h");
    if env::var_os("UPDATE_HEADER").is_some() {
        fs::write(&path, &generated).unwrap();
    }
    assert!(fs::read(&path).unwrap() == generated, "run this test with UPDATE_HEADER=1");
    for language in [["-xc", "-std=c99"], ["-xc++", "-std=c++11"]] {
        output(Command::new("cc").args(language).args(STRICT).arg("-fsyntax-only").arg(&path));
    }
}
