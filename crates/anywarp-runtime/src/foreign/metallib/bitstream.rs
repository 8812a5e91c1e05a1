//! LLVM's bitstream: nested blocks of records. `None` means that it is malformed.

use std::rc::Rc;

const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const UNABBREVIATED: u64 = 3;
/// Far more than LLVM's have. Literals take no bits, so this bounds what a record can grow to.
const MOST_FIELDS: u64 = 64;

#[derive(Clone, Copy, Default)]
pub(super) struct Bits<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl<'a> Bits<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, at: 0 }
    }

    /// `width` is at most 32.
    fn fixed(&mut self, width: u64) -> Option<u64> {
        let (start, end) = (self.at, self.at + width as usize);
        let bytes = self.bytes.get(start / 8..end.div_ceil(8))?;
        self.at = end;
        let word = bytes.iter().rfold(0, |high, &low| high << 8 | u64::from(low));
        Some(word >> (start % 8) & ((1 << width) - 1))
    }

    pub fn variable(&mut self, width: u64) -> Option<u64> {
        let (more, mut value, mut shift) = (1 << (width - 1), 0, 0);
        loop {
            let chunk = self.fixed(width)?;
            value |= (chunk & !more).checked_shl(shift)?;
            if chunk & more == 0 {
                return Some(value);
            }
            shift += width as u32 - 1;
        }
    }

    fn align(&mut self) {
        self.at = self.at.next_multiple_of(32);
    }

    fn aligned_bytes(&mut self, count: u64) -> Option<&'a [u8]> {
        self.align();
        let bytes = self.bytes.get(self.at / 8..)?.get(..count as usize)?;
        self.at += bytes.len() * 8;
        self.align();
        Some(bytes)
    }

    fn scalar(&mut self, field: Field) -> Option<u64> {
        const CHARACTERS: &[u8] =
            b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
        match field {
            Field::Fixed(width) => self.fixed(width),
            Field::Variable(width) => self.variable(width),
            Field::Character => Some(CHARACTERS[self.fixed(6)? as usize].into()),
            Field::Literal(_) | Field::Array | Field::Blob => None,
        }
    }

    fn field(&mut self) -> Option<Field> {
        if self.fixed(1)? == 1 {
            return self.variable(8).map(Field::Literal);
        }
        Some(match self.fixed(3)? {
            kind @ (1 | 2) => match self.variable(5)? {
                0 => Field::Literal(0),
                width @ ..=32 if kind == 1 => Field::Fixed(width),
                width @ 2..=32 => Field::Variable(width),
                _ => return None,
            },
            3 => Field::Array,
            4 => Field::Character,
            5 => Field::Blob,
            _ => return None,
        })
    }
}

#[derive(Clone, Copy)]
pub(super) enum Field {
    Literal(u64),
    Fixed(u64),
    Variable(u64),
    Character,
    /// Of the field that follows.
    Array,
    Blob,
}

pub(super) type Abbreviation = Rc<[Field]>;

pub(super) struct Block<'a> {
    pub id: u64,
    /// Whoever enters a block adds those that the stream's information block has for it.
    pub abbreviations: Vec<Abbreviation>,
    bits: Bits<'a>,
    width: u64,
}

pub(super) enum Item<'a> {
    /// Dropping it skips it.
    Block(Block<'a>),
    Record {
        code: u64,
        operands: Vec<u64>,
        blob: &'a [u8],
    },
    End,
}

impl<'a> Block<'a> {
    /// What follows a stream's magic number.
    pub fn outermost(bytes: &'a [u8]) -> Self {
        Self { id: u64::MAX, abbreviations: Vec::new(), bits: Bits::new(bytes), width: 2 }
    }

    pub fn next(&mut self) -> Option<Item<'a>> {
        const PLAIN: &[Field] = &[Field::Variable(6), Field::Array, Field::Variable(6)];
        let bits = &mut self.bits;
        loop {
            match bits.fixed(self.width)? {
                END_BLOCK => return Some(Item::End),
                ENTER_BLOCK => {
                    let (id, width) = (bits.variable(8)?, bits.variable(4).filter(|&it| it <= 32)?);
                    bits.align();
                    let words = bits.fixed(32)?;
                    let bits = Bits::new(bits.aligned_bytes(words * 4)?);
                    return Some(Item::Block(Self { id, abbreviations: Vec::new(), bits, width }));
                }
                DEFINE_ABBREVIATION => {
                    let count = bits.variable(5).filter(|&count| count <= MOST_FIELDS)?;
                    let fields = (0..count).map(|_| bits.field());
                    self.abbreviations.push(fields.collect::<Option<_>>()?);
                }
                UNABBREVIATED => return record(bits, PLAIN),
                id => return record(bits, self.abbreviations.get(id as usize - 4)?),
            }
        }
    }
}

fn record<'a>(bits: &mut Bits<'a>, fields: &[Field]) -> Option<Item<'a>> {
    let (mut fields, mut operands, mut blob) = (fields.iter(), Vec::new(), &[][..]);
    while let Some(&field) = fields.next() {
        match field {
            Field::Literal(value) => operands.push(value),
            Field::Array => {
                let element = *fields.next()?;
                for _ in 0..bits.variable(6)? {
                    operands.push(bits.scalar(element)?);
                }
            }
            Field::Blob => {
                let length = bits.variable(6)?;
                blob = bits.aligned_bytes(length)?;
            }
            _ => operands.push(bits.scalar(field)?),
        }
    }
    let code = (!operands.is_empty()).then(|| operands.remove(0))?;
    Some(Item::Record { code, operands, blob })
}
