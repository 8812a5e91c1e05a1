//! Checking that the file system still looks as a front end saw it.

use std::fs;
use std::path::Path;

use anywarp_core::{Digest, Manifest, Observed, limits};

pub(crate) fn holds(manifest: &Manifest) -> bool {
    manifest.dependencies.iter().all(|dependency| {
        let path = Path::new(&dependency.path);
        let unchanged = observe(path) == Some(dependency.observed);
        if !unchanged {
            tracing::debug!(path = %path.display(), "a dependency has changed");
        }
        unchanged
    })
}

/// `None` matches nothing. That is the answer for a pipe or device, which reading would disturb.
fn observe(path: &Path) -> Option<Observed> {
    let Ok(metadata) = fs::metadata(path) else { return Some(Observed::Absent) };
    if metadata.is_dir() {
        return Some(Observed::Directory);
    }
    if !metadata.is_file() || metadata.len() > limits::SOURCE_BYTES {
        return None;
    }
    fs::read(path).ok().map(|bytes| Observed::File(Digest::of_bytes(&bytes)))
}
