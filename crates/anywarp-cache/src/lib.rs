//! anywarp's cache of units and images: a tier in memory above a tier on disk.
//!
//! Storage is best-effort. Whatever goes wrong with it is a miss, and no lock on a file is needed
//! for a right answer. This crate is internal; docs/cache.md describes its behaviour.

mod disk;
mod manifest;
mod memory;

use std::path::PathBuf;
use std::sync::Arc;

use anywarp_core::{Digest, Image, Manifest, Unit};
use serde::Serialize;
use serde::de::DeserializeOwned;

use disk::Kind;
pub use disk::{Disk, Usage};
use memory::Memory;

/// What a miss produced.
pub struct Built<T> {
    pub value: T,
    /// Whether the key describes the value, so that it may be stored.
    pub keep: bool,
}

pub struct Cache {
    units: Memory<(Arc<Unit>, Arc<Manifest>)>,
    images: Memory<Arc<Image>>,
    disk: Option<Disk>,
}

impl Cache {
    /// With no directory there is only the memory tier.
    pub fn new(directory: Option<PathBuf>) -> Self {
        Self { units: Memory::new(), images: Memory::new(), disk: directory.map(Disk::new) }
    }

    /// The unit for `key` if its manifest still holds, or else the result of `build`. Threads that
    /// ask for one key wait for one build. Failures are not remembered.
    pub fn unit<E>(
        &self,
        key: Digest,
        build: impl FnOnce() -> Result<Built<(Unit, Manifest)>, E>,
    ) -> Result<Arc<Unit>, E> {
        let fill = || {
            let is_current = |(_, seen): &(Unit, Manifest)| manifest::holds(seen);
            let built = self.read_or_build(Kind::Unit, key, is_current, build)?;
            Ok(built.map(|(unit, seen)| (Arc::new(unit), Arc::new(seen))))
        };
        Ok(self.units.get_or_fill(key, |(_, seen)| manifest::holds(seen), fill)?.0)
    }

    /// Like [`unit`](Self::unit). An image depends on nothing outside its key.
    pub fn image<E>(
        &self,
        key: Digest,
        build: impl FnOnce() -> Result<Built<Image>, E>,
    ) -> Result<Arc<Image>, E> {
        let fill = || Ok(self.read_or_build(Kind::Image, key, |_| true, build)?.map(Arc::new));
        self.images.get_or_fill(key, |_| true, fill)
    }

    fn read_or_build<T: Serialize + DeserializeOwned, E>(
        &self,
        kind: Kind,
        key: Digest,
        is_current: impl FnOnce(&T) -> bool,
        build: impl FnOnce() -> Result<Built<T>, E>,
    ) -> Result<Built<T>, E> {
        let stored = self.disk.as_ref().and_then(|disk| disk.read(kind, key));
        if let Some(value) = stored.filter(is_current) {
            tracing::debug!(?kind, %key, "disk hit");
            return Ok(Built { value, keep: true });
        }
        tracing::debug!(?kind, %key, "miss");
        let built = build()?;
        if let Some(disk) = self.disk.as_ref().filter(|_| built.keep) {
            disk.write(kind, key, &built.value);
        }
        Ok(built)
    }
}

impl<T> Built<T> {
    fn map<U>(self, convert: impl FnOnce(T) -> U) -> Built<U> {
        Built { value: convert(self.value), keep: self.keep }
    }
}
