//! Builds the C++ shim, and links clang and lld from the LLVM that `anywarp-llvm` found.

use std::env;
use std::error::Error;
use std::path::PathBuf;

const PACKAGES: &str = "llvm-22-dev clang-22 libclang-22-dev liblld-22-dev libzstd-dev zlib1g-dev";

/// Each comes before those that it calls.
const ARCHIVES: &str = "lldELF lldCommon clangCodeGen clangFrontend clangDriver clangOptions \
    clangParse clangSerialization clangSema clangAnalysisLifetimeSafety clangAnalysis clangAPINotes \
    clangEdit clangASTMatchers clangAST clangLex clangBasic clangSupport";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=shim");
    let missing = |what: &str| format!("{what} is missing; on Debian, install {PACKAGES}");
    let directory = |name| env::var(format!("DEP_ANYWARP_LLVM_{name}")).map(PathBuf::from);
    let (include, lib) = (directory("INCLUDEDIR")?, directory("LIBDIR")?);

    let opencl_base = lib.join("clang/22/include/opencl-c-base.h");
    let headers = ["clang/Frontend/CompilerInstance.h", "lld/Common/Driver.h"];
    for needed in headers.map(|header| include.join(header)).iter().chain([&opencl_base]) {
        if !needed.exists() {
            return Err(missing(&needed.display().to_string()).into());
        }
    }
    println!("cargo::rustc-env=CLANG_OPENCL_BASE_HEADER={}", opencl_base.display());

    let clang = directory("BINDIR")?.join("clang++");
    println!("cargo::rustc-env=CLANG_PROGRAM={}", clang.with_file_name("clang").display());
    // clippy links nothing, and the shim takes a minute or two to compile.
    if cfg!(clippy) {
        return Ok(());
    }
    let mut build = cc::Build::new();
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
        .files(["shim/driver.cpp", "shim/amend.cpp", "shim/amd.cpp", "shim/budget.cpp"])
        .files(["shim/names.cpp", "shim/tokens.cpp", "shim/instances.cpp", "shim/vectors.cpp"])
        .file("shim/objects.cpp")
        .try_compile("anywarp_shim")?;

    for archive in ARCHIVES.split(' ') {
        println!("cargo::rustc-link-lib=static:-bundle={archive}");
    }
    if env::var("CARGO_CFG_TARGET_OS")? == "linux" {
        // Relocating LLVM's tables would take milliseconds at each start. The ID is in every cache key.
        println!("cargo::rustc-link-arg-bins=-no-pie");
        println!("cargo::rustc-link-arg-bins=-Wl,--build-id");
    }
    Ok(())
}
