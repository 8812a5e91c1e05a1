//! Checks barriers and warp operations, and notices a block that waits in vain.

use anywarp_core::WarpOp;
use anywarp_core::stepped_abi::{Access, Effect, Excused, SiteKind};

use super::Checker;
use super::races::peek;
use super::shuffles::Absence;
use crate::block::Ending;
use crate::warp::{Offer, source_lane};
use crate::{FindingKind, LANES, lanes};

/// A block is stuck after its threads have gone round their loops this often with nothing changing.
/// That takes seconds, and so is far past any bounded retry.
const STUCK_YIELDS: u64 = 1 << 25;
/// A rehearsal is not worth waiting for.
const REHEARSED_IDLE_ROUNDS: u64 = 64;
const REHEARSED_ROUNDS: u64 = 1 << 20;

/// Whether waiting threads get anywhere.
pub(super) struct Progress {
    has_changed: bool,
    polls: Vec<Option<Poll>>,
    rounds: u64,
    idle_rounds: u64,
    idle_yields: u64,
}

#[derive(Clone, Copy)]
struct Poll {
    address: u64,
    value: u64,
    lowest: u64,
    highest: u64,
}

impl Progress {
    pub fn new(threads: usize) -> Self {
        Self {
            has_changed: false,
            polls: vec![None; threads],
            rounds: 0,
            idle_rounds: 0,
            idle_yields: 0,
        }
    }

    pub fn start_block(&mut self) {
        (self.has_changed, self.rounds) = (true, 0);
    }

    pub fn note(&mut self) {
        self.has_changed = true;
    }

    #[inline]
    pub fn watch(&mut self, thread: usize, access: &Access, address: u64) {
        if !access.polls {
            self.has_changed |= access.effect != Effect::Read;
            return;
        }
        let new =
            Poll { address, value: peek(address, access.bytes), lowest: address, highest: address };
        let old = self.polls[thread].unwrap_or(new);
        let is_new_place = address < old.lowest || address > old.highest;
        self.has_changed |= is_new_place || address == old.address && new.value != old.value;
        self.polls[thread] = Some(Poll {
            lowest: old.lowest.min(address),
            highest: old.highest.max(address),
            ..new
        });
    }
}

impl Checker<'_> {
    /// All threads have had a turn, and `count` have given way, the first at `site`.
    pub fn end_round(&mut self, count: u32, thread: usize, site: u32) -> Option<Ending> {
        let progress = &mut self.progress;
        if std::mem::take(&mut progress.has_changed) {
            (progress.idle_rounds, progress.idle_yields) = (0, 0);
        }
        progress.rounds += 1;
        progress.idle_rounds += 1;
        progress.idle_yields += u64::from(count);
        if self.journal.is_some() {
            let given_up = (progress.rounds > REHEARSED_ROUNDS).then_some(Ending::GivenUp);
            return (progress.idle_rounds > REHEARSED_IDLE_ROUNDS)
                .then_some(Ending::Stuck)
                .or(given_up);
        }
        (progress.idle_yields > STUCK_YIELDS).then(|| {
            let message = "deadlock: this loop waits for a change that no thread of this block or an \
                earlier one makes, and a GPU need not run a later block meanwhile";
            self.find_between(FindingKind::Deadlock, self.party(site, thread), None, |_| (message.into(), None));
            Ending::Stuck
        })
    }

    /// `site_of` gives the barrier at which each thread waits, unless it has returned.
    pub fn open_barrier(&mut self, site_of: impl Fn(usize) -> Option<u32>) {
        let threads = 0..self.traces.len();
        let Some((first, site)) = threads.clone().find_map(|it| Some((it, site_of(it)?))) else {
            return;
        };
        let SiteKind::Barrier { beyond, .. } = &self.sites[site as usize].kind else { return };
        // The other's site, if it has one, and what it did.
        let absence = |thread: usize| match (site_of(thread), self.traces[thread].access) {
            (Some(other), _) => {
                (other != site).then_some((Some(other), "this thread waits at another"))
            }
            (None, Some(last)) if beyond.iter().any(|sites| sites.contains(&last)) => {
                Some((Some(last), "this thread went past it"))
            }
            _ => match self.kernel.description.excused {
                Excused::Always => None,
                Excused::AfterReturn if self.traces[thread].has_returned => None,
                _ => Some((None, "this thread returned without it")),
            },
        };
        if let Some((thread, (at, what))) = threads.clone().find_map(|it| Some((it, absence(it)?)))
        {
            let (here, there) = self.parting(site, at.unwrap_or(site));
            self.find_between(FindingKind::Barrier, self.party(here, first), None, |it| {
                let count = threads.clone().filter(|&it| site_of(it) == Some(site)).count();
                let message = format!(
                    "only {count} of the block's {} threads reach this barrier",
                    threads.end
                );
                (message, Some((it.who(there, it.block, thread), what.into())))
            });
        }
        for (thread, trace) in self.traces.iter_mut().enumerate() {
            trace.access = None;
            trace.has_returned = trace.has_returned && site_of(thread).is_none();
        }
        self.order.open_barrier();
    }

    /// Two barriers that are one in the source are told apart by the calls that led to them.
    fn parting(&self, one: u32, other: u32) -> (u32, u32) {
        let site = |index: u32| &self.sites[index as usize];
        let chain = |start: u32| match &site(start).kind {
            SiteKind::Barrier { calls, .. } => [start].into_iter().chain(calls.clone()),
            _ => [start].into_iter().chain(0..0),
        };
        let mut pairs = chain(one).zip(chain(other));
        pairs.find(|it| site(it.0).location != site(it.1).location).unwrap_or((one, other))
    }

    pub fn meet(
        &mut self,
        operation: WarpOp,
        warp: usize,
        group: u32,
        alive: u32,
        offers: &[Offer],
    ) {
        let is_in = |set: u32, lane: usize| set >> lane & 1 != 0;
        for lane in lanes(group) {
            let (offer @ &Offer { site, mask, .. }, thread) = (&offers[lane], warp * LANES + lane);
            if !is_in(mask, lane) {
                self.find_between(FindingKind::Warp, self.party(site, thread), None, |_| {
                    (format!("lane {lane} calls a warp operation whose mask {mask:#010x} leaves it out"), None)
                });
            }
            if let WarpOp::Shuffle(mode) = operation {
                let source = source_lane(mode, lane, offer);
                let absence = match (is_in(mask, source), is_in(alive, source)) {
                    _ if is_in(group & mask, source) || !is_in(mask, lane) => None,
                    _ if warp * LANES + source >= self.traces.len() => Some(Absence::Missing),
                    (false, _) => Some(Absence::Unmasked),
                    (true, true) => Some(Absence::Elsewhere),
                    (true, false) => Some(Absence::Returned),
                };
                self.shuffles.read(thread, site, source, absence);
            }
        }
        self.order.meet(warp, group, alive);
    }

    /// The first thread waits for the second, which waits for something else.
    pub fn missed_meeting(
        &mut self,
        (thread, offer): (usize, Offer),
        (absent, elsewhere): (usize, Offer),
    ) {
        self.find_between(
            FindingKind::Warp,
            self.party(offer.site, thread),
            Some(elsewhere.site),
            |it| {
                let (mask, lane) = (offer.mask, absent % LANES);
                let message = format!(
                    "lane {lane} is in this warp operation's mask {mask:#010x}, but never joins it"
                );
                (
                    message,
                    Some((it.who(elsewhere.site, it.block, absent), "that lane waits here".into())),
                )
            },
        );
    }
}
