//! Random modules go through our writer and LLVM 14's reader and verifier, and come back the same.

#![cfg(test)]

mod functions;
mod modules;
mod types;

use std::fs;
use std::process::Command;

use anywarp_llvm::{Context, Module, Opcode};

use types::STEP;

const SEEDS: u64 = 100;

/// The text of a module without the names of its locals, or the casts that typed pointers needed.
fn canonical(source: &[u8]) -> String {
    let context = Context::default();
    let module = Module::parse(&context, source, "module").unwrap();
    for function in module.functions() {
        function.blocks().into_iter().for_each(|block| block.as_value().set_name(""));
        function.parameters().into_iter().for_each(|parameter| parameter.set_name(""));
        for it in function.instructions() {
            match it.is(Opcode::LLVMBitCast) && it.ty() == it.operand(0).ty() {
                true => it.replace_with(it.operand(0)),
                false if it.ty().is_void() => {}
                false => it.set_name(""),
            }
        }
    }
    // LLVM 14 folds a cast to a first member into more indices, of zero.
    let (mut text, descent) = (module.to_text(), format!("{STEP}, i32 0"));
    while text.contains(&descent) {
        text = text.replace(&descent, STEP);
    }
    // Comments list predecessors in no fixed order.
    text.lines()
        .map(|line| line.split("; preds").next().unwrap().trim_end().to_owned() + "\n")
        .collect()
}

fn write(text: &str) -> Result<Vec<u8>, anywarp_metallib::Error> {
    let context = Context::default();
    let module = Module::parse(&context, text.as_bytes(), "module");
    let module = module.unwrap_or_else(|error| panic!("{error}\n{text}"));
    module.verify().unwrap();
    anywarp_metallib::bitcode(&module)
}

/// Gives LLVM 14's own bitcode for what it has read, so our LLVM never sees ours.
fn through_llvm_14(bitcode: &[u8]) -> Result<Vec<u8>, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bitcode).unwrap();
    let output = Command::new("opt-14").args(["-verify", "-o", "-"]).arg(file.path()).output();
    let output = output.expect("`.ci/setup --test` installs LLVM 14");
    let complaint = String::from_utf8_lossy(&output.stderr).into_owned();
    if output.status.success() && complaint.is_empty() { Ok(output.stdout) } else { Err(complaint) }
}

#[test]
fn random_modules_come_back_the_same() {
    for seed in 0..SEEDS {
        let text = modules::random(seed);
        let bitcode = write(&text.replace(['«', '»'], "")).unwrap();
        let read = through_llvm_14(&bitcode).unwrap_or_else(|why| panic!("seed {seed}: {why}"));
        let without_hints: String = text.split(['«', '»']).step_by(2).collect();
        let (expected, actual) = (canonical(without_hints.as_bytes()), canonical(&read));
        let differences = expected.lines().zip(actual.lines()).filter(|(ours, read)| ours != read);
        assert!(expected == actual, "seed {seed}: {:#?}", Vec::from_iter(differences.take(9)));
    }
}

#[test]
fn what_llvm_14_or_air_lacks_is_refused() {
    let in_function = |line| format!("define void @f(ptr %p) {{ {line}\n ret void }}");
    for (text, what) in [
        (in_function("load i128, ptr %p"), "`i128`"),
        (in_function("atomicrmw add ptr %p, i32 1 monotonic"), "atomicrmw"),
        (in_function("load atomic i32, ptr %p monotonic, align 4"), "load atomic"),
        (in_function("call i32 @llvm.scmp.i32.i32(i32 1, i32 2)"), "llvm.scmp"),
        (in_function("call void asm \"nop\", \"\"()"), "nop"),
        ("declare void @f(ptr byval(i32))".into(), "attributes"),
        ("declare void @f(...)".into(), "variadic"),
        ("@a = thread_local global i32 0".into(), "thread-local"),
        ("@a = global i32 0\n@b = alias i32, ptr @a".into(), "alias"),
    ] {
        let error = write(&text).unwrap_err().to_string();
        assert!(error.contains(what), "{text}: {error}");
    }
}
