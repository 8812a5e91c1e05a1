//! LLVM accepts any name after `air.`, so ours are compared with those that real compilers use.

use std::fs;

use crate::support::{Sandbox, repository};
use crate::{FUNCTIONS, declarations, disassemble};

/// How each module in a metallib starts: the wrapper's magic number, version and size.
const WRAPPER: &[u8] = b"\xde\xc0\x17\x0b\0\0\0\0\x14\0\0\0";

/// The first module of `library` whose string table holds `name`.
fn module_naming<'a>(library: &'a [u8], name: &str) -> Option<&'a [u8]> {
    let (haystack, needle) = (library.as_ptr().cast(), name.as_ptr().cast());
    // SAFETY: each pointer comes with the length of its own slice.
    let found = unsafe { libc::memmem(haystack, library.len(), needle, name.len()) };
    let at = (!found.is_null()).then(|| found.addr() - library.as_ptr().addr())?;
    let start = library[..at].windows(WRAPPER.len()).rposition(|bytes| bytes == WRAPPER)?;
    let length = u32::from_le_bytes(library[start + WRAPPER.len()..][..4].try_into().unwrap());
    Some(&library[start..][..20 + length as usize])
}

#[test]
fn apple_or_metal_jl_declares_each_function_alike() {
    let path = repository().join("target/mlx/mlx.metallib");
    let library = fs::read(path).expect("`.ci/setup --test` fetches Apple's kernels");
    let sandbox = Sandbox::new();
    let is_apples = |function: &str| {
        let name = function.split([' ', '(']).nth(1).unwrap();
        module_naming(&library, name).is_some_and(|module| {
            sandbox.write("apple.air", module);
            declarations(&disassemble(&sandbox, "apple.air")).iter().any(|it| it == function)
        })
    };
    let is_metal_jls =
        |function: &str| include_str!("metal_jl.txt").lines().any(|it| it == function);

    let unknown: Vec<_> =
        FUNCTIONS.lines().filter(|it| !is_metal_jls(it) && !is_apples(it)).collect();
    assert!(unknown.is_empty(), "nobody else declares {unknown:#?}");
    for invented in ["float air.sqrt.f32(half)", "float air.cbrt.f32(float)"] {
        assert!(!is_apples(invented), "{invented}");
    }
}
