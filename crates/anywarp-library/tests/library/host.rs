//! Builds and loads shared objects for the tests.

use std::path::Path;
use std::process::Command;

use anywarp_llvm::{CodeForm, Module, TargetMachine};
use libloading::Library;

/// Runs one of LLVM's tools in `folder`, and gives its output.
pub fn run_tool(name: &str, folder: &Path, arguments: &[&str]) -> String {
    let mut command = Command::new(Path::new(env!("LLVM_TOOLS")).join(name));
    let output = command.current_dir(folder).args(arguments).output().unwrap();
    assert!(output.status.success(), "{name}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Compiles C, with the host's libm and compiler runtime.
pub fn load_c(source: &str) -> Library {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("in.c"), source).unwrap();
    run_tool("clang", folder.path(), &["-O1", "-shared", "-fPIC", "in.c", "-lm", "-o", "out.so"]);
    open(&folder.path().join("out.so"))
}

/// Compiles a copy of a portable module, which may call nothing but the x86 support routines.
pub fn load_portable(module: &Module<'_>, processor: &str) -> Library {
    module.verify().unwrap();
    let module = module.clone();
    let machine = TargetMachine::new("x86_64-unknown-linux-gnu", processor, "").unwrap();
    machine.adopt(&module);
    let object = machine.generate(&module, CodeForm::Object).unwrap();
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("in.o"), object).unwrap();
    std::fs::write(
        folder.path().join("support.o"),
        anywarp_library::support(anywarp_core::CpuLevel::V2),
    )
    .unwrap();
    let arguments = ["-shared", "-zdefs", "--gc-sections", "in.o", "support.o", "-o", "out.so"];
    run_tool("ld.lld", folder.path(), &arguments);
    open(&folder.path().join("out.so"))
}

fn open(path: &Path) -> Library {
    // SAFETY: the object was just built from the tests' sources, which have no initialisers.
    unsafe { Library::new(path) }.unwrap()
}

/// # Safety
///
/// `F` must be the function's type, and the result must not outlive `library`.
pub unsafe fn function<F: Copy>(library: &Library, name: &str) -> F {
    // SAFETY: by this function's contract.
    *unsafe { library.get::<F>(name.as_bytes()) }.unwrap()
}
