//! How often the directory has been hit and missed, in one small file.
//!
//! A count is read and written back with no lock, so that a warm start never waits. Two processes
//! that do so in the same microsecond count as one.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use anywarp_core::Digest;

use super::{check_file_size_limit, in_place};

pub(super) const TALLY: &str = "anywarp.tally";
/// The counts as little-endian `u64`s, and then their hash.
const COUNTS_BYTES: usize = 24;
const FILE_BYTES: usize = COUNTS_BYTES + 32;

#[derive(Clone, Copy)]
pub(crate) enum Outcome {
    DiskHit,
    SharedHit,
    Miss,
}

/// By [`Outcome`]. All are 0 if the file is missing or damaged.
pub(super) fn read(directory: &Path) -> [u64; 3] {
    let file = in_place().create(false).read(true).open(directory.join(TALLY));
    file.ok().and_then(|file| counts(&file)).unwrap_or_default()
}

pub(super) fn add(directory: &Path, outcome: Outcome) -> io::Result<()> {
    check_file_size_limit(FILE_BYTES as u64)?;
    let file = in_place().read(true).write(true).open(directory.join(TALLY))?;
    // A read that overlaps a write may be torn, and must not be taken for damage.
    let mut counts = (0..3).find_map(|_| counts(&file)).unwrap_or_default();
    counts[outcome as usize] = counts[outcome as usize].saturating_add(1);
    let counts = counts.map(u64::to_le_bytes).concat();
    file.write_all_at(&[&counts[..], &Digest::of_bytes(&counts).0].concat(), 0)
}

fn counts(file: &File) -> Option<[u64; 3]> {
    let mut bytes = [0; FILE_BYTES];
    file.read_exact_at(&mut bytes, 0).ok()?;
    let (counts, hash) = bytes.split_at(COUNTS_BYTES);
    let words = <[_; 3]>::try_from(counts.as_chunks().0).ok()?;
    (Digest::of_bytes(counts).0 == hash).then(|| words.map(u64::from_le_bytes))
}
