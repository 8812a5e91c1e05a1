//! Arithmetic that AIR spells differently, or lacks.

mod floats;
mod formats;
mod integers;
mod stored;
mod vectors;

use anywarp_llvm::{Module, Value};

pub(super) use self::integers::narrow_wide_products;
pub(super) use self::vectors::run as scalarise;
use super::code::rewrite_each;

/// Leaves no intrinsic, `double` or `bfloat` in a function whose arithmetic is scalar. Each step may
/// use what the later ones remove.
pub(super) fn run<'c>(module: &Module<'c>, function: Value<'c>) {
    rewrite_each(module, function, floats::promote);
    rewrite_each(module, function, floats::lower);
    stored::run(module, function);
    rewrite_each(module, function, |code, old| {
        integers::lower(code, old).or_else(|| floats::convert(code, old))
    });
}
