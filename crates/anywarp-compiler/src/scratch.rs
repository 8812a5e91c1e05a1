//! Directories for the files of lld, rustc and ptxas; see [`anywarp_core::scratch`].

use std::{env, io};

use anywarp_core::scratch::VARIABLE;
use tempfile::TempDir;

pub(crate) fn directory() -> io::Result<TempDir> {
    tempfile::Builder::new().prefix(&env::var_os(VARIABLE).unwrap_or("anywarp-".into())).tempdir()
}
