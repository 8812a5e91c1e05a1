//! Literals, short forms, and which arrays fit which pointers.

use crate::{npy, one_thread, sandbox};

#[test]
fn literals_are_typed_by_the_signature() {
    let sandbox = sandbox();
    sandbox.write(
        "k.cu",
        "enum Mode : short { Low = -2 };
         __global__ void echo(bool b, char c, Mode m, unsigned u, unsigned long long w, float f,
                              double d, long long *ints, double *floats) {
             ints[0] = b; ints[1] = c; ints[2] = m; ints[3] = u; ints[4] = w;
             floats[0] = f; floats[1] = d;
         }",
    );
    let line = "true -128 -2 0xFFFFFFFF 9007199254740993 0x1.8p-1 -inf zeros:5 zeros:2";
    assert_eq!(
        sandbox.run(&one_thread("echo", line)).success(),
        "ints = [1, -128, -2, 4294967295, 9007199254740993]\nfloats = [0.75, -inf]\n"
    );
}

#[test]
fn short_forms_print_what_the_kernel_may_write() {
    let sandbox = sandbox();
    let line = "run k.cu --kernel saxpy --grid 2 --block 2 -- 3 2 '[1, 0.5, nan,]' iota:4";
    assert_eq!(sandbox.run(line).success(), "y = [2.0, 2.0, nan, 3.0]\n");
    let line = one_thread("copy", "4 float16:[1,-2] zeros:uint16:2");
    assert_eq!(sandbox.run(&line).success(), "to = [15360, 49152]\n");
    sandbox.refuses(&one_thread("copy", "4 [1] zeros:1"), 1, &["from", "no element type"]);
    sandbox.refuses(&one_thread("copy", "4 iota:int8:200 null"), 1, &["128 is out of the range"]);
}

#[test]
fn arrays_fit_pointers_by_their_scalars() {
    let sandbox = sandbox();
    sandbox.write(
        "k.cl",
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
         struct Pair { int a, b; };
         kernel void fits(global float4 *v, global float2 *c, global half *h, global uint *u,
                          global char *raw, global struct Pair *p, global float *out) {
             out[0] = v->w; out[1] = c->y; out[2] = *h; out[3] = *u; out[4] = raw[7]; out[5] = p->b;
         }",
    );
    let floats = [1.0_f32, 2.0, 3.0, 4.0].map(f32::to_le_bytes).concat();
    sandbox.write("v.npy", npy("<f4", "(1, 4)", &floats));
    sandbox.write("c.npy", npy("<c8", "(2,)", &floats));
    sandbox.write("h.npy", npy("<u2", "()", &0x4500_u16.to_le_bytes()));
    sandbox.write("u.npy", npy("<i4", "(1,)", &6_i32.to_le_bytes()));
    sandbox.write("d.npy", npy("<f8", "(1,)", &[0, 0, 0, 0, 0, 0, 0, 7]));
    let line = "run k.cl --kernel fits --grid 1 --block 1 -- \
                in:v.npy in:c.npy in:h.npy in:u.npy in:d.npy in:d.npy zeros:6";
    assert_eq!(sandbox.run(line).success(), "out = [4.0, 2.0, 5.0, 6.0, 7.0, 117440510.0]\n");
}

#[test]
fn a_wrong_argument_names_the_parameter_and_both_types() {
    let sandbox = sandbox();
    sandbox.write("doubles.npy", npy("<f8", "(1,)", &[0; 8]));
    let refuses = |arguments: &str, texts: &[&str]| {
        sandbox.refuses(&one_thread("saxpy", arguments), 1, texts);
    };
    refuses("1 2 in:doubles.npy zeros:1", &["`const float *x`", "float32", "float64"]);
    refuses("1 2 [1] out:y.npy:int32:1", &["`float *y`", "float32", "int32"]);
    refuses("1.5 2 [1] [1]", &["`int n`", "a float", "int32"]);
    refuses("3000000000 2 [1] [1]", &["`int n`", "out of the range of int32"]);
    refuses("1 in:doubles.npy [1] [1]", &["`float a`", "float32", "an array"]);
    refuses("1 2 3 [1]", &["`const float *x`", "an array", "an integer"]);
    refuses("1 2 local:4 [1]", &["`const float *x`", "local pointer"]);
    refuses("1 {2,3} [1] [1]", &["`float a`", "struct or vector"]);
    refuses("1 2 [1]", &["saxpy(int n, float a", "4 arguments", "not 3"]);
    refuses("1 2 [1] [1] 5", &["4 arguments", "not 5"]);
}

#[test]
fn a_wrong_member_is_named() {
    let sandbox = sandbox();
    sandbox.write("k.cu", "struct S { int2 at; float *data; }; __global__ void take(S s) {}");
    let refuses = |argument: &str, status, texts: &[&str]| {
        sandbox.refuses(&one_thread("take", argument), status, texts);
    };
    refuses("{{1,2}}", 1, &["`s` has 2 members, not 1"]);
    refuses("{{1,2.5},null}", 1, &["`s.at[1]`", "a float, not int32"]);
    refuses("{{1,2},int32:[1]}", 1, &["`s.data`", "float32", "int32"]);
    refuses("{{1,2},null", 2, &["brackets do not match"]);
    refuses(&("{".repeat(50_000) + &"}".repeat(50_000)), 1, &["has 2 members, not 1"]);
}

#[test]
fn a_malformed_argument_is_bad_usage() {
    let sandbox = sandbox();
    for (argument, text) in [
        ("out:y.npy", "out:PATH:DTYPE:COUNT"),
        ("out:y.npy:float32:-1", "`-1` is not a count"),
        ("out:y.npy:float33:1", "unknown dtype `float33`"),
        ("out:y.npy:float32:18446744073709551615", "too many"),
        ("input:y.npy", "`input:` is none of"),
        ("in:", "path is missing"),
    ] {
        sandbox.refuses(&one_thread("saxpy", &format!("1 2 [1] {argument}")), 2, &[text]);
    }
}
