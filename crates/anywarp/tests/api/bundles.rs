//! Making bundles, choosing their code, and compiling what they lack.

use anywarp::{
    BundleOptions, Compiler, Device, Emit, ErrorKind, Launch, Links, Program, Source, Target,
};

use crate::support::{FILL, Sandbox, assert_error, fill_value, kernel, open, run, run_once};

/// `VALUE` is the x86-64 level that the code was compiled for.
const LEVEL: &str = "#define IS(v) (v * __anywarp_target_is(__ANYWARP_CPU, v))
    #define VALUE IS(2) + IS(3) + IS(4)\n";

/// Its variable is as large as `__CUDA_ARCH__`.
const ARCH: &str = "__device__ char arch[__CUDA_ARCH__];
    __global__ void fill(int *out) { out[threadIdx.x] = 1000000 + sizeof arch + threadIdx.x; }";

fn target(name: &str) -> Target {
    name.parse().unwrap()
}

fn targets(names: &str) -> BundleOptions {
    BundleOptions::new(names.split(' ').map(target))
}

fn bundle(source: Source, options: BundleOptions) -> Source {
    Source::bundle(Sandbox::new().compiler().bundle(source, &options).unwrap().code)
}

fn without_compiler(sandbox: &Sandbox) -> Device {
    open(sandbox.options().compiler(sandbox.path("absent")))
}

fn arch(compiler: &Compiler, source: &Source, name: &str) -> u64 {
    compiler.build_for(source.clone(), &target(name)).unwrap().global("arch").unwrap().size
}

fn ptx(program: &Program, name: &str) -> String {
    let compiled = program.compile(&target(name), Some("fill"), Emit::Assembly).unwrap();
    String::from_utf8(compiled.code).unwrap()
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "it compares the levels of x86-64")]
fn a_device_takes_the_best_code_that_it_runs_and_keeps_to_that_target() {
    let source = Source::cuda([LEVEL, FILL].concat());
    let both = bundle(source.clone(), targets("x86-64-v3 aarch64 x86-64-v2 gfx942"));
    let (sandbox, oldest) = (Sandbox::new(), bundle(source, targets("x86-64-v2")));
    for (level, best) in [("x86-64-v2", 2), ("x86-64-v3", 3), ("x86-64-v4", 3)] {
        let options = sandbox.options().cpu_level(level);
        // The host lacks this level and those after it.
        let Ok(device) = Device::open_with("cpu", &options) else { break };
        assert_eq!(fill_value(&open(options.compiler(sandbox.path("absent"))), both.clone()), best);
        assert_eq!(fill_value(&device, oldest.clone()), 2, "a variant for the block");
    }
}

#[test]
fn what_a_bundle_lacks_is_compiled_if_it_can_be() {
    let code = [FILL, "__global__ void other(int *out) { *out = 5; }"].concat();
    let source = Source::cuda(code).define("VALUE", "7");
    let sandbox = Sandbox::new();

    let for_block = bundle(source.clone(), targets("cpu").kernel("fill").block(2));
    let device = sandbox.device();
    assert_eq!((fill_value(&device, for_block.clone()), device.compiler().compilations()), (7, 0));
    let mut out = device.zeros::<i32>(3).unwrap();
    run(&kernel(&device, for_block.clone(), "fill"), Launch::new(1, 3), (&mut out,)).unwrap();
    assert_eq!((out.to_vec().unwrap(), device.compiler().compilations()), (vec![7, 8, 9], 1));
    run_once(&device.load(for_block.clone()).unwrap(), "other", (&mut out,)).unwrap();
    assert_eq!(out.to_vec().unwrap(), [5, 8, 9]);
    let other = kernel(&without_compiler(&sandbox), for_block, "other");
    let words = ["no code for the kernel `other`", "anywarp-compiler"];
    assert_error(other.prepare(Launch::new(1, 1)), ErrorKind::Compiler, &words);

    let for_gpu = bundle(source.clone(), targets("gfx942"));
    assert_eq!(fill_value(&device, for_gpu.clone()), 7);
    let fill = kernel(&without_compiler(&sandbox), for_gpu, "fill");
    let words = ["no code that runs on", "it is for gfx942", "anywarp-compiler"];
    assert_error(fill.prepare(Launch::new(1, 1)), ErrorKind::Compiler, &words);
    let bare = bundle(source, targets("gfx942").ir(false));
    assert_error(device.load(bare), ErrorKind::Unsupported, &["it is for gfx942", "no IR"]);
}

#[test]
fn general_code_runs_when_the_compiler_is_broken() {
    let sandbox = Sandbox::new();
    let device = open(sandbox.options().compiler(sandbox.script("broken", "exit 3")));
    let general = bundle(Source::cuda(FILL).define("VALUE", "4"), targets("cpu"));
    assert_eq!(fill_value(&device, general), 4);
    assert_eq!(device.compiler().compilations(), 1);
}

#[test]
fn bundling_fills_the_cache_with_what_loading_asks_for() {
    let code = [FILL, "struct S { __device__ S() { printf(\"\"); } }; __device__ S s;"].concat();
    let sandbox = Sandbox::new();
    sandbox.compiler().bundle(Source::cuda(code.clone()), &targets("cpu").block(2)).unwrap();
    for specialize in [true, false] {
        let device = open(sandbox.options().specialize(specialize));
        assert_eq!(fill_value(&device, Source::cuda(code.clone())), 0);
        assert_eq!(device.compiler().compilations(), 0);
    }
}

#[test]
fn cuda_arch_follows_an_nvidia_target_unless_it_is_set() {
    let sandbox = Sandbox::new();
    let (compiler, source) = (sandbox.compiler(), Source::cuda(ARCH));
    for (name, value) in [("sm_75", 750), ("sm_90a", 900), ("gfx942", 890), ("cpu", 890)] {
        assert_eq!(arch(&compiler, &source, name), value);
    }
    assert_eq!(arch(&compiler, &source.clone().cuda_arch(700), "sm_90"), 700);
    let as_library = Source::opencl("kernel void k() {}").link(source.clone());
    assert_eq!(arch(&compiler, &as_library, "sm_120"), 1200);

    let program = compiler.build_for(source, &target("sm_75")).unwrap();
    assert!(ptx(&program, "sm_90").contains("1000900"));
    let module = sandbox.device().load_program(&program).unwrap();
    assert_eq!(module.program().global("arch").unwrap().size, 890);
}

#[test]
fn a_bundle_has_a_unit_for_each_cuda_arch() {
    let sandbox = Sandbox::new();
    let bundled = bundle(Source::cuda(ARCH), targets("sm_80 sm_90a sm_90 cpu"));
    let device = without_compiler(&sandbox);
    assert_eq!(fill_value(&device, bundled.clone()), 1_000_890);
    for (name, value) in [("sm_75", 890), ("sm_89", 800), ("sm_90", 900), ("sm_120", 900)] {
        assert_eq!(arch(device.compiler(), &bundled, name), value, "{name}");
    }
    let program = device.compiler().build(bundled).unwrap();
    assert!(ptx(&program, "sm_80").contains("1000800"));
    assert!(ptx(&program, "sm_90a").contains(".target sm_90a"));

    let insisting = Source::cuda([ARCH, "static_assert(__CUDA_ARCH__ >= 900);"].concat());
    let bundled = bundle(insisting, targets("sm_90"));
    assert_error(sandbox.device().load(bundled), ErrorKind::Unsupported, &["it is for sm_90"]);
}

#[test]
fn host_symbols_are_linked_again_and_checked() {
    extern "C" fn twice(x: i32) -> i32 {
        2 * x
    }
    extern "C" fn widen(x: i32) -> f64 {
        x.into()
    }
    let links = Links::new().host_function("pick", twice as extern "C" fn(i32) -> i32);
    let source = Source::c("int pick(int); int f(int x) { return pick(x) + 1; }");
    let bundled = bundle(source.link(links.clone()), targets("cpu"));
    let sandbox = Sandbox::new();
    let device = without_compiler(&sandbox);

    let module = device.load(bundled.clone().link(links)).unwrap();
    let f = module.function::<extern "C" fn(i32) -> i32>("f").unwrap();
    // SAFETY: it only does arithmetic.
    assert_eq!(unsafe { f.call((20,)) }.unwrap(), 41);
    assert_error(device.load(bundled.clone()), ErrorKind::InvalidOption, &["`pick`", "link it"]);
    let wrong = Links::new().host_function("pick", widen as extern "C" fn(i32) -> f64);
    assert_error(device.load(bundled.link(wrong)), ErrorKind::InvalidOption, &["float64 (int32)"]);
}

#[test]
fn what_cannot_apply_is_refused() {
    let sandbox = Sandbox::new();
    let compiler = sandbox.compiler();
    let bundled = bundle(Source::cuda(FILL), targets("cpu"));
    for (source, word) in [
        (bundled.clone().define("VALUE", "1"), "no source options"),
        (bundled.clone().link(Source::cuda("")), "no library"),
    ] {
        assert_error(compiler.build(source), ErrorKind::InvalidOption, &[word]);
    }
    let as_library = Source::cuda(FILL).link(bundled.clone());
    assert_error(compiler.build(as_library), ErrorKind::Unsupported, &["compiled already"]);
    assert_error(
        compiler.bundle(bundled, &targets("cpu")),
        ErrorKind::Unsupported,
        &["its source"],
    );

    let fill = |options| compiler.bundle(Source::cuda(FILL), &options);
    assert_error(fill(BundleOptions::new([])), ErrorKind::InvalidOption, &["at least one"]);
    assert_error(fill(targets("cpu").block((64, 64))), ErrorKind::InvalidLaunch, &["4096"]);
    assert_error(fill(targets("cpu").kernel("fil")), ErrorKind::UnknownKernel, &["`fil`"]);
}

/// The JSON reader has a limit on nesting, which the front ends' descriptions must stay within.
#[test]
fn the_deepest_types_come_back() {
    let cuda = "template <int N> struct S { S<N - 1> s; }; template <> struct S<0> { int i; };
        __global__ void k(S<60>) {}";
    let nested = format!("{}i32{}", "{".repeat(60), "}".repeat(60));
    let ir = format!("define void @k({nested} %s) \"anywarp-kernel\" {{\n ret void\n}}");
    let compiler = Sandbox::new().compiler();
    for source in [Source::cuda(cuda), Source::llvm_ir(ir)] {
        let bundled = compiler.build(bundle(source.clone(), targets("cpu"))).unwrap();
        assert_eq!(bundled.kernels(), compiler.build(source).unwrap().kernels());
    }
}
