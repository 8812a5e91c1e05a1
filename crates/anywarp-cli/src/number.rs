//! Scalars as text: literals to little-endian bytes, and back.
//!
//! A literal is rounded once, to nearest with ties to even. One that its type cannot hold is an
//! error, never a wrapped or infinite value.

use anyhow::{Result, anyhow, bail};
use anywarp::Scalar;
use half::{bf16, f16};

/// The unsigned twin of a signed integer type; any other type itself.
pub fn unsigned(scalar: Scalar) -> Scalar {
    match scalar {
        Scalar::I8 => Scalar::U8,
        Scalar::I16 => Scalar::U16,
        Scalar::I32 => Scalar::U32,
        Scalar::I64 => Scalar::U64,
        Scalar::I128 => Scalar::U128,
        other => other,
    }
}

/// Stores the value of `literal` in `bytes`, which has the size of `scalar`.
pub fn parse(literal: &str, scalar: Scalar, bytes: &mut [u8]) -> Result<()> {
    let bits = match kind(scalar) {
        Kind::Bool => match literal {
            "false" | "False" | "0" => Ok(0),
            "true" | "True" | "1" => Ok(1),
            _ => Err(Misfit::Syntax),
        },
        Kind::Signed => parse_integer(literal, true, 8 * scalar.size() as u32),
        Kind::Unsigned => parse_integer(literal, false, 8 * scalar.size() as u32),
        Kind::Float(format) => format.parse(literal).map(u128::from),
    };
    let bits = bits.map_err(|misfit| match misfit {
        Misfit::Syntax => anyhow!("`{literal}` is {}, not {}", describe(literal), scalar.name()),
        Misfit::Range => anyhow!("{literal} is out of the range of {}", scalar.name()),
    })?;
    bytes.copy_from_slice(&bits.to_le_bytes()[..bytes.len()]);
    Ok(())
}

/// Stores a whole number in `bytes`, which has the size of `scalar`. Floats round it.
pub fn store_count(count: u64, scalar: Scalar, bytes: &mut [u8]) -> Result<()> {
    let width = 8 * scalar.size() as u32;
    let below = |bits: u32| (count.checked_shr(bits).unwrap_or(0) == 0).then_some(count);
    let bits = match kind(scalar) {
        Kind::Bool => below(1),
        Kind::Signed => below(width - 1),
        Kind::Unsigned => below(width),
        Kind::Float(format) => format.round(count, 0).ok(),
    };
    let Some(bits) = bits else { bail!("{count} is out of the range of {}", scalar.name()) };
    bytes.copy_from_slice(&u128::from(bits).to_le_bytes()[..bytes.len()]);
    Ok(())
}

/// A literal that [`parse`] reads back as the same value.
pub fn format(bytes: &[u8], scalar: Scalar) -> String {
    let mut wide = [0; 16];
    wide[..bytes.len()].copy_from_slice(bytes);
    let bits = u128::from_le_bytes(wide);
    let unused = 128 - 8 * bytes.len();
    let float = match (kind(scalar), scalar) {
        (Kind::Bool, _) => return (bits != 0).to_string(),
        (Kind::Signed, _) => return ((bits << unused) as i128 >> unused).to_string(),
        (Kind::Unsigned, _) => return bits.to_string(),
        (_, Scalar::F16) => format!("{:?}", f16::from_bits(bits as u16).to_f32()),
        (_, Scalar::BF16) => format!("{:?}", bf16::from_bits(bits as u16).to_f32()),
        (_, Scalar::F32) => format!("{:?}", f32::from_bits(bits as u32)),
        _ => format!("{:?}", f64::from_bits(bits as u64)),
    };
    float.to_ascii_lowercase()
}

/// What kind of value a literal is, for messages.
pub fn describe(literal: &str) -> &'static str {
    if parse_integer(literal, true, 128) != Err(Misfit::Syntax) {
        "an integer"
    } else if FloatFormat::DOUBLE.parse(literal) != Err(Misfit::Syntax) {
        "a float"
    } else if matches!(literal, "true" | "True" | "false" | "False") {
        "a bool"
    } else if literal == "null" {
        "a null pointer"
    } else if literal.starts_with('{') {
        "a struct or vector"
    } else {
        "text"
    }
}

enum Kind {
    Bool,
    Signed,
    Unsigned,
    Float(FloatFormat),
}

fn kind(scalar: Scalar) -> Kind {
    match scalar {
        Scalar::Bool => Kind::Bool,
        Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64 | Scalar::I128 => Kind::Signed,
        Scalar::F16 => Kind::Float(FloatFormat { exponent_bits: 5, fraction_bits: 10 }),
        Scalar::BF16 => Kind::Float(FloatFormat { exponent_bits: 8, fraction_bits: 7 }),
        Scalar::F32 => Kind::Float(FloatFormat::SINGLE),
        Scalar::F64 => Kind::Float(FloatFormat::DOUBLE),
        _ => Kind::Unsigned,
    }
}

#[derive(Debug, PartialEq)]
enum Misfit {
    Syntax,
    Range,
}

/// Whether there is a minus sign, and what follows the sign.
fn split_sign(literal: &str) -> (bool, &str) {
    (literal.starts_with('-'), literal.strip_prefix(['-', '+']).unwrap_or(literal))
}

fn strip_hex_prefix(digits: &str) -> Option<&str> {
    digits.strip_prefix("0x").or_else(|| digits.strip_prefix("0X"))
}

fn parse_integer(literal: &str, signed: bool, width: u32) -> Result<u128, Misfit> {
    let (negative, digits) = split_sign(literal);
    let (digits, radix) = strip_hex_prefix(digits).map_or((digits, 10), |hex| (hex, 16));
    if digits.is_empty() || !digits.chars().all(|digit| digit.is_digit(radix)) {
        return Err(Misfit::Syntax);
    }
    let magnitude = u128::from_str_radix(digits, radix).map_err(|_| Misfit::Range)?;
    let all_bits = u128::MAX >> (128 - width);
    let largest = match (signed, negative) {
        (false, true) => 0,
        (true, true) => all_bits / 2 + 1,
        // Hex spells a bit pattern, so it may set the sign bit.
        (true, false) if radix == 10 => all_bits / 2,
        (_, false) => all_bits,
    };
    if magnitude > largest {
        return Err(Misfit::Range);
    }
    Ok(if negative { magnitude.wrapping_neg() } else { magnitude })
}

#[derive(Clone, Copy, PartialEq)]
struct FloatFormat {
    exponent_bits: u32,
    fraction_bits: u32,
}

impl FloatFormat {
    const SINGLE: Self = Self { exponent_bits: 8, fraction_bits: 23 };
    const DOUBLE: Self = Self { exponent_bits: 11, fraction_bits: 52 };

    fn infinity(self) -> u64 {
        ((1 << self.exponent_bits) - 1) << self.fraction_bits
    }

    fn parse(self, literal: &str) -> Result<u64, Misfit> {
        let (negative, unsigned) = split_sign(literal);
        let unsigned = unsigned.to_ascii_lowercase();
        let magnitude = match (unsigned.as_str(), strip_hex_prefix(&unsigned)) {
            ("inf" | "infinity", _) => self.infinity(),
            ("nan", _) => self.infinity() | 1 << (self.fraction_bits - 1),
            (_, Some(hex)) => self.parse_hex(hex)?,
            (decimal, None) => self.parse_decimal(decimal.strip_suffix('f').unwrap_or(decimal))?,
        };
        Ok(u64::from(negative) << (self.exponent_bits + self.fraction_bits) | magnitude)
    }

    fn parse_decimal(self, digits: &str) -> Result<u64, Misfit> {
        if !digits.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
            return Err(Misfit::Syntax);
        }
        let double: f64 = digits.parse().map_err(|_| Misfit::Syntax)?;
        let bits = match self {
            Self::DOUBLE => double.to_bits(),
            Self::SINGLE => digits.parse::<f32>().map_err(|_| Misfit::Syntax)?.to_bits().into(),
            // The 16-bit types go by way of a double, as in NumPy. A subnormal double is misread
            // here as a slightly larger number, which rounds to zero all the same.
            _ => {
                let significand = double.to_bits() & ((1 << 52) - 1) | 1 << 52;
                self.round(significand, (double.to_bits() >> 52) as i64 - 1075)?
            }
        };
        if bits == self.infinity() { Err(Misfit::Range) } else { Ok(bits) }
    }

    fn parse_hex(self, text: &str) -> Result<u64, Misfit> {
        let (digits, exponent) = match text.split_once('p') {
            Some((digits, exponent)) => (digits, exponent.strip_suffix('f').unwrap_or(exponent)),
            None => (text, "0"),
        };
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        if whole.is_empty() && fraction.is_empty() {
            return Err(Misfit::Syntax);
        }
        let exponent: i32 = exponent.parse().map_err(|_| Misfit::Syntax)?;
        let mut exponent = i64::from(exponent) - 4 * fraction.len() as i64;
        let mut significand = 0_u64;
        for digit in whole.chars().chain(fraction.chars()) {
            let digit = u64::from(digit.to_digit(16).ok_or(Misfit::Syntax)?);
            if significand >> 60 == 0 {
                significand = significand << 4 | digit;
            } else {
                // So far below the rounding position, a digit can only break a tie.
                significand |= u64::from(digit != 0);
                exponent += 4;
            }
        }
        self.round(significand, exponent)
    }

    /// The bits of `significand` times two to the power of `exponent`.
    fn round(self, significand: u64, exponent: i64) -> Result<u64, Misfit> {
        let Some(leading_bit) = significand.checked_ilog2() else { return Ok(0) };
        let bias = (1_i64 << (self.exponent_bits - 1)) - 1;
        let binade = (exponent + i64::from(leading_bit)).max(1 - bias);
        if binade > bias {
            return Err(Misfit::Range);
        }
        let significand = u128::from(significand);
        let units = match (binade - i64::from(self.fraction_bits) - exponent).min(66) {
            dropped @ ..=0 => significand << -dropped,
            dropped => {
                let is_odd = significand >> dropped & 1;
                (significand + (1 << (dropped - 1)) - 1 + is_odd) >> dropped
            }
        };
        // The leading bit of `units`, and any carry out of it, add to the exponent field.
        let bits = (((binade + bias - 1) as u64) << self.fraction_bits) + units as u64;
        if bits >= self.infinity() { Err(Misfit::Range) } else { Ok(bits) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bits(literal: &str, scalar: Scalar) -> Result<u128, String> {
        let mut bytes = [0; 16];
        parse(literal, scalar, &mut bytes[..scalar.size() as usize]).map_err(|e| e.to_string())?;
        Ok(u128::from_le_bytes(bytes))
    }

    #[test]
    fn literals_have_their_c_values() {
        for (literal, scalar, expected) in [
            ("-128", Scalar::I8, 0x80),
            ("0xff", Scalar::I8, 0xff),
            ("-0X10", Scalar::I16, 0xfff0),
            ("+010", Scalar::U8, 10),
            ("18446744073709551615", Scalar::U64, u64::MAX.into()),
            ("-170141183460469231731687303715884105728", Scalar::I128, 1 << 127),
            ("true", Scalar::Bool, 1),
            ("2.5f", Scalar::F32, 0x4020_0000),
            ("-0", Scalar::F32, 0x8000_0000),
            ("-inf", Scalar::F32, 0xff80_0000),
            ("NaN", Scalar::F64, 0x7ff8 << 48),
            ("0x1f", Scalar::F32, 0x41f8_0000),
            ("0x1.8p1f", Scalar::F32, 0x4040_0000),
            ("0x1p-149", Scalar::F32, 1),
            ("0x1p-150", Scalar::F32, 0),
            ("0x1.8p-149", Scalar::F32, 2),
            ("0x1.000001p0", Scalar::F32, 0x3f80_0000),
            ("0x1.000001000000000000000001p0", Scalar::F32, 0x3f80_0001),
            ("0x1.fffffffffffffp1023", Scalar::F64, f64::MAX.to_bits().into()),
            ("0x0.0000000000001p-1022", Scalar::F64, 1),
            // Just above a tie, which rounding twice would settle downwards.
            ("1.00000005960464477539062500001", Scalar::F32, 0x3f80_0001),
            ("1.00048828125001", Scalar::F16, 0x3c01),
            ("65519", Scalar::F16, 0x7bff),
            ("0", Scalar::F16, 0),
            ("1.5", Scalar::BF16, 0x3fc0),
        ] {
            assert_eq!(bits(literal, scalar), Ok(expected), "{literal}");
        }
    }

    #[test]
    fn misfits_are_refused() {
        for (literal, scalar, message) in [
            ("128", Scalar::I8, "128 is out of the range of int8"),
            ("-129", Scalar::I8, "-129 is out of the range of int8"),
            ("0x100", Scalar::U8, "0x100 is out of the range of uint8"),
            ("-1", Scalar::U32, "-1 is out of the range of uint32"),
            ("1e39", Scalar::F32, "1e39 is out of the range of float32"),
            ("1e999", Scalar::F16, "1e999 is out of the range of float16"),
            ("65520", Scalar::F16, "65520 is out of the range of float16"),
            ("0x1p1024", Scalar::F64, "0x1p1024 is out of the range of float64"),
            ("2.5", Scalar::I32, "`2.5` is a float, not int32"),
            ("2", Scalar::Bool, "`2` is an integer, not bool"),
            ("--1", Scalar::F32, "`--1` is text, not float32"),
            ("1,5", Scalar::F32, "`1,5` is text, not float32"),
            ("0x", Scalar::F32, "`0x` is text, not float32"),
            ("", Scalar::I32, "`` is text, not int32"),
        ] {
            assert_eq!(bits(literal, scalar), Err(message.into()));
        }
    }

    #[test]
    fn every_16_bit_value_reads_back_from_its_text() {
        for scalar in [Scalar::F16, Scalar::BF16, Scalar::I16] {
            for value in 0..=u16::MAX {
                let text = format(&value.to_le_bytes(), scalar);
                assert!(text == "nan" || bits(&text, scalar) == Ok(value.into()), "{text}");
            }
        }
    }
}
