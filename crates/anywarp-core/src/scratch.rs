//! A compiler process's temporary directories, which must go even if it is killed.
//!
//! The application gives each process a prefix of its own for their names. Whichever of the two
//! outlives the other removes what has that prefix.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;

/// The environment variable that holds the prefix.
pub const VARIABLE: &str = "ANYWARP_SCRATCH_PREFIX";

/// A tool that has just been killed may still add a file.
const TRIES: usize = 3;

/// `parent` is the process's directory for temporary files.
pub fn remove(parent: &Path, prefix: &OsStr) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let name = entry.file_name();
        if !prefix.is_empty() && name.as_encoded_bytes().starts_with(prefix.as_encoded_bytes()) {
            _ = (0..TRIES).any(|_| fs::remove_dir_all(entry.path()).is_ok());
        }
    }
}
