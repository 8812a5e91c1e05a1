//! Links LLVM's archives. Loading its shared library would take longer than compiling a small kernel.

use std::env;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;

const PREFIX_VARIABLE: &str = "LLVM_SYS_221_PREFIX";

/// Our targets, and what clang and lld call.
const COMPONENTS: &str = "x86 aarch64 nvptx amdgpu passes irreader linker lto dtlto option \
    coverage frontenddriver frontendhlsl frontendopenmp windowsdriver plugins";

fn ask(config: &Path, question: &str) -> Option<String> {
    let output = Command::new(config).args(question.split(' ')).output().ok()?;
    let answer = String::from_utf8(output.stdout).ok()?;
    output.status.success().then(|| answer.trim().to_owned())
}

fn find_llvm_config() -> Option<PathBuf> {
    let candidates = match env::var_os(PREFIX_VARIABLE) {
        Some(prefix) => vec![Path::new(&prefix).join("bin/llvm-config")],
        None => vec!["llvm-config-22".into(), "llvm-config".into()],
    };
    candidates.into_iter().find(|c| ask(c, "--version").is_some_and(|v| v.starts_with("22.")))
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed={PREFIX_VARIABLE}");
    let missing = format!(
        "LLVM 22 and its static libraries are missing; on Debian, install llvm-22-dev, or else set \
         {PREFIX_VARIABLE}"
    );
    let config = find_llvm_config().ok_or(&*missing)?;
    let answer = |question: &str| ask(&config, question).ok_or(&*missing);
    // The build scripts of dependent crates get these as `DEP_ANYWARP_LLVM_BINDIR` and so on.
    for directory in ["bindir", "includedir", "libdir"] {
        println!("cargo::metadata={directory}={}", answer(&format!("--{directory}"))?);
    }
    println!("cargo::rustc-link-search=native={}", answer("--libdir")?);
    let flags = answer(&format!("--link-static --libs {COMPONENTS}"))?;
    // Debian names Polly too, which is a package of its own.
    for library in flags.split(' ').filter_map(|flag| flag.strip_prefix("-lLLVM")) {
        println!("cargo::rustc-link-lib=static:-bundle=LLVM{library}");
    }
    for library in ["z", "zstd", "stdc++"] {
        println!("cargo::rustc-link-lib=dylib={library}");
    }
    Ok(())
}
