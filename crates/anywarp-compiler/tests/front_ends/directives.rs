//! Runs the files in `tests/sources`. Comments that start with `//!` or `;!` say what to expect:
//!
//! - `run: KERNEL [grid=X,Y] [block=X,Y] [shared=BYTES] [arg=WORD,WORD]...` launches a kernel whose
//!   first parameter is `int *done`. It must not trap, and must leave `*done` at 1.
//! - `trap: KERNEL ...` is such a launch that must trap.
//! - `refuse: KERNEL TEXT` and `error: TEXT` expect `TEXT` at the line of the comment. In IR, and
//!   with `refuse-somewhere`, the line is not checked.
//! - `has: TEXT` and `lacks: TEXT` look in the unit's IR.
//! - `standard: NAME` sets the language standard.
//! - `also: TRIPLE...` has clang compile an OpenCL file for those targets, and runs that IR too.

use std::fs;
use std::path::Path;
use std::process::Command;

use anywarp_core::{Language, Unit, UnitJob};
use anywarp_reference::executor::{Argument, Error, Fault, Kernel, Launch, Schedule, Semantics};

use crate::{compile, job, rules};

struct Directive<'a> {
    line: usize,
    verb: &'a str,
    text: &'a str,
}

fn directives(source: &str) -> Vec<Directive<'_>> {
    let parse = |(index, line): (usize, _)| {
        let (_, comment) = str::split_once(line, "//! ").or(line.split_once(";! "))?;
        let (verb, text) = comment.split_once(": ").expect(comment);
        Some(Directive { line: index + 1, verb, text })
    };
    source.lines().enumerate().filter_map(parse).collect()
}

fn launch(unit: &Unit, text: &str) -> Result<i32, Error> {
    let mut words = text.split(' ');
    let mut kernel = Kernel::load(unit, words.next().unwrap(), Semantics::default())?;
    let mut launch = Launch { grid: [1; 3], block: [1; 3], dimensions: 1, dynamic_shared_bytes: 0 };
    let mut arguments = vec![Argument::Buffer(vec![0; 4])];
    for (key, list) in words.map(|word| word.split_once('=').expect(word)) {
        let numbers: Vec<u32> = list.split(',').map(|number| number.parse().unwrap()).collect();
        match key {
            "grid" => launch.grid[..numbers.len()].copy_from_slice(&numbers),
            "block" => launch.block[..numbers.len()].copy_from_slice(&numbers),
            "shared" => launch.dynamic_shared_bytes = numbers[0],
            "arg" => arguments
                .push(Argument::Value(numbers.iter().flat_map(|n| n.to_le_bytes()).collect())),
            _ => panic!("unknown key {key}"),
        }
        if key == "grid" || key == "block" {
            launch.dimensions = launch.dimensions.max(numbers.len() as u32);
        }
    }
    kernel.launch(launch, &mut arguments, Schedule::default())?;
    let (Argument::Buffer(done) | Argument::Value(done)) = &arguments[0];
    Ok(i32::from_le_bytes(done[..].try_into().unwrap()))
}

fn follow(unit: &Unit, directive: &Directive<'_>, place: &str) -> Result<(), String> {
    let Directive { verb, text, .. } = *directive;
    let (holds, seen) = match verb {
        "run" => {
            let refusals = rules::refusals(unit, text.split(' ').next().unwrap());
            let outcome = launch(unit, text);
            (outcome == Ok(1) && refusals.is_empty(), format!("{outcome:?} {refusals:?}"))
        }
        "trap" => {
            let outcome = launch(unit, text);
            (
                matches!(outcome, Err(Error::Thread { fault: Fault::Trap, .. })),
                format!("{outcome:?}"),
            )
        }
        "refuse" | "refuse-somewhere" => {
            let (kernel, reason) = text.split_once(' ').unwrap();
            let place = if verb == "refuse" { place } else { "" };
            let refusals = rules::refusals(unit, kernel);
            let fits = |found: &String| found.starts_with(place) && found.contains(reason);
            (refusals.iter().any(fits), format!("{refusals:?}"))
        }
        "has" | "lacks" => (rules::text(unit).contains(text) == (verb == "has"), String::new()),
        "standard" | "also" => (true, String::new()),
        _ => (false, "the file compiled".into()),
    };
    if holds { Ok(()) } else { Err(format!("{verb}: {text}: {seen}")) }
}

fn failures(job: &UnitJob, directives: &[Directive<'_>]) -> Vec<String> {
    let name = job.path.to_string_lossy();
    let place = |directive: &Directive<'_>| match job.language {
        Language::LlvmIr => String::new(),
        _ => format!("{}:", directive.line),
    };
    match compile(job) {
        Ok(unit) => {
            let outcomes = directives.iter().map(|d| (d.line, follow(&unit, d, &place(d))));
            let broken = outcomes.filter_map(|(line, outcome)| Some((line, outcome.err()?)));
            let broken = broken.map(|(line, what)| format!("{name}:{line}: {what}"));
            broken.chain(unit.warnings.iter().map(ToString::to_string)).collect()
        }
        Err(error) => {
            let headline = error.to_string().lines().next().unwrap().to_owned();
            let is_expected = |d: &Directive<'_>| {
                let is_in_place = headline.starts_with(&format!("{name}:{}", place(d)));
                d.verb == "error" && is_in_place && headline.contains(d.text)
            };
            if directives.iter().any(is_expected) {
                Vec::new()
            } else {
                vec![format!("{name}: {error}")]
            }
        }
    }
}

/// Bitcode from the clang that the build found.
fn foreign_ir(path: &Path, triple: &str, level: &str) -> Vec<u8> {
    let prefix = Path::new(env!("CLANG_OPENCL_BASE_HEADER")).ancestors().nth(5).unwrap();
    let output = Command::new(prefix.join("bin/clang"))
        .args(["-cl-std=CL2.0", "-target", triple, level, "-nogpulib", "-w", "-gline-tables-only"])
        .args(["-emit-llvm", "-c", "-o", "-"])
        .arg(path)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

fn check_files(extension: &str) {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/sources");
    let paths = fs::read_dir(&directory).unwrap().map(|entry| entry.unwrap().path());
    let (mut all, mut count) = (Vec::new(), 0);
    for path in paths.filter(|path| path.extension().unwrap() == extension) {
        let (name, source) =
            (path.file_name().unwrap().to_str().unwrap(), fs::read_to_string(&path).unwrap());
        let directives = directives(&source);
        assert!(!directives.is_empty(), "{name} expects nothing");
        let with = |verb| directives.iter().filter(move |d| d.verb == verb).map(|d| d.text);
        let mut own = job(name, &source);
        own.working_directory = directory.clone().into();
        own.options.standard = with("standard").next().map(String::from);
        all.extend(failures(&own, &directives));
        for triple in with("also").flat_map(|triples| triples.split(' ')) {
            for level in ["-O0", "-O2"] {
                let ir =
                    job(&format!("{name}.{triple}{level}.bc"), foreign_ir(&path, triple, level));
                all.extend(failures(&ir, &directives));
            }
        }
        count += 1;
    }
    assert!(count > 0 && all.is_empty(), "{count} files:\n{}", all.join("\n"));
}

#[test]
fn cuda() {
    check_files("cu");
}

#[test]
fn hip() {
    check_files("hip");
}

#[test]
fn opencl() {
    check_files("cl");
}

#[test]
fn llvm_ir() {
    check_files("ll");
}
