//! The order of a GPU stream's work.
//!
//! Most work goes straight to the driver's stream. Some needs the host when it ends: a launch that
//! may fault or print, and a copy to or from the host's pageable memory. A thread of the stream's
//! own sees that through, and later work waits in a backlog until it has, so that it can be skipped
//! after a failure. An adopted stream has no backlog, which its owner's work would overtake: there
//! the caller waits.

use std::any::Any;
use std::collections::VecDeque;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::JoinHandle;

use super::binding::Handle;
use super::context::Context;
use super::event::{DriverEvent, Place, Point};
use super::function::GpuFunction;
use super::lock;
use super::memory::{Staging, download, upload};
use crate::stream::Failure;
use crate::{Error, Function, Work};

type Stopped = Option<Arc<Failure>>;

pub(super) struct Queue {
    pub context: Arc<Context>,
    /// Live until [`finish`](Self::finish) has returned.
    pub handle: Handle,
    pub is_adopted: bool,
    order: Mutex<Order>,
    wake: Condvar,
}

#[derive(Default)]
pub(super) struct Order {
    backlog: VecDeque<Step>,
    /// Whether the thread has the turn.
    pub is_behind: bool,
    pub failure: Stopped,
    /// Stands for all work since the last point, and has no place until somebody needs it.
    pub mark: Option<Arc<Point>>,
    thread: Option<JoinHandle<()>>,
    is_finished: bool,
}

pub(super) enum Step {
    Work(Work),
    Record {
        point: Arc<Point>,
        is_timed: bool,
    },
    /// Hands over the failure, and lets later work run again.
    Resume(Arc<OnceLock<Stopped>>),
}

impl Queue {
    pub fn new(context: Arc<Context>, handle: Handle, is_adopted: bool) -> Arc<Self> {
        context.streams.fetch_add(1, Ordering::Release);
        Arc::new(Self {
            context,
            handle,
            is_adopted,
            order: Mutex::default(),
            wake: Condvar::new(),
        })
    }

    #[inline]
    pub fn order(&self) -> Result<MutexGuard<'_, Order>, Error> {
        self.context.driver.check().map(|()| lock(&self.order))
    }

    /// # Safety
    ///
    /// As for [`crate::Stream::submit`], and a launch has passed its function's check.
    pub unsafe fn submit(self: &Arc<Self>, order: &mut Order, work: Work) -> Result<(), Error> {
        let needs_host = match &work {
            Work::Launch(queued) => function_of(&*queued.function)?.reports(&queued.call()),
            Work::Upload { .. } | Work::Download { .. } => true,
            Work::Copy { .. } => false,
            Work::Wait(event) => !Point::of(&**event)?.is_placed(),
        };
        // Earlier work neither waits for this nor shares its failure.
        if needs_host || matches!(work, Work::Wait(_)) {
            self.place_mark(order);
        }
        if needs_host && !self.is_adopted {
            if order.thread.is_none() {
                let queue = Arc::clone(self);
                let builder = std::thread::Builder::new().name("anywarp-stream".into());
                let thread = builder.spawn(move || queue.serve());
                order.thread = Some(thread.map_err(|cause| Error::NoThread(cause.into()))?);
            }
            order.is_behind = true;
        }
        self.push(order, Step::Work(work));
        Ok(())
    }

    pub fn push(&self, order: &mut Order, step: Step) {
        if order.is_behind {
            order.backlog.push_back(step);
            self.wake.notify_one();
        } else {
            self.take_step(step, &mut order.failure);
        }
    }

    /// Gives the open mark a place, if it is this point.
    pub fn close_mark(&self, point: &Point) {
        let order = &mut *lock(&self.order);
        if order.mark.as_deref().is_some_and(|mark| std::ptr::eq(mark, point)) {
            self.place_mark(order);
        }
    }

    fn place_mark(&self, order: &mut Order) {
        if let Some(point) = order.mark.take() {
            self.push(order, Step::Record { point, is_timed: false });
        }
    }

    pub fn wait_for_driver(&self) -> Result<(), Error> {
        // SAFETY: the stream is live.
        unsafe { self.context.enter()?.synchronize_stream(self.handle) }
    }

    /// Waits for all work. No more may follow.
    pub fn finish(&self) {
        let Ok(mut order) = self.order() else { return };
        self.place_mark(&mut order);
        order.is_finished = true;
        let thread = order.thread.take();
        drop(order);
        self.wake.notify_one();
        _ = thread.map(JoinHandle::join);
        self.context.note(self.wait_for_driver());
        self.context.streams.fetch_sub(1, Ordering::Release);
    }

    fn serve(&self) {
        let mut order = lock(&self.order);
        loop {
            match order.backlog.pop_front() {
                // Under the lock, so that whoever hears of it finds the backlog gone.
                Some(step @ Step::Resume(_)) => self.take_step(step, &mut order.failure),
                Some(step) => {
                    let mut failure = order.failure.clone();
                    drop(order);
                    self.take_step(step, &mut failure);
                    order = lock(&self.order);
                    order.failure = failure;
                }
                None if order.is_finished => return,
                None => {
                    order.is_behind = false;
                    order = self.wake.wait(order).unwrap_or_else(PoisonError::into_inner);
                }
            }
        }
    }

    fn take_step(&self, step: Step, failure: &mut Stopped) {
        match step {
            Step::Record { point, is_timed } => point.set(self.record(is_timed, failure.clone())),
            Step::Resume(answer) => _ = answer.set(Failure::report(failure)),
            Step::Work(_) if failure.is_some() => {}
            Step::Work(work) => *failure = Failure::of(|| self.perform(work)),
        }
    }

    fn record(&self, is_timed: bool, failure: Stopped) -> Place {
        let event = DriverEvent::new(&self.context, is_timed).and_then(|event| {
            // SAFETY: the stream is live.
            unsafe { event.record(self.handle) }.map(|()| event)
        });
        match event {
            Ok(event) => Place { event: Some(event), failure },
            Err(error) => {
                self.context.note(self.wait_for_driver());
                Place { event: None, failure: failure.or_else(|| Some(Failure::new(error))) }
            }
        }
    }

    fn perform(&self, work: Work) -> Result<(), Error> {
        let (context, stream) = (&*self.context, self.handle);
        // SAFETY: the stream is live, the work's memories and events are this device's, the sides of
        // a copy have one size, and whoever submitted a launch vouched for it. Memory and code wait
        // for the streams before they are given up.
        unsafe {
            match work {
                Work::Launch(queued) => match (function_of(&*queued.function)?, queued.call()) {
                    (it, call) if it.reports(&call) => it.run(&call, stream, |enqueue| enqueue()),
                    (it, call) => it.start(&call, stream),
                },
                Work::Upload { from, to } => {
                    upload(context, to.address(), (*from).as_ref(), stream)
                }
                Work::Download { from, to } => {
                    let mut staging = Staging::new(from.address(), from.size())?;
                    download(context, staging.bytes(), from.address(), stream)?;
                    to(staging.bytes());
                    Ok(())
                }
                Work::Copy { to, .. } if to.size() == 0 => Ok(()),
                Work::Copy { from, to } => {
                    context.enter()?.copy(to.address(), from.address(), to.size(), stream)
                }
                Work::Wait(event) => match Point::of(&*event)?.place()? {
                    Place { failure: Some(failure), .. } => Err(failure.error.clone()),
                    Place { event: Some(it), .. } => {
                        context.enter()?.wait_for_event(stream, it.handle, 0)
                    }
                    Place { event: None, .. } => Ok(()),
                },
            }
        }
    }
}

pub(super) fn function_of(function: &dyn Function) -> Result<&GpuFunction, Error> {
    let function = (function as &dyn Any).downcast_ref();
    function.ok_or(Error::Internal("a kernel belongs to another kind of device"))
}
