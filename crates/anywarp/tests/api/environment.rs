//! Settings, and what belongs to a whole process. Most tests here rerun themselves in a new one.

use std::process::Command;

use anywarp::{Cache, Device, ErrorKind, Launch, Options, Source};

use crate::support::{
    FILL, Sandbox, assert_error, assert_passes, child_message, fill_value, kernel, real_compiler,
    rerun, rerun_in, run,
};

#[test]
fn devices_that_cannot_be_used_say_why() {
    let devices = Device::list(&Options::new().threads(3)).unwrap();
    let mut kinds = Vec::from_iter(devices.iter().filter_map(|it| it.name.split(':').next()));
    kinds.dedup();
    assert_eq!(kinds, ["cpu", "cuda", "hip", "metal"]);
    assert!(devices[0].description.ends_with("3 threads"), "{devices:?}");
    for device in devices.iter().filter(|device| !device.available) {
        assert_error(
            Device::open(&device.name),
            ErrorKind::DeviceUnavailable,
            &[&device.description],
        );
    }
    for name in ["gpu", "cuda:x", "metal:0", ""] {
        assert_error(Device::open(name), ErrorKind::InvalidOption, &["unknown device"]);
    }
    let gpu = devices[1..].iter().find(|device| device.available);
    assert_eq!(Device::best().unwrap().name(), gpu.unwrap_or(&devices[0]).name);
}

#[test]
fn a_bad_value_is_an_error_that_names_its_variable() {
    if let Some(variable) = child_message() {
        let value = format!("`{}`", std::env::var(&variable).unwrap());
        assert_error(Device::open("cpu"), ErrorKind::InvalidOption, &[&variable, &value]);
        let overriding = Options::new().threads(1).cpu_level("x86-64-v2").specialize(true);
        return drop(Device::best_with(&overriding).unwrap());
    }
    let cases = [
        ("ANYWARP_THREADS", "0"),
        ("ANYWARP_THREADS", "many"),
        ("ANYWARP_THREADS", "4097"),
        ("ANYWARP_CPU_LEVEL", "x86-64-v9"),
        ("ANYWARP_SPECIALIZE", "maybe"),
    ];
    for (variable, value) in cases {
        assert_passes(rerun(variable).env(variable, value));
    }
    assert_error(
        Device::best_with(&Options::new().threads(0)),
        ErrorKind::InvalidOption,
        &["threads"],
    );
}

#[test]
fn variables_give_the_defaults() {
    if let Some(directory) = child_message() {
        assert_eq!(Cache::open(&Options::new()).unwrap().directory().to_str(), Some(&*directory));
        let cpu = &Device::list(&Options::new()).unwrap()[0];
        assert_eq!(cpu.description, "x86-64-v2 (SSE4.2), 7 threads");
        let device = Device::open("cpu").unwrap();
        let fill = kernel(&device, Source::cuda(FILL), "fill");
        (1..4).for_each(|threads| fill.prepare(Launch::new(1, threads)).unwrap());
        return assert_eq!(device.compiler().compilations(), 2);
    }
    let sandbox = Sandbox::new();
    let places = [
        ("ANYWARP_CACHE_DIR", "a", "a"),
        ("XDG_CACHE_HOME", "b", "b/anywarp"),
        ("HOME", "c", "c/.cache/anywarp"),
    ];
    for (variable, value, directory) in places {
        assert_passes(
            rerun(sandbox.path(directory).to_str().unwrap())
                .envs([("ANYWARP_CACHE_DIR", ""), ("XDG_CACHE_HOME", "")])
                .envs([("ANYWARP_THREADS", "7"), ("ANYWARP_CPU_LEVEL", "x86-64-v2")])
                .env("ANYWARP_SPECIALIZE", "off")
                .env(variable, sandbox.path(value)),
        );
    }
}

#[test]
fn the_compiler_is_found_beside_the_program_and_then_on_the_path() {
    if let Some(expected) = child_message() {
        let result = Sandbox::new().compiler().build(Source::cuda(FILL));
        return match expected.as_str() {
            "found" => assert_eq!(result.unwrap().kernels().len(), 1),
            _ => assert_error(result, ErrorKind::Compiler, &["cannot find", "cargo install"]),
        };
    }
    let sandbox = Sandbox::new();
    let (program, compiler) = (sandbox.path("bin/test"), sandbox.path("bin/anywarp-compiler"));
    let mut copy = Command::new("install");
    copy.arg("-D").args([&std::env::current_exe().unwrap(), &program]);
    assert!(copy.status().unwrap().success());
    let real = real_compiler();
    let search = |expected, path: &std::path::Path| {
        assert_passes(
            rerun_in(&program, expected).env_remove("ANYWARP_COMPILER").env("PATH", path),
        );
    };
    let elsewhere = sandbox.write("elsewhere/file", "").with_file_name("");
    search("missing", &elsewhere);
    std::os::unix::fs::symlink(&real, elsewhere.join("anywarp-compiler")).unwrap();
    search("found", &elsewhere);
    std::os::unix::fs::symlink(&real, compiler).unwrap();
    sandbox.script("anywarp-compiler", "exit 1");
    search("found", &sandbox.path(""));
}

#[test]
fn a_forked_child_gets_a_clear_error_and_can_open_its_own_device() {
    if child_message().is_none() {
        return assert_passes(&mut rerun("fork"));
    }
    let sandbox = Sandbox::new();
    let device = sandbox.device();
    let nothing = kernel(&device, Source::cuda("__global__ void nothing() {}"), "nothing");
    run(&nothing, Launch::new(100, 1), ()).unwrap();
    // SAFETY: the child needs only the allocator, which the C library keeps usable across a fork.
    let child = unsafe { libc::fork() };
    if child == 0 {
        let passed = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            for threads in [1, 2] {
                let result = run(&nothing, Launch::new(100, threads), ());
                assert_error(result, ErrorKind::Forked, &["forked"]);
            }
            assert_error(device.load(Source::cuda(FILL)), ErrorKind::Forked, &["forked"]);
            drop((device, nothing));
            assert_eq!(fill_value(&sandbox.device(), Source::cuda(FILL)), 0);
        }));
        // SAFETY: this leaves without running the parent's destructors a second time.
        unsafe { libc::_exit(passed.is_err().into()) };
    }
    let mut status = -1;
    // SAFETY: the pointer is to a live integer.
    assert_eq!(unsafe { libc::waitpid(child, &mut status, 0) }, child);
    assert_eq!(status, 0);
    run(&nothing, Launch::new(100, 3), ()).unwrap();
}

#[test]
fn devices_modules_and_kernels_leave_nothing_behind() {
    if child_message().is_none() {
        // One malloc arena, since each new one is a pair of mappings.
        return assert_passes(rerun("leaks").env("MALLOC_ARENA_MAX", "1"));
    }
    let sandbox = Sandbox::new();
    let source = "__device__ char table[100000]; __global__ void k() { table[blockIdx.x] = 1; }";
    let cycle =
        || run(&kernel(&sandbox.device(), Source::cuda(source), "k"), Launch::new(9, 1), ());
    let held = || {
        let mappings = std::fs::read_to_string("/proc/self/maps").unwrap().lines().count();
        mappings + std::fs::read_dir("/proc/self/fd").unwrap().count()
    };
    (0..5).for_each(|_| cycle().unwrap());
    let before = held();
    (0..200).for_each(|_| cycle().unwrap());
    assert!(held() <= before + 4, "{before} mappings and descriptors became {}", held());
}
