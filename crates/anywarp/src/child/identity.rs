//! Telling one build of the compiler from another, without starting it.
//!
//! The identity covers the program and the LLVM, clang and lld shared libraries that the dynamic
//! loader would give it. It is the same wherever and whenever the same files were installed, so that
//! machines agree on their keys. The files are far too large to hash on every run, so each counts by
//! its size and the build ID that the linker derived from its contents.

use std::ffi::{OsStr, OsString};
use std::fs::{File, Metadata};
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anywarp_cache::Cache;
use anywarp_core::Digest;

use super::headers::Headers;
use super::loader_cache;

const LIBRARY_PREFIXES: [&str; 3] = ["libLLVM", "libclang", "liblld"];
const DEFAULT_DIRECTORIES: [&str; 6] = [
    if cfg!(target_arch = "aarch64") { "/lib/aarch64-linux-gnu" } else { "/lib/x86_64-linux-gnu" },
    if cfg!(target_arch = "aarch64") {
        "/usr/lib/aarch64-linux-gnu"
    } else {
        "/usr/lib/x86_64-linux-gnu"
    },
    "/lib64",
    "/usr/lib64",
    "/lib",
    "/usr/lib",
];
const LIBRARY_PATH: &str =
    if cfg!(target_os = "macos") { "DYLD_LIBRARY_PATH" } else { "LD_LIBRARY_PATH" };
/// A file that changed more recently could change again without its times showing it.
const SETTLED_AFTER: Duration = Duration::from_secs(2);

/// `cache` remembers the hashes of files that have no build ID.
pub(super) fn of_program(program: &Path, cache: &Cache) -> io::Result<Digest> {
    let library_path = std::env::var_os(LIBRARY_PATH).unwrap_or_default();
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
        let headers = Headers::read(File::open(&path)?);
        // What a script runs may depend on where it is.
        let place = headers.is_none().then(|| path.clone().into_os_string());
        let headers = headers.unwrap_or_default();
        let contents = match headers.build_id.is_empty() {
            true => hash(&path, &metadata, place.is_none().then_some(cache))?.0.to_vec(),
            false => headers.build_id,
        };
        stamps.push((contents, metadata.len(), place));

        let origin = path.parent().unwrap_or(&path);
        let has_runpath = !headers.runpath.is_empty();
        let own = if has_runpath { Vec::new() } else { directories(&headers.rpath, origin) };
        let rpath = [own, inherited].concat();
        let overrides = directories(&library_path, origin);
        let mut search = if has_runpath { Vec::new() } else { rpath.clone() };
        search.extend(overrides.iter().cloned().chain(directories(&headers.runpath, origin)));
        for name in headers.needed.into_iter().filter(|name| is_llvm(name)) {
            if !seen.contains(&name) {
                // A library that is missing stops the compiler from starting, with a good message.
                let found = match headers.is_mach_o {
                    true => find_dylib(Path::new(&name), &overrides, &rpath, origin),
                    false => find_library(&name, &search),
                };
                pending.extend(found.map(|found| (found, rpath.clone())));
                seen.push(name);
            }
        }
    }
    tracing::trace!(libraries = ?seen, files = stamps.len(), "read the compiler's identity");
    Digest::of_value(&stamps).map_err(io::Error::other)
}

fn hash(path: &Path, file: &Metadata, cache: Option<&Cache>) -> io::Result<Digest> {
    let times = (file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec());
    let key = ("a file's hash", path.as_os_str(), file.dev(), file.ino(), file.len(), times);
    let key = Digest::of_value(&key).map_err(io::Error::other)?;
    if let Some(known) = cache.and_then(|cache| cache.record(key)) {
        return Ok(known);
    }
    let changed = std::time::UNIX_EPOCH + Duration::from_secs(file.ctime().unsigned_abs());
    let is_settled = changed.elapsed().is_ok_and(|age| age > SETTLED_AFTER);
    let digest = Digest::of_bytes(&std::fs::read(path)?);
    cache.filter(|_| is_settled).inspect(|cache| cache.set_record(key, &digest));
    Ok(digest)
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

/// Follows dyld(1): the variable's directories by the file's name alone, then its install name.
fn find_dylib(
    name: &Path,
    overrides: &[PathBuf],
    rpath: &[PathBuf],
    origin: &Path,
) -> Option<PathBuf> {
    let installed = match name.strip_prefix("@rpath") {
        Ok(rest) => rpath.iter().map(|directory| directory.join(rest)).collect(),
        Err(_) => directories(name.as_os_str(), origin),
    };
    let file_name = name.file_name()?;
    let overridden = overrides.iter().map(|directory| directory.join(file_name));
    overridden.chain(installed).find(|path| path.is_file())
}

/// Splits a search path, and expands the name for a file's own directory at the start of an entry.
fn directories(list: &OsStr, origin: &Path) -> Vec<PathBuf> {
    const ORIGINS: [&str; 4] = ["$ORIGIN", "${ORIGIN}", "@loader_path", "@executable_path"];
    if list.is_empty() {
        return Vec::new();
    }
    let expand = |entry: &[u8]| {
        let bytes = match ORIGINS.iter().find_map(|name| entry.strip_prefix(name.as_bytes())) {
            Some(rest) => [origin.as_os_str().as_bytes(), rest].concat(),
            None => entry.to_vec(),
        };
        PathBuf::from(OsString::from_vec(bytes))
    };
    list.as_bytes().split(|&byte| byte == b':').map(expand).collect()
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    /// Builds a program that needs a clang, which needs an LLVM, and another library.
    fn follows_llvm_libraries_and_no_others(compiler: &str, [shared, rpath]: [&str; 2], so: &str) {
        let [root, elsewhere] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        std::fs::create_dir(root.path().join("lib")).unwrap();
        let run = |line: &str| {
            let mut words = line.split(' ');
            let output =
                Command::new(words.next().unwrap()).args(words).current_dir(&root).output();
            assert!(output.as_ref().unwrap().status.success(), "{line}: {output:?}");
        };
        let cc = |source: &str, arguments: &str| {
            std::fs::write(root.path().join("a.c"), source).unwrap();
            run(&format!("{compiler} a.c -Llib {arguments}"));
        };
        let library = |name: &str, source: &str, more: &str| {
            cc(source, &format!("{shared}lib{name}.{so} -o lib/lib{name}.{so}{more}"));
        };
        library("other", "int a = 1;", "");
        library("LLVM-test", "int b = 1;", "");
        library("clang-test", "int c = 1;", &format!(" -lLLVM-test -Wl,-rpath,{rpath}"));
        cc("int main() {}", &format!("-o program -lclang-test -lother -Wl,-rpath,{rpath}/lib"));
        let options = crate::Options::new().cache_directory(elsewhere.path()).cache_url("");
        let cache = Cache::new(options.resolve_cache().unwrap());
        let identity = |root: &Path| of_program(&root.join("program"), &cache).unwrap();

        let first = identity(root.path());
        run(&format!("cp -R . {}", elsewhere.path().display()));
        assert_eq!(identity(elsewhere.path()), first);
        library("other", "int a = 2;", "");
        assert_eq!(identity(root.path()), first);
        library("LLVM-test", "int b = 2;", "");
        assert_ne!(identity(root.path()), first);
    }

    #[test]
    fn elf_files_count_by_their_build_ids_or_contents() {
        for build_id in ["sha1", "none"] {
            let cc = format!("cc -Wl,--no-as-needed,--build-id={build_id}");
            follows_llvm_libraries_and_no_others(&cc, ["-shared -Wl,-soname,", "$ORIGIN"], "so");
        }
    }

    #[test]
    fn mach_o_files_count_by_their_uuids() {
        let cc = "clang-22 --target=arm64-apple-macos13 -fuse-ld=lld -nostdlib";
        let flags = ["-shared -Wl,-install_name,@rpath/", "@loader_path"];
        follows_llvm_libraries_and_no_others(cc, flags, "dylib");
    }
}
