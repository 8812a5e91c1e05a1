//! Finding a driver's functions, and turning their results into errors.

use std::ffi::{CStr, c_char, c_int};
use std::fmt;

use libloading::os::unix::Library;

use crate::{DriverError, Error};

/// A module, function, stream, event or context of the driver's.
pub(super) type Handle = usize;

/// Both drivers give these results the same numbers.
pub(super) const OUT_OF_MEMORY: c_int = 2;
pub(super) const NO_DEVICE: c_int = 100;
pub(super) const NOT_FOUND: c_int = 500;
pub(super) const NOT_READY: c_int = 600;

/// Asks the driver for the name and the description of a result.
#[derive(Clone, Copy)]
pub(super) enum Glossary {
    Cuda([unsafe extern "C" fn(c_int, *mut *const c_char) -> c_int; 2]),
    Hip {
        texts: [unsafe extern "C" fn(c_int) -> *const c_char; 2],
        peek_last_error: unsafe extern "C" fn() -> c_int,
        take_last_error: unsafe extern "C" fn() -> c_int,
    },
}

impl Glossary {
    #[cold]
    pub fn error(self, symbol: &'static str, code: c_int) -> Error {
        // SAFETY: these take any code, and give null or a static C string.
        let [name, description] = unsafe {
            let texts = match self {
                Self::Cuda(texts) => texts.map(|find| {
                    let mut text = std::ptr::null();
                    if find(code, &mut text) == 0 { text } else { std::ptr::null() }
                }),
                Self::Hip { texts, peek_last_error, take_last_error } => {
                    // Otherwise another library's `hipGetLastError` would find it. From HIP 7 on,
                    // "not ready" is not kept, so what is there may be that library's own.
                    if peek_last_error() == code {
                        take_last_error();
                    }
                    texts.map(|find| find(code))
                }
            };
            texts.map(|it| (!it.is_null()).then(|| CStr::from_ptr(it).to_string_lossy().into()))
        };
        Error::Driver(Box::new(DriverError {
            call: symbol.trim_end_matches("_v2").trim_end_matches("R0600"),
            code,
            name: name.unwrap_or_else(|| "an unknown error".into()),
            description: description.unwrap_or_default(),
            log: String::new(),
            out_of_memory: code == OUT_OF_MEMORY,
        }))
    }
}

/// The error says that the symbol is missing.
///
/// # Safety
///
/// `F` is the function's type, and the library is never closed.
pub(super) unsafe fn find<F: Copy>(library: &Library, symbol: &str) -> Result<F, String> {
    // SAFETY: the caller's promise is passed on.
    let found = unsafe { library.get::<F>(symbol.as_bytes()) };
    found.map(|it| *it).map_err(|_| format!("the driver is too old: it lacks {symbol}"))
}

/// The text before the first NUL.
pub(super) fn text(bytes: &[u8]) -> String {
    let text = bytes.split(|&byte| byte == 0).next().unwrap_or(bytes);
    String::from_utf8_lossy(text).trim().into()
}

/// Says more about a driver's refusal.
#[cold]
pub(super) fn annotate(mut error: Error, note: fmt::Arguments<'_>) -> Error {
    if let Error::Driver(refusal) = &mut error {
        let separator = if refusal.description.is_empty() { "" } else { ", " };
        refusal.description += &format!("{separator}{note}");
    }
    error
}

pub(super) fn code_of(error: &Error) -> Option<c_int> {
    if let Error::Driver(driver) = error { Some(driver.code) } else { None }
}

/// Defines a table of functions that return a status, with an unsafe method for each whose contract
/// is the driver's. A function has a symbol for each driver that the table serves.
macro_rules! table {
    ($(#[$note:meta])* $table:ident {
        $($name:ident($($parameter:ident: $type:ty),*) = $($symbol:literal)|+;)*
    }) => {
        $(#[$note])*
        pub(super) struct $table {
            glossary: $crate::gpu::binding::Glossary,
            $($name: (&'static str, unsafe extern "C" fn($($type),*) -> std::ffi::c_int),)*
        }

        #[allow(clippy::too_many_arguments)]
        impl $table {
            /// # Safety
            ///
            /// The library is the driver whose symbols are in that column, and is never closed.
            pub unsafe fn find(
                library: &libloading::os::unix::Library,
                column: usize,
                glossary: $crate::gpu::binding::Glossary,
            ) -> Result<Self, String> {
                Ok(Self {
                    glossary,
                    $($name: {
                        let symbol = [$($symbol),+][column];
                        // SAFETY: the type is the one in the vendor's header.
                        (symbol, unsafe { $crate::gpu::binding::find(library, symbol) }?)
                    },)*
                })
            }

            $(#[inline]
            pub unsafe fn $name(&self, $($parameter: $type),*) -> Result<(), $crate::Error> {
                // SAFETY: the caller keeps the driver's contract.
                match unsafe { (self.$name.1)($($parameter),*) } {
                    0 => Ok(()),
                    code => Err(self.glossary.error(self.$name.0, code)),
                }
            })*
        }
    };
}

pub(super) use table;

/// Gives what a driver's function stored through its pointer.
#[inline]
pub(super) fn output<T: Default>(
    call: impl FnOnce(*mut T) -> Result<(), Error>,
) -> Result<T, Error> {
    let mut value = T::default();
    call(&mut value).map(|()| value)
}
