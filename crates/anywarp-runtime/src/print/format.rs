//! `printf`'s formats: C's conversions and OpenCL's vector forms.
//!
//! A format is data from a kernel, so it never reaches the C library. A conversion that is not
//! valid, or that its argument does not fit, is printed as it is written and reported.

use anywarp_core::runtime::Argument;

use super::float;

/// The most for a width or precision. C promises no longer conversion.
const MOST_COLUMNS: usize = 4095;

type Values<'a> = std::slice::Iter<'a, Argument<'a>>;
type Problem = &'static str;

#[derive(Clone, Copy, Default, PartialEq)]
enum Length {
    #[default]
    Plain,
    Char,
    Short,
    /// OpenCL's `hl`, for vectors only.
    Int,
    Long,
}

#[derive(Clone, Copy, Default)]
struct Conversion {
    left: bool,
    plus: bool,
    space: bool,
    alternate: bool,
    zeros: bool,
    width: usize,
    precision: Option<usize>,
    lanes: Option<usize>,
    length: Length,
    letter: u8,
}

/// Appends one call's text to `out`. Returns what was wrong with the first bad conversion.
pub(super) fn format(
    mut format: &[u8],
    arguments: &[Argument],
    out: &mut Vec<u8>,
) -> Result<(), String> {
    let (values, mut result) = (&mut arguments.iter(), Ok(()));
    while let Some(percent) = format.iter().position(|&byte| byte == b'%') {
        out.extend(&format[..percent]);
        let (mut rest, start) = (&format[percent + 1..], out.len());
        let done = Conversion::parse(&mut rest, values).and_then(|it| it.apply(values, out));
        if let Err(problem) = done {
            let written = &format[percent..format.len() - rest.len()];
            out.truncate(start);
            out.extend(written);
            result = result.and(Err(format!("`{}` {problem}", written.escape_ascii())));
        }
        format = rest;
    }
    out.extend(format);
    result
}

fn take(text: &mut &[u8], prefix: &[u8]) -> bool {
    text.strip_prefix(prefix).map(|rest| *text = rest).is_some()
}

/// 0 if there are no digits.
fn take_number(text: &mut &[u8]) -> i64 {
    let (digits, rest) = text.split_at(text.iter().take_while(|it| it.is_ascii_digit()).count());
    *text = rest;
    let append =
        |sum: i64, digit: &u8| sum.saturating_mul(10).saturating_add((digit - b'0').into());
    digits.iter().fold(0, append)
}

fn take_size(text: &mut &[u8], values: &mut Values) -> Result<i64, Problem> {
    if !take(text, b"*") {
        return Ok(take_number(text));
    }
    match values.next() {
        Some(Argument::Integers { lanes, .. }) if lanes.len() == 1 => Ok((lanes[0] as i32).into()),
        _ => Err("needs an integer for its `*`"),
    }
}

fn with_commas<T: Copy>(lanes: &[T], out: &mut Vec<u8>, print: impl Fn(T, &mut Vec<u8>)) {
    for (index, &lane) in lanes.iter().enumerate() {
        if index > 0 {
            out.push(b',');
        }
        print(lane, out);
    }
}

impl Conversion {
    /// Takes the whole conversion from `text`, even if it is a bad one.
    fn parse(text: &mut &[u8], values: &mut Values) -> Result<Self, Problem> {
        let mut it = Self::default();
        while let [flag, rest @ ..] = *text {
            match flag {
                b'-' => it.left = true,
                b'+' => it.plus = true,
                b' ' => it.space = true,
                b'#' => it.alternate = true,
                b'0' => it.zeros = true,
                // POSIX's flag for grouping digits, of which the C locale has none.
                b'\'' => {}
                _ => break,
            }
            *text = rest;
        }
        let width = take_size(text, values);
        let precision = take(text, b".").then(|| take_size(text, values));
        it.lanes = take(text, b"v").then(|| take_number(text) as usize);
        let lengths = [("hh", Length::Char), ("hl", Length::Int), ("h", Length::Short)];
        let long = ["ll", "l", "j", "z", "t", "L"].map(|name| (name, Length::Long));
        let length = lengths.into_iter().chain(long).find(|(name, _)| take(text, name.as_bytes()));
        it.length = length.map_or(Length::Plain, |(_, length)| length);
        it.letter = *text.split_off_first().ok_or("is cut short")?;

        let width = width?;
        it.left |= width < 0;
        it.width = width.unsigned_abs() as usize;
        it.precision = precision.transpose()?.and_then(|precision| precision.try_into().ok());
        Ok(it)
    }

    fn apply(self, values: &mut Values, out: &mut Vec<u8>) -> Result<(), Problem> {
        if self.letter == b'%' {
            out.push(b'%');
            return Ok(());
        }
        let value = values.next();
        if !b"diouxXaAeEfFgGcspn".contains(&self.letter) {
            return Err("is not a conversion");
        }
        let value = value.ok_or("has no argument")?;
        // The precision of a string only cuts it short.
        let digits = self.precision.filter(|_| self.letter != b's').unwrap_or(0);
        if self.width.max(digits) > MOST_COLUMNS {
            return Err("has a width or precision above 4095");
        }
        match (self.letter, self.lanes, self.length) {
            (b'n', ..) | (b'c' | b's', None, Length::Long) => Err("is not supported"),
            (_, None, Length::Int) => Err("has `hl`, which is for vectors"),
            (b'c' | b's' | b'p', None, _) => self.other(value, out),
            (b'c' | b's' | b'p', ..) => Err("is not a conversion"),
            (_, None | Some(2 | 3 | 4 | 8 | 16), _) => self.numbers(value, out),
            _ => Err("is not a conversion"),
        }
    }

    fn other(self, value: &Argument, out: &mut Vec<u8>) -> Result<(), Problem> {
        let integer = match value {
            Argument::Integers { bytes, lanes } if lanes.len() == 1 => Some((*bytes, lanes[0])),
            _ => None,
        };
        match (self.letter, value, integer) {
            (b's', Argument::Text(text), _) => self.text(text, out),
            (b's', _, Some((8, 0))) => self.text(b"(null)", out),
            (b's', ..) => return Err("needs a string"),
            (b'p', _, Some((8, 0))) => self.pad(b"", b"(nil)", false, out),
            (b'p', _, Some((8, address))) => {
                self.pad(b"0x", format!("{address:x}").as_bytes(), false, out);
            }
            (b'p', ..) => return Err("needs a pointer"),
            (_, _, Some((_, character))) => self.pad(b"", &[character as u8], false, out),
            _ => return Err("needs an integer"),
        }
        Ok(())
    }

    /// A scalar, or the elements of a vector with commas between them.
    fn numbers(self, value: &Argument, out: &mut Vec<u8>) -> Result<(), Problem> {
        let wanted = self.lanes.unwrap_or(1);
        // Three elements may have come in the room of four.
        let fits = |given: usize| given == wanted || (wanted, given) == (3, 4);
        match (value, self.is_float(), self.lanes) {
            (Argument::Floats(lanes), true, _) if fits(lanes.len()) => {
                with_commas(&lanes[..wanted], out, |lane, out| self.float(lane, out));
            }
            (Argument::Integers { bytes, lanes }, false, _) if fits(lanes.len()) => {
                let bytes = match (self.length, self.lanes) {
                    (Length::Plain, Some(_)) => usize::from(*bytes).min(8),
                    _ => usize::from(*bytes).min(self.element_bytes()),
                };
                with_commas(&lanes[..wanted], out, |lane, out| {
                    self.integer(lane as u64, bytes, out);
                });
            }
            (_, _, Some(_)) => return Err("needs a vector of its length and kind"),
            (_, true, None) => return Err("needs a floating-point number"),
            (_, false, None) => return Err("needs an integer"),
        }
        Ok(())
    }

    fn is_float(self) -> bool {
        b"aefg".contains(&self.letter.to_ascii_lowercase())
    }

    fn element_bytes(self) -> usize {
        match self.length {
            Length::Char => 1,
            Length::Short => 2,
            Length::Plain | Length::Int => 4,
            Length::Long => 8,
        }
    }

    fn sign(self, negative: bool) -> &'static str {
        let signs = [(negative, "-"), (self.plus, "+"), (self.space, " ")];
        signs.into_iter().find(|&(applies, _)| applies).map_or("", |(_, sign)| sign)
    }

    fn text(self, text: &[u8], out: &mut Vec<u8>) {
        let length = self.precision.unwrap_or(usize::MAX).min(text.len());
        self.pad(b"", &text[..length], false, out);
    }

    fn integer(self, bits: u64, bytes: usize, out: &mut Vec<u8>) {
        let unused = 64 - 8 * bytes;
        let (signed, unsigned) = ((bits << unused) as i64 >> unused, bits << unused >> unused);
        let marked = |prefix| if self.alternate && unsigned != 0 { prefix } else { "" };
        let (prefix, digits) = match self.letter {
            b'o' => ("", format!("{unsigned:o}")),
            b'u' => ("", unsigned.to_string()),
            b'x' => (marked("0x"), format!("{unsigned:x}")),
            b'X' => (marked("0X"), format!("{unsigned:X}")),
            _ => (self.sign(signed < 0), signed.unsigned_abs().to_string()),
        };
        let digits = digits.trim_start_matches('0');
        let for_octal = if self.letter == b'o' && self.alternate { digits.len() + 1 } else { 0 };
        let least = self.precision.unwrap_or(1).max(for_octal);
        let digits = format!("{digits:0>least$}");
        self.pad(prefix.as_bytes(), digits.as_bytes(), self.precision.is_none(), out);
    }

    fn float(self, number: f64, out: &mut Vec<u8>) {
        let style = self.letter.to_ascii_lowercase();
        let mut prefix = self.sign(number.is_sign_negative()).to_owned();
        let mut digits = match number.abs() {
            f64::INFINITY => "inf".into(),
            magnitude if magnitude.is_nan() => "nan".into(),
            magnitude => float::digits(magnitude, style, self.precision, self.alternate),
        };
        if style == b'a' && number.is_finite() {
            prefix += "0x";
        }
        if self.letter.is_ascii_uppercase() {
            prefix.make_ascii_uppercase();
            digits.make_ascii_uppercase();
        }
        self.pad(prefix.as_bytes(), digits.as_bytes(), number.is_finite(), out);
    }

    fn pad(self, prefix: &[u8], body: &[u8], allow_zeros: bool, out: &mut Vec<u8>) {
        let missing = self.width.saturating_sub(prefix.len() + body.len());
        let (before, between, after) = match (self.left, self.zeros && allow_zeros) {
            (true, _) => (0, 0, missing),
            (false, true) => (0, missing, 0),
            (false, false) => (missing, 0, 0),
        };
        out.resize(out.len() + before, b' ');
        out.extend(prefix);
        out.resize(out.len() + between, b'0');
        out.extend(body);
        out.resize(out.len() + after, b' ');
    }
}

#[cfg(test)]
mod tests;
