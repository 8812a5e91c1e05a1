//! The `arg_in` and `arg_out` lines of a test: `INDEX [buffer] TYPE[N] VALUES [tolerance X [ulp]]`.

use anyhow::{Context, Result, bail, ensure};
use anywarp::Scalar;
use half::f16;

use crate::number;

const TYPES: [(&str, Scalar); 11] = [
    ("char", Scalar::I8),
    ("uchar", Scalar::U8),
    ("short", Scalar::I16),
    ("ushort", Scalar::U16),
    ("int", Scalar::I32),
    ("uint", Scalar::U32),
    ("long", Scalar::I64),
    ("ulong", Scalar::U64),
    ("half", Scalar::F16),
    ("float", Scalar::F32),
    ("double", Scalar::F64),
];

pub struct Values {
    pub index: usize,
    pub is_buffer: bool,
    /// The buffer is `NULL`: only the length of `bytes` means anything.
    pub is_null: bool,
    pub bytes: Vec<u8>,
    scalar: Scalar,
    /// Every fourth scalar is the padding of a three-element vector.
    is_padded: bool,
    tolerance: Tolerance,
}

enum Tolerance {
    Absolute(f64),
    Ulps(f64),
}

impl Values {
    pub fn parse(line: &str) -> Result<Self> {
        let words: Vec<&str> = line.split_whitespace().collect();
        let (index, is_buffer, ty, words) = match words[..] {
            [index, "buffer", ty, ref rest @ ..] => (index, true, ty, rest),
            [index, ty, ref rest @ ..] => (index, false, ty, rest),
            _ => bail!("cannot read the argument `{line}`"),
        };
        let (words, tolerance) = match words {
            [rest @ .., "tolerance", ulps, "ulp"] => (rest, Tolerance::Ulps(ulps.parse()?)),
            [rest @ .., "tolerance", amount] => (rest, Tolerance::Absolute(amount.parse()?)),
            _ => (words, Tolerance::Absolute(0.0)),
        };
        let (ty, length) = ty.trim_end_matches(']').split_once('[').unwrap_or((ty, "1"));
        let name = ty.trim_end_matches(|last: char| last.is_ascii_digit());
        let &(_, scalar) = TYPES.iter().find(|it| it.0 == name).context("unknown argument type")?;
        let width = if name == ty { 1 } else { ty[name.len()..].parse::<usize>()? };
        let length: usize = length.parse()?;

        let mut values = Self {
            index: index.parse()?,
            is_buffer,
            is_null: words == ["NULL"],
            bytes: vec![0; length * width.next_power_of_two() * scalar.size() as usize],
            scalar,
            is_padded: width == 3,
            tolerance,
        };
        let words = match words {
            ["NULL"] => return Ok(values),
            ["repeat", pattern @ ..] => pattern,
            _ => {
                ensure!(words.len() == length * width, "`{line}` has the wrong number of values");
                words
            }
        };
        let encoded = words.iter().map(|word| encode(word, scalar)).collect::<Result<Vec<_>>>()?;
        for (place, value) in values.places().zip(encoded.iter().cycle()) {
            values.bytes[place].copy_from_slice(value);
        }
        Ok(values)
    }

    /// Describes the first element of `actual` that is not as expected.
    pub fn difference(&self, actual: &[u8]) -> Option<String> {
        let mut pairs = self.places().map(|place| (&actual[place.clone()], &self.bytes[place]));
        let mut at = 0;
        let (actual, expected) = pairs.find(|(actual, expected)| {
            at += 1;
            !self.agree(actual, expected)
        })?;
        let [actual, expected] = [actual, expected].map(|it| number::format(it, self.scalar));
        Some(format!("argument {}[{}] is {actual}, not {expected}", self.index, at - 1))
    }

    /// Replaces the share of one work-item out of `items`.
    pub fn set(&mut self, item: usize, items: usize, word: &str) -> Result<()> {
        let (value, share) = (encode(word, self.scalar)?, self.places().count() / items);
        for place in self.places().skip(item * share).take(share) {
            self.bytes[place].copy_from_slice(&value);
        }
        Ok(())
    }

    /// `actual` as a device that flushes subnormal floats would have left it.
    pub fn flushed(&self, actual: &[u8]) -> Vec<u8> {
        let mut flushed = actual.to_vec();
        if self.scalar == Scalar::F32 {
            let floats = flushed.as_chunks_mut::<4>().0.iter_mut();
            floats.filter(|it| f32::from_le_bytes(**it).is_subnormal()).for_each(|it| it.fill(0));
        }
        flushed
    }

    /// Where the scalars that are not padding lie.
    fn places(&self) -> impl Iterator<Item = std::ops::Range<usize>> + use<> {
        let (size, is_padded) = (self.scalar.size() as usize, self.is_padded);
        let indices = (0..self.bytes.len() / size).filter(move |at| !is_padded || at % 4 != 3);
        indices.map(move |at| at * size..(at + 1) * size)
    }

    fn agree(&self, actual: &[u8], expected: &[u8]) -> bool {
        let (Some((actual, _)), Some((expected, ulp))) =
            (decode_float(actual, self.scalar), decode_float(expected, self.scalar))
        else {
            // Integer results are exact. The generator's tolerances for them are those of the
            // float function that a test is named after, and would let anything pass.
            return actual == expected;
        };
        let allowed = match self.tolerance {
            Tolerance::Absolute(amount) => amount,
            Tolerance::Ulps(count) => count * ulp,
        };
        let is_close = expected.is_finite() && (actual - expected).abs() <= allowed;
        actual == expected || (actual.is_nan() && expected.is_nan()) || is_close
    }
}

/// As piglit does it: the widest type is parsed, then cast as in C.
fn encode(word: &str, scalar: Scalar) -> Result<Vec<u8>> {
    let double = || {
        let mut bytes = [0; 8];
        number::parse(word, Scalar::F64, &mut bytes).map(|()| f64::from_le_bytes(bytes))
    };
    Ok(match scalar {
        Scalar::F16 => f16::from_f64(double()?).to_le_bytes().into(),
        Scalar::F32 => (double()? as f32).to_le_bytes().into(),
        Scalar::F64 => double()?.to_le_bytes().into(),
        _ => {
            let mut bytes = [0; 16];
            number::parse(word, Scalar::I128, &mut bytes)?;
            bytes[..scalar.size() as usize].into()
        }
    })
}

/// A float's value, and the distance from it to the next one away from zero.
fn decode_float(bytes: &[u8], scalar: Scalar) -> Option<(f64, f64)> {
    let bits = bytes.iter().rfold(0, |high, &byte| high << 8 | u64::from(byte));
    let value = |bits: u64| match scalar {
        Scalar::F16 => Some(f16::from_bits(bits as u16).to_f64()),
        Scalar::F32 => Some(f32::from_bits(bits as u32).into()),
        Scalar::F64 => Some(f64::from_bits(bits)),
        _ => None,
    };
    let (this, next) = (value(bits)?, value(bits.wrapping_add(1))?);
    // The largest finite value has no next one.
    let neighbour = if next.is_finite() { next } else { value(bits.wrapping_sub(1))? };
    Some((this, (neighbour - this).abs()))
}
