//! Python's values as C's structs, vectors and arrays, and those types as NumPy's.

use anywarp::{Field, Scalar, Type};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyComplex, PyDict, PyList, PyTuple};

use crate::array::{self, Array, Destination, Keeper, View};
use crate::call::{Value, Writes};
use crate::error::{Fit, Misfit};
use crate::number;

/// Lays out a value.
pub struct Packer<'a> {
    /// Where the arrays that pointer fields name go, and what keeps them meanwhile.
    call: Option<(&'a Destination<'a>, &'a mut Vec<Keeper>)>,
}

impl<'a> Packer<'a> {
    pub fn for_call(to: &'a Destination<'a>, keepers: &'a mut Vec<Keeper>) -> Self {
        Self { call: Some((to, keepers)) }
    }

    /// For a value that outlasts the call, and so cannot keep an array.
    pub fn lasting() -> Self {
        Self { call: None }
    }

    pub fn pack(mut self, ty: &Type, value: &Bound<'_, PyAny>) -> Fit<Vec<u8>> {
        let mut bytes = vec![0; ty.size() as usize];
        // As bytes, any value can be given back as it was read.
        match value.cast::<pyo3::types::PyBytes>() {
            Ok(_) => copy(ty, value, &mut bytes)?,
            Err(_) => self.put(ty, value, &mut bytes)?,
        }
        Ok(bytes)
    }

    /// `place` has the type's size.
    fn put(&mut self, ty: &Type, value: &Bound<'_, PyAny>, place: &mut [u8]) -> Fit<()> {
        let bits = match *ty {
            Type::Scalar(scalar) => number::bits(scalar, value)?,
            Type::Pointer { .. } => self.address(ty, value)?.into(),
            _ => return self.put_aggregate(ty, value, place),
        };
        place.copy_from_slice(&bits.to_le_bytes()[..place.len()]);
        Ok(())
    }

    fn address(&mut self, ty: &Type, value: &Bound<'_, PyAny>) -> Fit<u64> {
        let Some((to, keepers)) = &mut self.call else {
            let address = if value.is_none() { Some(0) } else { View::pointer_in(value) };
            return address.ok_or_else(|| Misfit::wrong_type(value, "None or a ctypes pointer"));
        };
        let buffer = match array::pointer(ty, Writes::Unknown, value, to, keepers)? {
            Value::Adopted(buffer) => buffer.into(),
            Value::Own(buffer) => buffer,
            _ => return Ok(0),
        };
        let address = buffer.address();
        keepers.push(Keeper::Buffer { _buffer: buffer });
        Ok(address)
    }

    fn put_aggregate(&mut self, ty: &Type, value: &Bound<'_, PyAny>, place: &mut [u8]) -> Fit<()> {
        if value.is_instance_of::<PyTuple>() || value.is_instance_of::<PyList>() {
            return self.put_parts(ty, &value.extract::<Vec<_>>()?, place);
        }
        if let (Ok(named), Type::Struct { fields: Some(fields), .. }) = (value.cast::<PyDict>(), ty)
        {
            let find = |field: &Field| {
                let missing = || Misfit::Value(format!("the field `{}` is missing", field.name));
                named.get_item(&field.name)?.ok_or_else(missing)
            };
            if named.len() > fields.len() {
                return Err(wrong_length(named.len(), fields.len() as u64));
            }
            return self.put_parts(ty, &fields.iter().map(find).collect::<Fit<Vec<_>>>()?, place);
        }
        let pair = sole_scalar(ty).filter(|&it| number::is_float(it) && 2 * it.size() == ty.size());
        if let (Ok(complex), Some(scalar)) = (value.cast::<PyComplex>(), pair) {
            let parts = [complex.real(), complex.imag()];
            for (part, place) in parts.iter().zip(place.chunks_mut(scalar.size() as usize)) {
                self.put(&Type::Scalar(scalar), &part.into_bound_py_any(value.py())?, place)?;
            }
            return Ok(());
        }
        match ty {
            // Such as `__half`.
            Type::Struct { fields: Some(fields), .. } if fields.len() == 1 && is_number(value) => {
                self.put_parts(ty, std::slice::from_ref(value), place)
            }
            _ => copy(ty, value, place),
        }
    }

    fn put_parts(&mut self, ty: &Type, parts: &[Bound<'_, PyAny>], place: &mut [u8]) -> Fit<()> {
        let scalar;
        let (element, count) = match ty {
            Type::Struct { fields: Some(fields), .. } if fields.len() == parts.len() => {
                return fields.iter().zip(parts).try_for_each(|(field, part)| {
                    self.put_at(&field.ty, field.offset, part, place)
                        .map_err(|it| it.within(&format!("the field `{}`", field.name)))
                });
            }
            Type::Struct { fields: Some(fields), .. } => {
                return Err(wrong_length(parts.len(), fields.len() as u64));
            }
            &Type::Vector { element, count, .. } => {
                scalar = Type::Scalar(element);
                (&scalar, count.into())
            }
            Type::Array { element, count, .. } => (&**element, *count),
            _ => {
                let size = ty.size();
                return Err(Misfit::Type(format!("its fields are unknown; it takes {size} bytes")));
            }
        };
        if parts.len() as u64 != count {
            return Err(wrong_length(parts.len(), count));
        }
        (0..).zip(parts).try_for_each(|(index, part)| {
            self.put_at(element, index * element.size(), part, place)
                .map_err(|it| it.within(&format!("element {index}")))
        })
    }

    fn put_at(
        &mut self,
        ty: &Type,
        at: u64,
        value: &Bound<'_, PyAny>,
        whole: &mut [u8],
    ) -> Fit<()> {
        let place = whole.get_mut(at as usize..).and_then(|it| it.get_mut(..ty.size() as usize));
        self.put(ty, value, place.ok_or_else(|| Misfit::Value("it lies outside".into()))?)
    }
}

fn is_number(value: &Bound<'_, PyAny>) -> bool {
    value.is_instance_of::<pyo3::types::PyInt>() || value.is_instance_of::<pyo3::types::PyFloat>()
}

fn wrong_length(given: usize, wanted: u64) -> Misfit {
    Misfit::Value(format!("got {given} values; it takes {wanted}"))
}

/// Takes the bytes of an object that has them, such as a NumPy record or a `ctypes.Structure`.
fn copy(ty: &Type, value: &Bound<'_, PyAny>, place: &mut [u8]) -> Fit<()> {
    let size = place.len();
    let Some((array, _keeper)) = Array::on_host(value)? else {
        let wanted = match ty {
            Type::Opaque { .. } => {
                format!("a NumPy scalar of {size} bytes, as its type is unknown")
            }
            _ => format!("a tuple of its parts, or an object of {size} bytes"),
        };
        return Err(Misfit::wrong_type(value, &wanted));
    };
    if let (Some(given), Some(wanted)) = (array.element, sole_scalar(ty))
        && !array::scalars_agree(given, wanted)
        && given != Scalar::U8
    {
        let (given, wanted) = (given.name(), wanted.name());
        return Err(Misfit::Type(format!("got a value of {given}; it is made of {wanted}")));
    }
    if array.bytes != size {
        return Err(Misfit::Value(format!("got {} bytes; it takes {size}", array.bytes)));
    }
    if let Some(given) = View::try_of(value).and_then(|view| view.scalars()) {
        check_order(ty, given)?;
    }
    // SAFETY: the keeper holds the memory, which is the host's.
    place.copy_from_slice(unsafe { array.contents() });
    Ok(())
}

/// Refuses a record whose fields are plainly not the struct's. Bytes may stand for anything, and
/// a run of one type counts once, so that arrays need not be spelt alike.
fn check_order(ty: &Type, given: Vec<Scalar>) -> Fit<()> {
    fn add(ty: &Type, all: &mut Vec<Scalar>) -> Option<()> {
        match ty {
            &Type::Scalar(scalar) | &Type::Vector { element: scalar, .. } => all.push(scalar),
            Type::Pointer { .. } => all.push(Scalar::U64),
            Type::Array { element, .. } if sole_scalar(element).is_some() => add(element, all)?,
            // One field may be a union's first.
            Type::Struct { fields: Some(fields), .. } if fields.len() > 1 => {
                fields.iter().try_for_each(|field| add(&field.ty, all))?;
            }
            _ => return None,
        }
        Some(())
    }
    let runs = |mut all: Vec<Scalar>| {
        all.retain(|it| it.size() > 1);
        all.dedup_by(|a, b| array::scalars_agree(*a, *b));
        all
    };
    let mut wanted = Vec::new();
    let has_bytes = given.contains(&Scalar::U8);
    if add(ty, &mut wanted).is_none() || given.is_empty() || has_bytes {
        return Ok(());
    }
    let (given, wanted) = (runs(given), runs(wanted));
    let agree = |(&given, &wanted)| array::scalars_agree(given, wanted);
    if given.len() == wanted.len() && given.iter().zip(&wanted).all(agree) {
        return Ok(());
    }
    let [given, wanted] =
        [given, wanted].map(|all| Vec::from_iter(all.into_iter().map(Scalar::name)).join(", "));
    Err(Misfit::Type(format!("got a value of {given}; it is made of {wanted}, in that order")))
}

/// The one scalar type that a type is made of.
fn sole_scalar(ty: &Type) -> Option<Scalar> {
    match ty {
        &Type::Scalar(scalar) | &Type::Vector { element: scalar, .. } => Some(scalar),
        Type::Array { element, .. } => sole_scalar(element),
        Type::Struct { fields: Some(fields), .. } => {
            let first = sole_scalar(&fields.first()?.ty)?;
            fields.iter().all(|it| sole_scalar(&it.ty) == Some(first)).then_some(first)
        }
        _ => None,
    }
}

/// What `numpy.dtype` takes. Whatever NumPy lacks is raw bytes, and `bfloat16` is its bits.
pub fn dtype<'py>(py: Python<'py>, ty: &Type) -> PyResult<Bound<'py, PyAny>> {
    match ty {
        Type::Scalar(Scalar::BF16) => "uint16".into_bound_py_any(py),
        Type::Scalar(scalar) if scalar.size() <= 8 => scalar.name().into_bound_py_any(py),
        Type::Pointer { .. } => "uint64".into_bound_py_any(py),
        &Type::Vector { element, size, .. } => {
            (dtype(py, &Type::Scalar(element))?, (size / element.size(),)).into_bound_py_any(py)
        }
        Type::Array { element, count, .. } => (dtype(py, element)?, (count,)).into_bound_py_any(py),
        Type::Struct { fields: Some(fields), size, .. } => {
            let name = |(index, field): (usize, &Field)| {
                let is_taken = fields[..index].iter().any(|it| it.name == field.name);
                if is_taken || field.name.is_empty() {
                    format!("f{index}")
                } else {
                    field.name.clone()
                }
            };
            let formats = fields.iter().map(|it| dtype(py, &it.ty));
            let record = PyDict::new(py);
            record.set_item("names", Vec::from_iter(fields.iter().enumerate().map(name)))?;
            record.set_item("formats", formats.collect::<PyResult<Vec<_>>>()?)?;
            record.set_item("offsets", Vec::from_iter(fields.iter().map(|it| it.offset)))?;
            record.set_item("itemsize", size)?;
            Ok(record.into_any())
        }
        _ => format!("V{}", ty.size()).into_bound_py_any(py),
    }
}
