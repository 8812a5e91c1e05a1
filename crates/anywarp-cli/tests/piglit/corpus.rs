//! Fetches piglit's OpenCL tests from Debian. Some are under the GPL, so they are never committed.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

const PACKAGE: &str = "piglit=0~git20220119-124bca3c9-1";

/// The test files under `directory` of the corpus, in order.
pub fn files(directory: &str) -> Vec<PathBuf> {
    let mut files = Vec::new();
    let mut pending = vec![root().join(directory)];
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|it| it == "cl" || it == "program_test") {
            files.push(path);
        }
    }
    files.sort();
    files
}

pub fn root() -> &'static Path {
    static ROOT: OnceLock<PathBuf> = OnceLock::new();
    ROOT.get_or_init(|| {
        if let Some(root) = env::var_os("PIGLIT_DIR") {
            return root.into();
        }
        let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("piglit");
        if !root.exists() {
            let advice = "piglit could not be fetched; set PIGLIT_DIR to a copy that has tests/cl";
            download(&root).expect(advice);
        }
        root
    })
}

fn download(root: &Path) -> Result<()> {
    let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let apt = |arguments: &[&str]| {
        run(Command::new("apt-get").current_dir(&scratch).arg("-qq").args(arguments))
    };
    if apt(&["download", PACKAGE]).is_err() {
        // The machine's package lists may be missing, and only root can update those.
        fs::create_dir_all(scratch.path().join("lists/partial"))?;
        let lists = format!("-oDir::State::Lists={}/lists", scratch.path().display());
        let cache = format!("-oDir::Cache={}", scratch.path().display());
        let updated = apt(&[&lists, &cache, "update"]);
        apt(&[&lists, &cache, "download", PACKAGE]).or_else(|error| updated.and(Err(error)))?;
    }
    let mut paths = fs::read_dir(&scratch)?.flatten().map(|entry| entry.path());
    let package = paths.find(|path| path.extension().is_some_and(|it| it == "deb"));
    let mut archive = Command::new("dpkg-deb")
        .arg("--fsys-tarfile")
        .arg(package.context("apt-get left no package")?)
        .stdout(Stdio::piped())
        .spawn()?;
    let unpacked = scratch.path().join("unpacked");
    fs::create_dir(&unpacked)?;
    run(Command::new("tar")
        .current_dir(&unpacked)
        .args(["-x", "--strip-components=5", "--wildcards", "*tests/cl/*"])
        .stdin(archive.stdout.take().context("dpkg-deb has no output")?))?;
    ensure!(archive.wait()?.success(), "dpkg-deb failed");
    // Renaming comes last, so that an interrupted download is never mistaken for a whole one.
    Ok(fs::rename(unpacked, root)?)
}

fn run(command: &mut Command) -> Result<()> {
    let output = command.output().with_context(|| format!("cannot start {command:?}"))?;
    ensure!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}
