//! One running `anywarp-compiler`. Whatever it does, the application gets a value or an error.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{ChildStderr, Command, ExitStatus, Stdio};
use std::sync::mpsc::RecvTimeoutError::Timeout;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use anywarp_cache::Cache;
use anywarp_core::limits::EXCEEDED_STATUS;
use anywarp_core::protocol::{self, Greeting, Request, Response};
use anywarp_runtime::Origin;

use super::group::Group;
use super::installation::INSTALL_HINT;
use super::link::{Limits, Link};
use super::{Installation, identity};
use crate::{Error, ErrorKind, Result, lock};

/// How much of the end of its standard error an error message shows.
const STDERR_BYTES: usize = 16 << 10;
/// Bounds on the greeting, which unmask a program that is not the compiler at all.
const GREETING_TIME: Duration = Duration::from_secs(60);
const GREETING_BYTES: u64 = 1024;
/// How long a process that has closed its output gets to finish its last words.
const LAST_WORDS: Duration = Duration::from_secs(2);

/// Gives a quarter of a busy core. With less, a kernel that fills every core would starve the very
/// job that is to speed it up.
const LOW_NICENESS: libc::c_int = 5;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Priority {
    Normal,
    Low,
}

pub(super) type Outcome<T> = std::result::Result<T, Failure>;

pub(super) struct Failure {
    pub error: Error,
    /// Whether something else ended the process, so that another may well do the job.
    pub was_killed: bool,
}

/// Ends a process that another thread is talking to.
pub(super) struct Stopper(Weak<Mutex<Group>>);

pub(super) struct Process {
    origin: Origin,
    path: PathBuf,
    child: Arc<Mutex<Group>>,
    /// Its standard input and output. Unlike a pipe, a socket has time-outs and can be written
    /// without risking `SIGPIPE`.
    socket: UnixStream,
    stderr: Arc<Mutex<VecDeque<u8>>>,
    /// Disconnects when its standard error ends.
    stderr_open: Receiver<()>,
    /// Dropping this lets the thread that started the process end.
    _parent_thread: Sender<()>,
    limits: Limits,
    matches_identity: bool,
}

impl Process {
    /// It must be [greeted](Self::greet) next.
    pub fn start(path: &Path, priority: Priority, limits: Limits) -> Result<Self> {
        let process = Self::spawn(path, priority, limits).map_err(|error| {
            let message = format!("cannot start {}: {error}; {INSTALL_HINT}", path.display());
            Error::new(ErrorKind::Compiler, message)
        })?;
        let pid = lock(&process.child).child.id();
        tracing::debug!(path = %path.display(), pid, "started the compiler");
        Ok(process)
    }

    pub fn greet(mut self, installation: &Installation, cache: &Cache) -> Outcome<Self> {
        let path = installation.path.display();
        let theirs = self.converse(self.limits.time.min(GREETING_TIME), receive_greeting)?;
        let ours = Greeting::current();
        if theirs != ours {
            let message = format!(
                "{path} is from anywarp {} (protocol {}), but this is anywarp {} (protocol {}); \
                 {INSTALL_HINT}",
                theirs.release, theirs.protocol, ours.release, ours.protocol
            );
            return Err(Error::new(ErrorKind::Compiler, message).into());
        }
        let identity = identity::of_program(&installation.path, cache);
        self.matches_identity = identity.is_ok_and(|it| it == installation.identity);
        Ok(self)
    }

    /// False if the compiler was replaced after its identity went into the keys, in which case its
    /// results must not be stored under them.
    pub fn matches_identity(&self) -> bool {
        self.matches_identity
    }

    /// A process that was killed while it was idle is no reason to fail a job.
    pub fn if_running(self) -> Option<Self> {
        let is_running = lock(&self.child).is_running();
        is_running.then_some(self)
    }

    pub fn stopper(&self) -> Stopper {
        Stopper(Arc::downgrade(&self.child))
    }

    /// After an error the process has ended.
    pub fn ask(&mut self, request: &Request) -> Outcome<Response> {
        let response = self.converse(self.limits.time, |link| {
            protocol::send(link, request)?;
            protocol::receive(link)
        })?;
        // What it said about this job would not explain a later crash.
        lock(&self.stderr).clear();
        Ok(response)
    }

    fn spawn(path: &Path, priority: Priority, limits: Limits) -> io::Result<Self> {
        let (socket, theirs) = UnixStream::pair()?;
        let command = command(path, priority, theirs.into())?;
        let stderr = Arc::new(Mutex::new(VecDeque::new()));
        let (report_child, child) = mpsc::channel();
        let (stderr_ends, stderr_open) = mpsc::channel();
        let (parent_thread, released) = mpsc::channel();
        let tail = Arc::clone(&stderr);
        // Linux sends the parent-death signal when the *thread* that made the child ends, so that
        // must be a thread of ours.
        std::thread::Builder::new().name("anywarp-child".into()).spawn(move || {
            // The command holds the child's end of the socket, so it must not outlive this line.
            let mut child = Group::spawn(command);
            let pipe = child.as_mut().ok().and_then(|group| group.child.stderr.take());
            _ = report_child.send(child);
            pipe.into_iter().for_each(|pipe| keep_tail(pipe, &tail));
            drop(stderr_ends);
            _ = released.recv();
        })?;
        Ok(Self {
            origin: Origin::here(),
            path: path.to_owned(),
            child: Arc::new(Mutex::new(child.recv().map_err(io::Error::other)??)),
            socket,
            stderr,
            stderr_open,
            _parent_thread: parent_thread,
            limits,
            matches_identity: false,
        })
    }

    fn converse<T>(
        &mut self,
        time: Duration,
        talk: impl FnOnce(&mut Link) -> io::Result<T>,
    ) -> Outcome<T> {
        let (pid, limits) = (lock(&self.child).child.id(), Limits { time, ..self.limits });
        talk(&mut Link::new(&self.socket, pid, limits)).map_err(|error| self.end(&error, limits))
    }

    /// Stops the process, and says why the conversation failed.
    fn end(&mut self, error: &io::Error, limits: Limits) -> Failure {
        use io::ErrorKind::{
            BrokenPipe, ConnectionReset, QuotaExceeded, TimedOut, UnexpectedEof, WouldBlock,
        };
        let hung_up = matches!(error.kind(), UnexpectedEof | BrokenPipe | ConnectionReset);
        let has_ended = hung_up && self.stderr_open.recv_timeout(LAST_WORDS) != Err(Timeout);
        let status = lock(&self.child).stop();
        _ = self.stderr_open.recv_timeout(LAST_WORDS);
        lock(&self.child).remove_temporary_files();
        let words = String::from_utf8_lossy(lock(&self.stderr).make_contiguous()).into_owned();
        let exceeded = |message| Failure::from(Error::new(ErrorKind::Limit, message));
        let problem = match (error.kind(), status) {
            (TimedOut | WouldBlock, _) => {
                format!("gave no answer within {:?}, and was stopped", limits.time)
            }
            (QuotaExceeded, _) => {
                return exceeded(format!(
                    "compiling needs more memory than the limit of {} MiB; ANYWARP_COMPILE_BYTES \
                     or the option `compile_bytes` sets another",
                    limits.bytes >> 20
                ));
            }
            (_, Some(status)) if hung_up && status.code() == Some(EXCEEDED_STATUS) => {
                return exceeded(words.lines().last().unwrap_or_default().into());
            }
            (_, Some(status)) if hung_up => format!("crashed ({status})"),
            _ if hung_up => "crashed".into(),
            _ => format!("gave an answer that cannot be read ({error})"),
        };
        let mut message = format!("the compiler {} {problem}", self.path.display());
        if !words.trim().is_empty() {
            message = format!("{message}:\n{}", words.trim_end());
        }
        // The compiler turns its own faults into an exit, with a line about them.
        let was_killed = has_ended && status.map_or(words.is_empty(), is_from_outside);
        Failure { error: Error::new(ErrorKind::Compiler, message), was_killed }
    }
}

/// A fault's signal counts too: it ends the compiler only at the moments when that has no handler to
/// tell who sent it, such as its start.
fn is_from_outside(status: ExitStatus) -> bool {
    let own = [libc::SIGSYS, libc::SIGXCPU, libc::SIGXFSZ];
    status.signal().is_some_and(|signal| !own.contains(&signal))
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, was_killed: false }
    }
}

impl Stopper {
    pub fn has_process(&self) -> bool {
        self.0.strong_count() > 0
    }

    pub fn stop(&self) {
        if let Some(group) = self.0.upgrade() {
            let mut group = lock(&group);
            group.stop();
            // The application may exit before the thread that was talking to it gets to this.
            group.remove_temporary_files();
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // A forked child has only a copy of this handle; the process still serves its parent.
        if self.origin.check().is_ok() {
            lock(&self.child).stop();
        }
    }
}

fn receive_greeting(link: &mut Link) -> io::Result<Greeting> {
    let mut length = [0; 8];
    link.read_exact(&mut length)?;
    if u64::from_le_bytes(length) > GREETING_BYTES {
        return Err(io::Error::other("it is not anywarp-compiler's greeting"));
    }
    protocol::receive(&mut length.as_slice().chain(link))
}

fn command(path: &Path, priority: Priority, socket: OwnedFd) -> io::Result<Command> {
    let mut command = Command::new(path);
    // In a group of its own it is spared a Ctrl-C that the application survives.
    command.stdin(socket.try_clone()?).stdout(socket).stderr(Stdio::piped()).process_group(0);
    let application = std::process::id();
    let prepare = move || {
        // SAFETY: none of the calls touches memory.
        let parent = unsafe {
            // An idle compiler ends with its input, but a busy or hung one needs this to end with us.
            #[cfg(target_os = "linux")]
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong);
            if priority == Priority::Low {
                libc::nice(LOW_NICENESS);
            }
            libc::getppid()
        };
        if parent as u32 == application { Ok(()) } else { Err(io::ErrorKind::Other.into()) }
    };
    // SAFETY: the closure makes only system calls, and does not allocate.
    unsafe { command.pre_exec(prepare) };
    Ok(command)
}

/// Drains the pipe, so that the compiler never blocks on it.
fn keep_tail(pipe: ChildStderr, tail: &Mutex<VecDeque<u8>>) {
    let mut pipe = BufReader::new(pipe);
    let mut line = Vec::new();
    while pipe.by_ref().take(STDERR_BYTES as u64).read_until(b'\n', &mut line).is_ok_and(|n| n > 0)
    {
        tracing::debug!("compiler: {}", String::from_utf8_lossy(&line).trim_end());
        let mut tail = lock(tail);
        tail.extend(line.drain(..));
        let excess = tail.len().saturating_sub(STDERR_BYTES);
        tail.drain(..excess);
    }
}
