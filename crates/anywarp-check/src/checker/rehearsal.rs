//! Running a launch with its blocks in reverse order, and undoing that, to learn whether its result
//! depends on the order.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Checker;
use super::shadow::{PAGE_BYTES, by_page};
use crate::block::Ending;

/// What memory held before the rehearsal, by the address of each piece.
#[derive(Default)]
pub(super) struct Journal {
    pieces: FxHashMap<u64, Box<[u8]>>,
    status: Option<(u64, Box<[u8]>)>,
}

pub(crate) struct Rehearsal {
    ending: Ending,
    /// What it left in the memory that it wrote, ascending.
    results: Vec<(u64, Box<[u8]>)>,
}

/// # Safety
///
/// The addresses are live memory of the launch, which no thread is using.
unsafe fn contents<'a>(start: u64, bytes: usize) -> &'a mut [u8] {
    // SAFETY: the caller's promise.
    unsafe {
        std::slice::from_raw_parts_mut(std::ptr::with_exposed_provenance_mut(start as usize), bytes)
    }
}

fn copy_of(Range { start, end }: Range<u64>) -> Box<[u8]> {
    // SAFETY: a journal is given only the launch's own memory, between its threads' steps.
    Box::from(&*unsafe { contents(start, (end - start) as usize) })
}

impl Journal {
    pub fn new(status: Range<u64>) -> Self {
        let status = (!status.is_empty()).then(|| (status.start, copy_of(status)));
        Self { status, ..Self::default() }
    }

    /// Comes before a write to these addresses of a region.
    pub fn save(&mut self, region: &Range<u64>, addresses: Range<u64>) {
        for page in by_page(addresses).map(|part| part.start / PAGE_BYTES * PAGE_BYTES) {
            let piece = page.max(region.start)..(page + PAGE_BYTES).min(region.end);
            self.pieces.entry(piece.start).or_insert_with(|| copy_of(piece));
        }
    }

    pub fn undo(mut self, ending: Ending) -> Rehearsal {
        let status = self.status.iter_mut().map(|(start, bytes)| (&*start, bytes));
        for (&start, saved) in self.pieces.iter_mut().chain(status) {
            // SAFETY: the piece was copied from there, and the rehearsal is over.
            unsafe { contents(start, saved.len()) }.swap_with_slice(saved);
        }
        let mut results = Vec::from_iter(self.pieces);
        results.sort_unstable_by_key(|&(start, _)| start);
        Rehearsal { ending, results }
    }
}

impl Checker<'_> {
    pub(super) fn compare(&mut self, rehearsal: &Rehearsal) {
        let differs = |(start, result): &(u64, Box<[u8]>)| {
            let now = copy_of(*start..start + result.len() as u64);
            now.iter().zip(result).position(|(a, b)| a != b).map(|at| start + at as u64)
        };
        let (witness, consequence) = match rehearsal.ending {
            Ending::GivenUp => return,
            Ending::Stuck => (self.witnesses.wait, "this loop waits for an earlier block".into()),
            Ending::Stopped => (self.witnesses.order, "in reverse order the kernel faults".into()),
            Ending::Complete => {
                let Some(address) = rehearsal.results.iter().find_map(differs) else { return };
                let Some(object) = self.objects.around(address).next() else { return };
                (
                    self.witnesses.order,
                    format!("in reverse order {} differs", self.objects.spot(&object, address)),
                )
            }
        };
        if let Some(witness) = witness {
            self.warn(witness, |_| {
                format!("the result depends on the order of blocks, which a GPU does not promise: {consequence}")
            });
        }
    }
}
