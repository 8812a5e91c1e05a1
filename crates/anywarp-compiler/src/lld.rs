//! The ELF linker, in process.

use std::ffi::{CString, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::sync::{Mutex, PoisonError};
use std::{fs, io};

use anywarp_core::CompileError;

use crate::shim;

/// Whether lld can run. Its state is global, so this is also the lock on it.
static USABLE: Mutex<bool> = Mutex::new(true);

/// Links ELF objects and archives, in order, into a shared object. `flags` are `ld.lld`'s.
///
/// lld resets LLVM's command-line options to their defaults.
pub(crate) fn link_shared(inputs: &[&[u8]], flags: &[&str]) -> Result<Vec<u8>, CompileError> {
    let file_error = |error: io::Error| {
        let directory = std::env::temp_dir();
        let directory = directory.display();
        let message = format!(
            "cannot use {directory} for temporary files: {error}; set TMPDIR to a writable directory"
        );
        CompileError::unsupported(None, message)
    };
    let directory = crate::scratch::directory().map_err(file_error)?;
    let output = directory.path().join("image.so");
    let paths: Vec<_> =
        (0..inputs.len()).map(|i| directory.path().join(format!("{i}.o"))).collect();
    for (path, bytes) in paths.iter().zip(inputs) {
        fs::write(path, bytes).map_err(file_error)?;
    }

    let fixed = ["ld.lld", "-shared", "--threads=1", "--no-color-diagnostics"];
    let words = fixed.iter().chain(flags).chain(&["-o"]).map(OsStr::new);
    let arguments = words
        .chain([&output].into_iter().chain(&paths).map(|path| path.as_os_str()))
        .map(|word| CString::new(word.as_bytes()).map_err(CompileError::internal))
        .collect::<Result<Vec<_>, _>>()?;

    let mut usable = USABLE.lock().unwrap_or_else(PoisonError::into_inner);
    if !*usable {
        return Err(CompileError::internal("the linker failed earlier, and cannot run again"));
    }
    // SAFETY: the lock is held, and shows that lld can run.
    let (result, log) = unsafe { shim::run_lld(&arguments) };
    *usable = result.can_run_again;
    if !result.succeeded {
        let log = String::from_utf8_lossy(&log);
        let mut error = CompileError::internal("the linker failed");
        error.diagnostics[0].detail = log.into_owned();
        return Err(error);
    }
    fs::read(output).map_err(file_error)
}

#[cfg(test)]
mod tests {
    use anywarp_llvm::{CodeForm, Context, Module, TargetMachine};

    use super::link_shared;

    fn object(ir: &str) -> Vec<u8> {
        let context = Context::default();
        let module = Module::parse(&context, ir.as_bytes(), "test").unwrap();
        let machine = TargetMachine::new("x86_64-unknown-linux-gnu", "x86-64", "").unwrap();
        machine.adopt(&module);
        machine.generate(&module, CodeForm::Object).unwrap()
    }

    #[test]
    fn links_repeatably_before_and_after_a_failure() {
        let caller = object("declare void @g()\ndefine void @f() { call void @g()\n ret void }");
        let callee = object("define void @g() { ret void }");
        let link = |inputs: &[&[u8]]| link_shared(inputs, &["--no-undefined"]);

        let first = link(&[&caller, &callee]).unwrap();
        const ET_DYN: u8 = 3;
        assert_eq!((&first[..4], first[16]), (&b"\x7fELF"[..], ET_DYN));
        let error = link(&[&caller]).unwrap_err().to_string();
        assert!(error.contains("undefined symbol: g"), "{error}");
        assert_eq!(link(&[&caller, &callee]).unwrap(), first);
    }
}
