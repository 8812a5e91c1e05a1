//! The byte code in which `format_args!` keeps a format, from Rust 1.93 on. `core::fmt::Arguments`
//! documents it in its source.

#[derive(Debug, PartialEq)]
pub(super) enum Piece<'a> {
    Text(&'a [u8]),
    Value(Placeholder),
}

#[derive(Debug, PartialEq)]
pub(super) struct Placeholder {
    pub argument: u16,
    flags: u32,
    width: Count,
    precision: Count,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Count {
    Fixed(u16),
    Argument(u16),
}

const FILL: u32 = (1 << 21) - 1;
const PLUS: u32 = 1 << 21;
const ALTERNATE: u32 = 1 << 23;
const ZERO: u32 = 1 << 24;
const LOWER_HEX: u32 = 1 << 25;
const UPPER_HEX: u32 = 1 << 26;
const HAS_PRECISION: u32 = 1 << 28;
const ALIGN_SHIFT: u32 = 29;

/// `None` unless all of `bytes` is one template.
pub(super) fn parse(mut bytes: &[u8]) -> Option<Vec<Piece<'_>>> {
    let (mut pieces, mut next_argument) = (Vec::new(), 0);
    loop {
        let head = *bytes.split_off_first()?;
        let mut field = |bit: u8, size| match head & bit {
            0 => Some(None),
            _ => Some(Some(bytes.split_off(..size)?.iter().rfold(0, |n, &it| n << 8 | it as u32))),
        };
        pieces.push(match head {
            0 => return bytes.is_empty().then_some(pieces),
            1..0x80 => Piece::Text(bytes.split_off(..head.into())?),
            0x80 => {
                let length = field(0x80, 2)??;
                Piece::Text(bytes.split_off(..length as usize)?)
            }
            0x81..0xC0 => return None,
            _ => {
                let flags = field(1, 4)?.unwrap_or(' ' as u32 | 3 << ALIGN_SHIFT);
                let mut count = |present, indirect: u8| {
                    let number = field(present, 2)?.unwrap_or(0) as u16;
                    Some(if head & indirect == 0 { Count::Fixed } else { Count::Argument }(number))
                };
                let (width, precision) = (count(2, 16)?, count(4, 32)?);
                let argument = field(8, 2)?.map_or(next_argument, |it| it as u16);
                next_argument = argument.checked_add(1)?;
                Piece::Value(Placeholder { argument, flags, width, precision })
            }
        });
    }
}

impl Placeholder {
    /// As the host reads it, for a value of type `ty` and the trait with this suffix. Also gives
    /// the arguments that hold its width and precision.
    pub fn spell(&self, ty: &str, suffix: &str) -> Option<(String, Vec<u16>)> {
        let if_set = |flag: u32, text| if self.flags & flag != 0 { text } else { "" };
        let mut arguments = Vec::new();
        let mut count = |count| match count {
            Count::Fixed(number) => number.to_string(),
            Count::Argument(index) => {
                arguments.push(index);
                "*".into()
            }
        };
        let width = if self.width == Count::Fixed(0) { String::new() } else { count(self.width) };
        let has_precision = self.flags & HAS_PRECISION != 0;
        let precision = has_precision.then(|| format!(".{}", count(self.precision)));
        let precision = precision.unwrap_or_default();
        let fill = char::from_u32(self.flags & FILL)?;
        let align = ['<', '>', '^', '='][(self.flags >> ALIGN_SHIFT & 3) as usize];
        let flags = [if_set(PLUS, "+"), if_set(ALTERNATE, "#"), if_set(ZERO, "0")].concat();
        let hex = [if_set(LOWER_HEX, "x"), if_set(UPPER_HEX, "X")].concat();
        Some((format!("{{{ty}:{fill}{align}{flags}{width}{precision}{hex}{suffix}}}"), arguments))
    }
}
