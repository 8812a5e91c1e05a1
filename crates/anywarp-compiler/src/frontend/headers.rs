//! The headers that are embedded in the compiler.

macro_rules! header {
    ($name:literal) => {
        ($name, include_bytes!(concat!("../../include/", $name)))
    };
}

const HEADERS: &[(&str, &[u8])] = &[
    header!("anywarp/atomics.h"),
    header!("anywarp/cuda_prelude.h"),
    header!("anywarp/hip_prelude.h"),
    header!("anywarp/math.h"),
    header!("anywarp/opencl_prelude.h"),
    header!("anywarp/target.h"),
    header!("anywarp/threads.h"),
    header!("anywarp/vector_types.h"),
    // It belongs with the built-in declarations in the clang that we link, so it comes from there.
    ("anywarp/opencl-c-base.h", include_bytes!(env!("CLANG_OPENCL_BASE_HEADER"))),
    header!("assert.h"),
    header!("cuda.h"),
    header!("cuda_runtime.h"),
    header!("float.h"),
    header!("hip/hip_runtime.h"),
    header!("inttypes.h"),
    header!("limits.h"),
    header!("math.h"),
    header!("new.h"),
    header!("stdbool.h"),
    header!("stddef.h"),
    header!("stdint.h"),
    header!("stdio.h"),
    header!("stdlib.h"),
    header!("string.h"),
];

/// Other names under which a header is found.
const ALIASES: &[(&str, &str)] = &[
    ("cassert", "assert.h"),
    ("cfloat", "float.h"),
    ("cinttypes", "inttypes.h"),
    ("climits", "limits.h"),
    ("cmath", "math.h"),
    ("cstdbool", "stdbool.h"),
    ("cstddef", "stddef.h"),
    ("cstdint", "stdint.h"),
    ("cstdio", "stdio.h"),
    ("cstdlib", "stdlib.h"),
    ("cstring", "string.h"),
    ("cuda_runtime_api.h", "cuda_runtime.h"),
    ("device_atomic_functions.h", "anywarp/atomics.h"),
    ("device_functions.h", "anywarp/threads.h"),
    ("device_launch_parameters.h", "anywarp/threads.h"),
    ("hip/hip_vector_types.h", "anywarp/vector_types.h"),
    ("math_functions.h", "anywarp/math.h"),
    ("new", "new.h"),
    ("vector_functions.h", "anywarp/vector_types.h"),
    ("vector_types.h", "anywarp/vector_types.h"),
];

pub(super) const DIRECTORIES: &[&str] = &["", "anywarp", "hip"];

/// A header's contents, and a number that only its aliases share.
pub(super) fn find(name: &str) -> Option<(usize, &'static [u8])> {
    let name = ALIASES.iter().find(|(alias, _)| *alias == name).map_or(name, |(_, real)| real);
    let index = HEADERS.iter().position(|(known, _)| *known == name)?;
    Some((index, HEADERS[index].1))
}
