//! The cache never serves a stale kernel, and a hit behaves like a miss.

use std::fs;

use anywarp::{Cache, CacheStats, Compiler, Launch, Source};

use crate::support::{FILL, Sandbox, fill_value, kernel, open, run};

#[test]
fn a_warm_run_starts_no_compiler_and_behaves_like_the_cold_one() {
    let sandbox = Sandbox::new();
    let logging = sandbox.script("logging", "echo started >> log; exec ./real");
    let source = "#warning mind the gap
        namespace n { template <int V> __global__ void fill(int *out) { *out = V; } }
        template __global__ void n::fill<7>(int *);";
    let [cold, warm] = [2, 0].map(|compilations| {
        let device = open(sandbox.options().compiler(&logging));
        let module = device.load(Source::cuda(source)).unwrap();
        let (fill, mut out) =
            (module.kernel("n::fill<7>").unwrap(), device.zeros::<i32>(1).unwrap());
        run(&fill, Launch::new(1, 1), (&mut out,)).unwrap();
        assert_eq!(device.compiler().compilations(), compilations);
        let warnings = [module.program().warnings(), &fill.warnings()].concat();
        (out.to_vec().unwrap(), fill.signature().clone(), warnings)
    });
    assert_eq!(cold, warm);
    assert_eq!(warm.0, [7]);
    assert!(warm.2[0].message().contains("mind the gap"));
    assert_eq!(fs::read_to_string(sandbox.path("log")).unwrap(), "started\n");
}

#[test]
fn an_edited_or_shadowed_nested_header_is_a_miss() {
    let sandbox = Sandbox::new();
    let main = sandbox.write("main.cu", format!("#include \"outer.h\"\n{FILL}"));
    sandbox.write("outer.h", "#include <inner.h>");
    let source = Source::file(main).unwrap();
    let source =
        source.include_directory(sandbox.path("near")).include_directory(sandbox.path("far"));
    let long_lived = sandbox.device();
    for (header, value) in [("far/inner.h", 1), ("far/inner.h", 2), ("near/inner.h", 3)] {
        sandbox.write(header, format!("#define VALUE {value}"));
        assert_eq!(fill_value(&sandbox.device(), source.clone()), value);
        assert_eq!(fill_value(&long_lived, source.clone()), value);
    }
    assert_eq!(long_lived.compiler().compilations(), 0);
}

#[test]
fn every_part_of_a_job_is_in_its_key() {
    let sandbox = Sandbox::new();
    let plain = || Source::cuda(FILL);
    let sources = [
        plain(),
        Source::hip(FILL).path("source.cu"),
        Source::cuda(format!("{FILL} ")),
        plain().path("elsewhere/source.cu"),
        plain().define("A", "1"),
        plain().define("A", "2"),
        plain().define("B", "1"),
        plain().include_directory("include"),
        plain().standard("c++20"),
        plain().cuda_arch(750),
        plain().fast_math(true),
        plain().double_as_float(true),
        plain().option_line("--fmad=false"),
        plain().name_expression("fill"),
    ];
    for expected in [sources.len() as u64, 0] {
        let compiler = sandbox.compiler();
        sources.iter().for_each(|source| drop(compiler.build(source.clone()).unwrap()));
        assert_eq!(compiler.compilations(), expected);
    }
}

#[test]
fn a_new_build_of_the_compiler_is_a_miss() {
    let sandbox = Sandbox::new();
    let compilations = || {
        let device = open(sandbox.options().compiler(sandbox.path("wrapper")));
        assert_eq!(fill_value(&device, Source::cuda(FILL)), 0);
        device.compiler().compilations()
    };
    for build in ["exec ./real", "exec ./real # upgraded"] {
        sandbox.script("wrapper", build);
        assert_eq!([compilations(), compilations()], [2, 0]);
    }
}

#[test]
fn a_replaced_compilers_work_is_not_stored_under_the_old_key() {
    let sandbox = Sandbox::new();
    let options = sandbox.options().compiler(sandbox.script("wrapper", "exec ./real"));
    Compiler::new(&options).unwrap().build(Source::cuda(FILL)).unwrap();
    let warm = Compiler::new(&options).unwrap();
    warm.build(Source::cuda(FILL)).unwrap();
    sandbox.script("wrapper", "exec ./real # upgraded");
    assert_eq!(warm.build(Source::hip(FILL)).unwrap().kernels().len(), 1);
    assert_eq!(Cache::open(&options).unwrap().stats().unwrap().units, 1);
}

#[test]
fn damaged_vanished_and_unusable_storage_only_costs_a_compile() {
    let sandbox = Sandbox::new();
    let compilations = || {
        let device = sandbox.device();
        assert_eq!(fill_value(&device, Source::cuda(FILL).define("VALUE", "9")), 9);
        device.compiler().compilations()
    };
    assert_eq!(compilations(), 2);
    for entry in fs::read_dir(sandbox.path("cache")).unwrap() {
        let path = entry.unwrap().path();
        let bytes = fs::read(&path).unwrap();
        fs::write(path, &bytes[..bytes.len() / 2]).unwrap();
    }
    assert_eq!([compilations(), compilations()], [2, 0]);

    fs::remove_dir_all(sandbox.path("cache")).unwrap();
    sandbox.write("cache", "a file in the directory's place");
    assert_eq!(compilations(), 2);
}

#[test]
fn a_very_long_kernel_name_is_cached() {
    let (sandbox, name) = (Sandbox::new(), "k".repeat(4000));
    for compilations in [2, 0] {
        let device = sandbox.device();
        let k = kernel(&device, Source::cuda(format!("__global__ void {name}() {{}}")), &name);
        run(&k, Launch::new(1, 1), ()).unwrap();
        assert_eq!(device.compiler().compilations(), compilations);
    }
}

#[test]
fn stats_count_what_clear_removes() {
    let sandbox = Sandbox::new();
    let cache = Cache::open(&sandbox.options()).unwrap();
    assert_eq!(cache.stats().unwrap(), CacheStats::default());
    fill_value(&sandbox.device(), Source::cuda(FILL));
    let notes = sandbox.write("cache/notes.txt", "mine");
    let stats = cache.stats().unwrap();
    assert!(stats.units == 1 && stats.images == 1 && stats.bytes > 1000, "{stats:?}");
    assert_eq!(cache.clear().unwrap(), stats);
    assert_eq!(cache.stats().unwrap(), CacheStats::default());
    assert!(notes.exists());
}
