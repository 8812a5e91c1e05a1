//! Finding rustc, and knowing which one it is without starting it each time.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anywarp_cache::Cache;
use anywarp_core::Digest;
use anywarp_core::rust::{LLVM_MAJOR, OLDEST_RUSTC, Rustc};

use crate::{Error, ErrorKind, Result};

const CHOOSING: &str = "and name it in ANYWARP_RUSTC or RUSTUP_TOOLCHAIN";

/// Changes whenever a file is replaced.
type Stamp = Option<(u64, u64, u64, i64, i64)>;

pub(crate) fn find(cache: &Cache) -> Result<Rustc> {
    let named = ["ANYWARP_RUSTC", "RUSTC"].into_iter().filter_map(env::var_os);
    let name = named.into_iter().find(|it| !it.is_empty()).unwrap_or_else(|| "rustc".into());
    let program = locate(&name).ok_or_else(|| {
        unusable(format!(
            "cannot find `{}`, which compiles Rust kernels; install it from https://rustup.rs, or \
             set ANYWARP_RUSTC to its path",
            name.display()
        ))
    })?;
    // rustup's `rustc` only starts the one that these choose.
    let home = env::var_os("RUSTUP_HOME").map(PathBuf::from);
    let home = home.or_else(|| Some(env::home_dir()?.join(".rustup")));
    let choice = (env::var_os("RUSTUP_TOOLCHAIN"), home.map(|it| stamp(it.join("settings.toml"))));
    let key = Digest::of_value(&("rustc", program.as_os_str(), stamp(&program), choice)).ok();
    let known = key.and_then(|key| cache.record::<(Rustc, Stamp)>(key));
    let rustc = match known.filter(|(rustc, then)| stamp(&rustc.program) == *then) {
        Some((rustc, _)) => rustc,
        None => {
            let rustc = ask(&program)?;
            key.inspect(|&key| cache.set_record(key, &(&rustc, stamp(&rustc.program))));
            rustc
        }
    };
    check(&rustc.version).map_err(|it| unusable(format!("{} {it}", program.display())))?;
    Ok(rustc)
}

fn locate(name: &OsStr) -> Option<PathBuf> {
    if Path::new(name).components().count() > 1 {
        return std::path::absolute(name).ok().filter(|path| path.is_file());
    }
    // A relative entry would run whatever the working directory happens to hold.
    let path = env::var_os("PATH")?;
    env::split_paths(&path).map(|it| it.join(name)).find(|it| it.is_absolute() && it.is_file())
}

fn stamp(path: impl AsRef<Path>) -> Stamp {
    let file = path.as_ref().metadata().ok()?;
    Some((file.dev(), file.ino(), file.len(), file.ctime(), file.ctime_nsec()))
}

fn ask(program: &Path) -> Result<Rustc> {
    let answer = |question: &[&str]| {
        let mut command = Command::new(program);
        // Away from any directory's override, which no key holds.
        let output = command.args(question).current_dir("/").stdin(Stdio::null()).output();
        let problem = match output {
            Ok(output) if output.status.success() => {
                return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
            }
            Ok(output) => String::from_utf8_lossy(&output.stderr).trim().to_owned(),
            Err(error) => error.to_string(),
        };
        Err(unusable(format!("cannot run {}: {problem}", program.display())))
    };
    let version = answer(&["-vV"])?;
    if check(&version).is_err() {
        return Ok(Rustc { version, program: program.into(), libraries: OsString::new() });
    }
    let places = answer(&["--print=sysroot", "--print=target-libdir"])?;
    let (sysroot, libraries) = places.trim_end().split_once('\n').unwrap_or_default();
    let real = Some(Path::new(sysroot).join("bin/rustc")).filter(|path| path.is_file());
    let program = real.unwrap_or_else(|| program.into()).into();
    Ok(Rustc { version, program, libraries: libraries.into() })
}

/// An error completes a sentence whose subject is the program.
fn check(version: &str) -> Result<(), String> {
    let field = |name: &str| {
        let text = version.lines().find_map(|line| line.strip_prefix(name))?;
        let mut numbers = text.split('.').map(|number| number.parse::<u32>().ok());
        Some((numbers.next()??, numbers.next()??))
    };
    let (Some((major, minor)), Some((llvm, _))) = (field("release: "), field("LLVM version: "))
    else {
        return Err("does not say which Rust and LLVM it is, when asked with -vV".into());
    };
    let (oldest_major, oldest_minor) = OLDEST_RUSTC;
    let remedy = format!("run `rustup toolchain install 1.95`, {CHOOSING}");
    if llvm > LLVM_MAJOR {
        Err(format!(
            "is Rust {major}.{minor}, whose LLVM {llvm} is newer than anywarp's LLVM {LLVM_MAJOR}; \
             upgrade anywarp, or use an older Rust: {remedy}"
        ))
    } else if (major, minor) < OLDEST_RUSTC {
        Err(format!(
            "is Rust {major}.{minor}, and kernels need {oldest_major}.{oldest_minor} or later; {remedy}"
        ))
    } else {
        Ok(())
    }
}

fn unusable(message: String) -> Error {
    Error::new(ErrorKind::Compiler, message)
}
