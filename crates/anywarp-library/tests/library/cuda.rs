//! The compiler's CUDA math header, whose declarations this library defines.

use std::path::Path;

use crate::checks::run_checks;
use crate::host::run_tool;

fn clang(flags: &str) -> String {
    let common = "-cc1 -triple nvptx64-nvidia-cuda -x hip -U__HIP__ -fcuda-is-device -Wall -Werror \
        -fno-strict-float-cast-overflow -I../anywarp-headers/include tests/library/intrinsics.cu -o -";
    let arguments: Vec<_> = common.split(' ').chain(flags.split(' ')).collect();
    run_tool("clang", Path::new(env!("CARGO_MANIFEST_DIR")), &arguments)
}

#[test]
fn intrinsics_give_the_documented_results() {
    for standard in ["c++11", "c++23"] {
        run_checks(include_str!("intrinsics.cu"), &clang(&format!("-emit-llvm -std={standard}")));
    }
}

#[test]
fn the_library_has_every_function_that_the_header_names() {
    let source = clang("-E -P").replace("\" \"", "");
    let labels = source.split('"').filter(|text| text.starts_with("anywarp.math."));
    let known = crate::math::FUNCTIONS.iter().map(|function| function.0).collect::<Vec<_>>();
    let names: Vec<_> = labels.map(|label| label.split('.').nth(2).unwrap()).collect();
    assert!(names.len() > 100);
    for name in names {
        assert!(known.contains(&name) || name.starts_with("fast_"), "{name}");
    }
}
