//! Telling the cache's own files from whatever else is in its directory.

use std::ffi::OsStr;
use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use super::{eviction, tally};
use crate::entry::Kind;
use crate::lease;

/// A file being written has its final name, a dot, random characters, and this.
pub(super) const PARTIAL: &str = ".partial";
const KEY_DIGITS: usize = 64;

pub(super) enum Role {
    Entry(Kind),
    /// A lease or a file being written, which outlives its process only if that is killed.
    Transient,
    Bookkeeping,
}

/// Goes on past a file that fails, and then reports the first such failure.
pub(super) fn for_each(
    directory: &Path,
    mut visit: impl FnMut(PathBuf, Role, Metadata) -> io::Result<()>,
) -> io::Result<()> {
    let mut visit_entry = |entry: fs::DirEntry| {
        let Some(role) = role_of(&entry.file_name()) else { return Ok(()) };
        let metadata = entry.metadata()?;
        if metadata.is_file() { visit(entry.path(), role, metadata) } else { Ok(()) }
    };
    allow_missing(fs::read_dir(directory).and_then(|entries| {
        let mut outcome = Ok(());
        for entry in entries {
            outcome = outcome.and(allow_missing(visit_entry(entry?)));
        }
        outcome
    }))
}

/// Another process may remove the directory or any file at any time.
pub(super) fn allow_missing(result: io::Result<()>) -> io::Result<()> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        other => other,
    }
}

/// `None` for a name that this cache never gives.
fn role_of(name: &OsStr) -> Option<Role> {
    if name == eviction::LEDGER || name == tally::TALLY {
        return Some(Role::Bookkeeping);
    }
    let (key, rest) = name.to_str()?.split_once('.')?;
    let is_digit = |byte: u8| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
    if key.len() != KEY_DIGITS || !key.bytes().all(is_digit) {
        return None;
    }
    let (extension, is_partial) = match rest.split_once('.') {
        None => (rest, false),
        Some((extension, _)) => (extension, rest.ends_with(PARTIAL).then_some(true)?),
    };
    match Kind::ALL.into_iter().find(|kind| kind.extension() == extension) {
        Some(kind) if !is_partial => Some(Role::Entry(kind)),
        Some(_) => Some(Role::Transient),
        None => (extension == lease::EXTENSION).then_some(Role::Transient),
    }
}
