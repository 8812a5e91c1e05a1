//! The thread on which the clients run.
//!
//! Callers wait on a plain channel, so they may be inside an asynchronous runtime of their own, and
//! their time-out holds even when a system call hangs, as on a dead NFS server.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use tokio::runtime::{Builder, Handle};
use tokio::sync::{OnceCell, oneshot};

use super::connection::{Answer, Connection, Request};
use super::failure::Failure;
use crate::shared::Address;

/// A request that fails in a way that may pass is sent this often.
const TRIES: u32 = 3;
const PAUSE: Duration = Duration::from_millis(20);
/// A write has a second more for each so many bytes.
const BYTES_PER_SECOND: usize = 1 << 20;

pub(super) struct Session {
    /// Dropping the sender ends the thread.
    runtime: Option<(Handle, oneshot::Sender<()>)>,
    remote: Arc<Remote>,
    pid: u32,
}

struct Remote {
    address: Address,
    connection: OnceCell<Connection>,
}

impl Session {
    pub fn start(address: Address) -> Result<Self, Failure> {
        let (stop, stopped) = oneshot::channel();
        let (report, started) = mpsc::channel();
        let serve = move || {
            block_signals();
            match Builder::new_current_thread().thread_name("anywarp-shared").enable_all().build() {
                Err(error) => _ = report.send(Err(error)),
                Ok(runtime) => {
                    _ = report.send(Ok(runtime.handle().clone()));
                    _ = runtime.block_on(stopped);
                    runtime.shutdown_background();
                }
            }
        };
        let thread = std::thread::Builder::new().name("anywarp-shared".into());
        thread.spawn(serve).map_err(Failure::outage)?;
        let handle = started.recv().map_err(Failure::outage)?.map_err(Failure::outage)?;
        tracing::debug!(%address, "opening the shared cache");
        let remote = Arc::new(Remote { address, connection: OnceCell::new() });
        Ok(Self { runtime: Some((handle, stop)), remote, pid: std::process::id() })
    }

    pub fn ask(&self, name: &str, request: Request) -> Result<Answer, Failure> {
        let more = Duration::from_secs((request.bytes() / BYTES_PER_SECOND) as u64);
        let timeout = self.remote.address.timeout + more;
        let (remote, name) = (Arc::clone(&self.remote), name.to_owned());
        let (reply, answer) = mpsc::channel();
        if let Some((handle, _)) = &self.runtime {
            handle.spawn(async move { _ = reply.send(remote.ask(&name, &request).await) });
        }
        // After an outage the session is dropped, and its requests with it.
        answer.recv_timeout(timeout).unwrap_or_else(|error| match error {
            mpsc::RecvTimeoutError::Timeout => {
                Err(Failure::outage(format_args!("it gave no answer within {timeout:?}")))
            }
            mpsc::RecvTimeoutError::Disconnected => Err(Failure::outage("its client has stopped")),
        })
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // A forked child shares the runtime's descriptors with its parent, and lacks its thread.
        if self.pid != std::process::id() {
            std::mem::forget((self.runtime.take(), Arc::clone(&self.remote)));
        }
    }
}

impl Remote {
    async fn ask(&self, name: &str, request: &Request) -> Result<Answer, Failure> {
        let mut tries = 0;
        loop {
            let opened = self.connection.get_or_try_init(|| Connection::open(&self.address)).await;
            let error = match opened {
                Err(error) => error,
                Ok(connection) => match connection.ask(name, request).await {
                    Ok(answer) => return Ok(answer),
                    Err(error) => error,
                },
            };
            tries += 1;
            if !error.is_temporary() || tries == TRIES {
                // A store that is full or refuses writes still serves what it has.
                let is_read = matches!(request, Request::Read);
                let connection = self.connection.get();
                let is_outage = connection.is_none() || is_read && error.is_temporary();
                let secrets =
                    connection.map_or_else(|| self.address.secrets(), Connection::secrets);
                return Err(Failure::of(&error, is_outage, &secrets));
            }
            tokio::time::sleep(PAUSE).await;
        }
    }
}

/// A closed socket or `ulimit -f` must be an error, whatever the application does on these signals.
/// The threads that this one starts inherit the mask.
fn block_signals() {
    let mut signals = std::mem::MaybeUninit::uninit();
    // SAFETY: the set is initialised by the first call, and outlives the others.
    unsafe {
        libc::sigemptyset(signals.as_mut_ptr());
        libc::sigaddset(signals.as_mut_ptr(), libc::SIGPIPE);
        libc::sigaddset(signals.as_mut_ptr(), libc::SIGXFSZ);
        libc::pthread_sigmask(libc::SIG_BLOCK, signals.as_ptr(), std::ptr::null_mut());
    }
}
