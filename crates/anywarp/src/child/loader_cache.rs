//! Looking a library up in glibc's `/etc/ld.so.cache`.
//!
//! The layout is `cache_file_new` in glibc's `dl-cache.h`: a 48-byte header with the number of
//! entries at byte 20, then entries of 24 bytes that begin with flags, name and path. Strings are
//! offsets from that header, before which glibc older than 2.32 puts a table in an older format.

use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

const MAGIC: &[u8] = b"glibc-ld.so.cache1.1";
const HEADER_BYTES: usize = 48;
const ENTRY_BYTES: usize = 24;
/// `FLAG_ELF_LIBC6`, with `FLAG_AARCH64_LIB64` or `FLAG_X8664_LIB64`.
const NATIVE_LIBRARY: usize = if cfg!(target_arch = "aarch64") { 0x0a03 } else { 0x0303 };

pub(super) fn look_up(name: &OsStr) -> Option<PathBuf> {
    let file = std::fs::read("/etc/ld.so.cache").ok()?;
    let cache = &file[file.windows(MAGIC.len()).position(|window| window == MAGIC)?..];
    let string = |offset: usize| {
        Some(OsStr::from_bytes(CStr::from_bytes_until_nul(cache.get(offset..)?).ok()?.to_bytes()))
    };
    let entries = cache.get(HEADER_BYTES..)?.chunks_exact(ENTRY_BYTES);
    entries.take(word(cache, MAGIC.len())?).find_map(|entry| {
        let matches = word(entry, 0)? == NATIVE_LIBRARY && string(word(entry, 4)?)? == name;
        matches.then(|| string(word(entry, 8)?).map(PathBuf::from))?
    })
}

fn word(bytes: &[u8], offset: usize) -> Option<usize> {
    Some(u32::from_ne_bytes(*bytes.get(offset..)?.first_chunk()?) as usize)
}

#[cfg(all(test, target_arch = "x86_64", target_env = "gnu"))]
mod tests {
    use super::*;

    #[test]
    fn finds_the_c_library_that_this_process_loaded() {
        let found = look_up("libc.so.6".as_ref()).unwrap().canonicalize().unwrap();
        let mappings = std::fs::read_to_string("/proc/self/maps").unwrap();
        assert!(mappings.contains(found.to_str().unwrap()), "{found:?} is not in:\n{mappings}");
        assert_eq!(look_up("libc.so".as_ref()), None);
    }
}
