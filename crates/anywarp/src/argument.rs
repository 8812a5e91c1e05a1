//! The values that a launch passes to a kernel.

use crate::{Buffer, Element, Result, Scalar, UntypedBuffer};

/// One argument of a launch. Numbers, `bool` and references to buffers convert into it.
#[derive(Clone, Copy, Debug)]
pub struct Argument<'a>(pub(crate) Value<'a>, Mark);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mark {
    Plain,
    Constant,
}

/// Has the value compiled into the kernel's code: a scalar, a struct, a vector, or the contents of a
/// buffer of up to 4 KiB that the kernel only reads. Results stay the same.
///
/// A new value costs a compile. Past the first five, only values that keep coming back get their own
/// code. A host function ignores the mark.
pub fn constant<'a>(value: impl Into<Argument<'a>>) -> Argument<'a> {
    Argument(value.into().0, Mark::Constant)
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Value<'a> {
    /// The value is in the low bits.
    Scalar(Scalar, u128),
    Aggregate {
        bytes: &'a [u8],
        element: Option<Scalar>,
    },
    Buffer(&'a UntypedBuffer),
    Null,
    Local(usize),
}

impl<'a> Argument<'a> {
    /// A scalar whose type is known only at run time, or has no Rust type. Its bit pattern is the
    /// low bits of `bits`, and the rest are ignored.
    pub fn scalar_bits(scalar: Scalar, bits: u128) -> Self {
        Self::plain(Value::Scalar(scalar, bits & (u128::MAX >> (128 - 8 * scalar.size()))))
    }

    /// A struct or vector by value, such as `&[1.0f32; 4]` for a `float4`.
    pub fn value<T: Element>(value: &'a T) -> Self {
        Self::plain(Value::Aggregate { bytes: bytemuck::bytes_of(value), element: T::SCALAR })
    }

    /// A struct or vector by value, as the bytes of its C layout, padding included.
    pub fn bytes(bytes: &'a [u8]) -> Self {
        Self::plain(Value::Aggregate { bytes, element: None })
    }

    /// A null pointer.
    pub fn null() -> Self {
        Self::plain(Value::Null)
    }

    /// This many bytes of shared memory per block, for an OpenCL `local` pointer.
    pub fn local(bytes: usize) -> Self {
        Self::plain(Value::Local(bytes))
    }

    fn plain(value: Value<'a>) -> Self {
        Self(value, Mark::Plain)
    }

    pub(crate) fn is_constant(&self) -> bool {
        self.1 == Mark::Constant
    }

    pub(crate) fn buffer(&self) -> Option<&'a UntypedBuffer> {
        match self.0 {
            Value::Buffer(buffer) => Some(buffer),
            _ => None,
        }
    }

    pub(crate) fn wait_for_buffers(arguments: &[Self]) -> Result<()> {
        arguments.iter().filter_map(Self::buffer).try_for_each(|buffer| buffer.pending().wait())
    }
}

macro_rules! numbers {
    ($($number:ty => $scalar:ident),*) => {$(
        impl Element for $number {
            const SCALAR: Option<Scalar> = Some(Scalar::$scalar);
        }

        impl From<$number> for Argument<'_> {
            fn from(number: $number) -> Self {
                let mut bits = [0; 16];
                bits[..size_of::<$number>()].copy_from_slice(&number.to_le_bytes());
                Self::plain(Value::Scalar(Scalar::$scalar, u128::from_le_bytes(bits)))
            }
        }
    )*};
}

numbers!(i8 => I8, u8 => U8, i16 => I16, u16 => U16, i32 => I32, u32 => U32, i64 => I64);
numbers!(u64 => U64, i128 => I128, u128 => U128, f32 => F32, f64 => F64);
#[cfg(target_pointer_width = "64")]
numbers!(isize => I64, usize => U64);

impl From<bool> for Argument<'_> {
    fn from(value: bool) -> Self {
        Self::plain(Value::Scalar(Scalar::Bool, value.into()))
    }
}

impl<'a, T: Element> From<&'a Buffer<T>> for Argument<'a> {
    fn from(buffer: &'a Buffer<T>) -> Self {
        Self::plain(Value::Buffer(buffer.untyped()))
    }
}

impl<'a, T: Element> From<&'a mut Buffer<T>> for Argument<'a> {
    fn from(buffer: &'a mut Buffer<T>) -> Self {
        Self::plain(Value::Buffer(buffer.untyped()))
    }
}

impl<'a> From<&'a UntypedBuffer> for Argument<'a> {
    fn from(buffer: &'a UntypedBuffer) -> Self {
        Self::plain(Value::Buffer(buffer))
    }
}

impl<'a> From<&'a mut UntypedBuffer> for Argument<'a> {
    fn from(buffer: &'a mut UntypedBuffer) -> Self {
        Self::plain(Value::Buffer(buffer))
    }
}

/// All the arguments of a launch: a tuple of up to 16 values that convert into [`Argument`], or a
/// reference to a slice, array or `Vec` of any number of `Argument`s.
pub trait Arguments<'a>: sealed::List<'a> {}

impl<'a, T: sealed::List<'a>> Arguments<'a> for T {}

pub(crate) mod sealed {
    pub trait List<'a> {
        fn into_list(self) -> impl AsRef<[super::Argument<'a>]>;
    }
}

impl<'a, T: AsRef<[Argument<'a>]> + ?Sized> sealed::List<'a> for &T {
    fn into_list(self) -> impl AsRef<[Argument<'a>]> {
        self
    }
}

/// Implements the tuple of all the given names, then each shorter one.
macro_rules! tuples {
    () => {
        impl<'a> sealed::List<'a> for () {
            fn into_list(self) -> impl AsRef<[Argument<'a>]> {
                []
            }
        }
    };
    ($first:ident $($rest:ident)*) => {
        impl<'a, $first: Into<Argument<'a>>, $($rest: Into<Argument<'a>>),*> sealed::List<'a>
            for ($first, $($rest),*)
        {
            #[allow(non_snake_case)]
            fn into_list(self) -> impl AsRef<[Argument<'a>]> {
                let ($first, $($rest),*) = self;
                [$first.into(), $($rest.into()),*]
            }
        }
        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G H I J K L M N O P);
