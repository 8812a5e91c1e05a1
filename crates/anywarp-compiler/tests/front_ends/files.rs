//! Source as bytes, headers on disk, and the manifest.

use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::path::Path;

use anywarp_compiler::compile_unit;
use anywarp_core::{CompileErrorKind, Digest, Location, Observed, Severity, UnitJob, limits};
use anywarp_llvm::{Context, Module};

use crate::{assert_fails, compile, job, unit};

const KERNELS: [(&str, &str); 3] = [
    ("k.cu", "__global__ void k() {\n}\n// "),
    ("k.cl", "kernel void k() {\n}\n// "),
    ("k.ll", "define void @k() \"anywarp-kernel\" {\nret void }\n; "),
];

fn job_in(directory: &Path, source: &str) -> UnitJob {
    UnitJob { working_directory: directory.into(), ..job("k.cu", source) }
}

#[test]
fn a_source_with_only_our_headers_depends_on_nothing() {
    for path in ["k.cu", "missing/directory/k.cu", "/missing/k.cu", "-", "-o", ""] {
        let source = "#include <cstdint>\n#include <cuda_runtime.h>\n__global__ void k() {}";
        let (unit, manifest) = compile_unit(&job(path, source)).unwrap();
        assert_eq!((unit.kernels.len(), manifest.dependencies), (1, vec![]), "{path}");
    }
}

#[test]
fn the_manifest_has_each_file_read_and_each_path_tried() {
    let root = tempfile::tempdir().unwrap();
    let root = root.path();
    for directory in ["first", "second"] {
        fs::create_dir(root.join(directory)).unwrap();
    }
    let (outer, inner) = ("#pragma once\n#include \"inner.h\"\n", "constexpr int N = 3;\n");
    fs::write(root.join("second/outer.h"), outer).unwrap();
    fs::write(root.join("second/inner.h"), inner).unwrap();
    fs::write(root.join("probed.h"), "").unwrap();
    fs::write(root.join("k.cu"), "the job's bytes are compiled, not these").unwrap();
    let source = r#"
        #include <outer.h>
        #include "second/../second/outer.h"
        #if __has_include("optional.h") || !__has_include("probed.h")
        #error
        #endif
        static_assert(N == 3);"#;
    let mut job = job_in(root, source);
    job.options.include_directories = ["missing", "first", "second"].map(OsString::from).into();

    let (_, manifest) = compile_unit(&job).unwrap();
    let observed = |name: &str| {
        let mut dependencies = manifest.dependencies.iter();
        match dependencies.find(|seen| root.join(&seen.path) == root.join(name))?.observed {
            Observed::SameAs(first) => Some(manifest.dependencies[first].observed),
            observed => Some(observed),
        }
    };
    let file = |text: &str| Some(Observed::File(Digest::of_bytes(text.as_bytes())));
    assert_eq!(observed("second/outer.h"), file(outer));
    assert_eq!(observed("second/inner.h"), file(inner));
    assert_eq!(observed("probed.h"), file(""));
    for absent in ["missing", "first/outer.h", "optional.h", "second/optional.h"] {
        assert_eq!(observed(absent), Some(Observed::Absent), "{absent}");
    }
    assert_eq!(observed("k.cu"), None);
    assert!(manifest.dependencies.iter().all(|seen| Path::new(&seen.path).is_relative()));
}

#[test]
fn there_are_no_system_headers() {
    assert_fails(&job("k.cu", "#include <zlib.h>"), "k.cu:1:10: error: 'zlib.h' file not found");
    assert_fails(&job("k.cl", "#include <stdint.h>"), "'stdint.h' file not found");
}

#[test]
fn paths_are_bytes() {
    let root = tempfile::tempdir().unwrap();
    let directory = OsString::from_vec(b"caf\xe9 \"x\"".to_vec());
    fs::create_dir(root.path().join(&directory)).unwrap();
    fs::write(root.path().join(&directory).join("é.h"), "__global__ void k() {}").unwrap();
    let mut beside = job_in(root.path(), "#include \"é.h\"");
    let mut searched = beside.clone();
    beside.path = Path::new(&directory).join("ü.cu").into();
    searched.options.include_directories.push(directory);
    for job in [beside, searched] {
        assert!(unit(&job).kernels[0].location.as_ref().unwrap().file.ends_with("/é.h"));
    }
}

#[test]
fn sources_are_bytes() {
    for (path, text) in KERNELS {
        let source =
            [b"\xEF\xBB\xBF", text.replace('\n', "\r\n").as_bytes(), b"caf\xe9\r\n"].concat();
        let unit = unit(&job(path, source));
        assert_eq!((unit.kernels[0].name.as_str(), unit.warnings), ("k", vec![]));
    }
}

#[test]
fn utf16_is_named() {
    for (path, text) in KERNELS {
        for mark in ["\u{feff}", ""] {
            for encode in [u16::to_le_bytes, u16::to_be_bytes] {
                let source: Vec<u8> =
                    [mark, text].concat().encode_utf16().flat_map(encode).collect();
                assert_fails(&job(path, source), "UTF-16");
            }
        }
    }
    let root = tempfile::tempdir().unwrap();
    fs::write(root.path().join("wide.h"), b"\xff\xfei\0n\0t\0").unwrap();
    assert_fails(&job_in(root.path(), "#include \"wide.h\""), "UTF-16");
}

#[test]
fn a_header_that_cannot_be_used_is_named() {
    let root = tempfile::tempdir().unwrap();
    fs::File::create(root.path().join("huge.h"))
        .unwrap()
        .set_len(limits::SOURCE_BYTES + 1)
        .unwrap();
    let huge = job_in(root.path(), "#include \"huge.h\"");
    assert_fails(&huge, "huge.h: error: a source file may have at most 256 MiB");
    assert_eq!(compile(&huge).unwrap_err().kind, CompileErrorKind::Limit);
    assert_fails(&job("k.cu", "#include \"/dev/zero\""), "not a regular file");
}

#[test]
fn a_diagnostic_has_its_place_excerpt_and_notes() {
    let source = "__device__ void f(int);\n__global__ void k() {\n  f(1, 2);\n}\n";
    let error = compile(&job("k.cu", source)).unwrap_err();
    let expected = "\
k.cu:3:3: error: no matching function for call to 'f'
    3 |   f(1, 2);
      |   ^
k.cu:1:17: note: candidate function not viable: requires 1 argument, but 2 were provided
    1 | __device__ void f(int);
      |                 ^ ~~~";
    assert_eq!((error.kind, error.to_string().as_str()), (CompileErrorKind::Invalid, expected));
}

#[test]
fn warnings_stay_with_the_unit_and_are_bounded() {
    let unit = unit(&job("k.cl", "#warning careful\n".repeat(500)));
    let first = &unit.warnings[0];
    assert_eq!((first.severity, first.message.as_str()), (Severity::Warning, "careful"));
    assert_eq!(first.location, Some(Location { file: "k.cl".into(), line: 1, column: 2 }));
    assert_eq!(unit.warnings.len(), 100);
}

#[test]
fn bitcode_is_read_and_damage_is_named() {
    let context = Context::default();
    let bitcode = Module::parse(&context, KERNELS[2].1.as_bytes(), "k").unwrap().to_bitcode();
    assert_eq!(unit(&job("k.bc", &bitcode)).kernels[0].name, "k");
    for length in [4, 40, bitcode.len() / 2] {
        assert_fails(&job("k.bc", &bitcode[..length]), "k.bc: error: damaged LLVM bitcode");
    }
    assert_fails(&job("k.ll", "\ndefine oops"), "k.ll:2:8: error: invalid LLVM IR: expected type");
}

#[test]
fn equal_jobs_give_equal_units() {
    let source =
        include_str!("../sources/state.cu").replace("#include \"check.h\"", "#define CHECK");
    assert_eq!(unit(&job("k.cu", &source)), unit(&job("k.cu", &source)));
}
