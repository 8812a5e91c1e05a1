//! The shared tier as a [`Store`]: no request outlasts its time-out, and all faults are one warning.

mod connection;
mod failure;
mod http;
mod redis;
mod s3;
mod session;
mod tls;

use std::io;
use std::sync::{Arc, Mutex, Once};
use std::time::{Duration, Instant};

use super::Address;
use crate::lock;
use crate::store::Store;
use connection::{Answer, Request};
use failure::Failure;
use session::Session;

/// How long a store that is dead or stalled is left alone. docs/cache.md states it.
const REST: Duration = Duration::from_secs(60);

pub(super) struct Client {
    address: Address,
    state: Mutex<State>,
    warning: Once,
}

enum State {
    Unused,
    Open(Arc<Session>),
    Resting { since: Instant },
}

impl Client {
    pub fn new(address: Address) -> Self {
        Self { address, state: Mutex::new(State::Unused), warning: Once::new() }
    }

    fn ask(&self, name: &str, request: Request) -> io::Result<Answer> {
        let session = self.session().ok_or(io::ErrorKind::NotConnected)?;
        session.and_then(|session| session.ask(name, request)).map_err(|failure| {
            if failure.is_outage {
                *lock(&self.state) = State::Resting { since: Instant::now() };
            }
            let (address, error) = (&self.address, failure.message);
            tracing::debug!(name, "a request to the shared cache failed: {error}");
            self.warning
                .call_once(|| tracing::warn!("cannot use the shared cache {address}: {error}"));
            io::ErrorKind::Other.into()
        })
    }

    /// `None` during a rest.
    fn session(&self) -> Option<Result<Arc<Session>, Failure>> {
        let mut state = lock(&self.state);
        match &*state {
            State::Open(session) => Some(Ok(Arc::clone(session))),
            State::Resting { since } if since.elapsed() < REST => None,
            _ => {
                let started = Session::start(self.address.clone()).map(Arc::new);
                Some(started.inspect(|session| *state = State::Open(Arc::clone(session))))
            }
        }
    }
}

impl Store for Client {
    fn read(&self, name: &str) -> io::Result<Option<Vec<u8>>> {
        self.ask(name, Request::Read).map(|answer| match answer {
            Answer::Bytes(bytes) => Some(bytes),
            Answer::Done | Answer::Absent | Answer::Taken => None,
        })
    }

    fn write(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        self.ask(name, Request::Write(bytes.to_vec().into())).map(drop)
    }

    fn create(&self, name: &str, bytes: &[u8]) -> io::Result<bool> {
        self.ask(name, Request::Create(bytes.to_vec().into())).map(|it| matches!(it, Answer::Done))
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        self.ask(name, Request::Remove).map(drop)
    }
}
