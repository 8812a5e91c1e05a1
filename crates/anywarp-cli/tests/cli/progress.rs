//! Threads and blocks that wait for each other finish, with one worker and with two.

use crate::sandbox;
use crate::support::{Outcome, repository};

/// Runs a kernel of a kernel test, and checks the array that follows `arguments`.
fn check(file: &str, launch: &str, arguments: &str, expected: &[i32]) {
    let sandbox = sandbox();
    let source = repository().join("crates/anywarp-cli/tests/kernels").join(file);
    sandbox.write(file, std::fs::read(source).unwrap());
    let line = format!("run {file} {launch} -- {arguments} out:out.npy:int32:{}", expected.len());
    let expected: Vec<u8> = expected.iter().flat_map(|value| value.to_le_bytes()).collect();
    for workers in ["1", "2"] {
        Outcome::of(sandbox.command(&line).env("ANYWARP_THREADS", workers)).success();
        assert!(sandbox.read("out.npy").ends_with(&expected), "`{line}` on {workers} threads");
    }
}

#[test]
fn every_thread_takes_a_spin_lock() {
    check("locks_and_flags.cu", "--kernel locks --grid 40 --block 100", "zeros:5", &[4000; 4]);
}

#[test]
fn warps_pass_flags() {
    let block = [[4; 32], [0; 32], [0; 32]].concat();
    let launch = "--kernel flags --grid 50 --block 96";
    check("locks_and_flags.cu", launch, "zeros:200", &block.repeat(50));
}

#[test]
fn a_scan_looks_back() {
    let sums = Vec::from_iter(1..=2000 * 128);
    for kernel in ["by_volatile", "by_atomics", "by_ptx", "by_hints"] {
        let launch = format!("--kernel {kernel} --grid 2000 --block 128");
        check("look_back.cu", &launch, "zeros:2001", &sums);
    }
}
