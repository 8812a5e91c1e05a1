//! Keeping the directory within its limit, without a lock and without listing it at every write.
//!
//! The ledger is a file whose *length* is the number of blocks in use. A writer appends to it after
//! it has renamed its entry, which the system does atomically for any number of processes. The writer
//! that takes it past the limit sweeps: it empties the ledger, lists the directory, evicts, and appends
//! what is left. An entry is then in the listing, or appended after the emptying, or both, so a race
//! only brings the next sweep forward. A sweeper that is killed puts the next sweep off, once.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use super::listing::{self, Role};
use super::{check_file_size_limit, in_place};

pub(super) const LEDGER: &str = "anywarp.ledger";
/// Files are counted in whole blocks, as they occupy a disk.
const BLOCK_BYTES: u64 = 4096;
/// A sweep frees one part in this many, so that many writes pass before the next.
const FREED_SHARE: u64 = 5;
/// No process that lives leaves a lease or a partial file untouched for this long.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);
/// Others may write while a sweep runs, in which case it is done again.
const MOST_SWEEPS: usize = 4;

pub(super) fn fits(bytes: u64, most_bytes: u64) -> bool {
    bytes.div_ceil(BLOCK_BYTES) <= most_bytes / BLOCK_BYTES
}

/// Notes an entry that has just been written.
pub(super) fn account(directory: &Path, bytes: u64, most_bytes: u64) -> io::Result<()> {
    let most = most_bytes / BLOCK_BYTES;
    let ledger = in_place().append(true).open(directory.join(LEDGER))?;
    // A new ledger knows nothing of the entries that are there already.
    let is_new = ledger.metadata()?.len() == 0;
    if !is_new && append(&ledger, bytes.div_ceil(BLOCK_BYTES))? <= most {
        return Ok(());
    }
    for _ in 0..MOST_SWEEPS {
        ledger.set_len(0)?;
        if append(&ledger, sweep(directory, most)?)? <= most {
            break;
        }
    }
    Ok(())
}

/// Returns the new total.
fn append(mut ledger: &File, blocks: u64) -> io::Result<u64> {
    check_file_size_limit(ledger.metadata()?.len() + blocks)?;
    ledger.write_all(&vec![b'.'; blocks as usize])?;
    Ok(ledger.metadata()?.len())
}

/// Evicts the least recently used entries if the directory is nearly full, and returns the blocks
/// that are left.
fn sweep(directory: &Path, most: u64) -> io::Result<u64> {
    let mut entries = Vec::new();
    listing::for_each(directory, |path, role, metadata| {
        let used = metadata.modified()?;
        match role {
            Role::Entry(_) => entries.push((used, metadata.len().div_ceil(BLOCK_BYTES), path)),
            Role::Transient if used.elapsed().is_ok_and(|age| age > ABANDONED_AFTER) => {
                _ = fs::remove_file(path);
            }
            Role::Transient | Role::Bookkeeping => {}
        }
        Ok(())
    })?;
    let mut left: u64 = entries.iter().map(|(_, blocks, _)| blocks).sum();
    entries.sort_unstable();
    // The newest stays, even if it takes up the whole limit: others may be waiting for it.
    entries.pop();
    for (_, blocks, path) in entries {
        if left <= most - most / FREED_SHARE {
            break;
        }
        if listing::allow_missing(fs::remove_file(&path)).is_ok() {
            tracing::debug!(path = %path.display(), "evicted");
            left -= blocks;
        }
    }
    Ok(left)
}
