//! The headers that device source may include: all that the folder `include` holds.
//!
//! They are a crate of their own so that a changed header does not rebuild the compiler's C++.

mod selection;

use include_dir::{Dir, DirEntry, include_dir};

pub use crate::selection::Selection;

static HEADERS: Dir = include_dir!("$CARGO_MANIFEST_DIR/include");

pub enum Entry {
    Directory,
    Header(&'static [u8]),
}

/// What is at the relative path `name`, and a number above 1 that nothing else has.
pub fn find(name: &str) -> Option<(usize, Entry)> {
    let entry = HEADERS.get_entry(name)?;
    let found = match entry {
        DirEntry::Dir(_) => Entry::Directory,
        DirEntry::File(file) => Entry::Header(file.contents()),
    };
    Some((std::ptr::from_ref(entry).addr(), found))
}
