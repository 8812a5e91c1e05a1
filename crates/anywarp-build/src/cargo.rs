//! Has cargo build a crate of kernels and its dependencies, as bitcode.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use anywarp_core::rust::{FLAGS, remedy};
use serde::Deserialize;

#[derive(Default)]
pub(crate) struct Built {
    pub rlibs: Vec<Vec<u8>>,
    pub warnings: Vec<String>,
    /// The files that can change, which leaves out what comes from a registry.
    pub inputs: BTreeSet<PathBuf>,
    /// The environment variables that the crates and their build scripts read.
    pub variables: BTreeSet<String>,
}

#[derive(Deserialize)]
#[serde(tag = "reason", rename_all = "kebab-case")]
enum Message {
    CompilerArtifact { package_id: String, manifest_path: PathBuf, filenames: Vec<PathBuf> },
    CompilerMessage { message: Diagnostic },
}

#[derive(Deserialize)]
struct Diagnostic {
    level: String,
    rendered: String,
}

pub(crate) fn build(manifest: &Path, features: &[String], directory: &Path) -> Result<Built> {
    let host = env::var("HOST").context("this is not a build script")?;
    let output =
        command(manifest, features, &host, directory).output().context("cannot run cargo")?;
    // Build scripts and macros are for the host too, but are not built under its name.
    let for_kernels = directory.join(host);
    let (mut built, mut errors) = (Built::default(), String::new());
    let messages = output.stdout.split(|&byte| byte == b'\n');
    for message in messages.filter_map(|line| serde_json::from_slice(line).ok()) {
        match message {
            Message::CompilerMessage { message: Diagnostic { level, rendered } } => {
                if level == "warning" {
                    built.warnings.push(rendered);
                } else {
                    errors += &rendered;
                    errors.extend(remedy(&rendered).map(|note| note + "\n"));
                }
            }
            Message::CompilerArtifact { package_id, manifest_path, filenames } => {
                if package_id.starts_with("path+") {
                    let locks = manifest_path.ancestors().map(|it| it.join("Cargo.lock"));
                    let lock = locks.into_iter().find(|it| it.is_file());
                    built.inputs.extend(lock.iter().map(|it| it.with_extension("toml")));
                    built.inputs.extend(lock.into_iter().chain([manifest_path]));
                }
                let is_rlib = |file: &&PathBuf| file.extension() == Some("rlib".as_ref());
                for rlib in
                    filenames.iter().filter(is_rlib).filter(|it| it.starts_with(&for_kernels))
                {
                    built.rlibs.push(fs::read(rlib).context("cannot read what cargo built")?);
                    built.inputs.extend(sources_of(rlib));
                }
            }
        }
    }
    let stderr = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "cannot build {}:\n{errors}{stderr}", manifest.display());
    ensure!(!built.rlibs.is_empty(), "{} must be a plain library", manifest.display());
    // What the crate's own build script wrote is newer than the start of ours.
    built.inputs.retain(|file| !file.starts_with(directory));
    built.variables = variables_read(&for_kernels.join("release"));
    // cargo lists crates as it finishes them, and their order is part of a key.
    built.rlibs.sort();
    Ok(built)
}

fn command(manifest: &Path, features: &[String], host: &str, directory: &Path) -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    command.args(["build", "--lib", "--release", "--quiet", "--message-format=json"]);
    command.args(["--target", host, "--manifest-path"]).arg(manifest);
    command.args(features.iter().map(|feature| format!("--features={feature}")));
    // These describe the program that is being built, and not the kernels' crates.
    let starts = ["CARGO_FEATURE_", "CARGO_CFG_", "RUSTC_WORKSPACE_WRAPPER"];
    for (name, _) in env::vars_os() {
        if starts.iter().any(|start| name.as_encoded_bytes().starts_with(start.as_bytes())) {
            command.env_remove(name);
        }
    }
    // The outer cargo holds the locks of its own directories.
    command.env("CARGO_TARGET_DIR", directory).env("CARGO_BUILD_BUILD_DIR", directory);
    // These follow a profile's flags, so no profile can optimise any crate.
    command.env("CARGO_ENCODED_RUSTFLAGS", FLAGS.join("\x1f"));
    command.env("CARGO_PROFILE_RELEASE_LTO", "false");
    let rustc = env::var_os("ANYWARP_RUSTC").filter(|it| !it.is_empty());
    command.envs(rustc.map(|rustc| ("RUSTC", rustc)));
    command
}

/// Beside the root crate, cargo leaves a make rule with the sources of all local crates.
fn sources_of(rlib: &Path) -> Vec<PathBuf> {
    let rule = fs::read_to_string(rlib.with_extension("d")).unwrap_or_default();
    let (_, list) = rule.trim_end().split_once(".rlib: ").unwrap_or_default();
    let list = list.replace("\\ ", "\0");
    list.split_terminator(' ').map(|path| path.replace('\0', " ").into()).collect()
}

/// rustc notes them beside its output, and build scripts print them. Those that cargo sets itself
/// are left out.
fn variables_read(profile: &Path) -> BTreeSet<String> {
    let list = |name| fs::read_dir(profile.join(name)).into_iter().flatten().flatten();
    let rules = list("deps").map(|it| it.path()).filter(|it| it.extension() == Some("d".as_ref()));
    let outputs = list("build").map(|it| it.path().join("output"));
    let texts = Vec::from_iter(rules.chain(outputs).filter_map(|it| fs::read_to_string(it).ok()));
    let starts = ["# env-dep:", "cargo:rerun-if-env-changed=", "cargo::rerun-if-env-changed="];
    let lines = texts.iter().flat_map(|text| text.lines());
    let names = lines
        .filter_map(|line| starts.iter().find_map(|it| line.strip_prefix(it))?.split('=').next());
    names.filter(|name| !name.starts_with("CARGO") && *name != "OUT_DIR").map(Into::into).collect()
}
