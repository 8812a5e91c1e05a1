//! A lease that this process holds. A thread stamps it, and gives it back.

use std::io;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::Place;
use super::stamp::Holder;
use crate::lock;

const BEAT: Duration = Duration::from_secs(1);
/// How long a lease is kept while no work is done under it. docs/cache.md states it.
const LINGER: Duration = Duration::from_secs(3);

/// Given back when it is dropped, or once it has been idle for [`LINGER`].
pub(crate) struct Lease {
    shared: Arc<(Mutex<State>, Condvar)>,
    keeper: Option<JoinHandle<()>>,
    pid: u32,
}

/// Keeps a lease from being idle.
pub(crate) struct Work(Arc<Lease>);

struct State {
    works: usize,
    idle_since: Instant,
    has_ended: bool,
}

impl Lease {
    /// `place` has just been stamped for `holder`.
    pub(super) fn keep(place: Place, holder: Holder) -> io::Result<Work> {
        let state = State { works: 1, idle_since: Instant::now(), has_ended: false };
        let shared = Arc::new((Mutex::new(state), Condvar::new()));
        let (theirs, their_place) = (Arc::clone(&shared), place.clone());
        let keeper = std::thread::Builder::new()
            .name("anywarp-lease".into())
            .spawn(move || stamp_until_it_ends(&their_place, holder, &theirs))
            .inspect_err(|_| _ = place.store.remove(&place.name))?;
        Ok(Work(Arc::new(Self { shared, keeper: Some(keeper), pid: std::process::id() })))
    }

    /// `None` if it has been given back.
    pub fn resume(self: &Arc<Self>) -> Option<Work> {
        let mut state = lock(&self.shared.0);
        (!state.has_ended).then(|| {
            state.works += 1;
            Work(Arc::clone(self))
        })
    }

    pub fn has_ended(&self) -> bool {
        lock(&self.shared.0).has_ended
    }
}

impl Work {
    pub fn lease(&self) -> Arc<Lease> {
        Arc::clone(&self.0)
    }
}

impl Drop for Work {
    fn drop(&mut self) {
        let mut state = lock(&self.0.shared.0);
        state.works -= 1;
        state.idle_since = Instant::now();
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        // A forked child has neither the lease nor the thread.
        if self.pid != std::process::id() {
            return std::mem::forget(self.keeper.take());
        }
        lock(&self.shared.0).has_ended = true;
        self.shared.1.notify_all();
        // The application may exit next, and others would wait for a stamp that never comes.
        _ = self.keeper.take().map(JoinHandle::join);
    }
}

fn stamp_until_it_ends(place: &Place, holder: Holder, (state, ended): &(Mutex<State>, Condvar)) {
    for beat in 1.. {
        let waited = ended.wait_timeout_while(lock(state), BEAT, |state| !state.has_ended);
        let (mut guard, _) = waited.unwrap_or_else(PoisonError::into_inner);
        guard.has_ended |= guard.works == 0 && guard.idle_since.elapsed() >= LINGER;
        let has_ended = guard.has_ended;
        drop(guard);
        // Another has taken over if this process was stopped for long.
        if place.holder().is_some_and(|current| current != holder) {
            break;
        }
        if has_ended {
            _ = place.store.remove(&place.name);
            break;
        }
        _ = place.store.write(&place.name, &holder.stamp(beat));
    }
    lock(state).has_ended = true;
}
