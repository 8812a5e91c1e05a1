//! The vendors' files that a back end may use. The application finds them, so they are in the key.

use std::ffi::OsString;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::{CompileError, Digest};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct VendorFiles {
    /// NVIDIA's libdevice or ROCm's `ocml.bc`, whichever is the target's.
    pub math: Option<VendorFile>,
    /// `ptxas`, for a cubin.
    pub assembler: Option<VendorFile>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct VendorFile {
    /// An absolute path.
    pub path: OsString,
    pub digest: Digest,
}

impl VendorFile {
    /// The file as it is now.
    pub fn at(path: &Path) -> std::io::Result<Self> {
        let digest = Digest::of_bytes(&std::fs::read(path)?);
        Ok(Self { path: std::path::absolute(path)?.into(), digest })
    }

    /// Fails if the contents are no longer those that the key names.
    pub fn read(&self) -> Result<Vec<u8>, CompileError> {
        let why = match std::fs::read(&self.path) {
            Ok(bytes) if Digest::of_bytes(&bytes) == self.digest => return Ok(bytes),
            Ok(_) => "it has changed since this program found it".into(),
            Err(error) => error.to_string(),
        };
        Err(CompileError::invalid(None, format!("cannot use {}: {why}", self.path.display())))
    }
}
