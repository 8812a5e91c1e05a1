//! Cold and warm runs.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::support::{self, Outcome, Sandbox};
use crate::{npy, npy_with_header, sandbox};

const COUNT: &str = "run k.cu --kernel count --grid 1 --block 1 --json -- zeros:1 zeros:1";

#[test]
fn a_warm_run_starts_no_compiler() {
    let sandbox = sandbox();
    sandbox.write("logging-compiler", "#!/bin/sh\necho >>\"$STARTS\"\nexec \"$REAL\" \"$@\"\n");
    let wrapper = sandbox.path("logging-compiler");
    fs::set_permissions(&wrapper, fs::Permissions::from_mode(0o755)).unwrap();
    for cache in ["miss", "hit"] {
        let mut command = sandbox.command(COUNT);
        command.env("ANYWARP_COMPILER", &wrapper).env("REAL", support::compiler());
        assert_eq!(
            Outcome::of(command.env("STARTS", sandbox.path("starts"))).json()["cache"],
            cache
        );
        assert_eq!(sandbox.read("starts"), b"\n", "one start, by the cold run");
    }
}

#[test]
fn a_warm_run_holds_no_second_copy_of_its_arrays() {
    const ARRAY_BYTES: u64 = 48 << 20;
    const ALLOWANCE: u64 = 30_000_000;
    let sandbox = sandbox();
    let write_zeros = |name: &str, header: Vec<u8>| {
        let mut file = File::create(sandbox.path(name)).unwrap();
        file.write_all(&header).unwrap();
        file.set_len(header.len() as u64 + ARRAY_BYTES).unwrap();
    };
    write_zeros("x.npy", npy("<f4", "(12582912,)", &[]));
    let transposed = "{'descr': '>f4', 'fortran_order': True, 'shape': (3072, 4096), }";
    write_zeros("y.npy", npy_with_header(1, transposed, &[]));

    let line = "run k.cu --kernel saxpy --grid 49152 --block 256 --";
    sandbox.run(&format!("{line} 0 2 null null")).success();
    let peak =
        peak_memory(&mut sandbox.command(&format!("{line} 12582912 2 in:x.npy inout:y.npy")));
    assert!((2 * ARRAY_BYTES..2 * ARRAY_BYTES + ALLOWANCE).contains(&peak), "{peak} bytes");
}

/// Runs a command that must succeed, and returns the most memory that it or a child held, in bytes.
fn peak_memory(command: &mut Command) -> u64 {
    #[expect(clippy::zombie_processes, reason = "wait4 reaps it")]
    let child = command.spawn().unwrap();
    let mut status = -1;
    // SAFETY: all zeros is a valid `rusage`, the pointers are to live values, and the process is
    // our own child, which nothing else waits for.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::wait4(child.id() as libc::pid_t, &mut status, 0, &mut usage);
        usage
    };
    assert_eq!(status, 0);
    usage.ru_maxrss as u64 * 1024
}

/// Whether the cache was hit, and the array that the kernel wrote.
fn run_value(sandbox: &Sandbox, options: &str) -> (String, String) {
    let line = format!("run k.cu --kernel value --grid 1 --block 1 --json {options} -- zeros:1");
    let outcome = sandbox.run(&line);
    let array = outcome.stderr.trim().to_owned();
    (outcome.json()["cache"].as_str().unwrap().into(), array)
}

#[test]
fn whatever_changes_the_code_is_a_miss() {
    let sandbox = sandbox();
    sandbox.write("k.cu", "#include <outer.h>\n__global__ void value(int *v) { *v = INNER + D; }");
    sandbox.write("second/outer.h", "#include \"inner.h\"\n");
    sandbox.write("second/inner.h", "#define INNER 10\n");
    let expect = |options: &str, cache: &str, value: i32| {
        let result = run_value(&sandbox, &format!("-I first -Isecond {options}"));
        assert_eq!(result, (cache.into(), format!("v = [{value}]")));
    };
    expect("-D D", "miss", 11);
    expect("-D D", "hit", 11);
    expect("-DD=2", "miss", 12);
    sandbox.write("second/inner.h", "#define INNER 20\n");
    expect("-DD=2", "miss", 22);
    sandbox.write("first/outer.h", "#define INNER 30\n");
    expect("-DD=2", "miss", 32);
    expect("-DD=2 --fast-math", "miss", 32);
}

#[test]
fn warnings_are_the_same_cold_and_warm() {
    let sandbox = sandbox();
    sandbox.write("k.cu", "#warning mind the gap\n__global__ void value(int *v) { *v = 1; }");
    let (cold, warm) = (run_value(&sandbox, ""), run_value(&sandbox, ""));
    assert!(cold.1.contains("k.cu:1:2: warning: mind the gap"), "{cold:?}");
    assert_eq!(warm, ("hit".into(), cold.1));
}

#[test]
fn the_cache_can_be_counted_and_cleared() {
    let sandbox = sandbox();
    assert!(
        sandbox
            .run("cache stats")
            .success()
            .contains("units: 0\nimages: 0\nlibraries: 0\nbytes: 0\n")
    );
    sandbox.run(COUNT).success();
    assert!(sandbox.run("cache stats").success().contains("units: 1\nimages: 1\n"));

    let bystander = sandbox.cache().join("notes.txt");
    fs::write(&bystander, "mine").unwrap();
    assert!(sandbox.run("cache clear").success().contains("images deleted: 1\n"));
    assert!(bystander.exists());
    assert_eq!(sandbox.run(COUNT).json()["cache"], "miss");
}
