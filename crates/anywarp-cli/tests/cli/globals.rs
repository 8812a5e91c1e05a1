//! `run --global`

use crate::support::Sandbox;
use crate::{float_file, int_file, npy_with_header, one_thread, sandbox};

const GLOBALS: &str = "
    __constant__ float c[2];
    namespace a { __device__ int n = 1; }
    __constant__ struct { char tag; short count; } pair;
    __device__ const float *p;
    extern __constant__ const int fixed = 1;
    __global__ void k(float *o) {
        o[0] = c[0], o[1] = c[1], o[2] = a::n, o[3] = pair.tag + pair.count, o[4] = p ? p[1] : -1;
    }";

fn line(settings: &str) -> String {
    let options: String = settings.split(' ').map(|it| format!(" --global '{it}'")).collect();
    one_thread(&format!("k{options}"), "zeros:5")
}

fn sandbox_with_files() -> Sandbox {
    let sandbox = sandbox();
    let records = |descr: &str, data: &[u8]| {
        let header = format!("{{'descr': [{descr}], 'fortran_order': False, 'shape': ()}}");
        npy_with_header(1, &header, data)
    };
    sandbox.write("k.cu", GLOBALS);
    sandbox.write("two.npy", float_file(&[1.5, 2.5]));
    sandbox.write("three.npy", float_file(&[0.0; 3]));
    sandbox.write("int.npy", int_file(6));
    sandbox.write("pair.npy", records("('t', '|i1'), ('', '|V1'), ('c', '>i2')", &[1, 9, 1, 0]));
    sandbox.write("packed.npy", records("('t', '|i1'), ('c', '<i2')", &[0; 3]));
    sandbox
}

#[test]
fn literals_lists_and_files_reach_the_kernel() {
    let sandbox = sandbox_with_files();
    for (settings, expected) in [
        ("c=[3,4] a::n=-7 pair={1,20} p=[8,9]", "3.0, 4.0, -7.0, 21.0, 9.0"),
        ("c=in:two.npy a::n=in:int.npy pair=in:pair.npy p=null", "1.5, 2.5, 6.0, 257.0, -1.0"),
        ("c=iota:2 p=in:two.npy", "0.0, 1.0, 1.0, 0.0, 2.5"),
    ] {
        assert_eq!(sandbox.run(&line(settings)).success(), format!("o = [{expected}]\n"));
    }
}

#[test]
fn a_value_of_the_wrong_type_or_size_is_refused() {
    let sandbox = sandbox_with_files();
    for (setting, status, text) in [
        ("c", 2, "NAME=ARG"),
        ("d=1", 1, "no global is named `d`"),
        ("c=1", 1, "global `c`"),
        ("c=[1,2,3]", 1, "takes 2 of float32, not 3"),
        ("c=int32:[1,2]", 1, "float32, not of int32"),
        ("c=in:three.npy", 1, "8 bytes, and the array has 12"),
        ("c=in:int.npy", 1, "float32, not of int32"),
        ("c=inout:two.npy", 1, "never saved"),
        ("a::n=2.5", 1, "cannot take `2.5`"),
        ("pair=[1,2]", 1, "braces"),
        ("pair=in:packed.npy", 1, "4-byte records, not 3-byte records"),
        ("fixed=2", 1, "which is const"),
    ] {
        sandbox.refuses(&line(setting), status, &[text]);
    }
}
