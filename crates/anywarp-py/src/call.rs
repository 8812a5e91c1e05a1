//! Python's values as the arguments of one launch or call.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use anywarp::{Argument, Parameter, Scalar, Type, UntypedBuffer};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};
use smallvec::SmallVec;

use crate::aggregate::Packer;
use crate::array::{self, Destination, Keeper, View};
use crate::error::{Fit, Misfit};
use crate::number;

const USUAL_COUNT: usize = 8;

/// `const(value)`: has the argument's value compiled into the kernel.
#[pyclass(frozen, name = "const", module = "anywarp")]
pub struct Constant(#[pyo3(get, name = "value")] Py<PyAny>);

/// `local(nbytes)`: shared memory for an OpenCL `__local` pointer.
#[pyclass(frozen, name = "local", module = "anywarp")]
pub struct Local(#[pyo3(get, name = "nbytes")] usize);

#[pymethods]
impl Constant {
    #[new]
    fn new(value: Py<PyAny>) -> Self {
        Self(value)
    }

    fn __getnewargs__(&self) -> (&Py<PyAny>,) {
        (&self.0,)
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        Ok(format!("anywarp.const({})", self.0.bind(py).repr()?))
    }
}

#[pymethods]
impl Local {
    #[new]
    fn new(nbytes: isize) -> PyResult<Self> {
        let negative = |_| PyValueError::new_err(format!("nbytes is {nbytes}, which is negative"));
        nbytes.try_into().map(Self).map_err(negative)
    }

    fn __getnewargs__(&self) -> (usize,) {
        (self.0,)
    }

    fn __repr__(&self) -> String {
        format!("anywarp.local({})", self.0)
    }
}

/// What the compiler knows of writes through a pointer.
#[derive(Clone, Copy)]
pub enum Writes {
    Yes,
    No,
    Unknown,
}

impl From<Option<bool>> for Writes {
    fn from(known: Option<bool>) -> Self {
        known.map_or(Self::Unknown, |writes| if writes { Self::Yes } else { Self::No })
    }
}

pub struct Callee<'a> {
    pub name: &'a str,
    pub parameters: &'a [Parameter],
    /// Unknown where it is shorter.
    pub writes: &'a [Writes],
}

pub enum Value {
    Scalar(Scalar, u128),
    Bytes(Vec<u8>),
    Adopted(UntypedBuffer),
    Own(Arc<UntypedBuffer>),
    Null,
    Local(usize),
}

/// Checked arguments, which keep their arrays' memory.
pub struct Call {
    /// Each with whether it is a constant.
    values: SmallVec<[(Value, bool); USUAL_COUNT]>,
    _keepers: Vec<Keeper>,
}

impl Call {
    pub fn new(callee: &Callee, to: &Destination, arguments: &Bound<'_, PyAny>) -> PyResult<Self> {
        let py = arguments.py();
        let arguments = match arguments.cast::<PyTuple>() {
            Ok(tuple) => tuple.clone(),
            Err(_) => arguments.cast::<PyList>().map_err(|_| no_tuple(arguments))?.to_tuple(),
        };
        if arguments.len() != callee.parameters.len() {
            return Err(callee.wrong_count(arguments.len()));
        }
        let (mut values, mut keepers) = (SmallVec::new(), Vec::new());
        for (index, argument) in arguments.iter_borrowed().enumerate() {
            let constant = argument.cast_exact::<Constant>().ok();
            let argument = constant.as_ref().map_or(&*argument, |it| it.get().0.bind(py));
            let Parameter { ty, type_name, .. } = &callee.parameters[index];
            let writes = callee.writes.get(index).copied().unwrap_or(Writes::Unknown);
            let value = convert(ty, writes, argument, to, &mut keepers)
                .map_err(|misfit| misfit.into_exception(py, &callee.subject(index), type_name))?;
            values.push((value, constant.is_some()));
        }
        Ok(Self { values, _keepers: keepers })
    }

    pub fn arguments(&self) -> SmallVec<[Argument<'_>; USUAL_COUNT]> {
        let all = self.values.iter().map(|(value, is_constant)| {
            let argument = match value {
                &Value::Scalar(scalar, bits) => Argument::scalar_bits(scalar, bits),
                Value::Bytes(bytes) => Argument::bytes(bytes),
                Value::Adopted(buffer) => buffer.into(),
                Value::Own(buffer) => Argument::from(&**buffer),
                Value::Null => Argument::null(),
                &Value::Local(bytes) => Argument::local(bytes),
            };
            if *is_constant { anywarp::constant(argument) } else { argument }
        });
        all.collect()
    }

    /// Leaves out the contents of arrays.
    pub fn hash_constants(&self, state: &mut impl Hasher) {
        for (index, (value, _)) in self.values.iter().enumerate().filter(|(_, it)| it.1) {
            match value {
                Value::Scalar(_, bits) => (index, bits).hash(state),
                Value::Bytes(bytes) => (index, bytes).hash(state),
                _ => index.hash(state),
            }
        }
    }

    /// Lets go of the device's own buffers, which a stream keeps by itself once it has the launch.
    pub fn queued(mut self) -> Self {
        self.values.retain(|(value, _)| !matches!(value, Value::Own(_)));
        self
    }
}

#[inline]
fn convert(
    ty: &Type,
    writes: Writes,
    value: &Bound<'_, PyAny>,
    to: &Destination,
    keepers: &mut Vec<Keeper>,
) -> Fit<Value> {
    match *ty {
        Type::Scalar(scalar) => Ok(Value::Scalar(scalar, number::bits(scalar, value)?)),
        Type::Pointer { .. } => array::pointer(ty, writes, value, to, keepers),
        Type::Local { .. } => match value.cast::<Local>() {
            Ok(local) => Ok(Value::Local(local.get().0)),
            Err(_) => Err(Misfit::wrong_type(value, "anywarp.local(nbytes)")),
        },
        Type::Opaque { size: 8, .. } if !View::is_value(value) => {
            array::pointer(ty, writes, value, to, keepers)
        }
        _ => Packer::for_call(to, keepers).pack(ty, value).map(Value::Bytes),
    }
}

impl Callee<'_> {
    fn subject(&self, index: usize) -> String {
        match &*self.parameters[index].name {
            "" => format!("parameter {index} of `{}`", self.name),
            name => format!("parameter {index} (`{name}`) of `{}`", self.name),
        }
    }

    fn wrong_count(&self, given: usize) -> PyErr {
        let declared: Vec<_> = self.parameters.iter().map(ToString::to_string).collect();
        let (name, wanted, declared) = (self.name, declared.len(), declared.join(", "));
        let plural = if wanted == 1 { "" } else { "s" };
        let message =
            format!("`{name}({declared})` takes {wanted} argument{plural}, but got {given}");
        PyTypeError::new_err(message)
    }
}

fn no_tuple(arguments: &Bound<'_, PyAny>) -> PyErr {
    let name = arguments.get_type().name().map(|it| it.to_string()).unwrap_or_default();
    PyTypeError::new_err(format!("args is a tuple, not {name}; write one argument as `(x,)`"))
}
