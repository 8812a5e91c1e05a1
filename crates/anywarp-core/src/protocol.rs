//! The conversation with `anywarp-compiler`, over its standard input and output.
//!
//! The compiler first sends a [`Greeting`], then answers each [`Request`] with one [`Response`]
//! until its input ends. A message is its length as a little-endian `u64`, then postcard bytes.

use std::io::{self, Read, Write};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{CompileError, Image, ImageJob, Library, Manifest, Remark, Target, Unit, UnitJob};

/// Raised whenever a type that crosses the pipe, or lies in the cache, changes.
pub const VERSION: u32 = 7;

/// This type never changes, so that any two releases can tell that they differ.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Greeting {
    pub protocol: u32,
    pub release: String,
}

impl Greeting {
    pub fn current() -> Self {
        Self { protocol: VERSION, release: env!("CARGO_PKG_VERSION").into() }
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[allow(clippy::large_enum_variant, reason = "few exist at a time")]
pub enum Request {
    Unit(UnitJob),
    Image(ImageJob),
    /// Parses a source, IR file or archive for [`Links`](crate::Links).
    Library(UnitJob),
    /// Builds the device runtime library. The answer is a library with an empty manifest.
    Runtime(Target),
    /// Does another request and describes its stages. The answer varies, so it is never cached.
    Reflect {
        #[serde(deserialize_with = "crate::nesting::bounded")]
        request: Box<Request>,
        with_ir: bool,
    },
    /// Says what stays slow in the CPU's code for the job's kernels, and generates none.
    Explain(ImageJob),
    /// Builds what a Rust file imports. The answer is a library with an empty manifest.
    RustToolkit(crate::rust::Rustc),
}

#[derive(Debug, Serialize, Deserialize)]
#[allow(clippy::large_enum_variant, reason = "few exist at a time")]
pub enum Response {
    Unit(Unit, Manifest),
    Image(Image),
    Failed(CompileError),
    Library(Library, Manifest),
    /// The stages are in order. If the response is a failure, they end with the one that failed.
    Reflected {
        #[serde(deserialize_with = "crate::nesting::bounded")]
        response: Box<Response>,
        stages: Vec<Stage>,
    },
    Explained(Vec<Remark>),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stage {
    /// One lower-case word.
    pub name: String,
    /// The library or kernel that the stage worked on, or empty if that was the whole job.
    pub subject: String,
    /// Printing the IR is not included.
    pub time: Duration,
    /// The module after the stage, if that was asked for and the stage gives IR.
    pub ir: Option<String>,
}

pub fn send(output: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let bytes = postcard::to_stdvec(message).map_err(io::Error::other)?;
    output.write_all(&(bytes.len() as u64).to_le_bytes())?;
    output.write_all(&bytes)?;
    output.flush()
}

/// A peer that has gone gives [`io::ErrorKind::UnexpectedEof`].
pub fn receive<T: DeserializeOwned>(input: &mut impl Read) -> io::Result<T> {
    let mut length = [0; 8];
    input.read_exact(&mut length)?;
    let length = u64::from_le_bytes(length);
    // The buffer grows with what arrives, so a wrong length cannot exhaust memory.
    let mut bytes = Vec::new();
    if input.take(length).read_to_end(&mut bytes)? as u64 != length {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    postcard::from_bytes(&bytes).map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error))
}
