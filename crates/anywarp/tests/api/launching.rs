//! Shapes, variants, module state, faults and threads.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use anywarp::{ErrorKind, Extent, FaultKind, Launch, Source, Target};

use crate::support::{FILL, Sandbox, assert_error, fill_value, kernel, open, run};

#[test]
fn impossible_shapes_are_refused() {
    let sandbox = Sandbox::new();
    let device = sandbox.device();
    let source = "
        __global__ void any() {}
        __global__ void __launch_bounds__(64) bounded() {}
        __global__ void tiled(int *p) {
            __shared__ int tile[256];
            tile[*p] = 1;
            __syncthreads();
            *p = tile[threadIdx.x];
        }";
    let module = device.load(Source::cuda(source)).unwrap();
    let most = i32::MAX as u32;
    let cases = [
        ("any", Launch::new((1, 0), 1), "at least 1"),
        ("any", Launch::new(1, (1, 1, 0)), "at least 1"),
        ("any", Launch::new(1, (32, 33)), "at most 1024 threads, not 1056"),
        ("any", Launch::new(1, (1 << 16, 1 << 16)), "at most 1024 threads"),
        ("any", Launch::new(most + 1, 1), "along each dimension"),
        ("any", Launch::new([most; 3], 1), "blocks in all"),
        ("any", Launch::new(1, 1).shared_bytes(1 << 32), "shared memory"),
        ("bounded", Launch::new(1, 65), "at most 64 threads"),
        ("tiled", Launch::new(1, 32).shared_bytes(16 << 20), "of static"),
    ];
    for (name, launch, problem) in cases {
        let result = module.kernel(name).unwrap().prepare(launch);
        assert_error(result, ErrorKind::InvalidLaunch, &[name, problem]);
    }
    run(&module.kernel("any").unwrap(), Launch::new(3, 1024).shared_bytes(16 << 20), ()).unwrap();

    let source = "kernel __attribute__((reqd_work_group_size(4, 2, 1))) void k() {}";
    let k = kernel(&device, Source::opencl(source), "k");
    assert_error(run(&k, Launch::new(1, 8), ()), ErrorKind::InvalidLaunch, &["block of 4,2,1"]);
    run(&k, Launch::new(1, (4, 2)), ()).unwrap();
    assert_error(Extent::try_from(&[1; 4][..]), ErrorKind::InvalidLaunch, &["not 4"]);
}

#[test]
fn a_launch_has_as_many_dimensions_as_were_given() {
    let sandbox = Sandbox::new();
    let device = sandbox.device();
    let k = kernel(
        &device,
        Source::opencl("kernel void k(global int *n) { *n = get_work_dim(); }"),
        "k",
    );
    let mut n = device.zeros::<i32>(1).unwrap();
    for (launch, dimensions) in
        [(Launch::new(1, 1), 1), (Launch::new((1, 1), 1), 2), (Launch::new(1, [1; 3]), 3)]
    {
        run(&k, launch, (&mut n,)).unwrap();
        assert_eq!(n.to_vec().unwrap(), [dimensions]);
    }
}

#[test]
fn variants_are_capped_and_all_give_the_right_answer() {
    // The source, 16 block shapes and the general image; or the source and the general image.
    for (specialize, compilations) in [(true, 18), (false, 2)] {
        let sandbox = Sandbox::new();
        let device = open(sandbox.options().specialize(specialize));
        let module = device.load(Source::cuda(FILL)).unwrap();
        for threads in (1..40).chain(1..40) {
            let mut out = device.zeros::<i32>(40).unwrap();
            run(&module.kernel("fill").unwrap(), Launch::new(1, threads), (&mut out,)).unwrap();
            let expected = (0..40).map(|i| if i < threads { i as i32 } else { 0 });
            assert_eq!(out.to_vec().unwrap(), Vec::from_iter(expected));
        }
        assert_eq!(device.compiler().compilations(), compilations);
    }
}

#[test]
fn variants_share_their_modules_globals_and_modules_do_not() {
    let source = "
        __device__ int counter = 100;
        __device__ int *pointer = &counter;
        __global__ void count(int *out) { if (threadIdx.x == 0) *out = ++*pointer; }";
    let sandbox = Sandbox::new();
    let device = sandbox.device();
    let [first, second] = [(); 2].map(|()| kernel(&device, Source::cuda(source), "count"));
    let mut out = device.zeros::<i32>(1).unwrap();
    for (count, threads, expected) in [(&first, 1, 101), (&first, 64, 102), (&second, 1, 101)] {
        run(count, Launch::new(1, threads), (&mut out,)).unwrap();
        assert_eq!(out.to_vec().unwrap(), [expected]);
    }
}

#[test]
fn a_trap_gives_its_line_block_and_thread_and_the_device_goes_on() {
    let source = "__global__ void k(unsigned bad) {
        if (blockIdx.y == bad && blockIdx.x == 1 && threadIdx.x == 37)
            __trap();
    }";
    let sandbox = Sandbox::new();
    let k = kernel(&sandbox.device(), Source::cuda(source).path("trap.cu"), "k");
    let error = run(&k, Launch::new((2, 50), 64), (41,)).unwrap_err();
    let fault = error.fault().unwrap();
    assert_eq!((error.kind(), fault.kind), (ErrorKind::Fault, FaultKind::Trap));
    assert_eq!((fault.block, fault.thread), ([1, 41, 0], [37, 0, 0]));
    assert!(error.to_string().starts_with("trap.cu:3"), "{error}");
    run(&k, Launch::new((2, 50), 64), (50,)).unwrap();
}

#[test]
fn runaway_recursion_is_a_fault() {
    let source = "
        __device__ int deep(const volatile int *p, int n) {
            return n == *p ? 0 : deep(p, n + 1) * 3 + deep(p, n + 2);
        }
        __global__ void k(int *p) { *p = deep(p, 1); }";
    let sandbox = Sandbox::new();
    let device = sandbox.device();
    let mut p = device.zeros::<i32>(1).unwrap();
    let result = run(&kernel(&device, Source::cuda(source), "k"), Launch::new(1, 1), (&mut p,));
    assert_eq!(result.unwrap_err().fault().unwrap().kind, FaultKind::StackOverflow);
}

#[test]
fn a_full_block_keeps_large_private_arrays_across_a_barrier() {
    let source = "
        __global__ void k(int n, int *out) {
            int own[8192];
            for (int i = 0; i < n; i++) own[i] = i + threadIdx.x;
            __syncthreads();
            out[blockIdx.x * 1024 + threadIdx.x] = own[n - 1 - threadIdx.x] + own[threadIdx.x];
        }";
    let sandbox = Sandbox::new();
    let device = sandbox.device();
    let mut out = device.zeros::<i32>(2048).unwrap();
    run(&kernel(&device, Source::cuda(source), "k"), Launch::new(2, 1024), (8192, &mut out))
        .unwrap();
    assert_eq!(out.to_vec().unwrap(), Vec::from_iter((0..2048).map(|i| 8191 + 2 * (i % 1024))));
}

#[test]
fn a_block_may_wait_for_the_one_before() {
    let source = "
        __global__ void chain(int *turn) {
            while (atomicAdd(turn, 0) != blockIdx.x) {}
            atomicAdd(turn, 1);
        }";
    let sandbox = Sandbox::new();
    let device = sandbox.device();
    let mut turn = device.zeros::<i32>(1).unwrap();
    run(&kernel(&device, Source::cuda(source), "chain"), Launch::new(100, 1), (&mut turn,))
        .unwrap();
    assert_eq!(turn.to_vec().unwrap(), [100]);
}

#[test]
fn a_fault_releases_a_block_that_waits_for_the_faulting_one() {
    // Block 0 holds back until block 1 is running, which the device's second thread ensures.
    let source = "
        __global__ void k(int *flags) {
            atomicAdd(&flags[blockIdx.x], 1);
            while (atomicAdd(&flags[1 + blockIdx.x], 0) == 0) {}
            if (blockIdx.x == 0) __trap();
        }";
    let sandbox = Sandbox::new();
    let device = sandbox.device();
    let mut flags = device.zeros::<i32>(3).unwrap();
    let result = run(&kernel(&device, Source::cuda(source), "k"), Launch::new(2, 1), (&mut flags,));
    assert_error(result, ErrorKind::Fault, &["block (0,0,0)"]);
}

#[test]
fn threads_that_ask_for_one_kernel_compile_it_once() {
    let sandbox = Sandbox::new();
    let (device, start) = (sandbox.device(), std::sync::Barrier::new(32));
    std::thread::scope(|scope| {
        for _ in 0..32 {
            scope.spawn(|| {
                start.wait();
                assert_eq!(fill_value(&device, Source::cuda(FILL).define("VALUE", "5")), 5);
            });
        }
    });
    assert_eq!(device.compiler().compilations(), 2);
}

#[test]
fn every_cpu_level_up_to_the_hosts_runs() {
    let sandbox = Sandbox::new();
    let host = sandbox.device().target();
    for level in &Target::all()[1..] {
        let device = open(sandbox.options().cpu_level(level.to_string()));
        assert_eq!(device.target(), *level);
        assert_eq!(fill_value(&device, Source::cuda(FILL)), 0);
        assert!(device.compiler().compilations() > 0, "{level} reused another level's code");
        if *level == host {
            break;
        }
    }
}

thread_local!(static ALLOCATIONS: Cell<u64> = const { Cell::new(0) });

struct CountingAllocator;

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

// SAFETY: every request goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the same contract.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[test]
fn a_repeated_launch_allocates_nothing() {
    let sandbox = Sandbox::new();
    let device = sandbox.device();
    let source = "__global__ void add(int n, int *sum) { atomicAdd(sum, n); }";
    let add = kernel(&device, Source::cuda(source), "add");
    let mut sum = device.zeros::<i32>(1).unwrap();
    let mut launch = || run(&add, Launch::new(10, 10), (1, &mut sum)).unwrap();
    launch();
    let before = ALLOCATIONS.get();
    (0..99).for_each(|_| launch());
    assert_eq!(ALLOCATIONS.get(), before);
    assert_eq!(sum.to_vec().unwrap(), [10_000]);
}
