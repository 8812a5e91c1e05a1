//! What `/proc` says of processes.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::{Duration, Instant};

pub fn names_in(directory: impl AsRef<Path>) -> Vec<String> {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    entries.map(|entry| entry.file_name().to_string_lossy().into()).collect()
}

/// The processes that any thread of this one has started.
pub fn children(pid: u32) -> Vec<u32> {
    let of_thread = |id| fs::read_to_string(format!("/proc/{pid}/task/{id}/children")).ok();
    let all: String =
        names_in(format!("/proc/{pid}/task")).into_iter().filter_map(of_thread).collect();
    all.split_whitespace().map(|pid| pid.parse().unwrap()).collect()
}

/// Whether the process has yet to end. It may still be waiting to be reaped when it has.
pub fn is_alive(pid: u32) -> bool {
    fs::read(format!("/proc/{pid}/stat")).is_ok_and(|it| !it.windows(4).any(|it| it == b") Z "))
}

/// The live processes that work in the directory, as rustc and its linker do.
pub fn working_in(directory: &Path) -> Vec<String> {
    let is_inside = |pid: &String| {
        let place = fs::read_link(format!("/proc/{pid}/cwd"));
        place
            .is_ok_and(|it| it.as_os_str().as_bytes().starts_with(directory.as_os_str().as_bytes()))
    };
    names_in("/proc").into_iter().filter(is_inside).collect()
}

#[track_caller]
pub fn wait_until(what: &str, mut is_done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_done() {
        assert!(start.elapsed() < Duration::from_secs(120), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(1));
    }
}
