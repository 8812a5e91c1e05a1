//! Formats the messages of Rust kernels, with `core::fmt` itself.
//!
//! A placeholder is `{TYPE:FA[+][#][0][WIDTH][.PRECISION][TRAIT]}`. `F` is the fill, and `A` is one
//! of `<`, `>` and `^`, or `=` for the default. A width or precision of `*` is a `u16` that comes
//! before the value. Each value is its bytes.

use std::fmt::{self, Debug, Display, Formatter};

/// The text as far as the format and the values make sense.
pub(crate) fn format<'a>(format: &[u8], values: impl IntoIterator<Item = &'a [u8]>) -> String {
    let (format, mut values) = (String::from_utf8_lossy(format), values.into_iter());
    let (mut rest, mut text) = (&*format, String::new());
    while let Some(at) = rest.find(['{', '}']) {
        let (before, after) = rest.split_at(at);
        text += before;
        rest = &after[1..];
        if rest.starts_with(&after[..1]) {
            text += &after[..1];
            rest = &rest[1..];
        } else if let Some(value) = placeholder(&mut rest, &mut values) {
            text += &value;
        } else {
            return text + "..";
        }
    }
    text + rest
}

fn placeholder<'a>(rest: &mut &str, values: &mut impl Iterator<Item = &'a [u8]>) -> Option<String> {
    let (ty, after) = rest.split_once(':')?;
    let mut characters = after.chars();
    let (fill, align) = (characters.next()?, characters.next()?);
    let mut options;
    (options, *rest) = characters.as_str().split_once('}')?;
    let flags = ['+', '#', '0'].map(|it| options.strip_prefix(it).map(|it| options = it).is_some());
    let mut count = |options: &mut &str| match options.strip_prefix('*') {
        Some(after) => {
            *options = after;
            Some(u16::from_le_bytes(values.next()?.try_into().ok()?))
        }
        None => {
            let digits;
            (digits, *options) =
                options.split_at(options.bytes().take_while(u8::is_ascii_digit).count());
            digits.parse().ok()
        }
    };
    let width = count(&mut options).unwrap_or(0).into();
    let precision = options.strip_prefix('.').and_then(|after| {
        options = after;
        count(&mut options).map(usize::from)
    });
    let value = Value { ty, bytes: values.next()?, suffix: options };
    let [plain, padded] = [0, width].map(|width| value.with(flags, width, precision));
    let (plain, padded) = (plain?, padded?);

    // A format cannot take its fill as an argument, so it only shows how much there is.
    let is_number = !matches!(ty, "str" | "char" | "bool");
    let padding = padded.chars().count() - plain.chars().count();
    let before = match align {
        _ if is_number && flags[2] => return Some(padded),
        '<' => 0,
        '^' => padding / 2,
        '=' if !is_number => 0,
        _ => padding,
    };
    let [before, after] = [before, padding - before].map(|count| fill.to_string().repeat(count));
    Some(format!("{before}{plain}{after}"))
}

struct Value<'a> {
    ty: &'a str,
    bytes: &'a [u8],
    suffix: &'a str,
}

impl Value<'_> {
    fn with(&self, flags: [bool; 3], width: usize, precision: Option<usize>) -> Option<String> {
        // `core::fmt` panics on the largest precision in some forms.
        let (mut text, precision) = (String::new(), precision.map(|it| it.min(0xFFFE)));
        macro_rules! by_flags {
            ($($flags:literal if $set:pat,)*) => {
                match (flags.map(u8::from), precision) {
                    $(
                        ($set, None) => fmt::write(&mut text, format_args!(concat!("{:", $flags, "1$}"), self, width)),
                        ($set, Some(digits)) => fmt::write(&mut text, format_args!(concat!("{:", $flags, "1$.2$}"), self, width, digits)),
                    )*
                }
            };
        }
        let written = by_flags! {
            "" if [0, 0, 0], "0" if [0, 0, _], "#" if [0, _, 0], "#0" if [0, _, _],
            "+" if [_, 0, 0], "+0" if [_, 0, _], "+#" if [_, _, 0], "+#0" if [_, _, _],
        };
        written.ok().map(|()| text)
    }

    fn plain(&self, value: impl Debug + Display, f: &mut Formatter<'_>) -> fmt::Result {
        if self.suffix.is_empty() { Display::fmt(&value, f) } else { Debug::fmt(&value, f) }
    }
}

impl Display for Value<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        macro_rules! number {
            ($ty:ty $(, $suffix:pat => $other:ident)*) => {{
                let value = <$ty>::from_le_bytes(self.bytes.try_into().map_err(|_| fmt::Error)?);
                match self.suffix {
                    $($suffix => fmt::$other::fmt(&value, f),)*
                    "e" => fmt::LowerExp::fmt(&value, f),
                    "E" => fmt::UpperExp::fmt(&value, f),
                    _ => self.plain(value, f),
                }
            }};
        }
        macro_rules! by_type {
            ($($integer:ident)*) => {
                match self.ty {
                    $(stringify!($integer) => number!(
                        $integer, "x" | "x?" => LowerHex, "X" | "X?" => UpperHex, "o" => Octal, "b" => Binary
                    ),)*
                    "f32" => number!(f32),
                    "f64" => number!(f64),
                    "bool" => self.plain(self.bytes != [0], f),
                    "str" => self.plain(String::from_utf8_lossy(self.bytes), f),
                    "char" => {
                        let code = self.bytes.try_into().map(u32::from_le_bytes).ok();
                        self.plain(code.and_then(char::from_u32).ok_or(fmt::Error)?, f)
                    }
                    _ => Err(fmt::Error),
                }
            };
        }
        by_type!(i8 u8 i16 u16 i32 u32 i64 u64 i128 u128)
    }
}

#[cfg(test)]
mod tests {
    use super::format;

    #[test]
    fn a_message_ends_where_it_stops_making_sense() {
        let seven = &7_u32.to_le_bytes()[..];
        assert_eq!(format(b"{{{u32:}>3}}}", [seven]), "{}}7}");
        assert_eq!(format(b"a {u32: =} b {u32: =} c", [seven]), "a 7 b ..");
        for damaged in ["{", "}", "{u32", "{u32:", "{u64: =}", "{what: =}", "{u32: =*}"] {
            assert_eq!(format(damaged.as_bytes(), [seven]), "..", "{damaged}");
        }
    }
}
