//! Noticing a fork, without a system call on every launch.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use crate::Error;

/// Grows in the child at every fork.
static GENERATION: AtomicU64 = AtomicU64::new(0);
static WATCHING: AtomicBool = AtomicBool::new(false);

/// The process that made a handle. A forked child has the handle's memory, but none of its threads.
#[derive(Clone, Copy, Debug)]
pub struct Origin {
    generation: u64,
}

impl Origin {
    pub fn here() -> Self {
        extern "C" fn in_child() {
            GENERATION.fetch_add(1, Ordering::Relaxed);
        }
        // Racing threads may each register, which is harmless; a `Once` could be mid-call at a fork.
        if !WATCHING.load(Ordering::Acquire) {
            // SAFETY: the handler only touches an atomic, which is allowed after a fork.
            let status = unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
            WATCHING.store(status == 0, Ordering::Release);
        }
        Self { generation: GENERATION.load(Ordering::Relaxed) }
    }

    pub fn check(self) -> Result<(), Error> {
        let same = self.generation == GENERATION.load(Ordering::Relaxed);
        if same { Ok(()) } else { Err(Error::Forked) }
    }
}
