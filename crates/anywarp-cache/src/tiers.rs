//! The tiers below memory: looking in them, taking turns on a miss, and storing what was built.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use anywarp_core::Digest;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::disk::{Disk, Outcome};
use crate::entry::{Kind, Seal};
use crate::lease::{self, Aim, Place, Turn, Work};
use crate::store::Store;
use crate::ways::{Step, Ways};
use crate::{Built, Reach, Settings};

pub(crate) struct Tiers {
    pub ways: Ways,
    disk: Option<Arc<Disk>>,
    shared: Option<Arc<dyn Store>>,
    writes_shared: bool,
    publishes: bool,
    seal: Seal,
    patience: Duration,
}

/// An entry, and what a stored value must satisfy to be it.
pub(crate) struct Wanted<'a, T> {
    pub kind: Kind,
    pub key: Digest,
    pub is_current: &'a dyn Fn(&T) -> bool,
}

/// The leases under which something is built, with the positions of their stores.
#[derive(Default)]
struct Turns {
    new_on_way: Vec<(usize, Work)>,
    others: Vec<Work>,
}

impl Tiers {
    pub fn new(settings: Settings) -> Self {
        let Settings { directory, most_bytes, shared, signing_key, publish, patience } = settings;
        let writes_shared = shared.as_ref().is_some_and(|address| !address.is_read_only());
        Self {
            ways: Ways::default(),
            disk: directory.map(|directory| Arc::new(Disk::new(directory, most_bytes))),
            shared: shared.and_then(crate::shared::open),
            writes_shared,
            publishes: publish && writes_shared,
            seal: Seal::new(signing_key.as_deref()),
            patience,
        }
    }

    pub fn find<T: DeserializeOwned>(&self, wanted: &Wanted<T>, reach: Reach) -> Option<T> {
        self.look(wanted, reach, wanted.kind == Kind::Runtime)
    }

    pub fn find_or_build<T: Serialize + DeserializeOwned, E>(
        &self,
        wanted: &Wanted<T>,
        step: Step,
        build: impl FnOnce() -> Result<Built<T>, E>,
    ) -> Result<Built<T>, E> {
        let found = self.find(wanted, Reach::Shared);
        let turns = match found.map_or_else(|| self.take_turns(wanted, step), ControlFlow::Break) {
            ControlFlow::Break(value) => return Ok(Built { value, keep: true }),
            ControlFlow::Continue(turns) => turns,
        };
        tracing::debug!(kind = ?wanted.kind, key = %wanted.key, "miss");
        let built = build();
        match (&built, step) {
            (Ok(Built { value, keep: true }), _) => {
                self.store(wanted.kind, wanted.key, value, Reach::Shared);
                self.count(wanted.kind, Outcome::Miss);
                if let Step::Along(way) = step {
                    let hold = |(at, work): &(usize, Work)| self.ways.hold(way, *at, work.lease());
                    turns.new_on_way.iter().for_each(hold);
                }
            }
            (_, Step::Along(way)) => self.ways.end(way),
            _ => {}
        }
        built
    }

    pub fn store(&self, kind: Kind, key: Digest, value: &impl Serialize, reach: Reach) {
        let Ok(bytes) = self.seal.encode(kind, key, value) else { return };
        let name = self.seal.name(key, kind.extension());
        if let Some(disk) = &self.disk {
            disk.keep(&name, &bytes);
        }
        if let Some(shared) = self.writable_shared().filter(|_| reach == Reach::Shared) {
            _ = shared.write(&name, &bytes);
        }
    }

    /// Leases are taken in one order, so that no two processes wait for each other: the way's
    /// before the entry's, and the disk's before the shared tier's. So a machine sends one process
    /// to the shared tier.
    fn take_turns<T: DeserializeOwned>(
        &self,
        wanted: &Wanted<T>,
        step: Step,
    ) -> ControlFlow<T, Turns> {
        let disk = self.disk.clone().map(|disk| (disk as Arc<dyn Store>, Reach::Local));
        let shared = self.writable_shared().map(|shared| (Arc::clone(shared), Reach::Shared));
        let stores = || disk.iter().chain(&shared);
        let wait = |(store, reach): &(Arc<dyn Store>, Reach), key: Digest, purpose: &str, aim| {
            // The two tiers may be one folder.
            let tier = [*reach as u8];
            let key = Digest::of_bytes(&[&key.0[..], purpose.as_bytes(), &tier].concat());
            let name = self.seal.name(key, lease::EXTENSION);
            let look = || self.look(wanted, *reach, false);
            match (Place { store: Arc::clone(store), name }).wait(aim, self.patience, look) {
                Turn::Found(value) => ControlFlow::Break(value),
                Turn::Held(work) => ControlFlow::Continue(Some(work)),
                Turn::Unheld => ControlFlow::Continue(None),
            }
        };
        let mut turns = Turns::default();
        if let Step::Along(way) | Step::Last(way) = step {
            // Last steps may be many, for different kernels and shapes, and go side by side.
            let aim = if step == Step::Last(way) { Aim::FreeWay } else { Aim::Way };
            for (at, store) in stores().enumerate() {
                match self.ways.resume(way, at) {
                    Some(work) => turns.others.push(work),
                    None => {
                        turns.new_on_way.extend(wait(store, way, "way", aim)?.map(|it| (at, it)))
                    }
                }
            }
        }
        let purpose = if step == Step::Background { "background" } else { "entry" };
        for store in stores() {
            turns.others.extend(wait(store, wanted.key, purpose, Aim::Entry)?);
        }
        ControlFlow::Continue(turns)
    }

    fn look<T: DeserializeOwned>(&self, wanted: &Wanted<T>, reach: Reach, warn: bool) -> Option<T> {
        let Wanted { kind, key, is_current } = *wanted;
        let name = self.seal.name(key, kind.extension());
        let open = |read: std::io::Result<Option<Vec<u8>>>, on_disk: Option<&Disk>| {
            let decode = |bytes: Vec<u8>| Ok((self.seal.decode(kind, key, &bytes)?, bytes));
            let opened = read.transpose()?.and_then(decode).inspect_err(|error| match on_disk {
                Some(disk) if warn => {
                    let path = disk.directory().join(&name);
                    let path = path.display();
                    tracing::warn!("rebuilding the device runtime library in {path}: {error}");
                }
                Some(_) => tracing::info!(name, %error, "ignoring an entry on disk"),
                None => tracing::info!(name, %error, "ignoring an entry of the shared tier"),
            });
            opened.ok().filter(|(value, _)| is_current(value))
        };
        let on_disk = self.disk.as_deref().and_then(|disk| open(disk.fetch(&name), Some(disk)));
        if let Some((value, bytes)) = on_disk {
            tracing::debug!(?kind, %key, "disk hit");
            self.count(kind, Outcome::DiskHit);
            if self.publishes && kind != Kind::Record {
                self.publish(&name, &bytes);
            }
            return Some(value);
        }
        let shared = self.shared.as_ref().filter(|_| reach == Reach::Shared)?;
        let (value, bytes) = open(Ok(shared.read(&name).ok()?), None)?;
        tracing::debug!(?kind, %key, "shared hit");
        if let Some(disk) = &self.disk {
            disk.keep(&name, &bytes);
        }
        self.count(kind, Outcome::SharedHit);
        Some(value)
    }

    /// What is there may be damaged, or for headers that have since changed.
    fn publish(&self, name: &str, bytes: &[u8]) {
        if let Some(shared) = &self.shared
            && shared.read(name).ok().flatten().is_none_or(|there| there != bytes)
        {
            _ = shared.write(name, bytes);
        }
    }

    pub fn has_shared(&self) -> bool {
        self.shared.is_some()
    }

    fn writable_shared(&self) -> Option<&Arc<dyn Store>> {
        self.shared.as_ref().filter(|_| self.writes_shared)
    }

    fn count(&self, kind: Kind, outcome: Outcome) {
        if let Some(disk) = self.disk.as_ref().filter(|_| kind.is_compiled()) {
            disk.count(outcome);
        }
    }
}
