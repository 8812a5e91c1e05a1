//! Who waits for whom. Two `Cache`s wait for each other's entries as two processes do.

use std::convert::Infallible;
use std::fs;
use std::sync::{Barrier, mpsc};
use std::time::Duration;

use anywarp_cache::{Built, Cache, Settings};
use anywarp_core::Library;
use tempfile::tempdir;

use crate::{KEY, open, settings};

fn built(byte: u8) -> Result<Built<Library>, Infallible> {
    Ok(Built { value: Library { contents: vec![byte], warnings: Vec::new() }, keep: true })
}

/// Calls `meanwhile` while `build` is inside the closure that it is given.
fn during(build: impl FnOnce(&dyn Fn()) + Send, meanwhile: impl FnOnce()) {
    let ((enter, entered), (leave, left)) = (mpsc::channel(), mpsc::channel::<()>());
    std::thread::scope(|scope| {
        scope.spawn(move || build(&|| _ = (enter.send(()), left.recv())));
        entered.recv().unwrap();
        meanwhile();
        drop(leave);
    });
}

#[test]
fn a_foreground_job_never_waits_for_a_background_one() {
    let directory = tempdir().unwrap();
    let cache = open(directory.path());
    during(
        |pause| drop(cache.background_runtime(KEY, || (pause(), built(1)).1)),
        || assert_eq!(cache.runtime(KEY, || built(2)).unwrap().contents, [2]),
    );
}

#[test]
fn a_holder_that_lives_and_never_finishes_is_waited_for_only_so_long() {
    let directory = tempdir().unwrap();
    let patience = Duration::from_millis(50);
    let impatient = Cache::new(Settings { patience, ..settings(Some(directory.path())) });
    during(
        |pause| drop(open(directory.path()).runtime(KEY, || (pause(), built(1)).1)),
        || assert_eq!(impatient.runtime(KEY, || built(2)).unwrap().contents, [2]),
    );
}

#[test]
fn after_a_failure_the_next_in_turn_builds_and_no_lease_is_left() {
    let (directory, start) = (tempdir().unwrap(), Barrier::new(8));
    let results = std::thread::scope(|scope| {
        let fail = |at: usize| {
            start.wait();
            open(directory.path()).runtime(KEY, || Err(at))
        };
        [0, 1, 2, 3, 4, 5, 6, 7]
            .map(|at| scope.spawn(move || fail(at)))
            .map(|it| it.join().unwrap())
    });
    assert!(results.into_iter().enumerate().all(|(at, result)| result == Err(at)));
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 0);
}
