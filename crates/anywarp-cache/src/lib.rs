//! anywarp's cache of units, libraries and images: tiers in memory, on disk and on a shared store.
//!
//! Storage is best-effort. Whatever goes wrong with it is a miss, and no lock or lease is needed
//! for a right answer. This crate is internal; docs/cache.md describes its behaviour.

mod disk;
mod entry;
mod lease;
mod manifest;
mod memory;
mod shared;
mod store;
mod tiers;
mod ways;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anywarp_core::{Digest, Domain, Image, ImageJob, Library, Manifest, Unit};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use disk::{Disk, Usage};
use entry::Kind;
use memory::{Memory, Weighed};
pub use shared::Address;
use tiers::{Tiers, Wanted};
use ways::Step;

pub struct Settings {
    /// With none there is no disk tier.
    pub directory: Option<PathBuf>,
    pub most_bytes: u64,
    pub shared: Option<Address>,
    pub signing_key: Option<Vec<u8>>,
    /// Whether hits on disk go to the shared tier too.
    pub publish: bool,
    /// The longest wait for another process that is alive and building.
    pub patience: Duration,
}

/// What a miss produced.
pub struct Built<T> {
    pub value: T,
    /// Whether the key describes the value, so that it may be stored.
    pub keep: bool,
}

/// The tiers to look in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reach {
    /// Memory and disk.
    Local,
    /// The shared tier too, which may take a bounded wait.
    Shared,
}

/// A job for a front end.
#[derive(Clone, Copy)]
pub struct Parse<'a> {
    pub key: Digest,
    /// The same for a source and all its libraries. Processes that miss together leave all the jobs
    /// of a way, up to the first kernel's image, to one of them.
    pub way: Digest,
    /// Where the relative paths of its manifest start.
    pub directory: &'a Path,
}

/// What a key of an embedder's own stands for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Alias {
    /// The unit's own key.
    pub unit: Digest,
    pub way: Digest,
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
    tiers: Tiers,
}

impl Cache {
    /// Nothing is read or started yet.
    pub fn new(settings: Settings) -> Self {
        Self {
            units: Memory::new(),
            libraries: Memory::new(),
            runtimes: Memory::new(),
            aliases: Memory::new(),
            images: Memory::new(),
            tiers: Tiers::new(settings),
        }
    }

    /// The unit for a key if its manifest still holds, or else the result of `build`. Threads and
    /// processes that ask for one key wait for one build. Failures are not remembered.
    pub fn unit<E>(
        &self,
        job: Parse,
        build: impl FnOnce() -> Result<Built<(Unit, Manifest)>, E>,
    ) -> Result<Arc<Unit>, E> {
        let fill =
            |wanted: &Wanted<_>| self.tiers.find_or_build(wanted, Step::Along(job.way), build);
        parsed(&self.units, Kind::Unit, job, fill).inspect(|it| self.tiers.ways.note(it, job.way))
    }

    pub fn stored_unit(&self, job: Parse) -> Option<Arc<Unit>> {
        let fill = |wanted: &Wanted<_>| self.tiers.find(wanted, Reach::Shared).map(kept).ok_or(());
        let unit = parsed(&self.units, Kind::Unit, job, fill).ok();
        unit.inspect(|it| self.tiers.ways.note(it, job.way))
    }

    /// Like [`unit`](Self::unit).
    pub fn library<E>(
        &self,
        job: Parse,
        build: impl FnOnce() -> Result<Built<(Library, Manifest)>, E>,
    ) -> Result<Arc<Library>, E> {
        let fill =
            |wanted: &Wanted<_>| self.tiers.find_or_build(wanted, Step::Along(job.way), build);
        parsed(&self.libraries, Kind::Library, job, fill)
    }

    /// Like [`image`](Self::image), for the device runtime library. A damaged copy is a warning.
    pub fn runtime<E>(
        &self,
        key: Digest,
        build: impl FnOnce() -> Result<Built<Library>, E>,
    ) -> Result<Arc<Library>, E> {
        let built = || self.tiers.find_or_build(&any(Kind::Runtime, key), Step::Apart, build);
        self.runtimes.get_or_fill(key, |_| true, || Ok(Weighed::new(built()?, Arc::new)))
    }

    /// Like [`unit`](Self::unit). An image depends on nothing outside its key.
    pub fn image<E>(
        &self,
        key: Digest,
        job: &ImageJob,
        build: impl FnOnce() -> Result<Built<Image>, E>,
    ) -> Result<Arc<Image>, E> {
        let step = self.tiers.ways.step_of(job);
        let built = || self.tiers.find_or_build(&any(Kind::Image, key), step, build);
        let image = self.images.get_or_fill(key, |_| true, || Ok(Weighed::new(built()?, Arc::new)));
        self.finish(step);
        image
    }

    pub fn has_shared_tier(&self) -> bool {
        self.tiers.has_shared()
    }

    /// Never waits for a build.
    pub fn stored_image(&self, key: Digest, job: &ImageJob, reach: Reach) -> Option<Arc<Image>> {
        let image = self.images.get(key).or_else(|| {
            let image = self.tiers.find(&any(Kind::Image, key), reach)?;
            Some(self.images.offer(key, Weighed::new(kept(image), Arc::new)))
        })?;
        self.finish(self.tiers.ways.step_of(job));
        Some(image)
    }

    /// Like [`image`](Self::image), but that never waits for this, even for the same key.
    pub fn background_image<E>(
        &self,
        key: Digest,
        build: impl FnOnce() -> Result<Built<Image>, E>,
    ) -> Result<Arc<Image>, E> {
        self.in_background(&self.images, &any(Kind::Image, key), build)
    }

    /// Like [`background_image`](Self::background_image).
    pub fn background_runtime<E>(
        &self,
        key: Digest,
        build: impl FnOnce() -> Result<Built<Library>, E>,
    ) -> Result<Arc<Library>, E> {
        self.in_background(&self.runtimes, &any(Kind::Runtime, key), build)
    }

    pub fn alias(&self, key: Digest) -> Option<Alias> {
        let found = || self.tiers.find(&any(Kind::Alias, key), Reach::Shared).ok_or(());
        self.aliases.get_or_fill(key, |_| true, || found().map(weigh_alias)).ok()
    }

    /// Replaces whatever `key` stood for.
    pub fn set_alias(&self, key: Digest, alias: &Alias) {
        let is_current = |stored: &Alias| stored == alias;
        let wanted = Wanted { kind: Kind::Alias, key, is_current: &is_current };
        let Ok(_) = self.aliases.get_or_fill(key, is_current, || {
            if self.tiers.find(&wanted, Reach::Local).is_none() {
                self.tiers.store(Kind::Alias, key, alias, Reach::Shared);
            }
            Ok::<_, std::convert::Infallible>(weigh_alias(alias.clone()))
        });
    }

    /// A small value about this machine, which is kept on disk only.
    pub fn record<T: DeserializeOwned>(&self, key: Digest) -> Option<T> {
        self.tiers.find(&any(Kind::Record, key), Reach::Local)
    }

    /// Of the processes that set one record together, the last wins.
    pub fn set_record(&self, key: Digest, value: &impl Serialize) {
        self.tiers.store(Kind::Record, key, value, Reach::Local);
    }

    /// Tells other processes not to wait for the next step of anything that was loaded.
    pub fn leave_ways(&self) {
        self.tiers.ways.end_all();
    }

    fn in_background<T: Serialize + DeserializeOwned, E>(
        &self,
        memory: &Memory<Arc<T>>,
        wanted: &Wanted<T>,
        build: impl FnOnce() -> Result<Built<T>, E>,
    ) -> Result<Arc<T>, E> {
        if let Some(value) = memory.get(wanted.key) {
            return Ok(value);
        }
        let built = self.tiers.find_or_build(wanted, Step::Background, build)?;
        Ok(memory.offer(wanted.key, Weighed::new(built, Arc::new)))
    }

    fn finish(&self, step: Step) {
        if let Step::Last(way) = step {
            self.tiers.ways.end(way);
        }
    }
}

fn parsed<T: Serialize, E>(
    memory: &Parsed<T>,
    kind: Kind,
    Parse { key, directory, .. }: Parse,
    fill: impl FnOnce(&Wanted<(T, Manifest)>) -> Result<Built<(T, Manifest)>, E>,
) -> Result<Arc<T>, E> {
    let fill = || {
        let is_current = &|(_, seen): &(T, Manifest)| manifest::holds(seen, directory);
        let built = fill(&Wanted { kind, key, is_current })?;
        Ok(Weighed::new(built, |(value, seen)| (Arc::new(value), Arc::new(seen))))
    };
    Ok(memory.get_or_fill(key, |(_, seen)| manifest::holds(seen, directory), fill)?.0)
}

fn any<'a, T>(kind: Kind, key: Digest) -> Wanted<'a, T> {
    Wanted { kind, key, is_current: &|_| true }
}

fn kept<T>(value: T) -> Built<T> {
    Built { value, keep: true }
}

fn weigh_alias(alias: Alias) -> Weighed<Alias> {
    Weighed::new(kept(alias), std::convert::identity)
}

/// Every value that this crate guards is whole between statements, so poison means nothing.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
