//! Runs a warp's lanes one after another on one stack, which a kernel allows if it never waits in a hook.

use std::cell::Cell;
use std::ptr::null_mut;

use crate::hooks::Run;
use crate::{LANES, lanes, position};

/// What the block and the running fiber tell each other.
#[derive(Default)]
pub(crate) struct Sweep {
    /// Of each thread. Empty if the kernel allows no sweeps.
    indices: Vec<[u32; 3]>,
    pub warp: Cell<usize>,
    /// The lanes to run, and then those that have arrived at a barrier.
    pub lanes: Cell<u32>,
    /// The result of the block's last barrier, if it has passed one.
    pub answer: Cell<Option<u32>>,
    /// Where each lane has arrived.
    pub sites: [Cell<u32>; LANES],
}

impl Sweep {
    pub fn new(block: [u32; 3]) -> Self {
        let threads = 0..block.into_iter().map(u64::from).product();
        Self { indices: threads.map(|at| position(at, block)).collect(), ..Self::default() }
    }

    pub fn is_allowed(&self) -> bool {
        !self.indices.is_empty()
    }

    /// # Safety
    ///
    /// As for [`Kernel::run`](crate::Kernel::run), on a fiber of a block that has written the place.
    pub unsafe fn run(&self, run: &Run<'_>) {
        let (place, mut arrived) = (run.kernel.place, 0);
        let frames = self.answer.get().and(run.frames.get());
        for lane in lanes(self.lanes.get()) {
            let thread = self.warp.get() * LANES + lane;
            run.thread.set(thread);
            run.check(|checker| checker.switch_to(thread));
            // SAFETY: the caller's promise.
            unsafe {
                ((*place).thread, (*place).lane) = (self.indices[thread], lane as u32);
                (*place).frame = frames.map_or(null_mut(), |it| it.of(thread));
                (*place).answer = self.answer.get().unwrap_or(0);
                (run.kernel.entry)(run.launch.arguments.as_ptr());
            }
            if let Some(site) = run.arrival.take() {
                self.sites[lane].set(site);
                arrived |= 1 << lane;
            }
        }
        self.lanes.set(arrived);
    }
}
