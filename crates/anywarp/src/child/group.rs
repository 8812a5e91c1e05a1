//! A compiler process with the tools that it has started, and their temporary files.

use std::ffi::OsString;
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus};
use std::{env, fs, io};

use anywarp_core::scratch;

pub(super) struct Group {
    /// The leader. Only [`stop`](Self::stop) reaps it, so until then its id names this group.
    pub child: Child,
    scratch: (PathBuf, OsString),
    /// Set once it has been reaped. An application that ignores `SIGCHLD` gets no status.
    ending: Option<Option<ExitStatus>>,
}

impl Group {
    /// The command must make a process group.
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        let prefix = format!("anywarp-{:016x}-", RandomState::new().hash_one(std::process::id()));
        let parent = std::path::absolute(env::temp_dir()).unwrap_or_default();
        let child = command.env(scratch::VARIABLE, &prefix).spawn()?;
        Ok(Self { child, scratch: (parent, prefix.into()), ending: None })
    }

    pub fn is_running(&self) -> bool {
        self.peek() == Some(true)
    }

    /// Kills all of it. A leader that is already exiting keeps its status.
    pub fn stop(&mut self) -> Option<ExitStatus> {
        if self.peek().is_some() {
            // SAFETY: the leader has not been reaped, so its id still names its own group.
            unsafe { libc::killpg(self.child.id() as libc::pid_t, libc::SIGKILL) };
            _ = self.child.kill();
        }
        *self.ending.get_or_insert_with(|| self.child.wait().ok())
    }

    /// Only a group that was stopped in the middle of a job has any.
    pub fn remove_temporary_files(&self) {
        scratch::remove(&self.scratch.0, &self.scratch.1);
    }

    /// Whether the leader is running. `None` once it has been reaped, by us or by the system.
    fn peek(&self) -> Option<bool> {
        let flags = libc::WEXITED | libc::WNOHANG | libc::WNOWAIT;
        // SAFETY: zeros are valid details, and their process id stays 0 unless the child has ended.
        unsafe {
            let mut details: libc::siginfo_t = std::mem::zeroed();
            let is_ours = self.ending.is_none()
                && libc::waitid(libc::P_PID, self.child.id(), &mut details, flags) == 0;
            is_ours.then(|| details.si_pid() == 0)
        }
    }
}

/// The memory that a process and its descendants hold, less their programs' own pages. It is 0 where
/// there is no `/proc`.
pub(super) fn resident_bytes(pid: u32) -> u64 {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
    let kib = |line: &str| {
        let value = line.strip_prefix("RssAnon:").or_else(|| line.strip_prefix("VmSwap:"))?;
        value.trim_end_matches("kB").trim().parse::<u64>().ok()
    };
    let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let children: String =
        threads.filter_map(|it| fs::read_to_string(it.path().join("children")).ok()).collect();
    let children = children.split_whitespace().filter_map(|pid| pid.parse().ok());
    1024 * status.lines().filter_map(kib).sum::<u64>() + children.map(resident_bytes).sum::<u64>()
}
