//! Finding `anywarp-compiler`.

use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anywarp_cache::Cache;
use anywarp_core::Digest;

use super::identity;
use crate::options::Setting;
use crate::{Error, ErrorKind, Result};

const PROGRAM: &str = "anywarp-compiler";

pub(super) const INSTALL_HINT: &str = "install it with `cargo install --path \
    crates/anywarp-compiler` in anywarp's source tree, or set ANYWARP_COMPILER to its path";

pub(crate) struct Installation {
    /// Absolute.
    pub path: PathBuf,
    /// Part of every cache key.
    pub identity: Digest,
}

impl Installation {
    /// A configured path is the only one tried.
    pub fn find(configured: Option<&Setting>, cache: &Cache) -> Result<Self> {
        let Some(Setting { origin, value }) = configured else {
            let path = search().ok_or_else(|| {
                let message =
                    format!("cannot find {PROGRAM} beside this program or on PATH; {INSTALL_HINT}");
                Error::new(ErrorKind::Compiler, message)
            })?;
            return Self::at(&path, cache).map_err(|error| {
                Error::new(ErrorKind::Compiler, format!("cannot read {}: {error}", path.display()))
            });
        };
        Self::at(Path::new(value), cache).map_err(|error| {
            let value = value.display();
            let message = format!(
                "{origin} is `{value}`, which cannot be used as {PROGRAM}: {error}; {INSTALL_HINT}"
            );
            Error::new(ErrorKind::Compiler, message)
        })
    }

    fn at(path: &Path, cache: &Cache) -> std::io::Result<Self> {
        let path = std::path::absolute(path)?;
        let identity = identity::of_program(&path, cache)?;
        tracing::debug!(path = %path.display(), %identity, "found the compiler");
        Ok(Self { path, identity })
    }
}

fn search() -> Option<PathBuf> {
    let holders = [own_library(), std::env::current_exe().ok()];
    let beside = holders.iter().flatten().flat_map(|holder| directories_beside(holder));
    let path = std::env::var_os("PATH").unwrap_or_default();
    // A relative entry would run whatever the working directory happens to hold.
    let on_path = std::env::split_paths(&path).filter(|directory| directory.is_absolute());
    beside.chain(on_path).map(|directory| directory.join(PROGRAM)).find(|path| is_executable(path))
}

/// Cargo puts tests in `deps` and examples in `examples`, one level below the programs.
fn directories_beside(holder: &Path) -> Vec<PathBuf> {
    let Some(directory) = holder.parent() else { return Vec::new() };
    let is_cargo_output = directory.ends_with("deps") || directory.ends_with("examples");
    directory.ancestors().take(if is_cargo_output { 2 } else { 1 }).map(Path::to_owned).collect()
}

fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

/// The shared library that holds this code. For the main program the loader gives `argv[0]`, so
/// only an absolute path is believed.
fn own_library() -> Option<PathBuf> {
    let mut info = std::mem::MaybeUninit::<libc::Dl_info>::zeroed();
    // SAFETY: `dladdr` takes any address, and all zeros is a valid `Dl_info`.
    let info = unsafe {
        libc::dladdr(own_library as *const libc::c_void, info.as_mut_ptr());
        info.assume_init()
    };
    // SAFETY: a name from the loader is a C string that lives as long as this code is loaded.
    let name = (!info.dli_fname.is_null()).then(|| unsafe { CStr::from_ptr(info.dli_fname) })?;
    let path = Path::new(OsStr::from_bytes(name.to_bytes()));
    path.is_absolute().then(|| path.canonicalize().ok())?
}
