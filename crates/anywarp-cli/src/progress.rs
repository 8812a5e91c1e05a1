//! A bar on standard error while a long compile runs, if that is a terminal.
//!
//! It counts the compiler's jobs. A short compile draws nothing, and off a terminal no thread starts.

use std::fmt::Display;
use std::io::{self, IsTerminal};
use std::sync::{Condvar, Mutex, MutexGuard, Once, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use anywarp::Compiler;
use indicatif::{ProgressBar, ProgressStyle};

const SHOWN_AFTER: Duration = Duration::from_millis(500);
const REDRAWN_EVERY: Duration = Duration::from_millis(100);
const TEMPLATE: &str = "{spinner:.cyan} [{bar:24.cyan}] {pos}/{len} {elapsed} compiling {wide_msg}";

static WORK: Mutex<Option<Work>> = Mutex::new(None);
static BEGUN: Condvar = Condvar::new();

struct Work {
    compiler: Compiler,
    subject: String,
    started: Instant,
    /// The compiler's count of jobs at the start, and as expected at the end.
    jobs: (u64, u64),
    bar: Option<ProgressBar>,
}

/// The bar goes when this is dropped. There is one at a time.
#[must_use]
pub struct Progress(());

/// `jobs` is an estimate: hits are not counted, and the bar grows if there are more.
pub fn begin(compiler: &Compiler, subject: impl Display, jobs: usize) -> Progress {
    static PAINTER: Once = Once::new();
    if io::stderr().is_terminal() {
        let before = compiler.compilations();
        *work() = Some(Work {
            compiler: compiler.clone(),
            subject: subject.to_string(),
            started: Instant::now(),
            jobs: (before, before + jobs as u64),
            bar: None,
        });
        BEGUN.notify_one();
        // Without the thread there is only no bar.
        PAINTER.call_once(|| drop(thread::Builder::new().spawn(paint)));
    }
    Progress(())
}

/// Takes the bar off the terminal while `write` runs.
pub fn aside<R>(write: impl FnOnce() -> R) -> R {
    let bar = work().as_ref().and_then(|work| work.bar.clone());
    match bar {
        Some(bar) => bar.suspend(write),
        None => write(),
    }
}

impl Progress {
    /// A new estimate of the jobs that remain.
    pub fn expect_more(&self, jobs: usize) {
        if let Some(work) = &mut *work() {
            work.jobs.1 = work.compiler.compilations() + jobs as u64;
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        let work = work().take();
        work.into_iter().filter_map(|work| work.bar).for_each(|bar| bar.finish_and_clear());
    }
}

impl Work {
    fn draw(&mut self) {
        let bar = self.bar.get_or_insert_with(|| {
            let style = ProgressStyle::with_template(TEMPLATE);
            let style =
                style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> ");
            let bar = ProgressBar::new(1).with_style(style).with_elapsed(self.started.elapsed());
            bar.with_message(self.subject.clone())
        });
        // A job is counted as it starts.
        let begun = self.compiler.compilations() - self.jobs.0;
        bar.update(|state| {
            state.set_len(begun.max(self.jobs.1 - self.jobs.0));
            state.set_pos(begun.saturating_sub(1));
        });
    }
}

fn paint() {
    let mut slot = work();
    loop {
        slot = BEGUN.wait_while(slot, |it| it.is_none()).unwrap_or_else(PoisonError::into_inner);
        slot.iter_mut().filter(|work| work.started.elapsed() >= SHOWN_AFTER).for_each(Work::draw);
        slot = BEGUN.wait_timeout(slot, REDRAWN_EVERY).unwrap_or_else(PoisonError::into_inner).0;
    }
}

fn work() -> MutexGuard<'static, Option<Work>> {
    WORK.lock().unwrap_or_else(PoisonError::into_inner)
}
