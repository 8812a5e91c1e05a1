//! Sharing a grid's blocks among workers.
//!
//! Each worker owns a contiguous run, the same one whenever the grid and the number of workers
//! are, so that its data stays in its caches. It takes chunks from the front of that run. When the
//! run is empty it steals the upper half of another, which becomes its own.
//!
//! A block may wait for a lower-numbered one. That is safe because a worker's chunk always lies
//! below the rest of its run, and it steals only when it has neither: the lowest unfinished block
//! is either running, or first in the run of a worker that is running nothing.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
// The runs only divide up numbers; the pool orders all other memory.
use std::sync::atomic::Ordering::Relaxed;

/// A chunk cannot be stolen, so it is at most this fraction of a worker's share.
const CHUNKS_PER_SHARE: u32 = 64;
/// And at most this many grains, so that a fault stops even a vast grid soon.
const MOST_CHUNK_GRAINS: u32 = 1024;

/// The grains that a worker has yet to start, as `start << 32 | end`. It has a pair of cache
/// lines to itself, which other workers touch only to steal.
#[derive(Default)]
#[repr(align(128))]
pub(super) struct Run(AtomicU64);

impl Run {
    fn set(&self, grains: Range<u32>) {
        self.0.store(pack(grains), Relaxed);
    }

    /// Removes a part of the run, unless it is empty. `split` gives the part taken and that left.
    fn take(&self, split: impl Fn(Range<u32>) -> [Range<u32>; 2]) -> Option<Range<u32>> {
        let mut packed = self.0.load(Relaxed);
        loop {
            let grains = (packed >> 32) as u32..packed as u32;
            if grains.is_empty() {
                return None;
            }
            let [taken, left] = split(grains);
            match self.0.compare_exchange_weak(packed, pack(left), Relaxed, Relaxed) {
                Ok(_) => return Some(taken),
                Err(current) => packed = current,
            }
        }
    }
}

fn pack(grains: Range<u32>) -> u64 {
    u64::from(grains.start) << 32 | u64::from(grains.end)
}

pub(super) struct Schedule<'a> {
    runs: &'a [Run],
    blocks: u64,
    /// Blocks per grain: 1, unless there are too many blocks to count in 32 bits.
    grain: u64,
    chunk_grains: u32,
}

impl<'a> Schedule<'a> {
    /// There is one run for each worker, and at least one.
    pub fn new(runs: &'a [Run], blocks: u64) -> Self {
        let grain = blocks.div_ceil(u32::MAX.into()).max(1);
        let (grains, workers) = (blocks.div_ceil(grain), runs.len() as u64);
        let boundary = |worker: u64| (grains * worker / workers) as u32;
        for (worker, run) in (0..).zip(runs) {
            run.set(boundary(worker)..boundary(worker + 1));
        }
        let chunk_grains = match workers {
            1 => MOST_CHUNK_GRAINS,
            _ => (boundary(1) / CHUNKS_PER_SHARE).clamp(1, MOST_CHUNK_GRAINS),
        };
        Self { runs, blocks, grain, chunk_grains }
    }

    /// The blocks that `worker` must run next, in ascending order, before it asks again. After
    /// `None`, every block has been given to a worker that is already taking part.
    pub fn next(&self, worker: usize) -> Option<Range<u64>> {
        loop {
            if let Some(grains) = self.runs[worker].take(|run| self.split_front(run)) {
                let block =
                    |grain: u32| u64::from(grain).saturating_mul(self.grain).min(self.blocks);
                return Some(block(grains.start)..block(grains.end));
            }
            // Starting at its neighbour spreads the thieves over the victims.
            let mut others = self.runs[worker + 1..].iter().chain(&self.runs[..worker]);
            self.runs[worker].set(others.find_map(|victim| victim.take(split_upper_half))?);
        }
    }

    /// Chunks shrink towards the end of a run, so that workers finish together.
    fn split_front(&self, Range { start, end }: Range<u32>) -> [Range<u32>; 2] {
        let left = end - start;
        let wanted = if self.runs.len() == 1 { left } else { left.div_ceil(4) };
        let middle = start + wanted.min(self.chunk_grains);
        [start..middle, middle..end]
    }
}

/// A last grain is taken too, so that nobody waits for a worker that has yet to wake.
fn split_upper_half(Range { start, end }: Range<u32>) -> [Range<u32>; 2] {
    let middle = start + (end - start) / 2;
    [middle..end, start..middle]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn runs(workers: usize) -> Vec<Run> {
        (0..workers).map(|_| Run::default()).collect()
    }

    #[test]
    fn each_worker_starts_on_its_own_contiguous_share() {
        let runs = runs(4);
        let schedule = Schedule::new(&runs, 4000);
        for worker in 0..4 {
            let mut next = worker as u64 * 1000;
            while next < (worker as u64 + 1) * 1000 {
                let chunk = schedule.next(worker).unwrap();
                assert_eq!(chunk.start, next);
                assert!(chunk.end - chunk.start <= 1000 / 64);
                next = chunk.end;
            }
        }
        assert_eq!(schedule.next(0), None);
    }

    #[test]
    fn a_lone_active_worker_steals_every_block_once() {
        for (workers, blocks) in [(1, 1), (2, 2), (3, 10), (7, 1001), (2, (1 << 33) + 5)] {
            let runs = runs(workers);
            let schedule = Schedule::new(&runs, blocks);
            let mut merged: Vec<Range<u64>> = Vec::new();
            while let Some(chunk) = schedule.next(workers - 1) {
                match merged.last_mut() {
                    Some(last) if last.end == chunk.start => last.end = chunk.end,
                    _ => merged.push(chunk),
                }
            }
            merged.sort_by_key(|range| range.start);
            assert_eq!((merged[0].start, merged.last().unwrap().end), (0, blocks));
            assert!(merged.windows(2).all(|pair| pair[0].end == pair[1].start));
        }
    }

    #[test]
    fn the_largest_grid_ends_at_its_last_block() {
        let runs = runs(2);
        let schedule = Schedule::new(&runs, u64::MAX - 1);
        runs[0].set(u32::MAX - 1..u32::MAX);
        assert_eq!(schedule.next(0).unwrap().end, u64::MAX - 1);
    }
}
