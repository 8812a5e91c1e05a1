//! Arguments are checked, and arrive as they were given.

use anywarp::{Argument, ErrorKind, Launch, Scalar, Source, Type};

use crate::support::{FILL, Sandbox, assert_error, kernel, run};

#[test]
fn every_mismatch_names_its_parameter_and_both_types() {
    let (sandbox, one) = (Sandbox::new(), Launch::new(1, 1));
    let device = sandbox.device();
    let source = "__global__ void k(unsigned n, float a, float *y, float2 v) { *y = n + a + v.y; }";
    let k = kernel(&device, Source::cuda(source), "k");
    let (y, doubles) = (device.zeros::<f32>(1).unwrap(), device.zeros::<f64>(1).unwrap());
    let good = [1.into(), 2.0f32.into(), (&y).into(), Argument::value(&[0.0f32, 4.0])];
    let mismatches: [(usize, Argument, &[&str]); 10] = [
        (0, 1i64.into(), &["`n`", "unsigned int", "int64"]),
        (0, 1.0f32.into(), &["`n`", "unsigned int", "float32"]),
        (0, (-1).into(), &["`n`", "out of its range"]),
        (1, 2.0f64.into(), &["`a`", "`float`", "float64"]),
        (1, (&y).into(), &["`a`", "`float`", "array of float32"]),
        (2, (&doubles).into(), &["`y`", "float *", "array of float64"]),
        (2, 0u64.into(), &["`y`", "float *", "uint64"]),
        (2, Argument::local(4), &["`y`", "local memory"]),
        (3, Argument::bytes(&[0; 12]), &["`v`", "float2", "12 bytes", "8 bytes"]),
        (3, Argument::value(&[0i32; 2]), &["`v`", "float2", "int32"]),
    ];
    for (index, wrong, words) in mismatches {
        let mut arguments = good;
        arguments[index] = wrong;
        assert_error(run(&k, one, &arguments), ErrorKind::InvalidArgument, words);
    }
    assert_error(run(&k, one, &good[..3]), ErrorKind::InvalidArgument, &["takes 4", "got 3"]);
    assert_error(run(&k, one, ()), ErrorKind::InvalidArgument, &["float *y", "got 0"]);
    assert_eq!(device.compiler().compilations(), 1, "a refused launch compiled its kernel");

    run(&k, one, &good).unwrap();
    assert_eq!(y.to_vec().unwrap(), [7.0]);
}

#[test]
fn arrays_fit_pointers_by_their_scalar_type() {
    use Scalar::{F16, F32, F64, I32, U8, U16, U32};
    let cases = [
        ("float4", Some(F32), true),
        ("float", Some(F64), false),
        ("float", Some(I32), false),
        ("float", None, false),
        ("int", Some(U32), true),
        ("half", Some(U16), true),
        ("half", Some(F16), true),
        ("ushort", Some(F16), false),
        ("void", Some(F64), true),
        ("char", Some(F32), true),
        ("uchar", None, true),
        ("uchar4", Some(U8), true),
        ("uchar4", Some(F32), false),
        ("struct pair", Some(F32), true),
    ];
    let sandbox = Sandbox::new();
    let device = sandbox.device();
    for (pointee, element, fits) in cases {
        let source =
            format!("struct pair {{ int a, b; }}; kernel void k(global {pointee} *p) {{}}");
        let buffer = device.zeros_untyped(element, 64).unwrap();
        let result =
            run(&kernel(&device, Source::opencl(source), "k"), Launch::new(1, 1), (&buffer,));
        let expected = if fits { Ok(()) } else { Err(ErrorKind::InvalidArgument) };
        assert_eq!(result.map_err(|error| error.kind()), expected, "{element:?} for {pointee}*");
    }
}

#[test]
fn a_buffer_of_another_device_is_refused() {
    let sandbox = Sandbox::new();
    let fill = kernel(&sandbox.device(), Source::cuda(FILL), "fill");
    let mut foreign = sandbox.device().zeros::<i32>(1).unwrap();
    let result = run(&fill, Launch::new(1, 1), (&mut foreign,));
    assert_error(result, ErrorKind::InvalidArgument, &["`out`", "another device"]);
}

#[test]
fn padded_wide_and_overaligned_values_arrive_whole() {
    let source = "
        struct Padded { char c; double d; short s; };
        struct alignas(16) Aligned { int x; };
        struct Large { int v[100]; };
        __global__ void echo(bool b, __int128 wide, char c, Padded p, short s, Aligned a, Large l,
                             int *null, long *out) {
            long values[] = {b, (long)(wide >> 64), (long)wide, c, p.c, (long)p.d, p.s, s, a.x,
                             l.v[99], null == nullptr};
            for (int i = 0; i < 11; i++) out[i] = values[i];
        }";
    let sandbox = Sandbox::new();
    let device = sandbox.device();
    let echo = kernel(&device, Source::cuda(source), "echo");
    let Type::Struct { fields: Some(fields), size: 24, .. } = &echo.signature().parameters[3].ty
    else {
        panic!("{:?}", echo.signature());
    };
    assert_eq!(Vec::from_iter(fields.iter().map(|field| field.offset)), [0, 8, 16]);

    let (padded, large) =
        ([5, 6.0f64.to_bits(), 7], std::array::from_fn::<_, 100, _>(|i| i as i32));
    let mut out = device.zeros::<i64>(11).unwrap();
    let arguments = (
        true,
        2i128 << 64 | 3,
        -4i8,
        Argument::value(&padded),
        Argument::scalar_bits(Scalar::I16, -8i128 as u128),
        Argument::value(&[9, 0, 0, 0]),
        Argument::value(&large),
        Argument::null(),
        &mut out,
    );
    run(&echo, Launch::new(1, 1), arguments).unwrap();
    assert_eq!(out.to_vec().unwrap(), [1, 2, 3, -4, 5, 6, 7, -8, 9, 99, 1]);
}

#[test]
fn local_arguments_are_aligned_and_separate() {
    let source = "
        kernel void k(local char *a, local long16 *b, global long *out) {
            int i = get_local_id(0);
            a[i] = i + 1;
            b[i] = (long16)(10 * i);
            barrier(CLK_LOCAL_MEM_FENCE);
            out[i] = a[2 - i] + b[2 - i].sf + 1000 * ((ulong)b % 128);
        }";
    let sandbox = Sandbox::new();
    let device = sandbox.device();
    let k = kernel(&device, Source::opencl(source), "k");
    let out = device.zeros::<i64>(3).unwrap();
    let launch = Launch::new(1, 3).shared_bytes(5);
    let with = |a, b| run(&k, launch, (Argument::local(a), Argument::local(b), &out));
    with(3, 3 * 128).unwrap();
    assert_eq!(out.to_vec().unwrap(), [23, 12, 1]);

    assert_error(with(0, 384), ErrorKind::InvalidArgument, &["`a`", "0 bytes"]);
    assert_error(with(8 << 20, 8 << 20), ErrorKind::InvalidLaunch, &["shared memory"]);
    assert_error(with(usize::MAX, usize::MAX), ErrorKind::InvalidLaunch, &["shared memory"]);
}

#[test]
fn buffers_are_filled_and_read_in_place() {
    let device = Sandbox::new().device();
    let mut buffer = device.upload(&[[1.0f32, 2.0], [3.0, 4.0]]).unwrap();
    let address = buffer.modify(|pairs| {
        pairs.reverse();
        pairs.as_ptr().addr() as u64
    });
    assert_eq!(address.unwrap(), buffer.address());
    assert_eq!((buffer.len(), buffer.to_vec().unwrap()), (2, vec![[3.0, 4.0], [1.0, 2.0]]));
    assert!(device.upload::<u8>(&[]).unwrap().to_vec().unwrap().is_empty());
    assert_error(device.zeros::<f64>(usize::MAX / 2), ErrorKind::OutOfMemory, &["allocate"]);
}
