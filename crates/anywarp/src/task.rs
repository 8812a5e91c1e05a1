//! Compiling without waiting.

use std::fmt;
use std::pin::Pin;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::task::{Context, Poll, Waker};

use anywarp_runtime::Origin;

use crate::{
    Compiled, Compiler, Emit, Error, ErrorKind, Kernel, Launch, Program, Result, Source, Target,
    lock,
};

/// A compilation that goes on by itself. [`wait`](Self::wait) for it, or `.await` it on any executor.
///
/// As many tasks run at a time as [`Options::compile_jobs`](crate::Options::compile_jobs) says, in
/// the order in which they were made. Dropping one that has not started cancels it; one that has
/// started finishes, and its result is cached.
#[must_use = "dropping a task may cancel it"]
pub struct Task<T> {
    origin: Origin,
    shared: Arc<Shared<T>>,
}

struct Shared<T> {
    state: Mutex<State<T>>,
    finished: Condvar,
}

enum State<T> {
    Unfinished(Option<Waker>),
    /// `None` once the result has been taken.
    Finished(Option<Result<T>>),
}

/// Finishes its task when it is dropped, so that no waiter outlives work that was lost.
struct Promise<T> {
    shared: Arc<Shared<T>>,
    result: Option<Result<T>>,
}

impl Compiler {
    /// Starts [`build`](Self::build) and returns at once.
    pub fn build_async(&self, source: Source) -> Task<Program> {
        let compiler = self.clone();
        // The working directory may change before the task starts.
        let source = source.anchored();
        Task::start(self, move || compiler.build(source?))
    }
}

impl Program {
    /// Starts [`compile`](Self::compile) and returns at once.
    pub fn compile_async(
        &self,
        target: &Target,
        kernel: Option<&str>,
        emit: Emit,
    ) -> Task<Compiled> {
        let (program, target, kernel) = (self.clone(), target.clone(), kernel.map(String::from));
        Task::start(self.compiler(), move || program.compile(&target, kernel.as_deref(), emit))
    }
}

impl Kernel {
    /// Starts [`prepare`](Self::prepare) and returns at once. A launch need not wait for the task:
    /// if both need the same code, it is compiled once.
    pub fn prepare_async(&self, launch: Launch) -> Task<()> {
        let kernel = self.clone();
        Task::start(self.module().program.compiler(), move || kernel.prepare(launch))
    }
}

impl<T: Send + 'static> Task<T> {
    fn start(compiler: &Compiler, work: impl FnOnce() -> Result<T> + Send + 'static) -> Self {
        let state = Mutex::new(State::Unfinished(None));
        let shared = Arc::new(Shared { state, finished: Condvar::new() });
        let promise = Promise { shared: Arc::clone(&shared), result: None };
        if let Err(error) = compiler.on_worker(move || promise.keep(work)) {
            *lock(&shared.state) = State::Finished(Some(Err(error)));
        }
        Self { origin: Origin::here(), shared }
    }
}

impl<T> Task<T> {
    /// Whether [`wait`](Self::wait) would return at once.
    pub fn is_finished(&self) -> bool {
        self.origin.check().is_err() || matches!(*lock(&self.shared.state), State::Finished(_))
    }

    /// Blocks until the compilation has ended.
    pub fn wait(self) -> Result<T> {
        self.origin.check().map_err(Error::from_runtime)?;
        let mut state = lock(&self.shared.state);
        loop {
            if let State::Finished(result) = &mut *state {
                return result.take().unwrap_or_else(taken);
            }
            state = self.shared.finished.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
    }
}

impl<T> Future for Task<T> {
    type Output = Result<T>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<T>> {
        self.origin.check().map_err(Error::from_runtime)?;
        match &mut *lock(&self.shared.state) {
            State::Finished(result) => Poll::Ready(result.take().unwrap_or_else(taken)),
            State::Unfinished(waker) => {
                *waker = Some(context.waker().clone());
                Poll::Pending
            }
        }
    }
}

fn taken<T>() -> Result<T> {
    Err(Error::new(ErrorKind::Closed, "the task has given its result already"))
}

impl<T> Promise<T> {
    fn keep(mut self, work: impl FnOnce() -> Result<T>) {
        if Arc::strong_count(&self.shared) > 1 {
            self.result = Some(work());
        }
    }
}

impl<T> Drop for Promise<T> {
    fn drop(&mut self) {
        let lost = || Err(Error::new(ErrorKind::Internal, "a compilation ended with no result"));
        let finished = State::Finished(Some(self.result.take().unwrap_or_else(lost)));
        let before = std::mem::replace(&mut *lock(&self.shared.state), finished);
        self.shared.finished.notify_all();
        if let State::Unfinished(Some(waker)) = before {
            waker.wake();
        }
    }
}

impl<T> fmt::Debug for Task<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Task").field("is_finished", &self.is_finished()).finish()
    }
}
