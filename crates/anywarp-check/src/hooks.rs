//! The functions that a stepped kernel calls, as [`Hook`] describes them.
//!
//! A thread that is stopped is never resumed or unwound, so no hook holds anything across a pause.

use std::cell::{Cell, OnceCell, RefCell};
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use anywarp_core::AddressSpace;
use anywarp_core::stepped_abi::{Doubt, Hook};

use crate::checker::Checker;
use crate::frames::Frames;
use crate::stacks::Extent;
use crate::sweep::Sweep;
use crate::warp::Offer;
use crate::{Kernel, Launch};

/// Why a thread hands control back to its block. It is small, since it is passed at every switch.
#[derive(Clone, Copy)]
pub(crate) enum Pause {
    Barrier {
        site: u32,
    },
    /// What it brings is in [`Run::offer`].
    Meeting {
        site: u32,
    },
    Rejoin {
        site: u32,
    },
    Yield {
        site: u32,
    },
    Trap {
        fault: u32,
    },
    /// The launch has been stopped from outside.
    Stop,
    /// The entry has returned, and its coroutine is ready for another thread.
    End,
}

pub(crate) type Yielder = corosensei::Yielder<u32, Pause>;

/// What hooks know of one pass over the grid.
pub(crate) struct Run<'a> {
    pub kernel: &'a Kernel,
    pub launch: &'a Launch<'a>,
    pub shared: Vec<Range<u64>>,
    pub checker: Option<RefCell<Checker<'a>>>,
    /// Of the threads at the barrier.
    pub votes: Cell<u32>,
    pub frames: OnceCell<Frames>,
    pub sweep: Sweep,
    /// The rest are the running thread's.
    pub thread: Cell<usize>,
    /// The barrier after which it is to be resumed, when the entry has returned.
    pub arrival: Cell<Option<u32>>,
    pub offer: Cell<Offer>,
    pub stack: Cell<Extent>,
    pub yielder: Cell<*const Yielder>,
}

impl<'a> Run<'a> {
    /// Gives the default if the kernel is not checked.
    #[inline(always)]
    pub fn check<T: Default>(&self, work: impl FnOnce(&mut Checker<'a>) -> T) -> T {
        self.checker.as_ref().map(|checker| work(&mut checker.borrow_mut())).unwrap_or_default()
    }

    pub fn is_stopped(&self) -> bool {
        self.launch.fault.site.load(Relaxed) != 0
    }

    #[inline(always)]
    pub fn pause(&self, why: Pause) -> u32 {
        let yielder = self.yielder.get();
        // SAFETY: hooks run only in a thread, whose yielder is set when it starts or resumes.
        let answer = unsafe { &*yielder }.suspend(why);
        self.yielder.set(yielder);
        answer
    }
}

/// For an undefined symbol of a stepped image.
pub fn address_of_hook(symbol: &str) -> Option<usize> {
    let function = match Hook::ALL.into_iter().find(|hook| hook.symbol() == symbol)? {
        Hook::Access => access as *const (),
        Hook::Range => range as _,
        Hook::Remember => remember as _,
        Hook::Recall => recall as _,
        Hook::Private => private as _,
        Hook::Leave => leave as _,
        Hook::Allocate => allocate as _,
        Hook::Free => free as _,
        Hook::Divide => divide as _,
        Hook::Fence => fence as _,
        Hook::Return => returning as _,
        Hook::Barrier => barrier as _,
        Hook::Arrive => arrive as _,
        Hook::Frame => frame as _,
        Hook::Warp => warp as _,
        Hook::Give => give as _,
        Hook::Take => take as _,
        Hook::Use => use_shuffled as _,
        Hook::Rejoin => rejoin as _,
        Hook::Yield => give_way as _,
        Hook::Pass => pass as _,
        Hook::Enter => enter as _,
        Hook::Trap => trap as _,
        Hook::Space => space as _,
    };
    Some(function.expose_provenance())
}

extern "C" fn access(run: &Run<'_>, site: u32, origin: u64, address: u64, value: u64) -> u64 {
    run.check(|checker| checker.access(site, origin, address, value))
}

extern "C" fn range(run: &Run<'_>, site: u32, origin: u64, address: u64, bytes: u64) -> u64 {
    run.check(|checker| checker.range(site, origin, address, bytes))
}

extern "C" fn remember(run: &Run<'_>, _: u32, origin: u64, pointer: u64, address: u64) {
    run.check(|checker| checker.objects.remember(origin, pointer, address));
}

extern "C" fn recall(run: &Run<'_>, _: u32, pointer: u64, address: u64) -> u64 {
    run.check(|checker| checker.objects.recall(pointer, address))
}

extern "C" fn private(run: &Run<'_>, _: u32, start: u64, bytes: u64, parameter: i32) {
    run.check(|it| it.objects.begin_private(start..start + bytes, parameter.try_into().ok()));
}

extern "C" fn leave(run: &Run<'_>, _: u32, count: u32) {
    run.check(|checker| checker.objects.end_privates(count as usize));
}

extern "C" fn allocate(run: &Run<'_>, _: u32, bytes: u64, align: u64) -> u64 {
    run.check(|checker| checker.allocate(bytes, align))
}

extern "C" fn free(run: &Run<'_>, site: u32, address: u64) {
    run.check(|checker| checker.free(site, address));
}

extern "C" fn divide(run: &Run<'_>, site: u32, is_zero: u32) {
    if is_zero != 0 {
        run.check(|checker| checker.divided_by_zero(site));
    }
}

extern "C" fn fence(run: &Run<'_>, site: u32) {
    run.check(|checker| checker.fence(site));
}

extern "C" fn returning(run: &Run<'_>, _: u32) {
    run.check(Checker::note_return);
}

extern "C" fn barrier(run: &Run<'_>, site: u32, vote: u32) -> u32 {
    run.votes.set(run.votes.get() + vote);
    run.pause(Pause::Barrier { site })
}

extern "C" fn arrive(run: &Run<'_>, site: u32, vote: u32) {
    run.votes.set(run.votes.get() + vote);
    run.arrival.set(Some(site));
}

extern "C" fn frame(run: &Run<'_>, _: u32, bytes: usize, align: usize) -> *mut u8 {
    let threads = || run.launch.block.iter().product::<u32>() as usize;
    run.frames.get_or_init(|| Frames::new(threads(), bytes, align)).of(run.thread.get())
}

extern "C" fn warp(run: &Run<'_>, site: u32, mask: u32, value: u32, n: u32, width: u32) -> u32 {
    run.offer.set(Offer { site, mask, value, n, width });
    run.pause(Pause::Meeting { site })
}

extern "C" fn give(run: &Run<'_>, _: u32, doubt: Doubt) {
    run.check(|checker| checker.shuffles.give(run.thread.get(), doubt));
}

extern "C" fn take(run: &Run<'_>, _: u32) -> Doubt {
    run.check(|checker| checker.shuffles.take(run.thread.get()))
}

extern "C" fn use_shuffled(run: &Run<'_>, _: u32, doubt: Doubt) {
    if doubt != 0 {
        run.check(|checker| checker.use_doubtful(doubt));
    }
}

extern "C" fn rejoin(run: &Run<'_>, site: u32) -> u32 {
    run.pause(Pause::Rejoin { site })
}

extern "C" fn give_way(run: &Run<'_>, site: u32) {
    run.pause(Pause::Yield { site });
}

extern "C" fn pass(run: &Run<'_>, site: u32) {
    run.check(|checker| checker.pass(site));
    if run.is_stopped() {
        stop(run);
    }
}

/// Apart, so that [`pass`] saves no registers.
#[cold]
#[inline(never)]
extern "C" fn stop(run: &Run<'_>) {
    run.pause(Pause::Stop);
}

extern "C" fn enter(run: &Run<'_>, _: u32, fault: u32) {
    if std::hint::black_box(&raw const fault).addr() < run.stack.get().limit {
        run.pause(Pause::Trap { fault });
    }
}

extern "C" fn trap(run: &Run<'_>, _: u32, fault: u32) {
    run.pause(Pause::Trap { fault });
}

extern "C" fn space(run: &Run<'_>, _: u32, address: u64) -> u32 {
    let Extent { bottom, top, .. } = run.stack.get();
    let private = [bottom..top, run.frames.get().map(Frames::addresses).unwrap_or_default()];
    let space = match run.shared.iter().any(|range| range.contains(&address)) {
        true => AddressSpace::Shared,
        false if private.iter().any(|it| it.contains(&(address as usize))) => AddressSpace::Generic,
        false => AddressSpace::Global,
    };
    space as u32
}
