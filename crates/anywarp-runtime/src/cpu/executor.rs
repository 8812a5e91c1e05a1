//! Running one launch on the pool. Once its threads and arenas exist, it allocates nothing, and it
//! makes a system call only to wake a thread or to wait for one.

use std::num::NonZeroUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anywarp_check::Stacks;
use anywarp_core::{cpu_abi, limits};

use super::architecture::{DEFAULT_FLOAT_MODES, replace_float_modes};
use super::mapping::Mapping;
use super::pool::Pool;
use super::schedule::{Run, Schedule};
use super::watchdog::Watchdog;
use super::workspace::Workspace;
use crate::{Call, Error, Origin};

#[derive(Clone, Copy)]
pub(super) struct Code {
    pub entry: cpu_abi::Entry,
    pub arena_bytes: u64,
}

pub(super) struct Executor {
    origin: Origin,
    threads: usize,
    watchdog: Watchdog,
    /// Launches take turns.
    resources: Mutex<Resources>,
}

struct Resources {
    pool: Pool,
    /// These two have an element for each worker that has been needed so far.
    workspaces: Vec<Workspace>,
    runs: Vec<Run>,
    arguments: Mapping,
    stacks: Stacks,
}

/// What workers read throughout a launch, on cache lines that nothing else is written to.
#[repr(align(128))]
struct Shared<T>(T);

// SAFETY: workers only read the launch record, and its pointers outlive the launch.
unsafe impl Sync for Shared<cpu_abi::Launch> {}

impl Executor {
    pub fn new(threads: NonZeroUsize, time_limit: Option<Duration>) -> Result<Self, Error> {
        let resources = Resources {
            pool: Pool::new(),
            workspaces: Vec::new(),
            runs: Vec::new(),
            stacks: Stacks::default(),
            arguments: Mapping::new(limits::ARGUMENT_BYTES as usize, cpu_abi::ALIGN as usize)?,
        };
        let (origin, watchdog) = (Origin::here(), Watchdog::new(time_limit)?);
        Ok(Self { origin, threads: threads.get(), watchdog, resources: resources.into() })
    }

    pub fn cancel(&self) {
        self.watchdog.cancel();
    }

    pub fn threads(&self) -> usize {
        self.threads
    }

    /// Gives a launch that needs no pool its turn, with an aligned copy of its arguments.
    pub fn run_alone(
        &self,
        arguments: &[u8],
        launch: impl FnOnce(&[u8], &cpu_abi::Fault, &mut Stacks),
    ) -> Result<cpu_abi::Fault, Error> {
        self.origin.check()?;
        let resources = &mut *self.resources.lock().unwrap_or_else(PoisonError::into_inner);
        resources.set_arguments(arguments)?;
        // SAFETY: the mapping now holds that many bytes, and the lock keeps them as they are.
        let arguments =
            unsafe { std::slice::from_raw_parts(resources.arguments.start(), arguments.len()) };
        self.watchdog.guard(|fault| {
            let callers_modes = replace_float_modes(DEFAULT_FLOAT_MODES);
            launch(arguments, fault, &mut resources.stacks);
            replace_float_modes(callers_modes);
        })
    }

    /// Returns the launch's fault record.
    ///
    /// # Safety
    ///
    /// `code` follows the launch ABI, and `call` is as [`crate::Function::launch`] demands.
    pub unsafe fn run(&self, code: Code, call: &Call<'_>) -> Result<cpu_abi::Fault, Error> {
        self.origin.check()?;
        let resources = &mut *self.resources.lock().unwrap_or_else(PoisonError::into_inner);
        let blocks: u64 = call.shape.grid.into_iter().map(u64::from).product();
        let arena_bytes = code.arena_bytes.saturating_add(call.dynamic_shared_bytes.into());
        let wanted = blocks.clamp(1, self.threads as u64) as usize;
        let workers = resources.prepare(wanted, arena_bytes as usize)?;
        resources.set_arguments(call.arguments)?;

        self.watchdog.guard(|fault| {
            let state = call.state.map_or(0, |state| state.memory().address() as usize);
            let launch = &Shared(cpu_abi::Launch {
                arguments: resources.arguments.start(),
                state: std::ptr::with_exposed_provenance_mut(state),
                fault,
                grid: call.shape.grid,
                block: call.shape.block,
                dimensions: call.shape.dimensions,
                dynamic_shared_bytes: call.dynamic_shared_bytes,
            });
            let (workspaces, fault_site) = (&resources.workspaces[..], &fault.site);
            let schedule = Schedule::new(&resources.runs[..workers], blocks);
            let work = |worker: usize| {
                let launch: &Shared<_> = launch;
                let run_blocks = |arena, stack_limit| {
                    while fault_site.load(Relaxed) == 0
                        && let Some(chunk) = schedule.next(worker)
                    {
                        let count = chunk.end - chunk.start;
                        // SAFETY: the arena and stack are this worker's own and large enough, the
                        // blocks are in the grid, and the caller vouches for the rest.
                        unsafe { (code.entry)(&launch.0, arena, stack_limit, chunk.start, count) };
                    }
                };
                // SAFETY: the pool gives each number to one thread, and kernels do not unwind.
                unsafe { workspaces[worker].enter(run_blocks) };
            };
            // SAFETY: `work` indexes only below `workers`, so it cannot panic.
            unsafe { resources.pool.run(workers, &work) };
        })
    }
}

impl Resources {
    /// Does all that can fail before any block runs. Returns how many workers are ready.
    fn prepare(&mut self, wanted: usize, arena_bytes: usize) -> Result<usize, Error> {
        let workers = self.pool.grow(wanted);
        while self.workspaces.len() < workers {
            self.workspaces.push(Workspace::new(arena_bytes)?);
            self.runs.push(Run::default());
        }
        for workspace in &mut self.workspaces[..workers] {
            workspace.reserve_arena(arena_bytes)?;
        }
        Ok(workers)
    }

    fn set_arguments(&mut self, arguments: &[u8]) -> Result<(), Error> {
        // SAFETY: the mapping is this long, and no kernel runs while `self` is borrowed exclusively.
        let buffer =
            unsafe { std::slice::from_raw_parts_mut(self.arguments.start(), self.arguments.len()) };
        let place = buffer.get_mut(..arguments.len());
        place
            .ok_or_else(|| Error::bad_image("its parameters are past the limit"))?
            .copy_from_slice(arguments);
        Ok(())
    }
}

#[cfg(test)]
mod tests;
