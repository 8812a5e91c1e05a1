//! Watches one pass over the grid.

mod heap;
mod memory;
mod objects;
mod order;
mod races;
mod rehearsal;
mod report;
mod shadow;
mod shortcuts;
mod shuffles;
mod waits;

use anywarp_core::Location;
use anywarp_core::stepped_abi::{Site, SiteKind};

pub use self::heap::Heap;
pub(crate) use self::objects::Objects;
use self::order::Order;
use self::races::Witnesses;
use self::rehearsal::{Journal, Rehearsal};
use self::report::Report;
use self::shadow::Shadows;
use self::shortcuts::Shortcut;
use self::shuffles::Shuffles;
use self::waits::Progress;
use crate::block::Ending;
use crate::{FindingKind, Kernel, Launch, Outcome, Who, position};

pub(crate) struct Checker<'a> {
    kernel: &'a Kernel,
    sites: &'a [Site],
    launch: &'a Launch<'a>,
    pub objects: Objects<'a>,
    shadows: Shadows,
    /// One for each site.
    shortcuts: Vec<Shortcut>,
    order: Order,
    report: Report,
    witnesses: Witnesses,
    progress: Progress,
    pub shuffles: Shuffles,
    /// Present in a rehearsal, which looks for no bugs.
    journal: Option<Journal>,
    /// Where bad accesses go.
    scratch: Vec<u8>,
    block: u64,
    thread: usize,
    traces: Vec<Trace>,
}

/// Where a thread has been.
#[derive(Clone, Copy, Default)]
struct Trace {
    /// Its latest access to shared or global memory since its last barrier.
    access: Option<u32>,
    /// Its latest call or loop in the user's source.
    call: Option<u32>,
    /// Whether it has passed a `return` statement since its last barrier.
    has_returned: bool,
}

impl<'a> Checker<'a> {
    pub fn new(kernel: &'a Kernel, launch: &'a Launch<'a>, heap: &'a mut Heap) -> Self {
        let threads = launch.block.iter().product::<u32>() as usize;
        let objects = Objects::new(kernel, launch, heap, threads);
        Self {
            kernel,
            sites: &kernel.description.sites,
            launch,
            shadows: Shadows::new(objects.regions.iter().map(|it| it.addresses.start)),
            objects,
            shortcuts: vec![Shortcut::default(); kernel.description.sites.len()],
            order: Order::new(threads),
            report: Report::default(),
            witnesses: Witnesses::default(),
            progress: Progress::new(threads),
            shuffles: Shuffles::new(threads),
            journal: None,
            scratch: Vec::new(),
            block: 0,
            thread: 0,
            traces: vec![Trace::default(); threads],
        }
    }

    pub fn rehearsing(kernel: &'a Kernel, launch: &'a Launch<'a>, heap: &'a mut Heap) -> Self {
        Self {
            journal: Some(Journal::new(launch.status.clone())),
            ..Self::new(kernel, launch, heap)
        }
    }

    pub fn is_rehearsal(&self) -> bool {
        self.journal.is_some()
    }

    /// Ends a rehearsal, and gives memory its earlier contents.
    pub fn undo(self, ending: Ending) -> Rehearsal {
        self.journal.unwrap_or_default().undo(ending)
    }

    pub fn finish(mut self, rehearsal: Option<Rehearsal>) -> Outcome {
        if let Some(rehearsal) = rehearsal.filter(|_| self.report.is_clean()) {
            self.compare(&rehearsal);
        }
        self.report.into_outcome()
    }

    pub fn start_block(&mut self, block: u64) {
        self.block = block;
        self.traces.fill(Trace::default());
        self.progress.start_block();
        self.shuffles.start_block();
        if self.order.start_block() {
            self.shadows.forget();
        }
    }

    #[inline]
    pub fn switch_to(&mut self, thread: usize) {
        (self.thread, self.objects.thread) = (thread, thread);
    }

    pub fn end_thread(&mut self) {
        self.progress.note();
    }

    #[inline]
    pub fn pass(&mut self, site: u32) {
        if self.sites[site as usize].location.is_some() {
            self.traces[self.thread].call = Some(site);
        }
    }

    pub fn note_return(&mut self) {
        self.traces[self.thread].has_returned = true;
    }

    pub fn fence(&mut self, site: u32) {
        if let SiteKind::Fence(scope) = self.sites[site as usize].kind {
            self.order.fence(self.thread, scope);
        }
    }

    #[cold]
    pub fn divided_by_zero(&mut self, site: u32) {
        self.find(FindingKind::DivisionByZero, site, |_| "integer division by zero".into());
    }

    /// A site in our own libraries stands for the user's call.
    fn located(&self, site: u32, thread: usize) -> u32 {
        match self.sites[site as usize].location {
            Some(_) => site,
            None => self.traces[thread].call.unwrap_or(site),
        }
    }

    fn location(&self, site: u32) -> Option<Location> {
        self.sites[site as usize].location.clone()
    }

    fn who(&self, site: u32, block: u64, thread: usize) -> Who {
        Who {
            location: self.location(site),
            block: position(block, self.launch.grid),
            thread: position(thread as u64, self.launch.block),
        }
    }
}
