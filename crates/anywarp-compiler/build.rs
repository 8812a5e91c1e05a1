//! Builds the C++ shim, and links clang and lld from the LLVM that `llvm-config` describes.

use std::env;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;

const PREFIX_VARIABLE: &str = "LLVM_SYS_221_PREFIX";
const PACKAGES: &str = "llvm-22-dev clang-22 libclang-22-dev libclang-cpp22-dev liblld-22-dev \
                        libzstd-dev zlib1g-dev";

fn ask(config: &Path, question: &str) -> Option<String> {
    let output = Command::new(config).arg(question).output().ok()?;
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
    println!("cargo::rerun-if-changed=shim");
    println!("cargo::rerun-if-env-changed={PREFIX_VARIABLE}");
    let missing = |what: &str| format!("{what} is missing; on Debian, install {PACKAGES}");
    let config = find_llvm_config().ok_or_else(|| missing("LLVM 22"))?;
    let directory = |question| ask(&config, question).map(PathBuf::from).ok_or(missing(question));
    let (include, lib) = (directory("--includedir")?, directory("--libdir")?);

    let opencl_base = lib.join("clang/22/include/opencl-c-base.h");
    let headers = ["clang/Frontend/CompilerInstance.h", "lld/Common/Driver.h"];
    for needed in headers.map(|header| include.join(header)).iter().chain([&opencl_base]) {
        if !needed.exists() {
            return Err(missing(&needed.display().to_string()).into());
        }
    }
    println!("cargo::rustc-env=CLANG_OPENCL_BASE_HEADER={}", opencl_base.display());

    let mut build = cc::Build::new();
    let clang = directory("--bindir")?.join("clang++");
    println!("cargo::rustc-env=CLANG_PROGRAM={}", clang.with_file_name("clang").display());
    if env::var_os("CXX").is_none() && clang.exists() {
        build.compiler(clang);
    }
    // The shim only forwards to libraries, so optimising it would cost build time and gain nothing.
    build
        .cpp(true)
        .std("c++17")
        .opt_level(0)
        .debug(false)
        .define("NDEBUG", None)
        .flags(["-fno-exceptions", "-fno-rtti", "-isystem"])
        .flag(&include)
        .files(["shim/clang.cpp", "shim/signature.cpp", "shim/constants.cpp", "shim/lld.cpp"])
        .files(["shim/driver.cpp", "shim/amend.cpp", "shim/amd.cpp"])
        .files(["shim/names.cpp", "shim/tokens.cpp", "shim/instances.cpp"])
        .try_compile("anywarp_shim")?;

    println!("cargo::rustc-link-search=native={}", lib.display());
    for library in ["lldELF", "lldCommon"] {
        println!("cargo::rustc-link-lib=static:-bundle={library}");
    }
    for library in ["clang-cpp", "LLVM", "z", "zstd"] {
        println!("cargo::rustc-link-lib=dylib={library}");
    }
    Ok(())
}
