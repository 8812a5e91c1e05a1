//! Compiles `device/` to portable bitcode and `support/` to an object for each CPU, with the clang and
//! opt of the LLVM that the workspace links against.

#![allow(clippy::print_stderr, reason = "cargo shows a failed build script's output")]

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=device");
    println!("cargo::rerun-if-changed=support");
    let tools = PathBuf::from(env::var("DEP_ANYWARP_LLVM_BINDIR")?);
    // The tests compile their references with the same tools.
    println!("cargo::rustc-env=LLVM_TOOLS={}", tools.display());
    let out = PathBuf::from(env::var("OUT_DIR")?);
    for name in ["math", "nvidia", "opencl", "work_items"] {
        compile_portable(&tools, name, &out)?;
    }
    let processors: [(&str, &[&str]); 2] =
        [("x86_64", &["-march=x86-64-v2"]), ("aarch64", &["-ffixed-x18"])];
    for (architecture, flags) in processors {
        run(Command::new(tools.join("clang"))
            .arg(format!("--target={architecture}-unknown-linux-gnu"))
            .args(flags)
            .arg("-fPIC")
            .args(["-fvisibility=hidden", "-ffunction-sections", "-fdata-sections"])
            .args(["-fno-stack-protector", "-fno-asynchronous-unwind-tables", "-fno-ident"])
            .args(COMMON_FLAGS)
            .args(["-c", "support/routines.cpp", "-o"])
            .arg(out.join(format!("{architecture}.o"))))?;
    }
    Ok(())
}

const COMMON_FLAGS: [&str; 10] = [
    "-std=c++20",
    "-O2",
    "-Wall",
    "-nostdinc",
    "-ffreestanding",
    "-fno-exceptions",
    "-fno-rtti",
    "-fno-math-errno",
    "-fno-strict-aliasing",
    "-ffp-contract=off",
];

/// clang needs a target, and NVPTX has portable IR's data model and address spaces. The target is
/// removed before any optimisation.
fn compile_portable(tools: &Path, name: &str, out: &Path) -> Result<()> {
    let text = run(Command::new(tools.join("clang"))
        .args(["--target=nvptx64", "-nogpulib", "-fno-convergent-functions"])
        .args(COMMON_FLAGS)
        .args(["-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", "-o", "-"])
        .arg(format!("device/{name}.cpp")))?;
    let unoptimised = out.join(format!("{name}.ll"));
    fs::write(&unoptimised, text.lines().filter_map(portable_line).collect::<Vec<_>>().join("\n"))?;
    run(Command::new(tools.join("opt"))
        .args(["-passes=default<O2>", "-vectorize-loops=false", "-vectorize-slp=false"])
        .arg(format!("-data-layout={}", anywarp_core::portable::DATA_LAYOUT))
        .arg(unoptimised)
        .arg("-o")
        .arg(out.join(format!("{name}.bc"))))?;
    Ok(())
}

/// Drops the target, the module flags and every string attribute.
fn portable_line(line: &str) -> Option<String> {
    if ["target ", "!llvm.", "!nvvm"].iter().any(|start| line.starts_with(start)) {
        return None;
    }
    Some(match line.split_once('"') {
        Some((known, _)) if line.starts_with("attributes ") => format!("{known}nounwind }}"),
        _ => line.to_owned(),
    })
}

fn run(command: &mut Command) -> Result<String> {
    let program = Path::new(command.get_program()).display().to_string();
    let output = command.output().map_err(|error| {
        format!("cannot run {program} (on Debian, install clang-22 and llvm-22): {error}")
    })?;
    if !output.status.success() {
        eprintln!("{}", String::from_utf8_lossy(&output.stderr));
        return Err(format!("{program} failed").into());
    }
    Ok(String::from_utf8(output.stdout)?)
}
