//! Signatures and the layout of the state.

use anywarp_core::Scalar::{self, *};
use anywarp_core::{CompileErrorKind, Field, Relocation, Signature, Type};

use crate::{compile, job, unit};

fn kernel(path: &str, source: &str) -> Signature {
    unit(&job(path, source)).kernels.remove(0)
}

fn layout(signature: &Signature) -> Vec<(u64, Type)> {
    signature.parameters.iter().map(|parameter| (parameter.offset, parameter.ty.clone())).collect()
}

fn pointer(element: Option<Scalar>, pointee_align: u64, read_only: bool) -> Type {
    Type::Pointer { element, pointee_align, read_only }
}

fn record(size: u64, fields: &[(&str, u64, Type)]) -> Type {
    let field = |(name, offset, ty): &(&str, u64, Type)| Field {
        name: name.to_string(),
        offset: *offset,
        ty: ty.clone(),
    };
    Type::Struct { name: String::new(), fields: Some(fields.iter().map(field).collect()), size }
}

#[test]
fn cuda_scalars_and_pointers() {
    let source = "enum class E : unsigned short {}; struct Opaque;
        __global__ void __launch_bounds__(256, 2) k(bool a, char, E, __int128, _Float16, size_t n,
            const float4 *__restrict__ v, double (*)[8], void *, Opaque *, int **, const int &) {}";
    let kernel = kernel("k.cu", source);
    let expected = [
        (0, Type::Scalar(Bool)),
        (1, Type::Scalar(I8)),
        (2, Type::Scalar(U16)),
        (16, Type::Scalar(I128)),
        (32, Type::Scalar(F16)),
        (40, Type::Scalar(U64)),
        (48, pointer(Some(F32), 16, true)),
        (56, pointer(Some(F64), 8, false)),
        (64, pointer(None, 1, false)),
        (72, pointer(None, 1, false)),
        (80, pointer(None, 8, false)),
        (88, pointer(Some(I32), 4, true)),
    ];
    assert_eq!(layout(&kernel), expected);
    assert_eq!((kernel.argument_bytes, kernel.max_block_threads), (96, Some(256)));
    let named =
        |index: usize| (&*kernel.parameters[index].name, &*kernel.parameters[index].type_name);
    assert_eq!(
        [named(1), named(5), named(6)],
        [("", "char"), ("n", "size_t"), ("v", "const float4 *")]
    );
    assert_eq!(kernel.location.unwrap().line, 2);
}

#[test]
fn cuda_aggregates() {
    let source = "struct Empty {}; struct Base : Empty { char c; };
        struct alignas(32) Derived : Base { short s[2]; float2 v; };
        union U { int i; double d; }; struct Bits { int a : 3; };
        __global__ void k(Empty, Derived, U, Bits, float3, dim3) {}";
    let derived = [
        ("c", 0, Type::Scalar(I8)),
        ("s", 2, Type::Array { element: Type::Scalar(I16).into(), count: 2 }),
        ("v", 8, Type::Vector { element: F32, count: 2, size: 8 }),
    ];
    let expected = [
        (0, record(1, &[])),
        (32, record(32, &derived)),
        (64, record(8, &[("i", 0, Type::Scalar(I32))])),
        (72, Type::Struct { name: String::new(), fields: None, size: 4 }),
        (76, Type::Vector { element: F32, count: 3, size: 12 }),
        (88, Type::Vector { element: U32, count: 3, size: 12 }),
    ];
    let kernel = kernel("k.cu", source);
    assert_eq!((layout(&kernel), kernel.argument_bytes), (expected.into(), 128));
}

#[test]
fn kernels_have_their_source_names_in_source_order() {
    let source = r#"
        namespace a { template <class T, int N> __global__ void t(T *) {} }
        template __global__ void a::t<float, 4>(float *);
        static __global__ void local() {}
        namespace { __global__ void hidden() {} }
        extern "C" __global__ void plain() {}
        __global__ void twice(int) {}
        __global__ void twice(float) {}
        __global__ void only_declared();"#;
    let kernels = unit(&job("k.cu", source)).kernels;
    let names: Vec<_> = kernels.iter().map(|kernel| kernel.name.as_str()).collect();
    assert_eq!(names, ["a::t<float, 4>", "local", "hidden", "plain", "twice", "twice"]);
    assert_eq!([&kernels[3].symbol, &kernels[5].symbol], ["plain", "_Z5twicef"]);
}

#[test]
fn opencl_parameters() {
    let source = "typedef struct { char c; long l; } S;
        __attribute__((reqd_work_group_size(8, 4, 1)))
        kernel void k(uchar a, local float4 *b, float3 c, constant half *d, S e) {}";
    let kernel = kernel("k.cl", source);
    let expected = [
        (0, Type::Scalar(U8)),
        (4, Type::Local { pointee_align: 16 }),
        (16, Type::Vector { element: F32, count: 3, size: 16 }),
        (32, pointer(Some(F16), 2, true)),
        (40, record(16, &[("c", 0, Type::Scalar(I8)), ("l", 8, Type::Scalar(I64))])),
    ];
    assert_eq!(layout(&kernel), expected);
    assert_eq!((kernel.argument_bytes, kernel.required_block), (64, Some([8, 4, 1])));
}

#[test]
fn ir_parameters() {
    let source = r#"target triple = "spir64"
        define spir_kernel void @_ZN1a1kEv(i32 %n, ptr addrspace(2) align 16 %p,
            ptr addrspace(3) %l, {i8, double} %s, ptr byval(i16) align 8 %b)
            "nvvm.reqntid"="32,2" !kernel_arg_base_type !0 { ret void }
        !0 = !{!"uint", !"float __attribute__((ext_vector_type(4)))*"}"#;
    let kernel = kernel("k.ll", source);
    let expected = [
        (0, Type::Scalar(U32)),
        (8, pointer(Some(F32), 16, true)),
        (16, Type::Local { pointee_align: 128 }),
        (24, record(16, &[("", 0, Type::Scalar(I8)), ("", 8, Type::Scalar(F64))])),
        (40, Type::Array { element: Type::Scalar(I16).into(), count: 1 }),
    ];
    assert_eq!(layout(&kernel), expected);
    assert_eq!((&*kernel.name, &*kernel.parameters[0].name), ("a::k", "n"));
    assert_eq!(kernel.required_block, Some([32, 2, 1]));
}

#[test]
fn the_state_holds_what_is_mutable_addressed_or_named() {
    let source = "namespace n { __device__ short unused = 0x0102; }
        __constant__ int table[1000] = {1, 2};
        __device__ int *pointer = &table[3];
        __device__ const int fixed[2] = {5, 6};
        __device__ char zeros[1 << 30];
        __global__ void k(int *p) { *p = fixed[*p]; }";
    let state = unit(&job("k.cu", source)).state;
    let globals: Vec<_> =
        state.globals.iter().map(|g| (&*g.name, g.offset, g.size, &g.initialiser[..])).collect();
    let expected: [(_, _, _, &[u8]); 5] = [
        ("n::unused", 0, 2, &[2, 1]),
        ("table", 4, 4000, &[1, 0, 0, 0, 2, 0, 0, 0]),
        ("pointer", 4008, 8, &[]),
        ("zeros", 4016, 1 << 30, &[]),
        ("fixed", 4016 + (1 << 30), 8, &[5, 0, 0, 0, 6, 0, 0, 0]),
    ];
    assert_eq!(globals, expected);
    assert_eq!(state.relocations, [Relocation { at: 4008, target: 16 }]);
    assert_eq!((state.size, state.align), (4024 + (1 << 30), 16));
    assert_eq!(unit(&job("k.cu", "__global__ void k() {}")).state, Default::default());
}

#[test]
fn limits_are_refused_quickly() {
    let nested: String = (0..40).map(|i| format!("struct S{} {{ S{i} a, b; }};", i + 1)).collect();
    for source in [
        "struct S { char bytes[65537]; }; __global__ void k(S) {}",
        &format!("struct S0 {{ char c; }}; {nested} __global__ void k(S20) {{}}"),
        "__device__ char huge[17L << 30];",
        "__device__ __align__(8192) char aligned;",
    ] {
        assert_eq!(
            compile(&job("k.cu", source)).unwrap_err().kind,
            CompileErrorKind::Limit,
            "{source}"
        );
    }
}
