//! The conversation with `anywarp-compiler`, over its standard input and output.
//!
//! The compiler first sends a [`Greeting`], then answers each [`Request`] with one [`Response`]
//! until its input ends. A message is its length as a little-endian `u64`, then postcard bytes.

use std::io::{self, Read, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{CompileError, Image, ImageJob, Manifest, Unit, UnitJob};

/// Raised whenever a type that crosses the pipe, or lies in the cache, changes.
pub const VERSION: u32 = 1;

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
pub enum Request {
    Unit(UnitJob),
    Image(ImageJob),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Response {
    Unit(Unit, Manifest),
    Image(Image),
    Failed(CompileError),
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
