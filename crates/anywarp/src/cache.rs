//! The cache's settings, and looking at and emptying its disk tier.

use std::fmt;
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use anywarp_cache::{Address, Disk, Settings, Usage};

use crate::options::Setting;
use crate::{Error, ErrorKind, Options, Result};

/// docs/cache.md states it.
const MOST_BYTES: u64 = 2 << 30;

/// The directory in which compiled code is kept between runs.
pub struct Cache {
    disk: Disk,
    shared: Option<String>,
}

/// What a [`Cache`] holds, and how it has been used since it was last cleared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CacheStats {
    /// Sources that have been through the front end.
    pub units: u64,
    /// Pieces of code for a target.
    pub images: u64,
    /// Parsed libraries, and the device runtime library for each target.
    pub libraries: u64,
    /// The size of all their files.
    pub bytes: u64,
    /// Entries that were found in the directory.
    pub disk_hits: u64,
    /// Entries that were fetched from the shared tier.
    pub shared_hits: u64,
    /// Entries that had to be compiled.
    pub misses: u64,
}

/// The part of [`Options`] that is about the cache.
#[derive(Clone, Default)]
pub(crate) struct CacheOptions {
    directory: Option<PathBuf>,
    bytes: Option<u64>,
    url: Option<String>,
    signing_key: Option<Vec<u8>>,
    publish: bool,
}

impl Cache {
    /// The cache that these options select. Its directory need not exist, and is not created.
    pub fn open(options: &Options) -> Result<Self> {
        let Settings { directory, most_bytes, shared, .. } = options.resolve_cache()?;
        let directory = directory.ok_or_else(|| {
            let message = "there is no cache directory; set ANYWARP_CACHE_DIR or HOME";
            Error::new(ErrorKind::InvalidOption, message)
        })?;
        Ok(Self { disk: Disk::new(directory, most_bytes), shared: shared.map(|it| it.to_string()) })
    }

    /// An absolute path.
    pub fn directory(&self) -> &Path {
        self.disk.directory()
    }

    /// The size that the directory is kept within.
    pub fn limit_bytes(&self) -> u64 {
        self.disk.most_bytes()
    }

    /// Says where the shared tier is, without credentials.
    pub fn shared(&self) -> Option<&str> {
        self.shared.as_deref()
    }

    /// Counts the entries.
    pub fn stats(&self) -> Result<CacheStats> {
        self.report("read", self.disk.usage())
    }

    /// Deletes the entries and the counts of hits, and no other file, and returns what was deleted.
    /// Programs that are using the cache carry on. The shared tier is left as it is.
    pub fn clear(&self) -> Result<CacheStats> {
        self.report("clear", self.disk.clear())
    }

    fn report(&self, action: &str, usage: io::Result<Usage>) -> Result<CacheStats> {
        let usage = usage.map_err(|error| {
            let directory = self.directory().display();
            Error::new(ErrorKind::Io, format!("cannot {action} the cache in {directory}: {error}"))
        })?;
        let Usage { units, images, libraries, bytes, disk_hits, shared_hits, misses } = usage;
        Ok(CacheStats { units, images, libraries, bytes, disk_hits, shared_hits, misses })
    }
}

impl Options {
    /// Where compiled code is kept (`ANYWARP_CACHE_DIR`). The default is `anywarp` in the user's
    /// cache directory.
    pub fn cache_directory(mut self, directory: impl Into<PathBuf>) -> Self {
        self.cache.directory = Some(directory.into());
        self
    }

    /// The size that the cache directory is kept within, by evicting what was least recently used
    /// (`ANYWARP_CACHE_SIZE`, such as `500M`). The default is 2 GiB.
    pub fn cache_bytes(mut self, bytes: u64) -> Self {
        self.cache.bytes = Some(bytes);
        self
    }

    /// The cache that machines share (`ANYWARP_CACHE_URL`): a folder's absolute path, or a `file:`,
    /// `redis:`, `rediss:` or `s3:` URL. Empty means none, which is the default.
    ///
    /// Whoever can write to it can run code in this process, unless there is a
    /// [signing key](Self::cache_signing_key).
    pub fn cache_url(mut self, url: impl Into<String>) -> Self {
        self.cache.url = Some(url.into());
        self
    }

    /// A secret with which entries are signed, and without which they are misses
    /// (`ANYWARP_CACHE_SIGNING_KEY`). It should be 32 random bytes or more, and may not be empty.
    pub fn cache_signing_key(mut self, key: impl Into<Vec<u8>>) -> Self {
        self.cache.signing_key = Some(key.into());
        self
    }

    /// Whether what is found on disk goes to the shared tier too, as what is compiled always does.
    /// This is for filling that tier ahead of a job, and costs a request for each hit.
    pub fn publish(mut self, publish: bool) -> Self {
        self.cache.publish = publish;
        self
    }

    pub(crate) fn resolve_cache(&self) -> Result<Settings> {
        let CacheOptions { directory, bytes, url, signing_key, publish } = self.cache.clone();
        Ok(Settings {
            directory: resolve_directory(directory),
            most_bytes: bytes.map_or_else(bytes_from_environment, Ok)?,
            shared: resolve_address(url)?,
            signing_key: resolve_signing_key(signing_key)?,
            publish,
            patience: self.resolve_compile_time_limit(),
        })
    }
}

/// Absolute, so that it survives a change of directory. `None` if the user has no home.
fn resolve_directory(given: Option<PathBuf>) -> Option<PathBuf> {
    let directory = match Setting::find("the option `cache_directory`", given, "ANYWARP_CACHE_DIR")
    {
        Some(setting) => setting.value.into(),
        None => user_cache_directory()?.join("anywarp"),
    };
    std::path::absolute(directory).ok()
}

/// As the XDG base directory specification has it, which ignores a relative path.
fn user_cache_directory() -> Option<PathBuf> {
    let named = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    named.filter(|path| path.is_absolute()).or_else(|| Some(std::env::home_dir()?.join(".cache")))
}

fn bytes_from_environment() -> Result<u64> {
    let Some(setting) = Setting::from_environment("ANYWARP_CACHE_SIZE") else {
        return Ok(MOST_BYTES);
    };
    setting.parse("a whole number of bytes, or of K, M, G or T, such as `500M`", |text| {
        let digits = text.trim_end_matches(char::is_alphabetic);
        let unit = text[digits.len()..].to_ascii_uppercase();
        let unit = unit.strip_suffix("IB").or(unit.strip_suffix('B')).unwrap_or(&unit);
        let power = ["", "K", "M", "G", "T"].iter().position(|known| *known == unit)?;
        digits.parse::<u64>().ok()?.checked_mul(1 << (10 * power))
    })
}

/// The error leaves the URL out, since it may hold a password.
fn resolve_address(given: Option<String>) -> Result<Option<Address>> {
    let setting = Setting::find("the option `cache_url`", given, "ANYWARP_CACHE_URL");
    let Some(Setting { origin, value }) = setting.filter(|it| !it.value.is_empty()) else {
        return Ok(None);
    };
    let address = value.to_str().ok_or_else(|| "it is not UTF-8".into()).and_then(Address::parse);
    address.map(Some).map_err(|problem| {
        Error::new(ErrorKind::InvalidOption, format!("{origin} cannot be used: {problem}"))
    })
}

/// Unlike other variables, an empty one is refused: a key file that could not be read must not turn
/// the checking off.
fn resolve_signing_key(given: Option<Vec<u8>>) -> Result<Option<Vec<u8>>> {
    const VARIABLE: &str = "ANYWARP_CACHE_SIGNING_KEY";
    let origin = if given.is_some() { "the option `cache_signing_key`" } else { VARIABLE };
    match given.or_else(|| std::env::var_os(VARIABLE).map(OsStringExt::into_vec)) {
        Some(key) if key.is_empty() => {
            Err(Error::new(ErrorKind::InvalidOption, format!("{origin} is set, but empty")))
        }
        key => Ok(key),
    }
}

impl fmt::Debug for Cache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cache").field("directory", &self.directory()).finish_non_exhaustive()
    }
}

/// Leaves out the URL and the signing key, which are secret.
impl fmt::Debug for CacheOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CacheOptions")
            .field("directory", &self.directory)
            .field("bytes", &self.bytes)
            .field("publish", &self.publish)
            .finish_non_exhaustive()
    }
}
