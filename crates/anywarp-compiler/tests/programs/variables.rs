//! What the host is told about a module's variables.

use anywarp_core::Access::{Hidden, ReadOnly, ReadWrite};
use anywarp_core::{Access, Scalar, Type, Unit};

use crate::support::*;

fn accesses(unit: &Unit) -> Vec<(&str, Access)> {
    let visible = unit.state.globals.iter().filter(|it| it.access != Hidden);
    let mut all: Vec<_> = visible.map(|it| (it.name.as_str(), it.access)).collect();
    all.sort_by_key(|(name, _)| *name);
    all
}

#[test]
fn source_variables_have_their_names_types_and_access() {
    let source = r#"namespace n { __device__ unsigned short counts[3]; }
        static __constant__ float scale = 2;
        __constant__ const int fixed[2] = {5, 6};
        __device__ const char *text = "hidden";
        __shared__ int tile[4];
        __global__ void k(long *out) { static int calls; *out = scale * fixed[*out] + calls++ + tile[0]; }"#;
    let unit = unit(&job("k.cu", source));
    let expected =
        [("fixed", ReadOnly), ("n::counts", ReadWrite), ("scale", ReadWrite), ("text", ReadWrite)];
    assert_eq!(accesses(&unit), expected);
    let global = |name: &str| unit.state.globals.iter().find(|it| it.name == name).unwrap();
    assert_eq!(global("n::counts").type_name, "unsigned short[3]");
    assert_eq!(
        global("n::counts").ty,
        Type::Array { element: Type::Scalar(Scalar::U16).into(), count: 3 }
    );
    assert_eq!(global("fixed").initialiser, [5, 0, 0, 0, 6, 0, 0, 0]);
}

#[test]
fn opencl_and_ir_variables_do_too() {
    let opencl = unit(&job("k.cl", "global int total; constant float weights[] = {1, 2};"));
    assert_eq!(accesses(&opencl), [("total", ReadWrite), ("weights", ReadOnly)]);
    let source = "@a = global double 1.0  @b = constant i8 2  @c = private global i8 3
        @d = addrspace(4) externally_initialized constant i32 4";
    let ir = unit(&job("k.ll", source));
    assert_eq!(accesses(&ir), [("a", ReadWrite), ("b", ReadOnly), ("d", ReadWrite)]);
    assert_eq!(ir.state.globals[0].ty, Type::Scalar(Scalar::F64));
}

#[test]
fn a_constant_is_in_the_state_only_if_its_address_may_outlive_a_launch() {
    let source = r#"struct Shape { __device__ virtual int sides() { return 3; } };
        __device__ const char *pick(const char *a, const char *b, int n) { return n ? a + 1 : b; }
        __global__ void reads(long *out) { Shape own; *out = *pick("ab", "c", *out) + own.sides(); }"#;
    assert_eq!(unit(&job("k.cu", source)).state.size, 0);

    let source = format!(
        r#"{source}
        __device__ const char *kept;
        __global__ void keeps(long *out) {{ kept = pick("xy", "z", !*out), out[0] = long("number"); }}
        __global__ void uses(long *out) {{ out[1] = *kept, out[2] = *(const char *)out[0]; }}"#
    );
    let (loaded, mut data) = (Loaded::new(&job("k.cu", source)), [0; 3]);
    // Each launch unmaps its image.
    ok(loaded
        .try_run("keeps", [1, 1], &mut data)
        .and_then(|()| loaded.try_run("uses", [1, 1], &mut data)));
    assert_eq!(data[1..], [b'y', b'n'].map(i64::from));
}
