//! Compares each access with the earlier ones to the same memory.

use std::ops::Range;

use anywarp_core::stepped_abi::{Access, Effect, Scope, SiteKind, Strength};

use super::Checker;
use super::memory::{deed, verb};
use super::objects::{Kind, Object};
use super::report::Party;
use super::shadow::{Cell, Record, by_page};
use crate::{FindingKind, LANES};

/// The first places at which one block met what another did.
#[derive(Default)]
pub(super) struct Witnesses {
    /// In a way that depends on which came first.
    pub order: Option<Party>,
    /// In a loop that may wait for it.
    pub wait: Option<Party>,
}

/// An access that is about to be made.
struct Incoming<'a> {
    site: u32,
    access: &'a Access,
    object: &'a Object,
    addresses: Range<u64>,
}

impl Checker<'_> {
    #[inline(always)]
    pub(super) fn track(
        &mut self,
        site: u32,
        access: &Access,
        object: &Object,
        addresses: Range<u64>,
        value: u64,
    ) {
        let (thread, is_shared) = (self.thread, object.kind == Kind::Shared);
        let (Some(region), is_strong) = (object.region, access.strength != Strength::Plain) else {
            return;
        };
        if access.observes {
            self.order.acquire(thread, addresses.start, access.polls);
        }
        let order = &self.order;
        // What shared memory held for an earlier block is gone.
        let oldest = if is_shared { order.block_start } else { 1 };
        let new = Record::new(order.now, thread, site, access.effect != Effect::Read);
        let (mut clashes, mut is_any_set, mut is_any_unset) = (Cell::default(), false, false);
        for part in by_page(addresses.clone()) {
            let (mut page, cells) = self.shadows.cells(region as usize, part);
            for cell in cells {
                let [write, first, latest] = page.get(cell);
                let is_loose = |it: Record| it.time() >= oldest && !order.follows(thread, it);
                let is_set = write.time() >= oldest;
                (is_any_set, is_any_unset) = (is_any_set || is_set, is_any_unset || !is_set);
                let write_is_loose = is_loose(write);
                // Threads may all store the same value.
                let is_repeat = write_is_loose
                    && access.has_value
                    && peek(addresses.start, access.bytes) == value;
                let first_is_loose = is_loose(first);
                if !is_repeat {
                    let clashes_with = |it: Record| it.writes() || new.writes();
                    if write_is_loose {
                        clashes[0] = write;
                    }
                    if first_is_loose && clashes_with(first) {
                        clashes[1] = first;
                    }
                    if clashes_with(latest) && is_loose(latest) {
                        clashes[2] = latest;
                    }
                }
                let first_stays =
                    first_is_loose || first.time() >= oldest && first.writes() != new.writes();
                let latest_stays = || latest.writes() == new.writes() && is_loose(latest);
                page.set(
                    cell,
                    match access.effect {
                        Effect::Write if !is_strong => [new, Record::default(), Record::default()],
                        Effect::Write => [new, first, latest],
                        Effect::Update if !is_set => [new, first, latest],
                        // The first is then of the other kind, so the latest must stand for this one's earliest.
                        _ if first_stays && !first_is_loose && latest_stays() => {
                            [write, first, latest]
                        }
                        _ if first_stays => [write, first, new],
                        _ => [write, new, latest],
                    },
                );
            }
        }
        let incoming = Incoming { site, access, object, addresses };
        if is_shared
            && is_any_unset
            && access.effect != Effect::Write
            && !access.may_be_unset
            && !(access.is_bulk && is_any_set)
        {
            self.find(FindingKind::Uninitialised, site, |it| {
                format!("uninitialised {}", it.deed_at(&incoming))
            });
        }
        if clashes != Cell::default() {
            for earlier in clashes.into_iter().filter(|&it| it != Record::default()) {
                self.judge(&incoming, earlier);
            }
        }
        if is_strong && access.effect != Effect::Read {
            self.order.release(thread, incoming.addresses.start);
        }
    }

    /// Nothing orders the two accesses, and one of them writes.
    #[inline(never)]
    fn judge(&mut self, incoming: &Incoming<'_>, record: Record) {
        use Strength::*;
        let SiteKind::Access(earlier) = self.sites[record.site() as usize].kind else { return };
        let (access, party) = (incoming.access, self.party(incoming.site, self.thread));
        let is_same_block = record.time() >= self.order.block_start;
        let strengths = [access.strength, earlier.strength];
        let is_too_narrow = !is_same_block && strengths.contains(&Atomic(Scope::Block));
        // As when whoever counts last resets the counter. A read inside one block wants a barrier
        // or a fence.
        let is_plain_after_strong = access.strength == Plain && earlier.strength != Plain;
        if is_plain_after_strong
            && (access.effect == Effect::Write
                || !is_same_block
                || self.order.has_acquired_since(self.thread, record))
            && record.writes()
            && self.order.may_have_observed(self.thread, record)
        {
            return;
        }
        if strengths.contains(&Plain) || is_too_narrow {
            let why = if strengths.contains(&Plain) {
                ""
            } else {
                ", where an atomic is only for one block"
            };
            return self.find_race(incoming, record, &earlier, why);
        }
        if !is_same_block {
            if access.depends_on_order || earlier.depends_on_order {
                self.witnesses.order.get_or_insert(party);
            }
            if access.polls {
                self.witnesses.wait.get_or_insert(party);
            }
        } else if strengths == [Volatile; 2]
            && !earlier.polls
            && !self.order.has_polled(self.thread)
        {
            if record.thread() / LANES == self.thread / LANES {
                self.note_early_read(incoming, record);
                self.warn(party, |it| {
                    format!(
                        "the volatile {} relies on a warp's lanes running in lockstep, which a GPU does \
                         not promise; synchronise the warp first",
                        it.deed_at(incoming)
                    )
                });
            } else if incoming.object.kind == Kind::Shared {
                self.find_race(incoming, record, &earlier, "");
            }
        }
    }

    fn note_early_read(&mut self, incoming: &Incoming<'_>, record: Record) {
        if incoming.object.kind == Kind::Shared && incoming.access.effect == Effect::Write {
            self.report.early_reads.insert(record.site());
        }
    }

    fn find_race(&mut self, incoming: &Incoming<'_>, record: Record, earlier: &Access, why: &str) {
        self.note_early_read(incoming, record);
        let party = self.party(incoming.site, self.thread);
        self.find_between(FindingKind::Race, party, Some(record.site()), |it| {
            let other = it.who(record.site(), it.order.block_at(record.time()), record.thread());
            (
                format!("data race on the {}{why}", it.deed_at(incoming)),
                Some((other, format!("with this {}", verb(earlier)))),
            )
        });
    }

    fn deed_at(&self, Incoming { access, object, addresses, .. }: &Incoming<'_>) -> String {
        let what = deed(access, addresses.end - addresses.start);
        format!("{what} at {}", self.objects.spot(object, addresses.start))
    }
}

/// The number in up to eight bytes that the kernel is about to access.
pub(super) fn peek(address: u64, bytes: u64) -> u64 {
    let (mut number, start) = ([0; 8], std::ptr::with_exposed_provenance(address as usize));
    // SAFETY: the bytes were found to lie in a live object, and no thread is running.
    unsafe { std::ptr::copy_nonoverlapping(start, number.as_mut_ptr(), bytes.min(8) as usize) };
    u64::from_le_bytes(number)
}
