//! The disk tier: one file per entry, `KEY.KIND`, in one directory.
//!
//! A file is written under a unique name and then renamed. Nothing is synced, since an entry's tag
//! catches what a power cut leaves. Its modification time is that of its last use.

mod eviction;
mod listing;
mod tally;

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::time::SystemTime;

use tempfile::NamedTempFile;

use crate::entry::Kind;
use crate::store::Store;
use listing::{PARTIAL, Role};
pub(crate) use tally::Outcome;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub units: u64,
    pub images: u64,
    /// The device runtime library is one.
    pub libraries: u64,
    /// Includes aliases, records, and the files of writers that were killed.
    pub bytes: u64,
    pub disk_hits: u64,
    pub shared_hits: u64,
    pub misses: u64,
}

#[derive(Debug)]
pub struct Disk {
    directory: PathBuf,
    most_bytes: u64,
    write_warning: Once,
}

impl Disk {
    /// The directory is created at the first write.
    pub fn new(directory: PathBuf, most_bytes: u64) -> Self {
        Self { directory, most_bytes, write_warning: Once::new() }
    }

    pub fn directory(&self) -> &Path {
        &self.directory
    }

    pub fn most_bytes(&self) -> u64 {
        self.most_bytes
    }

    pub fn usage(&self) -> io::Result<Usage> {
        self.visit_own_files(|_| Ok(()))
    }

    /// Deletes only files that bear the names this cache gives, and returns what they held.
    pub fn clear(&self) -> io::Result<Usage> {
        self.visit_own_files(|path| fs::remove_file(path))
    }

    /// Reads an entry, and makes it the most recently used.
    pub(crate) fn fetch(&self, name: &str) -> io::Result<Option<Vec<u8>>> {
        let Some((file, bytes)) = self.read_trusted(name)? else { return Ok(None) };
        // A directory that cannot be written is never evicted from either.
        _ = file.set_modified(SystemTime::now());
        Ok(Some(bytes))
    }

    /// Writes an entry, and evicts others if that takes the directory past its limit.
    pub(crate) fn keep(&self, name: &str, bytes: &[u8]) {
        let size = bytes.len() as u64;
        if !eviction::fits(size, self.most_bytes) {
            return tracing::info!(name, size, "an entry is larger than the whole cache may be");
        }
        if self.write(name, bytes).is_ok() {
            _ = self.warn_of(eviction::account(&self.directory, size, self.most_bytes));
        }
    }

    pub(crate) fn count(&self, outcome: Outcome) {
        // A read-only cache serves its hits without a word.
        _ = tally::add(&self.directory, outcome);
    }

    /// Entries hold native code, so one that another user could have written is refused.
    fn read_trusted(&self, name: &str) -> io::Result<Option<(File, Vec<u8>)>> {
        use io::ErrorKind::{NotADirectory, NotFound};
        // Without the flag, opening a named pipe would wait for a writer.
        let opened = File::options()
            .read(true)
            .custom_flags(libc::O_NONBLOCK)
            .open(self.directory.join(name));
        let mut file = match opened {
            Err(error) if matches!(error.kind(), NotFound | NotADirectory) => return Ok(None),
            opened => opened?,
        };
        let metadata = file.metadata()?;
        // SAFETY: `geteuid` has no preconditions.
        let trusted_owners = [unsafe { libc::geteuid() }, 0];
        if !metadata.is_file() || !trusted_owners.contains(&metadata.uid()) {
            return Err(io::Error::other("it is not a file that this user or root owns"));
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        Ok(Some((file, bytes)))
    }

    /// The file has mode 0600, and is removed unless it is given its name.
    fn write_partial(&self, name: &str, bytes: &[u8]) -> io::Result<NamedTempFile> {
        check_file_size_limit(bytes.len() as u64)?;
        DirBuilder::new().recursive(true).mode(0o700).create(&self.directory)?;
        let mut file = tempfile::Builder::new()
            .prefix(&format!("{name}."))
            .suffix(PARTIAL)
            .tempfile_in(&self.directory)?;
        file.write_all(bytes)?;
        // The file system's own clock is coarser than the one that hits use, or a server's.
        _ = file.as_file().set_modified(SystemTime::now());
        Ok(file)
    }

    fn warn_of<T>(&self, result: io::Result<T>) -> io::Result<T> {
        result.inspect_err(|error| {
            let directory = self.directory.display();
            self.write_warning
                .call_once(|| tracing::warn!(%directory, %error, "cannot write to the cache"));
        })
    }

    fn visit_own_files(&self, visit: impl Fn(&Path) -> io::Result<()>) -> io::Result<Usage> {
        let [disk_hits, shared_hits, misses] = tally::read(&self.directory);
        let mut usage = Usage { disk_hits, shared_hits, misses, ..Usage::default() };
        listing::for_each(&self.directory, |path, role, metadata| {
            visit(&path)?;
            match role {
                Role::Entry(Kind::Unit) => usage.units += 1,
                Role::Entry(Kind::Image) => usage.images += 1,
                Role::Entry(Kind::Library | Kind::Runtime) => usage.libraries += 1,
                Role::Entry(Kind::Alias | Kind::Record) | Role::Transient => {}
                Role::Bookkeeping => return Ok(()),
            }
            usage.bytes += metadata.len();
            Ok(())
        })?;
        Ok(usage)
    }
}

impl Store for Disk {
    fn read(&self, name: &str) -> io::Result<Option<Vec<u8>>> {
        Ok(self.read_trusted(name)?.map(|(_, bytes)| bytes))
    }

    fn write(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        self.warn_of(self.write_partial(name, bytes).and_then(|file| {
            file.persist(self.directory.join(name))?;
            Ok(())
        }))
    }

    fn create(&self, name: &str, bytes: &[u8]) -> io::Result<bool> {
        self.warn_of(self.write_partial(name, bytes).and_then(|file| {
            match file.persist_noclobber(self.directory.join(name)) {
                Ok(_) => Ok(true),
                Err(failure) if failure.error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
                Err(failure) => Err(failure.error),
            }
        }))
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        listing::allow_missing(fs::remove_file(self.directory.join(name)))
    }
}

/// How to open a file that is changed in place: never through a link, and never waiting for a pipe.
fn in_place() -> OpenOptions {
    let mut options = File::options();
    options.create(true).mode(0o600).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
    options
}

/// Writing past `ulimit -f` would end the application with `SIGXFSZ`.
fn check_file_size_limit(bytes: u64) -> io::Result<()> {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: the pointer is to a live `rlimit`.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) };
    if bytes <= limit.rlim_cur { Ok(()) } else { Err(io::ErrorKind::FileTooLarge.into()) }
}
