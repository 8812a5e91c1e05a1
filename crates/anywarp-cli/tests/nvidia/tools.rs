//! Finding ptxas and libdevice, keeping them in the key, and saying what is wrong with them.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use anywarp::{Target, TargetFamily};

use crate::support::{Outcome, Sandbox};

pub const TESTS: &[(&str, fn())] = &[
    ("tools::every_target_assembles", every_target_assembles),
    ("tools::the_wheel_and_cuda_home_are_searched", the_wheel_and_cuda_home_are_searched),
    ("tools::a_missing_or_failing_ptxas_is_explained", a_missing_or_failing_ptxas_is_explained),
    ("tools::ptxas_is_in_the_key", ptxas_is_in_the_key),
    ("tools::libdevice_is_in_the_key", libdevice_is_in_the_key),
];

const CUBIN: &str = "compile k.cu --target sm_90 --emit binary -o k.cubin";
const PTX: &str = "compile k.cu --target sm_90 --emit asm -o k.ptx";

fn with_kernel() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("k.cu", "__global__ void k(float *x) { atomicAdd_system(x, tanhf(x[1])); }");
    sandbox
}

fn every_target_assembles() {
    let sandbox = with_kernel();
    let all = Target::all().into_iter().filter(|target| target.family() == TargetFamily::Nvidia);
    let mut names: Vec<_> = all.map(|target| target.to_string()).collect();
    assert_eq!(names.len(), 26);
    // CUDA 13 has renamed these.
    names.retain(|name| !name.starts_with("sm_101"));
    for name in names.iter().map(String::as_str).chain(["sm_75+ptx70", "sm_80+ptx90"]) {
        let line = format!("compile k.cu --cuda-arch 750 --target {name} --emit binary -o k.cubin");
        Outcome::of(&mut crate::anywarp(&sandbox, &line)).success();
    }
}

fn the_wheel_and_cuda_home_are_searched() {
    for (variable, value) in
        [("PATH", crate::environment().join("bin")), ("CUDA_HOME", crate::toolkit())]
    {
        let sandbox = with_kernel();
        let run = |line| {
            let mut command = sandbox.command(line);
            command.env("PATH", "").env_remove("CUDA_HOME").env_remove("CUDA_PATH");
            Outcome::of(command.env(variable, &value)).success()
        };
        run(CUBIN);
        run(PTX);
        let found = sandbox.read("k.ptx");
        Outcome::of(crate::anywarp(&sandbox, PTX).env("ANYWARP_LIBDEVICE", crate::libdevice()))
            .success();
        assert!(found == sandbox.read("k.ptx"), "libdevice was not found by {variable}");
    }
}

fn a_missing_or_failing_ptxas_is_explained() {
    let sandbox = with_kernel();
    let with = |ptxas| Outcome::of(crate::anywarp(&sandbox, CUBIN).env("ANYWARP_PTXAS", ptxas));
    with("off").assert_failure(1, &["needs `ptxas`", "pip install nvidia-cuda-nvcc"]);
    with("absent").assert_failure(2, &["ANYWARP_PTXAS is `absent`"]);
    with("k.cu").assert_failure(1, &["cannot run", "k.cu"]);
    sandbox.write("k.cu", r#"__global__ void k() { asm volatile("add.s32 nowhere, 1, 2;"); }"#);
    Outcome::of(&mut crate::anywarp(&sandbox, CUBIN))
        .assert_failure(1, &["refused the PTX", "nowhere"]);
}

fn ptxas_is_in_the_key() {
    let sandbox = with_kernel();
    for options in ["-O3", "-O0"] {
        let real = crate::toolkit().join("bin/ptxas");
        let script = format!(
            "#!/bin/sh\necho run with {options}\nexec '{}' {options} \"$@\"\n",
            real.display()
        );
        sandbox.write("ptxas", script);
        fs::set_permissions(sandbox.path("ptxas"), fs::Permissions::from_mode(0o755)).unwrap();
        let outcome = Outcome::of(crate::anywarp(&sandbox, CUBIN).env("ANYWARP_PTXAS", "ptxas"));
        assert!(outcome.stderr.contains(&format!("run with {options}")), "{outcome:?}");
    }
}

fn libdevice_is_in_the_key() {
    let sandbox = with_kernel();
    let with =
        |library| Outcome::of(crate::anywarp(&sandbox, PTX).env("ANYWARP_LIBDEVICE", library));
    with("off").success();
    let ours = sandbox.read("k.ptx");
    fs::copy(crate::libdevice(), sandbox.path("copy.bc")).unwrap();
    with("copy.bc").success();
    assert!(ours != sandbox.read("k.ptx"));
    sandbox.write("copy.bc", "damaged");
    with("copy.bc").assert_failure(1, &["cannot use", "copy.bc"]);
}
