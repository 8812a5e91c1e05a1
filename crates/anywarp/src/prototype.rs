//! The types of functions that pass between the application and compiled code.

use std::ffi::c_void;
use std::fmt;

use crate::Scalar;

/// The type of a function whose parameters and result are numbers or pointers. It displays as
/// `float32 (pointer, int32)`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Prototype(pub(crate) anywarp_core::Prototype);

/// A parameter or result of a [`Prototype`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ValueType {
    /// A number or `bool`.
    Scalar(Scalar),
    /// A pointer or reference, to anything.
    Pointer,
}

impl Prototype {
    /// A `result` of `None` is `void`.
    pub fn new(parameters: impl IntoIterator<Item = ValueType>, result: Option<ValueType>) -> Self {
        let resolve = |ty| match ty {
            ValueType::Scalar(scalar) => anywarp_core::ValueType::Scalar(scalar),
            ValueType::Pointer => anywarp_core::ValueType::Pointer,
        };
        let parameters = parameters.into_iter().map(resolve).collect();
        Self(anywarp_core::Prototype { parameters, result: result.map(resolve) })
    }

    /// The prototype of a Rust type, as in `Prototype::of::<extern "C" fn(*const u8) -> f32>()`.
    pub fn of<F: FunctionPointer>() -> Self {
        F::prototype()
    }
}

impl fmt::Display for Prototype {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// An `extern "C" fn`, `unsafe` or not, with up to 16 parameters. They and its result are numbers,
/// `bool` or raw pointers.
pub trait FunctionPointer:
    sealed::Callable<<Self as FunctionPointer>::Parameters, <Self as FunctionPointer>::Output>
{
    /// The tuple of its parameters.
    type Parameters;
    /// Its result.
    type Output;
}

pub(crate) mod sealed {
    use super::{Prototype, ValueType, c_void};

    pub trait Callable<Parameters, Output>: Copy {
        fn prototype() -> Prototype;
        fn address(self) -> *const c_void;

        /// # Safety
        ///
        /// `address` is a function of this type, which may be called with these arguments.
        unsafe fn call_at(address: *const c_void, arguments: Parameters) -> Output;
    }

    pub trait Parameter {
        const TYPE: ValueType;
    }

    pub trait Output {
        const TYPE: Option<ValueType>;
    }
}

impl<T: sealed::Parameter> sealed::Output for T {
    const TYPE: Option<ValueType> = Some(<T as sealed::Parameter>::TYPE);
}

impl sealed::Output for () {
    const TYPE: Option<ValueType> = None;
}

impl<T> sealed::Parameter for *const T {
    const TYPE: ValueType = ValueType::Pointer;
}

impl<T> sealed::Parameter for *mut T {
    const TYPE: ValueType = ValueType::Pointer;
}

macro_rules! scalars {
    ($($ty:ty => $scalar:ident),*) => {$(
        impl sealed::Parameter for $ty {
            const TYPE: ValueType = ValueType::Scalar(Scalar::$scalar);
        }
    )*};
}

scalars!(bool => Bool, i8 => I8, u8 => U8, i16 => I16, u16 => U16, i32 => I32, u32 => U32);
scalars!(i64 => I64, u64 => U64, i128 => I128, u128 => U128, f32 => F32, f64 => F64);
#[cfg(target_pointer_width = "64")]
scalars!(isize => I64, usize => U64);

macro_rules! function_pointer {
    ($pointer:ty, $($name:ident)*) => {
        impl<R: sealed::Output, $($name: sealed::Parameter),*> sealed::Callable<($($name,)*), R> for $pointer {
            fn prototype() -> Prototype {
                Prototype::new([$(<$name as sealed::Parameter>::TYPE),*], R::TYPE)
            }

            fn address(self) -> *const c_void {
                self as *const c_void
            }

            #[allow(non_snake_case)]
            unsafe fn call_at(address: *const c_void, ($($name,)*): ($($name,)*)) -> R {
                // SAFETY: the caller vouches for the address and the call.
                unsafe { std::mem::transmute::<*const c_void, Self>(address)($($name),*) }
            }
        }

        impl<R: sealed::Output, $($name: sealed::Parameter),*> FunctionPointer for $pointer {
            type Parameters = ($($name,)*);
            type Output = R;
        }
    };
}

/// Implements the functions of all the given parameters, then of each shorter list.
macro_rules! function_pointers {
    ($($first:ident $($rest:ident)*)?) => {
        function_pointer!(extern "C" fn($($first, $($rest),*)?) -> R, $($first $($rest)*)?);
        function_pointer!(unsafe extern "C" fn($($first, $($rest),*)?) -> R, $($first $($rest)*)?);
        $(function_pointers!($($rest)*);)?
    };
}

function_pointers!(A B C D E F G H I J K L M N O P);
