//! A .npy file's header and data. What is read must be written back unchanged.
//!
//! An input is the text of a header. The data is made up to fit it.

#![no_main]
#![allow(dead_code, unused_imports, reason = "only the readers of the module are used")]

#[path = "../../crates/anywarp-cli/src/npy/mod.rs"]
mod npy;

use std::io::Write;

use anywarp_fuzz::accepted;
use libfuzzer_sys::fuzz_target;

const MOST_DATA_BYTES: usize = 4096;

fuzz_target!(|text: &[u8]| {
    accepted(npy::Header::read(&mut &*text));
    let mut bytes = [b"\x93NUMPY\x02\0", &(text.len() as u32).to_le_bytes()[..], text].concat();
    let header = accepted(npy::Header::read(&mut &bytes[..]));
    let Some(header) = header.filter(|it| it.data_bytes <= MOST_DATA_BYTES) else { return };
    bytes.extend((0..header.data_bytes).map(|at| (at % 251) as u8));
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(&bytes).unwrap();
    let (mut array, mut written) = (vec![0; header.data_bytes], Vec::new());
    npy::Reader::open(file.path()).unwrap().read_into(&mut array).unwrap();
    npy::write(&header, &array, &mut written).unwrap();
    assert!(written == bytes);
});
