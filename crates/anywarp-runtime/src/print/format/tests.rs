//! The C library is the oracle for C's conversions.

use std::ffi::CString;

use anywarp_core::runtime::Argument;

use super::format;

fn ours(text: &str, values: &[Argument]) -> (String, Result<(), String>) {
    let mut out = Vec::new();
    let result = format(text.as_bytes(), values, &mut out);
    (String::from_utf8(out).unwrap(), result)
}

fn integers(bytes: u8, lanes: &[i64]) -> Argument<'static> {
    let zero_extend = |&lane: &i64| lane as u128 & ((1 << (8 * bytes)) - 1);
    Argument::Integers { bytes, lanes: lanes.iter().map(zero_extend).collect() }
}

fn int(value: i32) -> Argument<'static> {
    integers(4, &[value.into()])
}

fn float(value: f64) -> Argument<'static> {
    Argument::Floats(vec![value])
}

fn string(text: &str) -> Argument<'_> {
    Argument::Text(text.as_bytes())
}

macro_rules! assert_like_c {
    ($text:expr, $values:expr, $($argument:expr),*) => {{
        let (text, mut out) = (CString::new(&$text[..]).unwrap(), [0u8; 2048]);
        // SAFETY: the size is the buffer's, and each test gives what its format takes.
        let length = unsafe {
            libc::snprintf(out.as_mut_ptr().cast(), out.len(), text.as_ptr(), $($argument),*)
        };
        let expected = String::from_utf8(out[..length as usize].to_vec()).unwrap();
        assert_eq!(ours(&$text, &$values), (expected, Ok(())), "{text:?} of {:?}", $values);
    }};
}

/// `%`, with every set of flags and several widths and precisions.
fn beginnings() -> impl Iterator<Item = String> {
    let flags = |set: u32| "-+ #0".chars().enumerate().filter(move |(at, _)| set >> at & 1 == 1);
    let sizes = ["", "9", ".", ".1", "12.3", "30.17"];
    (0..32).flat_map(move |set| {
        sizes.map(|size| format!("%{}{size}", String::from_iter(flags(set).map(|(_, flag)| flag))))
    })
}

#[test]
fn integers_print_as_in_c() {
    for start in beginnings() {
        for letter in "diouxX".chars() {
            for value in [0, 1, -1, 8, 200, -40_000, i32::MIN, i32::MAX] {
                for length in ["", "h", "hh"] {
                    assert_like_c!(format!("{start}{length}{letter}"), [int(value)], value);
                }
            }
            for (length, value) in [("l", i64::MIN), ("ll", -1), ("z", 1 << 40), ("j", 0)] {
                let ours = [integers(8, &[value])];
                assert_like_c!(format!("{start}{length}{letter}"), ours, value);
            }
        }
    }
}

#[test]
fn floats_print_as_in_c() {
    let edges = [0.0, -0.0, 0.5, 1.0, 1.5, 2.5, 0.125, 1e-4, 9.9999e-5, 1e5, 123456789.0, -0.1];
    let extremes = [f64::MAX, f64::MIN_POSITIVE, 5e-324, f64::INFINITY, -f64::INFINITY, f64::NAN];
    for start in beginnings() {
        for letter in "aAeEfFgG".chars() {
            for value in edges.into_iter().chain(extremes) {
                assert_like_c!(format!("{start}{letter}"), [float(value)], value);
            }
        }
    }
    let mut bits = 1u64;
    for round in 0..3000 {
        bits = bits.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        // Short fractions fall exactly between two roundings.
        for value in [f64::from_bits(bits), (bits >> 50) as f64 / 64.0] {
            for letter in "aefg".chars() {
                assert_like_c!(format!("%.{}{letter}", round % 19), [float(value)], value);
            }
        }
    }
}

#[test]
fn text_pointers_and_stars_print_as_in_c() {
    for text in ["é %s.", "%8s|", "%-8s|", "%.2s", "%5.0s|", "%.9999s", "100%% %s"] {
        assert_like_c!(text, [string("warp")], c"warp".as_ptr());
    }
    assert_like_c!("%c%3c%-3c|", [int(97), int(98), int(355)], 97, 98, 355);
    for address in [0usize, 0xabc0] {
        let pointer = integers(8, &[address as i64]);
        assert_like_c!("%p %12p", [pointer.clone(), pointer.clone()], address, address);
    }
    assert_like_c!("%s", [integers(8, &[0])], 0usize);
    for (width, precision) in [(8, 2), (-8, 2), (0, -1)] {
        let values = [int(width), int(precision), float(3.25)];
        assert_like_c!("%*.*f|", values, width, precision, 3.25);
    }
}

#[test]
fn vectors_print_each_element() {
    let floats = Argument::Floats(vec![1.0, 2.0, 3.5, -4.0]);
    let cases = [
        ("%2.2v4hlf", floats.clone(), "1.00,2.00,3.50,-4.00"),
        ("%v3hlg", floats, "1,2,3.5"),
        ("%v3lg", Argument::Floats(vec![0.1, 1e300, 0.0]), "0.1,1e+300,0"),
        ("%#v4hhx", integers(1, &[0xfa, 0xfb, 0, 1]), "0xfa,0xfb,0,0x1"),
        ("%3v2hd", integers(2, &[-1, 7]), " -1,  7"),
        ("%v2hlu", integers(4, &[-1, 7]), "4294967295,7"),
        ("%+v2ld", integers(8, &[-1, 1 << 40]), "-1,+1099511627776"),
    ];
    for (text, vector, expected) in cases {
        assert_eq!(ours(text, &[vector]), (expected.into(), Ok(())));
    }
}

#[test]
fn a_bad_conversion_is_printed_as_written_and_reported() {
    let cases = [
        ("%n", string("x"), "not supported"),
        ("%ls", string("x"), "not supported"),
        ("%s", int(5), "needs a string"),
        ("%d", float(1.0), "needs an integer"),
        ("%f", int(1), "needs a floating-point"),
        ("%p", int(1), "needs a pointer"),
        ("%hld", int(1), "for vectors"),
        ("%v5hld", integers(4, &[0; 5]), "not a conversion"),
        ("%v2s", string("x"), "not a conversion"),
        ("%y", int(1), "not a conversion"),
        ("%v4hld", integers(4, &[0; 2]), "needs a vector"),
        ("%4096d", int(1), "above 4095"),
        ("%.99999999999999999999999f", float(1.0), "above 4095"),
    ];
    for (bad, value, problem) in cases {
        let (printed, result) = ours(&format!("<{bad}> %d"), &[value, int(7)]);
        assert_eq!(printed, format!("<{bad}> 7"));
        let message = result.unwrap_err();
        assert!(message.contains(bad) && message.contains(problem), "{message}");
    }
    for (text, problem) in [("%d", "no argument"), ("5%", "cut short")] {
        let (printed, result) = ours(text, &[]);
        assert_eq!(printed, text);
        assert!(result.unwrap_err().contains(problem));
    }
    assert!(ours("%*d", &[int(i32::MIN), int(1)]).1.unwrap_err().contains("above 4095"));
}

#[test]
fn the_grouping_flag_changes_nothing_as_in_the_c_locale() {
    assert_like_c!("%'d %-'12.1f|", [int(1_234_567), float(7654.5)], 1_234_567, 7654.5);
}
