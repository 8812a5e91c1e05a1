//! Runs a [stepped](anywarp_core::stepped_abi) kernel one thread at a time, and finds its bugs.
//!
//! Blocks run one after another on the calling thread, and each of a block's threads is a coroutine.
//! So a launch is repeatable, and the checker needs no lock. docs/checking.md says what it finds.
//! This crate is internal: programs use the `anywarp` crate.

mod block;
mod checker;
mod finding;
mod frames;
mod hooks;
mod stacks;
mod sweep;
mod warp;

use std::cell::{Cell, OnceCell, RefCell};
use std::io;
use std::ops::Range;

use anywarp_core::cpu_abi::Fault;
use anywarp_core::stepped_abi::{Description, Directory, Entry, Place, SiteKind};

use block::{Block, Ending};
pub use checker::Heap;
use checker::{Checker, Objects};
pub use finding::{Finding, FindingKind, Who};
use hooks::Run;
pub use hooks::address_of_hook;
pub use stacks::Stacks;
use sweep::Sweep;

/// A kernel of a loaded image, which must outlive it.
pub struct Kernel {
    entry: Entry,
    place: *mut Place,
    description: Description,
    /// Of the description's variables; 0 for those that are not in the image.
    addresses: Vec<u64>,
}

// SAFETY: only `run` uses the place, and its callers take turns.
unsafe impl Send for Kernel {}
// SAFETY: as for `Send`.
unsafe impl Sync for Kernel {}

pub struct Launch<'a> {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub dimensions: u32,
    pub dynamic_shared_bytes: u32,
    /// Aligned as the kernel's parameters are.
    pub arguments: &'a [u8],
    /// The bytes that each parameter points to.
    pub sizes: &'a [u64],
    /// The address of the module's state, or 0.
    pub state: u64,
    /// The addresses of the runtime library's status, which kernels write unwatched.
    pub status: Range<u64>,
    /// Every buffer of the device, since a kernel may hold the address of any.
    pub buffers: &'a [Range<u64>],
    /// Takes the launch's fault. The launch ends when anyone records one.
    pub fault: &'a Fault,
}

#[derive(Default)]
pub struct Outcome {
    pub findings: Vec<Finding>,
    /// Each is one line.
    pub warnings: Vec<String>,
}

impl Kernel {
    /// `None` if the description is malformed.
    ///
    /// # Safety
    ///
    /// Both come from one kernel of a stepped image.
    pub unsafe fn new(entry: Entry, directory: &Directory) -> Option<Self> {
        // SAFETY: the directory holds the description's address and size.
        let bytes = unsafe {
            std::slice::from_raw_parts(directory.description, directory.description_bytes)
        };
        let description = Description::from_bytes(bytes)?;
        // SAFETY: it also holds an address for each variable.
        let addresses =
            unsafe { std::slice::from_raw_parts(directory.addresses, description.variables.len()) };
        let addresses = addresses.iter().map(|it| it.expose_provenance() as u64).collect();
        Some(Self { entry, place: directory.place, description, addresses })
    }

    /// Fails only if the system refuses a stack.
    ///
    /// # Safety
    ///
    /// No other launch of this kernel is running. The launch fits the kernel's signature and state,
    /// and its memory is live. Unless the kernel is checked, its behaviour is defined.
    pub unsafe fn run(
        &self,
        launch: &Launch<'_>,
        heap: &mut Heap,
        stacks: &mut Stacks,
    ) -> io::Result<Outcome> {
        let blocks = 0..launch.grid.into_iter().map(u64::from).product();
        stacks.prepare(self.description.stack_bytes);
        if !self.description.is_checked {
            // SAFETY: the caller's promise is passed on.
            return unsafe { self.run_blocks(launch, None, blocks, stacks) }
                .map(|_| Outcome::default());
        }
        let mut rehearsal = None;
        if blocks.end > 1 && self.may_depend_on_order() {
            let checker = Checker::rehearsing(self, launch, heap);
            // SAFETY: as above.
            let (ending, checker) =
                unsafe { self.run_blocks(launch, Some(checker), blocks.clone().rev(), stacks) }?;
            rehearsal = checker.map(|checker| checker.undo(ending));
        }
        let checker = Checker::new(self, launch, heap);
        // SAFETY: as above.
        let (ending, checker) = unsafe { self.run_blocks(launch, Some(checker), blocks, stacks) }?;
        let rehearsal = rehearsal.filter(|_| ending == Ending::Complete);
        Ok(checker.map(|checker| checker.finish(rehearsal)).unwrap_or_default())
    }

    /// If so, the launch is first rehearsed with its blocks in reverse order, and the results compared.
    fn may_depend_on_order(&self) -> bool {
        let depends = |kind: &SiteKind| matches!(kind, SiteKind::Access(it) if it.depends_on_order);
        self.description.is_repeatable && self.description.sites.iter().any(|it| depends(&it.kind))
    }

    /// # Safety
    ///
    /// As for [`run`](Self::run).
    unsafe fn run_blocks<'a>(
        &'a self,
        launch: &'a Launch<'a>,
        checker: Option<Checker<'a>>,
        mut blocks: impl Iterator<Item = u64>,
        stacks: &mut Stacks,
    ) -> io::Result<(Ending, Option<Checker<'a>>)> {
        let run = Run {
            kernel: self,
            launch,
            shared: Objects::shared_ranges(self, launch),
            checker: checker.map(RefCell::new),
            frames: OnceCell::new(),
            sweep: match self.description.waits_in_hooks {
                true => Sweep::default(),
                false => Sweep::new(launch.block),
            },
            thread: Cell::default(),
            arrival: Cell::default(),
            votes: Cell::default(),
            offer: Cell::default(),
            stack: Cell::default(),
            yielder: Cell::new(std::ptr::null()),
        };
        let mut ending = Ending::Complete;
        // SAFETY: the caller's promise is passed on.
        let mut block = unsafe { Block::new(&run, stacks) };
        while ending == Ending::Complete
            && let Some(index) = blocks.next()
        {
            ending = block.run(index)?;
        }
        drop(block);
        Ok((ending, run.checker.map(RefCell::into_inner)))
    }
}

/// The place of the `linear`th of these, with x fastest.
fn position(linear: u64, [x, y, _]: [u32; 3]) -> [u32; 3] {
    let (x, y) = (u64::from(x), u64::from(y));
    [linear % x, linear / x % y, linear / x / y].map(|index| index as u32)
}

/// The positions of the set bits, ascending.
fn lanes(mut bits: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lane
    })
}

const LANES: usize = anywarp_core::limits::WARP_LANES as usize;
