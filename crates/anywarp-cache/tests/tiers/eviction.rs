//! The disk tier's limit.

use std::fs::{self, File};
use std::path::Path;
use std::time::{Duration, SystemTime};

use anywarp_cache::{Cache, Disk, Settings};
use anywarp_core::Digest;
use tempfile::tempdir;

use crate::{KEY, settings};

/// Each value takes a little less than two blocks of 4 KiB.
const VALUE_BYTES: usize = 8000;
const ENTRY_BYTES: u64 = 8192;

fn holding(entries: u64, directory: &Path) -> Cache {
    Cache::new(Settings { most_bytes: entries * ENTRY_BYTES, ..settings(Some(directory)) })
}

fn key(number: u32) -> Digest {
    Digest::of_bytes(&number.to_le_bytes())
}

fn store(cache: &Cache, number: u32) {
    cache.set_record(key(number), &"x".repeat(VALUE_BYTES));
}

/// Does not count as a use.
fn present(directory: &Path, below: u32) -> Vec<u32> {
    (0..below).filter(|&it| directory.join(format!("{}.record", key(it))).exists()).collect()
}

#[test]
fn the_least_recently_used_go_first() {
    let directory = tempdir().unwrap();
    let (directory, cache) = (directory.path(), holding(10, directory.path()));
    (0..10).for_each(|number| store(&cache, number));
    assert_eq!(present(directory, 11).len(), 10);
    for used in [0, 2] {
        holding(10, directory).record::<String>(key(used)).unwrap();
    }
    store(&holding(10, directory), 10);
    assert_eq!(present(directory, 11), [0, 2, 5, 6, 7, 8, 9, 10]);
}

#[test]
fn many_writers_stay_within_the_limit() {
    let directory = tempdir().unwrap();
    let directory = directory.path();
    std::thread::scope(|scope| {
        for writer in 0..8u32 {
            let write = move |number: u32| store(&holding(40, directory), 100 * writer + number);
            scope.spawn(move || (0..100).for_each(write));
        }
    });
    let bytes = Disk::new(directory.into(), 0).usage().unwrap().bytes;
    assert!((20 * ENTRY_BYTES..=40 * ENTRY_BYTES).contains(&bytes), "{bytes}");
}

#[test]
fn a_lower_limit_or_a_lost_ledger_is_made_good_at_the_next_write() {
    let directory = tempdir().unwrap();
    let directory = directory.path();
    (0..20).for_each(|number| store(&holding(100, directory), number));
    store(&holding(10, directory), 20);
    assert_eq!(present(directory, 22), Vec::from_iter(13..21));
    fs::remove_file(directory.join("anywarp.ledger")).unwrap();
    store(&holding(5, directory), 21);
    assert_eq!(present(directory, 22), [18, 19, 20, 21]);
}

#[test]
fn an_entry_above_the_limit_is_not_kept_and_evicts_nothing() {
    let directory = tempdir().unwrap();
    let cache = holding(1, directory.path());
    store(&cache, 0);
    cache.set_record(key(1), &"x".repeat(2 * VALUE_BYTES));
    assert_eq!(present(directory.path(), 2), [0]);
}

#[test]
fn a_sweep_takes_what_killed_writers_left_and_no_file_of_the_users() {
    let directory = tempdir().unwrap();
    let partial = |name: &str| format!("{KEY}.image.{name}.partial");
    let files = [(partial("old"), 2, false), (partial("new"), 0, true), ("notes".into(), 2, true)];
    for (name, hours, _) in &files {
        let modified = SystemTime::now() - Duration::from_secs(3600 * hours);
        File::create(directory.path().join(name)).unwrap().set_modified(modified).unwrap();
    }
    store(&holding(1, directory.path()), 0);
    for (name, _, stays) in files {
        assert_eq!(directory.path().join(&name).exists(), stays, "{name}");
    }
}
