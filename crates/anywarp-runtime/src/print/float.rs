//! The digits of C's floating-point conversions. They never depend on the process's locale.

const FRACTION_BITS: u32 = 52;
const FRACTION_NIBBLES: usize = 13;
const EXPONENT_BIAS: i32 = 1023;
const DEFAULT_PRECISION: usize = 6;

/// `magnitude` is finite and not negative, and `style` is `a`, `e`, `f` or `g`. The result has no
/// `0x`. `alternate` is the flag `#`.
pub(super) fn digits(
    magnitude: f64,
    style: u8,
    precision: Option<usize>,
    alternate: bool,
) -> String {
    let decimals = precision.unwrap_or(DEFAULT_PRECISION);
    let (mut number, exponent) = match style {
        b'a' => hexadecimal(magnitude, precision),
        b'e' => scientific(magnitude, decimals),
        b'f' => (format!("{magnitude:.decimals$}"), None),
        _ => shortest(magnitude, decimals.max(1), alternate),
    };
    if alternate && !number.contains('.') {
        number.push('.');
    }
    match exponent {
        Some(exponent) if style == b'a' => format!("{number}p{exponent:+}"),
        Some(exponent) => format!("{number}e{exponent:+03}"),
        None => number,
    }
}

fn scientific(magnitude: f64, decimals: usize) -> (String, Option<i32>) {
    let text = format!("{magnitude:.decimals$e}");
    let (number, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    (number.into(), exponent.parse().ok())
}

fn shortest(magnitude: f64, significant: usize, keep_zeros: bool) -> (String, Option<i32>) {
    let (mut number, mut exponent) = scientific(magnitude, significant - 1);
    if let Some(power) = exponent.take_if(|power| (-4..significant as i32).contains(power)) {
        let decimals = (significant as i32 - 1 - power) as usize;
        number = format!("{magnitude:.decimals$}");
    }
    if !keep_zeros && number.contains('.') {
        number.truncate(number.trim_end_matches('0').trim_end_matches('.').len());
    }
    (number, exponent)
}

/// C leaves the leading digit open. As in glibc, it is 0 for a subnormal, and 2 after a carry.
fn hexadecimal(magnitude: f64, precision: Option<usize>) -> (String, Option<i32>) {
    let bits = magnitude.to_bits();
    let fraction = bits & ((1 << FRACTION_BITS) - 1);
    let (significand, exponent) = match (bits >> FRACTION_BITS) as i32 {
        0 if fraction == 0 => (0, 0),
        0 => (fraction, 1 - EXPONENT_BIAS),
        biased => (fraction | 1 << FRACTION_BITS, biased - EXPONENT_BIAS),
    };
    let exact = FRACTION_NIBBLES.saturating_sub(fraction.trailing_zeros() as usize / 4);
    let wanted = precision.unwrap_or(exact);
    let kept = wanted.min(FRACTION_NIBBLES);
    let unit = 1u64 << (4 * (FRACTION_NIBBLES - kept));
    let (whole, twice_the_rest) = (significand / unit, 2 * (significand % unit));
    let rounds_up = twice_the_rest > unit || (twice_the_rest == unit && whole % 2 == 1);
    let mut number = format!("{:01$x}", whole + u64::from(rounds_up), kept + 1);
    if wanted > 0 {
        number.insert(1, '.');
        number.extend(std::iter::repeat_n('0', wanted - kept));
    }
    (number, Some(exponent))
}
