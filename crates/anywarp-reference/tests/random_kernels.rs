//! A seeded slice of the random kernels, and proof that a wrong result would be noticed.
//!
//! These need `anywarp-compiler`, which `cargo build -p anywarp-compiler` leaves where they look.

use std::path::PathBuf;
use std::process::Command;

use anywarp_core::CpuLevel;
use anywarp_reference::case::Case;
use anywarp_reference::differential::{Image, Stage, Tester, difference};
use anywarp_reference::generator::generate;

const PROGRAM: &str = env!("CARGO_BIN_EXE_random-kernels");

fn tester(cache: &tempfile::TempDir) -> Tester {
    let beside = || PathBuf::from(PROGRAM).with_file_name("anywarp-compiler");
    let compiler = std::env::var_os("ANYWARP_COMPILER").map_or_else(beside, PathBuf::from);
    Tester::new(compiler, cache.path().into())
}

/// A generated CUDA case of several threads, whose kernel ends with `ending` instead.
fn case_ending_with(ending: &str) -> Option<Case> {
    let mut cases = (0..).map(|seed| generate(seed, CpuLevel::V2).case);
    let case = cases.find(|case| {
        case.file_extension() == "cu"
            && case.launch.block[0] > 1
            && !case.source.contains("return;")
    })?;
    Some(Case { source: case.source.replace("out[gid] += h;", ending), ..case })
}

#[test]
fn seeded_kernels_agree_with_the_reference() {
    let saved = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("random-kernels");
    let arguments = ["--one-image", "--count", "60", "--shrink", "0", "--timeout", "120", "--save"];
    let output = Command::new(PROGRAM).args(arguments).arg(saved).output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    let errors = String::from_utf8_lossy(&output.stderr);
    assert_eq!(report.lines().last(), Some("60 passed, 0 failed"), "{report}{errors}");
    assert!(output.status.success());
}

#[test]
fn one_wrong_bit_in_one_thread_is_caught() {
    let cache = tempfile::tempdir().unwrap();
    let mut tester = tester(&cache);
    let right = case_ending_with("out[gid] = h;").unwrap();
    let wrong = case_ending_with("out[gid] = h ^ (gid == 1);").unwrap();
    let expected = tester.expected(&right, &mut drop).unwrap();
    for image in Image::ALL {
        // SAFETY: both make the accesses that the reference has just checked.
        let [same, other] =
            [&right, &wrong].map(|case| unsafe { tester.actual(case, image, &mut drop) });
        assert_eq!(difference(&right, &expected, &same.unwrap()), None);
        let message = difference(&right, &expected, &other.unwrap()).unwrap();
        assert!(message.starts_with("1 of ") && message.contains("`out`; word 1 is"), "{message}");
    }
}

#[test]
fn an_invalid_kernel_is_not_blamed_on_a_back_end() {
    let cache = tempfile::tempdir().unwrap();
    let mut tester = tester(&cache);
    let cases = [
        ("out[0] = gid;", "a race or an uninitialised value"),
        ("__shared__ u32 unset[2]; out[gid] = unset[gid & 1];", "a race or an uninitialised value"),
        ("out[gid - 1] = h;", "at offset -4 are outside"),
        ("out[gid] = gid + 0x7fffffff;", "signed overflow"),
    ];
    for (ending, cause) in cases {
        let case = case_ending_with(ending).unwrap();
        let failure = tester.check(&case, &[Image::General], &mut drop).unwrap_err();
        assert!(failure.stage == Stage::Reference && failure.message.contains(cause), "{failure}");
    }
}
