//! What a code object says of itself, as AMD's comgr reads it, and the shape of its code.

use std::fs;
use std::path::Path;

use anywarp::{Target, TargetFamily};
use serde_json::{Value, json};

use crate::support::{Outcome, Sandbox, repository};
use crate::{installed, python, sandbox};

const KERNELS: &str = r#"
struct Table { float rows[100]; };

extern "C" __global__ void __launch_bounds__(256) plain(bool b, __int128 wide, Table table, float *out)
{
    __shared__ float slots[5];
    slots[threadIdx.x % 5] = table.rows[threadIdx.x] + b + int(wide >> 64);
    __syncthreads();
    out[threadIdx.x] = slots[blockIdx.x % 5];
}

__device__ int depth(int n) { return n < 2 ? n : depth(n - 1) + depth(n - 2); }

extern "C" __global__ void everything(double *out, int n)
{
    extern __shared__ float staged[];
    staged[threadIdx.x] = __shfl_xor_sync(~0u, sinf(*out), 1) + __ballot_sync(~0u, n > threadIdx.x);
    assert(__syncthreads_count(n) != 3);
    atomicAdd(out, sqrt(*out) / staged[n] + depth(n) + (__int128(n) << 70) / threadIdx.x);
    printf("%p\n", malloc(n));
}
"#;

fn read_with_comgr(sandbox: &Sandbox, target: &str) -> Value {
    sandbox.run(&format!("compile k.cu --target {target} --emit binary -o k.hsaco")).success();
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/amd/comgr.py");
    let library = installed("conda/hip/lib/libamd_comgr.so.2");
    Outcome::of(sandbox.program(python()).arg(script).arg(library).arg("k.hsaco")).json()
}

fn assembly(sandbox: &Sandbox, options: &str) -> String {
    sandbox.run(&format!("compile {options} --emit asm -o k.s")).success();
    String::from_utf8(sandbox.read("k.s")).unwrap()
}

/// The offset and size of each argument that is not HIP's own.
fn arguments(kernel: &Value) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let all = kernel[".args"].as_array().unwrap().iter();
    let explicit = all.filter(|it| !text(&it[".value_kind"]).starts_with("hidden_"));
    explicit.map(|it| format!("{}+{}", text(&it[".offset"]), text(&it[".size"]))).collect()
}

#[test]
fn comgr_reads_the_target_the_symbols_and_the_metadata() {
    let sandbox = sandbox("k.cu", KERNELS);
    let targets = [
        ("gfx90a:sramecc+:xnack-", "64"),
        ("gfx942:xnack+", "64"),
        ("gfx942", "64"),
        ("gfx1100", "32"),
        ("gfx1201", "32"),
    ];
    for (target, lanes) in targets {
        let report = read_with_comgr(&sandbox, target);
        let (metadata, symbols) = (&report["metadata"], report["symbols"].as_object().unwrap());
        assert_eq!(report["target"], format!("amdgcn-amd-amdhsa--{target}"));
        assert_eq!(metadata["amdhsa.target"], report["target"]);
        // This is how code object version 5 is numbered there.
        assert_eq!(metadata["amdhsa.version"], json!(["1", "2"]));
        let named = symbols.iter().filter(|(name, _)| !name.is_empty());
        assert_eq!(named.filter(|(_, kind)| *kind == "undefined").count(), 0, "{symbols:?}");
        let kernel = |name: &str| {
            assert_eq!(symbols[name], "function");
            assert_eq!(symbols[&format!("{name}.kd")], "object");
            let mut kernels = metadata["amdhsa.kernels"].as_array().unwrap().iter();
            kernels.find(|kernel| kernel[".name"] == name).unwrap()
        };

        let plain = kernel("plain");
        assert_eq!(arguments(plain), ["0+1", "16+16", "32+400", "432+8"]);
        assert_eq!(plain[".wavefront_size"], lanes);
        assert_eq!(plain[".max_flat_workgroup_size"], "256");
        assert_eq!(plain[".group_segment_fixed_size"], "20");
        assert_eq!(plain[".private_segment_fixed_size"], "0", "the table was copied");

        let everything = kernel("everything");
        assert_eq!(arguments(everything), ["0+8", "8+4", "16+32"]);
        assert_eq!(everything[".max_flat_workgroup_size"], "1024");
        assert_eq!(everything[".group_segment_fixed_size"], "128");
        assert_ne!(everything[".uses_dynamic_stack"], plain[".uses_dynamic_stack"]);
        // These need PCIe atomics and a thread on the host.
        assert!(!everything.to_string().contains("hostcall"), "{everything}");
    }
}

#[test]
fn every_processor_compiles() {
    let sandbox = sandbox("k.cu", KERNELS);
    let targets = Target::all().into_iter().filter(|it| it.family() == TargetFamily::Amd);
    let options: Vec<_> = targets.map(|target| format!("--target {target}")).collect();
    assert!(options.len() >= 44);
    sandbox.run(&format!("compile k.cu {} -o k.awb", options.join(" "))).success();
}

#[test]
fn a_barrier_waits_for_memory_and_atomics_are_single_instructions() {
    let source = "
        __global__ void k(float *sum, int *most, int *out) {
            __shared__ int slots[1024];
            slots[threadIdx.x] = out[threadIdx.x];
            __syncthreads();
            atomicMax(most, slots[1023 - threadIdx.x]);
            atomicAdd(sum + threadIdx.x, 1.0f);
        }";
    let sandbox = sandbox("k.cu", source);
    for (target, store) in [("gfx942", "ds_write_b32"), ("gfx1100", "ds_store_b32")] {
        let code = assembly(&sandbox, &format!("k.cu --target {target}"));
        let between = &code[code.find(store).unwrap()..code.find("s_barrier").unwrap()];
        assert!(between.contains("lgkmcnt(0)"), "{code}");
        assert!(
            code.contains("global_atomic_smax") || code.contains("global_atomic_max"),
            "{code}"
        );
        assert!(code.contains(".amdhsa_float_denorm_mode_32 3"), "{code}");
        // gfx1100's own addition would flush subnormals.
        assert!(target == "gfx1100" || code.contains("global_atomic_add_f32"), "{code}");
    }
}

#[test]
fn the_benchmarks_need_no_scratch_no_generic_pointers_and_no_turns() {
    let sandbox = sandbox("unused", "");
    let mut count = 0;
    for entry in fs::read_dir(repository().join("bench/kernels")).unwrap() {
        let path = entry.unwrap().path();
        let line = "compile --target gfx942 --emit asm -o k.s";
        let outcome = Outcome::of(sandbox.command(line).arg(&path));
        assert!(outcome.status.success() && !outcome.stderr.contains("warning"), "{outcome:?}");
        let code = String::from_utf8(sandbox.read("k.s")).unwrap();
        for unwanted in ["\tscratch_", "\tflat_load", "\tflat_store", "\ts_swappc"] {
            assert!(!code.contains(unwanted), "{} has {unwanted}", path.display());
        }
        count += 1;
    }
    assert!(count >= 30);
}
