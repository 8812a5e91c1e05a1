//! What reaches the driver when a kernel is launched.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use anywarp::{Argument, ErrorKind, FaultKind, Launch, Source, constant};

use crate::playing::KERNELS;
use crate::stand_in::{options, with_each};
use crate::support::{Capture, assert_error, kernel, run, run_once};

struct Counting;

thread_local!(static ALLOCATIONS: Cell<u64> = const { Cell::new(0) });

// SAFETY: the system's allocator does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promise is passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, address: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise is passed on.
        unsafe { System.dealloc(address, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn a_plain_launch_allocates_nothing_and_makes_no_needless_call() {
    with_each(|driver| {
        let device = driver.open(0);
        let add = kernel(&device, Source::cuda(KERNELS), "add");
        let (out, streams) =
            (device.zeros::<i32>(1).unwrap(), [(); 2].map(|()| device.stream().unwrap()));
        let direct = || run(&add, Launch::new(1, 1), (&out, 1)).unwrap();
        let queued = || {
            for stream in &streams {
                // SAFETY: launches do nothing here.
                unsafe { stream.launch(&add, Launch::new(1, 1), (&out, 1)) }.unwrap();
            }
        };
        let steady = |launch: &dyn Fn()| {
            (0..2).for_each(|_| launch());
            driver.calls();
            let before = ALLOCATIONS.get();
            launch();
            assert_eq!(ALLOCATIONS.get(), before);
            driver.calls()
        };
        let [current, launch, wait] = driver.either(
            ["cuCtxGetCurrent", "cuLaunchKernel", "cuStreamSynchronize"],
            ["hipGetDevice", "hipModuleLaunchKernel", "hipStreamSynchronize"],
        );
        driver.within(0, || {
            assert_eq!(steady(&direct), [current, launch, wait].join(" "));
            assert_eq!(steady(&queued), [current, launch, current, launch].join(" "));
        });
        let [enter, leave] =
            driver.either(["cuCtxPushCurrent_v2", "cuCtxPopCurrent_v2"], ["hipSetDevice"; 2]);
        let _other = driver.open(1);
        let calls = driver.within(1, || steady(&direct));
        assert_eq!(calls, [current, enter, launch, wait, leave].join(" "));
    });
}

#[test]
fn arguments_arrive_at_their_c_offsets_with_the_hidden_one_after_them() {
    const SOURCE: &str = r#"
        struct Padded { char c; double d; short s; };
        struct alignas(16) Aligned { int i; };
        __device__ long sum = 0x1122334455667788;
        extern "C" __global__ void echo(char a, __int128 wide, short b, Padded padded, bool c,
                                        Aligned aligned, long *out, char last) {
            sum += *out = a + wide + b + padded.d + c + aligned.i + last;
        }"#;
    with_each(|driver| {
        let (launches, device) = (driver.watch(), driver.open(0));
        let (echo, out) =
            (kernel(&device, Source::cuda(SOURCE), "echo"), device.zeros::<i64>(1).unwrap());
        let wide = i128::from_le_bytes(std::array::from_fn(|at| 0x10 + at as u8));
        let (padded, aligned) = (Vec::from_iter(0x30..0x48), Vec::from_iter(0x50..0x60));
        let arguments = (
            1_i8,
            wide,
            0x0302_i16,
            Argument::bytes(&padded),
            true,
            Argument::bytes(&aligned),
            &out,
            9_i8,
        );
        run(&echo, Launch::new((5, 6), (7, 8)).shared_bytes(12), arguments).unwrap();

        let seen = &launches.take()[0];
        assert_eq!((seen.grid, seen.block, seen.shared_bytes), ([5, 6, 1], [7, 8, 1], 12));
        let mut expected = [0; 112];
        let pieces: [(usize, &[u8]); 8] = [
            (0, &[1]),
            (16, &wide.to_le_bytes()),
            (32, &[2, 3]),
            (40, &padded),
            (64, &[1]),
            (80, &aligned),
            (96, &out.address().to_le_bytes()),
            (104, &[9]),
        ];
        pieces.iter().for_each(|(at, bytes)| expected[*at..][..bytes.len()].copy_from_slice(bytes));
        assert_eq!((&seen.arguments[..112], seen.arguments.len()), (&expected[..], 112 + 32));
        assert_eq!(driver.read(seen.hidden(0, 8), 8), 0x1122334455667788_u64.to_le_bytes());
        assert_eq!([seen.hidden(16, 4), seen.hidden(20, 4)], [2, 12]);
    });
}

#[test]
fn the_hidden_argument_does_not_wait_for_the_padding_of_an_aligned_list() {
    const SOURCE: &str = r#"
        __device__ int sum;
        extern "C" __global__ void echo(float4 v, char last) { sum = v.x + last; }"#;
    with_each(|driver| {
        let (launches, module) =
            (driver.watch(), driver.open(0).load(Source::cuda(SOURCE)).unwrap());
        module.write_global("sum", &[77]).unwrap();
        run_once(&module, "echo", (Argument::value(&[0.0f32; 4]), 1_i8)).unwrap();
        let seen = &launches.take()[0];
        assert_eq!(
            (seen.arguments.len(), driver.read(seen.number(24, 8), 4)),
            (56, vec![77, 0, 0, 0])
        );
    });
}

#[test]
fn every_variant_may_use_more_than_48_kib_of_shared_memory() {
    const SOURCE: &str = r#"
        extern "C" __global__ void stage(int *out, int n) {
            __shared__ int fixed[256];
            extern __shared__ int rest[];
            fixed[threadIdx.x] = rest[threadIdx.x] = *out;
            __syncthreads();
            *out = fixed[n] + rest[n];
        }"#;
    with_each(|driver| {
        let (launches, device) = (driver.watch(), driver.open_with(1, &options().specialize(true)));
        let (stage, out) =
            (kernel(&device, Source::cuda(SOURCE), "stage"), device.zeros::<i32>(1).unwrap());
        let room = (driver.either(163, 64) << 10) - 1024;
        for bytes in [100, 60 << 10, room] {
            for block in [32, 64] {
                run(&stage, Launch::new(1, block).shared_bytes(bytes), (&out, 1)).unwrap();
                run(&stage, Launch::new(1, block).shared_bytes(bytes), (&out, constant(2)))
                    .unwrap();
            }
            assert!(launches.take().iter().map(|it| it.shared_bytes as usize).eq([bytes; 4]));
        }
        assert!(stage.variants().unwrap().len() >= 4);
        let error = stage.prepare(Launch::new(1, 32).shared_bytes(room + 1));
        assert_error(
            error,
            ErrorKind::InvalidLaunch,
            &[&format!("at most {}", room + 1024), "1024 of static"],
        );
    });
}

#[test]
fn a_launch_past_the_gpus_limits_never_reaches_the_driver() {
    with_each(|driver| {
        let (launches, device) = (driver.watch(), driver.open(0));
        let (add, stream) =
            (kernel(&device, Source::cuda(KERNELS), "add"), device.stream().unwrap());
        let cases = [
            (
                Launch::new((1, 70_000), 1),
                driver.either("2147483647,65535,65535", "2147483647,65536,65536"),
            ),
            driver.either(
                (Launch::new(1, (1, 1, 65)), "1024,1024,64"),
                (Launch::new(1 << 22, 1024), "4294967295 threads"),
            ),
        ];
        for (launch, limit) in cases {
            let (arguments, words) = ((Argument::null(), 1), [device.name(), limit]);
            assert_error(run(&add, launch, arguments), ErrorKind::InvalidLaunch, &words);
            // SAFETY: launches do nothing here.
            assert_error(
                unsafe { stream.launch(&add, launch, arguments) },
                ErrorKind::InvalidLaunch,
                &words,
            );
        }
        stream.synchronize().unwrap();
        assert!(launches.take().is_empty());
    });
}

#[test]
fn a_recursive_kernel_raises_the_stack_limit_and_is_told_its_real_size() {
    const SOURCE: &str = r#"
        __device__ int walk(int *p, int n) { return n < 2 ? p[n] : walk(p, n - 1) * walk(p, n - 2) + 1; }
        extern "C" __global__ void deep(int *p, int n) { *p = walk(p, n); }
        extern "C" __global__ void flat(int *p, int n) { *p = n; }"#;
    with_each(|driver| {
        let (launches, _keeps_the_context) = (driver.watch(), driver.open(0));
        let stack = |name, options| {
            let module = driver.open_with(0, &options).load(Source::cuda(SOURCE)).unwrap();
            run_once(&module, name, (Argument::null(), 1)).unwrap();
            let seen = launches.take().remove(0);
            assert!(name == "flat" || seen.hidden(24, 4) == u64::from(seen.stack_bytes));
            seen.stack_bytes
        };
        assert_eq!(stack("flat", options()), 1024);
        assert_eq!(stack("deep", options().stack_bytes(9001)), 9008);
        assert_eq!(stack("deep", options()), 16 << 10);
        assert_eq!(stack("deep", options().stack_bytes(5000)), 16 << 10);
        assert_eq!(stack("deep", options().stack_bytes(64 << 10)), driver.either(64, 16) << 10);
    });
}

#[test]
fn faults_and_printf_are_read_once_and_leave_the_device_usable() {
    with_each(|driver| {
        let printed = Capture::default();
        let device = driver.open_with(0, &printed.attach(options()));
        let module = device.load(Source::cuda(KERNELS)).unwrap();
        driver.play_kernels();
        for round in [1, 2] {
            let error = run_once(&module, "guarded", (Argument::null(), 0)).unwrap_err();
            let fault = error.fault().unwrap();
            assert_eq!(
                (fault.kind, fault.block, fault.thread),
                (FaultKind::Trap, [2, 3, 4], [5, 6, 7])
            );
            assert_eq!(fault.location.as_ref().unwrap().line, 4);
            run_once(&module, "guarded", (Argument::null(), 1)).unwrap();
            run_once(&module, "talk", (Argument::null(), round)).unwrap();
        }
        assert_eq!(
            (printed.take(), module.read_global::<i32>("total").unwrap()),
            ("12".into(), vec![7])
        );
    });
}
