//! Checking that the file system still looks as a front end saw it.

use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anywarp_core::{Digest, Manifest, Observed, limits};

/// The position at which each file was first met, by device and inode.
type Met = HashMap<(u64, u64), usize>;

/// Relative paths start from `directory`, which need not be where the front end ran.
pub(crate) fn holds(manifest: &Manifest, directory: &Path) -> bool {
    let mut met = Met::new();
    manifest.dependencies.iter().enumerate().all(|(at, dependency)| {
        let path = directory.join(&dependency.path);
        let unchanged = observe(&path, at, &mut met) == Some(dependency.observed);
        if !unchanged {
            tracing::debug!(path = %path.display(), "a dependency has changed");
        }
        unchanged
    })
}

/// `None` matches nothing. That is the answer for a pipe or device, which reading would disturb.
fn observe(path: &Path, at: usize, met: &mut Met) -> Option<Observed> {
    let Ok(metadata) = fs::metadata(path) else { return Some(Observed::Absent) };
    let first = *met.entry((metadata.dev(), metadata.ino())).or_insert(at);
    if first != at {
        return Some(Observed::SameAs(first));
    }
    if metadata.is_dir() {
        return Some(Observed::Directory);
    }
    if !metadata.is_file() || metadata.len() > limits::SOURCE_BYTES {
        return None;
    }
    fs::read(path).ok().map(|bytes| Observed::File(Digest::of_bytes(&bytes)))
}
