//! What a lease says: who holds it, and that they are still there.

use std::hash::{BuildHasher, RandomState};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use anywarp_core::Digest;
use serde::{Deserialize, Serialize};

/// A stamp this old is given up at first sight. Clocks that differ by more cost a second compile.
const EXPIRED_AFTER: Duration = Duration::from_secs(300);

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Holder {
    /// Random, but a forked child has its parent's.
    program: u64,
    pid: u32,
    /// Equal where process ids mean the same, and `None` where that cannot be told.
    machine: Option<Digest>,
    /// Tells one process's leases apart.
    serial: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Stamp {
    pub holder: Holder,
    /// Makes each stamp differ from the last.
    beat: u64,
    written: Duration,
}

impl Holder {
    pub fn new() -> Self {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        let (program, machine) = here();
        let serial = SERIAL.fetch_add(1, Ordering::Relaxed);
        Self { program, pid: std::process::id(), machine, serial }
    }

    pub fn stamp(self, beat: u64) -> Vec<u8> {
        let stamp = Stamp { holder: self, beat, written: now() };
        postcard::to_stdvec(&stamp).unwrap_or_default()
    }

    pub fn is_this_process(&self) -> bool {
        self.program == here().0 && self.pid == std::process::id()
    }

    fn has_ended(&self) -> bool {
        let is_here = self.machine.is_some() && self.machine == here().1;
        let Some(pid @ 1..) = libc::pid_t::try_from(self.pid).ok().filter(|_| is_here) else {
            return false;
        };
        // SAFETY: signal 0 only asks whether the process exists.
        let is_gone = unsafe { libc::kill(pid, 0) } != 0
            && std::io::Error::last_os_error().raw_os_error() == Some(libc::ESRCH);
        // Its state follows its name, which is in parentheses.
        let is_zombie = |stat: Vec<u8>| {
            stat.rsplit(|&byte| byte == b')').next().is_some_and(|rest| rest.starts_with(b" Z"))
        };
        is_gone || std::fs::read(format!("/proc/{pid}/stat")).is_ok_and(is_zombie)
    }
}

impl Stamp {
    pub fn read(bytes: &[u8]) -> Option<Self> {
        postcard::from_bytes(bytes).ok()
    }

    /// Whether there is no need to wait and see if another stamp follows.
    pub fn is_abandoned(&self) -> bool {
        now().saturating_sub(self.written) > EXPIRED_AFTER || self.holder.has_ended()
    }
}

fn now() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

fn here() -> (u64, Option<Digest>) {
    static PROGRAM: OnceLock<u64> = OnceLock::new();
    // A forked child may be in another namespace, so this is read each time.
    let machine = || {
        let boot = std::fs::read("/proc/sys/kernel/random/boot_id").ok()?;
        let namespace = std::fs::read_link("/proc/self/ns/pid").ok()?;
        Digest::of_value(&(boot, namespace.as_os_str())).ok()
    };
    (*PROGRAM.get_or_init(|| RandomState::new().hash_one(now())), machine())
}
