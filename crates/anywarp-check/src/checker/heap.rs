//! The heap of a module whose kernels are checked. Its records are out of the kernels' reach, and it
//! goes round all its memory before it uses any again, so that a stale pointer stays recognisable.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::Who;

/// As in the device's own heap, so that the same allocations fit.
const GRANULE: u64 = 16;
const GAP_BYTES: u64 = 16;

#[derive(Default)]
pub struct Heap {
    addresses: Range<u64>,
    /// By their starts.
    live: BTreeMap<u64, Allocation>,
    freed: BTreeMap<u64, Allocation>,
    cursor: u64,
    /// The least that has failed since the last `free`, which is not worth searching for again.
    refused: Option<(u64, u64)>,
}

pub(super) struct Allocation {
    bytes: u64,
    pub freed_by: Option<Box<Who>>,
}

fn room(bytes: u64) -> Option<u64> {
    bytes.max(1).checked_next_multiple_of(GRANULE)?.checked_add(GAP_BYTES)
}

impl Heap {
    /// `addresses` are all that the state has for a heap of `bytes`.
    pub fn new(addresses: Range<u64>, bytes: u64) -> Self {
        let usable = if bytes == 0 { 0 } else { room(bytes).unwrap_or(u64::MAX) };
        let addresses = addresses.start..addresses.end.min(addresses.start.saturating_add(usable));
        Self { cursor: addresses.start, addresses, ..Self::default() }
    }

    pub(super) fn addresses(&self) -> Range<u64> {
        self.addresses.clone()
    }

    pub(super) fn allocate(&mut self, bytes: u64, align: u64) -> Option<u64> {
        let (needed, align) = (room(bytes)?, align.max(GRANULE));
        let is_hopeless = self.refused.is_some_and(|it| needed >= it.0 && align >= it.1);
        if is_hopeless || !align.is_power_of_two() {
            return None;
        }
        let found = self.search(self.cursor, needed, align);
        let Some(start) = found.or_else(|| self.search(self.addresses.start, needed, align)) else {
            self.refused = Some((needed, align));
            return None;
        };
        self.cursor = start + needed;
        while let Some((&stale, _)) = self
            .freed
            .range(..self.cursor)
            .next_back()
            .filter(|(at, it)| **at + it.bytes.max(1) > start)
        {
            self.freed.remove(&stale);
        }
        self.live.insert(start, Allocation { bytes, freed_by: None });
        Some(start)
    }

    /// The first room at or after `from`, which no live allocation spans.
    fn search(&self, mut from: u64, needed: u64, align: u64) -> Option<u64> {
        let taken = self.live.range(from..).map(|(&start, it)| (start, it.bytes));
        taken.chain([(self.addresses.end, 0)]).find_map(|(next, bytes)| {
            let start = from.checked_next_multiple_of(align);
            from = next + room(bytes)?;
            start.filter(|start| start.checked_add(needed).is_some_and(|end| end <= next))
        })
    }

    /// Returns whether a live allocation starts there.
    pub(super) fn free(&mut self, start: u64, who: impl FnOnce() -> Who) -> bool {
        let Some(allocation) = self.live.remove(&start) else { return false };
        self.freed.insert(start, Allocation { freed_by: Some(who().into()), ..allocation });
        self.refused = None;
        true
    }

    pub(super) fn around(&self, address: u64) -> Option<(Range<u64>, &Allocation)> {
        let lists =
            [&self.live, &self.freed].into_iter().filter(|_| self.addresses.contains(&address));
        let nearest = lists.filter_map(|list| list.range(..=address).next_back());
        let mut holding = nearest.filter(|(start, it)| address - **start < it.bytes.max(1));
        holding.next().map(|(&start, it)| (start..start + it.bytes, it))
    }
}
