//! Looking at the disk cache, and emptying it.

use std::io;
use std::path::Path;

use anywarp_cache::{Disk, Usage};

use crate::{Error, ErrorKind, Options, Result};

/// The directory in which compiled code is kept between runs.
#[derive(Debug)]
pub struct Cache(Disk);

/// What a [`Cache`] holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CacheStats {
    /// Sources that have been through the front end.
    pub units: u64,
    /// Pieces of code for a target.
    pub images: u64,
    /// Parsed libraries, and the device runtime library for each target.
    pub libraries: u64,
    /// The size of all their files.
    pub bytes: u64,
}

impl Cache {
    /// The cache that these options select. Its directory need not exist, and is not created.
    pub fn open(options: &Options) -> Result<Self> {
        let directory = options.resolve_cache_directory().ok_or_else(|| {
            let message = "there is no cache directory; set ANYWARP_CACHE_DIR or HOME";
            Error::new(ErrorKind::InvalidOption, message)
        })?;
        Ok(Self(Disk::new(directory)))
    }

    /// An absolute path.
    pub fn directory(&self) -> &Path {
        self.0.directory()
    }

    /// Counts the entries.
    pub fn stats(&self) -> Result<CacheStats> {
        self.report("read", self.0.usage())
    }

    /// Deletes the entries, and no other file, and returns what was deleted. Programs that are
    /// using the cache carry on.
    pub fn clear(&self) -> Result<CacheStats> {
        self.report("clear", self.0.clear())
    }

    fn report(&self, action: &str, usage: io::Result<Usage>) -> Result<CacheStats> {
        let Usage { units, images, libraries, bytes } = usage.map_err(|error| {
            let directory = self.directory().display();
            Error::new(ErrorKind::Io, format!("cannot {action} the cache in {directory}: {error}"))
        })?;
        Ok(CacheStats { units, images, libraries, bytes })
    }
}
