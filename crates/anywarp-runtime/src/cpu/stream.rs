//! A stream on the CPU: a thread that takes work from a queue.

use std::any::Any;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crate::stream::Failure;
use crate::{Error, Event, Memory, Origin, Stream, Work};

pub(crate) struct CpuStream {
    origin: Origin,
    /// Present until the stream is dropped.
    worker: Option<(Sender<Step>, JoinHandle<()>)>,
}

enum Step {
    Work(Work),
    Record(Arc<CpuEvent>),
    Synchronize(Arc<CpuEvent>),
}

struct CpuEvent {
    origin: Origin,
    outcome: OnceLock<Outcome>,
}

struct Outcome {
    time: Instant,
    failure: Option<Arc<Failure>>,
}

impl CpuStream {
    pub fn new() -> Result<Self, Error> {
        let (queue, steps) = mpsc::channel();
        let builder = std::thread::Builder::new().name("anywarp-stream".into());
        let thread =
            builder.spawn(move || serve(steps)).map_err(|cause| Error::NoThread(cause.into()))?;
        Ok(Self { origin: Origin::here(), worker: Some((queue, thread)) })
    }

    fn push(&self, step: Step) -> Result<(), Error> {
        self.origin.check()?;
        let sent = self.worker.as_ref().and_then(|(queue, _)| queue.send(step).ok());
        sent.ok_or(Error::Internal("a stream's thread has ended"))
    }

    fn push_event(&self, step: fn(Arc<CpuEvent>) -> Step) -> Result<Arc<CpuEvent>, Error> {
        let event = Arc::new(CpuEvent { origin: self.origin, outcome: OnceLock::new() });
        self.push(step(Arc::clone(&event)))?;
        Ok(event)
    }
}

impl Stream for CpuStream {
    unsafe fn submit(&self, work: Work) -> Result<(), Error> {
        self.push(Step::Work(work))
    }

    fn record(&self) -> Result<Arc<dyn Event>, Error> {
        Ok(self.push_event(Step::Record)?)
    }

    fn synchronize(&self) -> Result<(), Error> {
        self.push_event(Step::Synchronize)?.wait()
    }
}

impl Drop for CpuStream {
    fn drop(&mut self) {
        let Some((queue, thread)) = self.worker.take() else { return };
        if self.origin.check().is_err() {
            // The thread stayed behind in the parent process, perhaps holding the queue's lock.
            return std::mem::forget((queue, thread));
        }
        drop(queue);
        _ = thread.join();
    }
}

fn serve(steps: Receiver<Step>) {
    let mut failure: Option<Arc<Failure>> = None;
    let happen = |event: Arc<CpuEvent>, failure| {
        event.outcome.get_or_init(|| Outcome { time: Instant::now(), failure });
    };
    for step in steps {
        match step {
            Step::Record(event) => happen(event, failure.clone()),
            Step::Synchronize(event) => happen(event, Failure::report(&mut failure)),
            Step::Work(_) if failure.is_some() => {}
            Step::Work(work) => failure = Failure::of(|| perform(work)),
        }
    }
}

fn perform(work: Work) -> Result<(), Error> {
    match work {
        Work::Launch(queued) => {
            // SAFETY: whoever submitted the launch vouched for it, and `queued` holds its memory.
            unsafe { queued.function.launch(&queued.call()) }
        }
        Work::Upload { from, to } => {
            to.modify(0..to.size(), &mut |bytes| bytes.copy_from_slice((*from).as_ref()))
        }
        Work::Download { from, to } => {
            let mut deliver = Some(to);
            let mut visit = |bytes: &[u8]| deliver.take().into_iter().for_each(|to| to(bytes));
            from.read(0..from.size(), &mut visit)
        }
        Work::Copy { from, to } => copy(&*from, &*to),
        Work::Wait(event) => event.wait(),
    }
}

/// The lower address is locked first, so that opposite copies on two streams cannot deadlock.
fn copy(from: &dyn Memory, to: &dyn Memory) -> Result<(), Error> {
    let (all, mut inner) = (|| 0..to.size(), Ok(()));
    if from.address() < to.address() {
        from.read(all(), &mut |from| inner = to.modify(all(), &mut |to| to.copy_from_slice(from)))?;
    } else {
        to.modify(all(), &mut |to| inner = from.read(all(), &mut |from| to.copy_from_slice(from)))?;
    }
    inner
}

impl CpuEvent {
    fn time(&self) -> Result<Instant, Error> {
        // In a forked child, an event that is still to come never will.
        if self.outcome.get().is_none() {
            self.origin.check()?;
        }
        let outcome = self.outcome.wait();
        outcome.failure.as_ref().map_or(Ok(outcome.time), |failure| Err(failure.error.clone()))
    }
}

impl Event for CpuEvent {
    fn has_happened(&self) -> Result<bool, Error> {
        self.outcome.get().map_or_else(|| self.origin.check().map(|()| false), |_| Ok(true))
    }

    fn wait(&self) -> Result<(), Error> {
        self.time().map(drop)
    }

    fn failure_was_reported(&self) -> bool {
        let failure = self.outcome.get().and_then(|outcome| outcome.failure.as_ref());
        failure.is_some_and(|failure| failure.reported.load(Ordering::Relaxed))
    }

    fn time_since(&self, start: &dyn Event) -> Result<Option<Duration>, Error> {
        let start = (start as &dyn Any).downcast_ref::<Self>();
        let start = start.ok_or(Error::Internal("an event belongs to another kind of device"))?;
        let start = start.time()?;
        Ok(self.time()?.checked_duration_since(start))
    }
}
