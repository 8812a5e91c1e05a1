//! Passes the usual access quickly: a plain one or a count, to the same variable as its site's last, with
//! nothing to report. Any other goes the whole way, which would leave the same records.

use anywarp_core::stepped_abi::{Access, Effect, Origin, Strength};

use super::Checker;
use super::objects::{Kind, Object};
use super::shadow::{Layers, NO_LAYER, PAGE_BYTES, Record, Shadows};

/// What a site's last access established. The default lets nothing pass.
#[derive(Clone, Copy, Default)]
pub(super) struct Shortcut {
    origin: u64,
    start: u64,
    /// An access may start at any lower offset.
    starts: u64,
    /// The bits of an address that must be clear.
    misaligned: u64,
    duty: Duty,
    /// These three describe the page, for a duty that keeps records.
    shift: u32,
    layers: Layers,
    generation: u64,
    /// Such a duty covers one page of this at a time.
    whole: Option<Whole>,
}

/// The addresses in a variable at which a site's access may start.
#[derive(Clone, Copy)]
struct Whole {
    start: u64,
    end: u64,
    region: u32,
}

impl Shortcut {
    /// `None` unless the address is the variable's, and its page has cells of the access's size.
    #[inline(always)]
    fn turn_to(&mut self, address: u64, shadows: &Shadows) -> Option<()> {
        let whole = self.whole.filter(|it| (it.start..it.end).contains(&address))?;
        let page = shadows.page(whole.region as usize, address)?;
        (page.shift == self.shift).then_some(())?;
        let first = address / PAGE_BYTES * PAGE_BYTES;
        self.start = whole.start.max(first);
        self.starts = whole.end.min(first + PAGE_BYTES) - self.start;
        (self.layers, self.generation) = (page.layers, shadows.generation);
        Some(())
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Duty {
    #[default]
    Nothing,
    Trace,
    Read {
        is_shared: bool,
    },
    Write {
        is_shared: bool,
    },
    /// An atomic update of shared memory whose result is not used.
    Count,
}

impl Checker<'_> {
    /// The site has just made this access to `object`.
    pub(super) fn learn(
        &mut self,
        site: u32,
        access: &Access,
        origin: u64,
        address: u64,
        object: &Object,
    ) -> Option<()> {
        // Only a variable keeps its place and its size for the whole launch.
        let is_variable = matches!(Origin::from_bits(origin), Origin::Variable(_));
        (is_variable && access.bytes > 0).then_some(())?;
        let mut known = Shortcut {
            origin,
            start: object.start,
            starts: object.bytes - access.bytes + 1,
            misaligned: access.align.saturating_sub(1).into(),
            duty: match object.kind {
                Kind::Private | Kind::Constant => Duty::Nothing,
                _ => Duty::Trace,
            },
            ..Shortcut::default()
        };
        if let Some(region) = object.region {
            let is_plain = access.strength == Strength::Plain && !access.polls && !access.observes;
            let counts = object.kind == Kind::Shared
                && access.effect == Effect::Update
                && !access.observes
                && !access.polls;
            ((is_plain || counts) && access.bytes.is_power_of_two()).then_some(())?;
            known.misaligned |= access.bytes - 1;
            known.shift = access.bytes.ilog2();
            known.whole =
                Some(Whole { start: known.start, end: known.start + known.starts, region });
            known.turn_to(address, &self.shadows)?;
            let is_shared = object.kind == Kind::Shared;
            known.duty = match access.effect {
                Effect::Read => Duty::Read { is_shared },
                Effect::Update => Duty::Count,
                _ => Duty::Write { is_shared },
            };
        }
        self.shortcuts[site as usize] = known;
        Some(())
    }

    /// `None` if the access must go the whole way.
    #[inline(always)]
    pub(super) fn take_shortcut(&mut self, site: u32, origin: u64, address: u64) -> Option<()> {
        let (known, thread) = (self.shortcuts.get(site as usize)?, self.thread);
        let is_inside = origin == known.origin && address.wrapping_sub(known.start) < known.starts;
        (is_inside && address & known.misaligned == 0).then_some(())?;
        if known.duty != Duty::Nothing {
            self.traces.get_mut(thread)?.access = Some(site);
        }
        // Each has its own copy, which then needs few registers.
        match known.duty {
            Duty::Nothing | Duty::Trace => Some(()),
            Duty::Read { is_shared: true } => self.record(site, address, false, true),
            Duty::Read { is_shared: false } => self.record(site, address, false, false),
            Duty::Write { is_shared } => self.record(site, address, true, is_shared),
            Duty::Count => self.count(site, address),
        }
    }

    /// The same, for an access that may be in another page of the variable than the site's last.
    #[inline(always)]
    pub(super) fn take_detour(&mut self, site: u32, origin: u64, address: u64) -> Option<()> {
        self.shortcuts.get_mut(site as usize)?.turn_to(address, &self.shadows)?;
        self.take_shortcut(site, origin, address)
    }

    /// Updates from one site do not race with each other.
    fn count(&mut self, site: u32, address: u64) -> Option<()> {
        let (known, thread, order) = (&self.shortcuts[site as usize], self.thread, &self.order);
        (known.generation == self.shadows.generation && order.has_only_barriers()).then_some(())?;
        let cell = ((address % PAGE_BYTES) >> known.shift) as usize;
        let (records, [a, b, c]) = (&mut self.shadows.records, known.layers);
        let (write, first, latest) = (records[a + cell], records[b + cell], records[c + cell]);
        let is_loose =
            |it: Record| it.time() >= order.block_start && !order.plainly_follows(thread, it);
        let clashes = |it: Record| it.site() != site && is_loose(it);
        (order.plainly_follows(thread, write) && !clashes(first) && !clashes(latest))
            .then_some(())?;
        let first_stays = is_loose(first) || first.time() >= order.block_start && !first.writes();
        let layer = Some(if first_stays { c } else { b }).filter(|&it| it != NO_LAYER)?;
        if !(first_stays && !is_loose(first) && is_loose(latest)) {
            records[layer + cell] = Record::new(order.now, thread, site, true);
        }
        self.progress.note();
        Some(())
    }

    #[inline(always)]
    fn record(&mut self, site: u32, address: u64, writes: bool, is_shared: bool) -> Option<()> {
        let (known, thread) = (self.shortcuts.get(site as usize)?, self.thread);
        (known.generation == self.shadows.generation).then_some(())?;
        let cell = ((address % PAGE_BYTES) >> known.shift) as usize;
        let (records, order, [a, b, c]) = (&mut self.shadows.records, &self.order, known.layers);
        let (write, first, latest) =
            (*records.get(a + cell)?, *records.get(b + cell)?, *records.get(c + cell)?);
        // What shared memory held for an earlier block is gone.
        let oldest = if is_shared { order.block_start } else { 1 };
        let is_first_settled = first.time() < oldest || order.plainly_follows(thread, first);
        let new = Record::new(order.now, thread, site, writes);
        if writes {
            let is_clear = is_first_settled
                && (write.time() < oldest || order.plainly_follows(thread, write))
                && (latest.time() < oldest || order.plainly_follows(thread, latest));
            (is_clear && a != NO_LAYER).then_some(())?;
            (records[a + cell], records[b + cell]) = (new, Record::NONE);
            records[c + cell] = Record::NONE;
            self.progress.note();
        } else {
            let is_set =
                order.plainly_follows(thread, write) || !is_shared && write.time() < oldest;
            (is_set && !first.writes() && !latest.writes()).then_some(())?;
            let layer = if is_first_settled { b } else { c };
            (layer != NO_LAYER && (is_first_settled || order.has_only_barriers())).then_some(())?;
            records[layer + cell] = new;
        }
        Some(())
    }
}
