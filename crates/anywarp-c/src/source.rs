//! Source code and its options.

use std::ffi::{c_char, c_void};

use anywarp::Source;

use crate::handles::{self, Builder, Object};
use crate::links::anywarp_links;
use crate::pointers::{self, giving};
use crate::status::{Failure, Result, anywarp_status, boundary};

/// Code and the options that it is compiled with. It belongs to no device.
pub struct anywarp_source(pub(crate) Builder<Source>);

impl Object for anywarp_source {
    const KIND: &str = "a source";
}

/// One of the ANYWARP_LANGUAGE_ values.
pub type anywarp_language = u32;
pub const ANYWARP_LANGUAGE_CUDA: anywarp_language = 1;
pub const ANYWARP_LANGUAGE_HIP: anywarp_language = 2;
pub const ANYWARP_LANGUAGE_OPENCL: anywarp_language = 3;
pub const ANYWARP_LANGUAGE_RUST: anywarp_language = 4;
/// Kernels, as text or bitcode. A library may also be an archive of bitcode.
pub const ANYWARP_LANGUAGE_LLVM_IR: anywarp_language = 5;
/// Host functions, as text or bitcode.
pub const ANYWARP_LANGUAGE_HOST_LLVM_IR: anywarp_language = 6;
/// Host functions.
pub const ANYWARP_LANGUAGE_C: anywarp_language = 7;
/// Host functions.
pub const ANYWARP_LANGUAGE_CPP: anywarp_language = 8;
/// A bundle from `anywarp compile`, which loads with no compiler.
pub const ANYWARP_LANGUAGE_BUNDLE: anywarp_language = 9;
/// PTX, a cubin, a fatbin, a code object or a metallib that another compiler built.
pub const ANYWARP_LANGUAGE_IMAGE: anywarp_language = 10;

fn change(source: *mut anywarp_source, change: impl FnOnce(Source) -> Source) -> Result<()> {
    handles::get(source, "`source`")?.0.change(change)
}

/// A source of `size` bytes, not counting a string's NUL. It is not parsed until it is loaded.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anywarp_source_create(
    language: anywarp_language,
    code: *const c_void,
    size: usize,
    result: *mut *mut anywarp_source,
) -> anywarp_status {
    let create = || {
        // SAFETY: the header's contract.
        let code = unsafe { pointers::array(code.cast::<u8>(), size, "code") }?;
        let source = match language {
            ANYWARP_LANGUAGE_CUDA => Source::cuda(code),
            ANYWARP_LANGUAGE_HIP => Source::hip(code),
            ANYWARP_LANGUAGE_OPENCL => Source::opencl(code),
            ANYWARP_LANGUAGE_RUST => Source::rust(code),
            ANYWARP_LANGUAGE_LLVM_IR => Source::llvm_ir(code),
            ANYWARP_LANGUAGE_HOST_LLVM_IR => Source::llvm_ir(code).for_host(),
            ANYWARP_LANGUAGE_C => Source::c(code),
            ANYWARP_LANGUAGE_CPP => Source::cpp(code),
            ANYWARP_LANGUAGE_BUNDLE => Source::bundle(code),
            ANYWARP_LANGUAGE_IMAGE => Source::image(code),
            _ => {
                return Err(Failure::invalid(format!(
                    "{language} is not an ANYWARP_LANGUAGE_ value"
                )));
            }
        };
        Ok(handles::add(anywarp_source(Builder::new(source))))
    };
    // SAFETY: the header's contract.
    unsafe { giving(result, create) }
}

/// Reads a file, whose extension gives its language.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anywarp_source_from_file(
    path: *const c_char,
    result: *mut *mut anywarp_source,
) -> anywarp_status {
    // SAFETY: the header's contract.
    unsafe {
        giving(result, || {
            let source = Source::file(pointers::path(path, "path")?)?;
            Ok(handles::add(anywarp_source(Builder::new(source))))
        })
    }
}

/// Names the source in messages. `#include "..."` looks beside this path, which need not exist.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anywarp_source_set_path(
    source: *mut anywarp_source,
    path: *const c_char,
) -> anywarp_status {
    boundary(|| {
        // SAFETY: the header's contract.
        let path = unsafe { pointers::path(path, "path") }?;
        change(source, |it| it.path(path))
    })
}

/// Defines a macro, as `-D name=value` does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anywarp_source_define(
    source: *mut anywarp_source,
    name: *const c_char,
    value: *const c_char,
) -> anywarp_status {
    boundary(|| {
        // SAFETY: the header's contract.
        let (name, value) =
            unsafe { (pointers::text(name, "name")?, pointers::text(value, "value")?) };
        change(source, |it| it.define(name, value))
    })
}

/// Adds a directory to the end of the `#include` search.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anywarp_source_add_include_directory(
    source: *mut anywarp_source,
    path: *const c_char,
) -> anywarp_status {
    boundary(|| {
        // SAFETY: the header's contract.
        let path = unsafe { pointers::path(path, "path") }?;
        change(source, |it| it.include_directory(path))
    })
}

/// Applies options as NVRTC, hipRTC or OpenCL spell them, such as "-std=c++20". One that is unknown
/// fails the load.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anywarp_source_add_options(
    source: *mut anywarp_source,
    options: *const *const c_char,
    count: usize,
) -> anywarp_status {
    boundary(|| {
        // SAFETY: the header's contract.
        let words: Vec<_> = unsafe {
            let words = pointers::array(options, count, "options")?.iter().enumerate();
            let text = |(at, &word)| pointers::text(word, &format!("options[{at}]"));
            words.map(text).collect::<Result<_>>()?
        };
        change(source, |it| it.options(words))
    })
}

/// Instantiates a kernel or variable template, such as "reduce<float, 256>". The module then knows
/// it by this text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anywarp_source_add_name_expression(
    source: *mut anywarp_source,
    expression: *const c_char,
) -> anywarp_status {
    boundary(|| {
        // SAFETY: the header's contract.
        let expression = unsafe { pointers::text(expression, "expression") }?;
        change(source, |it| it.name_expression(expression))
    })
}

/// Allows faster, less accurate floating-point arithmetic.
#[unsafe(no_mangle)]
pub extern "C" fn anywarp_source_set_fast_math(
    source: *mut anywarp_source,
    fast_math: bool,
) -> anywarp_status {
    boundary(|| change(source, |it| it.fast_math(fast_math)))
}

/// Keeps names, lines and variables for gdb and perf on the CPU, as `-g` does.
#[unsafe(no_mangle)]
pub extern "C" fn anywarp_source_set_debug(
    source: *mut anywarp_source,
    debug: bool,
) -> anywarp_status {
    boundary(|| change(source, |it| it.debug(debug)))
}

/// Also stores the built source under a key of your own, for anywarp_module_lookup. The key must
/// cover all that decides the code and its options, your own program's name and version included.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anywarp_source_set_key(
    source: *mut anywarp_source,
    key: *const c_void,
    size: usize,
) -> anywarp_status {
    boundary(|| {
        // SAFETY: the header's contract.
        let key = unsafe { pointers::array(key.cast::<u8>(), size, "key") }?;
        change(source, |it| it.key(key))
    })
}

/// Adds all that `links` holds now to what the source is linked with.
#[unsafe(no_mangle)]
pub extern "C" fn anywarp_source_link(
    source: *mut anywarp_source,
    links: *const anywarp_links,
) -> anywarp_status {
    boundary(|| {
        let links = handles::get(links, "`links`")?.0.copy()?;
        change(source, |it| it.link(links))
    })
}
