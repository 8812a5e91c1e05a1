//! Kernels that we did not write: the OpenCL C programs of piglit, Mesa's test suite.
//!
//! Each subtest passes, is refused with a reason, fails or is wrong. None may fail or be wrong, and no
//! fewer may pass than do today. `PIGLIT_ONLY=TEXT` runs just the files whose path holds `TEXT`.

#![cfg(test)]

mod corpus;
mod errata;
mod execute;
mod header;
#[allow(dead_code)]
#[path = "../../src/number.rs"]
mod number;
mod values;

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, thread};

use anywarp::{Device, Options};

use execute::Verdict;

#[test]
fn programs() {
    check("tests/cl/program/execute", 201, 1283);
}

#[test]
#[ignore = "takes minutes; `make piglit` runs it"]
fn generated_programs() {
    check("generated_tests/cl", 438, 2779);
}

fn check(directory: &str, total: usize, least_passes: usize) {
    let mut files = corpus::files(directory);
    assert_eq!(files.len(), total, "this is not the release of piglit that was expected");
    let only = env::var("PIGLIT_ONLY").ok();
    files.retain(|file| file.to_string_lossy().contains(only.as_deref().unwrap_or_default()));

    let verdicts = run_all(&files);
    let count = |is: fn(&Verdict) -> bool| verdicts.iter().filter(|verdict| is(verdict)).count();
    let passed = count(|verdict| *verdict == Verdict::Passed);
    let excluded = count(|verdict| matches!(verdict, Verdict::Excluded(_)));
    let refused = count(|verdict| matches!(verdict, Verdict::Refused(_)));
    let failed = count(|verdict| matches!(verdict, Verdict::Failed(_)));
    let wrong = count(|verdict| matches!(verdict, Verdict::Wrong(_)));
    println!(
        "{directory}: subtests: {passed} pass, {excluded} need images or AMD, {refused} are refused, \
         {failed} fail, {wrong} are wrong"
    );
    assert_eq!((failed, wrong), (0, 0), "some subtests failed or were wrong");
    assert!(only.is_some() || passed >= least_passes, "{least_passes} subtests used to pass");
}

/// Compiling is nearly all of the work, so each core gets a device with a compiler of its own.
fn run_all(files: &[PathBuf]) -> Vec<Verdict> {
    let cache = tempfile::tempdir().unwrap();
    let next = AtomicUsize::new(0);
    let work = || {
        let options = Options::new().cache_directory(cache.path());
        let device = Device::open_with("cpu", &options).unwrap();
        let mut verdicts = Vec::new();
        while let Some(file) = files.get(next.fetch_add(1, Ordering::Relaxed)) {
            let name = file.strip_prefix(corpus::root()).unwrap().display();
            for (test, verdict) in execute::run_file(&device, file) {
                if verdict != Verdict::Passed {
                    println!("{name}: {test}: {verdict:?}");
                }
                verdicts.push(verdict);
            }
        }
        verdicts
    };
    thread::scope(|scope| {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    })
}
