//! The memory tier, which also makes threads that miss together build once.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};

use anywarp_core::Digest;
use serde::Serialize;

use crate::{Built, lock};

/// The most that is kept of each kind of entry. docs/cache.md states it.
const MOST_BYTES: usize = 16 << 20;
/// Stands for an entry's bookkeeping, so that small values are bounded too.
const OVERHEAD_BYTES: usize = 512;

/// Held while its value is built, which delays only those who want the same key.
type Slot<T> = Arc<Mutex<Option<T>>>;

pub(crate) struct Memory<T> {
    table: Mutex<Table<T>>,
}

/// A value, with the bytes that it counts for.
pub(crate) struct Weighed<T> {
    built: Built<T>,
    bytes: usize,
}

struct Table<T> {
    entries: HashMap<Digest, Entry<T>>,
    /// The keys by their `last_use`.
    by_age: BTreeMap<u64, Digest>,
    clock: u64,
    bytes: usize,
}

struct Entry<T> {
    /// Cloned only under the table's lock, so its count there tells who is using it.
    slot: Slot<T>,
    bytes: usize,
    last_use: u64,
}

impl<T> Weighed<T> {
    /// A value weighs what it does on disk, since most of it is bitcode or machine code.
    pub fn new<S: Serialize>(Built { value, keep }: Built<S>, share: impl FnOnce(S) -> T) -> Self {
        let size = postcard::serialize_with_flavor(&value, postcard::ser_flavors::Size::default());
        let bytes = size.unwrap_or(MOST_BYTES) + OVERHEAD_BYTES;
        Self { built: Built { value: share(value), keep }, bytes }
    }
}

impl<T: Clone> Memory<T> {
    pub fn new() -> Self {
        let table = Table { entries: HashMap::new(), by_age: BTreeMap::new(), clock: 0, bytes: 0 };
        Self { table: table.into() }
    }

    pub fn get_or_fill<E>(
        &self,
        key: Digest,
        is_current: impl FnOnce(&T) -> bool,
        fill: impl FnOnce() -> Result<Weighed<T>, E>,
    ) -> Result<T, E> {
        let slot = lock(&self.table).touch(key);
        let mut held = lock(&slot);
        if let Some(value) = held.as_ref().filter(|value| is_current(value)) {
            tracing::debug!(%key, "memory hit");
            return Ok(value.clone());
        }
        let result = fill();
        let kept = result.as_ref().ok().filter(|it| it.built.keep);
        *held = kept.map(|it| it.built.value.clone());
        let mut table = lock(&self.table);
        if kept.is_none() && Arc::strong_count(&slot) == 2 {
            table.remove(key);
        } else {
            table.reweigh(key, kept.map_or(OVERHEAD_BYTES, |it| it.bytes));
        }
        result.map(|it| it.built.value)
    }

    /// `None` also while the value is being built.
    pub fn get(&self, key: Digest) -> Option<T> {
        let mut table = lock(&self.table);
        let slot = table.entries.contains_key(&key).then(|| table.touch(key))?;
        slot.try_lock().ok()?.clone()
    }

    /// Keeps the value unless another thread is building one, and returns it.
    pub fn offer(&self, key: Digest, Weighed { built, bytes }: Weighed<T>) -> T {
        if built.keep {
            let mut table = lock(&self.table);
            let slot = table.touch(key);
            if let Ok(mut held) = slot.try_lock() {
                *held = Some(built.value.clone());
                table.reweigh(key, bytes);
            }
        }
        built.value
    }
}

impl<T> Table<T> {
    /// Finds or adds the slot, and makes it the most recently used.
    fn touch(&mut self, key: Digest) -> Slot<T> {
        let empty = || Entry { slot: Slot::default(), bytes: 0, last_use: 0 };
        let entry = self.entries.entry(key).or_insert_with(empty);
        self.clock += 1;
        self.by_age.remove(&std::mem::replace(&mut entry.last_use, self.clock));
        self.by_age.insert(self.clock, key);
        Arc::clone(&entry.slot)
    }

    /// Evicts no slot that is in use, so a value above the bound stays until the next is stored.
    fn reweigh(&mut self, key: Digest, bytes: usize) {
        if let Some(entry) = self.entries.get_mut(&key) {
            self.bytes = self.bytes - std::mem::replace(&mut entry.bytes, bytes) + bytes;
        }
        while self.bytes > MOST_BYTES {
            let is_idle = |key: &&Digest| Arc::strong_count(&self.entries[*key].slot) == 1;
            let Some(&oldest) = self.by_age.values().find(is_idle) else { return };
            self.remove(oldest);
        }
    }

    fn remove(&mut self, key: Digest) {
        if let Some(entry) = self.entries.remove(&key) {
            self.by_age.remove(&entry.last_use);
            self.bytes -= entry.bytes;
        }
    }
}
