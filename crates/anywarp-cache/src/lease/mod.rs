//! Leases, by which processes that miss together build once.
//!
//! A lease is a small file in a store. Its holder stamps it anew every second, and the others poll
//! for the entry that they want. A holder counts as gone when its process is known to have ended, or
//! when a waiter has seen no new stamp for [`SILENCE`] by its own clock.
//!
//! A lease only saves work. Whoever cannot get one, or has waited long enough, builds without it.

mod held;
mod stamp;

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anywarp_core::Digest;

use crate::store::Store;
pub(crate) use held::{Lease, Work};
use stamp::{Holder, Stamp};

pub(crate) const EXTENSION: &str = "lease";
/// docs/cache.md states it.
const SILENCE: Duration = Duration::from_secs(10);
/// If this many holders leave no entry that serves, as when the source has an error, the rest do
/// not queue to find that out one by one.
const MOST_HOLDERS: usize = 3;
/// A waiter sleeps for this share of the time that it has waited, within bounds.
const PAUSE_SHARE: u32 = 8;
const PAUSES: (Duration, Duration) = (Duration::from_millis(5), Duration::from_millis(500));

#[derive(Clone)]
pub(crate) struct Place {
    pub store: Arc<dyn Store>,
    pub name: String,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Aim {
    /// To hold the lease of one entry.
    Entry,
    /// To hold the lease of a way, unless this process has it.
    Way,
    /// Only to see that no other process has the lease of a way.
    FreeWay,
}

pub(crate) enum Turn<T> {
    /// What was wanted has appeared.
    Found(T),
    Held(Work),
    /// The caller goes on without the lease.
    Unheld,
}

impl Place {
    /// Waits for at most `patience`, and calls `look` to see whether there is still a need to.
    pub fn wait<T>(&self, aim: Aim, patience: Duration, look: impl Fn() -> Option<T>) -> Turn<T> {
        let turn = self.poll(aim, patience, &look).unwrap_or(Turn::Unheld);
        // The last holder may have stored the entry after the last look.
        match turn {
            Turn::Found(_) => turn,
            _ => look().map_or(turn, Turn::Found),
        }
    }

    fn poll<T>(
        &self,
        aim: Aim,
        patience: Duration,
        look: impl Fn() -> Option<T>,
    ) -> io::Result<Turn<T>> {
        let (me, start) = (Holder::new(), Instant::now());
        let hold = || Lease::keep(self.clone(), me).map(Turn::Held);
        let (mut last, mut changed, mut holders) = (None, start, Vec::new());
        loop {
            let mut seen = self.store.read(&self.name)?;
            if seen.is_none() {
                if aim == Aim::FreeWay {
                    return Ok(Turn::Unheld);
                }
                if self.store.create(&self.name, &me.stamp(0))? {
                    return hold();
                }
                // On NFS it may stay unseen for a while, which counts as silence.
                seen = self.store.read(&self.name)?;
            }
            let stamp = seen.as_deref().and_then(Stamp::read);
            match stamp.as_ref().map(|stamp| stamp.holder) {
                // A request that was sent again finds what it wrote the first time.
                Some(holder) if holder == me => return hold(),
                Some(holder) if aim != Aim::Entry && holder.is_this_process() => break,
                Some(holder) if !holders.contains(&holder) => {
                    tracing::debug!(lease = self.name, "waiting for another process's compile");
                    holders.push(holder);
                }
                _ => {}
            }
            if seen != last {
                (last, changed) = (seen, Instant::now());
            }
            let silences = changed.elapsed().as_secs() / SILENCE.as_secs();
            let is_gone = silences > 0 || stamp.is_some_and(|stamp| stamp.is_abandoned());
            if is_gone && self.take_over(last.as_deref(), silences, me)? {
                return hold();
            }
            if holders.len() > MOST_HOLDERS || start.elapsed() > patience {
                break;
            }
            std::thread::sleep((start.elapsed() / PAUSE_SHARE).clamp(PAUSES.0, PAUSES.1));
            if let Some(found) = look() {
                return Ok(Turn::Found(found));
            }
        }
        Ok(Turn::Unheld)
    }

    /// Those who give up on one stamp race to create a file named after it, and the winner replaces
    /// it. Should the winner be killed just then, the next silence gives another name.
    fn take_over(&self, abandoned: Option<&[u8]>, silences: u64, me: Holder) -> io::Result<bool> {
        let claim = Digest::of_value(&(&self.name, abandoned, silences));
        let claim = format!("{}.{EXTENSION}", claim.map_err(io::Error::other)?);
        if !self.store.create(&claim, &me.stamp(0))? {
            return Ok(false);
        }
        // An earlier winner may have replaced the stamp and removed its claim already.
        let replaced = self.store.read(&self.name).and_then(|current| {
            if current.as_deref() != abandoned {
                return Ok(false);
            }
            tracing::debug!(lease = self.name, "taking over from a process that has gone");
            self.store.write(&self.name, &me.stamp(0)).map(|()| true)
        });
        _ = self.store.remove(&claim);
        replaced
    }

    fn holder(&self) -> Option<Holder> {
        Some(Stamp::read(&self.store.read(&self.name).ok()??)?.holder)
    }
}
