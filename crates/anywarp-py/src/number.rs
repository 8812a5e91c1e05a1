//! Python's numbers as C's. A number takes the parameter's type, whatever its own.

use anywarp::Scalar;
use half::{bf16, f16};
use pyo3::exceptions::{PyOverflowError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyFloat, PyInt, PyString};
use pyo3::{IntoPyObjectExt, intern};

use crate::array::View;
use crate::error::{Fit, Misfit};

/// The value's bit pattern, in the low bits.
#[inline]
pub fn bits(scalar: Scalar, value: &Bound<'_, PyAny>) -> Fit<u128> {
    if is_float(scalar) { float(scalar, value) } else { integer(scalar, value) }
}

pub fn is_float(scalar: Scalar) -> bool {
    matches!(scalar, Scalar::F16 | Scalar::BF16 | Scalar::F32 | Scalar::F64)
}

pub fn is_signed(scalar: Scalar) -> bool {
    matches!(scalar, Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64 | Scalar::I128)
}

fn integer(scalar: Scalar, value: &Bound<'_, PyAny>) -> Fit<u128> {
    let number = match value.extract::<i64>() {
        Ok(number) => number.into(),
        Err(error) if error.is_instance_of::<PyOverflowError>(value.py()) => {
            if scalar == Scalar::U128 {
                return value.extract().map_err(|_: PyErr| out_of_range(scalar, value));
            }
            value.extract::<i128>().map_err(|_| out_of_range(scalar, value))?
        }
        Err(error) if error.is_instance_of::<PyTypeError>(value.py()) => {
            let item = item(value).filter(|it| it.is_instance_of::<PyInt>());
            return integer(scalar, &item.ok_or_else(|| Misfit::wrong_type(value, "an integer"))?);
        }
        Err(error) => return Err(error.into()),
    };
    let width = if scalar == Scalar::Bool { 1 } else { 8 * scalar.size() as u32 };
    let fits = match is_signed(scalar) {
        true => matches!(number >> (width - 1), 0 | -1),
        false => number >= 0 && number >> (width - 1) <= 1,
    };
    if fits { Ok(number as u128) } else { Err(out_of_range(scalar, value)) }
}

/// Rounds to the nearest value, but refuses a number that would become infinite or zero.
fn float(scalar: Scalar, value: &Bound<'_, PyAny>) -> Fit<u128> {
    let number = real(scalar, value)?;
    let (bits, rounded) = match scalar {
        Scalar::F16 => {
            let half = f16::from_f32(rounded_to_odd(number));
            (half.to_bits().into(), half.to_f64())
        }
        Scalar::BF16 => {
            let half = bf16::from_f32(rounded_to_odd(number));
            (half.to_bits().into(), half.to_f64())
        }
        Scalar::F32 => ((number as f32).to_bits().into(), f64::from(number as f32)),
        _ => return Ok(number.to_bits().into()),
    };
    let fits = rounded.is_finite() == number.is_finite() && (rounded == 0.0) == (number == 0.0);
    if fits { Ok(bits) } else { Err(out_of_range(scalar, value)) }
}

fn real(scalar: Scalar, value: &Bound<'_, PyAny>) -> Fit<f64> {
    let is_plain =
        |it: &Bound<'_, PyAny>| it.is_instance_of::<PyFloat>() || it.is_instance_of::<PyInt>();
    let wrong_type = || Misfit::wrong_type(value, "a real number");
    let convert = |number: &Bound<'_, PyAny>| {
        number.extract().map_err(|error: PyErr| match error {
            _ if error.is_instance_of::<PyOverflowError>(value.py()) => out_of_range(scalar, value),
            _ if error.is_instance_of::<PyTypeError>(value.py()) => wrong_type(),
            _ => error.into(),
        })
    };
    if is_plain(value) {
        return convert(value);
    }
    if let Some(number) = View::float32(value) {
        return Ok(number.into());
    }
    // NumPy's complex numbers and arrays convert to `float` too, dropping what does not fit.
    match value.hasattr(intern!(value.py(), "item"))? {
        true => convert(&item(value).filter(is_plain).ok_or_else(wrong_type)?),
        false => convert(value),
    }
}

/// The Python value of a NumPy scalar, or of an array or tensor with one element.
pub fn item<'py>(value: &Bound<'py, PyAny>) -> Option<Bound<'py, PyAny>> {
    let item = value.call_method0(intern!(value.py(), "item")).ok()?;
    (!item.is_instance_of::<PyString>() && !item.is_instance_of::<PyBytes>()).then_some(item)
}

/// With an inexact result's last bit set, rounding it again gives what rounding once would.
fn rounded_to_odd(number: f64) -> f32 {
    let nearest = number as f32;
    if f64::from(nearest) == number || !nearest.is_finite() {
        return nearest;
    }
    let toward_zero = nearest.to_bits() - u32::from(f64::from(nearest).abs() > number.abs());
    f32::from_bits(toward_zero | 1)
}

fn out_of_range(scalar: Scalar, value: &Bound<'_, PyAny>) -> Misfit {
    // Python refuses to print a huge integer.
    let number = value.str().map_or("the number".into(), |it| it.to_string());
    Misfit::Value(format!("{number} is out of the range of {}", scalar.name()))
}

/// `bytes` are little-endian.
pub fn to_python<'py>(
    py: Python<'py>,
    scalar: Scalar,
    bytes: &[u8],
) -> PyResult<Bound<'py, PyAny>> {
    let bits = bytes.iter().rev().fold(0, |bits: u128, &byte| bits << 8 | u128::from(byte));
    let unused = 128 - 8 * scalar.size();
    match scalar {
        Scalar::Bool => (bits != 0).into_bound_py_any(py),
        Scalar::F16 => f16::from_bits(bits as u16).to_f64().into_bound_py_any(py),
        Scalar::BF16 => bf16::from_bits(bits as u16).to_f64().into_bound_py_any(py),
        Scalar::F32 => f32::from_bits(bits as u32).into_bound_py_any(py),
        Scalar::F64 => f64::from_bits(bits as u64).into_bound_py_any(py),
        _ if is_signed(scalar) => ((bits << unused) as i128 >> unused).into_bound_py_any(py),
        _ => bits.into_bound_py_any(py),
    }
}
