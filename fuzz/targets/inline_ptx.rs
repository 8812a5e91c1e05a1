//! Inline PTX, from its text to portable IR, which must be valid.
//!
//! An input is a line of constraints, such as `=r,l`, and then the assembly. A letter after a
//! constraint's own gives its operand the type that goes with that letter.

#![no_main]

use anywarp_core::{CompileErrorKind, Language, UnitJob};
use anywarp_llvm::{Context, Module};
use libfuzzer_sys::{Corpus, fuzz_target};

const TYPES: [(char, &str); 12] = [
    ('b', "i1"),
    ('c', "i8"),
    ('h', "i16"),
    ('r', "i32"),
    ('n', "i32"),
    ('l', "i64"),
    ('q', "i128"),
    ('f', "float"),
    ('d', "double"),
    ('H', "half"),
    ('P', "ptr"),
    ('V', "<2 x half>"),
];

fuzz_target!(|input: &[u8]| -> Corpus {
    let Some(source) = str::from_utf8(input).ok().and_then(kernel) else { return Corpus::Reject };
    let job = UnitJob {
        language: Language::LlvmIr,
        path: "assembly.ll".into(),
        working_directory: "/".into(),
        source: source.into(),
        options: Default::default(),
        domain: Default::default(),
        links: Default::default(),
    };
    match anywarp_compiler::compile_unit(&job) {
        Ok((unit, _)) => {
            let context = Context::default();
            Module::parse(&context, &unit.bitcode, "unit").unwrap().verify().unwrap();
        }
        Err(error) => assert_ne!(error.kind, CompileErrorKind::Internal, "{error}"),
    }
    Corpus::Keep
});

fn kernel(input: &str) -> Option<String> {
    let (line, text) = input.split_once('\n')?;
    let (mut constraints, mut results, mut arguments) = (Vec::new(), Vec::new(), Vec::new());
    for word in line.split(',').filter(|word| !word.is_empty()) {
        let (mark, letters) = word.split_at(usize::from(word.starts_with('=')));
        let (first, last) = (letters.chars().next()?, letters.chars().last()?);
        let ty = match last.to_digit(10) {
            Some(tied) => *results.get(tied as usize)?,
            None => TYPES.iter().find(|(letter, _)| *letter == last)?.1,
        };
        constraints.push(first.is_ascii_alphanumeric().then(|| format!("{mark}{first}"))?);
        if mark.is_empty() { &mut arguments } else { &mut results }.push(ty);
    }
    let result = match results[..] {
        [] => "void".into(),
        [one] => one.into(),
        _ => format!("{{{}}}", results.join(",")),
    };
    let load = |(at, ty)| format!("%a{at} = load {ty}, ptr %memory\n");
    let loads: String = arguments.iter().enumerate().map(load).collect();
    let arguments = Vec::from_iter((0..).zip(&arguments).map(|(at, ty)| format!("{ty} %a{at}")));
    let text: String = text.bytes().map(|byte| format!("\\{byte:02X}")).collect();
    let (constraints, arguments) = (constraints.join(","), arguments.join(","));
    let call = format!("call {result} asm sideeffect \"{text}\", \"{constraints}\"({arguments})");
    let body = match results[..] {
        [] => call,
        _ => format!("%result = {call}\nstore {result} %result, ptr %memory"),
    };
    Some(format!(
        "target triple = \"nvptx64-nvidia-cuda\"\n\
         define ptx_kernel void @k(ptr %memory) {{\n{loads}{body}\nret void\n}}"
    ))
}
