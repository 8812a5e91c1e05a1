//! Which earlier accesses a thread is ordered after.
//!
//! One clock serves the whole launch, and ticks at each event that can order accesses. Barriers and
//! warp operations are exact. A fence followed by an atomic or volatile write *publishes* what came
//! before the fence, and a thread that then reads that location counts as ordered after all that was
//! published by then, through any location. That hides some races, and invents none.

use anywarp_core::stepped_abi::Scope;
use rustc_hash::FxHashMap;

use super::shadow::{LAST_TIME, Record};
use crate::{LANES, lanes};

pub(super) struct Order {
    pub now: u64,
    pub block_start: u64,
    barrier: u64,
    /// When any lanes last met.
    meeting: u64,
    threads: Vec<Thread>,
    warps: Vec<Warp>,
    /// Whether any of the block's threads differs from the default.
    has_notes: bool,
    /// In the order of their times.
    publications: Vec<Publication>,
    /// The time of the latest publication through each aligned eight bytes.
    published: FxHashMap<u64, u64>,
    blocks: Vec<BlockRun>,
    started_blocks: u64,
}

#[derive(Clone, Copy, Default)]
struct Thread {
    /// It is ordered after the publications up to this time.
    acquired: u64,
    /// The time of its latest own.
    released: u64,
    /// Its latest fence of each [`Scope`], until that is published.
    fences: [Option<Reach>; 2],
    /// When it last learnt the result of an atomic or volatile read.
    observed: u64,
    has_polled: bool,
}

/// A fence orders the accesses before these times: of its thread, its warp and its block.
#[derive(Clone, Copy)]
struct Reach {
    thread: u64,
    warp: u64,
    block: u64,
}

#[derive(Clone, Default)]
struct Warp {
    /// When all its lanes last met, and when any did.
    all_met: u64,
    any_met: u64,
    /// For each lane, the time up to which it is ordered after each other. Empty until only some meet.
    known: Vec<[u64; LANES]>,
}

struct Publication {
    time: u64,
    block_start: u64,
    thread: usize,
    scope: Scope,
    reach: Reach,
}

/// Consecutive blocks that each took as many ticks.
struct BlockRun {
    first: u64,
    start: u64,
    ticks: u64,
}

impl Order {
    pub fn new(threads: usize) -> Self {
        Self {
            now: 0,
            block_start: 0,
            barrier: 0,
            meeting: 0,
            threads: vec![Thread::default(); threads],
            warps: vec![Warp::default(); threads.div_ceil(LANES)],
            has_notes: false,
            publications: Vec::new(),
            published: FxHashMap::default(),
            blocks: Vec::new(),
            started_blocks: 0,
        }
    }

    /// Blocks start in ascending order. Returns whether the clock had to start again, after
    /// billions of ticks, so that all records must be forgotten.
    pub fn start_block(&mut self) -> bool {
        let (block, restarts) = (self.started_blocks, self.now > LAST_TIME / 2);
        if restarts {
            *self = Self::new(self.threads.len());
        }
        (self.block_start, self.started_blocks) = (self.tick(), block + 1);
        if std::mem::take(&mut self.has_notes) {
            self.threads.fill(Thread::default());
        }
        match self.blocks.last_mut() {
            Some(run) if run.first + 1 == block => run.ticks = self.now - run.start,
            Some(run) if run.start + (block - run.first) * run.ticks == self.now => {}
            _ => self.blocks.push(BlockRun { first: block, start: self.now, ticks: u64::MAX }),
        }
        restarts
    }

    /// The block that was running at this time.
    pub fn block_at(&self, time: u64) -> u64 {
        let next = self.blocks.partition_point(|run| run.start <= time);
        let last = self.blocks.get(next).map_or(self.started_blocks, |run| run.first) - 1;
        let run = &self.blocks[next.saturating_sub(1)];
        (run.first + time.saturating_sub(run.start) / run.ticks).min(last)
    }

    fn tick(&mut self) -> u64 {
        self.now += 1;
        self.now
    }

    /// By a barrier, or because the access was its own.
    #[inline(always)]
    pub fn plainly_follows(&self, thread: usize, earlier: Record) -> bool {
        earlier.time() >= self.block_start
            && (earlier.time() < self.barrier || earlier.thread() == thread)
    }

    /// Whether a thread follows only what it plainly follows.
    #[inline(always)]
    pub fn has_only_barriers(&self) -> bool {
        !self.has_notes && self.meeting < self.barrier.max(self.block_start)
    }

    #[inline(always)]
    pub fn follows(&self, thread: usize, earlier: Record) -> bool {
        let (time, other) = (earlier.time(), earlier.thread());
        if self.plainly_follows(thread, earlier) {
            return true;
        }
        if time >= self.block_start {
            let warp = &self.warps[thread / LANES];
            let knows = |row: &[u64; LANES]| time < row[other % LANES];
            if other / LANES == thread / LANES
                && (time < warp.all_met || warp.known.get(thread % LANES).is_some_and(knows))
            {
                return true;
            }
        }
        self.has_notes
            && time < self.threads[thread].acquired
            && self.is_published(earlier, self.threads[thread].acquired)
    }

    fn is_published(&self, record: Record, by: u64) -> bool {
        let (time, thread) = (record.time(), record.thread());
        let later = &self.publications[self.publications.partition_point(|it| it.time <= time)..];
        later.iter().take_while(|it| it.time <= by && it.block_start <= time).any(|it| {
            let until = match it.thread {
                same if same == thread => it.reach.thread,
                near if near / LANES == thread / LANES => it.reach.warp.max(it.reach.block),
                _ => it.reach.block,
            };
            time < until && (it.scope == Scope::Device || time >= self.block_start)
        })
    }

    pub fn open_barrier(&mut self) {
        self.barrier = self.tick();
        let all = Reach { thread: self.now, warp: self.now, block: self.now };
        self.share(0..self.threads.len(), all);
    }

    /// The lanes of `group` have met, and those of `alive` have not yet returned.
    pub fn meet(&mut self, at: usize, group: u32, alive: u32) {
        let (now, warp) = (self.tick(), &mut self.warps[at]);
        (warp.any_met, self.meeting) = (now, now);
        if group == alive {
            warp.all_met = now;
        } else {
            warp.known.resize(LANES, [0; LANES]);
            let join = |a: [u64; LANES], lane: usize| {
                std::array::from_fn(|it| a[it].max(warp.known[lane][it]))
            };
            let mut joined = lanes(group).fold([0; LANES], join);
            lanes(group).for_each(|lane| joined[lane] = now);
            lanes(group).for_each(|lane| warp.known[lane] = joined);
        }
        let reach = Reach { thread: now, warp: now, block: self.barrier };
        self.share(
            Vec::from_iter(lanes(group).filter(|_| self.has_notes).map(|it| at * LANES + it)),
            reach,
        );
    }

    /// Threads that have met pool what they have acquired, and any may publish another's fence.
    fn share(&mut self, threads: impl IntoIterator<Item = usize> + Clone, reach: Reach) {
        if !self.has_notes {
            return;
        }
        let pooled = threads.clone().into_iter().map(|it| self.threads[it]).reduce(|a, b| Thread {
            acquired: a.acquired.max(b.acquired),
            released: a.released.max(b.released),
            fences: [0, 1].map(|scope| a.fences[scope].or(b.fences[scope])),
            observed: a.observed.max(b.observed),
            has_polled: a.has_polled || b.has_polled,
        });
        let Some(mut pooled) = pooled else { return };
        // A fence that is older than the last barrier does not reach what came after that.
        let is_fresh = |it: &Reach| it.thread > it.block;
        pooled.fences =
            pooled.fences.map(|fence| fence.map(|it| if is_fresh(&it) { reach } else { it }));
        threads.into_iter().for_each(|it| self.threads[it] = pooled);
    }

    pub fn fence(&mut self, thread: usize, scope: Scope) {
        let (now, acquired) = (self.tick(), self.threads[thread].acquired);
        let reach = Reach {
            thread: now,
            warp: self.warps[thread / LANES].any_met,
            block: self.barrier.max(acquired),
        };
        self.threads[thread].fences[scope as usize] = Some(reach);
        self.has_notes = true;
    }

    /// For an atomic or volatile read whose result is used.
    pub fn acquire(&mut self, thread: usize, address: u64, polls: bool) {
        let (time, notes) =
            (self.published.get(&(address / 8)).copied(), &mut self.threads[thread]);
        notes.acquired = notes.acquired.max(time.unwrap_or(0));
        notes.has_polled |= polls;
        (notes.observed, self.has_notes) = (self.now, true);
    }

    /// For an atomic or volatile write.
    pub fn release(&mut self, thread: usize, address: u64) {
        for scope in [Scope::Block, Scope::Device] {
            if let Some(reach) = self.threads[thread].fences[scope as usize].take() {
                let (time, block_start) = (self.tick(), self.block_start);
                self.publications.push(Publication { time, block_start, thread, scope, reach });
                self.threads[thread].released = time;
            }
        }
        let released = self.threads[thread].released;
        if released > 0 {
            let latest = self.published.entry(address / 8).or_default();
            *latest = released.max(*latest);
        }
    }

    /// Whether the thread may have seen the effect of this atomic or volatile access.
    pub fn may_have_observed(&self, thread: usize, earlier: Record) -> bool {
        self.threads[thread].observed >= earlier.time()
    }

    /// Whether the thread is ordered after a publication that this access or a later one made.
    pub fn has_acquired_since(&self, thread: usize, earlier: Record) -> bool {
        self.threads[thread].acquired > earlier.time()
    }

    pub fn has_polled(&self, thread: usize) -> bool {
        self.threads[thread].has_polled
    }
}
