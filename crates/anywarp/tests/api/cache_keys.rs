//! What the cache must notice about files, its settings, and the process that it is in.

use std::fs;
use std::os::unix::fs::symlink;

use anywarp::{Cache, Compiler, ErrorKind, Options, Source};

use crate::support::{
    FILL, Sandbox, assert_error, assert_passes, child_message, fill_value, open, rerun,
};

#[test]
fn a_header_that_becomes_a_link_to_its_twin_is_a_miss_and_back() {
    let sandbox = Sandbox::new();
    let [a, b] = ["a.h", "b.h"].map(|name| sandbox.write(name, "#pragma once\n+ 1\n"));
    let text = format!("constexpr int N = 0\n#include \"a.h\"\n#include \"b.h\"\n;{FILL}");
    let source = Source::cuda(text).path(sandbox.path("k.cu")).define("VALUE", "N");
    let long_lived = sandbox.device();
    let value = || [&sandbox.device(), &long_lived].map(|it| fill_value(it, source.clone()));
    assert_eq!(value(), [2, 2]);
    fs::remove_file(&b).unwrap();
    symlink(&a, &b).unwrap();
    assert_eq!(value(), [1, 1]);
    fs::remove_file(&b).unwrap();
    fs::copy(&a, &b).unwrap();
    assert_eq!(value(), [2, 2]);
}

#[test]
fn a_relative_header_is_looked_for_in_the_present_directory() {
    if child_message().is_none() {
        return assert_passes(&mut rerun("changes directory"));
    }
    let sandbox = Sandbox::new();
    let (device, source) = (sandbox.device(), Source::cuda(format!("#include \"v.h\"\n{FILL}")));
    for (directory, value, compilations) in [("a", 1, 2), ("b", 1, 2), ("c", 2, 4)] {
        sandbox.write(&format!("{directory}/v.h"), format!("#define VALUE {value}"));
        std::env::set_current_dir(sandbox.path(directory)).unwrap();
        assert_eq!(fill_value(&device, source.clone()), value);
        assert_eq!(device.compiler().compilations(), compilations);
    }
}

#[test]
fn the_size_is_read_with_its_unit() {
    if let Some(expected) = child_message() {
        let opened = Cache::open(&Options::new().cache_directory("unused"));
        return match expected.parse::<u64>() {
            Ok(bytes) => assert_eq!(opened.unwrap().limit_bytes(), bytes),
            Err(_) => assert_error(opened, ErrorKind::InvalidOption, &["ANYWARP_CACHE_SIZE"]),
        };
    }
    let good = [("", "2147483648"), ("0", "0"), ("3k", "3072"), ("5MiB", "5242880")];
    let bad = ["1.5G", "G", "-1", "3X", "99999999999T"].map(|text| (text, "refused"));
    for (text, expected) in good.into_iter().chain(bad) {
        assert_passes(rerun(expected).env("ANYWARP_CACHE_SIZE", text));
    }
}

#[test]
fn secrets_stay_out_of_errors_and_debug_output() {
    let options = Options::new().cache_url("ftp://me:hunter2@host").cache_signing_key("hunter2");
    let error = Compiler::new(&options).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidOption);
    let text = format!("{options:?} {error} {error:?}");
    assert!(text.contains("cache_url") && !text.contains("hunter2") && !text.contains("104, 117"));
}

#[cfg(feature = "shared-cache")]
#[test]
fn the_shared_tier_starts_only_at_a_local_miss_and_survives_a_fork() {
    if child_message().is_none() {
        return assert_passes(&mut rerun("counts threads, and forks"));
    }
    let sandbox = Sandbox::new();
    let url = sandbox.path("shared").to_str().unwrap().to_owned();
    let device = |disk| open(sandbox.options().cache_directory(sandbox.path(disk)).cache_url(&url));
    let has_started = || {
        let threads = fs::read_dir("/proc/self/task").unwrap();
        let mut names = threads.flat_map(|thread| fs::read(thread.unwrap().path().join("comm")));
        names.any(|name| name.starts_with(b"anywarp-shared"))
    };
    let source = |value: &str| Source::cuda(FILL).define("VALUE", value);
    fill_value(&sandbox.device(), source("1"));
    let parent = device("cache");
    assert!(fill_value(&parent, source("1")) == 1 && !has_started());
    assert!(fill_value(&parent, source("2")) == 2 && has_started());
    // This holds leases, which are the parent's to give back.
    let loaded = parent.load(source("3")).unwrap();

    // SAFETY: the child needs only the allocator, which the C library keeps usable across a fork.
    let child = unsafe { libc::fork() };
    if child == 0 {
        let passed = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            drop((parent, loaded));
            let own = device("the child's");
            assert_eq!((fill_value(&own, source("2")), own.compiler().compilations()), (2, 0));
        }));
        // SAFETY: this leaves without running the parent's destructors a second time.
        unsafe { libc::_exit(passed.is_err().into()) };
    }
    let mut status = -1;
    // SAFETY: the pointer is to a live integer.
    assert_eq!((unsafe { libc::waitpid(child, &mut status, 0) }, status), (child, 0));
    assert_eq!(fill_value(&parent, source("3")), 3);
    let other = device("another");
    assert_eq!((fill_value(&other, source("3")), other.compiler().compilations()), (3, 0));
}

#[test]
fn another_llvm_may_be_loaded_before_or_after() {
    let Some(order) = child_message() else {
        return ["before", "after"].into_iter().for_each(|order| assert_passes(&mut rerun(order)));
    };
    let load = || {
        // SAFETY: the name is a C string, and the library's constructors only register its options.
        let llvm = unsafe {
            libc::dlopen(c"libLLVM-14.so.1".as_ptr(), libc::RTLD_NOW | libc::RTLD_GLOBAL)
        };
        assert!(!llvm.is_null(), "LLVM 14 is missing: run `.ci/setup --test`");
    };
    let sandbox = Sandbox::new();
    if order == "before" {
        load();
    }
    let device = sandbox.device();
    assert_eq!(fill_value(&device, Source::cuda(FILL).define("VALUE", "1")), 1);
    load();
    assert_eq!(fill_value(&device, Source::cuda(FILL).define("VALUE", "2")), 2);
    let mappings = fs::read_to_string("/proc/self/maps").unwrap();
    assert!(mappings.lines().filter(|it| it.contains("libLLVM")).all(|it| it.contains("LLVM-14")));
}
