//! The device runtime library's part of a module's state, which is the same on every target.
//!
//! A state whose layout has a [`Needs`] is one zeroed allocation of [`Placement::total_bytes`]:
//!
//! | Bytes | Contents |
//! |---|---|
//! | `0..32` | [`Placement::header`], which the host writes at load |
//! | [`STATUS`] | a [`Status`], which kernels write |
//! | up to the layout's `size` | the module's variables |
//! | [`Placement::output`] | `printf` [`Record`]s |
//! | [`Placement::heap`] | the heap, which only kernels touch |
//!
//! After a launch that uses the library, and while no other such launch of the module is running,
//! the host reads the status and the records, and then zeroes the status. Numbers are
//! little-endian. `anywarp-library/runtime/state.h` is the device's view of all this.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// The room for each text of a [`Failure`], which ends at its first NUL. Longer texts are cut.
const TEXT_BYTES: usize = 1024;
const TEXTS_START: usize = 64;

/// Where the [`Status`] lies in the state.
pub const STATUS: Range<usize> = 32..32 + TEXTS_START + 3 * TEXT_BYTES;
/// If this many bytes at the start of the status are zero, there is nothing to read or to clear.
/// They are also all that must be cleared.
pub const STATUS_SUMMARY_BYTES: usize = 32;
/// The alignment of the state, the output and the heap.
pub const ALIGN: u64 = 256;
/// What the allocator keeps for itself, beyond the size that was asked for.
const HEAP_OVERHEAD_BYTES: u64 = 4096;

/// Which of the optional regions a unit's kernels may use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Needs {
    pub output: bool,
    pub heap: bool,
}

/// Chosen at each load. No code depends on them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sizes {
    pub output_bytes: u64,
    pub heap_bytes: u64,
}

impl Default for Sizes {
    fn default() -> Self {
        Self { output_bytes: 8 << 20, heap_bytes: 8 << 20 }
    }
}

/// Offsets in the state. A region that is not needed is empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Placement {
    pub output: Range<u64>,
    pub heap: Range<u64>,
}

impl Placement {
    /// Puts the regions after `state_size` bytes. `None` if the sizes overflow.
    pub fn new(state_size: u64, needs: Needs, sizes: Sizes) -> Option<Self> {
        let region = |after: u64, bytes: u64| {
            let start = after.checked_next_multiple_of(ALIGN)?;
            Some(start..start.checked_add(bytes)?)
        };
        let output = region(state_size, if needs.output { sizes.output_bytes } else { 0 })?;
        let heap_bytes =
            if needs.heap { sizes.heap_bytes.checked_add(HEAP_OVERHEAD_BYTES)? } else { 0 };
        Some(Self { heap: region(output.end, heap_bytes)?, output })
    }

    pub fn total_bytes(&self) -> u64 {
        self.heap.end
    }

    /// The first bytes of the state.
    pub fn header(&self) -> Vec<u8> {
        let Self { output, heap } = self;
        [output.start, output.end, heap.start, heap.end].map(u64::to_le_bytes).concat()
    }
}

/// What kernels have reported since the status was last cleared.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Status {
    /// How many bytes at the start of the output hold records.
    pub output_bytes: u64,
    /// How many calls of `printf` found the output full.
    pub lost_records: u64,
    pub failure: Option<Failure>,
}

/// Why a thread trapped. It explains a launch's `FaultKind::Trap`, and its block and thread take
/// precedence, since another thread may have reached its own trap first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub kind: FailureKind,
    pub block: [u32; 3],
    pub thread: [u32; 3],
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FailureKind {
    Assertion {
        expression: String,
        file: String,
        line: u32,
        function: String,
    },
    /// `free` or `delete` was given an address that is not a live allocation.
    InvalidFree,
    /// Of a Rust kernel. The message is a [`Syntax::Rust`] format and its values.
    Panic {
        location: crate::Location,
        format: Vec<u8>,
        values: Vec<Vec<u8>>,
    },
}

/// The texts' room holds `count` items, each after a `u16` length: the file, the format, the values.
fn read_panic(mut room: &[u8], count: u64, line: u32, column: u32) -> Option<FailureKind> {
    let mut items = (0..count).map_while(|_| {
        let length = little_endian(room.split_off(..2)?) as usize;
        room.split_off(..length).map(<[u8]>::to_vec)
    });
    let (file, format) = (String::from_utf8_lossy(&items.next()?).into(), items.next()?);
    let location = crate::Location { file, line, column };
    Some(FailureKind::Panic { location, format, values: items.collect() })
}

impl Status {
    /// Reads the bytes at [`STATUS`]. `None` if there are too few.
    pub fn read(bytes: &[u8]) -> Option<Self> {
        let bytes = bytes.get(..STATUS.len())?;
        let number = |at: usize, size: usize| little_endian(&bytes[at..at + size]) as u64;
        let triple = |at: usize| [0, 4, 8].map(|offset| number(at + offset, 4) as u32);
        let text = |index: usize| {
            let room = &bytes[TEXTS_START + index * TEXT_BYTES..][..TEXT_BYTES];
            String::from_utf8_lossy(room.split(|&byte| byte == 0).next().unwrap_or(room)).into()
        };
        // 1 means that a thread has claimed the record, and was stopped before it could fill it.
        let kind = match number(24, 4) {
            2 => Some(FailureKind::Assertion {
                expression: text(0),
                file: text(1),
                line: number(28, 4) as u32,
                function: text(2),
            }),
            3 => Some(FailureKind::InvalidFree),
            4 => {
                let [line, column] = [28, 56].map(|at| number(at, 4) as u32);
                read_panic(&bytes[TEXTS_START..], number(60, 4), line, column)
            }
            _ => None,
        };
        let failure = kind.map(|kind| Failure { kind, block: triple(32), thread: triple(44) });
        Some(Self { output_bytes: number(8, 8), lost_records: number(16, 8), failure })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// C's, with OpenCL's `vN` and `hl`.
    C,
    /// That of `anywarp.print` in docs/portable-ir.md. Every argument is an [`Argument::Text`].
    Rust,
}

/// One call of `printf`, which the host formats.
#[derive(Clone, Debug, PartialEq)]
pub struct Record<'a> {
    pub syntax: Syntax,
    /// Without a NUL.
    pub format: &'a [u8],
    /// One for each `*` and each conversion other than `%%`, in order. They have the types that the
    /// caller passed, which a wrong format may not expect, and they end early if it passed too few.
    pub arguments: Vec<Argument<'a>>,
}

/// A scalar is a vector of one lane.
#[derive(Clone, Debug, PartialEq)]
pub enum Argument<'a> {
    /// Integers or pointers of `bytes` bytes each, zero-extended.
    Integers {
        bytes: u8,
        lanes: Vec<u128>,
    },
    Floats(Vec<f64>),
    /// What a `%s` pointed to, up to its precision. A null pointer stays an integer.
    Text(&'a [u8]),
}

/// The records in the first [`Status::output_bytes`] of the output. They end at a malformed one,
/// which only a kernel with a stray write or a race can cause.
///
/// A record is a `u32` length and that many bytes of items, of which the format is the first. An
/// item is a `u8` kind, a `u8` element size, a `u32` count and the elements. Nothing is aligned.
pub fn records(mut output: &[u8]) -> impl Iterator<Item = Record<'_>> {
    std::iter::from_fn(move || {
        let length = little_endian(output.split_off(..4)?) as usize;
        let mut items = output.split_off(..length)?;
        let syntax = if items.starts_with(b"r") { Syntax::Rust } else { Syntax::C };
        let Argument::Text(format) = take_item(&mut items)? else { return None };
        let arguments = std::iter::from_fn(|| take_item(&mut items)).collect();
        Some(Record { syntax, format, arguments })
    })
    .fuse()
}

fn take_item<'a>(items: &mut &'a [u8]) -> Option<Argument<'a>> {
    let &[kind, bytes, ref count @ ..] = items.split_off(..6)? else { return None };
    let data = items.split_off(..usize::from(bytes) * little_endian(count) as usize)?;
    let lanes = || data.chunks(bytes.into()).map(little_endian);
    match (kind, bytes) {
        (b's' | b'r', 1) => Some(Argument::Text(data)),
        (b'i', 1..=16) => Some(Argument::Integers { bytes, lanes: lanes().collect() }),
        (b'f', 8) => Some(Argument::Floats(lanes().map(|it| f64::from_bits(it as u64)).collect())),
        _ => None,
    }
}

fn little_endian(bytes: &[u8]) -> u128 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u128::from(byte))
}

#[cfg(test)]
mod tests {
    use super::{Argument, Record, Syntax, records};

    #[test]
    fn records_end_at_the_first_malformed_one() {
        let whole = b"\x10\0\0\0s\x01\x02\0\0\0%di\x02\x01\0\0\0\x34\x12";
        let arguments = vec![Argument::Integers { bytes: 2, lanes: vec![0x1234] }];
        let expected = [Record { syntax: Syntax::C, format: b"%d", arguments }];
        for cut in 0..whole.len() {
            assert_eq!(Vec::from_iter(records(&[whole, &whole[..cut]].concat())), expected);
        }
        for damage in [&[0; 20], &[0xff; 20]] {
            assert_eq!(Vec::from_iter(records(&[*whole, *damage, *whole].concat())), expected);
        }
    }
}
