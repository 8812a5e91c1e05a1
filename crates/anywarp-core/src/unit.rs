//! The result of a front end: portable IR, and what a loader must know about it.

use std::ffi::OsString;

use serde::{Deserialize, Serialize};

use crate::{Diagnostic, Digest, Signature};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unit {
    /// Portable IR, as docs/portable-ir.md defines it.
    #[serde(with = "serde_bytes")]
    pub bitcode: Vec<u8>,
    pub kernels: Vec<Signature>,
    pub state: StateLayout,
    pub warnings: Vec<Diagnostic>,
}

/// The memory that one loaded module owns and all its images share. It starts as zeros, then takes
/// each global's initialiser, then the relocations.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StateLayout {
    pub size: u64,
    /// A power of two, or 0 when `size` is.
    pub align: u64,
    pub globals: Vec<Global>,
    pub relocations: Vec<Relocation>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Global {
    /// The qualified source name.
    pub name: String,
    pub offset: u64,
    pub size: u64,
    /// The first bytes of the value; the rest are zero.
    #[serde(with = "serde_bytes")]
    pub initialiser: Vec<u8>,
}

/// The eight bytes at offset `at` hold the state's address plus `target`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Relocation {
    pub at: u64,
    pub target: i64,
}

/// All that a front end saw of the file system. A unit is current while each entry still holds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    pub dependencies: Vec<Dependency>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dependency {
    /// An absolute path.
    pub path: OsString,
    pub observed: Observed,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Observed {
    /// Nothing could be opened there.
    Absent,
    Directory,
    /// A file whose bytes, as the front end read them, had this [`Digest::of_bytes`].
    File(Digest),
}
