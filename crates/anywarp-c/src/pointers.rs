//! Reading and writing through the caller's pointers, with null as an error that names them.
//!
//! Each function is `unsafe` for one reason: a pointer that is not null must be valid for its type
//! and count, for as long as the result is used.

use std::ffi::{CStr, OsStr, c_char};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::slice;

use crate::status::{Failure, Result, anywarp_status, boundary};

pub(crate) fn null(name: &str) -> Failure {
    Failure::invalid(format_args!("`{name}` is null"))
}

/// A [`boundary`] for a function with a result, which is `T`'s default after a failure.
pub(crate) unsafe fn giving<T: Default>(
    result: *mut T,
    body: impl FnOnce() -> Result<T>,
) -> anywarp_status {
    boundary(|| {
        if result.is_null() {
            return Err(null("result"));
        }
        // SAFETY: it is not null, so it is valid.
        unsafe {
            result.write(T::default());
            result.write(body()?);
        }
        Ok(())
    })
}

pub(crate) unsafe fn reference<'a, T>(pointer: *const T, name: &str) -> Result<&'a T> {
    // SAFETY: it is null or valid.
    unsafe { pointer.as_ref() }.ok_or_else(|| null(name))
}

pub(crate) unsafe fn array<'a, T>(start: *const T, count: usize, name: &str) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    check_array(start, count, name)?;
    // SAFETY: it is not null, so it is valid for the count.
    Ok(unsafe { slice::from_raw_parts(start, count) })
}

/// Memory to fill, which may not be initialised yet.
pub(crate) unsafe fn room<'a>(
    start: *mut u8,
    size: usize,
    name: &str,
) -> Result<&'a mut [MaybeUninit<u8>]> {
    if size == 0 {
        return Ok(&mut []);
    }
    check_array(start, size, name)?;
    // SAFETY: it is not null, so it is valid for the size.
    Ok(unsafe { slice::from_raw_parts_mut(start.cast(), size) })
}

pub(crate) fn fill(room: &mut [MaybeUninit<u8>], bytes: &[u8]) {
    // SAFETY: the two element types have one layout, and these are only read.
    room.copy_from_slice(unsafe { slice::from_raw_parts(bytes.as_ptr().cast(), bytes.len()) });
}

fn check_array<T>(start: *const T, count: usize, name: &str) -> Result<()> {
    if start.is_null() {
        return Err(null(name));
    }
    if count > isize::MAX as usize / size_of::<T>() {
        return Err(Failure::invalid(format_args!("`{name}` cannot have {count} elements")));
    }
    Ok(())
}

pub(crate) unsafe fn text<'a>(string: *const c_char, name: &str) -> Result<&'a str> {
    // SAFETY: the caller's promise is passed on.
    let bytes = unsafe { bytes(string, name) }?;
    str::from_utf8(bytes).map_err(|_| Failure::invalid(format_args!("`{name}` is not UTF-8")))
}

pub(crate) unsafe fn path<'a>(string: *const c_char, name: &str) -> Result<&'a Path> {
    // SAFETY: the caller's promise is passed on.
    Ok(Path::new(OsStr::from_bytes(unsafe { bytes(string, name) }?)))
}

unsafe fn bytes<'a>(string: *const c_char, name: &str) -> Result<&'a [u8]> {
    if string.is_null() {
        return Err(null(name));
    }
    // SAFETY: it is not null, so it is a C string.
    Ok(unsafe { CStr::from_ptr(string) }.to_bytes())
}
