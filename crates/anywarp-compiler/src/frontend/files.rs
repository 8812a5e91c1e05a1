//! The file system that clang sees: the job's source, our headers, and the disk.
//!
//! Each path on disk is read once, so the manifest describes exactly the bytes that were compiled.
//! The working directory only says where a relative path is read, since it is in no key.

use std::collections::{BTreeMap, HashMap};
use std::ffi::{CString, OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use anywarp_core::portable::HEADER_DIRECTORY;
use anywarp_core::{
    CompileError, Dependency, Digest, Location, Manifest, Observed, UnitJob, limits,
};
use anywarp_headers::Selection;

use super::headers::{self, Embedded};
use crate::shim::{self, Entry, Identity};

/// What is not on disk lies on made-up devices, one for each way of numbering it.
#[derive(Clone, Copy)]
enum Device {
    Source,
    SourceAncestor,
    WorkingDirectory,
    Header,
    GeneratedHeader,
}

impl Device {
    fn identity(self, number: usize) -> Identity {
        (u64::MAX - 16 - self as u64, number as u64)
    }
}

/// The path of the header that is at `index` among a job's generated ones.
pub(super) fn generated_header_path(index: usize) -> String {
    format!("{HEADER_DIRECTORY}{index}")
}

pub(super) struct Files<'a> {
    working_directory: &'a Path,
    source_path: PathBuf,
    source: &'a [u8],
    /// Text that clang sees after the source.
    pub epilogue: String,
    generated_headers: &'a [String],
    /// The parts of our headers that clang sees, if not all.
    pub selection: Option<Selection>,
    seen: BTreeMap<OsString, Entry>,
    /// The first file that exists and could not be used. clang is told that it is absent.
    failure: Option<CompileError>,
}

impl<'a> Files<'a> {
    pub fn new(job: &'a UnitJob, source_path: &OsStr, generated_headers: &'a [String]) -> Self {
        let working_directory = Path::new(&job.working_directory);
        Self {
            working_directory,
            source_path: Path::new(".").join(source_path),
            source: &job.source,
            epilogue: String::new(),
            generated_headers,
            selection: None,
            seen: BTreeMap::new(),
            failure: None,
        }
    }

    /// As [`shim::list_names`], for a program that sees none of our headers' optional parts.
    pub fn list_names(&mut self, arguments: &[CString], path: &[u8]) -> Option<Vec<u8>> {
        let before = self.selection.replace(Selection::reachable_from([]));
        let names = shim::list_names(arguments, path, &mut |at| self.look_up(at));
        self.selection = before;
        names
    }

    pub fn look_up(&mut self, path: &[u8]) -> Entry {
        // This makes `a` and `./a` equal, and leaves an absolute path as it is.
        let path = Path::new(".").join(OsStr::from_bytes(path));
        if let Ok(name) = path.strip_prefix(HEADER_DIRECTORY) {
            let name = without_parents(name);
            return name.and_then(|name| self.embedded(name.to_str()?)).unwrap_or(Entry::Absent);
        }
        // The source need not be on disk, and so neither need the directories above it.
        match self.source_path.ancestors().position(|ancestor| ancestor == path) {
            Some(0) => Entry::File(
                Device::Source.identity(0),
                [self.source, self.epilogue.as_bytes()].concat(),
            ),
            Some(height) => Entry::Directory(Device::SourceAncestor.identity(height)),
            // clang always looks at this, which is no reason for a unit to depend on it.
            None if path == Path::new(".") => {
                Entry::Directory(Device::WorkingDirectory.identity(0))
            }
            None => self.on_disk(path),
        }
    }

    fn embedded(&self, name: &str) -> Option<Entry> {
        if let Some((number, found)) = headers::find(name) {
            let identity = Device::Header.identity(number);
            return Some(match found {
                Embedded::Directory => Entry::Directory(identity),
                Embedded::Header(contents) => match &self.selection {
                    Some(selection) => Entry::File(identity, selection.apply(name, contents)),
                    None => Entry::File(identity, contents.to_vec()),
                },
            });
        }
        let index: usize = name.parse().ok()?;
        let contents = self.generated_headers.get(index)?.as_bytes();
        Some(Entry::File(Device::GeneratedHeader.identity(index), contents.to_vec()))
    }

    fn on_disk(&mut self, path: PathBuf) -> Entry {
        let entry = self.seen.entry(path.into()).or_insert_with_key(|path| {
            read_entry(&self.working_directory.join(path)).unwrap_or_else(|error| {
                self.failure.get_or_insert(error);
                Entry::Absent
            })
        });
        entry.clone()
    }

    pub fn into_manifest(self) -> Result<Manifest, CompileError> {
        if let Some(error) = self.failure {
            return Err(error);
        }
        let mut met = HashMap::new();
        let dependency = |(at, (path, entry))| {
            let first = match entry {
                Entry::Absent => at,
                Entry::Directory(identity) | Entry::File(identity, _) => {
                    *met.entry(identity).or_insert(at)
                }
            };
            let observed = match entry {
                _ if first != at => Observed::SameAs(first),
                Entry::Absent => Observed::Absent,
                Entry::Directory(_) => Observed::Directory,
                Entry::File(_, contents) => Observed::File(Digest::of_bytes(&contents)),
            };
            Dependency { path, observed }
        };
        Ok(Manifest { dependencies: self.seen.into_iter().enumerate().map(dependency).collect() })
    }
}

/// Our headers have no links, so `..` can be resolved by name. `None` if it leads out of them.
fn without_parents(path: &Path) -> Option<PathBuf> {
    path.components().try_fold(PathBuf::new(), |mut so_far, part| match part {
        Component::ParentDir => so_far.pop().then_some(so_far),
        _ => Some(so_far.join(part)),
    })
}

fn read_entry(path: &Path) -> Result<Entry, CompileError> {
    let Ok(metadata) = fs::metadata(path) else { return Ok(Entry::Absent) };
    let identity = (metadata.dev(), metadata.ino());
    if metadata.is_dir() {
        return Ok(Entry::Directory(identity));
    }
    let location = || Location { file: path.to_string_lossy().into_owned(), line: 0, column: 0 };
    let unreadable = |error: io::Error| {
        CompileError::invalid(Some(location()), format!("cannot read this header: {error}"))
    };
    // A pipe or device could block for ever, and could not be checked again.
    if !metadata.is_file() {
        return Err(unreadable(io::Error::other("it is not a regular file")));
    }
    let mut contents = Vec::new();
    if metadata.len() <= limits::SOURCE_BYTES {
        let file = File::open(path).map_err(unreadable)?;
        file.take(limits::SOURCE_BYTES + 1).read_to_end(&mut contents).map_err(unreadable)?;
    }
    if metadata.len().max(contents.len() as u64) > limits::SOURCE_BYTES {
        return Err(super::too_large(location()));
    }
    Ok(Entry::File(identity, contents))
}
