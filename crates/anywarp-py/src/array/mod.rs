//! Other libraries' arrays as pointer arguments. Nothing is copied.

mod dlpack;
mod format;
mod interface;
mod view;

use std::sync::Arc;

use anywarp::{Scalar, TargetFamily, Type, UntypedBuffer};
use pyo3::intern;
use pyo3::prelude::*;

pub use self::view::View;
use crate::buffer::Buffer;
use crate::call::{Value, Writes};
use crate::device::Device;
use crate::error::{Fit, Misfit};
use crate::number;

/// Where arrays are going.
pub struct Destination<'a> {
    pub device: &'a Device,
    /// The driver's stream that will use them, where 0 is the default one. `None` is one of our own.
    pub stream: Option<usize>,
}

/// Contiguous memory in the host's byte order.
pub struct Array {
    pub address: u64,
    pub bytes: usize,
    /// The one scalar type that it is made of.
    pub element: Option<Scalar>,
    pub is_read_only: bool,
    /// The size of its items, if they are known to be records of several scalar types.
    pub record_bytes: Option<u64>,
}

/// Keeps an array's memory from being freed or moved.
pub enum Keeper {
    View { _view: View },
    Object { _object: Py<PyAny> },
    Buffer { _buffer: Arc<UntypedBuffer> },
}

impl Array {
    /// `None` unless the value offers host memory through the buffer protocol or NumPy's interface.
    pub fn on_host(value: &Bound<'_, PyAny>) -> Fit<Option<(Self, Keeper)>> {
        match View::try_of(value) {
            Some(view) => Ok(Some((view.array()?, Keeper::View { _view: view }))),
            None => interface::on_host(value),
        }
    }

    pub fn start(&self) -> *mut u8 {
        match self.bytes {
            0 => std::ptr::dangling_mut(),
            _ => std::ptr::with_exposed_provenance_mut(self.address as usize),
        }
    }

    /// # Safety
    ///
    /// The memory is the host's, and is kept for as long as the result is used.
    pub unsafe fn contents(&self) -> &[u8] {
        // SAFETY: the caller's promise.
        unsafe { std::slice::from_raw_parts(self.start(), self.bytes) }
    }
}

/// The argument for a pointer, or for eight bytes that may be one.
pub fn pointer(
    ty: &Type,
    writes: Writes,
    value: &Bound<'_, PyAny>,
    to: &Destination,
    keepers: &mut Vec<Keeper>,
) -> Fit<Value> {
    if value.is_none() {
        return Ok(Value::Null);
    }
    let (array, keeper) = match (View::try_of(value), value.cast::<Buffer>()) {
        (Some(view), _) => match view.pointer() {
            Some(0) => return Ok(Value::Null),
            Some(_) if to.device.is_checked => {
                let why = "checking needs its extent, which a ctypes pointer lacks; pass an array";
                return Err(Misfit::Type(why.into()));
            }
            Some(address) => {
                keepers.push(Keeper::View { _view: view });
                // SAFETY: the Python program vouches for an address, and no size is claimed.
                let adopted =
                    unsafe { to.device.inner.adopt_untyped_buffer(element(ty), address, 0) };
                return Ok(Value::Adopted(adopted?));
            }
            None if view.is_number(value)? => return Err(Misfit::wrong_type(value, &wanted(ty))),
            None => (to.take_host().and_then(|()| view.array())?, Keeper::View { _view: view }),
        },
        (None, Ok(buffer)) => {
            let (owner, buffer) = (buffer.get().device.get(), buffer.get().share());
            if std::ptr::eq(owner, to.device) {
                return check_element(ty, buffer.element()).map(|()| Value::Own(buffer));
            }
            // One that is opened twice has two queues, but the same memory.
            if owner.name() != to.device.name() {
                return Err(to.wrong_device(owner.name()));
            }
            let (address, bytes, element) = (buffer.address(), buffer.size(), buffer.element());
            (
                Array { address, bytes, element, is_read_only: false, record_bytes: None },
                Keeper::Buffer { _buffer: buffer },
            )
        }
        _ if value.is_instance_of::<pyo3::types::PyInt>() => {
            return Err(Misfit::wrong_type(value, &format!("{}, or None for null", wanted(ty))));
        }
        _ => exported(value, to)?.ok_or_else(|| Misfit::wrong_type(value, &wanted(ty)))?,
    };
    check(ty, writes, &array)?;
    keepers.push(keeper);
    let (device, Array { address, bytes, element, .. }) = (&to.device.inner, array);
    Ok(Value::Adopted(match bytes {
        // An empty array's address may be anything, which a Rust slice's may not.
        0 => device.zeros_untyped(element, 0)?,
        // SAFETY: the keeper holds the memory until the launch is done.
        _ => unsafe { device.adopt_untyped_buffer(element, address, bytes) }?,
    }))
}

/// An array that the buffer protocol does not give.
fn exported(value: &Bound<'_, PyAny>, to: &Destination) -> Fit<Option<(Array, Keeper)>> {
    // First, since NumPy's `__dlpack__` refuses the same types as its buffers do.
    if let Some(found) = interface::on_host(value)? {
        return to.take_host().map(|()| Some(found));
    }
    match value.hasattr(intern!(value.py(), "__dlpack__"))? {
        true => dlpack::import(value, to).map(Some),
        false => interface::on_gpu(value, to),
    }
}

fn check(ty: &Type, writes: Writes, array: &Array) -> Fit<()> {
    check_element(ty, array.element)?;
    let (pointee_align, is_const) = match *ty {
        Type::Pointer { pointee_align, read_only, .. } => (pointee_align, read_only),
        _ => (1, false),
    };
    // Through `void*`, a kernel most likely reads what the array holds.
    let own_align = array.element.filter(|_| element(ty).is_none()).map_or(1, Scalar::size);
    let align = if pointee_align > 1 { pointee_align } else { own_align };
    if array.bytes > 0 && !array.address.is_multiple_of(align) {
        let address = array.address;
        return Err(Misfit::Value(format!(
            "the array at {address:#x} is not aligned to {align} bytes"
        )));
    }
    if let Some(bytes) = array.record_bytes.filter(|it| !it.is_multiple_of(pointee_align)) {
        return Err(Misfit::Value(format!(
            "records of {bytes} bytes cannot be structs that are aligned to {pointee_align}; make \
             their dtype with align=True"
        )));
    }
    match writes {
        Writes::Yes if array.is_read_only && is_const => Err(Misfit::Value(
            "the array is read-only, and the kernel writes it through a cast, or gives it to \
             assembly or a function that may; pass a copy"
                .into(),
        )),
        Writes::Yes if array.is_read_only => {
            Err(Misfit::Value("the array is read-only, and the kernel writes it".into()))
        }
        Writes::Unknown if array.is_read_only && !is_const => Err(Misfit::Value(
            "the array is read-only, and may be written; declare the pointee const, or pass a copy"
                .into(),
        )),
        _ => Ok(()),
    }
}

fn check_element(ty: &Type, given: Option<Scalar>) -> Fit<()> {
    if ty.takes_array_of(given) {
        return Ok(());
    }
    let given = given.map_or("another type", Scalar::name);
    Err(Misfit::Type(format!("got an array of {given}; it takes {}", wanted(ty))))
}

fn element(ty: &Type) -> Option<Scalar> {
    if let Type::Pointer { element, .. } = *ty { element } else { None }
}

fn wanted(ty: &Type) -> String {
    match (ty, element(ty)) {
        (Type::Opaque { .. }, _) => "an array or a NumPy scalar, as its type is unknown".into(),
        (_, Some(element)) => format!("an array of {}", element.name()),
        (_, None) => "an array".into(),
    }
}

/// The rule for an array and a pointer: signedness does not count, and `uint16` may hold floats.
pub fn scalars_agree(given: Scalar, wanted: Scalar) -> bool {
    let is_integer = |it| !number::is_float(it) && it != Scalar::Bool;
    given == wanted
        || is_integer(given)
            && given.size() == wanted.size()
            && (is_integer(wanted) || given.size() == 2)
}

/// The size of an array whose elements follow each other in C's order. `strides` count bytes.
fn contiguous_bytes(item_bytes: i64, shape: &[i64], strides: Option<&[i64]>) -> Fit<usize> {
    let bytes =
        shape.iter().try_fold(item_bytes, |all, &len| all.checked_mul(len).filter(|_| len >= 0));
    let bytes = bytes.and_then(|it| usize::try_from(it).ok());
    let bytes = bytes.filter(|_| strides.is_none_or(|it| it.len() == shape.len()));
    let bytes =
        bytes.ok_or_else(|| Misfit::Value(format!("the array's shape {shape:?} is impossible")))?;
    let Some(strides) = strides.filter(|_| bytes > 0) else { return Ok(bytes) };
    let step =
        |next: i64, (&len, &stride): (&i64, &i64)| (len == 1 || stride == next).then(|| next * len);
    let axes = || shape.iter().zip(strides);
    if axes().rev().try_fold(item_bytes, step).is_some() {
        return Ok(bytes);
    }
    Err(Misfit::Value(match axes().try_fold(item_bytes, step) {
        Some(_) => "the array is not contiguous in C's order, but in Fortran's; pass a contiguous \
                    copy, or its transpose if the kernel expects columns"
            .into(),
        None => format!("the array is not contiguous: its strides are {strides:?} bytes"),
    }))
}

fn swapped() -> Misfit {
    Misfit::Value("the array is byte-swapped; convert it to the native byte order".into())
}

fn objects() -> Misfit {
    Misfit::Type("the array holds Python objects".into())
}

impl Destination<'_> {
    fn take_host(&self) -> Fit<()> {
        match self.device.family {
            TargetFamily::Cpu => Ok(()),
            _ => Err(self.wrong_device("the host")),
        }
    }

    fn wrong_device(&self, theirs: &str) -> Misfit {
        let ours = self.device.name();
        Misfit::Value(format!("the array is on {theirs}, and the kernel runs on the device {ours}"))
    }

    /// Makes sure that work on the driver's `stream` comes before the launch.
    fn follow(&self, py: Python<'_>, stream: usize) -> Fit<()> {
        // In CUDA, 1 is another name of the default stream.
        let same = |stream| if stream == 1 { 0 } else { stream };
        if self.stream.map(same) == Some(same(stream)) {
            return Ok(());
        }
        let device = &self.device.inner;
        let handle = || std::ptr::with_exposed_provenance_mut(same(stream));
        // SAFETY: an array's stream is valid for as long as the array is.
        Ok(py.detach(|| unsafe { device.adopt_stream(handle()) }?.synchronize())?)
    }
}
