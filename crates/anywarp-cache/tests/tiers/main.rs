//! The cache, with a stand-in for the compiler. A new `Cache` stands for a new process.

#![cfg(test)]

mod eviction;
mod turns;

use std::convert::Infallible;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use anywarp_cache::{Built, Cache, Disk, Parse, Settings, Usage};
use anywarp_core::{Dependency, Digest, Manifest, Observed, StateLayout, Unit};
use tempfile::tempdir;

const KEY: Digest = Digest([1; 32]);

fn settings(directory: Option<&Path>) -> Settings {
    Settings {
        directory: directory.map(Path::to_owned),
        most_bytes: u64::MAX,
        shared: None,
        signing_key: None,
        publish: false,
        patience: Duration::from_secs(600),
    }
}

fn open(directory: &Path) -> Cache {
    Cache::new(settings(Some(directory)))
}

fn parse(key: Digest) -> Parse<'static> {
    Parse { key, way: key, directory: Path::new("/") }
}

fn unit() -> Unit {
    let bitcode = (0..=255).collect();
    Unit { bitcode, kernels: Vec::new(), state: StateLayout::default(), ..Unit::default() }
}

/// Asks for a unit, checks that it is the right one, and says whether it had to be built.
fn misses_with(cache: &Cache, key: Digest, manifest: &Manifest, keep: bool) -> bool {
    let mut built = false;
    let Ok(found) = cache.unit(parse(key), || {
        built = true;
        Ok::<_, Infallible>(Built { value: (unit(), manifest.clone()), keep })
    });
    assert_eq!(*found, unit());
    built
}

fn misses(cache: &Cache) -> bool {
    misses_with(cache, KEY, &Manifest::default(), true)
}

fn entry(directory: &Path, key: Digest) -> PathBuf {
    directory.join(format!("{key}.unit"))
}

#[test]
fn each_tier_serves_a_second_request() {
    let root = tempdir().unwrap();
    let directory = root.path().join("é/with space");
    assert!(misses(&open(&directory)));
    assert!(!misses(&open(&directory)));
    let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!(mode(&directory), 0o700);
    let modes = fs::read_dir(&directory).unwrap().map(|file| mode(&file.unwrap().path()));
    assert_eq!(Vec::from_iter(modes), [0o600; 3], "the entry, the ledger and the tally");

    let memory_only = Cache::new(settings(None));
    assert!(misses(&memory_only));
    assert!(!misses(&memory_only));
}

#[test]
fn any_damage_is_a_miss_that_repairs_the_entry() {
    let directory = tempdir().unwrap();
    let directory = directory.path();
    assert!(misses(&open(directory)));
    let good = fs::read(entry(directory, KEY)).unwrap();
    for at in 0..good.len() {
        let mut flipped = good.clone();
        flipped[at] ^= 1;
        for damaged in [&flipped[..], &good[..at]] {
            fs::write(entry(directory, KEY), damaged).unwrap();
            assert!(misses(&open(directory)), "damage at byte {at}");
        }
    }
    assert!(!misses(&open(directory)));
}

#[test]
fn a_sound_entry_of_another_version_or_key_is_a_miss() {
    let directory = tempdir().unwrap();
    let directory = directory.path();
    assert!(misses(&open(directory)));
    let other = Digest([2; 32]);
    fs::copy(entry(directory, KEY), entry(directory, other)).unwrap();
    assert!(misses_with(&open(directory), other, &Manifest::default(), true));

    let mut bytes = fs::read(entry(directory, KEY)).unwrap();
    bytes[40] += 1;
    let checksum = Digest::of_bytes(&bytes[40..]);
    bytes[8..40].copy_from_slice(&checksum.0);
    fs::write(entry(directory, KEY), bytes).unwrap();
    assert!(misses(&open(directory)));
}

#[test]
fn another_users_entry_is_a_miss() {
    let directory = tempdir().unwrap();
    assert!(misses(&open(directory.path())));
    if std::os::unix::fs::chown(entry(directory.path(), KEY), Some(54_321), None).is_err() {
        return eprintln!("skipped: only root can give a file to another user");
    }
    assert!(misses(&open(directory.path())));
}

#[test]
fn storage_that_fails_costs_only_the_disk_tier() {
    let root = tempdir().unwrap();
    let [file, read_only, blocked] =
        ["file", "read-only", "blocked"].map(|it| root.path().join(it));
    fs::write(&file, "not a directory").unwrap();
    fs::create_dir(&read_only).unwrap();
    fs::set_permissions(&read_only, fs::Permissions::from_mode(0o500)).unwrap();
    fs::create_dir_all(entry(&blocked, KEY)).unwrap();
    for directory in [&file, &file.join("below"), &read_only, &blocked] {
        let cache = open(directory);
        assert!(misses(&cache));
        assert!(!misses(&cache));
    }
    let mut left = fs::read_dir(&blocked).unwrap().map(|file| file.unwrap().path());
    assert!(left.all(|path| path.extension().unwrap() != "partial"));
    assert_eq!(fs::read(&file).unwrap(), b"not a directory");
}

#[test]
fn racing_writers_and_clearers_never_give_a_wrong_unit() {
    let root = tempdir().unwrap();
    let directory = &root.path().join("cache");
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..200).for_each(|_| _ = misses(&open(directory))));
        }
        for _ in 0..200 {
            Disk::new(directory.clone(), u64::MAX).clear().unwrap();
            _ = fs::remove_dir(directory);
        }
    });
    misses(&open(directory));
    assert!(!misses(&open(directory)));
}

#[test]
fn a_change_to_any_dependency_is_a_miss_in_both_tiers() {
    let changes: [fn(&Path) -> std::io::Result<()>; 5] = [
        |root| fs::write(root.join("header"), "new"),
        |root| fs::remove_file(root.join("header")),
        |root| fs::write(root.join("absent"), ""),
        |root| fs::create_dir(root.join("absent")),
        |root| fs::remove_dir(root.join("directory")),
    ];
    for change in changes {
        let root = tempdir().unwrap();
        let root = root.path();
        fs::write(root.join("header"), "old").unwrap();
        fs::create_dir(root.join("directory")).unwrap();
        let seen = [
            ("header", Observed::File(Digest::of_bytes(b"old"))),
            ("absent", Observed::Absent),
            ("directory", Observed::Directory),
        ];
        let seen =
            seen.map(|(name, observed)| Dependency { path: root.join(name).into(), observed });
        let misses =
            |cache| misses_with(cache, KEY, &Manifest { dependencies: seen.to_vec() }, true);
        let [first, second, third] = [(); 3].map(|()| open(root));
        assert!(misses(&first));
        assert!(!misses(&first) && !misses(&second));
        change(root).unwrap();
        assert!(misses(&third) && misses(&first));
    }
}

#[test]
fn threads_that_miss_together_build_once() {
    let (cache, builds, start) =
        (Cache::new(settings(None)), AtomicU32::new(0), std::sync::Barrier::new(32));
    let build = || {
        builds.fetch_add(1, Ordering::Relaxed);
        (0..100).for_each(|_| std::thread::yield_now());
        Ok::<_, Infallible>(Built { value: (unit(), Manifest::default()), keep: true })
    };
    std::thread::scope(|scope| {
        for _ in 0..32 {
            scope.spawn(|| {
                start.wait();
                assert_eq!(*cache.unit(parse(KEY), build).unwrap(), unit());
            });
        }
    });
    assert_eq!(builds.into_inner(), 1);
}

#[test]
fn failures_and_unkeyed_results_are_not_stored() {
    let directory = tempdir().unwrap();
    let cache = open(directory.path());
    assert_eq!(cache.unit(parse(KEY), || Err("broken")), Err("broken"));
    assert!(misses_with(&cache, KEY, &Manifest::default(), false));
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 0);
    assert!(misses(&cache));
}

#[test]
fn a_record_is_replaced_and_outlives_its_process() {
    let directory = tempdir().unwrap();
    let cache = open(directory.path());
    assert_eq!(cache.record::<u32>(KEY), None);
    for value in [1u32, 2] {
        open(directory.path()).set_record(KEY, &value);
        assert_eq!(cache.record(KEY), Some(value));
    }
}

#[test]
fn clear_deletes_only_the_caches_own_files() {
    let directory = tempdir().unwrap();
    let directory = directory.path();
    assert!(misses(&open(directory)));
    let entry_bytes = entry(directory, KEY).metadata().unwrap().len();
    fs::write(directory.join(format!("{KEY}.image.abc123.partial")), "half").unwrap();
    let foreign =
        ["thesis.unit".into(), "a.partial".into(), format!("{KEY}"), format!("{KEY}.units")];
    foreign.iter().for_each(|name| fs::write(directory.join(name), "mine").unwrap());
    fs::create_dir(directory.join(format!("{KEY}.image"))).unwrap();

    let (disk, held) = (
        Disk::new(directory.into(), u64::MAX),
        Usage { units: 1, bytes: entry_bytes + 4, misses: 1, ..Usage::default() },
    );
    assert_eq!(disk.usage().unwrap(), held);
    assert_eq!(disk.clear().unwrap(), held);
    assert_eq!(disk.usage().unwrap(), Usage::default());
    assert_eq!(fs::read_dir(directory).unwrap().count(), foreign.len() + 1);
    assert_eq!(Disk::new(directory.join("missing"), u64::MAX).clear().unwrap(), Usage::default());
}

#[test]
fn memory_keeps_the_most_recently_used_sixteen_mebibytes() {
    let cache = Cache::new(settings(None));
    let misses = |key: u8, bytes: usize| {
        let mut built = false;
        let Ok(found) = cache.unit(parse(Digest([key; 32])), || {
            built = true;
            let unit = Unit { bitcode: vec![key; bytes], ..Unit::default() };
            Ok::<_, Infallible>(Built { value: (unit, Manifest::default()), keep: true })
        });
        assert!(found.bitcode == vec![key; bytes]);
        built
    };
    let missed =
        |keys: &[u8]| Vec::from_iter(keys.iter().filter(|&&key| misses(key, 5 << 20)).copied());
    assert_eq!(missed(&[1, 2, 3, 1, 2, 3]), [1, 2, 3]);
    assert_eq!(missed(&[1, 4, 1, 3, 4, 2]), [4, 2]);
    assert_eq!([misses(9, 17 << 20), misses(9, 17 << 20)], [true, false]);
    assert_eq!(missed(&[2, 3, 4, 2, 3, 4]), [2, 3, 4]);
    assert!(misses(9, 17 << 20));
}
