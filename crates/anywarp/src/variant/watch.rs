//! Finds when a kernel is hot, and which of its arguments stay the same.
//!
//! It sees a sample of the launches, in windows. A sample can make a changing value look steady,
//! which costs a variant and never a wrong result: a variant's facts are checked at every launch.

use std::time::Duration;

use anywarp_core::Facts;

use super::actual::{Actual, Piece};

/// A window lasts until the kernel has run for about as long as a compile takes.
const HOT: Duration = Duration::from_millis(100);
/// And until this many launches have been seen.
const SAMPLES: u32 = 4;
/// About one launch is seen for this much of the kernel's time.
const SAMPLE_EVERY: Duration = Duration::from_millis(1);
/// A prime, so that the samples keep step with few of the application's loops.
const LONGEST_STRIDE: u32 = 61;
/// Windows that find nothing new double the stride and their own length, up to this many times.
const MOST_DOUBLINGS: u32 = 6;

pub(super) struct Watch {
    pieces: Vec<Changing<Piece>>,
    /// The arguments of the latest sample.
    bytes: Vec<u8>,
    block: Changing<[u32; 3]>,
    grid: Changing<[u32; 3]>,
    window: Window,
    /// The latest two. The shorter stands for a launch, so that one hiccup makes nothing hot.
    times: [Option<Duration>; 2],
    /// How many launches the next sample stands for.
    stride: u32,
    doublings: u32,
    /// Of the latest sample; see [`Self::see`].
    served: usize,
    was_postponed: bool,
}

struct Changing<T> {
    value: T,
    changes: Changes,
}

/// Within this window.
#[derive(Clone, Copy, Default)]
struct Changes {
    count: u32,
    /// The sample that showed the latest.
    latest: u32,
}

impl<T> Changing<T> {
    fn new(value: T) -> Self {
        Self { value, changes: Changes::default() }
    }
}

impl Changes {
    fn add(&mut self, sample: u32) {
        *self = Self { count: self.count.saturating_add(1), latest: sample };
    }

    /// Only the second half of a window counts, so that a warm-up does no harm.
    fn is_steady(self, samples: u32) -> bool {
        self.latest < samples / 2
    }
}

struct Window {
    samples: u32,
    spent: Duration,
    /// Launches that came before any time was known.
    untimed: u32,
    aligned: u64,
    distinct: u64,
}

impl Window {
    const EMPTY: Self =
        Self { samples: 0, spent: Duration::ZERO, untimed: 0, aligned: !0, distinct: !0 };
}

impl Watch {
    pub fn new(launch: &Actual<'_>) -> Self {
        let parameters = 0..launch.signature().parameters.len();
        let used = parameters.filter(|&index| launch.usage(index).is_used);
        let pieces = used.flat_map(|index| Piece::all_of(launch.signature(), index));
        Self {
            pieces: pieces.map(Changing::new).collect(),
            bytes: launch.bytes.into(),
            block: Changing::new(launch.block),
            grid: Changing::new(launch.grid),
            window: Window::EMPTY,
            times: [None; 2],
            stride: 1,
            doublings: 0,
            served: 0,
            was_postponed: false,
        }
    }

    /// Makes this window longer, as that many quiet ones would.
    pub fn wait_longer(&mut self, doublings: u32) {
        self.doublings = doublings.min(MOST_DOUBLINGS);
    }

    pub fn add_time(&mut self, time: Duration) {
        self.times = [self.times[1], Some(time)];
    }

    /// How many launches to let pass before the next sample.
    pub fn pause(&mut self) -> u32 {
        let fitting = |time: Duration| SAMPLE_EVERY.as_nanos() / time.as_nanos().max(1);
        let stride = self.time().map_or(1, fitting).clamp(1, LONGEST_STRIDE.into()) as u32;
        self.stride = if stride == 1 { 1 } else { stride << self.doublings | 1 };
        self.stride - 1
    }

    /// Takes a sample, and at the end of a window may propose facts that hold for it. `served` is
    /// the greatest [`weight`] of the variants that already do, or have been tried.
    pub fn see(&mut self, launch: &Actual<'_>, served: usize) -> Option<Facts> {
        let (now, time) = (self.window.samples, self.time());
        for Changing { value: Piece { place, .. }, changes } in &mut self.pieces {
            if self.bytes[place.clone()] != launch.bytes[place.clone()] {
                changes.add(now);
            }
        }
        self.bytes.copy_from_slice(launch.bytes);
        for (extent, value) in [(&mut self.block, launch.block), (&mut self.grid, launch.grid)] {
            if extent.value != value {
                extent.value = value;
                extent.changes.add(now);
            }
        }
        if served < std::mem::replace(&mut self.served, served) {
            // The launches have left their variant behind.
            self.doublings = 0;
        }
        let window = &mut self.window;
        window.samples = now.saturating_add(1);
        window.aligned &= launch.aligned();
        window.distinct &= launch.distinct();
        window.untimed = window.untimed.saturating_add(self.stride);
        let spent = time?.saturating_mul(std::mem::take(&mut window.untimed));
        window.spent = window.spent.saturating_add(spent);
        if window.samples < SAMPLES || window.spent < HOT * (1 << self.doublings) {
            return None;
        }
        self.end_window(launch, served)
    }

    fn end_window(&mut self, launch: &Actual<'_>, served: usize) -> Option<Facts> {
        // One late change is likely the start of a new phase, which the next window will show.
        let samples = self.window.samples;
        let is_turning = self.changes().any(|it| it.count == 1 && !it.is_steady(samples));
        self.was_postponed = is_turning && !self.was_postponed;
        let proposal = if self.was_postponed { None } else { self.propose(launch, served) };
        let is_quiet = proposal.is_none() && !self.was_postponed;
        self.doublings = if is_quiet { MOST_DOUBLINGS.min(self.doublings + 1) } else { 0 };
        self.window = Window::EMPTY;
        self.changes().for_each(|changes| *changes = Changes::default());
        proposal
    }

    fn changes(&mut self) -> impl Iterator<Item = &mut Changes> {
        let extents = [&mut self.block.changes, &mut self.grid.changes];
        self.pieces.iter_mut().map(|piece| &mut piece.changes).chain(extents)
    }

    fn time(&self) -> Option<Duration> {
        self.times[0].min(self.times[1])
    }

    fn propose(&self, launch: &Actual<'_>, served: usize) -> Option<Facts> {
        let is_steady = |changes: Changes| changes.is_steady(self.window.samples);
        let steady = |extent: &Changing<_>| is_steady(extent.changes).then_some(extent.value);
        let Window { aligned, distinct, .. } = self.window;
        let (block, grid) = (steady(&self.block), steady(&self.grid));
        let facts = Facts { block, grid, aligned, distinct, ..Facts::default() };
        let pieces = self.pieces.iter().filter(|piece| is_steady(piece.changes));
        let pieces = pieces.map(|piece| &piece.value).filter(|piece| launch.is_foldable(piece));
        (weight(&facts) + pieces.clone().count() > served)
            .then(|| Facts { values: pieces.filter_map(|it| launch.known(it)).collect(), ..facts })
    }
}

/// How much is assumed. The grid alone is not worth a variant, and arrays are never proposed.
pub(super) fn weight(facts: &Facts) -> usize {
    let pointers = facts.aligned.count_ones() + facts.distinct.count_ones();
    usize::from(facts.block.is_some()) + facts.values.len() + pointers as usize
}
