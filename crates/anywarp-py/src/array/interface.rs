//! `__array_interface__` and `__cuda_array_interface__`, up to version 3.

use anywarp::{Scalar, TargetFamily};
use pyo3::intern;
use pyo3::prelude::*;

use super::{Array, Destination, Keeper, contiguous_bytes, format, objects, swapped};
use crate::error::{Fit, Misfit};

/// For NumPy's types that the buffer protocol lacks, such as `bfloat16`.
pub fn on_host(value: &Bound<'_, PyAny>) -> Fit<Option<(Array, Keeper)>> {
    let Some(interface) = value.getattr_opt(intern!(value.py(), "__array_interface__"))? else {
        return Ok(None);
    };
    read(value, &interface).map(Some)
}

pub fn on_gpu(value: &Bound<'_, PyAny>, to: &Destination) -> Fit<Option<(Array, Keeper)>> {
    let Some(interface) = value.getattr_opt(intern!(value.py(), "__cuda_array_interface__"))?
    else {
        return Ok(None);
    };
    // Libraries give it on AMD's GPUs too. The driver is asked whose memory it is.
    if !matches!(to.device.family, TargetFamily::Nvidia | TargetFamily::Amd) {
        return Err(to.wrong_device("a GPU"));
    }
    let found = read(value, &interface)?;
    if let Some(stream) = optional(&interface, "stream")? {
        to.follow(value.py(), stream.extract()?)?;
    }
    Ok(Some(found))
}

fn read(value: &Bound<'_, PyAny>, interface: &Bound<'_, PyAny>) -> Fit<(Array, Keeper)> {
    if optional(interface, "mask")?.is_some() {
        return Err(Misfit::Value("the array has a mask".into()));
    }
    let name: String = interface.get_item("typestr")?.extract()?;
    let (kind, item_bytes) = parse(&name)?;
    let element = match optional(interface, "descr")?.filter(|_| kind == b'V') {
        _ if kind == b'V' && item_bytes == 2 && is_bfloat16(value)? => Some(Scalar::BF16),
        Some(fields) => record_element(&fields)?,
        None => format::of_kind(kind, item_bytes),
    };
    let shape: Vec<i64> = interface.get_item("shape")?.extract()?;
    let strides = optional(interface, "strides")?.map(|it| it.extract::<Vec<i64>>()).transpose()?;
    let bytes = contiguous_bytes(item_bytes, &shape, strides.as_deref())?;
    let (address, is_read_only): (u64, Bound<'_, PyAny>) = interface.get_item("data")?.extract()?;
    // A NumPy scalar's interface holds the array that it describes.
    let keeper = Keeper::Object {
        _object: (value, interface).into_pyobject(value.py())?.into_any().unbind(),
    };
    let is_read_only = is_read_only.is_truthy()?;
    Ok((Array { address, bytes, element, is_read_only, record_bytes: None }, keeper))
}

fn optional<'py>(interface: &Bound<'py, PyAny>, key: &str) -> PyResult<Option<Bound<'py, PyAny>>> {
    Ok(Some(interface.call_method1("get", (key,))?).filter(|it| !it.is_none()))
}

/// Gives the kind and the size in a name such as `<f4` or `<M8[s]`.
fn parse(name: &str) -> Fit<(u8, i64)> {
    let size = name.get(2..).and_then(|it| it.split('[').next()?.parse().ok());
    match (name.as_bytes(), size) {
        ([_, b'O', ..], _) => Err(objects()),
        ([b'>', ..], Some(2..)) => Err(swapped()),
        (&[_, kind, ..], Some(size)) if b"biufcmMSV".contains(&kind) => Ok((kind, size)),
        _ => Err(Misfit::Type(format!("kernels have nothing like the array's type, `{name}`"))),
    }
}

/// Each field is a name, and a type's name or more fields.
fn record_element(fields: &Bound<'_, PyAny>) -> Fit<Option<Scalar>> {
    let mut scalars = Vec::new();
    for field in fields.try_iter()? {
        let ty = field?.get_item(1)?;
        scalars.push(match ty.extract::<String>() {
            Ok(name) => parse(&name).map(|(kind, size)| format::of_kind(kind, size))?,
            Err(_) => record_element(&ty)?,
        });
    }
    scalars.dedup();
    Ok(if let [only] = scalars[..] { only } else { None })
}

/// The interface knows it only as two bytes.
fn is_bfloat16(value: &Bound<'_, PyAny>) -> PyResult<bool> {
    value.getattr_opt("dtype")?.map_or(Ok(false), |dtype| Ok(dtype.str()? == "bfloat16"))
}
