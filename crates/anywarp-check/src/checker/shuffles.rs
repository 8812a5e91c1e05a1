//! Passes [`Doubt`]s from lane to lane, and reports the shuffle behind one that comes to matter.

use anywarp_core::stepped_abi::Doubt;
use rustc_hash::FxHashSet;

use super::Checker;
use crate::{FindingKind, LANES};

/// Why a lane is inactive.
#[derive(Clone, Copy)]
pub(super) enum Absence {
    Missing = 1,
    Unmasked,
    Elsewhere,
    Returned,
}

/// A doubt's four fields have 32, 16, 8 and 8 bits: the site, the thread, the lane that it read and
/// the [`Absence`].
pub(crate) struct Shuffles {
    given: Vec<Doubt>,
    taken: Vec<Doubt>,
    /// In this block. A value may matter many times.
    reported: FxHashSet<Doubt>,
}

impl Shuffles {
    pub(super) fn new(threads: usize) -> Self {
        let none = vec![0; threads.next_multiple_of(LANES)];
        Self { given: none.clone(), taken: none, reported: FxHashSet::default() }
    }

    pub(super) fn start_block(&mut self) {
        self.reported.clear();
    }

    pub fn give(&mut self, thread: usize, doubt: Doubt) {
        self.given[thread] = doubt;
    }

    pub fn take(&self, thread: usize) -> Doubt {
        self.taken[thread]
    }

    pub(super) fn read(&mut self, thread: usize, site: u32, lane: usize, absence: Option<Absence>) {
        self.taken[thread] = match absence {
            Some(why) => u64::from(site) << 32 | (thread << 16 | lane << 8 | why as usize) as u64,
            None => self.given[thread / LANES * LANES + lane],
        };
    }
}

impl Checker<'_> {
    #[cold]
    pub fn use_doubtful(&mut self, doubt: Doubt) {
        if !self.shuffles.reported.insert(doubt) {
            return;
        }
        let party = self.party((doubt >> 32) as u32, usize::from((doubt >> 16) as u16));
        let reasons = ["does not exist", "is not in the mask", "waits elsewhere", "has returned"];
        let (lane, why) = ((doubt >> 8) as u8, reasons[usize::from(doubt as u8) - 1]);
        self.find_between(FindingKind::Warp, party, None, |_| {
            (format!("shuffle from the inactive lane {lane}, which {why}"), None)
        });
    }
}
