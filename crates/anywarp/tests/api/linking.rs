//! Libraries, runtime functions, host symbols in kernels, and keys of an embedder's own.

use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

use anywarp::{
    Device, ErrorKind, Launch, Links, Module, Prototype, RuntimeFunction, Source, TargetFamily,
};

use crate::support::{Capture, Sandbox, assert_error, cold_and_warm, open, run, run_once};

type Unary = extern "C" fn(i32) -> i32;

const CALLER: &str = r#"
    extern "C" __device__ int f(int);
    __global__ void k(int *out) { *out = f(10); }"#;

fn caller() -> Source {
    Source::cuda(CALLER).path("caller.cu")
}

fn adds(number: i32) -> Source {
    Source::cuda(format!(r#"extern "C" __device__ int f(int x) {{ return x + {number}; }}"#))
}

fn result(device: &Device, module: anywarp::Result<Module>) -> anywarp::Result<i32> {
    let mut out = device.zeros::<i32>(1)?;
    run_once(&module?, "k", (&mut out,))?;
    Ok(out.to_vec()?[0])
}

fn linked(device: &Device, links: impl Into<Links>) -> anywarp::Result<i32> {
    result(device, device.load(caller().link(links)))
}

fn f() -> RuntimeFunction {
    RuntimeFunction::new("f", Prototype::of::<Unary>())
}

fn with(function: RuntimeFunction) -> Links {
    Links::new().runtime_function(function)
}

#[test]
fn libraries_in_every_language_are_linked_and_are_part_of_the_key() {
    cold_and_warm(|device, _| {
        let libraries = [
            adds(1),
            Source::hip(r#"extern "C" __device__ int f(int x) { return x + 2; }"#),
            Source::opencl("int f(int x) { return x + N; }").define("N", "3"),
            Source::llvm_ir("define i32 @f(i32 %x) { %y = add i32 %x, 4 ret i32 %y }"),
        ];
        assert_eq!(libraries.map(|library| linked(device, library).unwrap()), [11, 12, 13, 14]);
    });
}

#[test]
fn a_library_is_parsed_once_until_its_header_changes() {
    let sandbox = Sandbox::new();
    let code = "#include \"n.h\"\nextern \"C\" __device__ int f(int x) { return x + N; }";
    let library = Source::file(sandbox.write("library.cu", code)).unwrap();
    let build = |variant: &str| {
        let device = sandbox.device();
        let program =
            device.compiler().build(caller().path(variant).link(library.clone())).unwrap();
        (device.compiler().compilations(), result(&device, device.load_program(&program)).unwrap())
    };
    sandbox.write("n.h", "#define N 1");
    assert_eq!([build("a"), build("b"), build("a")], [(2, 11), (1, 11), (0, 11)]);
    sandbox.write("n.h", "#define N 2");
    assert_eq!(build("a"), (2, 12));
}

#[test]
fn link_errors_name_the_symbol_and_its_files() {
    let sandbox = Sandbox::new();
    let device = sandbox.device();
    let kind = ErrorKind::InvalidSource;
    let twice = Links::from(adds(1).path("one.cu")).library(adds(2).path("two.cu"));
    assert_error(linked(&device, twice), kind, &["`f`", "one.cu", "two.cu"]);
    let other_type = Source::opencl("float f(float x) { return x; }").path("other.cl");
    assert_error(linked(&device, other_type), kind, &["`f`", "caller.cu", "other.cl", "float"]);
    let undefined = linked(&device, Links::new()).unwrap_err().to_string();
    assert!(undefined.contains("caller.cu:3") && undefined.contains("`f`"), "{undefined}");

    let kind = ErrorKind::Unsupported;
    assert_error(linked(&device, Source::c("int f;")), kind, &["source.c", "host code"]);
    assert_error(linked(&device, adds(1).link(adds(2))), kind, &["belong on the source"]);
    let kind = ErrorKind::InvalidOption;
    assert_error(linked(&device, with(f()).runtime_function(f())), kind, &["`f`", "twice"]);
    assert_error(
        // SAFETY: a null address is refused before any code runs.
        linked(&device, unsafe { Links::new().host_address("f", std::ptr::null()) }),
        kind,
        &["null"],
    );
}

#[test]
fn a_target_takes_the_most_specific_definition() {
    cold_and_warm_v2(|device| {
        let general = f().define(adds(1)).define_for(TargetFamily::Nvidia, 0, adds(2));
        let family = general.clone().define_for(TargetFamily::Cpu, 0, adds(3)).define(adds(4));
        let other_version = family.clone().define_for(TargetFamily::Cpu, 3, adds(5));
        let exact = f().define_for(TargetFamily::Cpu, 2, adds(6)).define(adds(7));
        let results = [general, family, other_version, exact].map(|it| linked(device, with(it)));
        assert_eq!(results.map(Result::unwrap), [11, 13, 13, 16]);
    });
}

fn cold_and_warm_v2(test: impl Fn(&Device)) {
    crate::support::cold_and_warm_with(|it| it.cpu_level("x86-64-v2"), |device, _| test(device));
}

#[test]
fn an_absent_or_mistyped_runtime_function_is_an_error() {
    let sandbox = Sandbox::new();
    let device = sandbox.device();
    let refused = |function, words: &[&str]| {
        let message = linked(&device, with(function)).unwrap_err().to_string();
        assert!(words.iter().all(|word| message.contains(word)), "{message}");
    };
    refused(f().define_for(TargetFamily::Amd, 0, adds(1)), &["caller.cu:3", "`f`"]);
    let float = || Source::opencl("float f(float x) { return x; }");
    refused(f().define(float()), &["`f`", "int32 (int32)", "float"]);
    let registered = RuntimeFunction::new("f", Prototype::of::<extern "C" fn(f32) -> f32>());
    refused(registered.define(float()), &["caller.cu", "`f`", "float32 (float32)"]);
}

#[test]
fn a_pointer_may_be_passed_as_an_integer() {
    let ir = r#"
        declare void @set(i64)
        define void @k(ptr %p) "anywarp-kernel" {
          %address = ptrtoint ptr %p to i64
          call void @set(i64 %address)
          ret void
        }"#;
    let set = RuntimeFunction::new("set", Prototype::of::<extern "C" fn(*mut i32)>())
        .define(Source::cuda(r#"extern "C" __device__ void set(int *p) { *p = 5; }"#));
    cold_and_warm(|device, _| {
        let module = device.load(Source::llvm_ir(ir).link(with(set.clone())));
        assert_eq!(result(device, module).unwrap(), 5);
    });
}

#[test]
fn a_runtime_function_replaces_ours_and_may_call_the_rest() {
    let definition = r#"
        extern "C" __device__ void *malloc(size_t bytes) {
            printf("%zu bytes", bytes);
            return nullptr;
        }"#;
    let malloc = RuntimeFunction::new("malloc", Prototype::of::<extern "C" fn(usize) -> *mut u8>());
    let source = Source::cuda("__global__ void k(int *out) { *out = malloc(12) ? 1 : 2; }")
        .link(with(malloc.define(Source::cuda(definition))));
    cold_and_warm(|device, printed| {
        assert_eq!(result(device, device.load(source.clone())).unwrap(), 2);
        assert_eq!(printed.take(), "12 bytes");
    });
}

#[test]
fn a_kernel_calls_the_application_once_for_each_thread() {
    static SUM: AtomicI32 = AtomicI32::new(0);
    extern "C" fn add(x: i32) -> i32 {
        SUM.fetch_add(x, SeqCst);
        7
    }
    extern "C" fn negate(x: i32) -> i32 {
        -x
    }
    cold_and_warm(|device, _| {
        let links = |function: Unary| Links::new().host_function("f", function);
        let k = device.load(caller().link(links(add))).unwrap().kernel("k").unwrap();
        let mut out = device.zeros::<i32>(1).unwrap();
        run(&k, Launch::new(1, 50), (&mut out,)).unwrap();
        assert_eq!((SUM.swap(0, SeqCst), out.to_vec().unwrap()[0]), (500, 7));

        linked(device, links(add)).unwrap();
        let before = device.compiler().compilations();
        assert_eq!(linked(device, links(negate)).unwrap(), -10);
        assert_eq!((SUM.swap(0, SeqCst), device.compiler().compilations()), (10, before));
    });
}

#[test]
fn a_program_is_found_by_its_embedders_key_while_its_inputs_hold() {
    let sandbox = Sandbox::new();
    let find = |key: &[u8], links: &Links| {
        let device = open(Capture::default().attach(sandbox.options()));
        let program = device.compiler().lookup(key, links).unwrap()?;
        assert_eq!(device.compiler().compilations(), 0);
        Some(result(&device, device.load_program(&program)).unwrap())
    };
    let (key, links) = (b"../any \xff\0 bytes", with(f().define(adds(1))));
    let build = |source: Source| sandbox.compiler().build(source.link(links.clone()).key(key));
    assert_eq!(find(key, &links), None);
    build(caller()).unwrap();
    assert_eq!(find(key, &links), Some(11));
    assert_eq!([find(b"other", &links), find(key, &Links::new())], [None, None]);

    sandbox.write("n.h", "#define N 20");
    let code = format!("#include \"n.h\"\n{}", CALLER.replace("10", "N"));
    build(Source::cuda(code).path(sandbox.path("new.cu"))).unwrap();
    assert_eq!(find(key, &links), Some(21));
    sandbox.write("n.h", "#define N 30");
    assert_eq!(find(key, &links), None);
}
