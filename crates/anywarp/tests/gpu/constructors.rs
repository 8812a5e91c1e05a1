//! The constructor conventions of images that others built.

use std::sync::{Arc, Mutex};

use anywarp::{ErrorKind, Source};

use crate::stand_in::{Driver, assert_clean_run, command, number, with};
use crate::support::{Sandbox, assert_error, run_once};
use crate::tools::shell;

const CTORS: &str = "__do_global_ctors__entry";
const DTORS: &str = "__do_global_dtors__entry";

/// PTX with a kernel `work`, and these. Those that end in `__mgomp` take a pointer.
fn gcc_image(routines: &[&str]) -> Source {
    let entry = |name: &&str| {
        let parameters = if name.ends_with("__mgomp") { ".param .u64 %in_ar0" } else { "" };
        format!(".visible .entry {name} ({parameters}) {{ ret; }}\n")
    };
    let entries: String = routines.iter().chain(&["work"]).map(entry).collect();
    Source::image(format!(".version 7.0\n.target sm_80\n.address_size 64\n{entries}"))
}

/// IR with a kernel `work`, and a constructor `cN` or a destructor `dN` for each priority.
fn ir(kernel: &str, constructors: &[u32], destructors: &[u32]) -> String {
    let mut text =
        format!("@log = addrspace(1) global i32 0\ndefine {kernel} void @work() {{ ret void }}\n");
    for (letter, priorities) in [('c', constructors), ('d', destructors)] {
        let element =
            |it: &u32| format!("{{i32, ptr, ptr}} {{i32 {it}, ptr @{letter}{it}, ptr null}}");
        let (count, list) =
            (priorities.len(), Vec::from_iter(priorities.iter().map(element)).join(", "));
        if count > 0 {
            text += &format!(
                "@llvm.global_{letter}tors = appending global [{count} x {{i32, ptr, ptr}}] [{list}]\n"
            );
        }
        for it in priorities {
            text += &format!(
                "define void @{letter}{it}() {{ store i32 {it}, ptr addrspace(1) @log\n ret void }}\n"
            );
        }
    }
    text
}

#[test]
fn gccs_entries_run_on_one_thread_at_load_and_at_each_kind_of_unload() {
    with(&["cuda"], |driver| {
        let (openmp_ctors, openmp_dtors) =
            (&*format!("{CTORS}__mgomp"), &*format!("{DTORS}__mgomp"));
        let launches = driver.play(move |seen| {
            assert_eq!((seen.grid, seen.block), ([1; 3], [1; 3]));
            if seen.kernel.ends_with("__mgomp") {
                let top = seen.number(0, 8);
                driver.read(top - (128 << 10), 128 << 10);
                assert!(driver.host_address(top, 1).is_null() && top % 16 == 0);
            }
            true
        });
        let cases: [(&[&str], &[&str], &[&str]); 5] = [
            (&[], &[], &[]),
            (&[CTORS, DTORS], &[CTORS], &[DTORS]),
            (&[openmp_ctors, openmp_dtors], &[openmp_ctors], &[openmp_dtors]),
            (&[openmp_ctors, CTORS], &[CTORS], &[]),
            (&[openmp_dtors], &[], &[openmp_dtors]),
        ];
        for (routines, at_load, at_unload) in cases {
            for ending in ["unload", "close", "drop"] {
                let device = driver.open(1);
                let module = device.load(gcc_image(routines)).unwrap();
                assert_eq!(launches.names(), at_load);
                assert_eq!(module.program().kernels().len(), 1);
                let kept = (ending != "drop").then(|| module.kernel("work").unwrap());
                match ending {
                    "unload" => module.unload().unwrap(),
                    "close" => device.clone().close().unwrap(),
                    _ => drop(module),
                }
                assert_eq!(launches.names(), at_unload, "{ending}");
                drop((kept, device));
                assert!(launches.take().is_empty());
            }
        }
    });
}

#[test]
fn a_constructor_that_crashes_fails_the_load_and_no_destructor_runs() {
    let Some(driver) = Driver::of_child() else { return assert_clean_run(&mut command("cuda")) };
    let launches = driver.play(|seen| seen.kernel != CTORS);
    assert_error(
        driver.open(0).load(gcc_image(&[CTORS, DTORS])),
        ErrorKind::Driver,
        &["(700)", CTORS],
    );
    assert_eq!(launches.names(), [CTORS]);

    driver.play(|seen| seen.kernel != DTORS);
    let device = driver.open(1);
    drop(device.load(gcc_image(&[DTORS])).unwrap());
    assert_error(device.close(), ErrorKind::Driver, &["(700)", DTORS]);
}

#[test]
fn llvms_kernels_find_their_arrays_in_priority_order() {
    with(&["cuda"], |driver| {
        let called = Arc::new(Mutex::new(Vec::new()));
        let log = Arc::clone(&called);
        driver.play(move |seen| {
            let is_init = seen.kernel == "nvptx$device$init";
            let bounds = if is_init {
                [c"__init_array_start", c"__init_array_end"]
            } else {
                [c"__fini_array_start", c"__fini_array_end"]
            };
            let word = |address| number(&driver.read(address, 8));
            let [start, end] = bounds.map(|name| word(driver.global(name)));
            // A function's address is also in a variable `__init_array_object_FUNCTION_...`.
            let function_at = |at| {
                let names = driver.text_of("standin_globals_holding", word(at));
                names.split("_array_object_").nth(1).unwrap().split('_').next().unwrap().to_owned()
            };
            let mut functions = Vec::from_iter((start..end).step_by(8).map(function_at));
            if !is_init {
                functions.reverse();
            }
            log.lock().unwrap().extend(functions);
            true
        });
        let (sandbox, take) =
            (Sandbox::new(), || std::mem::take(&mut *called.lock().unwrap()).join(" "));
        let cases: [(&[u32], &[u32], &str, &str); 4] = [
            (&[], &[], "", ""),
            (&[101], &[], "c101", ""),
            (&[], &[101], "", "d101"),
            (&[65535, 200, 1000], &[300, 65535, 1001], "c200 c1000 c65535", "d65535 d1001 d300"),
        ];
        for (constructors, destructors, at_load, at_unload) in cases {
            sandbox.write("k.ll", ir("ptx_kernel", constructors, destructors));
            shell(
                &sandbox,
                "llc-22 -mtriple=nvptx64-nvidia-cuda -mcpu=sm_80 k.ll -o k.ptx; ptxas -arch=sm_80 k.ptx -o k.cubin",
            );
            for file in ["k.ptx", "k.cubin"] {
                let module =
                    driver.open(1).load(Source::file(sandbox.path(file)).unwrap()).unwrap();
                assert_eq!(take(), at_load, "{file}");
                assert_eq!(
                    (module.program().kernels().len(), module.program().globals().len()),
                    (1, 1)
                );
                module.unload().unwrap();
                assert_eq!(take(), at_unload, "{file}");
            }
        }
    });
}

#[test]
fn hips_own_init_and_fini_run_once() {
    with(&["hip"], |driver| {
        let (sandbox, launches) = (Sandbox::new(), driver.watch());
        sandbox.write("k.ll", ir("amdgpu_kernel", &[101], &[101]));
        shell(
            &sandbox,
            "llc-22 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -filetype=obj k.ll -o k.co; ld.lld-22 -shared k.co -o k.hsaco",
        );
        let device = driver.open(1);
        let load = |file| device.load(Source::file(sandbox.path(file)).unwrap());
        assert_error(load("k.co"), ErrorKind::InvalidSource, &["not linked"]);
        let module = load("k.hsaco").unwrap();
        assert_error(module.kernel("amdgcn.device.init"), ErrorKind::UnknownKernel, &[]);
        run_once(&module, "work", ()).unwrap();
        device.close().unwrap();
        assert_eq!(launches.names(), ["amdgcn.device.init", "work", "amdgcn.device.fini"]);
    });
}
