//! Checking arguments against a kernel's parameters, and laying them out as it expects.

use anywarp_core::{Parameter, Signature, Type};
use smallvec::{SmallVec, smallvec};

use crate::argument::Value;
use crate::{Argument, Device, Error, ErrorKind, Result, Scalar, UntypedBuffer};

/// Argument buffers up to this size need no allocation.
const INLINE_BYTES: usize = 256;
/// Portable IR promises this alignment for the start of dynamic shared memory. Every `local`
/// argument gets it too, which suits any OpenCL type and keeps vector accesses in one cache line.
const LOCAL_ALIGN: u64 = 128;

pub(crate) struct Packed {
    pub bytes: SmallVec<[u8; INLINE_BYTES]>,
    /// The launch's own, followed by the `local` arguments. Not yet checked against the limit.
    pub dynamic_shared_bytes: u64,
}

pub(crate) fn pack(
    device: &Device,
    kernel: &Signature,
    arguments: &[Argument<'_>],
    dynamic_shared_bytes: u64,
) -> Result<Packed> {
    let (parameters, lengths) = kernel.split_parameters();
    if arguments.len() != parameters.len() {
        let (wanted, given) = (parameters.len(), arguments.len());
        let plural = if wanted == 1 { "" } else { "s" };
        let declaration = crate::Signature::new(kernel);
        let message = format!("`{declaration}` takes {wanted} argument{plural}, but got {given}");
        return Err(Error::new(ErrorKind::InvalidArgument, message));
    }
    let bytes = smallvec![0; kernel.argument_bytes as usize];
    let mut packed = Packed { bytes, dynamic_shared_bytes };
    for (index, (parameter, argument)) in parameters.iter().zip(arguments).enumerate() {
        let added = packed.add(Some(device), parameter, argument.0);
        added.map_err(|problem| misfit(kernel, index, &problem))?;
    }
    for length in lengths {
        if let Type::Length { of, ref element } = length.ty
            && let Some(argument) = arguments.get(of as usize)
        {
            let added = packed.add_length(length, element.size(), argument.0);
            added.map_err(|problem| misfit(kernel, of as usize, &problem))?;
        }
    }
    Ok(packed)
}

/// Lays out some of the arguments, by index, for no launch in particular.
pub(crate) fn pack_constants(
    kernel: &Signature,
    given: &[(usize, Argument<'_>)],
) -> Result<Packed> {
    let bytes = smallvec![0; kernel.argument_bytes as usize];
    let mut packed = Packed { bytes, dynamic_shared_bytes: 0 };
    for &(index, argument) in given {
        let Some(parameter) = kernel.split_parameters().0.get(index) else {
            let message = format!("`{}` has no parameter {index}", crate::Signature::new(kernel));
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        };
        if matches!(argument.0, Value::Buffer(_) | Value::Local(_))
            || kernel.length_of(index).is_some()
        {
            return Err(not_a_constant(kernel, index, "memory is folded only at a launch"));
        }
        packed.add(None, parameter, argument.0).map_err(|it| misfit(kernel, index, &it))?;
    }
    Ok(packed)
}

/// Such as "parameter 0 (`n`) of `saxpy`".
pub(crate) fn subject(kernel: &Signature, index: usize) -> String {
    let name = match kernel.parameters[index].name.as_str() {
        "" => String::new(),
        name => format!(" (`{name}`)"),
    };
    format!("parameter {index}{name} of `{}`", kernel.name)
}

pub(crate) fn not_a_constant(kernel: &Signature, index: usize, reason: &str) -> Error {
    let message = format!("{} cannot be a constant: {reason}", subject(kernel, index));
    Error::new(ErrorKind::InvalidArgument, message)
}

#[cold]
fn misfit(kernel: &Signature, index: usize, problem: &str) -> Error {
    let (subject, type_name) = (subject(kernel, index), &kernel.parameters[index].type_name);
    Error::new(ErrorKind::InvalidArgument, format!("{subject} is `{type_name}`, but {problem}"))
}

impl Packed {
    pub(crate) fn add_global_offset(&mut self, kernel: &Signature, offset: [u64; 3]) {
        self.bytes.resize(kernel.global_offset_start() as usize, 0);
        self.bytes.extend(offset.into_iter().flat_map(u64::to_le_bytes));
    }

    /// Appends the size of each parameter's memory, which a stepped kernel's call ends with.
    #[cold]
    pub(crate) fn add_sizes(&mut self, kernel: &Signature, arguments: &[Argument<'_>]) {
        let size = |index: usize| match arguments.get(index).map(|argument| argument.0) {
            Some(Value::Buffer(buffer)) => buffer.size() as u64,
            Some(Value::Local(bytes)) => bytes as u64,
            _ => 0,
        };
        let count = kernel.parameters.len();
        let sizes = (0..count).map(size).chain([count as u64]);
        self.bytes.extend(sizes.flat_map(u64::to_le_bytes));
    }

    /// An error completes the sentence "the parameter is `T`, but ...".
    fn add(
        &mut self,
        device: Option<&Device>,
        parameter: &Parameter,
        value: Value,
    ) -> Result<(), String> {
        let is_ours = |buffer: &UntypedBuffer| device.is_some_and(|it| buffer.device().is(it));
        match (&parameter.ty, value) {
            (&Type::Scalar(wanted), Value::Scalar(given, bits)) if same_kind(wanted, given) => {
                if wanted != given && bits >> (8 * wanted.size() - 1) != 0 {
                    return Err(format!("the {} argument is out of its range", given.name()));
                }
                if wanted == Scalar::Bool && bits > 1 {
                    return Err(format!("the argument's bits are {bits}, not 0 or 1"));
                }
                self.put(parameter, &bits.to_le_bytes()[..wanted.size() as usize])
            }
            (&Type::Opaque { size }, Value::Scalar(given, bits)) if given.size() == size => {
                self.put(parameter, &bits.to_le_bytes()[..size as usize])
            }
            (Type::Opaque { size: 8 }, Value::Buffer(buffer)) => match is_ours(buffer) {
                true => self.put(parameter, &buffer.address().to_le_bytes()),
                false => Err("the buffer belongs to another device".into()),
            },
            (Type::Pointer { .. } | Type::Opaque { size: 8 }, Value::Null) => Ok(()),
            (&Type::Pointer { element, pointee_align, .. }, Value::Buffer(buffer))
                if array_fits(buffer.element(), element, pointee_align) =>
            {
                if !is_ours(buffer) {
                    return Err("the buffer belongs to another device".into());
                }
                if buffer.address() & pointee_align.saturating_sub(1) != 0 {
                    return Err(format!("the buffer is not aligned to {pointee_align} bytes"));
                }
                self.put(parameter, &buffer.address().to_le_bytes())
            }
            (&Type::Local { pointee_align }, Value::Local(bytes)) if bytes > 0 => {
                if pointee_align > LOCAL_ALIGN {
                    return Err(format!("local memory is aligned to only {LOCAL_ALIGN} bytes"));
                }
                let start = self.dynamic_shared_bytes.checked_next_multiple_of(LOCAL_ALIGN);
                let start = start.unwrap_or(u64::MAX);
                self.dynamic_shared_bytes = start.saturating_add(bytes as u64);
                // An offset that this cuts short is past the limit, so the launch is refused.
                self.put(parameter, &(start as u32).to_le_bytes())
            }
            (ty, Value::Aggregate { bytes, element }) if aggregate_fits(bytes, element, ty) => {
                self.put(parameter, bytes)
            }
            (ty, value) => Err(format!("got {}; it takes {}", describe(value), expected(ty))),
        }
    }

    fn add_length(&mut self, length: &Parameter, element: u64, slice: Value) -> Result<(), String> {
        let Value::Buffer(buffer) = slice else {
            return Err("got null; an empty slice is an empty buffer".into());
        };
        match buffer.size() as u64 {
            bytes if bytes.checked_rem(element) == Some(0) => {
                self.put(length, &(bytes / element).to_le_bytes())
            }
            bytes => Err(format!("the buffer's {bytes} bytes are not whole elements of {element}")),
        }
    }

    fn put(&mut self, parameter: &Parameter, bytes: &[u8]) -> Result<(), String> {
        let rest = self.bytes.get_mut(parameter.offset as usize..);
        let place = rest.and_then(|rest| rest.get_mut(..bytes.len()));
        place.ok_or("it lies outside the kernel's argument buffer")?.copy_from_slice(bytes);
        Ok(())
    }
}

/// Whether two scalars are the same but for signedness.
pub(crate) fn same_kind(a: Scalar, b: Scalar) -> bool {
    let signed = |scalar| match scalar {
        Scalar::U8 => Scalar::I8,
        Scalar::U16 => Scalar::I16,
        Scalar::U32 => Scalar::I32,
        Scalar::U64 => Scalar::I64,
        Scalar::U128 => Scalar::I128,
        other => other,
    };
    signed(a) == signed(b)
}

/// Hosts that lack 16-bit floats hold them as integers.
pub(crate) fn elements_agree(given: Scalar, wanted: Scalar) -> bool {
    same_kind(given, wanted)
        || (same_kind(given, Scalar::U16) && matches!(wanted, Scalar::F16 | Scalar::BF16))
}

pub(crate) fn array_fits(
    given: Option<Scalar>,
    wanted: Option<Scalar>,
    pointee_align: u64,
) -> bool {
    let Some(wanted) = wanted else { return true };
    // The alignment tells `char*`, which is C's pointer to raw memory, from `char4*`.
    let is_char_pointer = same_kind(wanted, Scalar::I8) && pointee_align <= 1;
    is_char_pointer || given.is_some_and(|given| elements_agree(given, wanted))
}

fn aggregate_fits(bytes: &[u8], given: Option<Scalar>, wanted: &Type) -> bool {
    let kind_fits = match *wanted {
        Type::Vector { element, .. } => given.is_none_or(|given| elements_agree(given, element)),
        Type::Struct { .. } | Type::Array { .. } | Type::Opaque { .. } => true,
        Type::Scalar(_) | Type::Pointer { .. } | Type::Local { .. } | Type::Length { .. } => false,
    };
    kind_fits && bytes.len() as u64 == wanted.size()
}

fn describe(value: Value) -> String {
    match value {
        Value::Scalar(scalar, _) => format!("a scalar of type {}", scalar.name()),
        Value::Aggregate { bytes, element: None } => format!("a value of {} bytes", bytes.len()),
        Value::Aggregate { bytes, element: Some(element) } => {
            format!("a value of {} bytes of {}", bytes.len(), element.name())
        }
        Value::Buffer(buffer) => match buffer.element() {
            Some(element) => format!("an array of {}", element.name()),
            None => "an array with no scalar element type".into(),
        },
        Value::Null => "null".into(),
        Value::Local(bytes) => format!("{bytes} bytes of local memory"),
    }
}

fn expected(ty: &Type) -> String {
    match ty {
        Type::Scalar(scalar) => format!("a scalar of type {}", scalar.name()),
        Type::Pointer { element: Some(element), .. } => format!("an array of {}", element.name()),
        Type::Pointer { element: None, .. } => "an array".into(),
        Type::Length { .. } => "no argument".into(),
        Type::Local { .. } => "1 or more bytes of local memory".into(),
        Type::Vector { element, size, .. } => {
            format!("a value of {size} bytes of {}", element.name())
        }
        Type::Array { .. } | Type::Struct { .. } | Type::Opaque { .. } => {
            format!("a value of {} bytes", ty.size())
        }
    }
}
