//! The cache as a cluster meets it: many processes, real servers, and storage that fails.

#![cfg(test)]

mod faults;
mod node;
mod s3;
mod servers;
mod sharing;
#[path = "../support/mod.rs"]
mod support;
mod together;

use std::time::{Duration, Instant};

/// Only so that a test fails instead of hanging.
const PATIENCE: Duration = Duration::from_secs(240);

#[track_caller]
fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < PATIENCE, "it never came about that {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// `pid` is a child that has not been waited for, or the group of one if it is negative.
fn signal(pid: i32, signal: i32) {
    // SAFETY: the call touches no memory.
    assert_eq!(unsafe { libc::kill(pid, signal) }, 0);
}
