//! The types of values, as C names them. They arrive as integers, which may be anything.

use anywarp::{Scalar, ValueType};

use crate::pointers;
use crate::status::{Failure, Result};

/// One of the ANYWARP_TYPE_ values.
pub type anywarp_type = u32;
/// No result; for a buffer, elements that are not made of one scalar type, such as structs.
pub const ANYWARP_TYPE_VOID: anywarp_type = 0;
pub const ANYWARP_TYPE_POINTER: anywarp_type = 1;
pub const ANYWARP_TYPE_BOOL: anywarp_type = 2;
pub const ANYWARP_TYPE_INT8: anywarp_type = 3;
pub const ANYWARP_TYPE_UINT8: anywarp_type = 4;
pub const ANYWARP_TYPE_INT16: anywarp_type = 5;
pub const ANYWARP_TYPE_UINT16: anywarp_type = 6;
pub const ANYWARP_TYPE_INT32: anywarp_type = 7;
pub const ANYWARP_TYPE_UINT32: anywarp_type = 8;
pub const ANYWARP_TYPE_INT64: anywarp_type = 9;
pub const ANYWARP_TYPE_UINT64: anywarp_type = 10;
pub const ANYWARP_TYPE_INT128: anywarp_type = 11;
pub const ANYWARP_TYPE_UINT128: anywarp_type = 12;
pub const ANYWARP_TYPE_FLOAT16: anywarp_type = 13;
pub const ANYWARP_TYPE_BFLOAT16: anywarp_type = 14;
pub const ANYWARP_TYPE_FLOAT32: anywarp_type = 15;
pub const ANYWARP_TYPE_FLOAT64: anywarp_type = 16;

/// The type of a function whose parameters and result are numbers or pointers.
#[repr(C)]
pub struct anywarp_prototype {
    pub result: anywarp_type,
    pub parameters: *const anywarp_type,
    pub parameter_count: usize,
}

/// The address of a function of any type. Cast it to the real one before calling it.
pub type anywarp_function = Option<unsafe extern "C" fn()>;

impl anywarp_prototype {
    /// The parameters and the result.
    ///
    /// # Safety
    ///
    /// `parameters` is null, or valid for its count.
    pub(crate) unsafe fn read(&self) -> Result<(Vec<ValueType>, Option<ValueType>)> {
        // SAFETY: the caller's promise is passed on.
        let codes =
            unsafe { pointers::array(self.parameters, self.parameter_count, "parameters") }?;
        let parameter = |&code: &anywarp_type| {
            value_type(code)?.ok_or_else(|| Failure::invalid("a parameter cannot be void"))
        };
        Ok((codes.iter().map(parameter).collect::<Result<_>>()?, value_type(self.result)?))
    }
}

/// A buffer of pointers fits what one of structs does.
pub(crate) fn element(code: anywarp_type) -> Result<Option<Scalar>> {
    Ok(if let Some(ValueType::Scalar(scalar)) = value_type(code)? { Some(scalar) } else { None })
}

fn value_type(code: anywarp_type) -> Result<Option<ValueType>> {
    Ok(Some(ValueType::Scalar(match code {
        ANYWARP_TYPE_VOID => return Ok(None),
        ANYWARP_TYPE_POINTER => return Ok(Some(ValueType::Pointer)),
        ANYWARP_TYPE_BOOL => Scalar::Bool,
        ANYWARP_TYPE_INT8 => Scalar::I8,
        ANYWARP_TYPE_UINT8 => Scalar::U8,
        ANYWARP_TYPE_INT16 => Scalar::I16,
        ANYWARP_TYPE_UINT16 => Scalar::U16,
        ANYWARP_TYPE_INT32 => Scalar::I32,
        ANYWARP_TYPE_UINT32 => Scalar::U32,
        ANYWARP_TYPE_INT64 => Scalar::I64,
        ANYWARP_TYPE_UINT64 => Scalar::U64,
        ANYWARP_TYPE_INT128 => Scalar::I128,
        ANYWARP_TYPE_UINT128 => Scalar::U128,
        ANYWARP_TYPE_FLOAT16 => Scalar::F16,
        ANYWARP_TYPE_BFLOAT16 => Scalar::BF16,
        ANYWARP_TYPE_FLOAT32 => Scalar::F32,
        ANYWARP_TYPE_FLOAT64 => Scalar::F64,
        _ => return Err(Failure::invalid(format_args!("{code} is not an ANYWARP_TYPE_ value"))),
    })))
}
