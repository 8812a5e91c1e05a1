//! The memory tier, which also makes threads that miss together build once.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anywarp_core::Digest;

use crate::Built;

/// Held while its value is built, which delays only those who want the same key.
type Slot<T> = Arc<Mutex<Option<T>>>;

pub(crate) struct Memory<T> {
    slots: Mutex<HashMap<Digest, Slot<T>>>,
}

impl<T: Clone> Memory<T> {
    pub fn new() -> Self {
        Self { slots: Mutex::default() }
    }

    pub fn get_or_fill<E>(
        &self,
        key: Digest,
        is_current: impl FnOnce(&T) -> bool,
        fill: impl FnOnce() -> Result<Built<T>, E>,
    ) -> Result<T, E> {
        let slot = Arc::clone(lock(&self.slots).entry(key).or_default());
        let mut held = lock(&slot);
        if let Some(value) = held.as_ref().filter(|value| is_current(value)) {
            tracing::debug!(%key, "memory hit");
            return Ok(value.clone());
        }
        let result = fill();
        *held = result.as_ref().ok().filter(|built| built.keep).map(|built| built.value.clone());
        if held.is_none() {
            let mut slots = lock(&self.slots);
            // Slots are cloned only under that lock, so a count of two means that nobody waits.
            if Arc::strong_count(&slot) == 2 {
                slots.remove(&key);
            }
        }
        result.map(|built| built.value)
    }
}

/// A slot and the map are whole between statements, so poison means nothing.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
