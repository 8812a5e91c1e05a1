//! The headers that are embedded in the compiler.

pub(super) use anywarp_headers::Entry as Embedded;

/// It belongs with the built-in declarations in the clang that we link, so it comes from there.
const OPENCL_BASE: &[u8] = include_bytes!(env!("CLANG_OPENCL_BASE_HEADER"));

/// What `name` is, and a number that nothing else has.
pub(super) fn find(name: &str) -> Option<(usize, Embedded)> {
    match name {
        "" => Some((0, Embedded::Directory)),
        "anywarp/opencl-c-base.h" => Some((1, Embedded::Header(OPENCL_BASE))),
        _ => anywarp_headers::find(name),
    }
}
