//! LLVM's bitstream: nested blocks of records, each a code and a list of numbers.

/// A record's code and operands.
pub(super) type Record = (u32, Vec<u64>);

const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const UNABBREVIATED: u64 = 3;
const FIRST_ABBREVIATION: u64 = 4;
/// The bits of an entry's kind, outside any block and inside one.
const OUTER_WIDTH: u32 = 2;
const INNER_WIDTH: u32 = 3;

#[derive(Default)]
pub(super) struct Stream {
    bytes: Vec<u8>,
    /// Fewer than 32 bits that await a whole word.
    pending: u64,
    pending_bits: u32,
    depth: u32,
}

/// Text as a record's operands.
pub(super) fn characters(text: impl AsRef<[u8]>) -> Vec<u64> {
    text.as_ref().iter().map(|&byte| byte.into()).collect()
}

/// A signed number, with its sign in the lowest bit.
pub(super) fn signed(value: i64) -> u64 {
    value.unsigned_abs() << 1 | u64::from(value < 0)
}

/// An alignment in bytes, as its logarithm plus one, or 0 if there is none.
pub(super) fn alignment(bytes: u32) -> u64 {
    bytes.checked_ilog2().map_or(0, |log| u64::from(log) + 1)
}

impl Stream {
    /// `value` fits `width` bits, which are at most 32.
    pub fn fixed(&mut self, value: u64, width: u32) {
        self.pending |= value << self.pending_bits;
        self.pending_bits += width;
        if self.pending_bits >= 32 {
            self.bytes.extend((self.pending as u32).to_le_bytes());
            self.pending >>= 32;
            self.pending_bits -= 32;
        }
    }

    /// Any number, in chunks of `width` bits whose highest says that another follows.
    pub fn variable(&mut self, mut value: u64, width: u32) {
        let more = 1 << (width - 1);
        while value >= more {
            self.fixed(value & (more - 1) | more, width);
            value >>= width - 1;
        }
        self.fixed(value, width);
    }

    fn align(&mut self) {
        self.fixed(0, (32 - self.pending_bits) % 32);
    }

    fn entry(&mut self, kind: u64) {
        self.fixed(kind, if self.depth == 0 { OUTER_WIDTH } else { INNER_WIDTH });
    }

    pub fn block(&mut self, id: u64, contents: impl FnOnce(&mut Self)) {
        self.entry(ENTER_BLOCK);
        self.variable(id, 8);
        self.variable(INNER_WIDTH.into(), 4);
        self.align();
        self.fixed(0, 32);
        let start = self.bytes.len();
        self.depth += 1;
        contents(self);
        self.entry(END_BLOCK);
        self.depth -= 1;
        self.align();
        let words = (self.bytes.len() - start) as u32 / 4;
        self.bytes[start - 4..start].copy_from_slice(&words.to_le_bytes());
    }

    pub fn record(&mut self, code: u32, operands: &[u64]) {
        self.entry(UNABBREVIATED);
        self.variable(code.into(), 6);
        self.variable(operands.len() as u64, 6);
        for &operand in operands {
            self.variable(operand, 6);
        }
    }

    /// A block of these records, or nothing if there are none.
    pub fn records(&mut self, id: u64, records: &[Record]) {
        if !records.is_empty() {
            self.block(id, |stream| {
                records.iter().for_each(|(code, operands)| stream.record(*code, operands));
            });
        }
    }

    /// A record that ends in bytes. It needs an abbreviation, and a block may have only one.
    pub fn blob_record(&mut self, code: u32, operands: &[u64], blob: &[u8]) {
        const VARIABLE: u64 = 2;
        const BLOB: u64 = 5;
        self.entry(DEFINE_ABBREVIATION);
        self.variable(operands.len() as u64 + 2, 5);
        // The code is a literal; each other field is an encoding.
        self.fixed(1, 1);
        self.variable(code.into(), 8);
        for _ in operands {
            self.fixed(VARIABLE << 1, 4);
            self.variable(6, 5);
        }
        self.fixed(BLOB << 1, 4);

        self.entry(FIRST_ABBREVIATION);
        for &operand in operands {
            self.variable(operand, 6);
        }
        self.variable(blob.len() as u64, 6);
        self.align();
        self.bytes.extend(blob);
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
    }

    /// The bytes, padded to a whole word.
    pub fn finish(mut self) -> Vec<u8> {
        self.align();
        self.bytes
    }
}
