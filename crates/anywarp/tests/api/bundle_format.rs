//! Bundles that earlier releases wrote, and bundles that are not whole.
//!
//! The files in `tests/bundles` are never made again once a release has written their format. For
//! a new version N, run in that folder:
//!
//! ```text
//! anywarp compile kernels.cu --target x86-64-v2 --block 2,2 -o kernels-N.awb
//! anywarp compile host.cpp --target x86-64-v2 -o host-N.awb
//! anywarp compile slices.rs --target x86-64-v2 -o slices-N.awb
//! ```

use anywarp::{Argument, Device, ErrorKind, FaultKind, Language, Launch, Program, Source};
use serde_json::{Value, json};

use crate::support::{Capture, Sandbox, assert_error, open, run, run_once};

const KERNELS_1: &[u8] = include_bytes!("../bundles/kernels-1.awb");
const HOST_1: &[u8] = include_bytes!("../bundles/host-1.awb");
const SLICES_1: &[u8] = include_bytes!("../bundles/slices-1.awb");

/// `Pair{1, {0, 2}, {0, 4}}`, which adds 7.
const PAIR: [u32; 6] = [1, 0, 0, 2f32.to_bits(), 4 << 16, 0];

fn check_kernels(device: &Device, printed: &Capture, bundle: &[u8]) {
    let module = device.load(Source::bundle(bundle)).unwrap();
    assert_eq!(printed.take(), "start\n");
    assert!(module.program().warnings()[0].message().contains("kept in the bundle"));
    let weigh = module.kernel("weigh").unwrap();
    let mut out = device.zeros::<i32>(4).unwrap();
    for launch in [Launch::new(1, (2, 2)), Launch::new(1, 4)] {
        run(&weigh, launch, (Argument::value(&PAIR), 1000, &mut out)).unwrap();
        assert_eq!(out.to_vec().unwrap(), [3017, 2037, 1027, 17]);
    }
    assert_error(weigh.prepare(Launch::new(1, 65)), ErrorKind::InvalidLaunch, &["at most 64"]);
    assert_eq!(module.read_global::<i32>("total").unwrap(), [108]);

    run_once(&module, "insist", (100,)).unwrap();
    let error = run_once(&module, "insist", (i32::MAX,)).unwrap_err();
    assert_eq!(error.fault().unwrap().kind, FaultKind::Assertion);
    assert!(error.to_string().contains("kernels.cu:29"), "{error}");
    module.unload().unwrap();
    assert_eq!(printed.take(), "end at 108\n");
}

/// Builds the envelope as docs/bundle-format.md describes it, around a changed index.
fn rewritten(version: u32, change: impl FnOnce(&mut Value)) -> Vec<u8> {
    rewritten_with(version, &[], change)
}

fn rewritten_with(version: u32, more_data: &[u8], change: impl FnOnce(&mut Value)) -> Vec<u8> {
    let size = u64::from_le_bytes(KERNELS_1[12..20].try_into().unwrap()) as usize;
    let (index, data) = KERNELS_1[28..KERNELS_1.len() - 32].split_at(size);
    let data = &[data, more_data].concat()[..];
    let mut index = serde_json::from_slice(index).unwrap();
    change(&mut index);
    let index = index.to_string().into_bytes();
    let sizes = [index.len() as u64, data.len() as u64].map(u64::to_le_bytes).concat();
    let body = [b"\x89AWB\r\n\x1a\n", &version.to_le_bytes()[..], &sizes, &index, data].concat();
    [&body[..], &anywarp_core::Digest::of_bytes(&body).0].concat()
}

fn read(bytes: impl Into<Vec<u8>>) -> anywarp::Result<Program> {
    Sandbox::new().compiler().build(Source::bundle(bytes))
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "the bundles hold x86-64 code")]
fn format_1_runs_with_no_compiler_and_no_cache() {
    let (sandbox, printed) = (Sandbox::new(), Capture::default());
    let device = open(printed.attach(sandbox.options()).compiler(sandbox.path("absent")));
    check_kernels(&device, &printed, KERNELS_1);

    let module = device.load(Source::bundle(HOST_1)).unwrap();
    let grow = module.function::<extern "C" fn(i32, *const f64) -> f64>("shapes::grow").unwrap();
    // SAFETY: it reads one `f64`.
    assert!((unsafe { grow.call((4, &0.5 as *const f64)) }.unwrap() - 5.0).abs() < 1e-12);
    assert!(!sandbox.path("cache").exists());

    let info = read(KERNELS_1).unwrap().bundle_info().unwrap().clone();
    assert_eq!((info.format, info.language, info.has_ir), (1, Language::Cuda, true));
    assert_eq!((info.targets, info.blocks), (vec!["x86-64-v2".into()], vec![[2, 2, 1]]));
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "the bundle holds x86-64 code")]
fn format_1_keeps_rusts_slices_and_messages() {
    let (sandbox, printed) = (Sandbox::new(), Capture::default());
    let device = open(printed.attach(sandbox.options()).compiler(sandbox.path("absent")));
    let module = device.load(Source::bundle(SLICES_1)).unwrap();
    let values = device.upload(&[1.5_f32, 2.25]).unwrap();
    run_once(&module, "show", (&values, 1_usize)).unwrap();
    assert_eq!(printed.take(), "  2.2 of 2\n");
    let error = run_once(&module, "show", (&values, 2_usize)).unwrap_err();
    assert_eq!(error.fault().unwrap().kind, FaultKind::Panic);
    assert_error(Err::<(), _>(error), ErrorKind::Fault, &["slices.rs:6", "the len is 2 but"]);
}

#[test]
fn the_ir_of_format_1_compiles_where_its_code_is_of_no_use() {
    for (member, value) in [("target", json!("abacus-9")), ("abi_version", json!(99))] {
        let bundle = rewritten(1, |index| {
            index["targets"][0][member] = value;
            index["a_later_hint"] = json!(true);
        });
        let (sandbox, printed) = (Sandbox::new(), Capture::default());
        let device = open(printed.attach(sandbox.options()).specialize(false));
        check_kernels(&device, &printed, &bundle);
        assert!(device.compiler().compilations() > 0);
    }
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "the bundles hold x86-64 code")]
fn variants_are_not_mixed_with_code_that_may_round_otherwise() {
    let changes: [fn(&mut Value); 2] = [
        |index| index["producer"] = json!("anywarp 0.0.1"),
        |index| index["targets"][0]["math_library"] = json!("0123"),
    ];
    for change in changes {
        let (sandbox, printed) = (Sandbox::new(), Capture::default());
        let device = open(printed.attach(sandbox.options()));
        check_kernels(&device, &printed, &rewritten(1, change));
        assert_eq!(device.compiler().compilations(), 0);
    }
}

#[test]
fn damage_and_truncation_are_found_anywhere() {
    let compiler = Sandbox::new().compiler();
    let read = |bytes: &[u8]| compiler.build(Source::bundle(bytes));
    let length = HOST_1.len();
    for at in (0..64).chain((64..length).step_by(37)).chain(length - 33..length) {
        let mut flipped = HOST_1.to_vec();
        flipped[at] ^= 1 << (at % 8);
        assert_error(read(&flipped), ErrorKind::InvalidSource, &["bundle.awb: "]);
        assert_error(read(&HOST_1[..at.max(1)]), ErrorKind::InvalidSource, &["truncated"]);
    }
    assert_error(read(&[HOST_1, b"\n"].concat()), ErrorKind::InvalidSource, &["damaged"]);
    let as_text = Vec::from_iter(HOST_1.iter().copied().filter(|&byte| byte != b'\r'));
    assert_error(read(&as_text), ErrorKind::InvalidSource, &["text mode"]);
    for other in [&b""[..], b"__global__ void k() {}"] {
        assert_error(read(other), ErrorKind::InvalidSource, &["not an anywarp bundle"]);
    }
}

#[test]
fn a_later_format_asks_for_a_later_release() {
    let later = rewritten(2, |index| *index = json!("anything"));
    assert_error(read(later), ErrorKind::Unsupported, &["format 2", "up to 1", "upgrade"]);
}

#[test]
fn an_index_that_contradicts_itself_is_an_error() {
    for (pointer, value) in [
        ("/targets", json!([])),
        ("/portable_unit", json!(5)),
        ("/targets/0/unit", json!(5)),
        ("/targets/0/images/0/kernels/0/index", json!(50)),
        ("/targets/0/images/0/code/size", json!(u64::MAX)),
        ("/units/0/kernels/0/argument_bytes", json!(u64::MAX)),
        ("/units/0/kernels/0/parameters/0/offset", json!(u32::MAX)),
        ("/units/0/kernels/0/parameters/0/align", json!(u64::MAX)),
        ("/units/0/kernels/0/parameters/0/ty/struct/fields/0/offset", json!(24)),
        ("/units/0/state/globals/0/offset", json!(u64::MAX)),
        ("/units/0/domain", json!(null)),
    ] {
        let bundle = rewritten(1, |index| *index.pointer_mut(pointer).unwrap() = value);
        assert_error(read(bundle), ErrorKind::InvalidSource, &["damaged"]);
    }
}

#[test]
fn a_small_bundle_cannot_unpack_to_fill_memory() {
    let padding = vec![0; 4 << 20];
    let bundle = rewritten_with(1, &padding, |index| {
        let code = json!({"offset": 0, "size": padding.len()});
        let image = json!({"code": code, "kernels": [], "warnings": []});
        index["targets"][0]["images"] = vec![image; 1025].into();
    });
    assert_error(read(bundle), ErrorKind::Limit, &["4 GiB"]);
}

#[test]
fn a_file_past_the_limit_is_refused_unread() {
    let sandbox = Sandbox::new();
    let path = sandbox.path("huge.awb");
    std::fs::File::create(&path).unwrap().set_len(1 << 40).unwrap();
    assert_error(Source::file(path), ErrorKind::Limit, &["huge.awb", "1024 MiB"]);
}
