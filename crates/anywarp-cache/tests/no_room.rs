//! A disk with no room. The limit is the whole process's, so this test has a program to itself.

#![cfg(test)]

use anywarp_cache::{Built, Cache, Parse, Settings};
use anywarp_core::{Digest, Manifest, StateLayout, Unit};

/// Returns the limit that it replaces.
fn limit_file_size(bytes: libc::rlim_t) -> libc::rlim_t {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the pointers are to live `rlimit`s.
    unsafe {
        assert_eq!(libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit), 0);
        let new = libc::rlimit { rlim_cur: bytes, ..limit };
        assert_eq!(libc::setrlimit(libc::RLIMIT_FSIZE, &new), 0);
    }
    limit.rlim_cur
}

#[test]
fn an_entry_that_does_not_fit_is_served_and_leaves_no_file() {
    let directory = tempfile::tempdir().unwrap();
    let cache = Cache::new(Settings {
        directory: Some(directory.path().into()),
        most_bytes: u64::MAX,
        shared: None,
        signing_key: None,
        publish: false,
        patience: std::time::Duration::MAX,
    });
    let key = Digest([0; 32]);
    let state = StateLayout::default();
    let unit = Unit { bitcode: vec![7; 1000], kernels: Vec::new(), state, ..Unit::default() };
    let build = || Ok::<_, ()>(Built { value: (unit.clone(), Manifest::default()), keep: true });

    let original = limit_file_size(10);
    let found = cache.unit(Parse { key, way: key, directory: directory.path() }, build);
    limit_file_size(original);

    assert_eq!(*found.unwrap(), unit);
    assert_eq!(std::fs::read_dir(&directory).unwrap().count(), 0);
}
