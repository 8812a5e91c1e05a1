//! Arrays as NumPy saves them, and damaged ones.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use crate::support::{ANYWARP, Outcome};
use crate::{float_file, npy, npy_with_header, one_thread, sandbox};

#[test]
fn in_inout_and_out() {
    let sandbox = sandbox();
    sandbox.write("x.npy", float_file(&[1.0, 2.0, 3.0]));
    sandbox.write("y.npy", float_file(&[10.0, 20.0, 30.0]));
    let line = "run k.cu --kernel saxpy --grid 1 --block 32 -- 3 0.5 in:x.npy";
    assert_eq!(sandbox.run(&format!("{line} inout:y.npy")).success(), "");
    assert_eq!(sandbox.read("y.npy"), float_file(&[10.5, 21.0, 31.5]));
    sandbox.run(&format!("{line} out:y.npy:float32:4")).success();
    assert_eq!(sandbox.read("y.npy"), float_file(&[0.5, 1.0, 1.5, 0.0]));
    assert_eq!(sandbox.read("x.npy"), float_file(&[1.0, 2.0, 3.0]));
}

#[test]
fn every_layout_is_the_same_array_and_is_kept() {
    let sandbox = sandbox();
    // A (2, 3, 2) array whose values count up in C order.
    let fortran_order = [0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11];
    let file = |version, big_endian: bool, fortran: bool, scale: f32| {
        let (order, flag) = (['<', '>'][big_endian as usize], ["False", "True"][fortran as usize]);
        let header =
            format!("{{'descr': '{order}f4', 'fortran_order': {flag}, 'shape': (2, 3, 2)}}");
        let values = (0..12).map(|at| scale * if fortran { fortran_order[at] } else { at } as f32);
        let encode = if big_endian { f32::to_be_bytes } else { f32::to_le_bytes };
        npy_with_header(version, &header, &values.flat_map(encode).collect::<Vec<u8>>())
    };
    for (version, big_endian, fortran) in
        [(1, false, false), (2, true, false), (3, false, true), (1, true, true)]
    {
        sandbox.write("y.npy", file(version, big_endian, fortran, 1.0));
        let line = "run k.cu --kernel saxpy --grid 1 --block 12 -- 12 2 iota:12 inout:y.npy";
        sandbox.run(line).success();
        assert_eq!(sandbox.read("y.npy"), file(version, big_endian, fortran, 3.0));
    }
}

#[test]
fn other_element_types_reach_the_kernel_little_endian() {
    let sandbox = sandbox();
    let records = "[('é(', '>u2', (2,)), ('', '|V1'), ('b', [('c', '|u1'), ('d', '>i2')])]";
    for (descr, shape, expected) in [
        ("'>c8'", "(1,)", "4, 3, 2, 1, 8, 7, 6, 5"),
        ("'>f2'", "(2L, 2L)", "2, 1, 4, 3, 6, 5, 8, 7"),
        ("'>i8'", "()", "8, 7, 6, 5, 4, 3, 2, 1"),
        ("'|b1'", "(8,)", "1, 2, 3, 4, 5, 6, 7, 8"),
        (records, "(1,)", "2, 1, 4, 3, 5, 6, 8, 7"),
    ] {
        let header = format!("{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}, }}");
        sandbox.write("a.npy", npy_with_header(3, &header, &[1, 2, 3, 4, 5, 6, 7, 8]));
        let printed = sandbox.run(&one_thread("copy", "8 in:a.npy zeros:uint8:8")).success();
        assert_eq!(printed, format!("to = [{expected}]\n"), "{descr}");
    }
}

#[test]
fn outputs_have_the_dtype_that_was_named() {
    let sandbox = sandbox();
    for (dtype, descr, size) in
        [("bool", "|b1", 1), ("float16", "<f2", 2), ("complex128", "<c16", 16), ("u8", "<u8", 8)]
    {
        sandbox.run(&one_thread("copy", &format!("0 null out:z.npy:{dtype}:3"))).success();
        assert_eq!(sandbox.read("z.npy"), npy(descr, "(3,)", &vec![0; 3 * size]));
    }
    sandbox.write("none.npy", npy("<f4", "(0, 5)", &[]));
    sandbox.run(&one_thread("copy", "0 inout:none.npy out:z.npy:int32:0")).success();
    assert_eq!(sandbox.read("z.npy"), npy("<i4", "(0,)", &[]));
}

#[test]
fn paths_are_bytes() {
    let sandbox = sandbox();
    let name = |prefix: &str, suffix: &str| {
        OsStr::from_bytes(
            &[prefix.as_bytes(), b"12:30 \xff \xc3\xa9, {$x}", suffix.as_bytes()].concat(),
        )
        .to_owned()
    };
    sandbox.write(name("", ".npy"), float_file(&[4.0]));
    let mut command = sandbox.command(&one_thread("saxpy", "1 2"));
    Outcome::of(command.arg(name("in:", ".npy")).arg(name("out:", ":float32:1"))).success();
    assert_eq!(sandbox.read(name("", "")), float_file(&[8.0]));
}

#[test]
fn an_input_may_be_a_pipe() {
    let sandbox = sandbox();
    sandbox.write("x.npy", float_file(&[4.0]));
    let piped = |bytes: &str| {
        let script = r#"head -c "$1" x.npy | (shift; "$0" "$@")"#;
        let line = shlex::split(&one_thread("saxpy", "1 2 in:/dev/stdin [1]")).unwrap();
        Outcome::of(sandbox.program("sh").args(["-c", script, ANYWARP, bytes]).args(line))
    };
    assert_eq!(piped("132").success(), "y = [9.0]\n");
    piped("130").assert_failure(1, &["truncated", "promises 4 bytes"]);
}

#[test]
fn a_damaged_file_is_refused_with_the_cause() {
    let sandbox = sandbox();
    let good = float_file(&[1.0, 2.0]);
    let header = |text: &str| npy_with_header(2, text, &[]);
    for (contents, cause) in [
        (Vec::new(), "it is empty"),
        (b"1.0,2.0\n3.0,4.0\n".to_vec(), "not a .npy file"),
        (b"PK\x03\x04\x14\0\0\0".to_vec(), ".npz archive"),
        (b"\x93NUMPY\x09\x00".to_vec(), "version 9.0"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff".to_vec(), "the limit is 65536"),
        (good[..40].to_vec(), "ends inside its header"),
        (good[..good.len() - 1].to_vec(), "promises 8 bytes of data, and it holds 7"),
        ([&good[..], &good].concat(), "holds several arrays"),
        (npy("<f4", "(1000000000000000,)", &[0; 4]), "truncated"),
        (npy("<f4", "(4294967296, 4294967296)", &[]), "too large"),
        (npy("<f4", "(-1,)", &[]), "shape"),
        (npy("|O", "(1,)", &[]), "Python objects"),
        (npy("<q9", "(1,)", &[]), "unknown dtype `<q9`"),
        (header("{'descr': '<f4', 'shape': ()}"), "no `fortran_order`"),
        (header("{'descr': '<f4"), "header is damaged"),
        (header(&"[".repeat(60_000)), "nests deeper"),
    ] {
        sandbox.write("x.npy", contents);
        let line = one_thread("saxpy", "1 2 in:x.npy out:y.npy:float32:1");
        sandbox.refuses(&line, 1, &["cannot read x.npy", cause]);
    }
    sandbox.refuses(&one_thread("saxpy", "1 2 in:no.npy [1]"), 1, &["no.npy", "No such file"]);
}

#[test]
fn packed_records_for_an_aligned_struct_get_a_warning() {
    let sandbox = sandbox();
    let source = "
        struct P { int a; double b; };
        struct __attribute__((packed)) Q { int a; double b; };
        __global__ void aligned(P *) {}
        __global__ void packed(Q *) {}";
    sandbox.write("k.cu", source);
    for (kernel, fields, size, warns) in [
        ("aligned", "('a', '<i4'), ('b', '<f8')", 12, true),
        ("aligned", "('b', '<f8'), ('a', '<i4')", 12, true),
        ("aligned", "('a', '<i4'), ('b', '<f8'), ('c', '<i4')", 16, true),
        ("aligned", "('a', '<i4'), ('', '|V4'), ('b', '<f8')", 16, false),
        ("packed", "('a', '<i4'), ('b', '<f8')", 12, false),
    ] {
        let header = format!("{{'descr': [{fields}], 'fortran_order': False, 'shape': (1,)}}");
        sandbox.write("p.npy", npy_with_header(1, &header, &vec![0; size]));
        let outcome = sandbox.run(&one_thread(kernel, "in:p.npy"));
        assert_eq!(outcome.stderr.contains("align=True"), warns, "{fields}: {outcome:?}");
        outcome.success();
    }
}
