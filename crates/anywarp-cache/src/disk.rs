//! The disk tier: one file per entry, `KEY.KIND`, in one directory.
//!
//! A file is [`MAGIC`], a checksum of the rest, the protocol version, its key, and the value. It is
//! written under a unique name and then renamed. Nothing is synced, since the checksum catches what
//! a power cut leaves.

use std::ffi::OsStr;
use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Once;

use anywarp_core::{Digest, protocol};
use serde::Serialize;
use serde::de::DeserializeOwned;

const MAGIC: &[u8; 8] = b"anywarp\0";
/// A file being written is `KEY.KIND.`, random characters, and this.
const PARTIAL: &str = ".partial";
const KEY_DIGITS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Unit,
    Image,
    Library,
    Runtime,
    Alias,
}

impl Kind {
    const ALL: [Self; 5] = [Self::Unit, Self::Image, Self::Library, Self::Runtime, Self::Alias];

    fn extension(self) -> &'static str {
        match self {
            Self::Unit => "unit",
            Self::Image => "image",
            Self::Library => "library",
            Self::Runtime => "runtime",
            Self::Alias => "alias",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub units: u64,
    pub images: u64,
    /// The device runtime library is one.
    pub libraries: u64,
    /// Includes aliases, and the files of writers that were killed.
    pub bytes: u64,
}

#[derive(Debug)]
pub struct Disk {
    directory: PathBuf,
    write_warning: Once,
}

impl Disk {
    /// The directory is created at the first write.
    pub fn new(directory: PathBuf) -> Self {
        Self { directory, write_warning: Once::new() }
    }

    pub fn directory(&self) -> &Path {
        &self.directory
    }

    pub fn usage(&self) -> io::Result<Usage> {
        self.visit_own_files(|_| Ok(()))
    }

    /// Deletes only files that bear the names this cache gives, and returns what they held.
    pub fn clear(&self) -> io::Result<Usage> {
        self.visit_own_files(|path| fs::remove_file(path))
    }

    pub(crate) fn read<T: DeserializeOwned>(&self, kind: Kind, key: Digest) -> Option<T> {
        let path = self.directory.join(file_name(kind, key));
        match read_trusted(&path).and_then(|bytes| decode(&bytes, key)) {
            Ok(value) => Some(value),
            Err(error) => {
                let path = path.display();
                match error.kind() {
                    io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => {}
                    _ if kind == Kind::Runtime => {
                        tracing::warn!("rebuilding the device runtime library in {path}: {error}");
                    }
                    _ => tracing::info!(%path, %error, "ignoring a cache entry"),
                }
                None
            }
        }
    }

    pub(crate) fn write(&self, kind: Kind, key: Digest, value: &impl Serialize) {
        if let Err(error) = self.try_write(kind, key, value) {
            let directory = self.directory.display();
            self.write_warning
                .call_once(|| tracing::warn!(%directory, %error, "cannot write to the cache"));
        }
    }

    fn try_write(&self, kind: Kind, key: Digest, value: &impl Serialize) -> io::Result<()> {
        let body = postcard::to_extend(value, preamble(key)).map_err(io::Error::other)?;
        let parts = [&MAGIC[..], &Digest::of_bytes(&body).0, &body];
        check_file_size_limit(parts.iter().map(|part| part.len() as u64).sum())?;
        DirBuilder::new().recursive(true).mode(0o700).create(&self.directory)?;
        let name = file_name(kind, key);
        // The file is created with mode 0600, and removed if anything below fails.
        let mut file = tempfile::Builder::new()
            .prefix(&format!("{name}."))
            .suffix(PARTIAL)
            .tempfile_in(&self.directory)?;
        for part in parts {
            file.write_all(part)?;
        }
        file.persist(self.directory.join(name))?;
        Ok(())
    }

    /// Goes on past a file that fails, and then reports the first such failure.
    fn visit_own_files(&self, visit: impl Fn(&Path) -> io::Result<()>) -> io::Result<Usage> {
        let mut usage = Usage::default();
        let mut visit_entry = |entry: fs::DirEntry| {
            let Some(role) = role_of(&entry.file_name()) else { return Ok(()) };
            let metadata = entry.metadata()?;
            if metadata.is_file() {
                visit(&entry.path())?;
                usage.bytes += metadata.len();
                match role {
                    Role::Entry(Kind::Unit) => usage.units += 1,
                    Role::Entry(Kind::Image) => usage.images += 1,
                    Role::Entry(Kind::Library | Kind::Runtime) => usage.libraries += 1,
                    Role::Entry(Kind::Alias) | Role::Partial => {}
                }
            }
            Ok(())
        };
        // Another process may remove the directory or any file at any time.
        let allow_missing = |result: io::Result<()>| match result {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            other => other,
        };
        allow_missing(fs::read_dir(&self.directory).and_then(|entries| {
            let mut outcome = Ok(());
            for entry in entries {
                outcome = outcome.and(allow_missing(visit_entry(entry?)));
            }
            outcome
        }))?;
        Ok(usage)
    }
}

enum Role {
    Entry(Kind),
    Partial,
}

fn file_name(kind: Kind, key: Digest) -> String {
    format!("{key}.{}", kind.extension())
}

/// `None` for a name that this cache never gives.
fn role_of(name: &OsStr) -> Option<Role> {
    let (key, rest) = name.to_str()?.split_once('.')?;
    let is_digit = |byte: u8| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
    if key.len() != KEY_DIGITS || !key.bytes().all(is_digit) {
        return None;
    }
    Kind::ALL.into_iter().find_map(|kind| match rest.strip_prefix(kind.extension())? {
        "" => Some(Role::Entry(kind)),
        tail => (tail.starts_with('.') && tail.ends_with(PARTIAL)).then_some(Role::Partial),
    })
}

/// Entries hold native code, so one that another user could have written is refused.
fn read_trusted(path: &Path) -> io::Result<Vec<u8>> {
    // Without the flag, opening a named pipe would wait for a writer.
    let mut file = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path)?;
    let metadata = file.metadata()?;
    // SAFETY: `geteuid` has no preconditions.
    let trusted_owners = [unsafe { libc::geteuid() }, 0];
    if !metadata.is_file() || !trusted_owners.contains(&metadata.uid()) {
        return Err(io::Error::other("it is not a file that this user or root owns"));
    }
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Writing past `ulimit -f` would end the application with `SIGXFSZ`.
fn check_file_size_limit(bytes: u64) -> io::Result<()> {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: the pointer is to a live `rlimit`.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) };
    if bytes <= limit.rlim_cur { Ok(()) } else { Err(io::ErrorKind::FileTooLarge.into()) }
}

fn preamble(key: Digest) -> Vec<u8> {
    [&protocol::VERSION.to_le_bytes()[..], &key.0].concat()
}

fn decode<T: DeserializeOwned>(bytes: &[u8], key: Digest) -> io::Result<T> {
    let parts = bytes.strip_prefix(MAGIC).and_then(<[u8]>::split_first_chunk);
    let (_, body) = parts
        .filter(|(checksum, body)| Digest::of_bytes(body).0 == **checksum)
        .ok_or_else(|| io::Error::other("it is damaged"))?;
    let value = body
        .strip_prefix(&preamble(key)[..])
        .ok_or_else(|| io::Error::other("it is for another version or key"))?;
    postcard::from_bytes(value).map_err(io::Error::other)
}
