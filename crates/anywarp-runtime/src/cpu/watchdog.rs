//! Stopping a launch: when asked, or when its time is up.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anywarp_core::cpu_abi::{self, CANCELLED, TIMED_OUT};

use crate::{Error, Origin};

/// Holds the fault record that a device's launches use in turn. Running code looks at it, so
/// writing a site there stops the launch.
pub(super) struct Watchdog {
    shared: Arc<Shared>,
    limit: Option<Duration>,
    origin: Origin,
}

/// On cache lines that nothing else is written to during a launch.
#[derive(Default)]
#[repr(align(128))]
struct Shared {
    fault: cpu_abi::Fault,
    alarm: Mutex<Alarm>,
    changed: Condvar,
}

#[derive(Default)]
struct Alarm {
    deadline: Option<Instant>,
    /// Whether the thread waits with no timeout, and so must be woken for a new deadline.
    is_idle: bool,
    is_dismissed: bool,
}

impl Watchdog {
    /// Starts a thread only if there is a limit.
    pub fn new(limit: Option<Duration>) -> Result<Self, Error> {
        let shared = Arc::<Shared>::default();
        if limit.is_some() {
            let (theirs, builder) = (Arc::clone(&shared), std::thread::Builder::new());
            let spawned = builder.name("anywarp-watchdog".into()).spawn(move || theirs.watch());
            spawned.map_err(|cause| Error::NoThread(cause.into()))?;
        }
        Ok(Self { shared, limit, origin: Origin::here() })
    }

    /// Only touches an atomic.
    pub fn cancel(&self) {
        self.shared.stop(CANCELLED);
    }

    /// Gives `launch` a clear record, and returns what it then holds. Calls must take turns.
    pub fn guard(&self, launch: impl FnOnce(&cpu_abi::Fault)) -> Result<cpu_abi::Fault, Error> {
        let fault = &self.shared.fault;
        fault.site.store(0, Relaxed);
        if let Some(limit) = self.limit {
            let mut alarm = self.shared.alarm();
            alarm.deadline = Instant::now().checked_add(limit);
            alarm.is_idle.then(|| self.shared.changed.notify_one());
        }
        launch(fault);
        if self.limit.is_some() {
            self.shared.alarm().deadline = None;
        }
        match fault.site.load(Relaxed) {
            CANCELLED => Err(Error::Cancelled(None)),
            TIMED_OUT => Err(Error::Cancelled(self.limit)),
            site => {
                let [block, thread] = [&fault.block, &fault.thread]
                    .map(|index| index.each_ref().map(|it| it.load(Relaxed).into()));
                Ok(cpu_abi::Fault { site: site.into(), block, thread })
            }
        }
    }
}

impl Shared {
    fn alarm(&self) -> MutexGuard<'_, Alarm> {
        self.alarm.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn stop(&self, reason: u32) {
        _ = self.fault.site.compare_exchange(0, reason, Relaxed, Relaxed);
    }

    /// Deadlines only move later, so a launch need not wake a thread that waits for an earlier one.
    fn watch(&self) {
        let mut alarm = self.alarm();
        while !alarm.is_dismissed {
            let now = Instant::now();
            if alarm.deadline.take_if(|deadline| *deadline <= now).is_some() {
                self.stop(TIMED_OUT);
            }
            alarm.is_idle = alarm.deadline.is_none();
            let left = alarm.deadline.map_or(Duration::MAX, |deadline| deadline - now);
            alarm =
                self.changed.wait_timeout(alarm, left).unwrap_or_else(PoisonError::into_inner).0;
        }
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        if self.limit.is_some() && self.origin.check().is_ok() {
            self.shared.alarm().is_dismissed = true;
            self.shared.changed.notify_one();
        }
    }
}
