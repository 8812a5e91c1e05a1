//! Inspecting and compiling without a device.

use anywarp::{BundleOptions, Emit, ErrorKind, Language, Scalar, Severity, Source, Target, Type};

use crate::support::{FILL, Sandbox, assert_error, fill_value, open, run_once};

const OVERLOADS: &str = "
    __device__ double total;
    __global__ void scale(const float4 *x) { total = x->y; }
    __global__ void scale(int *x) { *x *= 2; }
    __global__ void other() {}";

#[test]
fn kernels_are_found_by_name_or_symbol() {
    let sandbox = Sandbox::new();
    let program = sandbox.compiler().build(Source::cuda(OVERLOADS)).unwrap();
    assert_error(program.kernel("sale"), ErrorKind::UnknownKernel, &["`sale`", "other, scale"]);
    let choices = ["ambiguous", "_Z5scalePi: scale(int *x)", "_Z5scalePK6float4"];
    assert_error(program.kernel("scale"), ErrorKind::UnknownKernel, &choices);
    let ty = &program.kernel("_Z5scalePK6float4").unwrap().parameters[0].ty;
    assert!(matches!(ty, Type::Pointer { element: Some(Scalar::F32), read_only: true, .. }));
    assert_eq!(
        Vec::from_iter(program.globals().iter().map(|it| (&*it.name, it.size))),
        [("total", 8)]
    );
}

#[test]
fn name_expressions_instantiate_and_stay_in_a_bundle() {
    let (kernel, variable) = ("&add<Count, 1 + 1>", "&total<Count>");
    let source = Source::cuda(
        "typedef int Count;
         template <class T> __device__ T total = 5;
         template <class T, int N> __global__ void add() { total<T> += N; }",
    );
    let sandbox = Sandbox::new();
    let (device, named) =
        (open(sandbox.options()), source.clone().name_expression(kernel).name_expression(variable));
    let bundle = sandbox.compiler().bundle(named.clone(), &BundleOptions::new([device.target()]));
    for source in [named, Source::bundle(bundle.unwrap().code)] {
        let module = device.load(source).unwrap();
        [kernel, "add<int,2>"].into_iter().for_each(|name| run_once(&module, name, ()).unwrap());
        assert_eq!(module.read_global::<i32>(variable).unwrap(), [9]);
    }
    let build = |expression| sandbox.compiler().build(source.clone().name_expression(expression));
    assert_error(build("1 + 1"), ErrorKind::InvalidSource, &["`1 + 1` names no kernel"]);
    assert_error(build("0; } void f() {"), ErrorKind::InvalidSource, &["one C++ expression"]);
}

#[test]
fn one_kernel_or_all_compile_to_each_form() {
    let sandbox = Sandbox::new();
    let program = sandbox.compiler().build(Source::cuda(OVERLOADS)).unwrap();
    let compile = |target: &str, kernel, emit| {
        program.compile(&target.parse().unwrap(), kernel, emit).unwrap().code
    };
    assert!(compile("cpu", None, Emit::Binary).starts_with(b"\x7fELF"));
    let all = String::from_utf8(compile("x86-64-v4", None, Emit::LlvmIr)).unwrap();
    assert!(all.contains("define") && all.contains("_Z5scalePi") && all.contains("_Z5otherv"));
    let one = String::from_utf8(compile("x86-64-v2", Some("other"), Emit::Assembly)).unwrap();
    assert!(one.contains("ret") && one.contains("_Z5otherv") && !one.contains("_Z5scalePi"));
}

#[test]
fn unknown_targets_list_the_known() {
    assert_error("sm_35".parse::<Target>(), ErrorKind::InvalidOption, &["sm_35", "sm_75"]);
    assert_error("z80".parse::<Target>(), ErrorKind::InvalidOption, &["z80", "cpu, x86-64-v2"]);
}

#[test]
fn bad_input_is_an_error_and_the_next_build_works() {
    let sandbox = Sandbox::new();
    let device = sandbox.device();
    let error = device.load(Source::cuda("\n__global__ void k() { nonsense; }")).unwrap_err();
    let first = &error.diagnostics()[0];
    assert_eq!((error.kind(), first.severity()), (ErrorKind::InvalidSource, Severity::Error));
    assert_eq!(first.location().unwrap().line, 2);
    assert!(first.message().contains("nonsense"), "{error}");

    for malformed in [&b"define void @k( {"[..], b"BC\xc0\xde\x35\x14\0\0garbage!"] {
        assert_error(device.load(Source::llvm_ir(malformed)), ErrorKind::InvalidSource, &[]);
    }
    let unselectable = r#"
        declare void @llvm.aarch64.isb(i32)
        define void @k() "anywarp-kernel" {
            call void @llvm.aarch64.isb(i32 15)
            ret void
        }"#;
    let prepare = |module: anywarp::Module| module.kernel("k")?.prepare(anywarp::Launch::new(1, 1));
    let error = device.load(Source::llvm_ir(unselectable)).and_then(prepare).unwrap_err();
    assert!(error.to_string().contains("llvm.aarch64.isb"), "{error}");
    assert_eq!(fill_value(&device, Source::cuda(FILL)), 0);
}

#[test]
fn files_are_read_by_extension_and_within_the_limit() {
    let sandbox = Sandbox::new();
    let text = sandbox.write("kernel.txt", FILL);
    assert_error(Source::file(&text), ErrorKind::Unsupported, &["kernel.txt", ".cu"]);
    assert_error(Source::file(sandbox.path("gone.cu")), ErrorKind::Io, &["gone.cu"]);
    let huge = sandbox.path("huge.cl");
    std::fs::File::create(&huge).unwrap().set_len(1 << 30).unwrap();
    assert_error(Source::file(huge), ErrorKind::Limit, &["huge.cl", "256 MiB"]);
    assert_eq!(fill_value(&sandbox.device(), Source::file_as(text, Language::Cuda).unwrap()), 0);
}
