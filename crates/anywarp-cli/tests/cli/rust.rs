//! Rust kernels in single files: rustc, its messages, and the cache. `kernels/*.rs` has what they do.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::support::{Outcome, Sandbox, repository};

const START: &str = "#![no_std]\nuse anywarp_device::prelude::*;\n";
const LAUNCH: &str = "--kernel k --grid 1 --block 1 -- zeros:1";

fn storing(value: &str) -> String {
    format!("{START}#[kernel]\nfn k(mut out: Output<u32>) {{ *out.own() = {value}; }}\n")
}

fn script(sandbox: &Sandbox, name: &str, body: &str) {
    sandbox.write(name, format!("#!/bin/sh\n{body}\n"));
    std::fs::set_permissions(sandbox.path(name), PermissionsExt::from_mode(0o755)).unwrap();
}

#[test]
fn bad_source_gets_its_cause_and_remedy() {
    let sandbox = Sandbox::new();
    let kernel = |rest: &str| format!("{START}#[kernel]\nfn k{rest}");
    let std_remedy = "A kernel has no `std`: start the file with `#![no_std]`";
    let cases: &[(String, &[&str])] = &[
        (storing("1.5"), &["k.rs:4:43: error[E0308]: mismatched types\n --> k.rs:4:43", "^^^"]),
        (storing("std::process::id()"), &["error[E0433]", std_remedy]),
        (storing("1").replace("#![no_std]", ""), &[std_remedy]),
        (storing("1") + "extern crate std;", &[std_remedy]),
        (
            storing("unsafe { let x; core::arch::asm!(\"mov {:e}, 1\", out(reg) x); x }"),
            &["k.rs:4:", "inline assembly (`asm!`) cannot run in a kernel", "cfg(anywarp)"],
        ),
        (storing("1") + "core::arch::global_asm!(\"nop\");", &["`global_asm!`", "cfg(anywarp)"]),
        (storing("unsafe { core::arch::x86_64::_rdtsc() as u32 }"), &["x86 intrinsic `rdtsc`"]),
        (
            kernel("(out: &mut [u32]) { out[0] = 1 }"),
            &["k.rs:4", "`out: &mut [u32]`", "`Output<T>`"],
        ),
        (kernel("(_: &[core::cell::Cell<u32>]) {}"), &["use an atomic type"]),
        (kernel("(_: Option<u32>) {}"), &["`Option<u32>` is an enum with fields"]),
        (kernel("(_: &str) {}"), &["`&str` is a reference"]),
        (kernel("(_: S) {} pub struct S(pub u8, pub u32, pub u8);"), &["make it `#[repr(C)]`"]),
        (kernel("<T>(_: T) {}"), &["k.rs:4:4", "cannot be generic"]),
        (kernel("(#[cfg(test)] _a: u8) {}"), &["k.rs:4:", "on the whole kernel"]),
        (kernel("() -> u32 { 1 }"), &["a kernel returns nothing"]),
        (kernel("() {} mod m { #[anywarp_device::kernel] fn k(_x: u8) {} }"), &["another kernel"]),
    ];
    for (source, texts) in cases {
        sandbox.write("k.rs", source);
        sandbox.refuses(&format!("run k.rs {LAUNCH}"), 1, texts);
    }
}

#[test]
fn a_rustc_that_cannot_serve_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("k.rs", storing("1"));
    script(&sandbox, "new", "echo 'release: 1.120.0'; echo 'LLVM version: 23.1.0'");
    script(&sandbox, "old", "echo 'release: 1.80.1'; echo 'LLVM version: 18.1.7'");
    script(&sandbox, "broken", "echo 'no default toolchain' >&2; exit 1");
    let cases = [
        ("new", ["LLVM 23 is newer than anywarp's LLVM 22", "rustup toolchain install"]),
        ("old", ["is Rust 1.80, and kernels need 1.93", "ANYWARP_RUSTC"]),
        ("broken", ["cannot run", "no default toolchain"]),
        ("missing", ["cannot find", "rustup.rs"]),
    ];
    for (name, texts) in cases {
        let mut command = sandbox.command(&format!("run k.rs {LAUNCH}"));
        Outcome::of(command.env("ANYWARP_RUSTC", sandbox.path(name))).assert_failure(1, &texts);
    }
    let mut command = sandbox.command("selftest twin_saxpy");
    let report = Outcome::of(command.env("ANYWARP_RUSTC", sandbox.path("new"))).success();
    assert!(report.contains("is newer") && report.contains("0 failed, 2 skipped"), "{report}");
}

#[test]
fn the_cache_follows_modules_and_rustc_and_a_hit_starts_nothing() {
    let sandbox = Sandbox::new();
    let libraries = Command::new("rustc").arg("--print=target-libdir").output().unwrap().stdout;
    let libraries = String::from_utf8(libraries).unwrap();
    let real = repository().join(libraries.trim()).join("../../../../bin/rustc");
    // It is its own toolchain, so every call goes through it.
    let wrap = |version: &str| {
        let (log, real) = (sandbox.path("log"), real.display());
        let body = format!(
            "echo >> '{}'\ncase $1 in --print=*) echo /nowhere; echo '{libraries}'; exit;; \
             -vV) echo '{version}';; esac\nexec '{real}' \"$@\"",
            log.display()
        );
        script(&sandbox, "rustc", &body);
    };
    let run = |expected: &str| {
        sandbox.write("log", "");
        let mut command = sandbox.command(&format!("run 'a b/k.rs' {LAUNCH}"));
        let outcome = Outcome::of(command.env("ANYWARP_RUSTC", sandbox.path("rustc")));
        assert!(outcome.stderr.contains("warning: constant `SPARE` is never used"), "{outcome:?}");
        assert_eq!(outcome.success(), format!("out = [{expected}]\n"));
        !sandbox.read("log").is_empty()
    };
    wrap("first");
    sandbox.write("a b/k.rs", storing("m::N + include!(\"n\")") + "mod m; const SPARE: u8 = 0;");
    sandbox.write("a b/m.rs", "pub const N: u32 = 10;");
    sandbox.write("a b/n", "1");
    assert_eq!([run("11"), run("11")], [true, false]);
    sandbox.write("a b/m.rs", "pub const N: u32 = 20;");
    assert_eq!([run("21"), run("21")], [true, false]);
    sandbox.write("a b/n", "2");
    assert!(run("22"));
    wrap("second");
    run("22");
    assert!(sandbox.read("log").len() > 2, "another rustc compiles the source again");
}

#[test]
fn files_as_users_save_them() {
    let sandbox = Sandbox::new();
    let source = format!("\u{feff}// Größe\n{}", storing("7")).replace('\n', "\r\n");
    for name in ["grüße à=b.rs", "@k.rs", "kernel.txt"] {
        sandbox.write(name, &source);
        let printed = sandbox.run(&format!("run '{name}' --language rust {LAUNCH}")).success();
        assert_eq!(printed, "out = [7]\n");
    }
    sandbox.write("k.rs", [b"// Gr\xF6\xDFe\n", storing("7").as_bytes()].concat());
    sandbox.refuses(&format!("run k.rs {LAUNCH}"), 1, &["k.rs", "UTF-8"]);
}

#[test]
fn a_slice_is_one_parameter_in_a_source_and_in_its_bundle() {
    let sandbox = Sandbox::new();
    let saxpy = std::fs::read_to_string(repository().join("examples/saxpy.rs")).unwrap();
    sandbox.write("k.rs", saxpy + "#[unsafe(no_mangle)] static mut TABLE: [i16; 2] = [4, 5];");
    sandbox.run("compile k.rs --target cpu -o k.awb").success();
    for file in ["k.rs", "k.awb"] {
        let program = sandbox.run(&format!("inspect {file} --json")).json();
        let parameters = program["kernels"][0]["parameters"].as_array().unwrap();
        let kinds = parameters.iter().map(|it| format!("{} {}", it["name"], it["layout"]["kind"]));
        let kinds = kinds.collect::<Vec<_>>().join(", ").replace('"', "");
        assert_eq!(kinds, "n scalar, a scalar, x slice, y slice");
        assert_eq!(program["globals"][0]["layout"]["element"]["dtype"], "int16");
        let line = format!("run {file} --kernel saxpy --grid 1 --block 4 --const x -- 2 3 [1,2]");
        assert_eq!(sandbox.run(&format!("{line} [5,5,5]")).success(), "y = [8.0, 11.0, 5.0]\n");
    }
}
