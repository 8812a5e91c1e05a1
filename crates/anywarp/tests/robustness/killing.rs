//! A compiler or an application that is killed in the middle of a job.

use std::path::Path;
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use anywarp::{Compiler, Options, Source};

use crate::processes::{children, is_alive, names_in, wait_until, working_in};
use crate::support::{FILL, Sandbox, assert_passes, child_message, fill_value, open, rerun};

/// The others may be ignored in a program that was started in the background.
const SIGNALS: [i32; 3] = [libc::SIGKILL, libc::SIGTERM, libc::SIGSEGV];

fn rust_fill(value: i32) -> Source {
    Source::rust(format!(
        "#![no_std]
         #[anywarp_device::kernel]
         unsafe fn fill(out: *mut i32) {{
             let at = anywarp_device::thread_idx().x;
             unsafe {{ *out.add(at as usize) = {value} + at as i32 }}
         }}"
    ))
}

/// Whether the compiler has work. Between jobs all its threads sleep, and it has no tool running.
fn is_busy(pid: u32) -> bool {
    let is_running = |id: &String| {
        let stat = std::fs::read_to_string(format!("/proc/{pid}/task/{id}/stat"));
        stat.is_ok_and(|stat| stat.contains(") R "))
    };
    !children(pid).is_empty() || names_in(format!("/proc/{pid}/task")).iter().any(is_running)
}

/// Kills this process's compiler `count` times: in turn while rustc runs, while it has temporary
/// files, and at some other moment of a job.
fn kill_compilers(count: usize, kills: &AtomicUsize, has_failed: &AtomicBool) {
    for round in 0..count {
        std::thread::sleep(Duration::from_millis(round as u64 * 37 % 150));
        let is_due = |&pid: &u32| match round % 3 {
            0 => !children(pid).is_empty(),
            1 => !names_in(std::env::temp_dir()).is_empty(),
            _ => is_busy(pid),
        };
        let is_compiler = |pid: &u32| {
            std::fs::read_link(format!("/proc/{pid}/exe"))
                .is_ok_and(|path| path.ends_with("anywarp-compiler"))
        };
        let mut victim = None;
        wait_until("the compiler is at work", || {
            victim = children(std::process::id()).into_iter().filter(is_compiler).find(is_due);
            victim.is_some() || has_failed.load(SeqCst)
        });
        let Some(victim) = victim else { return };
        let tools = children(victim);
        // A Rust program that has just started outlives one `SIGSEGV` from outside.
        wait_until("it has ended", || {
            // SAFETY: the call touches no memory, and the process is this one's own child.
            unsafe { libc::kill(victim as i32, SIGNALS[round / 3 % SIGNALS.len()]) };
            !is_alive(victim)
        });
        wait_until("its tools have ended", || !tools.iter().any(|&it| is_alive(it)));
        kills.fetch_add(1, SeqCst);
    }
}

/// Sets its flag when it is dropped.
struct Ending<'a>(&'a AtomicBool);

impl Drop for Ending<'_> {
    fn drop(&mut self) {
        self.0.store(true, SeqCst);
    }
}

/// Runs in a process of its own, with a directory of its own for temporary files.
fn launches_outlive(count: usize) {
    let Some(cache) = child_message() else {
        let sandbox = Sandbox::new();
        std::fs::create_dir(sandbox.path("tmp")).unwrap();
        let mut command = rerun(sandbox.path("cache").to_str().unwrap());
        return assert_passes(command.arg("--include-ignored").env("TMPDIR", sandbox.path("tmp")));
    };
    let device = open(Options::new().cache_directory(cache).specialize(false));
    let (kills, has_ended) = (AtomicUsize::new(0), AtomicBool::new(false));
    std::thread::scope(|scope| {
        let killer = scope.spawn(|| kill_compilers(count, &kills, &has_ended));
        let _ending = Ending(&has_ended);
        for value in (0..).take_while(|_| !killer.is_finished()) {
            let source = match value % 2 {
                0 => rust_fill(value),
                _ => Source::cuda(FILL).define("VALUE", value.to_string()),
            };
            assert_eq!(fill_value(&device, source), value);
        }
    });
    assert_eq!(kills.into_inner(), count);
    drop(device);
    assert_eq!(children(std::process::id()), [0; 0]);
    assert_nothing_is_left_in(&std::env::temp_dir());
}

fn assert_nothing_is_left_in(temporary: &Path) {
    wait_until("no tool is left", || working_in(temporary).is_empty());
    assert_eq!(names_in(temporary), [""; 0]);
}

#[test]
fn a_killed_compiler_loses_no_launch_and_leaves_nothing() {
    launches_outlive(9);
}

#[test]
#[ignore = "takes about a minute"]
fn a_compiler_that_is_killed_100_times_loses_no_launch_and_leaves_nothing() {
    launches_outlive(100);
}

#[test]
fn a_killed_application_leaves_no_tool_and_no_temporary_file() {
    if let Some(cache) = child_message() {
        let compiler = Compiler::new(&Options::new().cache_directory(cache)).unwrap();
        return (0..1000).for_each(|value| drop(compiler.build(rust_fill(value)).unwrap()));
    }
    let sandbox = Sandbox::new();
    let temporary = sandbox.path("tmp");
    std::fs::create_dir(&temporary).unwrap();
    let mut command = rerun(sandbox.path("cache").to_str().unwrap());
    let mut application = command.env("TMPDIR", &temporary).stdout(Stdio::null()).spawn().unwrap();
    wait_until("rustc runs", || !working_in(&temporary).is_empty());
    let compilers = children(application.id());
    application.kill().unwrap();
    application.wait().unwrap();
    wait_until("the compiler has ended", || !compilers.iter().any(|&pid| is_alive(pid)));
    assert_nothing_is_left_in(&temporary);
}
