//! Stopping kernels that never end.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anywarp::{ErrorKind, Launch, Source};

use crate::support::{FILL, Sandbox, open};

/// With `step` 0, none of these ends.
const ENDLESS: &str = "
    #define KERNEL(name) __global__ void name(int *out, int step)
    KERNEL(empty) { while (true) {} }
    KERNEL(stride) { for (int i = threadIdx.x; i < 64; i += step) out[i]++; }
    KERNEL(divergent) { for (int i = 0; i != threadIdx.x; i += step) out[threadIdx.x] ^= i + 1; }
    KERNEL(wrapping) { for (unsigned char i = 0; i < 300 + step; i++) out[threadIdx.x] ^= i; }
    KERNEL(odd) { for (unsigned i = 1; i != 8 + step; i += 2) out[threadIdx.x] = out[threadIdx.x] * 3 + 1; }
    KERNEL(barrier) { for (int i = 0; i < 9; i += step) { out[threadIdx.x]++; __syncthreads(); } }
    KERNEL(waiting) { while (atomicAdd(out, step + 2) % 2 == 0) {} }
    __device__ int spin(int *out, int depth, int step) {
        for (int i = 0; !depth && i < 9; i += step) out[threadIdx.x] ^= 1;
        return depth ? 3 * spin(out, depth - 1, step) + spin(out, depth - 1, step) : 0;
    }
    KERNEL(recursive) { out[threadIdx.x] = spin(out, 2, step); }";

#[test]
fn the_time_limit_stops_every_kind_of_loop_and_leaves_the_device_usable() {
    let sandbox = Sandbox::new();
    for check in [false, true] {
        let limit = Duration::from_millis(20);
        let device = open(sandbox.options().check(check).launch_time_limit(limit));
        let module = device.load(Source::cuda(ENDLESS)).unwrap();
        for signature in module.program().kernels() {
            let (kernel, out) =
                (module.kernel(&signature.name).unwrap(), device.zeros::<i32>(64).unwrap());
            // SAFETY: the kernels stay inside 64 elements.
            let error = unsafe { kernel.launch(Launch::new(1, 64), (&out, 0)) }.unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Cancelled, "{}: {error}", signature.name);
            assert!(error.to_string().contains("time limit of 20ms"), "{error}");
        }
    }
}

#[test]
fn the_time_limit_stops_a_constructor() {
    let sandbox = Sandbox::new();
    let device = open(sandbox.options().launch_time_limit(Duration::from_millis(20)));
    let source = "__device__ volatile int never;
        struct Waits { __device__ Waits() { while (!never) {} } };
        __device__ Waits waits;";
    assert_eq!(device.load(Source::cuda(source)).unwrap_err().kind(), ErrorKind::Cancelled);
}

#[test]
fn cancelling_stops_the_running_launch_and_no_later_one() {
    let sandbox = Sandbox::new();
    let device = sandbox.device();
    let module = device.load(Source::cuda(format!("{ENDLESS}\n{FILL}"))).unwrap();
    let (out, is_over) = (device.zeros::<i32>(64).unwrap(), AtomicBool::new(false));
    let stream = device.stream().unwrap();
    // SAFETY: the kernel touches no memory.
    unsafe { stream.launch(&module.kernel("empty").unwrap(), Launch::new(1 << 30, 64), (&out, 0)) }
        .unwrap();
    let result = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_over.load(Ordering::Relaxed) {
                device.cancel();
                std::thread::sleep(Duration::from_millis(1));
            }
        });
        let result = stream.synchronize();
        is_over.store(true, Ordering::Relaxed);
        result
    });
    assert_eq!(result.unwrap_err().kind(), ErrorKind::Cancelled);
    device.cancel();
    // SAFETY: the kernel stays inside 64 elements.
    unsafe { module.kernel("fill").unwrap().launch(Launch::new(1, 64), (&out,)) }.unwrap();
    assert_eq!(out.to_vec().unwrap(), Vec::from_iter(0..64));
}
