//! What linking adds to a module, and what it leaves alone.

use anywarp_core::CompileErrorKind;
use anywarp_library::{link_math, link_opencl};
use anywarp_llvm::{Context, Linkage, Module};

use crate::math::{Float, wrappers};

fn parse<'c>(context: &'c Context, text: &str) -> Module<'c> {
    Module::parse(context, text.as_bytes(), "test").unwrap()
}

fn definitions(module: &Module<'_>) -> Vec<String> {
    module.functions().into_iter().filter(|f| !f.is_declaration()).map(|f| f.name()).collect()
}

/// Fails unless all that `module` leaves undefined is exact and portable.
pub fn assert_portable(module: &Module<'_>) {
    let exact = "abs assume bswap ceil copysign ctlz ctpop cttz donothing fabs floor fma fmuladd \
        fptosi.sat fptoui.sat fshl fshr is.fpclass maxnum minnum rint round sadd.sat smax smin \
        sqrt ssub.sat trunc uadd.sat umax umin usub.sat bitreverse umul.with.overflow";
    module.verify().unwrap();
    for name in module.functions().into_iter().filter_map(|f| f.intrinsic_name()) {
        assert!(exact.split_whitespace().any(|known| name == format!("llvm.{known}")), "{name}");
    }
    let text = module.to_text();
    assert!(!text.contains("target-") && !text.contains("triple") && !text.contains("!dbg"));
}

#[test]
fn math_is_portable_and_complete() {
    for float in [Float::F32, Float::F64] {
        let context = Context::default();
        let module = parse(&context, &wrappers(float));
        link_math(&module).unwrap();
        assert_portable(&module);
        for function in module.functions().into_iter().filter(|f| !f.is_intrinsic()) {
            let is_library = function.name().starts_with("anywarp.math.");
            assert_eq!(function.linkage() == Linkage::LLVMInternalLinkage, is_library);
            // Some targets have no doubles.
            assert!(!is_library || float == Float::F64 || !function.to_string().contains("double"));
        }
    }
}

#[test]
fn only_what_is_declared_is_linked() {
    let context = Context::default();
    let module = parse(
        &context,
        "declare <4 x float> @_Z3expDv4_f(<4 x float>)
         declare float @anywarp.math.unknown.f32(float)
         declare float @_Z7unknownf(float)
         define float @anywarp.math.rsqrt.f32(float %x) { ret float %x }",
    );
    link_opencl(&module).unwrap();
    assert!(module.function("anywarp.math.exp.f32").unwrap().is_declaration());
    link_math(&module).unwrap();
    let mut defined = definitions(&module);
    defined.sort();
    let expected =
        ["_Z3expDv4_f", "anywarp.math.exp.f32", "anywarp.math.rsqrt.f32", "anywarp.opencl.exp.f32"];
    assert_eq!(defined, expected);
    assert_eq!(module.function("anywarp.math.rsqrt.f32").unwrap().instructions().len(), 1);
    assert!(module.globals().is_empty());
}

#[test]
fn math_of_the_wrong_type_is_refused() {
    let context = Context::default();
    let error =
        link_math(&parse(&context, "declare i32 @anywarp.math.exp.f32(float)")).unwrap_err();
    assert_eq!(error.kind, CompileErrorKind::Invalid);
    assert_eq!(
        error.to_string(),
        "error: `anywarp.math.exp.f32` is declared as `i32 (float)`, but is `float (float)`"
    );
}

#[test]
fn foreign_overloads_of_built_in_names_stay_declared() {
    let context = Context::default();
    let module = parse(
        &context,
        "declare float @_Z3sinff(float, float)
         declare i32 @_Z3sini(i32)
         declare void @_Z3cosf(float)
         declare <4 x float> @_Z3maxDv4_fDv2_f(<4 x float>, <2 x float>)
         declare float @_Z6sincosff(float, float)
         declare i32 @_Z10atomic_addii(i32, i32)
         declare float @_Z10atomic_andPff(ptr, float)
         declare i32 @_Z11convert_intPf(ptr)
         declare i32 @_Z12convert_unitf(float)
         declare <2 x i32> @_Z6vload4mPi(i64, ptr)
         declare i32 @_Z6selectiif(i32, i32, float)
         declare i64 @_Z13get_global_idv()",
    );
    link_opencl(&module).unwrap();
    module.verify().unwrap();
    assert_eq!(definitions(&module).iter().find(|name| name.starts_with("_Z")), None);
}

#[test]
fn a_global_id_is_known_not_to_wrap() {
    let context = Context::default();
    let module = parse(
        &context,
        "declare i64 @_Z13get_global_idj(i32)
         define i64 @id() {
           %id = call i64 @_Z13get_global_idj(i32 1)
           ret i64 %id
         }",
    );
    link_opencl(&module).unwrap();
    module.run_passes("default<O1>", None).unwrap();
    let text = module.function("id").unwrap().to_string();
    assert!(text.contains("mul nuw nsw i64") && text.contains("add nuw nsw i64"), "{text}");
    assert_eq!((text.matches(".y()").count(), text.matches("call").count()), (4, 4), "{text}");
}
