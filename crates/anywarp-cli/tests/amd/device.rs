//! The `hip` device with kernels that really run: another compiler's image, and streams.

use crate::gpu::Gpu;
use crate::sandbox;
use crate::support::Outcome;

#[test]
fn clangs_own_code_object_runs_after_its_constructor_has_run_once() {
    let source = "
        struct Pair { char c; double d; };
        volatile int constructions, bias[2];
        __attribute__((constructor)) void construct(void) { constructions++; }
        __attribute__((amdgpu_kernel)) void k(short s, struct Pair pair, int *out) {
            out[0] = 40 + constructions, out[1] = s + pair.c + (int)pair.d + bias[1];
        }";
    let (gpu, sandbox) = (Gpu::new("gfx1100"), sandbox("k.c", source));
    let options = "--target=amdgcn-amd-amdhsa -mcpu=gfx1100 -nogpulib -nostdlib -O2 \
        -fvisibility=protected k.c -o k.hsaco";
    Outcome::of(sandbox.program("clang-22").args(options.split_whitespace())).success();
    let line = "run k.hsaco --device hip --kernel k --grid 1 --block 1 --global bias=int32:[0,4000] \
        -- int16:1 {int8:20,float64:300} zeros:int32:2";
    assert_eq!(Outcome::of(&mut gpu.command(&sandbox, line)).success(), "arg2 = [41, 4321]\n");
}

#[test]
fn a_stream_prints_in_order_and_stops_at_a_failed_assertion() {
    let source = r#"
        __device__ int launches;
        __global__ void k() { printf("launch %d\n", ++launches); assert(launches != 3); }"#;
    let (gpu, sandbox) = (Gpu::new("gfx942"), sandbox("k.cu", source));
    let line = "run k.cu --device hip --kernel k --grid 1 --block 1 --repeat 5 --timer device";
    let output = gpu.command(&sandbox, line).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "launch 1\nlaunch 2\nlaunch 3\n");
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(errors.contains("k.cu:3") && errors.contains("`launches != 3`"), "{errors}");
    assert_eq!(output.status.code(), Some(1));
}
