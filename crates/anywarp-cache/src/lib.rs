//! anywarp's cache of units, libraries and images: a tier in memory above a tier on disk.
//!
//! Storage is best-effort. Whatever goes wrong with it is a miss, and no lock on a file is needed
//! for a right answer. This crate is internal; docs/cache.md describes its behaviour.

mod disk;
mod manifest;
mod memory;

use std::convert::Infallible;
use std::path::PathBuf;
use std::sync::Arc;

use anywarp_core::{Digest, Domain, Image, Library, Manifest, Unit};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use disk::Kind;
pub use disk::{Disk, Usage};
use memory::{Memory, Weighed};

/// What a miss produced.
pub struct Built<T> {
    pub value: T,
    /// Whether the key describes the value, so that it may be stored.
    pub keep: bool,
}

/// What a key of an embedder's own stands for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Alias {
    /// The unit's own key.
    pub unit: Digest,
    pub domain: Domain,
    /// The hash of what the unit was linked with.
    pub links: Digest,
    /// The path of its source.
    pub name: String,
}

/// Values that are current while their manifests hold.
type Parsed<T> = Memory<(Arc<T>, Arc<Manifest>)>;

pub struct Cache {
    units: Parsed<Unit>,
    libraries: Parsed<Library>,
    runtimes: Memory<Arc<Library>>,
    aliases: Memory<Alias>,
    images: Memory<Arc<Image>>,
    disk: Option<Disk>,
}

impl Cache {
    /// With no directory there is only the memory tier.
    pub fn new(directory: Option<PathBuf>) -> Self {
        Self {
            units: Memory::new(),
            libraries: Memory::new(),
            runtimes: Memory::new(),
            aliases: Memory::new(),
            images: Memory::new(),
            disk: directory.map(Disk::new),
        }
    }

    /// The unit for `key` if its manifest still holds, or else the result of `build`. Threads that
    /// ask for one key wait for one build. Failures are not remembered.
    pub fn unit<E>(
        &self,
        key: Digest,
        build: impl FnOnce() -> Result<Built<(Unit, Manifest)>, E>,
    ) -> Result<Arc<Unit>, E> {
        self.parsed(&self.units, Kind::Unit, key, build)
    }

    /// Like [`unit`](Self::unit).
    pub fn library<E>(
        &self,
        key: Digest,
        build: impl FnOnce() -> Result<Built<(Library, Manifest)>, E>,
    ) -> Result<Arc<Library>, E> {
        self.parsed(&self.libraries, Kind::Library, key, build)
    }

    /// Like [`image`](Self::image), for the device runtime library. A damaged copy is a warning.
    pub fn runtime<E>(
        &self,
        key: Digest,
        build: impl FnOnce() -> Result<Built<Library>, E>,
    ) -> Result<Arc<Library>, E> {
        let fill =
            || Ok(Weighed::new(self.read_or_build(Kind::Runtime, key, |_| true, build)?, Arc::new));
        self.runtimes.get_or_fill(key, |_| true, fill)
    }

    pub fn alias(&self, key: Digest) -> Option<Alias> {
        let fill = || self.read_or_build(Kind::Alias, key, |_| true, || Err(())).map(weigh_alias);
        self.aliases.get_or_fill(key, |_| true, fill).ok()
    }

    /// Replaces whatever `key` stood for.
    pub fn set_alias(&self, key: Digest, alias: &Alias) {
        let is_current = |stored: &Alias| stored == alias;
        let build = || Ok::<_, Infallible>(Built { value: alias.clone(), keep: true });
        let fill = || self.read_or_build(Kind::Alias, key, is_current, build).map(weigh_alias);
        let Ok(_) = self.aliases.get_or_fill(key, is_current, fill);
    }

    /// Like [`unit`](Self::unit). An image depends on nothing outside its key.
    pub fn image<E>(
        &self,
        key: Digest,
        build: impl FnOnce() -> Result<Built<Image>, E>,
    ) -> Result<Arc<Image>, E> {
        let fill =
            || Ok(Weighed::new(self.read_or_build(Kind::Image, key, |_| true, build)?, Arc::new));
        self.images.get_or_fill(key, |_| true, fill)
    }

    fn parsed<T: Serialize + DeserializeOwned, E>(
        &self,
        memory: &Parsed<T>,
        kind: Kind,
        key: Digest,
        build: impl FnOnce() -> Result<Built<(T, Manifest)>, E>,
    ) -> Result<Arc<T>, E> {
        let fill = || {
            let is_current = |(_, seen): &(T, Manifest)| manifest::holds(seen);
            let built = self.read_or_build(kind, key, is_current, build)?;
            Ok(Weighed::new(built, |(value, seen)| (Arc::new(value), Arc::new(seen))))
        };
        Ok(memory.get_or_fill(key, |(_, seen)| manifest::holds(seen), fill)?.0)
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

fn weigh_alias(built: Built<Alias>) -> Weighed<Alias> {
    Weighed::new(built, std::convert::identity)
}
