//! Telling one build of the compiler from another, without starting it.
//!
//! LLVM, clang and lld are linked into the program. Its identity is the same wherever and whenever it
//! was installed, so that machines agree on their keys. It is far too large to hash on every run, so it
//! counts by its size and the build ID that the linker derived from its contents.

use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

use anywarp_cache::Cache;
use anywarp_core::Digest;

use super::build_id;

/// A file that changed more recently could change again without its times showing it.
const SETTLED_AFTER: Duration = Duration::from_secs(2);

/// `cache` remembers the hash of a program that has no build ID.
pub(super) fn of_program(program: &Path, cache: &Cache) -> io::Result<Digest> {
    let path = program.canonicalize()?;
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other(format!("{} is not a file", path.display())));
    }
    let (contents, place) = match build_id::read(File::open(&path)?) {
        Some(id) if !id.is_empty() => (id, None),
        Some(_) => (hash(&path, &metadata, Some(cache))?.0.to_vec(), None),
        // What a script runs may depend on where it is.
        None => (hash(&path, &metadata, None)?.0.to_vec(), Some(path.as_os_str())),
    };
    Digest::of_value(&(contents, metadata.len(), place)).map_err(io::Error::other)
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

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    fn counts_by_contents_and_not_by_place(compiler: &str) {
        let root = tempfile::tempdir().unwrap();
        let options = crate::Options::new().cache_directory(root.path().join("cache"));
        let cache = Cache::new(options.cache_url("").resolve_cache().unwrap());
        let identity = |name: &str| of_program(&root.path().join(name), &cache).unwrap();
        let build = |status: u32| {
            let source = format!("int main() {{ return {status}; }}");
            std::fs::write(root.path().join("a.c"), source).unwrap();
            let mut command = Command::new("sh");
            command.args(["-c", &format!("{compiler} a.c -o program")]).current_dir(&root);
            assert!(command.status().unwrap().success(), "{compiler}");
            identity("program")
        };

        let first = build(1);
        std::fs::copy(root.path().join("program"), root.path().join("copy")).unwrap();
        assert_eq!(identity("copy"), first);
        assert_ne!(build(2), first);
    }

    #[test]
    fn elf_files_count_by_their_build_ids_or_contents() {
        counts_by_contents_and_not_by_place("cc -Wl,--build-id=sha1");
        counts_by_contents_and_not_by_place("cc -Wl,--build-id=none");
    }

    #[test]
    fn mach_o_files_count_by_their_uuids() {
        counts_by_contents_and_not_by_place(
            "clang-22 --target=arm64-apple-macos13 -fuse-ld=lld -nostdlib",
        );
    }
}
