//! What the Metal back end refuses, and the form of what it writes. `tests/metal` runs it.

#![cfg(test)]

mod container;
mod declarations;
mod diagnostics;
mod modules;
#[path = "../support/mod.rs"]
mod support;

use std::process::Command;

use support::{Outcome, Sandbox};

/// Bitcode as LLVM 14 reads it.
fn disassemble(sandbox: &Sandbox, file: &str) -> String {
    Outcome::of(Command::new("llvm-dis-14").arg(sandbox.path(file)).args(["-o", "-"])).success()
}

/// The functions that LLVM 14's text declares, in the form of the back end's list.
fn declarations(text: &str) -> Vec<String> {
    let declaration = |line: &str| {
        let (head, rest) = line.strip_prefix("declare ")?.split_once(" @")?;
        let (name, parameters) = rest[..rest.rfind(')')?].split_once('(')?;
        let parameter = |text: &str| match text.split_once('*') {
            Some((pointer, _)) if pointer.ends_with(')') => {
                format!("ptr {}", pointer.rsplit(' ').next().unwrap())
            }
            Some(_) => "ptr".into(),
            None => text.split(' ').next().unwrap().into(),
        };
        let parameters: Vec<_> = parameters.split(", ").map(parameter).collect();
        Some(format!("{} {name}({})", head.rsplit(' ').next()?, parameters.join(", ")))
    };
    text.lines().filter_map(declaration).collect()
}

/// All that the back end can declare; it refuses to write anything else.
const FUNCTIONS: &str =
    include_str!("../../../anywarp-compiler/src/target/metal/air_functions.txt");
