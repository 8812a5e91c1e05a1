//! What a source's author is told, and the names that a toolkit would have given them.

use crate::support::*;

#[test]
fn assembly_may_not_read_files() {
    assert_has(&unit_error(&job("h.c", r#"__asm__(".incbin \"d.bin\"");"#)), "`.incbin` is not");
    let kernel = r#"__global__ void k() { asm(".include \"k.s\""); }"#;
    assert_has(&unit_error(&job("k.hip", kernel)), "k.hip:1:23: error: `.include` is not");
}

#[test]
fn a_wrong_format_is_a_warning() {
    let unit = unit(&job("k.cu", r#"__global__ void k() { printf("%d", 1.5); }"#));
    assert_has(&unit.warnings[0].to_string(), "format specifies type 'int'");
}

#[test]
fn empty_bitcode_is_an_error() {
    assert_has(
        &unit_error(&job("k.bc", "")),
        "k.bc: error: damaged LLVM bitcode: the file is empty",
    );
}

#[test]
fn the_small_c_headers_are_there() {
    let source = r#"#include <inttypes.h>
        #include <stdbool.h>
        #include <stdlib.h>
        __global__ void k(long *out) {
          __assume(out);
          *out = sizeof(ulong), printf("%" PRIx64 " %" PRId8, uint64_t(1) << 40, int8_t(-2));
        }"#;
    let loaded = Loaded::new(&job("k.cu", source));
    assert_eq!((loaded.run("k"), loaded.printed()), ([8], "10000000000 -2".into()));
    assert_eq!(loaded.unit.warnings, []);
}
