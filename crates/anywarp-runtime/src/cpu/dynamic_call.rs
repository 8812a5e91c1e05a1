//! Calling a C function whose type is known only at run time.
//!
//! In the x86-64 System V ABI, integers and floats fill their own registers in order, the rest go
//! on the stack in order, and the caller removes them. So one function type, with every register
//! and many stack slots, can call any function of scalars and pointers.

use std::ffi::c_void;

use anywarp_core::{Prototype, Scalar, ValueType};

use crate::Error;

const INTEGER_REGISTERS: usize = 6;
const FLOAT_REGISTERS: usize = 8;
const MOST_PARAMETERS: usize = 64;

/// Too large for registers, so it is copied to where the stack's arguments lie.
#[repr(C)]
struct StackSlots([u64; MOST_PARAMETERS]);

/// Returned in `rax` and `xmm0`.
#[repr(C)]
struct ResultRegisters(u64, f64);

#[rustfmt::skip]
type AnyFunction = unsafe extern "C" fn(
    u64, u64, u64, u64, u64, u64, f64, f64, f64, f64, f64, f64, f64, f64, StackSlots,
) -> ResultRegisters;

/// Each argument, and the result, is the value's bits, zero-extended.
///
/// # Safety
///
/// `function` has this prototype, and may be called with these arguments, one for each parameter.
pub unsafe fn call_dynamically(
    function: *const c_void,
    prototype: &Prototype,
    arguments: impl Iterator<Item = u64>,
) -> Result<u64, Error> {
    let mut types = prototype.parameters.iter().chain(&prototype.result);
    if types.any(|&ty| size(ty) > 8) || prototype.parameters.len() > MOST_PARAMETERS {
        return Err(Error::Unsupported(format!(
            "a call whose types are chosen at run time takes at most {MOST_PARAMETERS} arguments, \
             and no 128-bit integer"
        )));
    }
    let (mut integers, mut floats) = ([0; INTEGER_REGISTERS], [0; FLOAT_REGISTERS]);
    let mut stack = StackSlots([0; MOST_PARAMETERS]);
    let (mut free_integers, mut free_floats) = (integers.iter_mut(), floats.iter_mut());
    let mut free_slots = stack.0.iter_mut();
    for (&ty, bits) in prototype.parameters.iter().zip(arguments) {
        let register = if is_float(ty) { free_floats.next() } else { free_integers.next() };
        if let Some(place) = register.or_else(|| free_slots.next()) {
            *place = extend(ty, bits);
        }
    }
    let ([a, b, c, d, e, f], [s, t, u, v, w, x, y, z]) = (integers, floats.map(f64::from_bits));
    // SAFETY: each argument is where the function's own type puts it, as the module's text says.
    let ResultRegisters(integer, float) = unsafe {
        let function = std::mem::transmute::<*const c_void, AnyFunction>(function);
        function(a, b, c, d, e, f, s, t, u, v, w, x, y, z, stack)
    };
    Ok(prototype.result.map_or(0, |ty| {
        let bits = if is_float(ty) { float.to_bits() } else { integer };
        let width = if ty == ValueType::Scalar(Scalar::Bool) { 1 } else { 8 * size(ty) };
        bits & (u64::MAX >> (64 - width))
    }))
}

fn size(ty: ValueType) -> u64 {
    match ty {
        ValueType::Scalar(scalar) => scalar.size(),
        ValueType::Pointer => 8,
    }
}

fn is_float(ty: ValueType) -> bool {
    matches!(ty, ValueType::Scalar(Scalar::F16 | Scalar::BF16 | Scalar::F32 | Scalar::F64))
}

/// Code from clang relies on its caller to extend narrow integers.
fn extend(ty: ValueType, bits: u64) -> u64 {
    match ty {
        ValueType::Scalar(Scalar::I8) => bits as i8 as u64,
        ValueType::Scalar(Scalar::I16) => bits as i16 as u64,
        _ => bits,
    }
}
