//! The way from one source to its first kernel, which one process goes for all.
//!
//! A source's libraries, unit and constructors are built when it is loaded, and its kernel at the
//! first launch. Each is stored as soon as it is built, so nobody's load waits for a launch. But the
//! lease of the way is kept between them, and others leave the next step to its holder.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, Weak};

use anywarp_core::{Digest, ImageJob, Unit};

use crate::lease::{Lease, Work};
use crate::lock;

/// A way matters only just after a load, so those of older units are forgotten.
const RECENT_UNITS: usize = 64;

/// The part that building an entry has in a way, which is named by the key of its source alone.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Step {
    /// More is to follow.
    Along(Digest),
    Last(Digest),
    Apart,
    /// Nobody but another background job waits for it.
    Background,
}

#[derive(Default)]
pub(crate) struct Ways {
    /// With the position of the store that each is in.
    leases: Mutex<Vec<(Digest, usize, Arc<Lease>)>>,
    recent: Mutex<VecDeque<(Weak<Unit>, Digest)>>,
}

impl Ways {
    pub fn note(&self, unit: &Arc<Unit>, way: Digest) {
        let mut recent = lock(&self.recent);
        recent.truncate(RECENT_UNITS - 1);
        recent.push_front((Arc::downgrade(unit), way));
    }

    pub fn step_of(&self, job: &ImageJob) -> Step {
        let is_jobs = |unit: &Weak<Unit>| unit.upgrade().is_some_and(|unit| *unit == job.unit);
        let way = lock(&self.recent).iter().find(|(unit, _)| is_jobs(unit)).map(|(_, way)| *way);
        let is_lifecycle = |&entry: &u32| entry as usize >= job.unit.kernels.len();
        match way {
            None => Step::Apart,
            Some(way) if !job.kernels.is_empty() && job.kernels.iter().all(is_lifecycle) => {
                Step::Along(way)
            }
            Some(way) => Step::Last(way),
        }
    }

    pub fn resume(&self, way: Digest, store: usize) -> Option<Work> {
        let leases = lock(&self.leases);
        let mut of_way = leases.iter().filter(|held| (held.0, held.1) == (way, store));
        of_way.find_map(|(_, _, lease)| lease.resume())
    }

    pub fn hold(&self, way: Digest, store: usize, lease: Arc<Lease>) {
        self.release(|_, lease| lease.has_ended());
        lock(&self.leases).push((way, store, lease));
    }

    pub fn end(&self, way: Digest) {
        self.release(|held, _| held == way);
    }

    pub fn end_all(&self) {
        self.release(|_, _| true);
    }

    fn release(&self, is_over: impl Fn(Digest, &Lease) -> bool) {
        // Giving one back waits for its store, so they are dropped after the lock.
        let over: Vec<_> =
            lock(&self.leases).extract_if(.., |(way, _, lease)| is_over(*way, lease)).collect();
        drop(over);
    }
}
