//! The recent accesses to each cell of memory.
//!
//! A page's cells are as large as its smallest access allows, and each of its layers is allocated
//! when it is first needed. So memory that is only written, in words, takes twice its own size.

use std::ops::Range;

use anywarp_core::limits::BLOCK_THREADS;
use anywarp_core::stepped_abi::MOST_SITES;

pub(super) const PAGE_BYTES: u64 = 4096;
const LARGEST_CELL_SHIFT: u32 = 4;

const SITE_BITS: u32 = MOST_SITES.ilog2();
const THREAD_BITS: u32 = BLOCK_THREADS.ilog2();
const TIME_SHIFT: u32 = 1 + SITE_BITS + THREAD_BITS;
pub(super) const LAST_TIME: u64 = u64::MAX >> TIME_SHIFT;

/// One access. The default is older than any.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Record(u64);

impl Record {
    pub const NONE: Self = Self(0);

    #[inline]
    pub fn new(time: u64, thread: usize, site: u32, writes: bool) -> Self {
        let place = ((thread as u64) << SITE_BITS | u64::from(site)) << 1;
        Self(time << TIME_SHIFT | place | u64::from(writes))
    }

    pub fn time(self) -> u64 {
        self.0 >> TIME_SHIFT
    }

    pub fn thread(self) -> usize {
        (self.0 >> (1 + SITE_BITS)) as usize % BLOCK_THREADS as usize
    }

    pub fn site(self) -> u32 {
        (self.0 >> 1) as u32 % MOST_SITES as u32
    }

    pub fn writes(self) -> bool {
        self.0 & 1 != 0
    }
}

/// The latest write, and two reads or atomic updates since: the earliest that later ones are not
/// ordered after, and the latest. Where a barrier or the like parts reads from updates, it keeps one of each.
pub(super) type Cell = [Record; 3];

/// Where each of a page's layers starts among the records.
pub(super) type Layers = [usize; 3];
/// Stands for a layer that is not yet needed, and stays empty.
pub(super) const NO_LAYER: usize = 0;

pub(super) struct Shadows {
    /// For each region, the number of its first page, and its pages.
    regions: Vec<(u64, Vec<Page>)>,
    pub records: Vec<Record>,
    /// Changes whenever a copy of a [`Page`] may be out of date.
    pub generation: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Page {
    /// The logarithm of a cell's size.
    pub shift: u32,
    pub layers: Layers,
}

const UNTOUCHED: Page = Page { shift: LARGEST_CELL_SHIFT, layers: [NO_LAYER; 3] };

/// Some cells of one page.
pub(super) struct Cells<'s> {
    page: &'s mut Page,
    records: &'s mut Vec<Record>,
    generation: &'s mut u64,
}

impl Shadows {
    /// Takes each region's first address.
    pub fn new(starts: impl Iterator<Item = u64>) -> Self {
        let regions = starts.map(|start| (start / PAGE_BYTES, Vec::new())).collect();
        Self { regions, records: vec![Record::NONE; PAGE_BYTES as usize], generation: 0 }
    }

    pub fn forget(&mut self) {
        self.regions.iter_mut().for_each(|(_, pages)| pages.clear());
        self.records.truncate(PAGE_BYTES as usize);
        self.generation += 1;
    }

    pub fn page(&self, region: usize, address: u64) -> Option<Page> {
        let (first, pages) = &self.regions[region];
        pages.get((address / PAGE_BYTES - first) as usize).copied().filter(|&it| it != UNTOUCHED)
    }

    /// The cells of these addresses, which lie in one page, and their numbers in it.
    #[inline(always)]
    pub fn cells(&mut self, region: usize, addresses: Range<u64>) -> (Cells<'_>, Range<usize>) {
        let (Range { start, end }, (first, pages)) = (addresses, &mut self.regions[region]);
        let index = (start / PAGE_BYTES - *first) as usize;
        if index >= pages.len() {
            pages.resize(index + 1, UNTOUCHED);
        }
        let (records, generation) = (&mut self.records, &mut self.generation);
        let mut cells = Cells { page: &mut pages[index], records, generation };
        if (start | end).trailing_zeros() < cells.page.shift {
            cells.split((start | end).trailing_zeros());
        }
        let first = ((start % PAGE_BYTES) >> cells.page.shift) as usize;
        let numbers = first..first + ((end - start) >> cells.page.shift) as usize;
        (cells, numbers)
    }

    pub fn clear(&mut self, region: usize, addresses: Range<u64>) {
        let whole_cells = addresses.start..addresses.end.next_multiple_of(1 << LARGEST_CELL_SHIFT);
        for part in by_page(whole_cells) {
            if self.page(region, part.start).is_some() {
                let (mut cells, numbers) = self.cells(region, part);
                numbers.for_each(|number| cells.set(number, Cell::default()));
            }
        }
    }
}

impl Cells<'_> {
    #[inline(always)]
    pub fn get(&self, number: usize) -> Cell {
        let of = |layer: usize| self.records[self.page.layers[layer] + number];
        [of(0), of(1), of(2)]
    }

    #[inline(always)]
    pub fn set(&mut self, number: usize, cell: Cell) {
        for (layer, record) in cell.into_iter().enumerate() {
            if self.page.layers[layer] == NO_LAYER && record != Record::NONE {
                self.add_layer(layer);
            }
            self.records[self.page.layers[layer] + number] = record;
        }
    }

    #[cold]
    fn add_layer(&mut self, layer: usize) {
        let start = self.records.len();
        self.records.resize(start + (PAGE_BYTES >> self.page.shift) as usize, Record::NONE);
        self.page.layers[layer] = start;
        *self.generation += 1;
    }

    /// The old layers go unused, and all of them together are smaller than the new.
    #[cold]
    fn split(&mut self, shift: u32) {
        let old = *self.page;
        self.page.shift = shift;
        *self.generation += 1;
        for layer in (0..old.layers.len()).filter(|&layer| old.layers[layer] != NO_LAYER) {
            self.add_layer(layer);
            for number in 0..(PAGE_BYTES >> shift) as usize {
                let record = self.records[old.layers[layer] + (number >> (old.shift - shift))];
                self.records[self.page.layers[layer] + number] = record;
            }
        }
    }
}

/// Cuts addresses at the ends of pages.
#[inline(always)]
pub(super) fn by_page(Range { mut start, end }: Range<u64>) -> impl Iterator<Item = Range<u64>> {
    std::iter::from_fn(move || {
        let part = start..end.min((start / PAGE_BYTES + 1) * PAGE_BYTES);
        start = part.end;
        (!part.is_empty()).then_some(part)
    })
}
