//! `anywarp-device` and its macro, built once per rustc for kernels in single files.

use std::fs;
use std::path::Path;

use anywarp_core::portable::HEADER_DIRECTORY;
use anywarp_core::rust::{FLAGS, Inputs, Rustc};
use anywarp_core::{CompileError, Library};
use anywarp_device::private::{MACRO_SOURCE, SOURCES};
use serde::{Deserialize, Serialize};

use super::rustc::{self, io_error};

pub(super) const DEVICE_CRATE: &str = "libanywarp_device.rlib";
const MACRO_CRATE: &str = "libanywarp_device_macros.so";

#[derive(Serialize, Deserialize)]
pub(super) struct Toolkit {
    #[serde(with = "serde_bytes")]
    pub device_crate: Vec<u8>,
    #[serde(with = "serde_bytes")]
    macro_crate: Vec<u8>,
}

/// The answer to a request for the toolkit.
pub(crate) fn build(rustc: &Rustc) -> Result<Library, CompileError> {
    let contents = postcard::to_stdvec(&Toolkit::build(rustc)?).map_err(CompileError::internal)?;
    Ok(Library { contents, warnings: Vec::new() })
}

impl Toolkit {
    pub fn of(inputs: &Inputs) -> Result<Self, CompileError> {
        match &inputs.toolkit {
            Some(library) => {
                postcard::from_bytes(&library.contents).map_err(CompileError::internal)
            }
            None => Self::build(&inputs.rustc),
        }
    }

    pub fn write_to(&self, directory: &Path) -> Result<(), CompileError> {
        fs::write(directory.join(DEVICE_CRATE), &self.device_crate).map_err(io_error)?;
        fs::write(directory.join(MACRO_CRATE), &self.macro_crate).map_err(io_error)
    }

    fn build(rustc: &Rustc) -> Result<Self, CompileError> {
        let directory = crate::scratch::directory().map_err(io_error)?;
        let compile = |sources: &[(&str, &str)], arguments: &[&str], output: &str| {
            for (name, text) in sources {
                fs::write(directory.path().join(name), text).map_err(io_error)?;
            }
            let mut command = rustc::command(rustc, directory.path());
            // For the linker.
            command.envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
            command.args(["lib.rs", "--edition=2024", "--cap-lints=allow"]).args(arguments);
            rustc::run(command.env("TMPDIR", directory.path())).map_err(|mut error| {
                let failure = "rustc could not build anywarp-device, which needs a C linker";
                error.diagnostics.insert(0, anywarp_core::Diagnostic::error(None, failure));
                error
            })?;
            fs::read(directory.path().join(output)).map_err(io_error)
        };
        let arguments = [
            "--crate-type=proc-macro",
            "--crate-name=anywarp_device_macros",
            "--extern=proc_macro",
            "-Cstrip=symbols",
        ];
        let macro_crate = compile(&[("lib.rs", MACRO_SOURCE)], &arguments, MACRO_CRATE)?;
        let arguments = [
            "--crate-type=rlib",
            "--crate-name=anywarp_device",
            &format!("--extern=anywarp_device_macros={MACRO_CRATE}"),
            &format!("--remap-path-prefix=={HEADER_DIRECTORY}rust"),
        ];
        let device_crate = compile(SOURCES, &[FLAGS, &arguments].concat(), DEVICE_CRATE)?;
        Ok(Self { device_crate, macro_crate })
    }
}
