//! What can go wrong on a device.

use std::{fmt, io};

use anywarp_core::{FaultKind, FaultSite};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("unknown device `{0}`; the devices are cpu, cuda[:N], hip[:N] and metal")]
    UnknownDevice(String),
    #[error("the device `{name}` is not available: {reason}")]
    Unavailable { name: String, reason: String },
    #[error("cannot allocate {bytes} bytes: {cause}")]
    OutOfMemory { bytes: usize, cause: io::Error },
    #[error("cannot load the compiled code: {0}")]
    BadImage(String),
    #[error("this anywarp handle was made before the process forked; open a new one in the child")]
    Forked,
    #[error("{0}")]
    Fault(Fault),
}

impl Error {
    pub(crate) fn bad_image(problem: impl fmt::Display) -> Self {
        Self::BadImage(problem.to_string())
    }

    /// For a size that cannot even be asked for.
    pub(crate) fn too_large(bytes: usize) -> Self {
        Self::OutOfMemory { bytes, cause: io::ErrorKind::OutOfMemory.into() }
    }
}

#[derive(Debug)]
pub struct Fault {
    pub kernel: String,
    pub site: FaultSite,
    pub block: [u32; 3],
    pub thread: [u32; 3],
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(location) = &self.site.location {
            write!(f, "{location}: ")?;
        }
        let what = match self.site.kind {
            FaultKind::Trap => "hit a trap",
            FaultKind::StackOverflow => "had a stack overflow from deep recursion",
            FaultKind::Deadlock => "is in deadlock at a barrier or warp operation",
        };
        let ([bx, by, bz], [tx, ty, tz]) = (self.block, self.thread);
        let kernel = &self.kernel;
        write!(f, "kernel `{kernel}` {what}, in block ({bx},{by},{bz}), thread ({tx},{ty},{tz})")
    }
}
