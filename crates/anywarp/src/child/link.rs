//! The socket to a compiler process, with limits on that process while we wait for it.

use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use super::group;

/// How often a job's memory is looked at. Most jobs end sooner.
const LOOK_EVERY: Duration = Duration::from_millis(100);

/// On one job.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub time: Duration,
    pub bytes: u64,
}

/// Past a limit, it fails with `TimedOut` or `WouldBlock`, or with `QuotaExceeded` for memory.
pub(super) struct Link<'a> {
    socket: &'a UnixStream,
    pid: u32,
    start: Instant,
    limits: Limits,
}

impl<'a> Link<'a> {
    pub fn new(socket: &'a UnixStream, pid: u32, limits: Limits) -> Self {
        Self { socket, pid, start: Instant::now(), limits }
    }

    fn time_left(&self) -> io::Result<Duration> {
        let left = self.limits.time.saturating_sub(self.start.elapsed());
        if left.is_zero() { Err(io::ErrorKind::TimedOut.into()) } else { Ok(left) }
    }
}

impl Read for Link<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        use io::ErrorKind::{Interrupted, QuotaExceeded, WouldBlock};
        loop {
            self.socket.set_read_timeout(Some(self.time_left()?.min(LOOK_EVERY)))?;
            match self.socket.read(bytes) {
                // A profiler's signals may come too often for the time-out ever to pass.
                Err(error) if matches!(error.kind(), WouldBlock | Interrupted) => {}
                result => return result,
            }
            if group::resident_bytes(self.pid) > self.limits.bytes {
                return Err(QuotaExceeded.into());
            }
        }
    }
}

impl Write for Link<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.socket.set_write_timeout(Some(self.time_left()?))?;
        let socket = self.socket.as_raw_fd();
        // SAFETY: the descriptor is open, and the pointer and length are those of `bytes`.
        let sent =
            unsafe { libc::send(socket, bytes.as_ptr().cast(), bytes.len(), libc::MSG_NOSIGNAL) };
        usize::try_from(sent).map_err(|_| io::Error::last_os_error())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
