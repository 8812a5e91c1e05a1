//! DLPack, in version 1 and in the form from before there were versions.
//!
//! A capsule is never marked as consumed. It is kept until the launch is done, and its own
//! destructor then gives the tensor back.

use std::ffi::{CStr, c_void};

use anywarp::{Scalar, TargetFamily};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyDict};
use pyo3::{ffi, intern};

use super::{Array, Destination, Keeper, contiguous_bytes, format};
use crate::error::{Fit, Misfit};

const CPU: i32 = 1;
const CUDA: i32 = 2;
const CUDA_HOST: i32 = 3;
const ROCM: i32 = 10;
const ROCM_HOST: i32 = 11;
const CUDA_MANAGED: i32 = 13;

const READ_ONLY: u64 = 1;
const IS_COPIED: u64 = 2;

/// `DLTensor`, which is also the start of `DLManagedTensor`.
#[repr(C)]
struct Tensor {
    data: *mut c_void,
    device_type: i32,
    device_id: i32,
    ndim: i32,
    code: u8,
    bits: u8,
    lanes: u16,
    shape: *const i64,
    /// In elements. Null is C's order.
    strides: *const i64,
    byte_offset: u64,
}

/// `DLManagedTensorVersioned`.
#[repr(C)]
struct Versioned {
    major: u32,
    minor: u32,
    manager: *mut c_void,
    deleter: *mut c_void,
    flags: u64,
    tensor: Tensor,
}

pub fn import(value: &Bound<'_, PyAny>, to: &Destination) -> Fit<(Array, Keeper)> {
    let py = value.py();
    // The producer orders its work before this stream. Ours have no number, and follow the default.
    let stream = match (to.device.family, to.stream.unwrap_or(0)) {
        (TargetFamily::Nvidia, stream) => Some(stream.max(1)),
        (TargetFamily::Amd, stream) => Some(stream),
        _ => None,
    };
    if stream.is_some() {
        // A producer on the host would refuse the stream, with a message that misleads.
        let (kind, id) = value.call_method0(intern!(py, "__dlpack_device__"))?.extract()?;
        check_device(kind, id, to)?;
    }
    if is_lazily_negated(value)? {
        return Err(Misfit::Value(
            "the tensor's memory holds its negation; pass resolve_neg()".into(),
        ));
    }
    let capsule = export(value, stream)?;
    let contents = |name: &CStr| {
        // SAFETY: the GIL is held, the object is a capsule, and its name is checked first.
        unsafe {
            let is_named = ffi::PyCapsule_IsValid(capsule.as_ptr(), name.as_ptr()) != 0;
            is_named.then(|| ffi::PyCapsule_GetPointer(capsule.as_ptr(), name.as_ptr()))
        }
    };
    // SAFETY: a capsule's name says what it holds, which lives as long as it does. Every version
    // starts with its number.
    let (tensor, flags) = unsafe {
        match (contents(c"dltensor_versioned"), contents(c"dltensor")) {
            (Some(it), _) if *it.cast::<u32>() == 1 => {
                let versioned = &*it.cast::<Versioned>();
                (&versioned.tensor, versioned.flags)
            }
            (_, Some(it)) => (&*it.cast::<Tensor>(), 0),
            _ => return Err(Misfit::Value("its DLPack capsule is of an unknown version".into())),
        }
    };
    check_device(tensor.device_type, tensor.device_id, to)?;
    // Writes to a copy would be lost.
    let is_read_only = flags & (READ_ONLY | IS_COPIED) != 0 || is_immutable(value)?;
    let array = tensor.array(is_read_only)?;
    if stream.is_some() && to.stream.is_none() {
        to.follow(py, 0)?;
    }
    Ok((array, Keeper::Object { _object: capsule.into_any().unbind() }))
}

fn export<'py>(
    value: &Bound<'py, PyAny>,
    stream: Option<usize>,
) -> PyResult<Bound<'py, PyCapsule>> {
    let py = value.py();
    let (method, keywords) = (intern!(py, "__dlpack__"), PyDict::new(py));
    if let Some(stream) = stream {
        keywords.set_item(intern!(py, "stream"), stream)?;
    }
    keywords.set_item(intern!(py, "max_version"), (1, 1))?;
    let capsule = match value.call_method(method, (), Some(&keywords)) {
        // The standard's way to find a producer from before versions.
        Err(error) if error.is_instance_of::<PyTypeError>(py) => {
            keywords.del_item("max_version")?;
            value.call_method(method, (), Some(&keywords))
        }
        other => other,
    };
    Ok(capsule?.cast_into()?)
}

/// PyTorch exports such a view as if it were not.
fn is_lazily_negated(value: &Bound<'_, PyAny>) -> PyResult<bool> {
    let test = value.getattr_opt(intern!(value.py(), "is_neg"))?;
    test.map_or(Ok(false), |test| test.call0()?.is_truthy())
}

/// JAX's capsules do not say that its arrays are read-only.
fn is_immutable(value: &Bound<'_, PyAny>) -> PyResult<bool> {
    let module = value.get_type().module()?;
    Ok(matches!(module.to_str()?.split('.').next(), Some("jax" | "jaxlib")))
}

fn check_device(kind: i32, id: i32, to: &Destination) -> Fit<()> {
    match (to.device.family, kind) {
        (TargetFamily::Cpu, CPU | CUDA_HOST | ROCM_HOST) | (TargetFamily::Nvidia, CUDA_MANAGED) => {
            Ok(())
        }
        (TargetFamily::Nvidia, CUDA) | (TargetFamily::Amd, ROCM) if id == to.device.ordinal => {
            Ok(())
        }
        (_, CPU | CUDA_HOST | ROCM_HOST) => Err(to.wrong_device("the host")),
        (_, CUDA | CUDA_MANAGED) => Err(to.wrong_device(&format!("cuda:{id}"))),
        (_, ROCM) => Err(to.wrong_device(&format!("hip:{id}"))),
        _ => Err(to.wrong_device(&format!("a device of DLPack's type {kind}"))),
    }
}

impl Tensor {
    fn array(&self, is_read_only: bool) -> Fit<Array> {
        let item_bits = i64::from(self.bits) * i64::from(self.lanes);
        if item_bits % 8 != 0 {
            return Err(Misfit::Type(format!("the array's elements have {item_bits} bits")));
        }
        let of_kind = |kind| format::of_kind(kind, i64::from(self.bits / 8));
        let element = match self.code {
            0 => of_kind(b'i'),
            1 => of_kind(b'u'),
            2 => of_kind(b'f'),
            4 => Some(Scalar::BF16).filter(|_| self.bits == 16),
            5 => of_kind(b'c'),
            6 => of_kind(b'b'),
            _ => None,
        };
        let axes = |numbers: *const i64| {
            // SAFETY: the shape and the strides are null, or have a number for each dimension.
            let all = || unsafe { std::slice::from_raw_parts(numbers, self.ndim.max(0) as usize) };
            (!numbers.is_null()).then(all)
        };
        let item_bytes = item_bits / 8;
        let in_bytes =
            |all: &[i64]| Vec::from_iter(all.iter().map(|it| it.saturating_mul(item_bytes)));
        let (shape, strides) =
            (axes(self.shape).unwrap_or_default(), axes(self.strides).map(in_bytes));
        let bytes = contiguous_bytes(item_bytes, shape, strides.as_deref())?;
        let address = (self.data.expose_provenance() as u64).wrapping_add(self.byte_offset);
        Ok(Array { address, bytes, element, is_read_only, record_bytes: None })
    }
}
