//! Takes one block's threads through the kernel.
//!
//! A thread runs until it must wait. Of a warp's lanes that wait only to run together, those at the
//! earliest site go first, which brings lanes back together where the vectorised code would.

use std::convert::Infallible;
use std::io;
use std::mem::replace;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::Relaxed;

use anywarp_core::WarpOp;
use anywarp_core::stepped_abi::{Place, SiteKind};
use corosensei::{Coroutine, CoroutineResult};

use crate::hooks::{Pause, Run, Yielder};
use crate::stacks::{Extent, Stack, Stacks};
use crate::warp::{self, Offer};
use crate::{LANES, lanes, position};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ending {
    Complete,
    /// By a trap, or from outside.
    Stopped,
    /// Its threads wait for something that no thread will do.
    Stuck,
    /// A rehearsal took too long to be worth finishing.
    GivenUp,
}

struct Thread {
    index: [u32; 3],
    /// Among the block's, from the thread's start to its end.
    fiber: Option<usize>,
    /// Null unless it has returned at a barrier.
    frame: *mut u8,
    /// The result of the hook in which it waits.
    answer: u32,
}

/// Runs one thread after another.
struct Fiber {
    coroutine: Coroutine<u32, Pause, Infallible, Stack>,
    extent: Extent,
}

/// Sets of lanes. One that is in none has returned.
#[derive(Clone, Copy, Default)]
struct Warp {
    ready: u32,
    at_barrier: u32,
    meeting: u32,
    rejoining: u32,
    yielded: u32,
}

impl Warp {
    fn alive(&self) -> u32 {
        self.ready | self.at_barrier | self.meeting | self.rejoining | self.yielded
    }
}

pub(crate) struct Block<'r, 'a> {
    run: &'r Run<'a>,
    stacks: &'r mut Stacks,
    place: *mut Place,
    threads: Vec<Thread>,
    /// Where each thread waits, and what it has brought there.
    offers: Vec<Offer>,
    warps: Vec<Warp>,
    fibers: Vec<Fiber>,
    /// The fibers that have no thread.
    idle: Vec<usize>,
}

impl<'r, 'a> Block<'r, 'a> {
    /// # Safety
    ///
    /// As for [`Kernel::run`](crate::Kernel::run), while the result lives.
    pub unsafe fn new(run: &'r Run<'a>, stacks: &'r mut Stacks) -> Self {
        let (launch, place) = (run.launch, run.kernel.place);
        let contents = Place {
            thread: [0; 3],
            block: [0; 3],
            block_dim: launch.block,
            grid: launch.grid,
            lane: 0,
            dimensions: launch.dimensions,
            dynamic_shared_bytes: launch.dynamic_shared_bytes,
            answer: 0,
            frame: null_mut(),
            state: std::ptr::with_exposed_provenance_mut(launch.state as usize),
            run: std::ptr::from_ref(run).cast(),
        };
        // SAFETY: the place is writable, and this launch has it to itself.
        unsafe { place.write(contents) };
        let count = launch.block.iter().product::<u32>() as usize;
        let thread = |at| Thread {
            index: position(at as u64, launch.block),
            fiber: None,
            frame: null_mut(),
            answer: 0,
        };
        let (threads, offers) = ((0..count).map(thread).collect(), vec![Offer::default(); count]);
        let warps = vec![Warp::default(); count.div_ceil(LANES)];
        Self { run, stacks, place, threads, offers, warps, fibers: Vec::new(), idle: Vec::new() }
    }

    /// After any ending but `Complete`, no other block may run.
    pub fn run(&mut self, index: u64) -> io::Result<Ending> {
        // SAFETY: as in `new`.
        unsafe { (*self.place).block = position(index, self.run.launch.grid) };
        self.run.check(|checker| checker.start_block(index));
        self.run.sweep.answer.set(None);
        for (at, warp) in self.warps.iter_mut().enumerate() {
            warp.ready = u32::MAX >> ((at + 1) * LANES).saturating_sub(self.threads.len());
        }
        loop {
            for warp in 0..self.warps.len() {
                if !self.take_turn(warp)? {
                    return Ok(Ending::Stopped);
                }
            }
            let first = |set: fn(&Warp) -> u32| {
                (self.warps.iter().enumerate())
                    .find_map(|(at, it)| Some(at * LANES + lanes(set(it)).next()?))
            };
            if let Some(thread) = first(|warp| warp.yielded) {
                let count = self.warps.iter().map(|warp| warp.yielded.count_ones()).sum();
                let site = self.offers[thread].site;
                if let Some(ending) = self.run.check(|it| it.end_round(count, thread, site)) {
                    return Ok(ending);
                }
            } else if let Some(thread) = first(|warp| warp.meeting) {
                self.break_meeting(thread / LANES);
            } else if first(|warp| warp.at_barrier).is_some() {
                self.open_barrier();
            } else {
                return Ok(Ending::Complete);
            }
        }
    }

    /// Runs a warp until all its lanes wait for other warps. Returns whether the launch goes on.
    fn take_turn(&mut self, at: usize) -> io::Result<bool> {
        self.warps[at].ready |= std::mem::take(&mut self.warps[at].yielded);
        while self.warps[at].ready != 0 {
            if self.run.is_stopped() {
                return Ok(false);
            }
            if self.run.sweep.is_allowed() {
                return self.sweep(at);
            }
            for lane in lanes(std::mem::take(&mut self.warps[at].ready)) {
                let thread = at * LANES + lane;
                let (pause, warp) = (self.resume(thread)?, &mut self.warps[at]);
                let (set, site) = match pause {
                    Pause::Barrier { site } => (&mut warp.at_barrier, site),
                    Pause::Meeting { site } => {
                        self.offers[thread] = self.run.offer.get();
                        (&mut warp.meeting, site)
                    }
                    Pause::End => {
                        self.idle.extend(self.threads[thread].fiber.take());
                        let Some(site) = self.run.arrival.take() else {
                            self.run.check(|checker| checker.end_thread());
                            continue;
                        };
                        let frames = self.run.frames.get();
                        self.threads[thread].frame = frames.map_or(null_mut(), |it| it.of(thread));
                        (&mut warp.at_barrier, site)
                    }
                    Pause::Rejoin { site } => (&mut warp.rejoining, site),
                    Pause::Yield { site } => (&mut warp.yielded, site),
                    Pause::Trap { fault } => {
                        self.record_fault(fault, thread);
                        return Ok(false);
                    }
                    Pause::Stop => return Ok(false),
                };
                *set |= 1 << lane;
                self.offers[thread].site = site;
            }
            self.end_meetings(at);
            if self.warps[at].ready == 0 {
                self.rejoin(at);
            }
        }
        Ok(true)
    }

    /// A whole turn, as [`take_turn`](Self::take_turn) would take it.
    fn sweep(&mut self, at: usize) -> io::Result<bool> {
        if self.fibers.is_empty() {
            self.add_fiber()?;
        }
        let (sweep, fiber) = (&self.run.sweep, &mut self.fibers[0]);
        sweep.warp.set(at);
        sweep.lanes.set(std::mem::take(&mut self.warps[at].ready));
        self.run.stack.set(fiber.extent);
        let CoroutineResult::Yield(pause) = fiber.coroutine.resume(0);
        match pause {
            Pause::End => self.warps[at].at_barrier = sweep.lanes.get(),
            Pause::Trap { fault } => self.record_fault(fault, self.run.thread.get()),
            _ => {}
        }
        for lane in lanes(self.warps[at].at_barrier) {
            self.offers[at * LANES + lane].site = sweep.sites[lane].get();
        }
        Ok(matches!(pause, Pause::End))
    }

    #[inline(always)]
    fn resume(&mut self, at: usize) -> io::Result<Pause> {
        let index = match self.threads[at].fiber.or_else(|| self.idle.pop()) {
            Some(index) => index,
            None => self.add_fiber()?,
        };
        let (run, thread, fiber) = (self.run, &mut self.threads[at], &mut self.fibers[index]);
        // SAFETY: as in `new`.
        let place = unsafe { &mut *self.place };
        (place.thread, place.lane) = (thread.index, (at % LANES) as u32);
        (place.frame, place.answer) = (replace(&mut thread.frame, null_mut()), thread.answer);
        run.thread.set(at);
        run.check(|checker| checker.switch_to(at));
        run.stack.set(fiber.extent);
        let CoroutineResult::Yield(pause) = fiber.coroutine.resume(thread.answer);
        thread.fiber = Some(index);
        Ok(pause)
    }

    #[cold]
    fn add_fiber(&mut self) -> io::Result<usize> {
        let (run, (stack, extent)) = (self.run, self.stacks.take()?);
        let body = move |yielder: &Yielder, _| {
            run.yielder.set(yielder);
            loop {
                // SAFETY: whoever made the block vouches for the launch.
                unsafe {
                    match run.sweep.is_allowed() {
                        true => run.sweep.run(run),
                        false => (run.kernel.entry)(run.launch.arguments.as_ptr()),
                    }
                }
                run.pause(Pause::End);
            }
        };
        // SAFETY: the block ends every coroutine before its borrow of `run` does.
        let coroutine = unsafe { Coroutine::with_stack_unchecked(stack, body) };
        self.fibers.push(Fiber { coroutine, extent });
        Ok(self.fibers.len() - 1)
    }

    fn record_fault(&self, site: u32, thread: usize) {
        let fault = self.run.launch.fault;
        // The real run decides whether the launch faults.
        let is_rehearsal = self.run.check(|checker| checker.is_rehearsal());
        if !is_rehearsal && fault.site.compare_exchange(0, site, Relaxed, Relaxed).is_ok() {
            // SAFETY: as in `new`.
            let indices = [unsafe { (*self.place).block }, self.threads[thread].index];
            let fields = [&fault.block, &fault.thread].into_iter().flatten();
            fields
                .zip(indices.as_flattened())
                .for_each(|(field, &index)| field.store(index, Relaxed));
        }
    }

    fn operation(&self, thread: usize) -> WarpOp {
        match self.run.kernel.description.sites[self.offers[thread].site as usize].kind {
            SiteKind::Warp(operation) => operation,
            _ => WarpOp::Sync,
        }
    }

    /// The first of `waiting`, and those that are at the same operation with the same mask.
    fn group(&self, at: usize, waiting: u32) -> (usize, u32) {
        let first = at * LANES + waiting.trailing_zeros() as usize;
        let agrees = |&lane: &usize| {
            let (one, other) = (&self.offers[first], &self.offers[at * LANES + lane]);
            one.mask == other.mask
                && (one.site == other.site
                    || self.operation(first) == self.operation(at * LANES + lane))
        };
        (first, lanes(waiting).filter(agrees).fold(0, |set, lane| set | 1 << lane))
    }

    fn end_meetings(&mut self, at: usize) {
        let (mut left, alive) = (self.warps[at].meeting, self.warps[at].alive());
        while left != 0 {
            let (first, group) = self.group(at, left);
            left &= !group;
            if self.offers[first].mask & alive & !group == 0 {
                self.meet(at, group, alive);
            }
        }
    }

    /// The lanes that a meeting waits for are waiting elsewhere, so it goes on without them.
    fn break_meeting(&mut self, at: usize) {
        let ((first, group), alive) =
            (self.group(at, self.warps[at].meeting), self.warps[at].alive());
        let absent =
            at * LANES + (self.offers[first].mask & alive & !group).trailing_zeros() as usize;
        let [one, other] = [first, absent].map(|thread| (thread, self.offers[thread]));
        self.run.check(|checker| checker.missed_meeting(one, other));
        self.meet(at, group, alive);
    }

    fn meet(&mut self, at: usize, group: u32, alive: u32) {
        let operation = self.operation(at * LANES + group.trailing_zeros() as usize);
        let offers = &self.offers[at * LANES..];
        // These give all lanes the same.
        let is_uniform = !matches!(operation, WarpOp::Shuffle(_) | WarpOp::Match);
        let mut answer = None;
        for lane in lanes(group) {
            answer = answer
                .filter(|_| is_uniform)
                .or_else(|| Some(warp::result(operation, lane, group, offers)));
            self.threads[at * LANES + lane].answer = answer.unwrap_or(0);
        }
        self.run.check(|checker| checker.meet(operation, at, group, alive, offers));
        self.warps[at].meeting &= !group;
        self.warps[at].ready |= group;
    }

    fn rejoin(&mut self, at: usize) {
        let (waiting, site) =
            (self.warps[at].rejoining, |lane: usize| self.offers[at * LANES + lane].site);
        let earliest = lanes(waiting).map(site).min();
        let group = lanes(waiting)
            .filter(|&it| Some(site(it)) == earliest)
            .fold(0, |set, it| set | 1 << it);
        lanes(group).for_each(|lane| self.threads[at * LANES + lane].answer = group);
        self.warps[at].rejoining &= !group;
        self.warps[at].ready |= group;
    }

    fn open_barrier(&mut self) {
        let waits =
            |thread: usize| self.warps[thread / LANES].at_barrier >> (thread % LANES) & 1 != 0;
        let site_of = |thread| waits(thread).then(|| self.offers[thread].site);
        self.run.check(|checker| checker.open_barrier(site_of));
        let votes = self.run.votes.take();
        match self.run.sweep.is_allowed() {
            true => self.run.sweep.answer.set(Some(votes)),
            false => self.threads.iter_mut().for_each(|thread| thread.answer = votes),
        }
        self.warps.iter_mut().for_each(|warp| warp.ready = std::mem::take(&mut warp.at_barrier));
    }
}

impl Drop for Block<'_, '_> {
    fn drop(&mut self) {
        for Fiber { mut coroutine, .. } in self.fibers.drain(..) {
            // SAFETY: it has paused, and nothing on its stack has a destructor.
            unsafe { coroutine.force_reset() };
            self.stacks.put_back(coroutine.into_stack());
        }
    }
}
