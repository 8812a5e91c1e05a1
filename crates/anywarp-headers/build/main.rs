//! Writes the index that `src/selection.rs` reads: the parts of each header that a program needs only
//! if it spells one of their names.

#![allow(clippy::print_stdout, reason = "that is how a build script speaks to cargo")]

mod declarations;
mod parts;
mod tokens;

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// A prelude and its options. What none of them sees is always parsed.
const CONFIGURATIONS: [(&str, &str); 3] = [
    ("cuda", "-std=c++11 -U__HIP__ -U__HIPCC__ -D__CUDACC__ -D__CUDA_ARCH__=500"),
    ("cuda", "-std=c++20 -U__HIP__ -U__HIPCC__ -D__CUDACC__ -D__CUDA_ARCH__=1200"),
    ("hip", "-std=c++17"),
];

/// The large headers that many kernels include, beside the prelude.
const INCLUDED: [&str; 8] = [
    "cuda_runtime.h",
    "cmath",
    "cuda_fp16.h",
    "cuda_bf16.h",
    "cuda_fp8.h",
    "cuComplex.h",
    "stdlib.h",
    "string.h",
];

fn main() -> Result<()> {
    // `include_dir!` cannot tell cargo that a header was added.
    println!("cargo::rerun-if-changed=include");
    let clang = Path::new(&env::var("DEP_ANYWARP_LLVM_BINDIR")?).join("clang");
    let texts = CONFIGURATIONS.into_iter().map(|it| preprocess(&clang, it));
    let texts: Vec<_> = texts.collect::<Result<_>>()?;
    let tokens: Vec<_> = texts.iter().map(|text| tokens::read(text)).collect();
    let declarations: Vec<_> = tokens.iter().flat_map(|it| declarations::split(it)).collect();

    let mut by_file = BTreeMap::<_, Vec<_>>::new();
    for (kind, tokens) in &declarations {
        for piece in tokens.chunk_by(|one, next| one.file == next.file) {
            let kind = if piece.len() == tokens.len() { kind } else { &declarations::Kind::Needed };
            let path = fs::canonicalize(piece[0].file).ok();
            by_file.entry(path).or_default().push((kind, piece));
        }
    }
    let (root, mut found) = (fs::canonicalize("include")?, Vec::new());
    for (path, declarations) in by_file.iter().filter_map(|(path, it)| Some((path.as_ref()?, it))) {
        let (name, source) = (path.strip_prefix(&root)?, fs::read_to_string(path)?);
        found.extend(parts::optional(&source, declarations).into_iter().map(|part| (name, part)));
    }
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("index.rs"), index(&found)?)?)
}

/// A fault in a header is left for the compiles that include it to report.
fn preprocess(clang: &Path, (language, options): (&str, &str)) -> Result<String> {
    let output = Command::new(clang)
        .args("-cc1 -E -triple nvptx64-nvidia-cuda -x hip -fcuda-is-device -w".split(' '))
        .args("-nostdsysteminc -nobuiltininc -Iinclude -U__CUDA_ARCH__".split(' '))
        .args(options.split(' '))
        .args(["-include", &format!("anywarp/{language}_prelude.h")])
        .args(INCLUDED.into_iter().flat_map(|name| ["-include", name]))
        .arg("/dev/null")
        .output()
        .map_err(|error| format!("cannot run {} (install clang-22): {error}", clang.display()))?;
    Ok(String::from_utf8(output.stdout)?)
}

fn index(parts: &[(&Path, parts::Part<'_>)]) -> Result<String> {
    let mut declarers = BTreeMap::<_, Vec<_>>::new();
    for (number, (_, part)) in parts.iter().enumerate() {
        part.declares.iter().for_each(|name| declarers.entry(*name).or_default().push(number));
    }
    let mut text = "static NAMES: &[(&str, &[u16])] = &[\n".to_owned();
    declarers.iter().try_for_each(|(name, parts)| writeln!(text, "({name:?}, &{parts:?}),"))?;
    text += "];\nstatic PARTS: &[Part] = &[\n";
    for (header, parts::Part { lines, spells, .. }) in parts {
        let needs: BTreeSet<_> =
            spells.iter().filter_map(|it| declarers.get(it)).flatten().collect();
        let needs = Vec::from_iter(needs);
        writeln!(text, "Part {{ header: {header:?}, lines: {lines:?}, needs: &{needs:?} }},")?;
    }
    Ok(text + "];\n")
}
