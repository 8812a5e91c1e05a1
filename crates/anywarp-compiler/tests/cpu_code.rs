//! Checks that the kernels in `cpu_code/` are vectorised as they should be, which their results cannot
//! show. Each file's comments say what its optimised IR holds:
//!
//! ```text
//! // compile: x86-64-v4 16,16,1     the level and block shape; starts a check
//! // has: TEXT
//! // lacks: TEXT
//! ```

#![cfg(test)]

use std::path::Path;

use anywarp_core::{CpuLevel, Emit, Facts, ImageJob, Language, Target, UnitJob};

fn optimised_ir(path: &Path, settings: &str) -> String {
    let (level, block) = settings.split_once(' ').unwrap();
    let level = CpuLevel::ALL.into_iter().find(|known| known.name() == level).unwrap();
    let block: Vec<u32> = block.split(',').map(|extent| extent.parse().unwrap()).collect();
    let is_opencl = path.extension().unwrap() == "cl";
    let (unit, _) = anywarp_compiler::compile_unit(&UnitJob {
        language: if is_opencl { Language::OpenCl } else { Language::Cuda },
        path: path.into(),
        working_directory: "/".into(),
        source: std::fs::read(path).unwrap(),
        options: Default::default(),
        domain: Default::default(),
        links: Default::default(),
    })
    .unwrap();
    let image = anywarp_compiler::compile_image(&ImageJob {
        unit,
        kernels: vec![0],
        target: Target::Cpu(level),
        facts: Facts::of_block(Some(block.try_into().unwrap())),
        emit: Emit::LlvmIr,
        runtime: None,
        vendor: Default::default(),
    });
    String::from_utf8(image.unwrap().code).unwrap()
}

#[test]
fn kernels_are_vectorised_as_their_comments_say() {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cpu_code");
    let mut failures = Vec::new();
    for path in std::fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()) {
        let mut code = None;
        for line in std::fs::read_to_string(&path).unwrap().lines() {
            let (wanted, text) = match line.split_once(": ") {
                Some(("// compile", settings)) => {
                    code = Some(optimised_ir(&path, settings));
                    continue;
                }
                Some(("// has", text)) => (true, text),
                Some(("// lacks", text)) => (false, text),
                _ => continue,
            };
            if code.as_ref().unwrap().contains(text) != wanted {
                failures.push(format!("{}: {line}", path.display()));
            }
        }
        assert!(code.is_some(), "{} checks nothing", path.display());
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
