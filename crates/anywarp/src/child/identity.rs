//! Telling one build of the compiler from another, without starting it.
//!
//! The identity covers the program and the LLVM, clang and lld shared libraries that the dynamic
//! loader would give it. They are far too large to hash on every run, so each counts by its build
//! ID, size and modification time.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anywarp_core::Digest;
use object::elf::{self, FileHeader64};
use object::read::elf::{Dyn, FileHeader, ProgramHeader};
use object::{Endianness, ReadCache, ReadRef};

use super::loader_cache;

const LIBRARY_PREFIXES: [&str; 3] = ["libLLVM", "libclang", "liblld"];
const DEFAULT_DIRECTORIES: [&str; 6] = [
    "/lib/x86_64-linux-gnu",
    "/usr/lib/x86_64-linux-gnu",
    "/lib64",
    "/usr/lib64",
    "/lib",
    "/usr/lib",
];

/// What an ELF file's headers say. All empty for any other file, such as a script.
#[derive(Default)]
struct Headers {
    build_id: Vec<u8>,
    needed: Vec<OsString>,
    rpath: OsString,
    runpath: OsString,
}

pub(super) fn of_program(program: &Path) -> io::Result<Digest> {
    let library_path = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let mut stamps = Vec::new();
    let mut seen = Vec::new();
    // Each file comes with the `DT_RPATH` directories of those that led to it. They are read
    // breadth first, as the loader does, since the first to need a library decides where it is.
    let mut pending = std::collections::VecDeque::from([(program.canonicalize()?, Vec::new())]);
    while let Some((path, inherited)) = pending.pop_front() {
        let metadata = path.metadata()?;
        if !metadata.is_file() {
            return Err(io::Error::other(format!("{} is not a file", path.display())));
        }
        let headers = read_headers(&ReadCache::new(File::open(&path)?)).unwrap_or_default();
        stamps.push((headers.build_id, metadata.len(), metadata.mtime(), metadata.mtime_nsec()));

        let origin = path.parent().unwrap_or(&path);
        let has_runpath = !headers.runpath.is_empty();
        let own = if has_runpath { Vec::new() } else { directories(&headers.rpath, origin) };
        let rpath = [own, inherited].concat();
        let mut search = if has_runpath { Vec::new() } else { rpath.clone() };
        search.extend(directories(&library_path, origin));
        search.extend(directories(&headers.runpath, origin));
        for name in headers.needed.into_iter().filter(|name| is_llvm(name)) {
            if !seen.contains(&name) {
                // A library that is missing stops the compiler from starting, with a good message.
                pending.extend(find_library(&name, &search).map(|found| (found, rpath.clone())));
                seen.push(name);
            }
        }
    }
    tracing::trace!(libraries = ?seen, files = stamps.len(), "read the compiler's identity");
    Digest::of_value(&stamps).map_err(io::Error::other)
}

fn is_llvm(needed: &OsStr) -> bool {
    let name = Path::new(needed).file_name().unwrap_or_default().as_bytes();
    LIBRARY_PREFIXES.iter().any(|prefix| name.starts_with(prefix.as_bytes()))
}

/// Follows the order that ld.so(8) gives.
fn find_library(name: &OsStr, search: &[PathBuf]) -> Option<PathBuf> {
    if name.as_bytes().contains(&b'/') {
        return Some(PathBuf::from(name)).filter(|path| path.is_file());
    }
    let searched = search.iter().map(|directory| directory.join(name));
    let cached = std::iter::once_with(|| loader_cache::look_up(name)).flatten();
    let default = DEFAULT_DIRECTORIES.iter().map(|directory| Path::new(directory).join(name));
    searched.chain(cached).chain(default).find(|path| path.is_file())
}

/// Splits a search path, and expands `$ORIGIN` at the start of an entry.
fn directories(list: &OsStr, origin: &Path) -> Vec<PathBuf> {
    if list.is_empty() {
        return Vec::new();
    }
    let expand = |entry: &[u8]| {
        let bytes = match entry.strip_prefix(b"$ORIGIN").or(entry.strip_prefix(b"${ORIGIN}")) {
            Some(rest) => [origin.as_os_str().as_bytes(), rest].concat(),
            None => entry.to_vec(),
        };
        PathBuf::from(OsString::from_vec(bytes))
    };
    list.as_bytes().split(|&byte| byte == b':').map(expand).collect()
}

/// Reads only the few ranges that it needs; a library's string table alone is megabytes long.
fn read_headers(data: &ReadCache<File>) -> Option<Headers> {
    let header = FileHeader64::<Endianness>::parse(data).ok()?;
    let endian = header.endian().ok()?;
    let segments = header.program_headers(endian, data).ok()?;
    let mut headers = Headers::default();
    for mut notes in segments.iter().filter_map(|segment| segment.notes(endian, data).ok()?) {
        while let Ok(Some(note)) = notes.next() {
            if note.name() == elf::ELF_NOTE_GNU && note.n_type(endian) == elf::NT_GNU_BUILD_ID {
                headers.build_id = note.desc().to_vec();
            }
        }
    }
    let Some(dynamic) = segments.iter().find_map(|segment| segment.dynamic(endian, data).ok()?)
    else {
        return Some(headers);
    };
    let values = |tag: u32| {
        let entries = dynamic.iter().filter(move |entry| entry.tag32(endian) == Some(tag));
        entries.map(|entry| entry.d_val(endian))
    };
    let strings_address = values(elf::DT_STRTAB).next()?;
    let mut loads = segments.iter().filter(|segment| segment.p_type(endian) == elf::PT_LOAD);
    let strings = loads.find_map(|segment| {
        let within = strings_address.checked_sub(segment.p_vaddr(endian))?;
        (within < segment.p_filesz(endian)).then(|| segment.p_offset(endian).checked_add(within))?
    })?;
    let end = strings.checked_add(values(elf::DT_STRSZ).next()?)?;
    let string = |offset: u64| {
        let bytes = data.read_bytes_at_until(strings.checked_add(offset)?..end, 0).ok()?;
        Some(OsStr::from_bytes(bytes).to_owned())
    };
    headers.needed = values(elf::DT_NEEDED).filter_map(string).collect();
    headers.rpath = values(elf::DT_RPATH).find_map(string).unwrap_or_default();
    headers.runpath = values(elf::DT_RUNPATH).find_map(string).unwrap_or_default();
    Some(headers)
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    #[test]
    fn the_identity_follows_llvm_libraries_and_no_others() {
        let root = tempfile::tempdir().unwrap();
        std::fs::create_dir(root.path().join("lib")).unwrap();
        let cc = |source: &str, arguments: &str| {
            std::fs::write(root.path().join("a.c"), source).unwrap();
            let mut cc = Command::new("cc");
            cc.args(["a.c", "-Llib", "-Wl,--no-as-needed"]).args(arguments.split(' '));
            let output = cc.current_dir(&root).output().unwrap();
            assert!(output.status.success(), "{output:?}");
        };
        cc("int a;", "-shared -o lib/libother.so");
        cc("int b;", "-shared -o lib/libLLVM-test.so");
        cc("int c;", "-shared -o lib/libclang-test.so -lLLVM-test -Wl,-rpath,$ORIGIN");
        cc("int main() {}", "-o program -lclang-test -lother -Wl,-rpath,$ORIGIN/lib");
        let identity = || of_program(&root.path().join("program")).unwrap();

        let first = identity();
        cc("int a, more;", "-shared -o lib/libother.so");
        assert_eq!(identity(), first);
        cc("int b, more;", "-shared -o lib/libLLVM-test.so");
        assert_ne!(identity(), first);
    }
}
